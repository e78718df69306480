package ledger_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

// newMirror returns an empty repository, which each of the projects mirrors to.
func newMirror(name string, projects ...*rig.Project) *rig.Project {
	mirror := projects[0].In(projects[0].T.TempDir())
	mirror.Git("init", "-q", "--bare", "-b", "main")
	for _, p := range projects {
		p.Run("remote", "add", name, mirror.Dir).Want(0)
	}
	return mirror
}

func TestEightClonesConverge(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	const clones, each = 8, 3
	var projects []*rig.Project
	for range clones {
		projects = append(projects, rig.New(t))
	}
	mirror := newMirror("team", projects...)
	var servers []*rig.Server
	for i, p := range projects {
		servers = append(servers, p.Serve("codex"))
		for n := range each {
			servers[i].ProposeTo("team", fmt.Sprint(i, " ", n))
		}
	}
	for range 2 {
		var wg sync.WaitGroup
		for _, s := range servers {
			wg.Go(func() {
				if result := s.Call("ledger_sync", nil); result.Get("ok") != "true" {
					t.Error(result)
				}
			})
		}
		wg.Wait()
	}
	for _, s := range servers {
		s.Call("ledger_list", nil).Want("allOk", "true", "count", fmt.Sprint(clones*each))
	}
	if files := strings.Fields(mirror.Git("ls-tree", "-r", "--name-only", "main")); len(files) != clones*each {
		t.Fatalf("the mirror has %v", files)
	}
}

func TestWhatASyncSends(t *testing.T) {
	t.Parallel()
	alice, bob := rig.New(t), rig.New(t)
	bob.Git("config", "user.email", "bob@example.com")
	a, b := alice.Serve("claude-code"), bob.Serve("codex")
	var local string
	alice.Serve("codex", "--agent", "tester").Call("status", nil).OK()
	for _, to := range []string{"tester", "codex", "any", "Human", "alice/human", "alice/project/reviewer"} {
		local = a.ProposeTo(to, "Stays here").Get("id")
	}
	alice.Serve("codex").Call("ledger_review", rig.Args{"target": local, "verdict": "approved", "to": "elsewhere"}).OK()
	a.Call("ledger_sync", nil).OK()
	id := a.ProposeTo("bob", "Goes out").Get("id")
	alice.Run("sync").Want(1, "ledger-unsent", id)

	alice.Run("remote", "add", "down", filepath.Join(alice.Home, "absent.git")).Want(0)
	newMirror("team", alice, bob)
	a.Call("ledger_sync", nil).Refused("ledger-mirror-failed", "down").Want("mirrors.0.ok", "false", "mirrors.1.sent", `["`+id+`"]`)
	alice.Run("remote", "remove", "down").Want(0)
	alice.Run("remote", "list", "--json").JSON().Want("remotes.0.name", "team").WantLen("remotes", 1)

	b.Call("ledger_sync", nil).Want("mirrors.0.received", `["`+id+`"]`)
	b.Call("search", rig.Args{"query": "goes out"}).Want("hits.0.id", id)
	b.Call("ledger_review", rig.Args{"target": id, "verdict": "approved", "to": "codex"}).OK()
	bob.Run("sync").Want(0, "sent 1")
	a.Call("ledger_sync", nil).OK()
	a.Call("ledger_show", rig.Args{"id": id}).Want("resolution", "approved")
	if status := alice.Git("status", "--porcelain"); status != "" {
		t.Fatal(status)
	}
}

func TestAMirrorCannotTakeBackARejection(t *testing.T) {
	t.Parallel()
	alice, bob := rig.New(t), rig.New(t)
	bob.Git("config", "user.email", "bob@example.com")
	mirror := newMirror("team", alice, bob)
	a, b := alice.Serve("claude-code"), bob.Serve("codex")
	id := a.ProposeTo("bob", "Doubtful").Get("id")
	a.Call("ledger_sync", nil).OK()
	b.Call("ledger_sync", nil).OK()
	rejection := b.Call("ledger_review", rig.Args{"target": id, "verdict": "rejected"}).Get("id")
	b.Call("ledger_sync", nil).OK()
	a.Call("ledger_sync", nil).OK()

	vandal := alice.Sibling("vandal")
	vandal.Git("fetch", "-q", mirror.Dir, "main")
	vandal.Git("reset", "-q", "--hard", "FETCH_HEAD")
	vandal.Git("rm", "-q", "ledger/"+rejection+".json")
	vandal.Commit()
	vandal.Git("push", "-q", mirror.Dir, "main")
	a.Call("ledger_sync", nil).Refused("ledger-mirror-lost-entry", rejection).Want("mirrors.0.dropped.0", rejection)
	a.Call("ledger_sync", nil).Want("ok", "true", "mirrors.0.dropped.0", rejection)
	a.Call("ledger_list", nil).Want("allOk", "true", "resolution.rejected", "1")

	altered := strings.Replace(vandal.Read("ledger/"+id+".json"), "retitled", "vandalised", 1)
	vandal.Write("ledger/"+id+".json", altered)
	vandal.Write("ledger/junk.json", "{")
	vandal.Commit()
	vandal.Git("push", "-q", mirror.Dir, "main")
	invalid := a.Call("ledger_sync", nil).Want("ok", "false", "mirrors.0.altered.0", id).At("mirrors.0.invalid").Items()
	a.Call("ledger_apply", rig.Args{"id": id}).Want("diff", rig.Retitle)
	a.Call("ledger_land", rig.Args{"id": id, "wait": 0}).Refused("ledger-inbox-unverified", id+".2.json")
	for _, file := range invalid {
		alice.Run("quarantine", file.String()).Want(0)
	}
	a.Call("ledger_sync", nil).OK()
	a.Call("ledger_list", nil).Want("allOk", "true")
}
