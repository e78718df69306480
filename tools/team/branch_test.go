package team_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func TestAForkHoldsNothingLater(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	ann, bob := teammate(p, "ann"), teammate(p, "bob")
	early := addTask(ann, rig.Args{"title": "Early aardvark"})
	point := ann.Call("message_send", rig.Args{"to": "bob", "text": "Here"})
	late := addTask(ann, rig.Args{"title": "Late aardvark"})
	bob.Call("message_inbox", rig.Args{"ack": []string{point.Get("id")}}).OK()
	lockPaths(ann, "a").OK()
	ann.Call("branch_fork", rig.Args{"name": "past", "at": point.At("seq").Raw}).Want("parent", "main")
	writesNothing(p, func() {
		ann.Call("branch_fork", rig.Args{"name": "past"}).Refused("branch-exists")
		ann.Call("branch_fork", rig.Args{"name": "future", "at": 9999}).Refused("invalid-argument", "at")
		ann.Call("branch_fork", rig.Args{"name": "../up"}).Refused("invalid-argument", "name")
		bob.Call("agent_set", rig.Args{"branch": "nowhere"}).Refused("unknown-branch", "past")
	})

	bob.Call("agent_set", rig.Args{"branch": "past"}).Want("branch", "past", "waiting.messages", "1")
	bob.Kill()
	bob = teammate(p, "bob")
	wantSame(t, column(bob.Call("task_list", nil).At("tasks"), "id"), early)
	wantSame(t, column(bob.Call("search", rig.Args{"query": "aardvark"}).At("hits"), "id"), early)
	bob.Call("task_claim", rig.Args{"id": late}).Refused("not-found", "past")
	lockPaths(bob, "a").Refused("lock-conflict")
	bob.Call("agent_set", rig.Args{"branch": "main"}).WantNo("waiting")
	var sessions []string
	for line := range strings.Lines(p.Run("log", "--json", "--type", "session", "--actor", "bob").Stdout) {
		e := rig.JSON{T: t, Raw: []byte(line)}
		sessions = append(sessions, e.Get("branch_id")+" "+e.Get("type"))
	}
	wantSame(t, sessions, "main session.started", "main session.interrupted", "past session.started", "past session.interrupted", "main session.resumed")
}

// simulation gives random commands to three agents, and remembers each branch as it was after each.
type simulation struct {
	*rand.Rand
	agents map[string]*rig.Server
	ids    map[string][]string // by kind, from any branch
	now    map[string]string   // each branch's state
	past   []moment
}

type moment struct {
	branch, state string
	seq           int64
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (s *simulation) name() string { return oneOf(s.Rand, "ann", "bob", "eve") }

// id favours the newest, which are the likeliest to be unfinished.
func (s *simulation) id(kind string) string {
	ids := append([]string{kind + "-0"}, s.ids[kind]...)
	return oneOf(s.Rand, ids[max(len(ids)-3, 0):]...)
}

func (s *simulation) command() (tool string, args rig.Args) {
	text := fmt.Sprint("text ", s.IntN(1000))
	type command struct {
		tool string
		args rig.Args
	}
	c := oneOf(s.Rand,
		command{"message_send", rig.Args{"to": oneOf(s.Rand, s.name(), "#general", "#ops"), "text": text}},
		command{"message_send", rig.Args{"reply_to": s.id("msg"), "text": text}},
		command{"message_inbox", rig.Args{"ack": []string{s.id("msg")}}},
		command{"message_amend", rig.Args{"id": s.id("msg"), "text": text}},
		command{"channel_set", rig.Args{oneOf(s.Rand, "join", "leave"): "ops"}},
		command{"channel_set", oneOf(s.Rand, rig.Args{"mode": "group"}, rig.Args{"mode": "managed", "phase": text}, rig.Args{"floor": s.name()})},
		command{"task_create", rig.Args{"tasks": []rig.Args{{"title": text, "depends_on": []string{s.id("task")}}}}},
		command{"task_create", rig.Args{"workflow": text, "tasks": []rig.Args{{"title": "A"}, {"title": "B", "assignee": s.name(), "depends_on": []string{"A"}}}}},
		command{"task_claim", rig.Args{}},
		command{"task_complete", rig.Args{"id": s.id("held"), "summary": text, "verification": text}},
		command{"task_complete", rig.Args{"id": s.id("held"), "summary": text, "verification": text, "files": []string{"README.md"}}},
		command{"task_update", rig.Args{"id": s.id("held"), "progress": s.IntN(100), "note": text, "action": oneOf(s.Rand, "renew", "release", "cancel")}},
		command{"task_update", rig.Args{"id": s.id("task"), "assignee": s.name()}},
		command{"task_update", rig.Args{"id": s.id("flow"), "action": oneOf(s.Rand, "pause", "resume", "resume", "stop")}},
		command{"note_write", rig.Args{"kind": oneOf(s.Rand, "kb", "decision", "rule", "workspace"), "name": "N", "text": text, "version": s.IntN(2)}},
		command{"vote_call", rig.Args{"question": text, "voters": []string{s.name(), s.name()}}},
		command{"vote_cast", rig.Args{"id": s.id("vote"), "choice": oneOf(s.Rand, "yes", "no")}},
	)
	return c.tool, c.args
}

func (s *simulation) remember(tool string, result rig.JSON) {
	for _, id := range []string{result.Get("id"), result.Get("ids.0"), result.Get("ids.1"), result.Get("workflow")} {
		if kind, _, _ := strings.Cut(id, "-"); !slices.Contains(s.ids[kind], id) {
			s.ids[kind] = append(s.ids[kind], id)
		}
	}
	if tool == "task_claim" {
		s.ids["held"] = append(s.ids["held"], result.Get("id"))
	}
}

// state is all that the agents can read of a branch.
func (s *simulation) state(branch string) string {
	var state strings.Builder
	read := func(agent, tool string, args rig.Args, paths ...string) {
		args["branch"] = branch
		result := s.agents[agent].Call(tool, args)
		for _, path := range paths {
			state.WriteString(result.Get(path) + "\n")
		}
	}
	for _, agent := range []string{"ann", "bob", "eve"} {
		read(agent, "message_inbox", rig.Args{"limit": 200}, "messages")
		read(agent, "channel_set", rig.Args{}, "mode", "manager", "floor", "phase", "joined")
	}
	for _, channel := range []string{"#general", "#ops", "bob", "eve"} {
		read("ann", "message_inbox", rig.Args{"channel": channel, "limit": 200}, "messages")
	}
	read("ann", "task_list", rig.Args{"limit": 200}, "tasks")
	read("ann", "note_read", rig.Args{"limit": 200}, "notes")
	for _, id := range s.ids["vote"] {
		if vote := s.agents["ann"].Call("vote_cast", rig.Args{"id": id, "branch": branch}); vote.Get("ok") == "true" {
			state.WriteString(id + vote.Get("tally") + vote.Get("outcome"))
		}
	}
	return state.String()
}

func (s *simulation) wantUnchanged(t *testing.T, after string) {
	t.Helper()
	for branch, want := range s.now {
		if got := s.state(branch); got != want {
			t.Fatalf("after %s, branch %s is\n%s\nand should be\n%s", after, branch, got, want)
		}
	}
}

func TestRandomCommands(t *testing.T) {
	for seed := range uint64(rig.Rounds(1, 3)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			simulate(t, seed)
		})
	}
}

func simulate(t *testing.T, seed uint64) {
	p := rig.New(t)
	s := &simulation{Rand: rand.New(rand.NewPCG(seed, 7)), agents: map[string]*rig.Server{}, ids: map[string][]string{}, now: map[string]string{}}
	for _, name := range []string{"ann", "bob", "eve"} {
		s.agents[name] = teammate(p, name)
	}
	s.now["main"] = s.state("main")
	for step := range 4 {
		for range 25 {
			branch, agent := oneOf(s.Rand, slices.Sorted(maps.Keys(s.now))...), s.agents[s.name()]
			for range 3 {
				tool, args := s.command()
				args["branch"] = branch
				if result := agent.Call(tool, args); result.Get("ok") == "true" {
					s.remember(tool, result)
				} else if code := result.Get("code"); code == "internal-error" || code == "store-unavailable" {
					t.Fatal(result)
				}
			}
			if s.IntN(4) == 0 {
				s.now[branch] = s.state(branch)
				s.wantUnchanged(t, "writes on "+branch)
				var seq int64
				_, _ = fmt.Sscan(p.Run("log", "--json", "--limit", "1").JSON().Get("seq"), &seq)
				s.past = append(s.past, moment{branch, s.now[branch], seq})
			} else {
				s.now[branch] = s.state(branch)
			}
		}
		fork, from := fmt.Sprint("fork-", step), oneOf(s.Rand, s.past[len(s.past)/2:]...)
		s.agents["ann"].Call("branch_fork", rig.Args{"name": fork, "branch": from.branch, "at": from.seq}).OK()
		s.now[fork] = from.state
		s.wantUnchanged(t, "forking "+from.branch)
	}
	for i, from := range s.past {
		fork := fmt.Sprint("moment-", i)
		s.agents["ann"].Call("branch_fork", rig.Args{"name": fork, "branch": from.branch, "at": from.seq}).OK()
		s.now[fork] = from.state
	}
	s.wantUnchanged(t, "forking at every moment")
	p.Run("check").Want(0, "equal a replay")
	p.Run("rebuild").Want(0)
	s.wantUnchanged(t, "a rebuild")
	for _, kind := range []string{"msg", "task", "held", "flow", "note", "vote"} {
		if len(s.ids[kind]) == 0 {
			t.Errorf("the run made no %s", kind)
		}
	}
}
