package team_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func addTask(s *rig.Server, task rig.Args) string {
	s.T.Helper()
	return s.Call("task_create", rig.Args{"tasks": []rig.Args{task}}).OK().Get("ids.0")
}

func finishTask(s *rig.Server, id string) rig.JSON {
	s.T.Helper()
	return s.Call("task_complete", rig.Args{"id": id, "summary": "Done", "verification": "Ran the tests"})
}

func lockPaths(s *rig.Server, paths ...string) rig.JSON {
	s.T.Helper()
	return s.Call("lock_acquire", rig.Args{"paths": paths})
}

// racers starts eight servers, of which each pair shares a name.
func racers(p *rig.Project) (servers []*rig.Server) {
	for i := range 8 {
		servers = append(servers, teammate(p, fmt.Sprint("racer-", i/2)))
	}
	return servers
}

// together has every server call a tool at once.
func together(servers []*rig.Server, tool string, args func(i int) rig.Args) (results []rig.JSON) {
	var calls []func() rig.JSON
	for i, s := range servers {
		calls = append(calls, s.Go(tool, args(i)))
	}
	for _, call := range calls {
		results = append(results, call())
	}
	return results
}

// soleWinner fails the test unless one call succeeded, and all the others were told who made it.
func soleWinner(t *testing.T, results []rig.JSON, code string) {
	t.Helper()
	winner := slices.IndexFunc(results, func(r rig.JSON) bool { return r.Get("ok") == "true" })
	if winner < 0 {
		t.Fatalf("nobody won: %s", results[0])
	}
	for i, result := range results {
		if i != winner {
			result.Want("code", code, "holder", fmt.Sprint("racer-", winner/2))
		}
	}
}

// races is a multiple of 100, which is how many tasks one call can create.
func races() int { return rig.Rounds(20, 1000) }

func TestEachClaimRaceHasOneWinner(t *testing.T) {
	t.Parallel()
	servers := racers(rig.New(t))
	for range races() / 100 {
		batch := slices.Repeat([]rig.Args{{"title": "Contested"}}, 100)
		for _, id := range servers[0].Call("task_create", rig.Args{"tasks": batch}).OK().At("ids").Items() {
			soleWinner(t, together(servers, "task_claim", func(int) rig.Args { return rig.Args{"id": id.String()} }), "already-claimed")
		}
	}
}

func TestEachLockRaceHasOneWinner(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	linked := filepath.Join(t.TempDir(), "linked")
	p.Git("worktree", "add", "-q", linked)
	servers := racers(p)
	servers[7] = teammate(p.In(linked), "racer-3")
	for race := range races() {
		dir := fmt.Sprint("src", race)
		spellings := []string{
			dir + "/a.go", "./" + dir + "/../" + dir + "/a.go", p.Path(dir + "/a.go"), dir + "/**",
			dir + "/*.go", dir + `\A.go`, dir + "/", filepath.Join(linked, dir, "a.go"),
		}
		soleWinner(t, together(servers, "lock_acquire", func(i int) rig.Args {
			return rig.Args{"paths": []string{spellings[(i+race)%8]}}
		}), "lock-conflict")
	}
}

func TestAllThatIsConfirmedIsStored(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	p := rig.New(t)
	servers, sender := racers(p), teammate(p, "sender")
	var claimed []string
	for round := range 10 {
		ids := make([]string, 8)
		for i := range ids {
			ids[i] = sender.Say(fmt.Sprint("racer-", i/2), "Acknowledge this")
			addTask(sender, rig.Args{"title": "Any"})
		}
		locks := together(servers, "lock_acquire", func(i int) rig.Args { return rig.Args{"paths": []string{fmt.Sprintf("f%d-%d", round, i)}} })
		acks := together(servers, "message_inbox", func(i int) rig.Args { return rig.Args{"ack": ids[i : i+1]} })
		for i, claim := range together(servers, "task_claim", func(int) rig.Args { return nil }) {
			locks[i].OK()
			acks[i].Want("acked", "1")
			claimed = append(claimed, claim.OK().Get("id"))
		}
	}
	for _, s := range servers {
		s.Kill()
	}
	acked := 0
	for i := range 4 {
		for _, by := range everyPage(sender, "message_inbox", rig.Args{"channel": fmt.Sprint("racer-", i)}, "messages", "acked_by.0") {
			acked += min(len(by), 1)
		}
	}
	slices.Sort(claimed)
	if locks := p.Run("team", "--json").JSON().At("locks").Items(); len(locks) != 80 || acked != 80 || len(slices.Compact(claimed)) != 80 {
		t.Errorf("of 80 each: %d locks, %d acknowledgements, %d distinct claims", len(locks), acked, len(claimed))
	}
	p.Run("check").Want(0)
}

func TestLeases(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	ann, twin, bob := teammate(p, "ann"), teammate(p, "ann"), teammate(p, "bob")
	id := addTask(bob, rig.Args{"title": "Port it", "description": "All of it"})
	finishTask(ann, id).Refused("not-holder", "nobody")
	ann.Call("task_claim", nil).Want("id", id, "task.description", `<untrusted from="bob">All of it</untrusted>`)
	lockPaths(ann, "src/**").OK()
	ann.Call("status", nil).Want("tasks.0.id", id, "locks.0.path", "src/**")
	writesNothing(p, func() {
		ann.Call("task_claim", rig.Args{"id": id}).Refused("already-claimed", "this process")
		for _, other := range []*rig.Server{twin, bob} {
			finishTask(other, id).Refused("not-holder", "ann")
			other.Call("task_update", rig.Args{"id": id, "action": "release"}).Refused("not-holder")
			other.Call("lock_release", rig.Args{"paths": []string{"src/**"}}).Refused("lock-not-held")
			other.Call("lock_release", nil).Want("released", "[]")
		}
	})

	ann.Kill()
	bob.Call("task_claim", rig.Args{"id": id}).Refused("already-claimed")
	lockPaths(bob, "src/a.go").Refused("lock-conflict")
	lockPaths(twin, "src/a.go").OK()
	lockPaths(teammate(p, "ann"), "src/b.go").Refused("lock-conflict", "another process")
	twin.Call("task_claim", rig.Args{"id": id}).OK()
	twin.Call("task_update", rig.Args{"id": id, "progress": 40, "note": "Halfway", "ttl": "50ms"}).Want("task.progress", "40")
	twin.Kill()

	rig.Eventually(t, "the lease has run out", func() bool { return bob.Call("task_list", rig.Args{"status": "ready"}).Get("tasks.0.id") == id })
	late := teammate(p, "ann")
	writesNothing(p, func() {
		finishTask(late, id).Refused("lease-expired")
		late.Call("task_update", rig.Args{"id": id, "action": "renew"}).Refused("lease-expired")
	})
	late.Call("task_claim", rig.Args{"ttl": "50ms"}).Want("id", id)
	bob.Call("task_claim", rig.Args{"wait": 600}).Want("id", id, "task.note.text", `<untrusted from="ann">Halfway</untrusted>`)
	finishTask(late, id).Refused("not-holder", "bob")

	p.Write("src/a.go", "package a\n")
	evidence := rig.Args{"id": id, "summary": "Ported", "verification": "go test", "files": []string{"../outside"}}
	bob.Call("task_complete", evidence).Refused("unsafe-path")
	evidence["files"] = []string{p.Path("src/a.go")}
	bob.Call("task_complete", evidence).Want("status", "done")
	bob.Call("task_list", rig.Args{"id": id}).Want("tasks.0.evidence.files.0.path", "src/a.go",
		"tasks.0.evidence.files.0.sha256", fmt.Sprintf("%x", sha256.Sum256([]byte("package a\n"))))
	bob.Call("search", rig.Args{"query": "ported", "file": "src"}).Want("hits.0.id", id)
	bob.Call("task_claim", rig.Args{"id": id, "wait": 600}).Refused("task-finished")
}

func TestLocks(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.Write("pkg/deep/a.go", "")
	ann, bob := teammate(p, "ann"), teammate(p, "bob")
	lockPaths(ann, "pkg", "{go.mod,go.sum}").Want("paths", `["pkg/**","go.mod","go.sum"]`)
	writesNothing(p, func() {
		lockPaths(bob, "free.go", "**/a.go").Refused("lock-conflict", "pkg/**").Want("conflicts.0.holder", "ann")
		for _, outside := range []string{"../x", p.Home, ".git/config"} {
			lockPaths(bob, outside).Refused("unsafe-path")
		}
		bob.Call("lock_acquire", rig.Args{"paths": []string{"x"}, "ttl": "2d"}).Refused("invalid-argument", "ttl")
	})
	if os.Symlink(p.Path("pkg"), p.Path("alias")) == nil {
		lockPaths(bob, "alias/new.go").Refused("lock-conflict")
	}
	lockPaths(ann, "free.go").OK()
	lockPaths(bob, "pkg2/a.go", "*.md").OK()

	freed := bob.Go("lock_acquire", rig.Args{"paths": []string{"pkg/deep/a.go"}, "wait": 600})
	ann.Call("lock_release", rig.Args{"paths": []string{"./pkg/", "unheld"}}).Want("released", `["pkg/**"]`)
	freed().OK()
	ann.Call("lock_acquire", rig.Args{"paths": []string{"go.mod"}, "ttl": "50ms"}).OK()
	bob.Call("lock_acquire", rig.Args{"paths": []string{"go.mod"}, "wait": 600}).OK()
	ann.Call("lock_release", nil).Want("released", `["free.go","go.sum"]`)
}

func TestWorkflows(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	ann, bob, eve := teammate(p, "ann"), teammate(p, "bob"), teammate(p, "eve")
	create := func(tasks ...rig.Args) rig.JSON {
		return ann.Call("task_create", rig.Args{"workflow": "Release 2", "tasks": tasks})
	}
	after := func(title string, dependencies ...any) rig.Args {
		return rig.Args{"title": title, "depends_on": dependencies}
	}
	writesNothing(p, func() {
		create(after("A", "C"), after("B", 0), after("C", "B")).Refused("dependency-cycle", "tasks/0 -> tasks/2 -> tasks/1 -> tasks/0")
		create(after("A", 0)).Refused("dependency-cycle")
		create(after("A"), after("B", "task-999")).Refused("not-found", "tasks/1")
		create(after("A"), after("A"), after("B", "A")).Refused("invalid-argument")
		create(rig.Args{"title": "A", "assignee": "nobody"}).Refused("unknown-recipient")
		create(rig.Args{"title": "A", "proposal": "ldg-0000000000000000"}).Refused("not-found")
	})
	made := create(rig.Args{"title": "Ship", "assignee": "bob", "depends_on": []string{"Build"}}, after("Build"), after("Announce", 1))
	ship, build, announce := made.Get("ids.0"), made.Get("ids.1"), made.Get("ids.2")
	bob.Call("task_claim", rig.Args{"id": ship}).Refused("task-blocked", build)
	ann.Call("task_update", rig.Args{"id": "Release 2", "action": "pause"}).Want("workflow.status", "paused")
	ann.Call("task_claim", rig.Args{"id": build}).Refused("workflow-paused")
	ann.Call("task_claim", nil).Refused("no-ready-task")
	ann.Call("task_update", rig.Args{"id": made.Get("workflow"), "action": "resume"}).Want("workflow.status", "active")
	ann.Call("task_claim", nil).Want("id", build)

	told, took := bob.Go("message_inbox", rig.Args{"wait": 600}), eve.Go("task_claim", rig.Args{"wait": 600})
	finishTask(ann, build).Want("unblocked.0", ship, "unblocked.1", announce)
	told().Want("messages.0.about", ship, "waiting.tasks", "1")
	took().Want("id", announce)
	wantSame(t, everyPage(ann, "task_list", rig.Args{"limit": 1}, "tasks", "status"), "ready", "claimed", "done")
	wantSame(t, everyPage(ann, "task_list", rig.Args{"assignee": "eve"}, "tasks", "id"), announce)
	eve.Call("task_claim", rig.Args{"id": ship}).Refused("not-assignee", "bob")
	finishTask(bob, announce).Refused("not-holder")
	bob.Call("task_update", rig.Args{"id": announce, "assignee": "bob"}).Refused("not-holder")
	ann.Call("task_update", rig.Args{"id": announce, "assignee": "bob"}).Want("task.status", "ready", "task.assignee", "bob")
	eve.Call("message_inbox", nil).Want("messages.0.about", announce)
	finishTask(eve, announce).Refused("not-holder")
	for range 2 {
		finishTask(bob, bob.Call("task_claim", nil).Get("id")).OK()
	}
	ann.Call("task_list", rig.Args{"workflow": "Release 2"}).Want("workflow.status", "completed", "workflow.left", "0")

	doomed := create(after("A"), after("B", ship))
	bob.Call("task_claim", rig.Args{"id": doomed.Get("ids.1")}).OK()
	ann.Call("task_update", rig.Args{"id": "Release 2", "action": "stop"}).Want("workflow.id", doomed.Get("workflow"), "workflow.left", "0")
	finishTask(bob, doomed.Get("ids.1")).Refused("task-finished", "cancelled")
	create(after("C", doomed.Get("ids.0"))).Refused("task-finished")
	p.Run("check").Want(0)
}

func TestReviewRequests(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	ann, bob, eve := teammate(p, "ann"), teammate(p, "bob"), teammate(p, "eve")
	proposal := ann.Call("ledger_propose", rig.Args{"to": "bob", "title": "Shorter retries", "rationale": "They pile up", "files": []string{"README.md"}}).OK().Get("id")
	id := addTask(ann, rig.Args{"title": "Please review", "assignee": "bob", "proposal": proposal})
	bob.Call("task_claim", nil).Want("task.proposal", proposal)
	finishTask(bob, id).Refused("review-required", proposal)
	verdict := rig.Args{"target": proposal, "verdict": "approved", "findings": []string{"Fine"}}
	eve.Call("ledger_review", verdict).OK()
	ann.Call("task_list", nil).Want("tasks.0.status", "claimed")
	review := bob.Call("ledger_review", verdict).OK().Get("id")
	ann.Call("task_list", nil).Want("tasks.0.status", "done", "tasks.0.review", review)
	rig.Contains(t, ann.Call("message_inbox", nil).Get("messages.0.text"), review)
	p.Run("export").Want(0)
	rig.Contains(t, p.Read(".ledger-mcp-markdown/project/proposals.md"), "Shorter retries", proposal)
}

func TestTheLogHoldsEveryFamily(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	s := teammate(p, "ann")
	s.Call("agent_set", rig.Args{"profile": "Tester"}).OK()
	s.Call("channel_set", rig.Args{"join": "ops"}).OK()
	s.Say("#ops", "Hello")
	lockPaths(s, "a").OK()
	s.Call("task_create", rig.Args{"workflow": "W", "tasks": []rig.Args{{"title": "A"}, {"title": "B", "depends_on": []string{"A"}}}}).OK()
	id := s.Call("task_claim", nil).Get("id")
	s.Call("task_update", rig.Args{"id": id, "progress": 50}).OK()
	finishTask(s, id).OK()
	for _, kind := range []string{"kb", "decision", "rule", "workspace"} {
		s.Call("note_write", rig.Args{"kind": kind, "name": "N", "text": "T"}).OK()
	}
	s.Call("vote_call", rig.Args{"question": "Q", "voters": []string{"ann"}}).OK()
	s.Call("branch_fork", rig.Args{"name": "side"}).OK()
	streams := map[string]string{}
	for line := range strings.Lines(p.Run("log", "--json", "--limit", "0").Want(0).Stdout) {
		e := rig.JSON{T: t, Raw: []byte(line)}
		family, _, _ := strings.Cut(e.Get("type"), ".")
		streams[family] = e.Get("stream")
	}
	for stream, families := range map[string]string{
		"runtime": "agent profile lock branch",
		"branch":  "session conversation message task workflow workspace decision kb dependency vote rule progress evidence",
	} {
		for family := range strings.FieldsSeq(families) {
			if streams[family] != stream {
				t.Errorf("%s events are on the stream %q", family, streams[family])
			}
		}
	}
}

func TestTeamOnAHub(t *testing.T) {
	rig.Engines(t, func(t *testing.T, flags ...string) {
		alice := rig.New(t)
		h := alice.StartHub(flags...)
		bobs := h.Join("bob")
		ann, bob, eve := teammate(alice, "ann"), teammate(bobs, "codex"), teammate(bobs, "eve")
		woken := bob.Go("message_inbox", rig.Args{"wait": 600})
		id := ann.Say("bob/codex", "A word on the xylophone")
		woken().Want("messages.0.id", id, "messages.0.from", "alice/ann")
		bob.Call("message_inbox", rig.Args{"ack": []string{id}}).Want("acked", "1")
		eve.Call("search", rig.Args{"query": "xylophone"}).Want("hits", "[]")
		bob.Call("search", rig.Args{"query": "xylophone"}).Want("hits.0.id", id)
		eve.Call("message_send", rig.Args{"to": "codex", "text": "Hi"}).Want("to", "bob/codex")
		ann.Call("message_amend", rig.Args{"id": id, "redact": true}).OK()

		task := addTask(ann, rig.Args{"title": "Cross machines", "assignee": "bob/codex"})
		bob.Call("agent_set", rig.Args{"name": "eve"}).Refused("name-taken")
		bob.Call("task_claim", nil).Want("id", task, "holder", "bob/codex")
		finishTask(ann, task).Refused("not-holder")
		bob.Call("task_update", rig.Args{"id": task, "progress": 0}).OK()
		bob.Call("task_complete", rig.Args{"id": task, "summary": "Did", "verification": "Saw", "files": []string{"README.md"}}).Want("files.0.path", "README.md")
		lockPaths(bob, bobs.Path("src/a.go")).OK()
		lockPaths(ann, "src/**").Want("holder", "bob/codex", "code", "lock-conflict")
		bob.Call("lock_release", nil).Want("released", `["src/a.go"]`)
		ann.Call("note_write", rig.Args{"kind": "rule", "name": "Style", "text": "Tabs"}).OK()
		vote := ann.Call("vote_call", rig.Args{"question": "Ship?", "voters": []string{"bob/eve"}}).Get("id")
		eve.Call("vote_cast", rig.Args{"id": vote, "choice": "yes"}).Want("outcome", "decided")
		ann.Call("branch_fork", rig.Args{"name": "side"}).OK()
		bob.Call("agent_set", rig.Args{"branch": "side"}).OK()
		bob.Call("channel_set", rig.Args{"join": "ops"}).Want("branch", "side")
		bob.Call("task_list", nil).Want("tasks.0.status", "done")
		rig.Contains(t, bob.Call("status", nil).WantNo("problems").Get("rules.0.text"), "Tabs")
		bobs.Run("export").Want(0)
		rig.Contains(t, bobs.Read(".ledger-mcp-markdown/branches/side/tasks/index.md"), "Cross machines")
		alice.Run(append([]string{"hub", "check"}, flags...)...).Want(0)
	})
}

func TestTeamCommands(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.Write("docs/a.md", "")
	p.Run("team", "send", "codex", "Hello \x1b[2J there").Want(0, "Sent msg-")
	p.Run("team", "inbox", "--agent", "codex").Want(0, "cli to codex", `Hello \x1b[2J there`)
	first := p.Run("team", "add", "First", "--json").JSON().Get("ids.0")
	p.Run("team", "add", "Second", "--depends-on", first, "--assignee", "codex").Want(0)
	p.Run("team", "add").Want(2, "title")
	p.Run("team", "tasks", "--status", "blocked").Want(0, "Second", "after "+first)
	p.In(p.Path("docs")).Run("team", "lock", "a.md", "*.txt").Want(0, "docs/a.md", "docs/*.txt")
	p.Run("team", "lock", "docs", "--agent", "codex").Want(1, "lock-conflict")
	p.Run("call", "task_claim").Want(0)
	p.Run("status").Want(0, "First", "docs/a.md")
	p.Run("team").Want(0, "Branch main", "claimed", "docs/*.txt", "cli to codex")
	p.Run("team", "unlock").Want(0, "docs/*.txt, docs/a.md")
	p.Run("team", "nonsense").Want(2)
}
