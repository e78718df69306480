//go:build unix

package worktree_test

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/secret"
)

// editor makes random trees from few names and lines, so that they collide and repeat.
type editor struct{ *rand.Rand }

func (e editor) pick(from ...string) string { return from[e.IntN(len(from))] }

func (e editor) text(lines int) string {
	var text strings.Builder
	for range lines {
		text.WriteString(e.pick("a", "a", "a", "b", "", " ", "-- a/a", "++ b/a", "@@ -1 +1 @@", `\ x`, "- ", "é", "diff --git a/a b/a", "cr\r") + "\n")
	}
	return text.String()
}

func (e editor) content() string {
	text := e.text(e.IntN(40))
	return e.pick(text, text, text, "", "x:"+text, text+"no newline", strings.ReplaceAll(text, "\n", "\r\n"),
		"caf\xe9\n"+text, "\x00"+strings.Repeat(text, 20), "->"+e.pick("a", "b", "../nowhere"))
}

func (e editor) edit(content string) string {
	if strings.HasPrefix(content, "->") {
		return e.content()
	}
	lines := strings.SplitAfter(content, "\n")
	for range 1 + e.IntN(3) {
		at := e.IntN(len(lines) + 1)
		lines = slices.Replace(lines, at, min(len(lines), at+e.IntN(3)), e.text(e.IntN(3)))
	}
	return strings.Join(lines, "")
}

// put adds a file at a random name, in place of whatever is in its way.
func (e editor) put(tree files, content string) {
	name := ""
	for range 1 + e.IntN(3) {
		name = path.Join(name, e.pick("a", "b", "a b", "-x", "日本", `q"\`, "t\tn\n", "*", "end "))
	}
	maps.DeleteFunc(tree, func(other, _ string) bool {
		return strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/")
	})
	tree[name] = content
}

func (e editor) change(before files) files {
	tree := maps.Clone(before)
	for _, name := range slices.Sorted(maps.Keys(before)) {
		content, ok := tree[name]
		if !ok {
			continue
		}
		switch e.IntN(10) {
		case 0:
			delete(tree, name)
		case 1:
			delete(tree, name)
			e.put(tree, e.pick(content, e.edit(content)))
		case 2:
			tree[name] = e.content()
		case 3:
			if plain, was := strings.CutPrefix(content, "x:"); was && !strings.HasPrefix(plain, "->") {
				tree[name] = plain
			} else {
				tree[name] = "x:" + content
			}
		case 4, 5, 6, 7:
			tree[name] = e.edit(content)
		}
	}
	for range 4 {
		e.put(tree, e.content())
	}
	return tree
}

func TestRandomEditsLandOnACopy(t *testing.T) {
	author, copied := newRepo(t, files{}), newFolder(t, nil)
	e, tree := editor{rand.New(rand.NewPCG(1, 2))}, files{}
	for range rig.Rounds(10, 40) {
		tree = e.change(tree)
		author.become(tree)
		copied.landOnce(author.capture("worktree", append(slices.Collect(maps.Keys(tree)), ".")...).Diff)
		copied.expect(tree)
		author.commit()
	}
}

// Without blob ids only the lines tell whether a diff is there, and these repeat.
func TestDiffsWithoutIDsNeverLandTwice(t *testing.T) {
	e, before, after := editor{rand.New(rand.NewPCG(5, 6))}, files{}, files{}
	for i := range 300 {
		name := strconv.Itoa(i)
		before[name] = strings.Repeat(e.text(1+e.IntN(2)), e.IntN(12))
		after[name] = e.edit(before[name])
	}
	p := newRepo(t, before)
	p.write(after)
	diff := regexp.MustCompile(`(?m)^index .*\n`).ReplaceAllString(p.capture("worktree").Diff, "")
	for _, section := range regexp.MustCompile(`(?m)^diff --git .*\n`).Split(diff, -1)[1:] {
		if _, err := p.land(section); err != nil && !fault.Is(err, patch.Drifted) {
			t.Fatal(err)
		}
	}
	p.expect(after)
}

// LEDGER_MCP_TEST_HISTORY names a repository to replay in place of a generated
// one, and LEDGER_MCP_TEST_COMMITS how many of its commits. It is only read.
func TestHistoryReplays(t *testing.T) {
	source := os.Getenv("LEDGER_MCP_TEST_HISTORY")
	if source == "" {
		made := newRepo(t, files{})
		e, tree := editor{rand.New(rand.NewPCG(3, 4))}, files{}
		for range 12 {
			tree = e.change(tree)
			made.become(tree)
			made.commit()
		}
		source = made.Root
	}
	p := newFolder(t, nil)
	p.git("clone", "-q", "--shared", "--no-checkout", source, ".")
	p.write(files{".git/info/attributes": "* -text -filter -ident -working-tree-encoding\n"})

	var landed, empty, binary, flagged int
	commits := p.git("rev-list", "--no-merges", "--max-count="+cmp.Or(os.Getenv("LEDGER_MCP_TEST_COMMITS"), "200"), "HEAD")
	for commit := range strings.FieldsSeq(commits) {
		c, err := worktree.Capture(t.Context(), p.Root, worktree.Selection{Source: commit + "^!"})
		if fault.Is(err, patch.Empty) {
			empty++
			continue
		}
		rig.Must(t, err)
		m, err := patch.Fix(c.Diff)
		rig.Must(t, err, patch.Check(m.Diff, m.Files))
		if findings := scan(t, m.Diff); len(findings) > 0 {
			flagged++
			t.Logf("%s: the scanner finds %v", commit, findings)
		}
		if strings.Contains(m.Diff, "\nGIT binary patch\n") {
			binary++
		}
		p.git("read-tree", "-u", "--reset", cmp.Or(p.git("log", "-1", "--format=%P", commit), p.git("mktree")))
		p.landOnce(m.Diff)
		p.git("add", "-Af")
		if got, want := p.git("write-tree"), p.git("rev-parse", commit+"^{tree}"); got != want || m.Diff != c.Diff {
			t.Fatalf("%s: fixed %q, and landing differs in\n%s", commit, m.Notes, p.git("diff-tree", "-r", want, got))
		}
		landed++
	}
	if t.Logf("%d commits landed (%d with binary files, %d that the scanner refuses); %d were empty", landed, binary, flagged, empty); landed == 0 {
		t.Error("nothing was replayed")
	}
}

func scan(t *testing.T, diff string) []secret.Finding {
	t.Helper()
	fields, err := secret.DiffFields("diff", diff)
	rig.Must(t, err)
	return secret.Scan(fields...)
}
