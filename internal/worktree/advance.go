package worktree

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"ledger-mcp/internal/backoff"
	"ledger-mcp/internal/git"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/patch"
)

// Codes of a work tree that cannot follow its branch to a new commit.
const (
	// CheckoutBusy means that git is in the middle of something there.
	CheckoutBusy = "checkout-busy"
	// CheckoutConflict means that its uncommitted edits do not merge with the commit.
	CheckoutConflict = "checkout-conflict"
)

// Busy returns the [CheckoutBusy] refusal for the work tree at root.
func Busy(root, why string) error {
	return fault.New(CheckoutBusy, "nothing was committed, because the branch is checked out in %s, where %s", frame.Line(root), why).
		WithHint("Land it again once that is over, or land it onto a new branch.")
}

// An advance is what a new commit does to a work tree whose branch gets it.
type advance struct {
	// before and after are the index's versions of the commit's files. They are nil
	// if each is the parent's or the commit's, so that those two describe the change.
	before, after []patch.Change
	writes        []tree.Change
	index         map[string]indexEntry // as it was planned on
}

// CanAdvance returns the refusal that [Trees.Advance] would give now. It writes nothing.
func (t *Trees) CanAdvance(ctx context.Context, changes []patch.Change) error {
	locked, err := t.project.lockToRead(ctx)
	if err != nil {
		return err
	}
	defer locked.close()
	_, err = t.planAdvance(ctx, locked.files, changes)
	return err
}

// An Advance brings a work tree to a new commit on its branch. The commit may still be in the making.
type Advance struct {
	// ID is the proposal's, and Move lacks its Commit.
	ID      string
	Move    Move
	Changes []patch.Change
	// Begin is called just before the first file changes, and returns the commit. Its error stops the advance.
	Begin func() (commit string, err error)
	// Done is called once the files and the index are on disk, and only tidying up is left.
	Done func()
}

// Advance brings the files and then the index to a new commit, all or nothing. Staged
// edits stay staged and others unstaged. Doing it again after a kill completes it.
func (t *Trees) Advance(ctx context.Context, to Advance) error {
	locked, err := t.project.lockToWrite(ctx)
	if err != nil {
		return err
	}
	defer locked.close()
	a, err := t.planAdvance(ctx, locked.files, to.Changes)
	if err != nil {
		return err
	}
	note, err := json.Marshal(Receipt{ID: to.ID, Move: to.Move})
	if err != nil {
		return err
	}
	undo := locked.undo()
	undo.Ready = func() (err error) {
		to.Move.Commit, err = to.Begin()
		return err
	}
	undo.Finished = func([]byte) error { // If this fails, the files are taken back.
		err := t.advanceIndex(context.WithoutCancel(ctx), to.Move, a)
		if err == nil {
			to.Done()
		}
		return err
	}
	if len(a.writes) == 0 {
		if err := undo.Ready(); err != nil {
			return err
		}
		return undo.Finished(note)
	}
	if undo.KnownMarks, err = t.knownMarks(ctx, a.writes, a.index, to.Move.Parent); err != nil {
		return err
	}
	return undo.Apply(ctx, a.writes, note)
}

// planAdvance carries the commit's changes into the index, and those of the index into the files.
func (t *Trees) planAdvance(ctx context.Context, files *tree.Tree, changes []patch.Change) (a advance, err error) {
	err = together(
		func() error { return refuseUnmerged(ctx, t.project.Root) },
		func() (err error) {
			a.index, err = indexEntries(ctx, t.repo.root, Plan{Changes: changes}.Names())
			return err
		},
	)
	if err != nil {
		return a, err
	}
	staged, exact, err := t.stagedFiles(ctx, changes, a.index)
	if err != nil {
		return a, err
	}
	index := map[string]*patch.File{}
	for _, c := range changes {
		index[c.Name] = staged[c.Name]
		if file := staged[c.Name]; c.Old == nil && file != nil && file.Data == "" && !same(file, c.New) {
			index[c.Name] = nil // "git add -N" stages no content.
		}
	}
	// A staged draft of the commit's lines gives way if the file is the commit's, as it would to "git commit -a".
	work := newReader(ctx, t.project.Root, files)
	work.checkout.readSettings = t.repo.settings
	inIndex, drafts, err := t.repo.mergeUnless(ctx, changes, index, func(name string) (*patch.File, error) { return index[name], nil }, func(c patch.Change) bool {
		file, err := work.read(c.Name)
		return err == nil && same(file, c.New)
	})
	if err != nil {
		return a, t.editsInTheWay("staged", err)
	}
	for _, c := range drafts {
		inIndex = append(inIndex, patch.Change{Name: c.Name, Old: index[c.Name], New: c.New})
	}
	if !exact {
		for _, c := range changes {
			a.before = append(a.before, patch.Change{Name: c.Name, New: staged[c.Name]})
		}
		a.after = slices.Concat(a.before, inIndex)
	}
	inIndex = slices.DeleteFunc(inIndex, func(c patch.Change) bool {
		if !a.index[c.Name].skipped {
			return false
		}
		_, err := files.Lstat(c.Name)
		return errors.Is(err, fs.ErrNotExist) // It is outside a sparse checkout.
	})
	a.writes, err = t.planWrites(ctx, work, inIndex)
	return a, t.editsInTheWay("unstaged", err)
}

// stagedFiles returns the index's versions of the changed files, and whether each is the old one or the new.
func (t *Trees) stagedFiles(ctx context.Context, changes []patch.Change, entries map[string]indexEntry) (files map[string]*patch.File, exact bool, err error) {
	files = map[string]*patch.File{}
	var edited, ids []string
	exact = true
	for _, c := range changes {
		entry := entries[c.Name]
		is := func(f *patch.File) bool {
			return f == nil && entry.id == "" || f != nil && f.Mode == entry.mode && patch.HasID(f.Data, entry.id)
		}
		switch {
		case is(c.Old):
			files[c.Name] = c.Old
		case is(c.New):
			files[c.Name] = c.New
		case entry.id == "":
			exact = false
		default:
			exact, edited, ids = false, append(edited, c.Name), append(ids, entry.id)
		}
	}
	blobs, err := t.repo.blobs(ctx, ids)
	for _, name := range edited {
		files[name] = &patch.File{Data: blobs[entries[name].id], Mode: entries[name].mode}
	}
	return files, exact, err
}

// planWrites returns what to write for the files to follow the index's changes.
func (t *Trees) planWrites(ctx context.Context, work reader, inIndex []patch.Change) ([]tree.Change, error) {
	o := t.repo.newOurSide(versionsOf(inIndex), work)
	// A file that already is as it will be needs no closer look.
	var names []string
	for _, c := range inIndex {
		if c.New != nil && c.New.Mode == patch.Link {
			work.checkout.links[link{c.Name, c.New.Data}] = true
		}
		file, err := work.read(c.Name)
		if err != nil {
			return nil, err
		}
		o.files[c.Name] = file
		if !same(file, c.New) {
			names = append(names, c.Name)
		}
	}
	if err := o.add(ctx, names); err != nil {
		return nil, err
	}
	o.dropOtherSpellings()
	// An author who went on working beside the commit's lines has them already.
	changes, _, err := t.repo.mergeUnless(ctx, inIndex, o.files, work.read, func(c patch.Change) bool { return c.IsIn(o.files[c.Name]) })
	if err != nil {
		return nil, err
	}
	if err := work.checkFolders(changes); err != nil {
		return nil, err
	}
	return work.writes(changes)
}

// mergeUnless is [repo.mergeInto] that leaves out each change that conflicts and is settled. It returns those too.
func (r *repo) mergeUnless(ctx context.Context, changes []patch.Change, ours map[string]*patch.File, read patch.Reader, settled func(patch.Change) bool) (merged, leftOut []patch.Change, err error) {
	merged, err = r.mergeInto(ctx, changes, ours, read)
	failure, ok := errors.AsType[*ConflictError](err)
	if !ok {
		return merged, nil, err
	}
	conflicting := map[string]bool{}
	for _, c := range failure.Conflicts {
		conflicting[c.File] = true
	}
	var rest []patch.Change
	for _, c := range changes {
		if conflicting[patch.Label(c.Name)] && settled(c) {
			leftOut = append(leftOut, c)
		} else {
			rest = append(rest, c)
		}
	}
	if len(leftOut) > 0 {
		merged, err = r.mergeInto(ctx, rest, ours, read)
	}
	return merged, leftOut, err
}

// mergeInto merges changes into another version of their files, and returns what that does to them.
// Ours has those as git would store them, and read as they are, with a checkout's line endings.
func (r *repo) mergeInto(ctx context.Context, changes []patch.Change, ours map[string]*patch.File, read patch.Reader) ([]patch.Change, error) {
	var plain []patch.Change
	for _, c := range changes {
		file, err := read(c.Name)
		switch {
		case err != nil:
			return nil, err
		case same(ours[c.Name], c.New):
		case same(ours[c.Name], c.Old) && (c.Old == nil || file.Data == c.Old.Data):
			plain = append(plain, c)
		default:
			result, conflicts, err := r.merge(ctx, versionsOf(changes), snapshot{files: ours})
			if len(conflicts) > 0 {
				return nil, &ConflictError{conflicts}
			}
			if result == nil || err != nil {
				return nil, err
			}
			return result.ApplyToBase(read)
		}
	}
	return plain, nil
}

func versionsOf(changes []patch.Change) *versions {
	v := &versions{base: map[string]*patch.File{}, proposed: changes}
	for _, c := range changes {
		v.base[c.Name] = c.Old
	}
	return v
}

// editsInTheWay turns a failed merge into the [CheckoutConflict] refusal: the fault is not the proposal's.
func (t *Trees) editsInTheWay(kind string, err error) error {
	if !fault.Is(err, patch.Drifted) {
		return err
	}
	why := fault.From(err).Message
	if merge, ok := errors.AsType[*ConflictError](err); ok {
		why = merge.places()
	}
	return fault.New(CheckoutConflict, "nothing was committed, because the branch is checked out in %s, whose %s edits conflict with the proposal: %s", frame.Line(t.project.Root), kind, why).
		WithHint("Whoever made those edits commits or stashes them; do not discard them. Or land it onto a new branch.")
}

// advanceIndex changes the index in one step, which fails if one of the entries has changed since the plan, or any has a conflict.
func (t *Trees) advanceIndex(ctx context.Context, m Move, a advance) (err error) {
	from, to := m.Parent, m.Commit
	if a.before != nil || m.Parent == "" {
		if from, err = t.storeTree(ctx, m.Parent, a.before); err != nil {
			return err
		}
	}
	if a.after != nil {
		if to, err = t.storeTree(ctx, m.Parent, a.after); err != nil {
			return err
		}
	}
	// An editor's "git status" locks the index for a moment.
	for delay := (backoff.Delay{First: 10 * time.Millisecond, Longest: time.Second}); ; {
		_, err := git.Local(t.repo.root).Run(ctx, "read-tree", "-m", "-i", "--no-recurse-submodules", from, to)
		if git.ExitCode(err) <= 0 {
			return err
		}
		if !strings.Contains(err.Error(), "index.lock") {
			return cmp.Or(refuseUnmerged(ctx, t.project.Root), err)
		}
		pause := delay.Next()
		if pause == delay.Longest {
			return Busy(t.project.Root, "another git process has locked the index")
		}
		if err := backoff.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// storeTree puts in the user's repository the tree of a commit with changes, and returns its id.
func (t *Trees) storeTree(ctx context.Context, commit string, changes []patch.Change) (string, error) {
	edited, err := t.repo.edit(ctx, commit, changes)
	if err != nil {
		return "", err
	}
	return edited.Tree, t.repo.store(ctx, edited.Objects)
}

// Refresh has the index note the dates of the files that [Trees.Advance] wrote, without which
// git's plumbing takes them for edited. Any "git status" does the same, so a failure is no error.
func (t *Trees) Refresh(ctx context.Context, changes []patch.Change) {
	var written []string
	for _, c := range changes {
		if c.New != nil {
			written = append(written, c.Name)
		}
	}
	if len(written) == 0 {
		return
	}
	cmd, args := git.Local(t.repo.root), []string{"update-index", "-q", "--ignore-submodules", "--refresh"}
	if only := pathspecs(written); only != nil { // This looks at no other file, and so needs no threads.
		cmd, args = cmd.WithConfig("core.preloadIndex=false"), append([]string{"add", "--refresh"}, only...)
	}
	_, _ = cmd.Run(ctx, args...)
}
