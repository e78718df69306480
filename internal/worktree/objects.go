package worktree

import (
	"context"
	"path/filepath"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/gitobject"
	"ledger-mcp/kernel/patch"
)

// foldersAbove reads the folders above names from a commit. It has none if that is "".
func (r *repo) foldersAbove(ctx context.Context, commit string, names []string) (gitobject.Folders, error) {
	if commit == "" {
		return nil, nil
	}
	return r.reader.Folders(ctx, commit, git.Above(names))
}

// edit returns the tree of a commit, or of nothing for "", with the changes. Of two to one name the last counts.
func (r *repo) edit(ctx context.Context, commit string, changes []patch.Change) (edited gitobject.Edited, err error) {
	folders, err := r.foldersAbove(ctx, commit, Plan{Changes: changes}.Names())
	if err != nil {
		return edited, err
	}
	files := make(map[string]*patch.File, len(changes))
	for _, c := range changes {
		files[c.Name] = c.New
	}
	if edited = r.format.Edit(folders, files); len(edited.InTheWay) == 0 {
		return edited, nil
	}
	var drift []string
	for _, name := range edited.InTheWay {
		drift = append(drift, inTheWay(name))
	}
	return edited, patch.Drift(drift)
}

// throwawayCommit returns a commit of an edited tree, whose parent may be "". Git has it only after [repo.saveMerge].
func (r *repo) throwawayCommit(ctx context.Context, parent string, edited gitobject.Edited) (string, error) {
	if err := r.saveMerge(ctx); err != nil {
		return "", err
	}
	text := "tree " + edited.Tree + "\n"
	if parent != "" {
		text += "parent " + parent + "\n"
	}
	commit := r.format.New(gitobject.Commit, text+"author "+nobody+"\ncommitter "+nobody+"\n\n"+subject)
	r.unsaved = append([]gitobject.Object{commit}, edited.Objects...)
	return commit.ID, nil
}

// saveMerge puts the last throwaway commit in the throwaway repository. A landing has no need of that.
func (r *repo) saveMerge(ctx context.Context) error {
	if r.unsaved == nil {
		return nil
	}
	s, err := r.readScratch()
	if err != nil {
		return err
	}
	err = git.Store{Git: s.git(), Dir: filepath.Join(s.dir, "objects"), Format: r.format}.Add(ctx, r.unsaved)
	if err == nil {
		r.unsaved = nil
	}
	return err
}

// withMerges returns the throwaway repository with every merge that was made.
func (r *repo) withMerges(ctx context.Context) (*scratch, error) {
	if err := r.saveMerge(ctx); err != nil {
		return nil, err
	}
	return r.openScratch()
}

// store puts objects in the user's repository, durably.
func (r *repo) store(ctx context.Context, objects []gitobject.Object) error {
	settings, err := r.settings()
	if err != nil {
		return err
	}
	byGit := settings.isOn("core.sharedrepository") || settings.hashesTwice()
	return git.Store{Git: git.Local(r.root), Dir: r.objects, Format: r.format, Durable: true, ByGit: byGit}.Add(ctx, objects)
}
