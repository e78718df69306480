package patch_test

import (
	"maps"
	"strings"
	"testing"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
)

const (
	letters = "a\nb\nc\nd\ne\nf\ng\nh\n"
	twins   = "class A:\n  def get():\n    return 1\n  def put():\n    return 1\nclass B:\n  def get():\n    return 1\n"
	toTwo   = "-    return 1\n+    return 2\n"
)

func codexPatch(body string) string { return "*** Begin Patch\n" + body + "*** End Patch\n" }

func updateF(hunks string) string { return codexPatch("*** Update File: f\n" + hunks) }

func repair(diff string, committed, edited files) (patch.Repaired, error) {
	rough, err := patch.ReadRough(diff, "/project")
	if err != nil {
		return patch.Repaired{}, err
	}
	if committed == nil {
		return rough.Repair(nil, edited.read)
	}
	return rough.Repair(committed.read, edited.read)
}

// landRepaired checks that a repaired diff can be sealed as it is, and returns the files after it.
func landRepaired(t testing.TB, r patch.Repaired, before files) files {
	t.Helper()
	if fixed, err := patch.Fix(r.Diff); err != nil || fixed.Diff != r.Diff {
		t.Fatalf("%q still needs fixing: %q, %v", r.Diff, fixed.Notes, err)
	}
	after, err := apply(t, r.Diff, before)
	if err != nil {
		t.Fatalf("%q does not land on %q: %v", r.Diff, before, err)
	}
	return after
}

var repairable = map[string]struct {
	diff          string
	before, after files
}{
	"no numbers":            {headF + "@@ ... @@\n a\n-b\n+B\n@@\n-g\n h\n", files{"f": letters}, files{"f": "a\nB\nc\nd\ne\nf\nh\n"}},
	"out of order":          {headF + "@@ -7 +7 @@\n-g\n+G\n@@ -2 +2 @@\n-b\n+B\n", files{"f": letters}, files{"f": "a\nB\nc\nd\ne\nf\nG\nh\n"}},
	"a shared line":         {headF + "@@ -1,2 +1,2 @@\n-a\n+A\n b\n@@ -2,2 +2,2 @@\n b\n-c\n+C\n", files{"f": "a\nb\nc\n"}, files{"f": "A\nb\nC\n"}},
	"only a number":         {headF + "@@ -1,0 +2 @@\n+x\n@@ -2,0 +4 @@\n+y\n", files{"f": "a\nb\nc\n"}, files{"f": "a\nx\nb\ny\nc\n"}},
	"no context below":      {headF + "@@ -1 +1,2 @@\n a\n+x\n", files{"f": "a\nb\n"}, files{"f": "a\nx\nb\n"}},
	"result is elsewhere":   {headF + oneLine, files{"f": "a\nb\n"}, files{"f": "b\nb\n"}},
	"no mark on context":    {headF + middle, files{"f": "a\nb\nc"}, files{"f": "a\nB\nc"}},
	"no mark on a change":   {headF + oneLine, files{"f": "a"}, files{"f": "b"}},
	"no mark on old side":   {headF + oneLine + noNewline, files{"f": "a"}, files{"f": "b"}},
	"no mark, appending":    {headF + "@@\n-a\n+A\n b\n+c\n", files{"f": "a\nb"}, files{"f": "A\nb\nc"}},
	"no mark, last removed": {headF + "@@\n a\n-b\n", files{"f": "a\nb"}, files{"f": "a\n"}},
	"only the newline":      {headF + "@@\n-a\n+a\n", files{"f": "a"}, files{"f": "a\n"}},
	"no mark, deleted":      {deleteF, files{"f": "a"}, files{}},
	"new file":              {"--- /dev/null\n+++ b/f\n@@\n+a\n", files{}, files{"f": "a\n"}},
	"a bare empty line":     {"--- /dev/null\n+++ b/f\n@@ -0,0 +1,4 @@\n+a\n\n\n+b\n", files{}, files{"f": "a\n\n\nb\n"}},
	"no hunk header":        {headF + " a\n-b\n+B\n", files{"f": "a\nb\n"}, files{"f": "a\nB\n"}},
	"a closing @@":          {"```diff\n" + headF + "@@\n-a\n+b\n@@\n```\n", files{"f": "a\n"}, files{"f": "b\n"}},
	"in Codex's marks":      {codexPatch(headF + "@@\n-a\n+b\n"), files{"f": "a\n"}, files{"f": "b\n"}},
	"CRLF and BOM":          {headF + "@@\n a\n+b\n", files{"f": "\ufeffa\r\nc\r\n"}, files{"f": "\ufeffa\r\nb\r\nc\r\n"}},
	"Latin-1 nearby":        {headF + "@@\n-a\n+b\n", files{"f": "a\n\xe9\n"}, files{"f": "b\n\xe9\n"}},
	"a mode as well":        {gitF + "old mode 100644\nnew mode 100755\n" + headF + "@@\n-a\n+b\n", files{"f": "a\n"}, files{"f": "x:b\n"}},
	"git's heading":         {headF + "@@ ... @@ class B:\n" + toTwo, files{"f": twins}, files{"f": strings.TrimSuffix(twins, "1\n") + "2\n"}},
	"one of two files":      {headG + oneLine + headF + "@@\n-a\n+b\n", files{"f": "a\n", "g": "a\n"}, files{"f": "b\n", "g": "b\n"}},

	"Codex: no header":   {updateF(" a\n-b\n\n+c\n"), files{"f": "x:a\nb\n\n"}, files{"f": "x:a\n\nc\n"}},
	"Codex: two blocks":  {updateF("@@ class A\n@@   def get():\n" + toTwo), files{"f": twins}, files{"f": strings.Replace(twins, "1", "2", 1)}},
	"Codex: end of file": {updateF("@@\n-a\n+b\n*** End of File\n"), files{"f": "a\na\n"}, files{"f": "a\nb\n"}},
	"Codex: append":      {updateF("@@\n+b\n"), files{"f": "a\n"}, files{"f": "a\nb\n"}},
	"Codex: file twice":  {updateF("@@\n-a\n+b\n*** Update File: f\n@@\n-b\n+c\n"), files{"f": "a\n"}, files{"f": "c\n"}},
	"Codex: replace":     {codexPatch("*** Delete File: f\n*** Add File: f\n+b\n"), files{"f": "a\n"}, files{"f": "b\n"}},
	"Codex: everything": {
		"apply_patch <<'EOF'\n" + codexPatch("*** Add File: /project/d/a \"b\n+1\n*** Add File: ./empty\n*** Delete File: png\n*** Delete File: nothing\n\n"+
			"*** Update File: f\n*** Move to: g\n@@\n-a\n+b\n*** Update File: h\n*** Move to: i\n") + "EOF\n",
		files{"f": "a\n", "h": "h", "png": "\x00\xff", "nothing": ""}, files{`d/a "b`: "1\n", "empty": "", "g": "b\n", "i": "h"},
	},
}

func TestRepair(t *testing.T) {
	for name, c := range repairable {
		t.Run(name, func(t *testing.T) {
			r, err := repair(c.diff, c.before, c.before)
			if err != nil || !r.FromCommit || len(r.Notes) != 1 || !strings.HasPrefix(r.Notes[0], "Rewrote") {
				t.Fatalf("got %+v, %v", r, err)
			}
			if got := landRepaired(t, r, c.before); !maps.Equal(got, c.after) {
				t.Errorf("%q gives %q", r.Diff, got)
			}
			if again, err := repair(c.diff, c.before, c.after); again.Diff != r.Diff {
				t.Errorf("with the change made in the files, it is %q, %v", again.Diff, err)
			}
		})
	}
}

func TestHeadersAreCorrectedWithoutRewriting(t *testing.T) {
	for _, diff := range []string{"--- /project/f\n+++ /project/f\n" + oneLine, "```diff\n" + headF + "@@ -1,7 +1,7 @@\n-a\n+b\n```\n"} {
		r, err := repair(diff, files{"f": "a\n"}, nil)
		if err != nil || len(r.Notes) != 1 || landRepaired(t, r, files{"f": "a\n"})["f"] != "b\n" {
			t.Errorf("%q gives %+v, %v", diff, r, err)
		}
	}
}

func TestARepairedDiffIsWhatGitWrites(t *testing.T) {
	r, err := repair(updateF("@@\n-e\n+E\n"), files{"f": letters + "i\n"}, nil)
	want := gitF + "index " + blobID(letters+"i\n") + ".." + blobID(strings.Replace(letters, "e", "E", 1)+"i\n") + " 100644\n" +
		headF + "@@ -2,7 +2,7 @@\n b\n c\n d\n-e\n+E\n f\n g\n h\n"
	if err != nil || r.Diff != want {
		t.Errorf("got\n%s%v", r.Diff, err)
	}
}

func TestRepairNeverGuesses(t *testing.T) {
	for name, c := range map[string]struct{ diff, file, why string }{
		"twins":                  {headF + "@@\n" + toTwo, twins, "several places"},
		"twins in the block":     {updateF("@@ class A:\n" + toTwo), twins, "several places"},
		"twin blocks":            {updateF("@@ def get():\n" + toTwo), twins, "several places"},
		"no such block":          {updateF("@@ def other():\n-a\n+b\n"), "a\n", "def other"},
		"above its block":        {updateF("@@ c\n-a\n+b\n"), letters, "does not match"},
		"added below a name":     {updateF("@@ a\n+x\n"), letters, "no context"},
		"added anywhere":         {headF + "@@\n+x\n", letters, "no context"},
		"added twice":            {headF + "@@\n a\n+b\n", letters, "applied already"},
		"one line changed twice": {headF + "@@\n-a\n+x\n@@\n-a\n+y\n", letters, "same place"},
		"two added at one place": {headF + "@@\n a\n+x\n@@\n+y\n b\n", letters, "same place"},
		"other white space":      {headF + "@@\n-  a\n+b\n", "\ta\n", "does not match"},
		"its line or the end":    {headF + "@@ -1 +1,2 @@\n }\n+x\n", "}\na\n}\n", "several places"},
		"twin with no newline":   {headF + "@@ -3 +3 @@\n-a\n+b\n", "a\nc\na", "several places"},
		"added over a file":      {codexPatch("*** Add File: f\n+b\n"), "a\n", "already exists"},
		"no such file":           {codexPatch("*** Delete File: g\n"), "a\n", "does not exist"},
	} {
		if r, err := repair(c.diff, files{"f": c.file}, files{"f": c.file}); !fault.Is(err, patch.Drifted) || !strings.Contains(err.Error(), c.why) {
			t.Errorf("%s: got %q, %v", name, r.Diff, err)
		}
	}
}

func TestRoughDiffsThatAreCutOffAreRefused(t *testing.T) {
	for _, diff := range []string{
		strings.TrimSuffix(updateF("@@\n-a\n+b\n"), "*** End Patch\n"), updateF(""), updateF("@@\n"), updateF("@@\n-a\nb\n"),
		headF + "@@\n-a\n+b\n@@\n", "--- /dev/null\n+++ b/f\n@@ -0,0 +1,9 @@\n+a\n\n+b\n",
		codexPatch("*** Delete File: f\n-a\n"), "--- /dev/null\n+++ b/f\n@@\n+a\nb\n",
	} {
		if _, err := patch.ReadRough(diff, ""); !fault.Is(err, patch.Malformed) {
			t.Errorf("%q: %v", diff, err)
		}
	}
}

// It may be for another project's files, so it is not refused.
func TestAWellFormedDiffThatCannotLandGetsANote(t *testing.T) {
	for name, c := range map[string]struct{ diff, file, why string }{
		"other lines":         {headF + oneLine, "c\n", "does not match"},
		"twins":               {headF + middle, "a\nb\nc\na\nb\nc\n", "several places"},
		"applied, and a twin": {headF + middle, "a\nB\nc\na\nb\nc\n", "applied already"},
		"numbers disagree":    {headF + "@@ -2,0 +2 @@\n+x\n", letters, "no context"},
		"new or prepended":    {headF + "@@ -0,0 +1 @@\n+x\n", letters, "no context"},
		"of another file":     {gitF + "index 1111111..2222222\n" + headF + "@@ -2,0 +3 @@\n+x\n", letters, "no context"},
		"through a link":      {headF + oneLine, "->a\n", "symbolic link"},
	} {
		r, err := repair(c.diff, files{"f": c.file}, files{"f": c.file})
		if err != nil || r.Diff != c.diff || r.FromCommit || len(r.Notes) != 1 || !strings.Contains(r.Notes[0], c.why) {
			t.Errorf("%s: got %+v, %v", name, r, err)
		}
	}
}

func TestRepairChoosesBetweenTheCommitAndTheEditedFiles(t *testing.T) {
	const rough = headF + "@@\n-a\n+b\n"
	for name, c := range map[string]struct {
		diff, committed, edited string
		want                    string // the edited file after it, or "" for a refusal
		fromCommit              bool
	}{
		"edited elsewhere":    {rough, letters, letters + "i\n", "b" + letters[1:] + "i\n", true},
		"edited nearby":       {rough, "a\nc\n", "a\nd\n", "b\nd\n", false},
		"only in the edit":    {rough, "c\n", "a\n", "b\n", false},
		"a twin was added":    {rough, "a\n", "a\nc\na\n", "", false},
		"one twin is changed": {rough, "a\nc\na\n", "b\nc\na\n", "", false},
		"so is a new one":     {rough, "c\n", "b\nc\na\n", "", false},
	} {
		r, err := repair(c.diff, files{"f": c.committed}, files{"f": c.edited})
		if (err != nil) != (c.want == "") || r.FromCommit != c.fromCommit || err == nil && landRepaired(t, r, files{"f": c.edited})["f"] != c.want {
			t.Errorf("%s: got %+v, %v", name, r, err)
		}
	}
	const byNumber = headF + "@@ -2,0 +3 @@\n+x\n"
	if r, err := repair(byNumber, files{"f": letters}, files{"f": "0\n" + letters}); err != nil || r.Diff != byNumber || len(r.Changes) > 0 {
		t.Errorf("a number that means two places: %+v, %v", r, err)
	}
}

// What Repair says will land does, and writes what it said.
func FuzzRepair(f *testing.F) {
	for _, c := range repairable {
		f.Add(c.diff, c.before["f"])
	}
	f.Fuzz(func(t *testing.T, diff, content string) {
		before := files{"f": content}
		r, err := repair(diff, before, before)
		if err != nil && fault.From(err).Code == fault.IO {
			t.Fatalf("%v has no code", err)
		}
		if len(r.Changes) == 0 {
			return
		}
		if got := landRepaired(t, r, before); !maps.Equal(got, before.with(r.Changes)) {
			t.Fatalf("%q gives %q", r.Diff, got)
		}
	})
}

func TestAnOvercountedLastHunk(t *testing.T) {
	const body = " a\n-b\n+B\n c\n"
	before := files{"f": letters}
	for _, diff := range []string{headF + "@@ -1,7 +1,7 @@\n" + body, gitF + "index 1234567..89abcde\n" + headF + "@@ -1,3 +1,4 @@\n" + body} {
		r, err := repair(diff, before, before)
		if err != nil || !strings.Contains(r.Notes[0], "taken as whole") || landRepaired(t, r, before)["f"] != "a\nB"+letters[3:] {
			t.Errorf("%q gives %+v, %v", diff, r, err)
		}
	}
	for name, diff := range map[string]string{
		"ends in a change":  headF + "@@ -1,7 +1,7 @@\n a\n-b\n+B\n",
		"lacks a change":    headF + "@@ -1,6 +1,8 @@\n" + body,
		"is only context":   headF + "@@ -1 +1 @@\n-a\n+A\n@@ -3,4 +3,4 @@\n c\n",
		"fits no file":      headG + "@@ -1,7 +1,7 @@\n" + body,
		"has the file's id": gitF + "index " + blobID(letters)[:7] + "..89abcde\n" + headF + "@@ -1,7 +1,7 @@\n" + body,
		"is git's mail":     fromGit + subject + "\n" + headF + "@@ -1,7 +1,7 @@\n" + body,
	} {
		if r, err := repair(diff, before, before); !fault.Is(err, patch.Malformed) || !strings.Contains(err.Error(), "cut off") {
			t.Errorf("%s: got %+v, %v", name, r, err)
		}
	}
}

func TestBulletsBelowADiffAreText(t *testing.T) {
	const fenced, bullets = "```diff\n" + headF + oneLine + "```\n", "\n- one\n- two\n\n---\n"
	before := files{"f": "a\n"}
	for _, diff := range []string{fenced, fenced + "```sh\nmake\n```\n", updateF("@@\n-a\n+b\n"), "```\n" + updateF("@@\n-a\n+b\n") + "```\n", headF + oneLine + footer} {
		r, err := repair(diff+bullets, before, before)
		if err != nil || !strings.HasSuffix(r.Diff, "\n* one\n* two\n\n***\n") || landRepaired(t, r, before)["f"] != "b\n" {
			t.Errorf("%q gives %+v, %v", diff, r, err)
		}
	}
	// These may be changes: the fence could be a line of the file that has lost its space.
	for _, diff := range []string{fenced + "-c\n", fenced + "- c\n+ d\n", fenced + "```\n- c\n```\n", headF + oneLine + "```\nx\n```\n- c\n"} {
		if r, err := repair(diff, before, before); !fault.Is(err, patch.Malformed) {
			t.Errorf("%q gives %+v, %v", diff, r, err)
		}
	}
}
