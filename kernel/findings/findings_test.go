package findings_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ledger-mcp/kernel/findings"
	"ledger-mcp/kernel/patch"
)

var files = []string{"src/main.go", "my notes.txt", "a:1: b.md", "Makefile"}

func TestWhatStartsAFinding(t *testing.T) {
	const prose, misplaced = "", "misplaced"
	for finding, want := range map[string]string{
		"src/main.go:12: x":                  "src/main.go:12",
		"src/main.go:12-20: see b.go:3: too": "src/main.go:12-20",
		"src/main.go:12:\nx":                 "src/main.go:12",
		"my notes.txt:3: x":                  "my notes.txt:3",
		"a:1: b.md:2: x":                     "a:1: b.md:2",
		"Makefile:0: x":                      "Makefile:0",
		"Makefile:99999999999999999999: x":   "Makefile:2147483647",
		"main.go:12: x":                      misplaced,
		"`src/main.go`:12: x":                misplaced,
		"b/src/main.go:12: x":                misplaced,
		"makefile:1: x":                      misplaced,
		"My Notes.txt:1: x":                  misplaced,
		"other.py:1: x":                      misplaced,
		"bin/run:1: x":                       misplaced,
		"note: x":                            prose,
		"TODO:1: x":                          prose,
		"12:30:45: it hung":                  prose,
		"12/31 10:30: it hung":               prose,
		"v1.2:3: x":                          prose,
		"localhost:8080: refused":            prose,
		"127.0.0.1:80: refused":              prose,
		"example.com:443: refused":           prose,
		"https://host/src/main.go:12: x":     prose,
		"See src/main.go:12: x":              prose,
		"src/main.go: too long":              prose,
		"src/main.go:12 is wrong":            prose,
		"src/main.go:+1: x":                  prose,
		"first\nsrc/main.go:12: x":           prose,
	} {
		got := prose
		if place, ok := findings.Parse(finding, files); ok {
			got = place.String()
		} else if _, wrong := findings.Misplaced(finding, files); wrong {
			got = misplaced
		}
		if got != want {
			t.Errorf("%q is %q, want %q", finding, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a.go:1-2: x", "a.go", uint16(1), uint16(2))
	f.Add("a:1: b:2: x", "a:1: b", uint16(0), uint16(0))
	f.Fuzz(func(t *testing.T, text, name string, first, last uint16) {
		place, placed := findings.Parse(text, []string{name})
		_, misplaced := findings.Misplaced(text, []string{name})
		if placed && (misplaced || place.Path != name || !strings.HasPrefix(text, name+":")) || (placed || misplaced) && !findings.MayHavePlace(text) {
			t.Fatalf("%q: %v, placed %v, misplaced %v", text, place, placed, misplaced)
		}
		if name == "" || len(name) > 4096 || strings.Contains(name, "\n") {
			return
		}
		want := findings.Place{Path: name, First: int(first), Last: int(last)}
		if got, ok := findings.Parse(want.String()+": "+text, []string{name}); !ok || got != want {
			t.Fatalf("%v is read as %v", want, got)
		}
	})
}

func parts(t *testing.T, diff string) findings.Revision {
	t.Helper()
	p, err := patch.Parse(diff)
	if err != nil {
		t.Fatalf("%v in\n%s", err, diff)
	}
	return p.Parts()
}

const header = "--- a/f\n+++ b/f\n"

func TestWhatHunksShow(t *testing.T) {
	file := findings.Shown(parts(t, header+"@@ -3,2 +3,3 @@\n c\n+new\n d\n@@ -1000000000 +1000000001 @@\n-y\n+z\n")[0])
	if got := fmt.Sprint(file.Ranges(), file.Lines(findings.Place{First: 4, Last: 9}), file.IsWhole()); got != "[3-5 1000000001] [new d] false" {
		t.Error(got)
	}
	for place, want := range map[[2]int]bool{{3, 5}: true, {5, 1000000001}: true, {2, 3}: false, {5, 6}: false, {5, 3}: false, {0, 0}: false} {
		if file.Has(findings.Place{First: place[0], Last: place[1]}) != want {
			t.Errorf("Has(%v) is not %v", place, want)
		}
	}
}

func lines(letters string) findings.File {
	return findings.Whole(strings.Join(strings.Split(letters, ""), "\n") + "\n")
}

func TestFollow(t *testing.T) {
	for after, want := range map[string]string{
		"abcdefg":   "unchanged :3-4",
		"xxabcdefg": "unchanged :5-6",
		"abxcdyefg": "unchanged :4-5",
		"abefgcd":   "unchanged :6-7",
		"abcxdefg":  "changed :3-5",
		"xabXdefg":  "changed :4-5",
		"aWXYZfg":   "changed :3-4",
		"aXfg":      "changed :2",
		"acefg":     "changed :2",
		"abefg":     "removed :0",
	} {
		place, status := findings.Compare(lines("abcdefg"), lines(after)).Follow(findings.Place{First: 3, Last: 4})
		if got := fmt.Sprint(status, " ", place); got != want {
			t.Errorf("in %s: %s, want %s", after, got, want)
		}
	}
	before := findings.Shown(parts(t, header+"@@ -3,3 +3,3 @@\n c\n-d\n+D\n e\n")[0])
	after := findings.Shown(parts(t, header+"@@ -8,2 +8,2 @@\n-d\n+X\n e\n")[0])
	if _, status := findings.Compare(before, after).Follow(findings.Place{First: 3, Last: 3}); status != findings.Unknown {
		t.Errorf("a line that is out of view is %s", status)
	}
}

func TestFollowThroughManyEdits(t *testing.T) {
	var before, after strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&before, "kept %d\nold %d\n", i, i)
		fmt.Fprintf(&after, "kept %d\nnew %d\nmore\n", i, i)
	}
	place, status := findings.Compare(findings.Whole(before.String()), findings.Whole(after.String())).Follow(findings.Place{First: 1002, Last: 1002})
	if got := fmt.Sprint(status, " ", place); got != "changed :1502-1503" {
		t.Error(got)
	}
}

// randomChange returns a diff of base with one line of context or none, and its result.
func randomChange(r *rand.Rand, base []string) (diff, result string) {
	diff = header
	for at := 0; at < len(base); {
		context, removed, added := r.IntN(2), r.IntN(3), r.IntN(3)
		if r.IntN(6) > 0 && at != len(base)/2 || at+context+removed >= len(base) {
			result, at = result+base[at], at+1
			continue
		}
		added = max(added, 1-removed)
		diff += fmt.Sprintf("@@ -%d,%d +1,%d @@\n", at+min(1, context+removed), context+removed, context+added)
		for i, line := range base[at : at+context+removed] {
			if i < context {
				diff, result = diff+" "+line, result+line
			} else {
				diff += "-" + line
			}
		}
		for range added {
			line := fmt.Sprintln(r.IntN(9))
			diff, result = diff+"+"+line, result+line
		}
		at += context + removed
		result, at = result+base[at], at+1
	}
	return diff, result
}

func TestSinceLeadsFromOneRevisionToTheNext(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var base []string
		for range 30 {
			base = append(base, fmt.Sprintln(r.IntN(9)))
		}
		first, before := randomChange(r, base)
		second, want := randomChange(r, base)
		if first == header || second == header {
			continue
		}
		delta, got := findings.Since(parts(t, first), parts(t, second), true), before
		if delta.Diff != "" {
			p, err := patch.Parse(delta.Diff)
			if err != nil {
				t.Fatalf("%v in\n%s", err, delta.Diff)
			}
			changes, err := p.ApplyToBase(func(string) (*patch.File, error) { return &patch.File{Data: before, Mode: patch.Regular}, nil })
			if err != nil {
				t.Fatalf("%v: from\n%sto\n%sis\n%s", err, first, second, delta.Diff)
			}
			for _, c := range changes {
				got = c.New.Data
			}
		}
		if got != want || !delta.IsExact() {
			t.Fatalf("from\n%sto\n%sis\n%s", first, second, delta.Diff)
		}
	}
}

func TestSinceOfWholeFiles(t *testing.T) {
	const (
		made    = "--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+x\n"
		edited  = header + "@@ -1 +1 @@\n-a\n+b\n"
		deleted = "--- a/f\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-a\n-z\n"
		renamed = "diff --git a/f b/g\nrename from f\nrename to g\n"
		moded   = "diff --git a/f b/f\nold mode 100644\nnew mode 100755\n"
	)
	for _, c := range [][3]string{
		{edited, edited + made, made},
		{edited + made, edited, "diff --git a/n b/n\ndeleted file mode 100644\n--- a/n\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-x\n"},
		{edited + made, made, "diff --git a/f b/f\n" + header + "@@ -1,1 +1,1 @@\n-b\n+a\n"},
		{deleted, edited, "diff --git a/f b/f\nnew file mode 100644\n--- /dev/null\n+++ b/f\n@@ -0,0 +1,2 @@\n+b\n+z\n"},
		{moded, renamed, "diff --git a/f b/g\nold mode 100755\nnew mode 100644\nrename from f\nrename to g\n"},
	} {
		if got := findings.Since(parts(t, c[0]), parts(t, c[1]), true); got.Diff != c[2] || !got.IsExact() {
			t.Errorf("from\n%sto\n%sis %+v", c[0], c[1], got)
		}
	}
	other := strings.ReplaceAll(edited, "+b", "+c")
	rebased := findings.Since(parts(t, edited+made), parts(t, other), false)
	if rebased.Diff != other || !slices.Equal(rebased.Whole, []string{"f"}) || !slices.Equal(rebased.Dropped, []string{"n"}) {
		t.Errorf("on another base: %+v", rebased)
	}
}
