package ledger_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

// A party is an agent in a work tree.
type party struct {
	*rig.Project
	agent *rig.Server
}

// twoWorktrees returns an author and a reviewer, each in a worktree of one project.
func twoWorktrees(t *testing.T) (author, reviewer party) {
	t.Helper()
	t.Parallel()
	p := rig.New(t)
	p.Write("limit", "1\n")
	p.Commit()
	other := p.In(filepath.Join(t.TempDir(), "second"))
	p.Git("worktree", "add", "-q", other.Dir)
	return party{p, p.Serve("claude-code")}, party{other, other.Serve("codex")}
}

// twoHomes returns Alice and Bob, who share a mirror and trust each other.
func twoHomes(t *testing.T) (alice, bob party, mirror *rig.Project) {
	t.Helper()
	t.Parallel()
	a, b := rig.New(t), rig.New(t)
	b.Git("config", "user.email", "bob@example.com")
	for name, pair := range map[string][2]*rig.Project{"alice/*": {a, b}, "bob/*": {b, a}} {
		pair[0].Write("limit", "1\n")
		pair[0].Commit()
		pair[1].Pipe(pair[0].Run("key").Want(0).Stdout, "trust", "add", name).Want(0)
	}
	mirror = newMirror("team", a, b)
	return party{a, a.Serve("claude-code")}, party{b, b.Serve("codex")}, mirror
}

// savedEntry returns the entry in the file that a result names.
func savedEntry(result rig.JSON) rig.JSON {
	return rig.JSON{T: result.T, Raw: rig.Value(os.ReadFile(result.OK().Get("file")))}
}

func syncAll(parties ...party) {
	for _, p := range parties {
		p.agent.Call("ledger_sync", nil).OK()
	}
}

// offer proposes a change, to any agent unless it is a revision or args say otherwise.
func (p party) offer(args rig.Args) rig.JSON {
	p.T.Helper()
	args["rationale"] = "One is too few."
	for name, value := range (rig.Args{"to": "any", "title": "Raise the limit"}) {
		if args["revises"] == nil && args[name] == nil {
			args[name] = value
		}
	}
	return p.agent.Call("ledger_propose", args)
}

// offerLimit proposes that the file limit hold n.
func (p party) offerLimit(n int, args rig.Args) rig.JSON {
	p.T.Helper()
	p.Write("limit", fmt.Sprintln(n))
	args["git_diff"] = "worktree"
	return p.offer(args).OK()
}

func (p party) judge(id, verdict string, findings ...string) rig.JSON {
	p.T.Helper()
	return p.agent.Call("ledger_review", rig.Args{"target": id, "verdict": verdict, "findings": append([]string{}, findings...)}).OK()
}

func (p party) tryLand(id string) rig.JSON {
	p.T.Helper()
	return p.agent.Call("ledger_land", rig.Args{"id": id, "wait": 0})
}

// wantRecords fails the test unless the project has made n records of a type.
func (p party) wantRecords(kind string, n int) {
	p.T.Helper()
	found := 0
	store := filepath.Join(p.Git("rev-parse", "--path-format=absolute", "--git-common-dir"), "ledger-mcp")
	for _, file := range rig.Value(filepath.Glob(filepath.Join(store, "records", "*.json"))) {
		if (rig.JSON{T: p.T, Raw: rig.Value(os.ReadFile(file))}).Get("type") == kind {
			found++
		}
	}
	if found != n {
		p.T.Errorf("there are %d %s records, want %d", found, kind, n)
	}
}

// threeRounds has a change rejected twice, then approved and landed. Exchange lets each side see what the other did.
func threeRounds(author, reviewer party, to string, exchange func(...party)) {
	ids := []string{author.offerLimit(9, rig.Args{"to": to}).WantNo("entry", "rejections").Get("id")}
	for _, n := range []int{5, 3} {
		last := ids[len(ids)-1]
		exchange(author, reviewer)
		rejection := reviewer.judge(last, "rejected", "Too many.").WantNo("entry").Get("id")
		exchange(reviewer, author)
		ids = append(ids, author.offerLimit(n, rig.Args{"revises": last[:12]}).WantNo("entry", "suggestion").Want("rejections", `["`+rejection+`"]`).Get("id"))
	}
	exchange(author, reviewer)
	for _, old := range ids[:2] {
		reviewer.tryLand(old).Refused("ledger-superseded", ids[2]).Want("land_instead", `["`+ids[2]+`"]`)
	}
	reviewer.tryLand(ids[2]).Refused("human-required", "still stands")
	reviewer.judge(ids[2], "approved")
	reviewer.agent.Call("status", nil).Want("questions", "[]")
	reviewer.tryLand(ids[2]).Want("ok", "true", "files", `["limit"]`)
	if got := reviewer.Read("limit"); got != "3\n" {
		reviewer.T.Errorf("limit is %q", got)
	}
	exchange(reviewer, author)
	author.agent.Call("ledger_withdraw", rig.Args{"id": ids[2]}).Refused("ledger-landed")
	author.tryLand(ids[2]).Want("already_applied", "true")
	reviewer.wantRecords("landing", 1)
}

func TestThreeRoundsBetweenWorktrees(t *testing.T) {
	author, reviewer := twoWorktrees(t)
	threeRounds(author, reviewer, "codex", func(...party) {})
}

func TestOneRoundIsEightCallsAndFewBytes(t *testing.T) {
	author, reviewer := twoWorktrees(t)
	var results []rig.JSON
	keep := func(result rig.JSON) string {
		results = append(results, result.OK())
		return result.Get("id")
	}
	show := func(p party, id string) { keep(p.agent.Call("ledger_show", rig.Args{"id": id})) }
	first := keep(author.offerLimit(9, rig.Args{}))
	show(reviewer, first)
	keep(reviewer.judge(first, "rejected", "limit:1: Nine floods the server.", "Say why in the rationale."))
	show(author, first)
	second := keep(author.offerLimit(3, rig.Args{"revises": first}))
	show(reviewer, second)
	keep(reviewer.judge(second, "approved"))
	keep(reviewer.tryLand(second))

	size := 0
	for _, result := range results {
		size += len(result.Raw) - len(result.At("diff").Raw)
	}
	t.Logf("%d calls, %d bytes beyond the diffs", len(results), size)
	if size > 12_000 || reviewer.Read("limit") != "3\n" {
		t.Errorf("%d bytes, and limit is %q", size, reviewer.Read("limit"))
	}
	rig.Contains(t, results[3].String(), "Nine floods the server.")
}

func TestTwoRevisionsOfOneParent(t *testing.T) {
	author, reviewer := twoWorktrees(t)
	parent := author.offerLimit(9, rig.Args{}).Get("id")
	reviewer.judge(parent, "approved")
	left := author.offerLimit(5, rig.Args{"revises": parent}).Get("id")
	second := author.offerLimit(3, rig.Args{"revises": parent})
	right := second.Get("id")
	rig.Contains(t, second.Get("notes"), "Another revision", left)
	reviewer.tryLand(parent).Refused("ledger-superseded", left, right).WantLen("land_instead", 2)
	reviewer.tryLand(right).Refused("human-required", "pending")

	record := author.agent.Call("ledger_withdraw", rig.Args{"id": left, "reason": "Three will do."}).Want("state", "withdrawn").Get("record")
	author.agent.Call("ledger_withdraw", rig.Args{"id": left}).Want("ok", "true", "record", record, "already_withdrawn", "true")
	author.Run("withdraw", left).Want(0, "is withdrawn")
	author.wantRecords("withdrawal", 1)
	author.Run("log").Want(0, "withdrawal of "+left)
	reviewer.tryLand(left).Refused("ledger-withdrawn")
	reviewer.tryLand(parent).Refused("ledger-superseded").Want("land_instead", `["`+right+`"]`)
}

func TestARejectionStandsUntilAPersonDismissesIt(t *testing.T) {
	author, reviewer := twoWorktrees(t)
	first := author.offerLimit(9, rig.Args{}).Get("id")
	rejection := reviewer.judge(first, "rejected", "It floods the server.").Get("id")
	afresh := author.offerLimit(9, rig.Args{"title": "Something else"}).Want("rejections.0", rejection).Get("id")
	approval := party{reviewer.Project, reviewer.Serve("cursor")}.judge(afresh, "approved").Get("id")
	question := reviewer.tryLand(afresh).Refused("human-required", rejection, "the same change").Get("question")
	prompt := reviewer.Terminal("answer", question)
	rig.Contains(t, prompt.Type("[s]kip: ", "s"), "It floods the server.")
	prompt.Wait()

	author.Pipe("y\n", "dismiss", rejection).Want(1, "human-required")
	withEnv(author.Project, "CLAUDECODE=1").Terminal("dismiss", rejection).Expect("human-required")
	author.Terminal("dismiss", approval).Expect("not a rejection")
	for n, word := range []string{"", "y"} {
		term := author.Terminal("dismiss", rejection, "--reason", "The server is bigger now.")
		rig.Contains(t, term.Type("[y/N]: ", word), "It floods the server.")
		if exit := term.Wait(); exit != 1-n {
			t.Errorf("after %q it exits with %d", word, exit)
		}
		author.wantRecords("dismissal", n)
	}
	author.Terminal("dismiss", rejection).Expect("already dismissed")
	author.Run("log").Want(0, "dismissal of "+rejection)
	reviewer.agent.Call("status", nil).Want("questions", "[]")
	reviewer.tryLand(afresh).OK()
}

func TestADryRunAndBadInputChangeNothing(t *testing.T) {
	author, reviewer := twoWorktrees(t)
	author.Write("limit", "2\n")
	author.Write("notes", "untracked\n")
	author.Run("propose", "--to", "app", "--title", "T", "--rationale", "R", "--git-diff", "worktree", "--dry-run").Want(0).JSON().
		Want("dry_run", "true", "would_seal.files", `["limit"]`, "left_out.0.file", "notes").WantNo("id", "entry")
	for _, made := range []string{author.Store(), filepath.Join(author.Home, ".ledger-mcp", "id_ed25519")} {
		if _, err := os.Stat(made); err == nil {
			t.Errorf("a dry run made %s", made)
		}
	}

	bottom := author.offerLimit(9, rig.Args{}).Get("id")
	top := author.offer(rig.Args{"diff": rig.AddFile("top", "x"), "depends_on": []string{bottom}}).OK().Get("id")
	words := author.offer(rig.Args{}).OK().Get("id")
	review := reviewer.judge(bottom, "rejected").Get("id")
	before := author.Run("log", "--json").Stdout + author.Run("list").Stdout
	const unknown = "ldg-0123456789abcdef"
	for _, bad := range []struct {
		args rig.Args
		code string
	}{
		{rig.Args{"revises": "soon"}, "invalid-argument"},
		{rig.Args{"revises": unknown}, "not-found"},
		{rig.Args{"revises": review}, "ledger-not-a-proposal"},
		{rig.Args{"depends_on": []string{unknown}}, "not-found"},
		{rig.Args{"depends_on": []string{words}}, "ledger-empty-diff"},
		{rig.Args{"revises": bottom, "depends_on": []string{bottom}}, "invalid-argument"},
		{rig.Args{"revises": bottom, "depends_on": []string{top}}, "invalid-argument"},
	} {
		bad.args["diff"] = raiseLimit
		author.offer(bad.args).Refused(bad.code)
	}
	author.agent.Call("ledger_propose", rig.Args{"rationale": "Why", "diff": raiseLimit}).Refused("invalid-argument", "to and title")
	for id, code := range map[string]string{"": "invalid-argument", unknown: "not-found", review: "ledger-not-a-proposal"} {
		author.agent.Call("ledger_withdraw", rig.Args{"id": id}).Refused(code)
	}
	author.offerLimit(3, rig.Args{"revises": bottom, "dry_run": true}).Want("would_seal.revises", bottom, "would_seal.to", "any", "rejections.0", review)
	author.offerLimit(3, rig.Args{"revises": top, "dry_run": true}).Want("would_seal.depends_on.0", bottom)
	author.offerLimit(3, rig.Args{"revises": top, "dry_run": true, "depends_on": []string{}}).WantNo("would_seal.depends_on")
	if after := author.Run("log", "--json").Stdout + author.Run("list").Stdout; after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestADryRunLeavesASecretsApprovalUnspent(t *testing.T) {
	author, _ := twoWorktrees(t)
	diff := rig.AddFile("config", "ghp_"+"Zq7Lm2Xc9Vb4Nk8Rt5"+"Wy3Hs6Jd1Fg0PaEuIo")
	author.Decide(author.offer(rig.Args{"diff": diff}).Refused("secret-detected").Get("question"), "go")
	author.offer(rig.Args{"diff": diff, "dry_run": true}).OK()
	author.offer(rig.Args{"diff": diff}).OK()
}
