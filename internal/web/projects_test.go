package web

import (
	"path"
	"slices"
	"testing"
)

func TestLabelsTellProjectsApartWithTheLeastOfTheirPaths(t *testing.T) {
	var list []project
	for _, root := range []string{"/w/clientA/app", "/w/clientB/app", "/old/clientB/app", "/app", "/w/site"} {
		list = append(list, project{Name: path.Base(root), RepoPath: root})
	}
	var labels []string
	for _, p := range labelled(list) {
		labels = append(labels, p.Label)
	}
	if want := []string{"clientA/app", "w/clientB/app", "old/clientB/app", "/app", "site"}; !slices.Equal(labels, want) {
		t.Errorf("the labels are %q, want %q", labels, want)
	}
}
