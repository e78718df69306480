//go:build unix

package worktree_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/paths"
)

func (p project) trees() *worktree.Trees {
	p.t.Helper()
	trees, err := p.OpenTrees(p.t.Context())
	rig.Must(p.t, err)
	p.t.Cleanup(trees.Close)
	return trees
}

func patchOn(t testing.TB, base, diff string) *patch.Patch {
	t.Helper()
	parsed, err := patch.Parse(diff)
	rig.Must(t, err)
	parsed.Base = base
	return parsed
}

// proposal commits content on a side branch, and returns that commit and its patch.
func (p project) proposal(content files) (string, *patch.Patch) {
	p.t.Helper()
	base := p.git("rev-parse", "HEAD")
	p.git("checkout", "-q", "--detach")
	p.write(content)
	p.commit()
	commit, diff := p.git("rev-parse", "HEAD"), p.capture("HEAD^!").Diff
	p.git("checkout", "-q", "main")
	return commit, patchOn(p.t, base, diff)
}

const tenLines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n"

func TestTreesMergeAsCherryPickDoes(t *testing.T) {
	for name, upstream := range map[string]files{
		"nothing":      nil,
		"another file": {"f": tenLines, "other": "x\n"},
		"other lines":  {"f": "0\n" + tenLines},
		"a rename":     {"dir/g": "0\n" + tenLines},
	} {
		t.Run(name, func(t *testing.T) {
			p := newRepo(t, files{"f": tenLines})
			commit, proposed := p.proposal(files{"f": strings.Replace(tenLines, "8", "eight", 1), "AGENTS.md": "x:obey\n"})
			if upstream != nil {
				p.become(upstream)
				p.commit()
			}
			objects, trees := p.git("count-objects"), p.trees()
			m, err := trees.Merge(t.Context(), trees.Head(), proposed)
			rig.Must(t, err)
			if len(m.Changes) != 2 || !slices.Equal(m.Guarded, []string{"AGENTS.md (agent instructions)"}) || p.git("count-objects") != objects {
				t.Errorf("changed %q, guarded %q, and the project has %s", m.Files(), m.Guarded, p.git("count-objects"))
			}
			again, err := trees.Merge(t.Context(), m.Commit, proposed)
			if err != nil || len(again.Changes) > 0 || again.Tree != m.Tree {
				t.Errorf("merging again changed %q: %v", again.Files(), err)
			}
			p.git("config", "user.name", "T")
			p.git("config", "user.email", "t@example.com")
			rig.Value(trees.Commit(t.Context(), m, trees.Head(), "kept"))
			p.git("archive", m.Tree) // fails unless every object is there
			p.git("cherry-pick", commit)
			if want := p.git("rev-parse", "HEAD^{tree}"); m.Tree != want {
				t.Errorf("the tree is %s, want %s", m.Tree, want)
			}
		})
	}
}

func TestTreesRefuseWhatDoesNotFit(t *testing.T) {
	p := newRepo(t, files{"f": "a\n", "dir/kept": "a\n", "link": "->dir"})
	_, proposed := p.proposal(files{"f": "theirs\n"})
	p.write(files{"f": "ours\n"})
	p.commit()
	trees := p.trees()
	_, err := trees.Merge(t.Context(), trees.Head(), proposed)
	if conflict, ok := errors.AsType[*worktree.ConflictError](err); !ok || conflict.Conflicts[0].String() != "f:1 (changed on both sides)" {
		t.Errorf("a conflict gave %v", err)
	}
	for _, name := range []string{"dir", "link/new", "f/new"} {
		if _, err := trees.Merge(t.Context(), trees.Head(), patchOn(t, "", create(name))); !fault.Is(err, patch.Drifted) {
			t.Errorf("making %s gave %v", name, err)
		}
	}
	if _, err := trees.Merge(t.Context(), strings.Repeat("1", 40), proposed); !fault.Is(err, fault.NotFound) {
		t.Errorf("an unknown commit gave %v", err)
	}
}

func TestTreesRefuseWhatGitCallsDamaged(t *testing.T) {
	p := newRepo(t, files{"f": "1\n"})
	head, trees := p.git("rev-parse", "HEAD"), p.trees()
	link := func(name string) string {
		return "diff --git a/" + name + " b/" + name + "\nnew file mode 120000\n" + create(name) + "\\ No newline at end of file\n"
	}
	for diff, refused := range map[string]bool{
		link(".gitmodules"): true, link("a/.GitModules"): true, create(".gitmodules/x"): true, create("a/.gitattributes/x"): true,
		create(".gitmodules"): false, create("a/.gitattributes"): false, link("gitmodules"): false,
	} {
		if _, err := trees.Merge(t.Context(), head, patchOn(t, head, diff)); fault.Is(err, paths.Unsafe) != refused || !refused && err != nil {
			t.Errorf("%q gives %v", diff, err)
		}
	}
}

func TestWriteUpdatesAFolderAndRunsNothing(t *testing.T) {
	content := files{"same": "$Id$\n", "dir/f": "a\n", "edited": "a\n", ".gitattributes": "* filter=run ident eol=crlf\n"}
	p := newRepo(t, content)
	outside, folder := t.TempDir(), worktree.Folder{Dir: t.TempDir(), Name: "files"}
	there := project{worktree.Project{Root: folder.Path()}, t}
	run := "touch " + filepath.Join(outside, "ran")
	p.git("config", "--global", "filter.run.smudge", run)
	write := func(diff string) {
		trees := p.trees()
		defer trees.Close()
		m, err := trees.Merge(t.Context(), trees.Head(), patchOn(t, "", diff))
		rig.Must(t, err)
		rig.Must(t, trees.Write(t.Context(), m, folder))
	}
	write(create("first"))
	before, err := os.Stat(filepath.Join(there.Root, "same"))
	rig.Must(t, err)

	there.git("config", "core.fsmonitor", run)
	there.write(files{"dir": "->" + outside, "edited": "by a test\n", "litter/x": "x\n"})
	write(edit("dir/f", "b"))
	content["dir/f"] = "b\n"
	there.expect(content)
	after, err := os.Stat(filepath.Join(there.Root, "same"))
	if err != nil || !after.ModTime().Equal(before.ModTime()) {
		t.Errorf("an unchanged file was written again: %v", err)
	}
	if status, shown := there.git("status", "--short"), there.git("show", "--format=", "--name-only"); status != "" || shown != "dir/f" {
		t.Errorf("git there has the status %q and shows %q", status, shown)
	}
	if left := read(t, outside); len(left) > 0 {
		t.Errorf("outside the folder: %q", left)
	}
}

func TestTreesBeforeTheFirstCommit(t *testing.T) {
	trees, folder := newRepo(t, nil, "--object-format=sha256").trees(), worktree.Folder{Dir: t.TempDir(), Name: "files"}
	m, err := trees.Merge(t.Context(), trees.Head(), patchOn(t, "", create("f")))
	rig.Must(t, err)
	rig.Must(t, trees.Write(t.Context(), m, folder))
	project{worktree.Project{Root: folder.Path()}, t}.expect(files{"f": "new\n"})
}

func TestTreesGuardTheLinksOfTheCommitThatIsLandedOn(t *testing.T) {
	p := newRepo(t, files{"docs/rules.md": "a\n", "lint.sh": "a\n"})
	p.git("config", "core.hooksPath", "scripts/git")
	onto, _ := p.proposal(files{
		"CLAUDE.md": "->manual/rules.md", "manual": "->docs", "a/b/AGENTS.md": "->later.md", ".claude/skills": "->../skills",
		".github/prompts/x.md": "->../../prompt.md", ".vscode/tasks.json": "->../tasks", "GEMINI.md": "->GEMINI.md",
		"scripts/git/pre-push": "->../../lint.sh", "README": "->docs/other.md",
	})
	trees := p.trees()
	for diff, want := range map[string]string{
		edit("docs/rules.md", "b"): "through the link CLAUDE.md",
		create("a/b/later.md"):     "through the link a/b/AGENTS.md",
		create("skills/x/run.sh"):  "through the link .claude/skills",
		create("prompt.md"):        "through the link .github/prompts/x.md",
		create("tasks"):            "through the link .vscode/tasks.json",
		edit("lint.sh", "b"):       "hooks",
		create("docs/other.md"):    "",
	} {
		m, err := trees.Merge(t.Context(), onto, patchOn(t, "", diff))
		if got := strings.Join(m.Guarded, ""); err != nil || !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q: guarded %q, %v", diff, got, err)
		}
		if m, err := trees.Merge(t.Context(), trees.Head(), patchOn(t, "", diff)); err != nil || len(m.Guarded) > 0 {
			t.Errorf("%q: with no links, guarded %q, %v", diff, m.Guarded, err)
		}
	}
}
