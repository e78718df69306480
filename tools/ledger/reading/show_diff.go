package reading

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/findings"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/tools/ledger/labels"
)

// addDiff adds as much of the diff as the arguments ask for, without binary data.
func (r *reading) addDiff(ctx context.Context, shown *Shown, args ShowArgs) error {
	shown.Diff = r.readable()
	if args.Since+args.Path == "" {
		return nil
	}
	parts, names := r.parts(), r.patch().Files()
	if args.Since != "" {
		earlier, err := r.revisionSince(args.Since)
		if err != nil {
			return err
		}
		shown.Since, names = earlier.entry.ID, append(names, earlier.patch().Files()...)
		if err := r.addChanges(ctx, shown, earlier); err != nil {
			return err
		}
		parts = partsOf(shown.Diff)
	}
	if args.Path != "" {
		if !slices.ContainsFunc(names, func(name string) bool { return within(name, args.Path) }) {
			return fault.Invalid("Name one of them, or leave path out.", "path: the diff has nothing at %.200q; its files are: %s", args.Path, r.listFiles(r.patch().Files()))
		}
		shown.Files = slices.DeleteFunc(slices.Clone(shown.Files), func(name string) bool { return !within(name, args.Path) })
		shown.Diff = slices.DeleteFunc(slices.Clone(parts), func(p patch.Part) bool {
			return !within(p.OldName, args.Path) && !within(p.NewName, args.Path)
		}).Text()
	}
	if args.Since != "" && shown.Diff == "" && len(shown.Notes) == 0 {
		shown.Notes = append(shown.Notes, "No difference from "+shown.Since+" to show.")
	}
	return nil
}

func (v *revision) readable() string {
	if !patch.HasBinaryData(v.entry.SuggestedDiff) || len(v.parts()) == 0 {
		return v.entry.SuggestedDiff
	}
	return v.patch().Readable()
}

func partsOf(diff string) findings.Revision {
	return newRevision(&kernel.Entry{SuggestedDiff: diff}).parts()
}

// within reports whether a file is at a path, which may be a folder's. Every file is within the empty path.
func within(name, at string) bool {
	if at == "" {
		return true
	}
	at = path.Clean(at)
	return name != "" && (at == "." || name == at || patch.Label(name) == at || strings.HasPrefix(name, at+"/"))
}

// listFiles lists names from a proposal, which anyone may have written, for a message.
func (r *reading) listFiles(names []string) string {
	const most = 12
	shown := slices.Clone(frame.First(names, most))
	for i, name := range shown {
		shown[i] = labels.Name(r.c, frame.Line(name))
	}
	if len(shown) == 0 {
		return "none"
	}
	return strings.Join(shown, ", ")
}

// revisionSince opens the proposal that the argument since names.
func (r *reading) revisionSince(since string) (*revision, error) {
	if since != "previous" {
		if _, ok := kernel.IDPrefix(since); !ok {
			return nil, fault.Invalid("Write previous, or an earlier revision's id.", "since: %.40q is neither previous nor an id", since)
		}
		entry, _, err := r.c.Proposal(since)
		if err != nil {
			return nil, fmt.Errorf("since: %w", err)
		}
		return newRevision(entry), nil
	}
	if r.entry.Revises == "" {
		return nil, fault.Invalid("Leave since out, or give another proposal's id.", "since: %s revises no proposal", r.entry.ID)
	}
	if r.change.Parent == nil {
		return nil, fault.New(fault.NotFound, "since: this project does not hold the previous revision, %s", kernel.IDOf(r.entry.Revises)).
			WithHint("Fetch it with ledger_sync, or leave since out.")
	}
	entry, err := r.change.Open(r.change.Parent.Report)
	if err != nil {
		return nil, err
	}
	return newRevision(entry), nil
}

// addChanges replaces the diff with what changed since an earlier revision, and notes where that could not be worked out.
func (r *reading) addChanges(ctx context.Context, shown *Shown, earlier *revision) error {
	if earlier.isUnreadable() || r.isUnreadable() {
		shown.Notes = append(shown.Notes, "What changed cannot be worked out, since one of the two diffs is malformed or names no file. This is the whole diff.")
		return nil
	}
	sameStart := earlier.startsLike(r.revision)
	delta := findings.Since(earlier.parts(), r.parts(), sameStart)
	why := "the two could not be put on one base here"
	if !sameStart || !delta.IsExact() {
		switch d, err := r.rebasedDiff(ctx, earlier); {
		case err == nil:
			only := func(v *revision) findings.Revision {
				return slices.DeleteFunc(slices.Clone(v.parts()), func(p patch.Part) bool { return !p.Touches(d.leftOut) })
			}
			delta, why = findings.Since(only(earlier), only(r.revision), false), "the earlier revision conflicts with this one's base"
			delta.Diff = d.diff + delta.Diff
			if len(d.redone) > 0 {
				shown.Notes = append(shown.Notes, "The earlier revision conflicts with these lines of this one's base, so there the diff is from that base: "+r.listFiles(d.redone)+".")
			}
		case !isMisfit(err):
			return err
		}
	}
	shown.Diff = strings.ToValidUTF8(delta.Diff, "\uFFFD")
	note := func(names []string, what string) {
		if len(names) > 0 {
			shown.Notes = append(shown.Notes, fmt.Sprintf("What changed cannot be told from what a rebase brought in, since %s. %s: %s.", why, what, r.listFiles(names)))
		}
	}
	note(delta.Whole, "The diff has this revision's whole change to")
	note(delta.Shifted, "Left out, since their hunks read as before")
	note(delta.Dropped, "Only the earlier revision changes")
	return nil
}

func (v *revision) isUnreadable() bool {
	return len(v.parts()) == 0 && strings.TrimSpace(v.entry.SuggestedDiff) != ""
}

// A rebased is the diff from an earlier revision, put on this one's base, to this one.
type rebased struct {
	diff string
	// redone has the places where the earlier one's lines conflict, and so gave way to the base's.
	redone []string
	// leftOut has the labels of the files that conflict as a whole.
	leftOut []string
}

func (r *reading) rebasedDiff(ctx context.Context, earlier *revision) (d rebased, err error) {
	trees := r.trees(ctx)
	if trees == nil {
		return d, fault.New(fault.NotFound, "there is no repository")
	}
	s, err := buildStack(ctx, trees, r.change, r.patch())
	if err != nil {
		return d, err
	}
	mergeRest := func(p *patch.Patch) (worktree.Merged, error) {
		if p = p.Without(d.leftOut); len(p.Names()) == 0 {
			return worktree.Merged{Commit: s.below}, nil
		}
		return trees.MergeWhatFits(ctx, s.below, p)
	}
	before, err := trees.Merge(ctx, s.below, earlier.patch())
	conflicts := conflictsIn(err)
	if len(conflicts) > 0 {
		before, err = mergeRest(earlier.patch())
	}
	for _, c := range conflictsIn(err) {
		d.leftOut = append(d.leftOut, c.File)
	}
	if len(d.leftOut) > 0 {
		if s.top, err = mergeRest(r.patch()); err == nil {
			before, err = mergeRest(earlier.patch())
		}
	}
	if err != nil {
		return d, err
	}
	for _, c := range conflicts {
		if !slices.Contains(d.leftOut, c.File) {
			d.redone = append(d.redone, c.File+":"+c.Lines)
		}
	}
	d.diff, err = trees.Diff(ctx, before.Commit, s.top.Commit)
	return d, err
}

func conflictsIn(err error) []worktree.Conflict {
	if failed, ok := errors.AsType[*worktree.ConflictError](err); ok {
		return failed.Conflicts
	}
	return nil
}
