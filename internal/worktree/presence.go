package worktree

import (
	"context"
	"maps"
	"strconv"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/rounds"
)

// maxHistory is how many commits to a patch's files are searched for it. Each may cost two merges.
const maxHistory = 200

// Has reports whether the work tree has p's change. If p's lines are neither as
// before it nor as after it, the last commit at which they were either decides.
// It writes nothing, and must not be called during this process's own landing.
func (w Project) Has(ctx context.Context, p *patch.Patch) (rounds.Presence, error) {
	if p.Landable() != nil {
		return rounds.Absent, nil
	}
	t, err := w.lockToRead(ctx)
	if err != nil {
		return rounds.Absent, err
	}
	defer t.close()
	work := newReader(ctx, w.Root, t.files)
	changes, merged, err := place(ctx, w.Root, work, p)
	switch {
	case err != nil && !fault.Is(err, patch.Drifted):
		return rounds.Absent, err
	case err == nil && len(changes) == 0:
		return rounds.Present, nil
	case err == nil && len(merged) == 0 && len(changes) >= len(p.Files()): // All of it is still to be done.
		return rounds.Absent, nil
	}
	r, err := openForBase(ctx, w.Root)
	if err != nil {
		return rounds.Unclear, ignoreNoBase(err)
	}
	defer r.close()
	s := search{repo: r, patch: p}
	if s.v, err = r.versions(ctx, p.Base, p); ignoreNoBase(err) != nil {
		return rounds.Unclear, err
	}
	if s.v != nil { // Only a merge can say more of the work tree than placing has.
		ours := r.newOurSide(s.v, work)
		if err := ours.add(ctx, p.Names()); err != nil {
			return rounds.Unclear, err
		}
		if now, err := s.in(ctx, ours.files); now != rounds.Unclear || err != nil {
			return now, err
		}
	}
	return s.inHistory(ctx, r.head)
}

// search looks for one patch in versions of its files.
type search struct {
	*repo
	patch *patch.Patch
	v     *versions // nil if the patch has no usable base
}

// in judges one version of the patch's files. The change is present if making it
// again would change nothing, and absent if reverting it would change nothing.
func (s search) in(ctx context.Context, files map[string]*patch.File) (rounds.Presence, error) {
	changes, err := s.patch.Apply(func(name string) (*patch.File, error) { return files[name], nil })
	switch {
	case err == nil && len(changes) == 0:
		return rounds.Present, nil
	case err == nil:
		return rounds.Absent, nil
	case s.v == nil:
		return rounds.Unclear, nil
	}
	if same, err := s.changesNothing(ctx, s.v, files); err != nil {
		return rounds.Unclear, err
	} else if same {
		return rounds.Present, nil
	}
	if same, err := s.changesNothing(ctx, s.v.reverted(), files); same || err != nil {
		return rounds.Absent, err
	}
	return rounds.Unclear, nil
}

func (s search) changesNothing(ctx context.Context, v *versions, files map[string]*patch.File) (bool, error) {
	result, conflicts, err := s.merge(ctx, v, snapshot{files: files})
	return err == nil && result == nil && len(conflicts) == 0, err
}

// reverted returns the versions of the patch that undoes v's.
func (v *versions) reverted() *versions {
	back := &versions{base: maps.Clone(v.base)}
	for _, c := range v.proposed {
		back.base[c.Name] = c.New
		back.proposed = append(back.proposed, patch.Change{Name: c.Name, Old: c.New, New: c.Old})
	}
	return back
}

// commits lists the latest of tip's commits to the patch's files, each on a line with its parents.
func (s search) commits(ctx context.Context, tip string, options ...string) (string, error) {
	args := append([]string{"rev-list", "--parents", "--topo-order", "--max-count=" + strconv.Itoa(maxHistory), tip}, options...)
	if s.v != nil {
		args = append(args, "^"+s.v.commit) // The change cannot be older than its base.
	}
	return git.Local(s.root).Line(ctx, append(args, pathspecs(s.patch.Names())...)...)
}

// MadeIn returns the last commit in tip's history that has p's change while its first parent lacks it,
// or "". It looks only at the commits that options of "git rev-list" choose.
func (t *Trees) MadeIn(ctx context.Context, tip string, p *patch.Patch, options ...string) (string, error) {
	if tip == "" {
		return "", nil
	}
	v, err := t.repo.versions(ctx, p.Base, p)
	if ignoreNoBase(err) != nil {
		return "", err
	}
	out, err := search{t.repo, p, v}.commits(ctx, tip, options...)
	if err != nil {
		return "", err
	}
	byContext := search{repo: t.repo, patch: p} // It makes no merge, so a commit costs no process.
	for line := range strings.Lines(out) {
		commits := strings.Fields(line)
		after, err := byContext.at(ctx, commits[0])
		before := rounds.Unclear
		if after == rounds.Present && len(commits) > 1 {
			before, err = byContext.at(ctx, commits[1])
		}
		if err != nil {
			return "", ignoreNoBase(err)
		} else if before == rounds.Absent {
			return commits[0], nil
		}
	}
	return "", nil
}

// at is [search.in] for a commit. It returns [errNoBase] if that cannot be read.
func (s search) at(ctx context.Context, commit string) (rounds.Presence, error) {
	files, err := s.filesAt(ctx, commit, s.patch.Names())
	if err != nil {
		return rounds.Unclear, err
	}
	return s.in(ctx, files.base)
}

// inHistory walks back from tip through the commits to the patch's files. A
// line of history ends at a commit that has none of the change.
func (s search) inHistory(ctx context.Context, tip string) (rounds.Presence, error) {
	if tip == "" {
		return rounds.Unclear, nil
	}
	out, err := s.commits(ctx, tip)
	if err != nil {
		return rounds.Unclear, err
	}
	reached := map[string]bool{}
	for line := range strings.Lines(out) {
		commits := strings.Fields(line) // the commit, then its parents
		if len(reached) > 0 && !reached[commits[0]] {
			continue
		}
		reached[commits[0]] = true
		switch then, err := s.at(ctx, commits[0]); {
		case err != nil:
			return rounds.Unclear, ignoreNoBase(err)
		case then == rounds.Present:
			return then, nil
		case then == rounds.Unclear:
			for _, parent := range commits[1:] {
				reached[parent] = true
			}
		}
	}
	return rounds.Unclear, nil
}
