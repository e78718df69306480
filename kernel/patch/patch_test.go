package patch_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/paths"
)

const (
	headF   = "--- a/f\n+++ b/f\n"
	headG   = "--- a/g\n+++ b/g\n"
	gitF    = "diff --git a/f b/f\n"
	oneLine = "@@ -1 +1 @@\n-a\n+b\n"
	newFile = gitF + "new file mode 100644\n--- /dev/null\n+++ b/f\n"
	message = "From 0123456789012345678901234567890123456789 Mon Sep 17 00:00:00 2001\nSubject: x\n\n- a point\n---\n f | 2 +-\n\n"
	footer  = "-- \n2.39.5\n\n"
)

var wellFormed = map[string]struct {
	diff  string
	files []string
}{
	"git":                     {gitF + "index 7898192..6178079 100644\n" + headF + oneLine, []string{"f"}},
	"two files, no git lines": {headF + oneLine + headG + oneLine, []string{"f", "g"}},
	"no prefixes":             {"--- src/f\n+++ src/f\n" + oneLine, []string{"src/f"}},
	"git without prefixes":    {"diff --git src/f src/f\n--- src/f\n+++ src/f\n" + oneLine, []string{"src/f"}},
	"other prefixes":          {"diff --git i/f w/f\n--- i/f\n+++ w/f\n" + oneLine, []string{"f"}},
	"backup file":             {"--- ./f.orig\t2020-01-02 03:04:05.000000000 +0000\n+++ ./f\t2020-01-02 03:04:06.000000000 +0000\n" + oneLine, []string{"f"}},
	"two folders":             {"diff -ruN old/d/f new/d/f\n--- old/d/f\n+++ new/d/f\n" + oneLine, []string{"d/f"}},
	"spaces":                  {"diff --git a/x b/y b/x b/y\nold mode 100644\nnew mode 100755\n", []string{"x b/y"}},
	"quoted":                  {`diff --git "a/\303\251\t" "b/\303\251\t"` + "\nnew file mode 100644\n", []string{"é\t"}},
	"name that is not UTF-8":  {`diff --git "a/\351" "b/\351"` + "\nnew file mode 100644\n", []string{`"\xe9"`}},
	"rename":                  {"diff --git a/f b/g\nsimilarity index 100%\nrename from f\nrename to g\n", []string{"f", "g"}},
	"trimmed blank context":   {headF + "@@ -1,3 +1,3 @@\n-a\n+b\n\n c\n", []string{"f"}},
	"blank last context":      {headF + "@@ -1,2 +1,2 @@\n-a\n+b\n    \n", []string{"f"}},
	"lines like headers":      {gitF + headF + "@@ -1 +1 @@\n--- a/g\n+++ b/g\n@@ -5 +5 @@\n-a\n+b\n", []string{"f"}},
	"CRLF content":            {headF + "@@ -1 +1 @@\n-a\r\n+b\r\n", []string{"f"}},
	"mail":                    {message + gitF + headF + oneLine + footer, []string{"f"}},
	"fenced":                  {"```diff\n" + headF + oneLine + "```\n", []string{"f"}},
}

func TestWellFormedDiffsAreSealedAsTheyAre(t *testing.T) {
	for name, c := range wellFormed {
		m, err := patch.Fix(c.diff)
		if err != nil || m.Diff != c.diff || len(m.Notes) > 0 || !slices.Equal(m.Files, c.files) {
			t.Errorf("%s: Fix = %q, %v", name, m, err)
		}
		if err := patch.Check(c.diff, c.files); err != nil {
			t.Errorf("%s: Check = %v", name, err)
		}
	}
}

func TestWhatCannotLandIsSealedWithANote(t *testing.T) {
	for _, diff := range []string{
		"@@ ... @@", "@@ -1,9 +1,9 @@\n-a\n+b", "change a to b", "--- a/../f\n+++ b/../f\n" + oneLine,
		gitF + "index 1111111..2222222 100644\nBinary files a/f and b/f differ\n",
		gitF + "index 1111111..2222222 160000\n" + headF + oneLine,
	} {
		m, err := patch.Fix(diff)
		if err != nil || m.Diff != diff || len(m.Notes) != 1 || patch.Check(diff, m.Files) != nil {
			t.Errorf("Fix(%q) = %q, %v", diff, m, err)
		}
	}
}

func TestFix(t *testing.T) {
	const fixed = "@@ -1,1 +1,1 @@\n-a\n+b\n"
	binary := gitF + "index " + blobID("a") + ".." + blobID("b") + " 100644\n" + patch.Binary([]byte("a"), []byte("b"))
	for name, c := range map[string]struct {
		diff, want string
		miscounted bool
	}{
		"last newline":           {headF + strings.TrimSuffix(oneLine, "\n"), headF + oneLine, false},
		"indented closing quote": {headF + oneLine + "    ", headF + oneLine, true},
		"trimmed binary":         {strings.TrimSpace(binary), binary, false},
		"saved on Windows":       {"\ufeff" + strings.ReplaceAll(headF+oneLine, "\n", "\r\n"), headF + oneLine, false},
		"undercounted new file":  {newFile + "@@ -0,0 +1 @@\n+a\n+b\n", newFile + "@@ -0,0 +1,2 @@\n+a\n+b\n", true},
		"lines after a blank":    {headF + "@@ -1 +1 @@ x\n-a\n+b\n\n+c\n", headF + "@@ -1,2 +1,3 @@ x\n-a\n+b\n\n+c\n", true},
		"overcounted first":      {headF + "@@ -1,7 +1,7 @@\n-a\n+b\n\n" + headG + oneLine, headF + fixed + "\n" + headG + oneLine, true},
		"count eats a header":    {headF + "@@ -1,2 +1,2 @@\n-a\n+b\n" + headG + oneLine, headF + fixed + headG + oneLine, true},
	} {
		m, err := patch.Fix(c.diff)
		if err != nil || m.Diff != c.want || len(m.Notes) == 0 {
			t.Errorf("%s: Fix = %q, %v", name, m, err)
		}
		if err := patch.Check(c.diff, nil); fault.Is(err, patch.Malformed) != c.miscounted {
			t.Errorf("%s: Check before fixing = %v", name, err)
		}
	}
}

var malformed = map[string]string{
	"last hunk cut off":      headF + "@@ -1,3 +1,3 @@\n-a\n+b\n",
	"cut off after a header": gitF + "index 1111111..2222222 100644\n",
	"new file cut off":       gitF + "new file mode 100644\nindex 0000000..2222222\n",
	"names alone":            headF,
	"unmarked line":          newFile + "@@ -0,0 +1,3 @@\n+a\nb\n+c\n" + headG + oneLine,
	"change outside hunks":   headF + oneLine + "...\n+c\n",
	"hunk before a header":   oneLine + headF + oneLine,
	"no line numbers":        headF + "@@ @@\n-a\n+b\n",
	"names disagree":         gitF + headG + oneLine,
	"hidden rename":          gitF + "rename from g\nrename to f\n",
	"old lines in new file":  newFile + oneLine,
	"misplaced marker":       headF + "@@ -1 +1,2 @@\n-a\n+b\n\\ No newline at end of file\n+c\n",
	"odd mode":               gitF + "new file mode 040000\n",
	"damaged binary":         gitF + "index " + blobID("a") + ".." + blobID("b") + "\nGIT binary patch\nliteral 1\nA00000\n\n",
}

func TestMalformedDiffsAreRefused(t *testing.T) {
	for name, diff := range malformed {
		if _, err := patch.Fix(diff); !fault.Is(err, patch.Malformed) || !strings.HasPrefix(err.Error(), "line ") {
			t.Errorf("%s: Fix = %v", name, err)
		}
		if err := patch.Check(diff, nil); !fault.Is(err, patch.Malformed) {
			t.Errorf("%s: Check = %v", name, err)
		}
	}
}

func TestCheck(t *testing.T) {
	if err := patch.Check(" \n", nil); !fault.Is(err, patch.Empty) {
		t.Errorf("blank diff: %v", err)
	}
	if err := patch.Check(wellFormed["rename"].diff, []string{"./g"}); !fault.Is(err, patch.Undeclared) || !strings.HasSuffix(err.Error(), ": f") {
		t.Errorf("undeclared source of a rename: %v", err)
	}
}

func TestTextsDecodesBinaryPatches(t *testing.T) {
	wide := []byte{0xff, 0xfe}
	for _, c := range []byte("wide characters") {
		wide = append(wide, c, 0)
	}
	diff := gitF + "index " + blobID("a") + ".." + blobID("b") + "\n" + patch.Binary([]byte("\x00the old side"), wide) + headG + oneLine
	texts, err := patch.Texts(diff)
	if err != nil {
		t.Fatal(err)
	}
	if first := texts[0].Text; strings.Count(first, "\n") != strings.Count(diff, "\n") || strings.Contains(texts[1].Text, "\n\n") || texts[2].Text != headG+oneLine {
		t.Errorf("the diff's own texts are %+v", texts[:3])
	}
	for _, want := range []string{"the old side", "wide characters"} {
		if !slices.ContainsFunc(texts, func(x patch.Text) bool { return x.File == "f" && strings.Contains(x.Text, want) }) {
			t.Errorf("no text holds %q: %+v", want, texts)
		}
	}
	if _, err := patch.Texts(strings.Replace(diff, "literal 32", "literal 9000000000", 1)); !fault.Is(err, fault.TooLarge) {
		t.Errorf("a huge size gives %v", err)
	}
}

func TestGuarded(t *testing.T) {
	for name, want := range map[string]bool{
		"docs/Agents.MD": true, ".claude/settings.json": true, "app/.MCP.json": true, ".vscode/mcp.json": true, ".husky/pre-commit": true,
		".mathbox/config.json": true, ".github/copilot-instructions.md": true, `.codex\config.toml`: true, "CLAUDE~1/x": true, ".cursor./rules": true,
		"README.md": false, "src/hooks/use.js": false, "claude/main.go": false, "notes~": false, ".github/CODEOWNERS": false,
	} {
		if got := patch.Guarded(name); (got != "") != want {
			t.Errorf("Guarded(%q) = %q", name, got)
		}
	}
	for target, want := range map[string]bool{"x": false, "./x/": false, "../x": false, "../../x": true, "/etc": true, "../.git/hooks": true, "up/../x": true} {
		c := patch.Change{Name: "d/link", New: &patch.File{Data: target, Mode: patch.Link}}
		if got := c.Guarded(); (got != "") != want {
			t.Errorf("a link to %q: Guarded = %q", target, got)
		}
	}
}

// What Fix accepts is final: it passes Check, and fixing it again changes nothing.
func FuzzFix(f *testing.F) {
	for _, c := range wellFormed {
		f.Add(c.diff, "a\n")
	}
	for _, mail := range mails {
		f.Add(mail, "a\n")
	}
	for _, diff := range malformed {
		f.Add(diff, "a\r\n")
	}
	f.Fuzz(func(t *testing.T, diff, content string) {
		m, err := patch.Fix(diff)
		if err != nil || len(m.Files) == 0 {
			return
		}
		if err := patch.Check(m.Diff, m.Files); err != nil {
			t.Fatalf("Check(%q) = %v", m.Diff, err)
		}
		if again, err := patch.Fix(m.Diff); err != nil || again.Diff != m.Diff {
			t.Fatalf("fixing %q again gives %q, %v", m.Diff, again.Diff, err)
		}
		if _, err := patch.Texts(m.Diff); err != nil {
			t.Fatal(err)
		}
		after, err := apply(t, m.Diff, files{"f": content})
		if err != nil && fault.From(err).Code == fault.IO {
			t.Fatalf("%v has no code", err)
		}
		for name, now := range after {
			if (name != "f" || now != content) && (!slices.Contains(m.Files, name) && utf8.ValidString(name) || paths.Check(name) != nil) {
				t.Fatalf("%q, which names %q, wrote %q", m.Diff, m.Files, name)
			}
		}
	})
}
