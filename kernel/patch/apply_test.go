package patch_test

import (
	"crypto/sha1"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/paths"
)

// files maps names to contents. "x:" before one marks an executable, "->" a link.
type files map[string]string

var marks = map[patch.Mode]string{patch.Executable: "x:", patch.Link: "->"}

func blobID(content string) string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
}

// apply returns the files after diff, or nil if it is already applied.
func apply(t testing.TB, diff string, before files) (files, error) {
	t.Helper()
	p, err := patch.Parse(diff)
	if err != nil {
		t.Fatal(err)
	}
	changes, err := p.Apply(before.read)
	if len(changes) == 0 {
		return nil, err
	}
	return before.with(changes), err
}

func (f files) read(name string) (*patch.File, error) {
	content, ok := f[name]
	if !ok {
		return nil, nil
	}
	for mode, mark := range marks {
		if data, ok := strings.CutPrefix(content, mark); ok {
			return &patch.File{Data: data, Mode: mode}, nil
		}
	}
	return &patch.File{Data: content, Mode: patch.Regular}, nil
}

func (f files) with(changes []patch.Change) files {
	after := maps.Clone(f)
	for _, c := range changes {
		if delete(after, c.Name); c.New != nil {
			after[c.Name] = marks[c.New.Mode] + c.New.Data
		}
	}
	return after
}

const (
	middle    = "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n"
	noNewline = "\\ No newline at end of file\n"
	deleteF   = gitF + "deleted file mode 100644\n--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n"
	newLink   = gitF + "new file mode 120000\n--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+g\n" + noNewline
	newBelowF = "--- /dev/null\n+++ b/f/g\n@@ -0,0 +1 @@\n+a\n"
	renameF   = "diff --git a/f b/g\nrename from f\nrename to g\n"
)

func TestEachPatchAppliesOnce(t *testing.T) {
	for name, c := range map[string]struct {
		diff          string
		before, after files
	}{
		"edit keeps mode":   {headF + oneLine, files{"f": "x:a\n"}, files{"f": "x:b\n"}},
		"new":               {newFile + "@@ -0,0 +1 @@\n+a\n", files{}, files{"f": "a\n"}},
		"new, by date":      {"--- a/f\t1969-12-31 19:00:00.000000000 -0500\n+++ b/f\n@@ -0,0 +1 @@\n+a\n", files{}, files{"f": "a\n"}},
		"new, by counts":    {headF + "@@ -0,0 +1 @@\n+a\n", files{}, files{"f": "a\n"}},
		"set-id dropped":    {gitF + "new file mode 104777\n", files{}, files{"f": "x:"}},
		"deleted":           {deleteF, files{"f": "a\n"}, files{}},
		"deleted CRLF":      {deleteF, files{"f": "a\r\n"}, files{}},
		"renamed":           {renameF + "--- a/f\n+++ b/g\n" + oneLine, files{"f": "x:a\n"}, files{"g": "x:b\n"}},
		"copy of edited":    {gitF + headF + oneLine + "diff --git a/f b/g\ncopy from f\ncopy to g\n", files{"f": "a\n"}, files{"f": "b\n", "g": "a\n"}},
		"mode":              {gitF + "old mode 100644\nnew mode 100755\n", files{"f": "a"}, files{"f": "x:a"}},
		"file to link":      {deleteF + newLink, files{"f": "a\n"}, files{"f": "->g"}},
		"file to folder":    {deleteF + newBelowF, files{"f": "a\n"}, files{"f/g": "a\n"}},
		"LF diff on CRLF":   {headF + middle, files{"f": "a\r\nb\r\nc\r\n"}, files{"f": "a\r\nB\r\nc\r\n"}},
		"LF diff on mixed":  {headF + "@@ -1,4 +1,6 @@\n a\n-b\n+B\n c\n+e\n d\n+c\n", files{"f": "a\nb\r\nc\nd\r\n"}, files{"f": "a\nB\r\nc\ne\nd\r\nc\r\n"}},
		"CRLF, no last one": {headF + "@@ -1,2 +1,3 @@\n a\n-b\n" + noNewline + "+b\n+c\n" + noNewline, files{"f": "a\r\nb"}, files{"f": "a\r\nb\r\nc"}},
		"unseen BOM":        {headF + oneLine, files{"f": "\ufeffa\r\n"}, files{"f": "\ufeffb\r\n"}},
		"BOM removed":       {headF + "@@ -1 +1 @@\n-\ufeffa\n+a\n", files{"f": "\ufeffa\n"}, files{"f": "a\n"}},
		"LF to CRLF":        {headF + "@@ -1 +1 @@\n-a\n+a\r\n", files{"f": "a\n"}, files{"f": "a\r\n"}},
		"CRLF to LF":        {headF + "@@ -1 +1 @@\n-a\r\n+a\n", files{"f": "a\r\n"}, files{"f": "a\n"}},
		"newline added":     {headF + "@@ -1 +1 @@\n-a\n" + noNewline + "+a\n", files{"f": "a"}, files{"f": "a\n"}},
		"newline removed":   {headF + "@@ -1 +1 @@\n-a\n+a\n" + noNewline, files{"f": "a\n"}, files{"f": "a"}},
		"at an offset":      {headF + middle, files{"f": "0\na\nb\nc\n"}, files{"f": "0\na\nB\nc\n"}},
		"append":            {headF + "@@ -1 +1,2 @@\n a\n+b\n", files{"f": "a\n"}, files{"f": "a\nb\n"}},
		"prepend":           {headF + "@@ -1 +1,2 @@\n+0\n a\n", files{"f": "a\n"}, files{"f": "0\na\n"}},
		"drop last line":    {headF + "@@ -1,2 +1 @@\n a\n-b\n", files{"f": "a\nb\n"}, files{"f": "a\n"}},
		"twins, with ids":   {gitF + "index " + blobID("a\nb\nc\na\nb\nc\n") + ".." + blobID("a\nB\nc\na\nb\nc\n") + "\n" + headF + middle, files{"f": "a\nb\nc\na\nb\nc\n"}, files{"f": "a\nB\nc\na\nb\nc\n"}},
		"one file twice":    {headF + oneLine + headF + "@@ -1 +1 @@\n-b\n+c\n", files{"f": "a\n"}, files{"f": "c\n"}},
		"series with copy":  {message + gitF + headF + oneLine + footer + message + "diff --git a/f b/g\ncopy from f\ncopy to g\n" + footer, files{"f": "a\n"}, files{"f": "b\n", "g": "b\n"}},
		"binary":            {gitF + "index " + blobID("\x00a") + ".." + blobID("\x00b") + "\n" + patch.Binary([]byte("\x00a"), []byte("\x00b")), files{"f": "\x00a"}, files{"f": "\x00b"}},
		"repeats, with ids": {gitF + "index " + blobID("a\na\n")[:7] + ".." + blobID("a\na\na\n")[:7] + "\n" + headF + "@@ -1,2 +1,3 @@\n a\n+a\n a\n", files{"f": "a\na\n"}, files{"f": "a\na\na\n"}},
	} {
		if got, err := apply(t, c.diff, c.before); err != nil || got == nil || !maps.Equal(got, c.after) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.after)
		}
		if got, err := apply(t, c.diff, c.after); err != nil || got != nil {
			t.Errorf("%s: a second time gives %q, %v", name, got, err)
		}
	}
}

func TestLineEndingsDoNotChangeWhatLands(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(most int, parts ...string) (text string) {
		for range 1 + r.IntN(most) {
			text += parts[r.IntN(len(parts))]
		}
		return text
	}
	landed := 0
	for range 50_000 {
		fixed, err := patch.Fix(headF + "@@ -1,0 +1,0 @@\n" + pick(5, " a\n", " \n", "-a\n", "-\n", "+b\n", "+\n", noNewline))
		if err != nil {
			continue
		}
		mixed := pick(3, "a\n", "a\r\n", "\n", "\r\n", "a")
		want, _ := apply(t, fixed.Diff, files{"f": strings.ReplaceAll(mixed, "\r", "")})
		got, _ := apply(t, fixed.Diff, files{"f": mixed})
		if landed += len(want); want != nil && got != nil && strings.ReplaceAll(got["f"], "\r", "") != want["f"] {
			t.Fatalf("%q on %q gives %q, and on LF %q", fixed.Diff, mixed, got, want)
		}
	}
	if landed < 500 {
		t.Errorf("only %d landed", landed)
	}
}

func TestDriftNamesTheFile(t *testing.T) {
	for name, c := range map[string]struct {
		diff   string
		before files
	}{
		"edited":                {headF + oneLine, files{"f": "c\n"}},
		"missing":               {headF + oneLine, files{}},
		"middle of a line":      {headF + oneLine, files{"f": "ca\n"}},
		"exists":                {newFile + "@@ -0,0 +1 @@\n+a\n", files{"f": "a\nb\n"}},
		"more than deleted":     {deleteF, files{"f": "a\nb\n"}},
		"half applied":          {headF + oneLine + headG + oneLine, files{"f": "b\n", "g": "a\n"}},
		"two places":            {headF + middle, files{"f": "0\na\nb\nc\na\nb\nc\n"}},
		"twin, one at its line": {headF + middle, files{"f": "a\nb\nc\na\nb\nc\n"}},
		"twin looks applied":    {headF + middle, files{"f": "a\nB\nc\na\nb\nc\n"}},
		"twin looks unapplied":  {headF + middle, files{"f": "a\nb\nc\na\nB\nc\n"}},
		"applied in two places": {headF + middle, files{"f": "a\nB\nc\na\nB\nc\n"}},
		"new id alone":          {gitF + "index 1111111.." + blobID("a\nB\nc\na\nB\nc\n") + "\n" + headF + middle, files{"f": "a\nB\nc\na\nB\nc\n"}},
		"applied, moved, twin":  {headF + middle, files{"f": "0\na\nB\nc\na\nb\nc\n"}},
		"repeats, without ids":  {headF + "@@ -1,2 +1,3 @@\n a\n+a\n a\n", files{"f": "a\na\na\n"}},
		"result by chance":      {headF + "@@ -1,4 +1,3 @@\n a\n-\n-b\n+c\n \n", files{"f": "a\nc\n\nb\n\n"}},
		"the same, at the top":  {headF + "@@ -1,4 +1,3 @@\n \n-b\n-\n+c\n a\n", files{"f": "\nb\n\nc\na\n"}},
		"the same, no context":  {headF + "@@ -1,2 +1,2 @@\n a\n-b\n+c\n", files{"f": "a\nc\nb\n"}},
		"no context":            {headF + "@@ -1,0 +2 @@\n+z\n", files{"f": "a\nb\n"}},
		"end has moved":         {headF + "@@ -1 +1,2 @@\n a\n+b\n", files{"f": "a\nz\n"}},
		"would join lines":      {headF + "@@ -1 +1 @@\n-a\n+b\n" + noNewline, files{"f": "a\nz\n"}},
		"overlapping hunks":     {headF + oneLine + oneLine, files{"f": "a\n"}},
		"content without mode":  {gitF + "old mode 100644\nnew mode 100755\n" + headF + oneLine, files{"f": "b\n"}},
		"id claims it is there": {gitF + "index 1111111.." + blobID("c\n") + "\n" + headF + oneLine, files{"f": "c\n"}},
		"other binary":          {gitF + "index " + blobID("a") + ".." + blobID("b") + "\n" + patch.Binary([]byte("a"), []byte("b")), files{"f": "c"}},
		"rename onto a file":    {"diff --git a/g b/f\nrename from g\nrename to f\n", files{"f": "a", "g": "a"}},
		"copy onto a file":      {"diff --git a/g b/f\ncopy from g\ncopy to f\n", files{"f": "a", "g": "b"}},
		"file in the way":       {newBelowF, files{"f": "a"}},
	} {
		if got, err := apply(t, c.diff, c.before); !fault.Is(err, patch.Drifted) || !strings.Contains(err.Error(), ": f") {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestNothingIsWrittenThroughALink(t *testing.T) {
	for diff, before := range map[string]files{
		headF + oneLine:                    {"f": "->a\n"},
		newBelowF:                          {"f": "->d"},
		"--- a/f/g\n+++ b/f/g\n" + oneLine: {"f": "->d", "f/g": "a\n"},
		newLink + newBelowF:                {},
		newBelowF + newLink:                {},
	} {
		if got, err := apply(t, diff, before); !fault.Is(err, paths.Unsafe) {
			t.Errorf("%q: got %q, %v", diff, got, err)
		}
	}
}

// Every hunk is away from its line, so each needs a search.
func BenchmarkApply(b *testing.B) {
	for _, megabytes := range []int{1, 10} {
		var diff, content strings.Builder
		diff.WriteString(headF)
		content.WriteString("moved\n")
		for i := 0; diff.Len() < megabytes<<20; i++ {
			fmt.Fprintf(&diff, "@@ -%d,3 +%[1]d,3 @@\n {\n-old value %d\n+new value %[2]d\n }\n", 3*i+1, i)
			fmt.Fprintf(&content, "{\nold value %d\n}\n", i)
		}
		b.Run(fmt.Sprintf("%dMB", megabytes), func(b *testing.B) {
			b.SetBytes(int64(diff.Len()))
			for b.Loop() {
				if _, err := apply(b, diff.String(), files{"f": content.String()}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
