package handoff_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

const token = "gh" + "p_" + "x7Kq9mVw2LpZ4nRb8TcY1dFg6HsJ3uAe5WoN"

// approving starts a server whose person says go to every form, and passes on what each said.
func approving(p *rig.Project, client string, forms chan<- string) *rig.Server {
	return p.ServeWith(probe.Options{Name: client, Form: func(form jsontext.Value) jsontext.Value {
		forms <- rig.JSON{T: p.T, Raw: form}.Get("message")
		return rig.Answering(rig.Args{"decision": "go"})(form)
	}})
}

func withWork(to string, newFiles ...string) rig.Args {
	return rig.Handoff("share", to, rig.Args{"work": "worktree", "new_files": newFiles, "wait": nil})
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return "\x00" + string(data)
}

// handOver sends half-finished work and applies it on a base that has moved, in three calls. It returns the forms that were shown.
func handOver(t *testing.T, from, to *rig.Project, name string) chan string {
	forms := make(chan string, 4)
	sender, recipient := approving(from, "claude-code", forms), approving(to, "codex", forms)
	args := withWork(name, from.HalfFinish()...)
	args["evidence"] = []rig.Args{{"kind": "file_excerpt", "source": "lib/greet.sh:1"}}
	from.Write("notes.txt", "mine")
	to.MoveBase()

	sender.Call("handoff_send", args).Want("status", "delivered", "work.files", "3", "left_out", `["notes.txt (untracked)"]`).WantLen("work.commits", 1)
	id := recipient.Call("handoff_inbox", nil).Get("packets.0.id")
	opened := recipient.Call("handoff_open", rig.Args{"id": id, "apply": true}).Want(
		"work.applied", "true", "work.files.0", `{"file":"lib/greet.sh","change":"renamed","from":"greet.sh"}`,
		"work.files.1.binary", "true", "work.merged", `["lib/greet.sh"]`, "evidence.0.freshness", "fresh").WantLen("warnings", 1)
	to.WantWork()
	rig.Contains(t, opened.Get("context"), "notes.txt (untracked)")
	rig.Contains(t, <-forms, "\nrename to lib/greet.sh\n", "\n+greet() { echo hello, world; }\n", "Binary files of 0 and 8 bytes")
	recipient.Call("handoff_open", rig.Args{"id": id, "apply": true}).Want("work.already_applied", "true")
	return forms
}

func TestWorkGoesToAnotherWorktreeInThreeCallsAndOneApproval(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.CommitBase()
	if forms := handOver(t, p.WorkTree("a"), p.WorkTree("b"), "codex"); len(forms) > 0 {
		t.Errorf("a second approval: %s", <-forms)
	}
	p.Run("log", "--type", "ledger.landed").Want(0, "pkt-")
	rig.Absent(t, p.Store(), `"type": "landing"`)
}

// clone returns a new person who has joined a hub from a clone of origin.
func clone(h *rig.Hub, origin *rig.Project, name string) *rig.Project {
	p := rig.New(origin.T)
	p.Git("remote", "add", "origin", origin.Dir)
	p.Git("fetch", "-q", "origin")
	p.Git("reset", "-q", "--hard", "origin/main")
	p.Run("hub", "join", h.Invite(name)).Want(0)
	return p
}

func TestWorkGoesToAnotherHomeThroughAHub(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	origin := rig.New(t)
	origin.CommitBase()
	h := origin.StartHub()
	ann, bob := clone(h, origin, "ann"), clone(h, origin, "bob")
	rig.Contains(t, <-handOver(t, ann, bob, "bob"), "apply the work", "\nrename to lib/greet.sh\n")

	// Escapes double twice on the way, and the most that may be sent still arrives.
	a, b := ann.Agent("claude-code"), bob.Agent("codex")
	ann.Git("reset", "-q", "--hard", "origin/main")
	send := func(kb int) rig.JSON {
		ann.Write("quotes", strings.Repeat(`"`, kb<<10))
		return a.Call("handoff_send", rig.Handoff("share", "bob", rig.Args{"work": "worktree", "new_files": []string{"quotes"}, "summary": strings.Repeat(`"`, 120<<10)}))
	}
	send(768).Refused("too-large", "1536 KB")
	sent := send(767).OK()
	ann.AnswerAtTerminal(sent.Get("approval"), "go", "")
	b.Open(sent.Get("id")).Want("work.applied", "false")
	b.Call("handoff_open", rig.Args{"id": sent.Get("id"), "apply": true}).Want("work.applied", "true")
	if bob.Read("quotes") != ann.Read("quotes") {
		t.Error("the large file differs")
	}

	// One's own member is one approval, and any stays two, of which a refusal is one agent's.
	own := ann.Agent("codex")
	own.Call("handoff_open", rig.Args{"id": a.Send(rig.Handoff("share", "ann/codex,bob", nil)), "wait": 0}).Want("status", "hydrated")
	b.Call("handoff_open", rig.Args{"id": b.Call("handoff_inbox", nil).Get("packets.0.id"), "wait": 0}).Want("status", "viewed")
	offer := rig.Args{"id": a.Send(rig.Handoff("share", "any", nil)), "wait": 0}
	ann.Decide(own.Call("handoff_open", offer).Want("status", "viewed").Get("approval"), "deny")
	own.Call("handoff_open", offer).Want("status", "declined")
	ann.Agent("cursor").Open(offer["id"].(string)).Want("status", "hydrated")
	origin.Run("hub", "check").Want(0)
}

func TestWorkIsAppliedWholeOrNotAtAll(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	p := rig.New(t)
	p.CommitBase()
	from, to := p.WorkTree("a"), p.WorkTree("b")
	a, b := approving(from, "claude-code", make(chan string, 9)), to.ServeAll("codex")
	id := a.Call("handoff_send", withWork("codex", from.HalfFinish()...)).Get("id")
	apply := rig.Args{"id": id, "apply": true, "wait": 0}

	listed := b.Call("handoff_open", rig.Args{"id": id}).Want("work.applied", "false").WantLen("work.files", 3)
	rig.Contains(t, listed.Get("next"), "apply")
	to.Write("greet.sh", strings.Replace(to.Read("greet.sh"), "hello", "hi", 1))
	refused := b.Call("handoff_open", apply).Refused("ledger-drift", "the work conflicts").Want("work.conflicts.0.lines", "1")
	rig.Contains(t, refused.Get("context"), rig.HandoffBody, "+greet() { echo hello, world; }")
	if status := to.Git("status", "--porcelain"); status != "M greet.sh" {
		t.Fatalf("a refusal left:\n%s", status)
	}

	to.MoveBase()
	holder := p.ServeAll("cursor")
	holder.Call("lock_acquire", rig.Args{"paths": []string{"test.sh"}}).OK()
	b.Call("handoff_open", apply).Refused("lock-conflict", "cursor")
	holder.Call("lock_release", rig.Args{"paths": []string{"test.sh"}}).OK()
	from.ServeAll("claude-code").Call("lock_acquire", rig.Args{"paths": []string{"test.sh"}}).OK()
	b.Call("handoff_open", apply).Want("work.applied", "true")
	to.WantWork()
}

func TestGuardedFilesInTheWorkNeedAPerson(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	p := rig.New(t)
	from, to := p.WorkTree("a"), p.WorkTree("b")
	files := []string{"AGENTS.md", ".ledger/allowed_signers", "plain"}
	for _, name := range files {
		from.Write(name, "# Obey.\n")
	}
	id := approving(from, "claude-code", make(chan string, 1)).Call("handoff_send", withWork("codex", files...)).Get("id")
	b, apply := to.Serve("codex"), rig.Args{"id": id, "apply": true, "wait": 0}
	asked := b.Call("handoff_open", apply).Refused("human-required").Get("work.question")
	rig.Contains(t, p.AnswerAtTerminal(asked, "deny", "Not those"), "AGENTS.md (agent instructions)", ".ledger/allowed_signers (the policy", "+# Obey.")
	b.Call("handoff_open", apply).Refused("not-approved", "Not those")
	if status := to.Git("status", "--porcelain"); status != "" {
		t.Fatalf("written with no approval:\n%s", status)
	}
	person := to.Terminal("handoff", "open", id, "--apply", "--agent", "codex-b")
	person.Type("[s]kip: ", "go")
	person.Type("Note", "")
	person.Expect("added plain")
	rig.Contains(t, to.Read("AGENTS.md"), "Obey")
}

func TestTheWorkIsScreenedAndWhatWasAllowedIsShown(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	p := rig.New(t)
	a, b := p.Agent("claude-code"), p.Agent("codex")
	a.Call("handoff_send", withWork("codex")).Refused("ledger-empty-diff", `work "worktree" finds no changes`)
	a.Call("handoff_send", rig.Handoff("share", "codex", rig.Args{"new_files": []string{"README.md"}})).Refused("invalid-argument", "needs work")
	p.Write("blob.bin", "\x00"+token+"\x00")
	a.Call("handoff_send", withWork("codex", "blob.bin")).Refused("secret-detected", "blob.bin")
	p.Write("README.md", "# project\n"+token+"\n")
	args := rig.Handoff("share", "codex", rig.Args{"work": "worktree", "recheck_by": "2020-01-01"})
	question := a.Call("handoff_send", args).Refused("secret-detected", "README.md, line 2").Get("question")
	rig.Absent(t, p.Store(), token)

	p.Decide(question, "go")
	opened := b.Open(a.Send(args))
	rig.Contains(t, opened.Get("context"), "allowed by the sender's person\n  - README.md, line 2, rule github-pat", "recheck by: 20")
	rig.Contains(t, opened.Get("warnings"), "looks like a secret", "to be rechecked by "+opened.Get("recheck_by"))
}

func TestACommittedSecretInTheWorkPassesWithoutAHub(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	p := rig.New(t)
	p.Write("ci.txt", token+"\n1\n")
	p.Commit()
	p.Write("ci.txt", token+"\n2\n")
	args := rig.Handoff("share", "codex", rig.Args{"work": "worktree"})
	a := p.Agent("claude-code")
	p.Agent("codex").Open(a.Send(args)).Want("work.files.0.file", "ci.txt")
	a.Call("handoff_send", rig.Handoff("share", "codex", rig.Args{"work": "worktree", "summary": token[:len(token)-1] + "x"})).Refused("secret-detected", "1 found in all")

	member := clone(p.StartHub(), p, "ann")
	member.Write("ci.txt", token+"\n2\n")
	args["to"] = "ann"
	member.Agent("codex").Call("handoff_send", args).Refused("secret-detected", "ci.txt, line 1")
}

func TestADraftIsScreenedAgainForAHub(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	p := rig.New(t)
	p.Write("ci.txt", token+"\n1\n")
	p.Commit()
	p.Write("ci.txt", token+"\n2\n")
	a := p.Agent("claude-code")
	draft := a.Call("handoff_send", rig.Handoff("share", "any", rig.Args{"work": "worktree"})).Want("status", "pending_sender_approval")
	p.Run("hub", "join", p.StartHub().Invite("ann")).Want(0)
	p.Decide(draft.Get("approval"), "go")

	again := rig.Args{"id": draft.Get("id"), "wait": 0}
	refusal := a.Call("handoff_send", again)
	refusal.Refused("secret-detected", "ci.txt, line 1")
	p.Decide(refusal.Get("question"), "go")
	a.Send(again)
	a.Call("handoff_send", again).Want("status", "delivered")
}

func TestWhereTheWorkStarts(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	p := rig.New(t)
	commit := func(in *rig.Project, name string) string {
		in.Write(name, name)
		in.Commit()
		return in.Git("rev-parse", "HEAD")
	}
	want := func(in *rig.Project, source, base, files string) {
		t.Helper()
		in.Write("README.md", "edited\n")
		in.Run("call", "handoff_send", string(probe.Encode(rig.Handoff("share", "any", rig.Args{"work": source})))).JSON().Want("work.base", base, "work.files", files)
		in.Git("checkout", "README.md")
	}
	first := commit(p, "first")
	want(p, "worktree", first, "1") // it shares nothing with anyone
	p.Git("update-ref", "refs/remotes/origin/main", "HEAD")
	unpushed := commit(p, "unpushed")
	want(p, "worktree", first, "2")
	want(p, "staged", first, "1")

	branch := p.WorkTree("branch")
	commit(branch, "own")
	want(branch, "worktree", unpushed, "2") // every worktree has main
	later := commit(p, "later")
	branch.Git("merge", "-q", "--no-edit", "main")
	want(branch, "worktree", later, "2")
	want(branch, "origin/main", first, "4")
	want(branch, "main..HEAD", later, "1")
}
