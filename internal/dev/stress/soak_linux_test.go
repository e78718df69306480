package stress

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

var soakFor = flag.Duration("soak", 4*time.Second, "how long the soak test runs")

// A worker is one agent. If it is mortal, its server is killed again and again.
type worker struct {
	*rig.Project
	name   string
	mortal bool
	random *rand.Rand
	server *probe.Client
	life   context.Context // ends just before the server is killed

	jobs, calls, kills int
	kept               []string // ids whose events the server said were stored
	memory, handles    []int    // after each job
}

func TestSoak(t *testing.T) {
	rig.Long(t)
	p := claimsProject(t)
	p.Commit()
	catalogue := p.In(rig.Module()).Read("kernel/skill/testdata/acme.json")
	p.In(p.Home).Write(".ledger-mcp/skills/catalogues/acme.json", catalogue)
	var workers []*worker
	var working sync.WaitGroup
	for i := range 8 {
		w := &worker{Project: p, name: fmt.Sprint("agent", i), mortal: i%2 == 1, random: rand.New(rand.NewPCG(1, uint64(i)))}
		workers = append(workers, w)
		p.Run("status", "--agent", w.name).Want(0)
	}
	end := time.Now().Add(*soakFor)
	for _, w := range workers {
		working.Go(func() {
			for !t.Failed() && (time.Now().Before(end) || w.jobs < 2*len(jobs)) {
				w.live(end)
			}
		})
	}
	working.Wait()

	// Listing entries and replaying claims take memory in step with their number,
	// so a leak is what a survivor holds beyond a new server on the same project.
	fresh := &worker{Project: p, name: "newcomer", random: rand.New(rand.NewPCG(2, 0))}
	fresh.live(time.Now().Add(*soakFor / 20))
	needed := fresh.lateMemory()
	t.Logf("a new server: %d KiB of memory", needed)

	t.Log(p.Run("check").Want(0).Stdout)
	p.Run("list").Want(0)
	p.Run("claim", "status").Want(0)
	logged := map[string]bool{}
	for line := range strings.Lines(p.Run("log", "--json", "--limit", "0").Want(0).Stdout) {
		logged[rig.JSON{T: t, Raw: []byte(line)}.Get("correlation_id")] = true
	}
	for _, w := range workers {
		t.Logf("%s: %d calls, %d kills", w.name, w.calls, w.kills)
		if lost := slices.DeleteFunc(w.kept, func(id string) bool { return logged[id] }); len(lost) > 0 {
			t.Errorf("%s was told that these were stored: %q", w.name, lost)
		}
		if !w.mortal {
			w.wantFlat("file handles", w.handles, 8)
		}
		if !w.mortal && !rig.Racing() {
			// The slack is for the databases' caches of pages, which fill up to their bounds.
			if t.Logf("%s: %d KiB of memory", w.name, w.lateMemory()); w.lateMemory() > needed+8<<10 {
				t.Errorf("%s holds more than 8 MiB beyond a new server", w.name)
			}
		}
	}
}

// live starts a server, and works until it is killed or the time is up.
func (w *worker) live(end time.Time) {
	cmd := w.Command("serve", "--toolsets", "all", "--agent", w.name)
	cmd.Stderr = os.Stderr
	server, err := probe.Start(w.T.Context(), cmd, probe.Options{Name: "vscode", Form: rig.Answering(rig.Args{"decision": "go"})})
	if err != nil {
		w.T.Error(err)
		return
	}
	defer server.Kill()
	life, die := context.WithCancel(context.Background())
	defer die()
	w.server, w.life = server, life
	if w.mortal {
		killer := time.AfterFunc(time.Duration(w.random.Int64N(int64(time.Second))), func() { die(); _ = cmd.Process.Kill() })
		defer killer.Stop()
	}
	for life.Err() == nil && !w.T.Failed() && (time.Now().Before(end) || w.jobs < 2*len(jobs)) {
		// Every job comes once before chance takes over, so that the first samples are of a warm server.
		job := w.jobs
		if w.jobs++; job >= len(jobs) {
			job = w.random.IntN(len(jobs))
		}
		jobs[job](w, fmt.Sprintf("%s-%d", w.name, w.jobs))
		w.sample()
	}
	if life.Err() != nil {
		w.kills++
	}
}

// call runs a tool, which may refuse only with the given codes. After a kill it returns nothing.
func (w *worker) call(tool string, args rig.Args, codes ...string) rig.JSON {
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	defer cancel()
	result, err := w.server.Call(ctx, tool, probe.Encode(args))
	if err != nil {
		if w.life.Err() == nil {
			w.T.Errorf("%s: %s: %v", w.name, tool, err)
		}
		return rig.JSON{T: w.T}
	}
	w.calls++
	j := rig.JSON{T: w.T, Raw: result.Structured}
	if result.IsError && !slices.Contains(codes, j.Get("code")) {
		w.T.Errorf("%s: %s %v: %s", w.name, tool, args, j.Raw)
	}
	return j
}

// keep notes an id that the log must hold at the end.
func (w *worker) keep(id string) string {
	if id != "" {
		w.kept = append(w.kept, id)
	}
	return id
}

func (w *worker) sample() {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.server.PID()))
	_, anonymous, _ := strings.Cut(string(status), "RssAnon:")
	var size int
	if _, err := fmt.Sscan(anonymous, &size); err != nil && !w.mortal {
		w.T.Errorf("%s has no size: %v", w.name, err)
	}
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", w.server.PID()))
	w.memory, w.handles = append(w.memory, size), append(w.handles, len(open))
}

// wantFlat compares the medians of the second and the last quarter of the samples.
func (w *worker) wantFlat(what string, samples []int, slack int) {
	if len(samples) < 4 {
		return // the test has failed already
	}
	var medians [4]int
	for i := range medians {
		quarter := slices.Sorted(slices.Values(samples[i*len(samples)/4 : (i+1)*len(samples)/4]))
		medians[i] = quarter[len(quarter)/2]
	}
	w.T.Logf("%s: %s by quarter: %v", w.name, what, medians)
	if medians[3] > medians[1]+slack {
		w.T.Errorf("%s grew from %d to %d %s", w.name, medians[1], medians[3], what)
	}
}

// lateMemory is the median of the last quarter of the samples.
func (w *worker) lateMemory() int {
	late := slices.Sorted(slices.Values(w.memory[len(w.memory)*3/4:]))
	if len(late) == 0 {
		return 0 // the test has failed already
	}
	return late[len(late)/2]
}

func (w *worker) someone() string { return fmt.Sprint("agent", w.random.IntN(8)) }

// jobs cover every toolset. Each gets a name that no other has had.
var jobs = []func(w *worker, name string){
	func(w *worker, _ string) {
		w.call("status", nil)
		w.call("search", rig.Args{"query": "retry"})
		w.call("skill_search", rig.Args{"query": "retry"})
		w.call("recall", rig.Args{"what": "wip"})
	},
	func(w *worker, name string) {
		diff := "--- /dev/null\n+++ b/landed/" + name + "\n@@ -0,0 +1 @@\n+retry\n"
		id := w.keep(w.call("ledger_propose", rig.Args{"to": "app", "title": name, "rationale": "Retry once.", "diff": diff}).Get("id"))
		w.call("ledger_review", rig.Args{"target": id, "verdict": "approved"})
		w.call("ledger_land", rig.Args{"id": id})
		w.call("ledger_list", nil)
	},
	func(w *worker, name string) {
		w.keep(w.call("ask", rig.Args{"question": "Retry " + name + "?"}).Get("id"))
	},
	func(w *worker, name string) {
		w.keep(w.call("handoff_send", rig.Args{"type": "share", "to": w.someone(), "title": name, "summary": "Retry.", "finding": "It works."}).Get("id"))
		if id := w.call("handoff_inbox", nil).Get("packets.0.id"); id != "" {
			w.call("handoff_open", rig.Args{"id": id})
			w.call("handoff_close", rig.Args{"id": id, "outcome": "archived"})
		}
	},
	func(w *worker, name string) {
		claim := rig.Args{"id": name, "statement": "Retries end.", "regime": "r", "level": "l", "hypotheses": []string{}, "dependencies": []string{}}
		w.call("claim_record", rig.Args{"proposals": []rig.Args{{"type": "claim", "actor": w.name, "payload": claim}}})
		w.call("claim_status", rig.Args{"claim": name})
	},
	func(w *worker, name string) {
		id := w.keep(w.call("message_send", rig.Args{"to": w.someone(), "text": "Retry " + name}).Get("id"))
		if w.random.IntN(10) == 0 {
			w.call("message_amend", rig.Args{"id": id, "redact": true})
		}
		for _, message := range w.call("message_inbox", rig.Args{"wait": 0.01}).At("messages").Items() {
			w.call("message_inbox", rig.Args{"ack": []string{message.Get("id")}})
		}
	},
	func(w *worker, name string) {
		w.keep(w.call("task_create", rig.Args{"tasks": []rig.Args{{"title": name}}}).Get("ids.0"))
		if id := w.call("task_claim", nil).Get("id"); id != "" {
			w.call("task_complete", rig.Args{"id": id, "summary": "Done.", "verification": "Ran it.", "files": []string{"README.md"}})
		}
		w.call("task_list", nil)
	},
	func(w *worker, name string) {
		w.call("lock_acquire", rig.Args{"paths": []string{"src/" + w.someone() + "/**"}, "ttl": "2s", "wait": 0.01}, "lock-conflict")
		w.call("note_write", rig.Args{"kind": "kb", "name": name, "text": "Retry twice."})
		w.call("lock_release", nil)
	},
	func(w *worker, name string) {
		id := w.keep(w.call("vote_call", rig.Args{"question": name, "voters": []string{w.name}, "options": []string{"a", "b"}}).Get("id"))
		w.call("vote_cast", rig.Args{"id": id, "choice": "a"})
	},
}
