package worktree

import (
	"context"
	"errors"
	"maps"
	"slices"

	"ledger-mcp/internal/git"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gitobject"
	"ledger-mcp/kernel/patch"
)

// Trees merges patches onto commits, without the project's files or index. What
// it makes is kept only if [Trees.Commit] puts it in the project's repository,
// or [Trees.Write] in a folder. It is for one goroutine at a time.
type Trees struct {
	// SkipGuards leaves out each merge's Guarded, for a caller that lands nothing.
	SkipGuards bool

	project Project
	repo    *repo
}

// OpenTrees opens the project's repository. If it has none, the refusal is [fault.InvalidArgument].
func (w Project) OpenTrees(ctx context.Context) (*Trees, error) {
	r, err := openRepo(ctx, w.Root)
	if fault.Is(err, fault.InvalidArgument) {
		return nil, fault.Invalid("Use it in a git repository.", "%s is not the top of a git work tree", w.Root)
	} else if err != nil {
		return nil, err
	}
	return &Trees{project: w, repo: r}, nil
}

// Close discards all that was not kept or written.
func (t *Trees) Close() { t.repo.close() }

// Head returns the commit that the project was at when t was opened, or "" before its first.
func (t *Trees) Head() string { return t.repo.head }

// Objects returns the reader of the project's objects, or nil in a partial clone, where it may lack some.
func (t *Trees) Objects() *git.Reader {
	if t.repo.partial() {
		return nil
	}
	return t.repo.reader
}

// Has reports whether commit is the whole id of a commit that is at hand.
func (t *Trees) Has(ctx context.Context, commit string) (bool, error) {
	_, err := t.repo.filesAt(ctx, commit, nil)
	return err == nil, ignoreNoBase(err)
}

// Merged is a commit with a patch merged onto it.
type Merged struct {
	// Plan has the files that differ from that commit's, and the guarded ones among them.
	Plan
	// Tree is the id of the resulting git tree.
	Tree string
	// Commit is a throwaway commit of Tree, onto which a further patch can be merged.
	Commit string

	objects []gitobject.Object // see [gitobject.Edited]
}

// Merge merges p onto a commit, given by its whole id, or onto nothing for "".
// It places p as a landing does: by a three-way merge if p's base is at hand, and
// otherwise by context. A conflict is a [*ConflictError], and any other misfit is
// [patch.Drifted]. If the commit has the change already, there are no Changes.
func (t *Trees) Merge(ctx context.Context, onto string, p *patch.Patch) (Merged, error) {
	if err := p.Landable(); err != nil {
		return Merged{}, err
	}
	changes, merged, err := t.place(ctx, onto, p)
	if errors.Is(err, errNoBase) {
		return Merged{}, fault.New(fault.NotFound, "this repository lacks the commit %.64q, or the files that the diff changes there", onto).
			WithHint("Fetch it, and give its whole id.")
	} else if err != nil {
		return Merged{}, err
	}
	m := Merged{Plan: Plan{Changes: changes, Merged: merged}}
	edited, err := t.repo.edit(ctx, onto, changes)
	if err != nil {
		return Merged{}, err
	}
	if len(changes) > 0 && !t.SkipGuards {
		if m.Guarded, err = t.guarded(ctx, onto, changes); err != nil {
			return Merged{}, err
		}
	}
	m.Tree, m.objects = edited.Tree, edited.Objects
	m.Commit, err = t.repo.throwawayCommit(ctx, onto, edited)
	return m, err
}

// MergeWhatFits is [Trees.Merge] that leaves out p's edits to lines where they conflict. Its result is for reading,
// never for landing. A conflict over a whole file, such as one that is gone, is still an error.
func (t *Trees) MergeWhatFits(ctx context.Context, onto string, p *patch.Patch) (Merged, error) {
	t.repo.keepOurs = true
	defer func() { t.repo.keepOurs = false }()
	return (&Trees{SkipGuards: true, project: t.project, repo: t.repo}).Merge(ctx, onto, p)
}

// guarded returns those of the changes to a commit that need a person, each with its reason.
func (t *Trees) guarded(ctx context.Context, onto string, changes []patch.Change) ([]string, error) {
	files, err := tree.Open(t.project.Root)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	g, err := t.project.guards(files, t.repo.hooks, changes)
	if err == nil && onto != "" {
		err = g.addLinksAt(ctx, t.repo, onto, changes)
	}
	if err != nil {
		return nil, err
	}
	return g.list(changes), nil
}

// place is [place] for a commit. It returns [errNoBase] if onto cannot be read.
func (t *Trees) place(ctx context.Context, onto string, p *patch.Patch) (changes []patch.Change, merged []string, err error) {
	at := &versions{base: map[string]*patch.File{}}
	if onto != "" {
		if at, err = t.repo.filesAt(ctx, onto, p.Names()); err != nil {
			return nil, nil, err
		}
	}
	if onto != "" && p.Base == onto {
		if changes, err = p.ApplyToBase(at.read); err == nil {
			return changes, nil, nil
		}
	} else if onto != "" {
		if changes, merged, err = t.placeByBase(ctx, at, p); !errors.Is(err, errNoBase) {
			return changes, merged, err
		}
	}
	changes, err = p.Apply(at.read)
	return changes, nil, err
}

// placeByBase merges p into the commit whose files are at, or returns [errNoBase].
func (t *Trees) placeByBase(ctx context.Context, at *versions, p *patch.Patch) ([]patch.Change, []string, error) {
	v, err := t.repo.versions(ctx, p.Base, p)
	if err != nil {
		return nil, nil, err
	}
	o := &ourSide{v: v, work: reader{folders: at.folders}, snapshot: snapshot{files: at.base}}
	ours := o.snapshot
	if o.mayMeetRenames() {
		ours = snapshot{commit: at.commit}
	} else if !slices.ContainsFunc(p.Names(), o.changed) {
		return v.proposed, nil, nil
	}
	result, conflicts, err := t.repo.merge(ctx, v, ours)
	switch {
	case git.ExitCode(err) > 0 && t.repo.partial(): // It lacks files that git needs to look for renames.
		return nil, nil, errNoBase
	case len(conflicts) > 0:
		return nil, nil, &ConflictError{conflicts}
	case result == nil || err != nil:
		return nil, nil, err
	}
	if ours.commit != "" { // A rename may have led to other files.
		reached, err := t.repo.filesAt(ctx, at.commit, result.Names())
		if err != nil {
			return nil, nil, err
		}
		maps.Copy(at.base, reached.base)
	}
	changes, err := result.ApplyToBase(at.read)
	if err != nil {
		return nil, nil, err
	}
	return changes, o.merged(changes), o.checkShown(changes)
}

// Diff returns the diff from one commit to another, for reading: it has no binary data.
func (t *Trees) Diff(ctx context.Context, from, to string) (string, error) {
	if !t.repo.format.IsID(from) || !t.repo.format.IsID(to) {
		return "", fault.New(fault.NotFound, "a diff needs two whole commit ids").WithHint("Make a first commit.")
	}
	s, err := t.repo.withMerges(ctx)
	if err != nil {
		return "", err
	}
	cmd := s.git()
	cmd.Limit = maxRead
	out, err := cmd.Run(ctx, "diff-tree", "-r", "-p", "--histogram", "-M", from, to)
	return string(out), err
}

// Proposed returns files as p's author had them: those of its base, with its hunks.
// The result has the files that p names and the others, with nil where there is
// none. It is nil itself if that base is not at hand.
func (t *Trees) Proposed(ctx context.Context, p *patch.Patch, others []string) (map[string]*patch.File, error) {
	v, err := t.repo.versions(ctx, p.Base, p, others...)
	if err != nil {
		return nil, ignoreNoBase(err)
	}
	for _, c := range v.proposed {
		v.base[c.Name] = c.New
	}
	return v.base, nil
}
