package patch_test

import (
	"strings"
	"testing"

	"ledger-mcp/kernel/patch"
)

func TestChangeIDIgnoresOnlyPlaceAndLayout(t *testing.T) {
	id := func(diff string) string {
		p, err := patch.Parse(diff)
		if err != nil {
			t.Fatal(err)
		}
		return p.ChangeID()
	}
	const a, b = "--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n keep\n-limit 1\n+limit 3\n", "--- a/b\n+++ b/b\n@@ -1 +1 @@\n-x\n+y\n"
	for name, c := range map[string]struct {
		diff string
		same bool
	}{
		"files in another order":  {b + a, true},
		"moved, with git headers": {"diff --git a/a b/a\nindex 1111111..2222222 100644\n--- a/a\n+++ b/a\n@@ -9,2 +9,2 @@\n-limit 1\n+limit 3\n other\n" + b, true},
		"other white space":       {strings.Replace(a, "+limit 3", "+limit  3 ", 1) + b, true},
		"another value":           {strings.Replace(a, "+limit 3", "+limit 4", 1) + b, false},
		"another file":            {strings.ReplaceAll(a, "/a\n", "/c\n") + b, false},
		"one file fewer":          {a, false},
		"the reverse":             {strings.Replace(a, "-limit 1\n+limit 3", "-limit 3\n+limit 1", 1) + b, false},
	} {
		if same := id(c.diff) == id(a+b); same != c.same {
			t.Errorf("%s: the same change is %t", name, same)
		}
	}
	if got := id("words only\n"); got != "" {
		t.Errorf("a diff of no file has the id %q", got)
	}
}

func TestAChangeIsInAFileThatTakesNoneOfItBack(t *testing.T) {
	file := func(data string) *patch.File { return &patch.File{Data: data, Mode: patch.Regular} }
	for _, c := range []struct {
		old, new, now string
		want          bool
	}{
		{"a\nb\n", "A\nb\n", "A\nB\n", true},
		{"a\nb\n", "A\nb\n", "A\r\nmore\r\nb\r\n", true},
		{"a\nb\n", "A\nb\n", "a\nB\n", false},
		{"a\nb\n", "A\nb\n", "A\na\nB\n", false},
		{"a\nb\n", "A\nb\n", "AA\nb\n", false},
		{"a\nb\n", "b\n", "edited\nb\n", false},
		{"a\nb\n", "b\na\n", "a\nb\nc\n", false},
		{"a\n", "a\ncheck\nuse\n", "a\nuse\ncheck\n", false},
		{"a\n", "a\n\n", "b\n\n", false},
	} {
		if got := (patch.Change{Old: file(c.old), New: file(c.new)}).IsIn(file(c.now)); got != c.want {
			t.Errorf("from %q to %q, in %q: %v", c.old, c.new, c.now, got)
		}
	}
}
