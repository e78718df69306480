package reading

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/tools/ledger/labels"
	"ledger-mcp/tools/ledger/proposals"
	"ledger-mcp/tools/ledger/readiness"
)

// FitDraft prepares a draft whose diff git made, and returns notes for its author. It takes out what the draft's
// dependencies change, and tells of a conflict with them or with the policy's target, which would waste a review.
func FitDraft(ctx context.Context, c *verb.Call, draft *kernel.ProposalDraft) (notes []string, err error) {
	tip, what := draft.Base, "its dependencies"
	if target, err := readiness.LikelyTarget(ctx, c); err == nil && target.Policy != nil { // A landing reports a broken policy.
		tip, what = target.Commit, labels.Short(cmp.Or(target.Branch, "HEAD"))
		if len(draft.DependsOn) > 0 {
			what += " and its dependencies"
		}
	}
	if draft.Base == "" || tip == draft.Base && len(draft.DependsOn) == 0 {
		return nil, nil
	}
	trees, err := openTrees(ctx, c)
	if err != nil {
		return nil, err
	}
	defer trees.Close()
	trees.SkipGuards = true
	if notes, err = trimDependencies(ctx, c, trees, draft); err != nil {
		return nil, err
	}
	s := draftStack{stack: newStack(trees, nil, tip), draft: draft}
	if err = s.addAll(ctx, c, draft.DependsOn); err == nil {
		_, err = s.merge(ctx, s.below, draft.Diff)
	}
	if fault.Is(err, patch.Drifted) {
		notes = append(notes, "It conflicts with "+what+", so it could not land there. Redo it on top of that, and revise it before its review.")
	}
	return notes, nil // No other failure to try it there is a reason not to propose it: its landing will say what is wrong.
}

// trimDependencies is for an author who went on working after a proposal, and so has both changes in one tree: a diff
// of both could not land after the first. If the tree has the dependencies' latest revisions, the draft comes to depend on those.
func trimDependencies(ctx context.Context, c *verb.Call, trees *worktree.Trees, draft *kernel.ProposalDraft) (notes []string, err error) {
	best := draftStack{stack: newStack(trees, nil, draft.Base), draft: draft}
	diff, err := best.trim(ctx, c, draft.DependsOn)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(best.latest, draft.DependsOn) {
		revised := draftStack{stack: newStack(trees, nil, draft.Base), draft: draft}
		other, err := revised.trim(ctx, c, best.latest)
		if err != nil {
			return nil, err
		}
		if changedLines(other) < changedLines(diff) {
			draft.DependsOn, best, diff = best.latest, revised, other
		}
	}
	switch diff {
	case "":
		return nil, fault.New(patch.Empty, "git_diff finds no changes beyond those of depends_on").WithHint("Name untracked files in new_files.")
	case draft.Diff:
	default:
		draft.Diff, notes = diff, []string{"The diff leaves out what its dependencies change: " + frame.Summary(best.added) + "."}
	}
	if len(best.lacking) > 0 {
		notes = append(notes, "These files lack some of the dependencies' changes, which landing will keep: "+frame.Summary(best.lacking)+".")
	}
	if len(best.replaced) > 0 {
		notes = append(notes, "It replaces lines of the dependencies in "+frame.Summary(best.replaced)+". Check that you meant that.")
	}
	return notes, nil
}

// A draftStack is the stack below a proposal that is not sealed yet.
type draftStack struct {
	*stack
	draft  *kernel.ProposalDraft
	latest []string // the digests of the dependencies' latest revisions
	// Of the files that it shares with them, it lacks some of their changes in these, and replaces some in those.
	lacking, replaced []string
}

// addAll is [stack.addDependencies] where no one graph holds them all.
func (s *draftStack) addAll(ctx context.Context, c *verb.Call, digests []string) (err error) {
	for _, digest := range digests {
		if _, s.change, err = proposals.HeldChange(c, kernel.IDOf(digest)); err != nil {
			s.latest = append(s.latest, digest) // A revision may inherit one that is not at hand, and its landing says so.
			continue
		}
		s.latest = append(s.latest, cmp.Or(s.change.Next(), s.change.Proposal).Digest)
		if err := s.addDependencies(ctx, kernel.Digests(digest)); err != nil {
			return err
		}
	}
	return nil
}

func (s *draftStack) merge(ctx context.Context, onto, diff string) (worktree.Merged, error) {
	parsed, err := patch.Parse(diff)
	if err != nil {
		return worktree.Merged{}, err
	}
	parsed.Base = s.draft.Base
	return s.trees.Merge(ctx, onto, parsed)
}

// trim returns the draft's diff, less what some dependencies change.
func (s *draftStack) trim(ctx context.Context, c *verb.Call, dependsOn []string) (string, error) {
	if err := s.addAll(ctx, c, dependsOn); err != nil || len(s.added) == 0 {
		return s.draft.Diff, err
	}
	whole, err := s.merge(ctx, s.on, s.draft.Diff)
	if isMisfit(err) {
		return s.draft.Diff, nil
	} else if err != nil {
		return "", err
	}
	beyond, err := s.trees.Diff(ctx, s.below, whole.Commit)
	if err != nil {
		return "", err
	}
	return s.trimByFile(ctx, whole.Changes, partsOf(beyond))
}

// trimByFile takes each shared file of the draft from beyond, the diff from the top of the stack
// to the author's files, if the author's file builds on the dependencies. Otherwise that would undo them.
func (s *draftStack) trimByFile(ctx context.Context, authors []patch.Change, beyond []patch.Part) (string, error) {
	var out strings.Builder
	for _, section := range sectionsByFile(s.draft.Diff) {
		part := partsOf(section)[0]
		name := part.Name()
		before, shared := s.files[name]
		i := slices.IndexFunc(beyond, func(p patch.Part) bool { return p.OldName == name || p.NewName == name })
		switch {
		case !shared || isRename(part) && i >= 0:
		case i < 0:
			section = ""
		case before != nil && isTextEdit(beyond[i]):
			builds, err := s.buildsOn(ctx, authors, section, beyond[i])
			if builds {
				section, err = patch.Widen(beyond[i].Text, before.Data)
			}
			if err != nil {
				return "", err
			}
		}
		out.WriteString(section)
	}
	return out.String(), nil
}

// buildsOn reports whether the author's version of a file, which section makes, was edited on from the dependencies'.
// It was if merging the two gives it again. Where they conflict, it is taken to be if it is no further from theirs than from the base.
func (s *draftStack) buildsOn(ctx context.Context, authors []patch.Change, section string, beyond patch.Part) (bool, error) {
	merged, err := s.merge(ctx, s.below, section)
	switch {
	case isMisfit(err) && changedLines(beyond.Text) > changedLines(section):
		return false, nil
	case isMisfit(err):
		if undoes(partsOf(section), beyond) { // Git finds a conflict in lines that are only next to theirs, too.
			s.replaced = append(s.replaced, patch.Label(beyond.Name()))
		}
		return true, nil
	case err != nil:
		return false, err
	}
	builds := len(merged.Changes) == 1 && slices.ContainsFunc(authors, func(c patch.Change) bool {
		result := merged.Changes[0]
		return c.Name == result.Name && c.New != nil && result.New != nil && *c.New == *result.New
	})
	if !builds {
		s.lacking = append(s.lacking, patch.Label(beyond.Name()))
	}
	return builds, nil
}

// undoes reports whether the author's file lacks a line that the dependencies add, or has one that they remove.
// Whole leads to that file from the base, and beyond from the dependencies' version.
func undoes(whole []patch.Part, beyond patch.Part) bool {
	both := linesGained(whole...)
	for line, authors := range linesGained(beyond) {
		if theirs := both[line] - authors; theirs*authors < 0 {
			return true
		}
	}
	return false
}

// linesGained counts how often the parts add each line, less how often they remove it.
func linesGained(parts ...patch.Part) map[string]int {
	gained := map[string]int{}
	for _, part := range parts {
		for _, hunk := range part.Hunks {
			for line := range strings.Lines(hunk.New) {
				gained[strings.TrimRight(line, "\r\n")]++
			}
			for line := range strings.Lines(hunk.Old) {
				gained[strings.TrimRight(line, "\r\n")]--
			}
		}
	}
	return gained
}

// sectionsByFile splits a diff from git into one text for each file. Git writes two sections for one that changes its type.
func sectionsByFile(diff string) (files []string) {
	lastHeader := ""
	for section := range strings.SplitSeq(strings.ReplaceAll(diff, "\ndiff --git ", "\n\x00diff --git "), "\x00") {
		header, _, _ := strings.Cut(section, "\n")
		if header == lastHeader {
			files[len(files)-1] += section
		} else {
			files = append(files, section)
		}
		lastHeader = header
	}
	return files
}

func isRename(p patch.Part) bool { return p.OldName != "" && p.NewName != "" && p.OldName != p.NewName }

func isTextEdit(p patch.Part) bool {
	return p.OldName == p.NewName && !p.Binary && utf8.ValidString(p.Text) && !strings.Contains(p.Text, "\x00")
}

// changedLines counts the lines that a diff adds or removes, and the two that name each file.
func changedLines(diff string) int { return strings.Count(diff, "\n+") + strings.Count(diff, "\n-") }
