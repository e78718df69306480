//go:build unix

package worktree_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/git"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/paths"
)

var (
	pairs   = flag.Int("pairs", rig.Rounds(20, 60), "pairs of concurrent edits to one file to compare with git cherry-pick")
	trees   = flag.Int("trees", rig.Rounds(5, 15), "pairs of concurrent edits to a tree to compare with git cherry-pick")
	history = flag.String("history", "", "a `repository` whose commits to land on later ones; it is only read")
	commits = flag.Int("commits", 200, "how many commits of -history to land")
	seed    = flag.Uint64("seed", 1, "seed of the random edits")
)

// tally counts how landings compare with git cherry-pick.
type tally struct {
	clean, conflicts int // by git
	landed, merged   int // of the clean ones, with the base
	landedBlind      int // of the clean ones, without it
	landedBeyondGit  int // of the conflicts, without it
}

func (n tally) report(t *testing.T) {
	t.Helper()
	t.Logf("git merges %d and finds conflicts in %d. With the base %d land, %d by a merge. Without it %d land, and %d of git's conflicts.",
		n.clean, n.conflicts, n.landed, n.merged, n.landedBlind, n.landedBeyondGit)
	if n.clean == 0 || n.conflicts == 0 || n.landed*100 < n.clean*99 {
		t.Error("too few cases of a kind, or too few landed")
	}
}

// cherryPick applies a commit to HEAD, and returns the resulting files and those
// in conflict. The work tree is left as HEAD has it.
func (p project) cherryPick(commit string) (result files, unmerged []string, clean bool) {
	p.t.Helper()
	_, err := git.Run(p.t.Context(), p.Root, "cherry-pick", "--no-commit", commit)
	if git.ExitCode(err) != 1 {
		rig.Must(p.t, err)
	}
	result, unmerged = read(p.t, p.Root), strings.Split(p.git("diff", "-z", "--name-only", "--diff-filter=U"), "\x00")
	p.git("reset", "-q", "--hard")
	p.git("clean", "-fdxq")
	return result, unmerged, err == nil
}

// outcome returns what landing a patch would make of the files, which are the
// work tree's, or nil if it would be refused.
func (p project) outcome(parsed *patch.Patch, now files) (files, worktree.Plan) {
	p.t.Helper()
	plan, err := p.Plan(p.t.Context(), parsed)
	if fault.Is(err, patch.Drifted) || fault.Is(err, paths.Unsafe) {
		return nil, plan
	}
	rig.Must(p.t, err)
	after := maps.Clone(now)
	for _, c := range plan.Changes {
		if delete(after, c.Name); c.New != nil {
			after[c.Name] = map[patch.Mode]string{patch.Executable: "x:", patch.Link: "->"}[c.New.Mode] + c.New.Data
		}
	}
	return after, plan
}

// line is a line of a generated file, with a number that it keeps through edits.
type line struct {
	id   int
	text string
}

// blocks makes files of functions that differ in little but their names, and edits them.
type blocks struct {
	*rand.Rand
	ids int
}

func (b *blocks) lines(texts ...string) []line {
	var made []line
	for _, text := range texts {
		b.ids++
		made = append(made, line{b.ids, text + "\n"})
	}
	return made
}

func (b *blocks) check() string { return "        check(req, level=" + strconv.Itoa(b.IntN(2)) + ")" }

func (b *blocks) function() []line {
	return b.lines(fmt.Sprintf("def f%d(req):", b.ids), "    conn = connect()", "    try:", "        conn.begin()", b.check(),
		"        conn.commit()", "    finally:", "        conn.close()", "")
}

func (b *blocks) file() []line {
	var made []line
	for range 3 + b.IntN(6) {
		made = append(made, b.function()...)
	}
	return made
}

func (b *blocks) edit(file []line) []line {
	file = slices.Clone(file)
	for range 1 + b.IntN(3) {
		var starts []int // of functions, and the end
		for i, l := range file {
			if strings.HasPrefix(l.text, "def ") {
				starts = append(starts, i)
			}
		}
		starts = append(starts, len(file))
		at, n := b.IntN(len(file)), b.IntN(len(starts))
		switch kind := b.IntN(8); {
		case kind == 0:
			file = slices.Insert(file, starts[n], b.function()...)
		case kind == 1 && n > 0 && len(starts) > 3:
			file = slices.Delete(file, starts[n-1], starts[n])
		case kind == 2: // as long as a function, which moves each to its neighbour's line
			file = slices.Insert(file, starts[n], b.lines(slices.Repeat([]string{"# note"}, 9)...)...)
		case kind == 3:
			file = slices.Delete(file, at, at+1)
		case kind == 4:
			file = slices.Insert(file, at, b.lines(b.check())...)
		default:
			at = min(starts[max(n-1, 0)]+4, len(file)-1)
			file[at].text = fmt.Sprintf("        check(req, level=%d)\n", b.IntN(4))
		}
	}
	return file
}

func text(file []line) string {
	var all strings.Builder
	for _, l := range file {
		all.WriteString(l.text)
	}
	return all.String()
}

// inPlace returns ours with the edits from base to theirs, each made at the very
// lines that its author changed, wherever those are now. A new line goes below
// the line that it followed, or in the second result above the one that it preceded.
func inPlace(base, ours, theirs []line) []string {
	backward := func(file []line) []line {
		file = slices.Clone(file)
		slices.Reverse(file)
		return file
	}
	return []string{text(replay(base, ours, theirs)), text(backward(replay(base, backward(ours), backward(theirs))))}
}

func replay(base, ours, theirs []line) []line {
	find := func(file []line, l line) int {
		return slices.IndexFunc(file, func(other line) bool { return other.id == l.id })
	}
	result := slices.DeleteFunc(slices.Clone(ours), func(l line) bool { return find(base, l) >= 0 && find(theirs, l) < 0 })
	at := 0
	for _, l := range theirs {
		if find(base, l) < 0 {
			result = slices.Insert(result, at, l)
		}
		if i := find(result, l); i >= 0 {
			at = i + 1
			if !slices.Contains(base, l) {
				result[i] = l
			}
		}
	}
	return result
}

// Many pairs share a repository, so that one cherry-pick judges them all.
func TestEditsToRepeatedBlocksLandAsGitMergesThem(t *testing.T) {
	const perRepo = 100
	b, n := &blocks{Rand: rand.New(rand.NewPCG(*seed, 0))}, tally{}
	for left := *pairs; left > 0; left -= perRepo {
		base, ours, theirs, meant := files{}, files{}, files{}, map[string][]string{}
		for len(base) < min(left, perRepo) {
			name, file := strconv.Itoa(left-len(base)), b.file()
			if mine, other := b.edit(file), b.edit(file); text(other) != text(file) {
				base[name], ours[name], theirs[name], meant[name] = text(file), text(mine), text(other), inPlace(file, mine, other)
			}
		}
		p := newRepo(t, base)
		p.save(theirs)
		commit, c := p.git("rev-parse", "HEAD"), p.capture("HEAD^!")
		p.git("reset", "-q", "--hard", "HEAD~1")
		p.save(ours)
		picked, unmerged, _ := p.cherryPick(commit)

		for _, section := range strings.Split("\n"+strings.TrimSuffix(c.Diff, "\n"), "\ndiff --git ")[1:] {
			parsed := p.parse("diff --git "+section+"\n", c.Base)
			name := parsed.Names()[0]
			now, clean := files{name: ours[name]}, !slices.Contains(unmerged, name)
			got, plan := p.outcome(parsed, now)
			parsed.Base = ""
			blind, _ := p.outcome(parsed, now)
			n.add(clean, got, blind, plan)
			if got != nil && (!clean || got[name] != picked[name]) {
				t.Errorf("pair %s, clean = %v:\n%s\non\n%s\ngives\n%s\nand git\n%s", name, clean, section, ours[name], got[name], picked[name])
			}
			if blind != nil && blind[name] != picked[name] && !slices.Contains(meant[name], blind[name]) {
				t.Errorf("pair %s, clean = %v, with no base:\n%s\non\n%s\ngives\n%s\nnot\n%s", name, clean, section, ours[name], blind[name], meant[name][0])
			}
		}
	}
	n.report(t)
}

func (n *tally) add(clean bool, got, blind files, plan worktree.Plan) {
	count := func(total *int, holds bool) {
		if holds {
			*total++
		}
	}
	count(&n.clean, clean)
	count(&n.conflicts, !clean)
	count(&n.landed, clean && got != nil)
	count(&n.merged, clean && len(plan.Merged) > 0)
	count(&n.landedBlind, clean && blind != nil)
	count(&n.landedBeyondGit, !clean && blind != nil)
}

// compare lands a commit on HEAD with and without its base, and holds both to cherry-pick.
func (p project) compare(commit string, n *tally) {
	p.t.Helper()
	c, err := worktree.Capture(p.t.Context(), p.Root, worktree.Selection{Source: commit + "^!"})
	if fault.Is(err, patch.Empty) {
		return
	}
	rig.Must(p.t, err)
	picked, _, clean := p.cherryPick(commit)
	now := read(p.t, p.Root)
	got, plan := p.outcome(p.parse(c.Diff, c.Base), now)
	blind, _ := p.outcome(p.parse(c.Diff, ""), now)
	n.add(clean, got, blind, plan)
	if got != nil && (!clean || !maps.Equal(got, picked)) {
		p.t.Errorf("%s on %s, clean = %v: lands as\n%.200q\nand by git\n%.200q", commit, p.git("rev-parse", "HEAD"), clean, got, picked)
	}
	if blind != nil && clean && !maps.Equal(blind, picked) {
		p.t.Errorf("%s on %s with no base: lands as\n%.200q\nand by git\n%.200q", commit, p.git("rev-parse", "HEAD"), blind, picked)
	}
	if blind != nil && !clean && !maps.Equal(blind, now) { // Git sees renames and modes that a diff alone cannot.
		p.t.Logf("%s on %s changes files with no base, where git finds a conflict", commit, p.git("rev-parse", "HEAD"))
	}
}

// reshape makes a few changes of any kind to a tree. Its files' lines do not repeat.
func (e editor) reshape(before files) files {
	tree := maps.Clone(before)
	for range 1 + e.IntN(2) {
		names := slices.Sorted(maps.Keys(tree))
		name := e.pick(names...)
		fresh := e.pick("", "d/", "e/", "d/sub/", "new/") + e.pick("p", "q", "r")
		switch e.IntN(8) {
		case 0:
			delete(tree, name)
		case 1:
			tree[fresh] = e.pick("one\n", "two\n", "\x00", "->d")
		case 2, 3:
			content := tree[name]
			delete(tree, name)
			tree[fresh] = content
		case 4:
			for _, name := range names {
				if rest, ok := strings.CutPrefix(name, "d/"); ok {
					tree["moved/"+rest] = tree[name]
					delete(tree, name)
				}
			}
		case 5:
			tree[name] = "x:" + strings.TrimPrefix(tree[name], "x:")
		default:
			tree[name] = strings.Replace(tree[name], fmt.Sprintf(" %02d\n", 1+e.IntN(20)), e.pick(" this\n", " that\n"), 1)
		}
	}
	return tree
}

func TestChangesToATreeLandAsGitMergesThem(t *testing.T) {
	base := files{}
	for _, name := range []string{"top", "d/a", "d/sub/b", "e/c"} {
		base[name] = numbered("line", name)
	}
	p, e, n := newRepo(t, base), editor{rand.New(rand.NewPCG(*seed, 0))}, tally{}
	start := p.git("rev-parse", "HEAD")
	for range *trees {
		var sides [2]string
		for i := range sides {
			p.git("reset", "-q", "--hard", start)
			p.become(e.reshape(base))
			p.commit()
			sides[i] = p.git("rev-parse", "HEAD")
		}
		p.compare(sides[0], &n)
	}
	n.report(t)
}

// A later commit of the same line of history has the change already. So each
// commit lands on one that is up to twenty commits later, less that change: git
// reverts it there. Where it cannot, the later commit is taken as it is.
func TestRealCommitsLandAsGitMergesThem(t *testing.T) {
	if *history == "" {
		t.Skip("give -history REPOSITORY")
	}
	p, r, n := newFolder(t, nil), rand.New(rand.NewPCG(*seed, 0)), tally{}
	p.git("clone", "-q", "--shared", "--no-checkout", *history, ".")
	p.write(files{".git/info/attributes": "* -text -filter -ident -working-tree-encoding !merge\n"})
	const furthest = 20
	all := strings.Fields(p.git("rev-list", "--no-merges", "--first-parent", "--min-parents=1", "HEAD"))
	reverted := 0
	for i := furthest; i < len(all) && n.clean+n.conflicts < *commits; i++ {
		later := all[i-1-r.IntN(furthest)]
		p.git("reset", "-q", "--hard", later)
		if _, err := git.Run(t.Context(), p.Root, "revert", "--no-commit", all[i]); err == nil {
			p.commit()
			reverted++
		} else {
			p.git("reset", "-q", "--hard", later)
		}
		p.compare(all[i], &n)
	}
	t.Logf("%d of the later commits had the change reverted", reverted)
	n.report(t)
}
