package gitobject_test

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"ledger-mcp/kernel/gitobject"
)

// The ids in these tests are the ones that git gives.
func TestObjectsHaveGitsIDs(t *testing.T) {
	for _, c := range []struct {
		format   gitobject.Format
		kind     gitobject.Kind
		data, id string
	}{
		{gitobject.SHA1, gitobject.Blob, "hello\n", "ce013625030ba8dba906f756967f9e9ca394464a"},
		{gitobject.SHA1, gitobject.Tree, "", "4b825dc642cb6eb9a060e54bf8d69288fbee4904"},
		{gitobject.SHA256, gitobject.Blob, "", "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813"},
	} {
		if got := c.format.New(c.kind, c.data).ID; got != c.id || !c.format.IsID(got) {
			t.Errorf("the %s %q has the id %s, want %s", c.kind, c.data, got, c.id)
		}
	}
	for _, id := range []string{"", "HEAD", strings.Repeat("a", 64), strings.Repeat("A", 40), "a-" + strings.Repeat("a", 38)} {
		if gitobject.SHA1.IsID(id) {
			t.Errorf("%q passes for an id", id)
		}
	}
}

func TestACommitNamesItsTreeAndFirstParent(t *testing.T) {
	merge, root := gitobject.Object{Data: "tree t\nparent a\nparent b\nauthor x\n"}, gitobject.Object{Data: "tree t\nauthor x\n\nparent a\n"}
	if got := merge.TreeID() + merge.FirstParent() + root.FirstParent(); got != "ta" {
		t.Errorf("got %q", got)
	}
}

func TestOldAndOddModesAreReadAsGitReadsThem(t *testing.T) {
	id := strings.Repeat("\x01", 20)
	data := strings.Join([]string{"100664", "100744", "040000", "120777", "160000", "644", ""}, " name\x00"+id)
	var modes []gitobject.Mode
	if _, whole := gitobject.SHA1.New(gitobject.Tree, data+"100644 cut\x00short").Entries(); whole {
		t.Error("a tree that is cut off passed for whole")
	}
	entries, whole := gitobject.SHA1.New(gitobject.Tree, data).Entries()
	for _, e := range entries {
		modes = append(modes, e.Mode)
	}
	want := []gitobject.Mode{gitobject.Regular, gitobject.Executable, gitobject.Folder, gitobject.Link, gitobject.Submodule, gitobject.Submodule}
	if !whole || !slices.Equal(modes, want) {
		t.Errorf("got %o", modes)
	}
}

// files returns an edit from words: a name to write, or a minus and a name to remove.
func files(words string) map[string]*gitobject.File {
	all := map[string]*gitobject.File{}
	for word := range strings.FieldsSeq(words) {
		if name, removed := strings.CutPrefix(word, "-"); removed {
			all[name] = nil
		} else {
			all[name] = &gitobject.File{Data: "x", Mode: gitobject.Regular}
		}
	}
	return all
}

// foldersOf returns all the folders of a tree that was made from nothing.
func foldersOf(made gitobject.Edited) gitobject.Folders {
	folders := gitobject.Folders{}
	var add func(dir, id string)
	add = func(dir, id string) {
		folders[dir], _ = made.Objects[slices.IndexFunc(made.Objects, func(o gitobject.Object) bool { return o.ID == id })].Entries()
		for _, e := range folders[dir] {
			if e.Mode == gitobject.Folder {
				add(path.Join(dir, e.Name), e.ID)
			}
		}
	}
	add(".", made.Tree)
	return folders
}

func TestEditing(t *testing.T) {
	for _, c := range []struct{ before, edit, after, inTheWay string }{
		{before: "a d/x d/y", edit: "b -d/x", after: "a b d/y"},
		{before: "a d/e/x", edit: "-d/e/x", after: "a"},
		{before: "a", edit: "-a", after: ""},
		{before: "a", edit: "-a a/x", after: "a/x"},
		{before: "a/x a/e/y", edit: "-a/x -a/e/y a", after: "a"},
		{before: "a d/x", edit: "-d -none -a/x -no/x", after: "a d/x"},
		{before: "a", edit: "a/e/x", inTheWay: "a"},
		{before: "d/a/x d/a/y", edit: "-d/a/x d/a", inTheWay: "d/a"},
		{edit: "a a/x", inTheWay: "a"},
	} {
		before := foldersOf(gitobject.SHA1.Edit(nil, files(c.before)))
		kept := maps.Clone(before)
		got := gitobject.SHA1.Edit(before, files(c.edit))
		if strings.Join(got.InTheWay, " ") != c.inTheWay {
			t.Errorf("%+v: in the way are %q", c, got.InTheWay)
		}
		if want := gitobject.SHA1.Edit(nil, files(c.after)).Tree; c.inTheWay == "" && (got.Tree != want || got.Objects[len(got.Objects)-1].ID != want) {
			t.Errorf("%+v: the tree is another", c)
		}
		if !maps.EqualFunc(before, kept, slices.Equal) {
			t.Errorf("%+v: the folders were changed", c)
		}
	}
}

func TestASubmoduleIsNeverDisplaced(t *testing.T) {
	folders := gitobject.Folders{".": {{Name: "sub", Mode: gitobject.Submodule, ID: strings.Repeat("1", 40)}}}
	for _, edit := range []string{"sub", "sub/x", "-sub sub/x"} {
		if got := gitobject.SHA1.Edit(folders, files(edit)).InTheWay; !slices.Equal(got, []string{"sub"}) {
			t.Errorf("%s: in the way are %q", edit, got)
		}
	}
}
