package ledger_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func vectors(t *testing.T, folder string) []string {
	files, _ := filepath.Glob(filepath.Join(rig.Module(), "testdata", "vectors", folder, "*.json"))
	if len(files) == 0 {
		t.Fatal("no vectors in", folder)
	}
	return files
}

func TestVectorsThroughBothInterfaces(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	s := p.In(p.Home).Serve("codex") // verifying needs no project
	for _, file := range append(vectors(t, "valid"), vectors(t, "collision")...) {
		content, _ := os.ReadFile(file)
		p.Pipe(string(content), "verify").Want(0).JSON().Want("signer.status", "unsigned", "failedChecks", "[]")
		p.Run("verify", file, "--require-trusted").Want(1, "ledger-untrusted-signer")
		s.Call("ledger_verify", rig.Args{"file": file}).OK()
	}
	for _, file := range vectors(t, "invalid") {
		code, _, _ := strings.Cut(filepath.Base(file), ".")
		content, _ := os.ReadFile(file)
		p.Run("verify", "--file", file).Want(1).JSON().Want("ok", "false", "failedChecks.0.code", code)
		p.Run("import", file).Want(1, code)
		s.Call("ledger_verify", rig.Args{"text": string(content)}).Refused(code)
		s.Call("ledger_apply", rig.Args{"text": string(content)}).Refused(code).Want("diff", "null")
		s.Call("ledger_show", rig.Args{"text": string(content)}).Refused(code).WantNo("title")
	}
	p.Pipe("{\"kind\": \"\xff\"}", "verify").Want(1).JSON().Want("failedChecks.0.code", "ledger-bad-json", "id", "null")
	p.Run("list").Want(0).JSON().Want("count", "0")

	pair := vectors(t, "collision")
	p.Run("list", "--dir", filepath.Dir(pair[0])).Want(1).JSON().
		Want("allOk", "false", "entries.0.failedChecks.0.code", "ledger-id-collision", "entries.1.failedChecks.0.code", "ledger-id-collision")
	p.Run("import", pair[0]).Want(0)
	p.Run("import", pair[1]).Want(1, "ledger-id-collision")
}

func TestFromWorkTreeToWorkTree(t *testing.T) {
	t.Parallel()
	alice, bob := rig.New(t), rig.New(t)
	bob.Git("config", "user.email", "bob@example.com")
	alice.Write("README.md", "# changed\n")
	alice.Write("new/data.bin", "\x00\x01\xff")
	alice.Write("private.txt", "not named")
	a, b := alice.Serve("claude-code"), bob.Serve("codex")

	proposal := a.Call("ledger_propose", rig.Args{"to": "bob", "title": "Change", "rationale": "Because", "git_diff": "worktree", "files": []string{".", "new/data.bin"}}).
		Want("published", "false", "entry.from", "alice/project/claude-code", "entry.targetFiles", `["README.md","new/data.bin"]`)
	rig.Contains(t, proposal.Want("left_out.0.file", "private.txt").Get("notes"), "ledger_sync")
	id := proposal.Get("id")

	b.Call("ledger_import", rig.Args{"text": "Here it is:\n```json\n" + proposal.Get("entry") + "\n```\n"}).Want("added", "true", "signer.status", "unknown")
	b.Call("ledger_import", rig.Args{"entry": proposal.At("entry").Raw}).Want("added", "false")
	b.Call("status", nil).Want("proposals.0.id", id)
	a.Call("status", nil).WantNo("proposals")
	b.Call("search", rig.Args{"query": "because", "file": "new"}).Want("hits.0.id", id, "hits.0.from", "alice/project/claude-code")
	verdict := b.Call("ledger_review", rig.Args{"target": id, "verdict": "Approved", "findings": []string{"fine"}}).
		Want("entry.to", "alice/project/claude-code", "entry.verdict", "APPROVED", "entry.signature.targetDigest", proposal.Get("entry.digest"))
	b.Call("ledger_apply", rig.Args{"id": verdict.Get("id")}).Refused("ledger-not-a-proposal").Want("failedChecks.0.name", "kind")
	b.Call("ledger_apply", rig.Args{"id": id}).Want("diff", proposal.Get("entry.suggestedDiff"))
	bob.Run("show", id).Want(0, "approved", "│ fine", "+# changed")
	b.Call("ledger_land", rig.Args{"id": id}).Want("resolution", "approved")
	if bob.Read("README.md") != "# changed\n" || bob.Read("new/data.bin") != "\x00\x01\xff" {
		t.Fatal("the trees differ")
	}
	bob.Run("log").Want(0, "ledger.imported", "ledger.minted", "ledger.landed")
}

func TestTrust(t *testing.T) {
	t.Parallel()
	reader, bob, mallory := rig.New(t), rig.New(t), rig.New(t)
	s := reader.Serve("codex")
	id := s.ProposeTo("bob", "Needs review").Get("id")
	approval := func(p *rig.Project, from string) rig.Args {
		return rig.Args{"text": p.Run("review", "--from", from, "--to", "x", "--target", id, "--verdict", "approved").Want(0).Stdout}
	}
	s.Call("ledger_review", rig.Args{"target": id, "verdict": "approved"}).OK()
	s.Call("ledger_show", rig.Args{"id": id}).Want("resolution", "pending", "reviews.0.ignored", "self-approval")

	reader.Run(append([]string{"trust", "add", "bob/*"}, strings.Fields(bob.Run("key").Stdout)...)...).Want(0)
	reader.Run("trust", "list").Want(0, "bob/*", bob.Run("key", "--json").JSON().Get("fingerprint"))
	reader.Run("review", "--from", "bob/app/cli", "--target", id, "--verdict", "approved").Want(1, "ledger-untrusted-signer", "--key")
	s.Call("ledger_import", approval(mallory, "bob/app/codex")).Refused("ledger-untrusted-signer")
	s.Call("ledger_import", approval(mallory, "mallory/app/codex")).Want("signer.status", "unknown")
	rig.Contains(t, s.Call("ledger_list", nil).Want("resolution.pending", "1").Get("resolution.proposals.0.ignored"), "untrusted-approval")
	genuine := approval(bob, "bob/app/codex")
	s.Call("ledger_import", genuine).Want("signer.status", "trusted")
	s.Call("ledger_list", nil).Want("resolution.approved", "1")

	reader.Run("trust", "remove", "bob/*").Want(0)
	s.Call("ledger_verify", genuine).Want("signer.status", "unknown")
	reader.Run("trust", "add", "bob/*", "README.md").Want(1, "bad-key")
}

func TestProcessesThatRaceForAKeyShareOne(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	keys := make([]string, 8)
	var wg sync.WaitGroup
	for i := range keys {
		wg.Go(func() { keys[i] = p.Run("key").Stdout })
	}
	wg.Wait()
	if !strings.HasPrefix(keys[0], "ssh-ed25519 ") || strings.Join(keys, "") != strings.Repeat(keys[0], len(keys)) {
		t.Fatal(keys)
	}
}

func TestMintingRefusesAndStoresNothing(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	s := p.Serve("codex")
	token := "gh" + "p_" + "x7Kq9mVw2LpZ4nRb8TcY1dFg6HsJ3uAe5WoN"
	p.Write("blob.bin", "\x00"+token+"\n")
	for code, extras := range map[string][]rig.Args{
		"invalid-argument":      {{"diff": rig.Retitle, "git_diff": "worktree"}, {"title": ""}},
		"ledger-malformed-diff": {{"diff": "--- a/f\n+++ b/f\n@@ -1,5 +1,5 @@\n-a\n+b\n"}},
		"ledger-empty-diff":     {{"git_diff": "staged"}},
		"unsafe-path":           {{"diff_file": "../outside"}, {"diff_file": filepath.Join(p.Home, "file")}},
		"secret-detected":       {{"rationale": token}, {"diff": strings.Replace(rig.Retitle, "retitled", token, 1)}, {"git_diff": "worktree", "files": []string{"blob.bin"}}},
	} {
		for _, args := range extras {
			for name, value := range (rig.Args{"to": "app", "title": "T", "rationale": "R"}) {
				if args[name] == nil {
					args[name] = value
				}
			}
			s.Call("ledger_propose", args).Refused(code)
		}
	}
	s.Call("ledger_review", rig.Args{"target": "ldg-0123456789abcdef", "verdict": "approved"}).Refused("invalid-argument", "to")
	s.Call("ledger_review", rig.Args{"target": "ldg-0123", "verdict": "approved", "to": "x"}).Refused("invalid-argument", "target")
	s.Call("ledger_review", rig.Args{"target": "pr/7", "verdict": "maybe", "to": "x"}).Refused("invalid-argument", "verdict")
	s.Call("ledger_verify", rig.Args{"id": "ldg-0123456789abcdef", "text": "{}"}).Refused("invalid-argument")
	s.Call("ledger_list", nil).Want("count", "0")
	rig.Absent(t, p.Store(), token)
	if out := p.Run("propose", "--to", "a", "--title", "T", "--rationale", token).Want(1, "secret-detected"); out.Stdout != "" {
		t.Fatalf("a refusal printed %q", out.Stdout)
	}

	p.Write("sub/fix.diff", strings.TrimSuffix(rig.Retitle, "\n"))
	p.In(p.Path("sub")).Run("propose", "--to", "a", "--title", "T", "--rationale", "R", "--files", "./b.txt", "--diff-file", "fix.diff").
		Want(0, "newline").JSON().Want("suggestedDiff", rig.Retitle, "targetFiles", `["b.txt","README.md"]`)
}

func TestALargeEntryIsReadInPages(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	s := p.Serve("codex")
	var diff strings.Builder
	for i := range 900 {
		fmt.Fprintf(&diff, "--- /dev/null\n+++ b/some/folder/file-%d.txt\n@@ -0,0 +1 @@\n+\"é\" line %d\n", i, i)
	}
	rationale := strings.Repeat("why \"not\" ", 4000)
	id := s.Call("ledger_propose", rig.Args{"to": "app", "title": "Large", "rationale": rationale, "diff": diff.String()}).OK().WantNo("entry").Get("id")
	finding := strings.Repeat("too long ", 3000)
	p.Serve("cursor").Call("ledger_review", rig.Args{"target": id, "verdict": "rejected", "findings": []string{finding}}).OK()

	unframe := strings.NewReplacer(`<untrusted from="alice/project/codex">`, "", `<untrusted from="alice/project/cursor">`, "", "</untrusted>", "")
	read, files := map[string]string{}, 0
	for cursor := ""; ; {
		page := s.Call("ledger_show", rig.Args{"id": id, "cursor": cursor}).Want("resolution", "rejected")
		for _, path := range []string{"rationale", "reviews.0.findings.0", "diff"} {
			read[path] += unframe.Replace(page.Get(path))
		}
		files, cursor = files+len(page.At("files").Items()), page.Get("next_cursor")
		if cursor == "" {
			break
		}
	}
	if read["rationale"] != rationale || read["reviews.0.findings.0"] != finding || read["diff"] != diff.String() || files != 900 {
		t.Fatalf("the pages differ from the entry; %d files", files)
	}
	s.Call("ledger_show", rig.Args{"id": id, "cursor": "1.99999999"}).Refused("invalid-argument")
	s.Call("ledger_apply", rig.Args{"id": id}).Refused("too-large").Want("diff", "null")
	p.Run("apply", "--id", id).Want(0).JSON().Want("diff", diff.String())
}

func TestList(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	s := p.Serve("codex")
	const total = 90
	var last rig.JSON
	for i := range total {
		last = s.ProposeTo([]string{"app", "lib"}[i%2], fmt.Sprint(i, strings.Repeat("\x01</untrusted>", 40)))
	}
	p.Serve("cursor").Call("ledger_review", rig.Args{"target": last.Get("id"), "verdict": "rejected"}).OK()
	p.Write(".git/ledger-mcp/ledger/zz.json", strings.Replace(last.Get("entry"), "reads", "ready", 1))

	seen := map[string]bool{}
	for cursor := ""; ; {
		page := s.Call("ledger_list", rig.Args{"cursor": cursor}).Refused("ledger-inbox-unverified", "zz.json").
			Want("count", fmt.Sprint(total+2), "resolution.pending", fmt.Sprint(total-1), "resolution.rejected", "1")
		if cursor == "" {
			page.Want("entries.0.file", "zz.json", "entries.0.failedChecks.0.code", "ledger-digest-mismatch")
		}
		for _, row := range page.At("entries").Items() {
			seen[row.Get("file")] = true
		}
		if cursor = page.Get("next_cursor"); cursor == "" {
			break
		}
	}
	if len(seen) != total+2 {
		t.Fatalf("%d rows", len(seen))
	}
	p.Run("quarantine", last.Get("file")).Want(1, "verifies")
	p.Run("quarantine", "zz.json").Want(0)
	s.Call("ledger_list", rig.Args{"resolution": "rejected"}).Want("allOk", "true", "entries.0.id", last.Get("id")).WantLen("entries", 1)
	if n := len(p.Run("list", "--to", "app").Want(0).JSON().At("resolution.proposals").Items()); n != total/2 {
		t.Fatalf("%d proposals to app", n)
	}

	p.Write("one/a.json", last.Get("entry"))
	p.Write("two/b.json", last.Get("entry"))
	p.Run("list", "--dir", "one").Want(0).JSON().Want("dir", "one", "entries.0.target", "null").WantNo("entries.0.dirs")
	p.Run("list", "--dir", "one", "--dir", "two").Want(0).JSON().Want("count", "1", "dirs", `["one","two"]`, "entries.0.dirs", `["one","two"]`)
	p.Run("list", "--dir", "none").Want(1).JSON().Want("entries.0.failedChecks.0.code", "ledger-dir-unreadable")
	if os.Symlink("a.json", p.Path("one/link.json")) == nil {
		s.Call("ledger_list", rig.Args{"dirs": []string{"one"}}).Want("entries.0.failedChecks.0.code", "ledger-entry-not-regular")
	}
}
