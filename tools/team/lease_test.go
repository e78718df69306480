package team_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"ledger-mcp/internal/dev/rig"
)

// takeWork has a server lock src and claim a new task, whose id it returns.
func takeWork(s *rig.Server) string {
	s.Call("lock_acquire", rig.Args{"paths": []string{"src/"}}).OK()
	s.Call("task_create", rig.Args{"tasks": []rig.Args{{"title": "Build"}}}).OK()
	return s.Call("task_claim", nil).OK().Get("id")
}

// skipGrace moves the ends of the project's servers two minutes back.
func skipGrace(p *rig.Project) {
	for _, file := range rig.Value(filepath.Glob(filepath.Join(p.Store(), "last-seen", "*"))) {
		rig.Must(p.T, os.Chtimes(file, time.Time{}, time.Now().Add(-2*time.Minute)))
	}
}

func lockOn(path string) rig.Args { return rig.Args{"paths": []string{path}} }

func TestAKilledServersWorkGoesToTheNextAgentUnlessItRestarts(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	codex, cursor := p.ServeAll("codex"), p.ServeAll("cursor")
	id := takeWork(codex)
	p.Run("team", "lock", "go.mod").Want(0)
	codex.Kill()
	rig.Contains(t, cursor.Call("task_claim", rig.Args{"id": id}).Refused("already-claimed").Get("hint"), "Its server has ended")

	restarted := p.ServeAll("codex")
	skipGrace(p)
	rig.Contains(t, cursor.Call("lock_acquire", lockOn("src/a.go")).Refused("lock-conflict").Get("hint"), "team unlock --force")
	cursor.Call("task_claim", nil).Refused("no-ready-task")

	restarted.Kill()
	skipGrace(p)
	cursor.Call("lock_acquire", lockOn("src/a.go")).OK()
	cursor.Call("task_claim", nil).Want("id", id, "holder", "cursor")
	cursor.Call("lock_acquire", lockOn("go.mod")).Refused("lock-conflict")
	p.Run("log").Want(0, "Freed, since the server of codex has ended: src/**", id+"  Freed")
	p.Run("check").Want(0)
}

func TestAHubTellsAServerThatLeftFromOneThatFellSilent(t *testing.T) {
	rig.Engines(t, func(t *testing.T, flags ...string) {
		p := rig.New(t)
		bob := p.StartHub(flags...).Join("bob")
		left, silent, asking := bob.ServeAll("codex"), bob.ServeAll("gemini"), p.ServeAll("cursor")
		left.Call("lock_acquire", lockOn("a.go")).OK()
		until := silent.Call("lock_acquire", lockOn("b.go")).OK().Get("expires_at")
		rig.Must(t, left.Close())
		silent.Kill()
		rig.Contains(t, asking.Call("lock_acquire", lockOn("a.go")).Refused("lock-conflict").Get("hint"), "Its server has ended")
		asking.Call("lock_acquire", lockOn("b.go")).Refused("lock-conflict").Want("expires_at", until)
	})
}

func TestAPersonFreesAnyLockOrTask(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	codex, cursor := p.ServeAll("codex"), p.ServeAll("cursor")
	id := takeWork(codex)
	p.Run("team", "unlock", "--force", "--json", "src", id).JSON().Refused("human-required")
	cursor.Call("task_claim", nil).Refused("no-ready-task")

	p.Terminal("team", "unlock", "--force", "src/a.go", id).Expect("Released " + id + ", src/**.")
	cursor.Call("task_claim", nil).Want("id", id)
	cursor.Call("lock_acquire", lockOn("src/a.go")).OK()
	codex.Call("message_inbox", nil).WantLen("messages", 2)
	p.Run("log").Want(0, "A person freed it from codex")
}

func TestALockCoversAFolderThatIsNotMadeYet(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	codex, cursor := p.ServeAll("codex"), p.ServeAll("cursor")
	codex.Call("lock_acquire", rig.Args{"paths": []string{"src/auth", "app/[...slug]", "docs/new.md"}}).OK()
	for _, path := range []string{"src/**/*.go", "src/*/login.go", "app/[...slug]/page.tsx", "app/**/*.css"} {
		cursor.Call("lock_acquire", lockOn(path)).Refused("lock-conflict")
	}
	cursor.Call("lock_acquire", lockOn("docs/**/*.png")).OK()
	codex.Call("lock_release", lockOn("src/auth")).WantLen("released", 1)
}

func TestALandingLeavesAnotherAgentsLockedFileAlone(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	codex, cursor := p.ServeAll("codex"), p.ServeAll("cursor")
	id := codex.Call("ledger_propose", rig.Args{"to": "cursor", "title": "Add", "rationale": "Needed", "diff": rig.AddFile("src/a.go", "package a")}).OK().Get("id")
	cursor.Call("ledger_review", rig.Args{"target": id, "verdict": "approved"}).OK()
	codex.Call("lock_acquire", lockOn("src")).OK()
	for _, dryRun := range []bool{true, false} {
		cursor.Call("ledger_land", rig.Args{"id": id, "dry_run": dryRun}).Refused("lock-conflict", "src/a.go", "codex holds src")
	}
	codex.Call("ledger_land", rig.Args{"id": id}).OK().WantNo("already_applied")
	cursor.Call("ledger_land", rig.Args{"id": id}).Want("already_applied", "true")
}
