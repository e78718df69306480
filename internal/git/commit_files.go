package git

import (
	"context"
	"path"
	"strings"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gitobject"
)

// Commit returns the commit that an id or a name stands for, or a [*LostError].
func (r *Reader) Commit(ctx context.Context, name string) (gitobject.Object, error) {
	found, err := r.Read(ctx, 0, name)
	if err == nil && found[0].ID != "" && found[0].Kind != gitobject.Commit { // It may be a tag.
		found, err = r.Read(ctx, 0, found[0].ID+"^{commit}")
	}
	switch {
	case err != nil:
		return gitobject.Object{}, err
	case found[0].ID == "":
		return gitobject.Object{}, &LostError{File{Path: name}}
	}
	return found[0], nil
}

// Folders reads the top of a commit, and each wanted folder in one that it has read. If the repository lacks one, the error is a [*LostError].
func (r *Reader) Folders(ctx context.Context, commit string, wanted func(dir string) bool) (gitobject.Folders, error) {
	c, err := r.Commit(ctx, commit)
	if err != nil {
		return nil, err
	}
	folders := gitobject.Folders{}
	for dirs, ids := []string{"."}, []string{c.TreeID()}; len(dirs) > 0; {
		trees, err := r.Read(ctx, 0, ids...)
		if err != nil {
			return nil, err
		}
		level := dirs
		dirs, ids = nil, nil
		for i, dir := range level {
			if trees[i].Kind != gitobject.Tree {
				return nil, &LostError{File{Path: dir}}
			}
			var whole bool
			if folders[dir], whole = trees[i].Entries(); !whole {
				return nil, fault.New(Failed, "the tree %s is damaged", trees[i].ID).WithHint("Run `git fsck`.")
			}
			for _, e := range folders[dir] {
				if e.Mode == gitobject.Folder && isPlain(e.Name) && wanted(path.Join(dir, e.Name)) {
					dirs, ids = append(dirs, path.Join(dir, e.Name)), append(ids, e.ID)
				}
			}
		}
	}
	return folders, nil
}

// isPlain reports whether an entry's name is one that git would write. Any other could pass for another path.
func isPlain(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.Contains(name, "/")
}

// Above returns the test for the folders that lie above names.
func Above(names []string) func(dir string) bool {
	above := map[string]bool{}
	for _, name := range names {
		for dir := path.Dir(name); !above[dir]; dir = path.Dir(dir) {
			above[dir] = true
		}
	}
	return func(dir string) bool { return above[dir] }
}

// Find returns those of names, and of the folders above them, that a commit has. Only the named files and links have
// Data, of at most limit bytes in all. If the repository lacks an object that is needed, the error is a [*LostError].
func (r *Reader) Find(ctx context.Context, commit string, names []string, limit int) (map[string]gitobject.File, error) {
	isAbove, named := Above(names), map[string]bool{}
	for _, name := range names {
		named[name] = true
	}
	folders, err := r.Folders(ctx, commit, isAbove)
	if err != nil {
		return nil, err
	}
	found := map[string]gitobject.File{}
	var files, ids []string
	for dir, entries := range folders {
		for _, e := range entries {
			name := path.Join(dir, e.Name)
			if !isPlain(e.Name) || !named[name] && !isAbove(name) {
				continue
			}
			found[name] = gitobject.File{Mode: e.Mode}
			if named[name] && e.Mode.IsFile() {
				files, ids = append(files, name), append(ids, e.ID)
			}
		}
	}
	blobs, err := r.Read(ctx, limit, ids...)
	for i, blob := range blobs {
		if blob.Kind != gitobject.Blob {
			return nil, &LostError{File{Path: files[i], Object: ids[i]}}
		}
		found[files[i]] = gitobject.File{Data: blob.Data, Mode: found[files[i]].Mode}
	}
	return found, err
}
