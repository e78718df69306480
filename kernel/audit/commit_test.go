package audit

import (
	"slices"
	"strings"
	"testing"

	"ledger-mcp/kernel"
)

func TestATreeListsEachNameOnceAndInOrder(t *testing.T) {
	for entries, want := range map[string]bool{
		"100644 a,100644 a.b,40000 b": true, "100644 a.b,040000 a": true,
		"100644 a,100644 a": false, "100644 b,100644 a": false, "100644 a,100644 a.b,40000 a": false,
		"100644 a/b": false, "40000 ..": false, "100644 ": false,
	} {
		if got := listsEachOnce(strings.ReplaceAll(entries+",", ",", "\x00id"), len("id")); got != want {
			t.Errorf("%s: %v", entries, got)
		}
	}
}

// FuzzCommit gives a commit any further headers and any message. It names only digests that it holds, each once, and nobody has signed it.
func FuzzCommit(f *testing.F) {
	id, tree, parent := strings.Repeat("a", 40), strings.Repeat("b", 40), strings.Repeat("c", 40)
	named := trailer + " sha256:" + strings.Repeat("d", 64)
	f.Add("committer A", "Subject\n\n"+named+"\n    "+named+"\r\n")
	f.Add("parent "+id+"\ntree "+id, "parent "+id)
	f.Add("gpgsig -----BEGIN SSH SIGNATURE-----\n U1NIU0lH\n -----END SSH SIGNATURE-----", "")
	f.Fuzz(func(t *testing.T, headers, message string) {
		object := "tree " + tree + "\nparent " + parent + "\nauthor A\n" + headers + "\n\n" + message
		c := NewCommit(id, tree, []string{parent}, []byte(object))
		if strings.Contains(c.subject, "\n") || c.signer() != "" {
			t.Errorf("%q is read as %+v", object, c)
		}
		for i, digest := range c.named {
			if !kernel.IsDigest(digest) || !strings.Contains(object, digest) || slices.Contains(c.named[:i], digest) {
				t.Errorf("%q names %q", object, c.named)
			}
		}
	})
}
