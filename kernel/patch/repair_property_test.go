package patch_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
)

var (
	edits   = flag.Int("edits", 600, "random edits to write roughly and repair")
	history = flag.String("history", "", "a `repository` whose commits to write roughly and repair; it is only read")
	commits = flag.Int("commits", 300, "how many commits of -history")
	seed    = flag.Uint64("seed", 1, "seed of the random edits")
)

// model spoils diffs in the ways that a language model does.
type model struct{ *rand.Rand }

var faults = []string{"no numbers", "wrong numbers", "out of order", "shared lines", "no marks", "Codex"}

// write returns the hunks of a file's right diff, with headers and a fault. It returns "" if the fault would change what they mean.
func (m model) write(fault, name, diff, before, after string) string {
	hunks := strings.SplitAfter(diff[strings.Index(diff, "\n@@ ")+1:], "\n@@ ")
	for i := range hunks {
		hunks[i] = "@@ " + strings.TrimSuffix(strings.TrimPrefix(hunks[i], "@@ "), "@@ ")
	}
	if fault == "shared lines" {
		hunks = splitAtContext(hunks)
	}
	ended := func(text string) bool { return text == "" || strings.HasSuffix(text, "\n") }
	for i, hunk := range hunks {
		header, body, _ := strings.Cut(hunk, "\n")
		_, heading, _ := strings.Cut(header[2:], "@@")
		switch fault {
		case "no numbers":
			header = []string{"@@", "@@ ... @@" + heading, "@@ @@"}[m.IntN(3)]
		case "wrong numbers":
			var start int
			_, _ = fmt.Sscanf(header, "@@ -%d", &start) // It is a right header.
			header = strings.Replace(header, fmt.Sprint("-", start), fmt.Sprint("-", start+1+m.IntN(9)), 1)
		case "Codex":
			if header = "@@" + heading; !strings.Contains("\n"+body, "\n ") && !strings.HasPrefix(body, "-") {
				return "" // That would be to append.
			}
		}
		if fault == "no marks" || fault == "Codex" {
			if body = strings.ReplaceAll(body, noNewline, ""); ended(before) != ended(after) {
				return ""
			}
		}
		hunks[i] = header + "\n" + body
	}
	if fault == "out of order" || fault == "no numbers" {
		m.Shuffle(len(hunks), func(i, j int) { hunks[i], hunks[j] = hunks[j], hunks[i] })
	}
	if fault == "Codex" {
		return codexPatch("*** Update File: " + name + "\n" + strings.Join(hunks, ""))
	}
	return "--- a/" + name + "\n+++ b/" + name + "\n" + strings.Join(hunks, "")
}

// splitAtContext makes two of each hunk that has context between changes, and gives both that context.
func splitAtContext(hunks []string) (split []string) {
	isContext := func(line string) bool { return line[0] == ' ' }
	for _, hunk := range hunks {
		lines := slices.Collect(strings.Lines(hunk))[1:]
		skip := func(i int, context bool) int {
			for i < len(lines) && isContext(lines[i]) == context {
				i++
			}
			return i
		}
		from := skip(skip(0, true), false)
		to := skip(from, true)
		if to == len(lines) || lines[to][0] == '\\' {
			split = append(split, hunk)
			continue
		}
		split = append(split, "@@\n"+strings.Join(lines[:to], ""), "@@\n"+strings.Join(lines[from:], ""))
	}
	return split
}

// outcomes counts, for each fault, the diffs that landed right and those that their author was told of.
type outcomes map[string]*struct{ landed, told int }

func (o outcomes) judge(t *testing.T, kind, diff string, before, after files) {
	t.Helper()
	if o[kind] == nil {
		o[kind] = &struct{ landed, told int }{}
	}
	r, err := repair(diff, before, before)
	if err != nil && !fault.Is(err, patch.Drifted) {
		t.Fatalf("%s: %v in\n%s", kind, err, diff)
	}
	if len(r.Changes) > 0 {
		o[kind].landed++
		if got := landRepaired(t, r, before); !maps.Equal(got, after) {
			t.Fatalf("%s:\n%s\nbecame\n%s\nand makes of %.999q\n%.999q, not\n%.999q", kind, diff, r.Diff, before, got, after)
		}
		return
	}
	o[kind].told++
	if err != nil {
		return
	}
	if got, _ := apply(t, r.Diff, before); got != nil || len(r.Notes) == 0 { // It was sealed as it is.
		t.Fatalf("%s:\n%s\nhas the notes %q, and makes %.999q of %.999q", kind, diff, r.Notes, got, before)
	}
}

func (o outcomes) report(t *testing.T) {
	t.Helper()
	for _, kind := range faults {
		t.Logf("%s: %+v", kind, *o[kind])
		if o[kind].landed < o[kind].told/2 {
			t.Errorf("%s: too few landed", kind)
		}
	}
}

// The files have few different lines, so that many hunks have twins.
func TestARepairedDiffGivesTheIntendedFileOrIsRefused(t *testing.T) {
	m, o := model{rand.New(rand.NewPCG(*seed, 0))}, outcomes{}
	for range *edits {
		kinds := 2 + m.IntN(30)
		some := func(n int) (lines []string) {
			for range n {
				lines = append(lines, []string{"}\n", "\n", fmt.Sprintln("line", m.IntN(kinds)), fmt.Sprintln("  inner", m.IntN(kinds))}[m.IntN(4)])
			}
			return lines
		}
		lines, end := some(1+m.IntN(40)), []string{"", "", "last", "}"}[m.IntN(4)]
		before := strings.Join(lines, "") + end
		for range 1 + m.IntN(4) {
			at := m.IntN(len(lines) + 1)
			lines = slices.Replace(lines, at, min(at+m.IntN(3), len(lines)), some(m.IntN(3))...)
		}
		after := strings.Join(lines, "") + []string{end, end, end, "", "other"}[m.IntN(5)]
		if after == before {
			continue
		}
		diff := rig.Value(udiff.ToUnified("a/f", "b/f", before, udiff.Lines(before, after), 1+m.IntN(3)))
		for _, kind := range faults {
			if rough := m.write(kind, "f", diff, before, after); rough != "" {
				o.judge(t, kind, rough, files{"f": before}, files{"f": after})
			}
		}
	}
	o.report(t)
}

func TestRealCommitsAreRepairedOrRefused(t *testing.T) {
	if *history == "" {
		t.Skip("give -history REPOSITORY")
	}
	run := func(args ...string) string { return string(rig.Value(git.Run(t.Context(), *history, args...))) }
	m, o, left := model{rand.New(rand.NewPCG(*seed, 0))}, outcomes{}, *commits
	for commit := range strings.FieldsSeq(run("rev-list", "--no-merges", "--min-parents=1", "HEAD")) {
		before, after, rough := files{}, files{}, map[string]string{}
		context := fmt.Sprint("-U", m.IntN(4))
		for name := range strings.FieldsFuncSeq(run("diff-tree", "-r", "-z", "--name-only", "--diff-filter=M", commit+"^", commit), func(c rune) bool { return c == 0 }) {
			diff := run("diff-tree", "-p", context, commit+"^", commit, "--", name)
			if !strings.Contains(diff, " 100644\n--- ") {
				continue
			}
			before[name], after[name] = run("cat-file", "blob", commit+"^:"+name), run("cat-file", "blob", commit+":"+name)
			for _, kind := range faults {
				if part := m.write(kind, name, diff, before[name], after[name]); part != "" {
					rough[kind] += part
				} else {
					rough[kind] += diff
				}
			}
		}
		for kind, diff := range rough {
			o.judge(t, kind, diff, before, after)
		}
		if left -= min(len(rough), 1); left == 0 {
			break
		}
	}
	o.report(t)
}
