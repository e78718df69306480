package stress

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

// A loopAgent works in a worktree of its own, through a server that may be killed at any time.
type loopAgent struct {
	*rig.Project
	clone   *clone
	client  string
	changes int

	mu     sync.Mutex
	server *probe.Client // nil once it is killed
}

// sharedLines are those of the file that both of a clone's agents edit, and to which their person adds.
func sharedLines() (lines []string) {
	for i := range 30 {
		lines = append(lines, fmt.Sprintf("line %d\n", i))
	}
	return lines
}

func (a *loopAgent) kill() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.server != nil {
		a.server.Kill()
		a.server = nil
	}
}

func (a *loopAgent) running() *probe.Client {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.server == nil {
		cmd := a.Command("serve")
		cmd.Stderr = os.Stderr
		a.server = rig.Value(probe.Start(context.Background(), cmd, probe.Options{Name: a.client}))
	}
	return a.server
}

// call runs a tool, and again after each kill. It may refuse only with the given codes.
func (a *loopAgent) call(tool string, args rig.Args, codes ...string) rig.JSON {
	for {
		server := a.running()
		ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
		result, err := server.Call(ctx, tool, probe.Encode(args))
		cancel()
		if err != nil && server != a.running() {
			continue
		} else if err != nil {
			a.T.Errorf("%s: %v", tool, err)
			return rig.JSON{T: a.T}
		}
		j := rig.JSON{T: a.T, Raw: result.Structured}
		if result.IsError {
			a.clone.count(j.Get("code"))
		}
		if result.IsError && !slices.Contains(codes, j.Get("code")) {
			a.T.Errorf("%s's %s: %s %v: %s", a.clone.user, a.client, tool, args, j.Raw)
		}
		return j
	}
}

// mint returns the id of a new entry, which must outlast the simulation.
func (a *loopAgent) mint(tool string, args rig.Args) string {
	id := a.call(tool, args).Get("id")
	a.clone.note(func() { a.clone.entries = append(a.clone.entries, id) })
	return id
}

func (a *loopAgent) sync() {
	a.call("ledger_sync", nil, "ledger-mirror-failed", "ledger-mirror-lost-entry")
}

// makeChange takes one change through review, by the clone's other agent or one in the other clone.
func (a *loopAgent) makeChange(r *rand.Rand, neighbour, teammate *loopAgent) {
	a.changes++
	name := fmt.Sprintf("%s/%s-%d", a.clone.user, a.client, a.changes)
	a.Git("checkout", "-q", "--force", "--detach", "main")
	a.Git("clean", "-fdq")
	lines := strings.SplitAfter(a.Read(a.clone.user+"/shared"), "\n")
	lines[r.IntN(20)] = name + "\n"
	a.Write(a.clone.user+"/shared", strings.Join(lines, ""))

	reviewer, to := neighbour, neighbour.client
	if r.IntN(4) == 0 {
		reviewer, to = teammate, teammate.clone.user
	}
	for round, id := 1, ""; !a.T.Failed(); round++ {
		title, buggy := fmt.Sprintf("%s, round %d.", name, round), r.IntN(5) == 0
		a.Write(name, map[bool]string{true: "BUG ", false: "fine "}[buggy]+fmt.Sprintln(round))
		args := rig.Args{"to": to, "title": title, "rationale": "Needed.", "git_diff": "worktree", "new_files": []string{name}}
		if id != "" {
			args["revises"] = id
		}
		if reviewer == neighbour {
			a.clone.note(func() { a.clone.private[title] = true })
		}
		id = a.mint("ledger_propose", args)
		verdict := []string{"rejected", "approved", "approved"}[r.IntN(3)]
		switch {
		case r.IntN(10) == 0 || !a.getReview(reviewer, id, verdict, name+":1: Look again."):
			a.call("ledger_withdraw", rig.Args{"id": id})
			return
		case verdict == "rejected":
			a.call("ledger_land", rig.Args{"id": id, "commit": true, "wait": 100}, "policy-unmet", "ledger-drift").Want("ok", "false")
		case a.land(r, id, buggy):
			return
		}
	}
}

// getReview reports whether the verdict came. Across the mirror it may not.
func (a *loopAgent) getReview(reviewer *loopAgent, id, verdict, finding string) bool {
	remote := reviewer.clone != a.clone
	reaches := func(from, to *loopAgent, id string) bool {
		for range 3 {
			if remote {
				from.sync()
				to.sync()
			}
			if to.call("ledger_show", rig.Args{"id": id}, "not-found").Get("ok") == "true" {
				return true
			}
		}
		return false
	}
	return reaches(a, reviewer, id) && reaches(reviewer, a, reviewer.mint("ledger_review", rig.Args{"target": id, "verdict": verdict, "findings": []string{finding}}))
}

// land reports whether the change is over: committed, or given up because it conflicts. A bug must fail the check.
func (a *loopAgent) land(r *rand.Rand, id string, buggy bool) (over bool) {
	codes := []string{"ledger-drift", "checkout-conflict", "checkout-busy", "file-changed"}
	if buggy {
		codes = append(codes, "check-failed")
	}
	if r.IntN(2) == 0 {
		a.call("ledger_check", rig.Args{"id": id, "wait": 100}, codes...)
	}
	result := a.call("ledger_land", rig.Args{"id": id, "commit": true, "wait": 100}, codes...)
	if commit := result.Get("commit"); commit != "" {
		a.clone.note(func() { a.clone.commits = append(a.clone.commits, commit) })
		a.clone.count("landed")
		a.sync()
	}
	return result.Get("code") != "check-failed"
}
