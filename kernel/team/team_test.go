package team_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
	"ledger-mcp/kernel/team"
)

// A jot stands for anything that belongs to a branch.
var (
	jots   = state.Table[string]{Name: "jots", Lists: func(string) []state.Place { return []state.Place{{List: "all"}} }}
	jotted = state.Type[string]{Name: "jot.written", Reduce: func(v state.View, e *chain.Event, text string) {
		jots.Put(v, state.Order(e.Seq), text)
	}}
)

func newJournal(t *testing.T) *st.Journal { return st.New(t, team.Events(), []state.Reducer{jotted}) }

func jot(p *st.Process, branch, text string) st.Result[int64] {
	return st.Write(p, func(tx *state.Tx, text string) (int64, error) {
		v, err := team.Enter(tx, branch)
		if err != nil {
			return 0, err
		}
		return jotted.Emit(v, text, state.About{}).Seq, nil
	}, text)
}

func jotsOn(p *st.Process, branch string, paging team.Paging) st.Result[team.Page[string]] {
	return st.Read(p, func(tx *state.Tx, paging team.Paging) (team.Page[string], error) {
		from, err := paging.From(false)
		unlessSkipped := func(text string) (string, int, bool) { return text, len(text), text != "skip" }
		return team.Collect(team.List(jots, tx.Branch(branch), "all", from), paging.Limit, unlessSkipped), err
	}, paging)
}

func fork(p *st.Process, args team.ForkArgs) st.Result[team.Branch] {
	return st.Write(p, team.Fork, team.Command[team.ForkArgs]{Args: args})
}

func set(p *st.Process, args team.SetArgs) st.Result[team.Agent] {
	return st.Write(p, team.Set, team.SetCommand{Args: args})
}

// rename runs agent_set as the tool does: under the name that is asked for.
func rename(p *st.Process, name string) st.Result[team.Agent] {
	was := p.Actor.Agent
	p.Actor.Agent = name
	result := st.Write(p, team.Set, team.SetCommand{Args: team.SetArgs{Name: name}, Was: was})
	if result.Err != nil {
		p.Actor.Agent = was
	}
	return result
}

func arrive(p *st.Process) []string {
	return st.Do(p, func(tx *state.Tx) error { team.MarkOnline(tx); return nil }).Emitted
}

func TestAForkCopiesABranchAsItWasAtAnEvent(t *testing.T) {
	codex := newJournal(t).Agent("codex")
	first := jot(codex, "", "one").OK()
	jot(codex, "", "two").OK()
	st.Equal(t, fork(codex, team.ForkArgs{Name: "early", At: &first}).OK(),
		team.Branch{Name: "early", Parent: "main", At: 2, CreatedBy: "codex", CreatedAt: "2030-01-01T09:00:00.000Z"})
	jot(codex, "early", "three").OK()
	fork(codex, team.ForkArgs{Name: "grandchild", Branch: "early"}).OK()
	fork(codex, team.ForkArgs{Name: "empty", Branch: "early", At: new(int64(0))}).OK()
	jot(codex, "main", "four").OK()

	for branch, want := range map[string][]string{
		"main": {"one", "two", "four"}, "early": {"one", "three"}, "grandchild": {"one", "three"}, "empty": nil,
	} {
		st.Equal(t, jotsOn(codex, branch, team.Paging{}).OK().Items, want)
	}
}

func TestForksThatAreRefused(t *testing.T) {
	codex := newJournal(t).Agent("codex")
	fork(codex, team.ForkArgs{Name: "b"}).OK()
	fork(codex, team.ForkArgs{Name: "b"}).Refused("branch-exists")
	fork(codex, team.ForkArgs{Name: "main"}).Refused("branch-exists")
	fork(codex, team.ForkArgs{Name: "plan b"}).Refused("invalid-argument")
	fork(codex, team.ForkArgs{Name: "c", At: new(int64(2))}).Refused("invalid-argument")
	fork(codex, team.ForkArgs{Name: "c", At: new(int64(-1))}).Refused("invalid-argument")
	st.Equal(t, fork(codex, team.ForkArgs{Name: "c", Branch: "x"}).Refused("unknown-branch").Message, `the conversation has no branch "x"; it has main, b`)
}

func TestSwitchingBranchMovesTheSession(t *testing.T) {
	j := newJournal(t)
	codex := j.Agent("codex")
	sessions := func(branch string) []team.Session {
		return st.Query(codex, func(tx *state.Tx) []team.Session { return team.Sessions(tx, tx.Branch(branch), team.Paging{}).Items })
	}
	st.Equal(t, jot(codex, "", "one").Emitted, []string{"session.started", "jot.written"})
	fork(codex, team.ForkArgs{Name: "b"}).OK()
	st.Equal(t, sessions("b"), nil)

	j.Advance(time.Minute)
	st.Equal(t, set(codex, team.SetArgs{Branch: "b"}).Emitted, []string{"session.interrupted", "agent.branch_assigned", "session.started"})
	st.Equal(t, sessions("main"), []team.Session{
		{ID: "session-1", Agent: "codex", State: "suspended", StartedAt: "2030-01-01T09:00:00.000Z", ChangedAt: "2030-01-01T09:01:00.000Z"},
	})
	st.Equal(t, st.Query(j.Agent("codex"), team.Current), "b")
	st.Equal(t, st.Query(j.Agent("cursor"), team.Current), "main")

	st.Equal(t, set(codex, team.SetArgs{Branch: "main"}).Emitted, []string{"session.interrupted", "agent.branch_assigned", "session.resumed"})
	st.Equal(t, set(codex, team.SetArgs{Branch: "main"}).Emitted, nil)
	set(codex, team.SetArgs{Branch: "x"}).Refused("unknown-branch")
}

func TestTheLastProcessToLeaveCompletesTheSessions(t *testing.T) {
	j := newJournal(t)
	first, second := j.Server("codex"), j.Server("codex")
	leave := func(p *st.Process) []string {
		return st.Do(p, func(tx *state.Tx) error { team.Leave(tx); return nil }).Emitted
	}
	stateOn := func(branch string) string {
		return st.Query(j.Agent("cli"), func(tx *state.Tx) string { return team.Sessions(tx, tx.Branch(branch), team.Paging{}).Items[0].State })
	}
	arrive(first)
	arrive(second)
	fork(first, team.ForkArgs{Name: "b"}).OK()
	jot(first, "", "one").OK()
	jot(first, "b", "two").OK()

	st.Equal(t, leave(first), []string{"agent.status_updated"})
	st.Equal(t, stateOn("main"), "active")
	st.Equal(t, leave(second), []string{"session.completed", "session.completed"})
	st.Equal(t, []string{stateOn("main"), stateOn("b")}, []string{"completed", "completed"})
	first.Exit()
	second.Exit()

	third := j.Server("codex")
	arrive(third)
	st.Equal(t, jot(third, "", "three").Emitted, []string{"session.resumed", "jot.written"})
	third.Vanish()
	st.Equal(t, stateOn("main"), "inactive")
}

func TestANameIsTakenWhileItsProcessLives(t *testing.T) {
	j := newJournal(t)
	first, second := j.Agent("codex"), j.Agent("codex")
	st.Equal(t, arrive(first), []string{"agent.status_updated"})
	st.Equal(t, arrive(first), nil)
	fork(first, team.ForkArgs{Name: "b"}).OK()
	set(first, team.SetArgs{Branch: "b"}).OK()

	st.Equal(t, rename(first, "builder").OK(), team.Agent{Name: "builder", Branch: "b", Online: true})
	rename(second, "builder").Refused("name-taken")
	agents := func(tx *state.Tx) []team.Agent { return team.Agents(tx, tx.Project(), team.Paging{}).Items }
	st.Equal(t, st.Query(second, agents), []team.Agent{{Name: "builder", Branch: "b", Online: true}, {Name: "codex", Branch: "b"}})

	first.Exit()
	st.Equal(t, st.Query(second, agents)[0].Online, false)
	rename(second, "builder").OK()
}

func TestAProfileIsReplacedOrCleared(t *testing.T) {
	codex := newJournal(t).Agent("codex")
	st.Equal(t, set(codex, team.SetArgs{Profile: new("Writes Go")}).OK().Profile, "Writes Go")
	st.Equal(t, set(codex, team.SetArgs{Profile: new("Writes Go")}).Emitted, nil)
	set(codex, team.SetArgs{Profile: new(strings.Repeat("x", 1001))}).Refused("too-large")
	st.Equal(t, set(codex, team.SetArgs{}).OK().Profile, "Writes Go")
	st.Equal(t, set(codex, team.SetArgs{Profile: new("")}).OK().Profile, "")
}

func TestOnAHubABareNameIsOneOfTheMembersOwnAgents(t *testing.T) {
	j := newJournal(t)
	ann := j.Start(state.Actor{Member: "ann", Agent: "cli", Project: "p"})
	arrive(j.Start(state.Actor{Member: "ann", Agent: "codex", Project: "p"}))
	arrive(j.Start(state.Actor{Member: "bob", Agent: "cursor", Project: "p"}))
	for name, want := range map[string]string{"@codex": "ann/codex", "cli": "ann/cli", "bob/cursor": "bob/cursor"} {
		st.Equal(t, st.Read(ann, team.Resolve, name).OK(), want)
	}
	st.Read(ann, team.Resolve, "cursor").Refused("unknown-recipient")
}

func TestALeaseBelongsToItsProcessAndThenToItsName(t *testing.T) {
	j := newJournal(t)
	holder, sameName, other := j.Agent("codex"), j.Agent("codex"), j.Agent("cursor")
	lease := st.Write(holder, func(tx *state.Tx, ttl time.Duration) (team.Lease, error) { return team.NewLease(tx, ttl), nil }, time.Hour).OK()
	mine := func() []bool {
		return []bool{st.Query(holder, lease.Mine), st.Query(sameName, lease.Mine), st.Query(other, lease.Mine)}
	}
	st.Equal(t, mine(), []bool{true, false, false})
	st.Equal(t, []string{st.Query(holder, lease.Who), st.Query(sameName, lease.Who), st.Query(other, lease.Who)},
		[]string{"this process (codex)", "another process named codex", "codex"})

	holder.Actor.Agent = "builder"
	st.Equal(t, mine(), []bool{true, false, false})
	holder.Exit()
	st.Equal(t, mine()[1:], []bool{true, false})

	j.Advance(time.Hour - time.Millisecond)
	st.Equal(t, st.Query(other, lease.Live), true)
	j.Advance(time.Millisecond)
	st.Equal(t, st.Query(other, lease.Live), false)
}

func TestPagesAreBoundedInItemsRecordsAndText(t *testing.T) {
	for _, c := range []struct {
		text         string
		count, limit int
		want         []int // the length of each page
	}{
		{"a", 45, 0, []int{20, 20, 5}},
		{"a", 201, 1000, []int{200, 1}},
		{"skip", 501, 0, []int{0, 0}},
		{strings.Repeat("x", 100_000), 4, 0, []int{3, 1}},
	} {
		codex := newJournal(t).Agent("codex")
		for range c.count {
			jot(codex, "", c.text).OK()
		}
		var lengths []int
		for paging := (team.Paging{Limit: c.limit}); lengths == nil || paging.Cursor != ""; {
			page := jotsOn(codex, "main", paging).OK()
			lengths, paging.Cursor = append(lengths, len(page.Items)), page.Next
		}
		st.Equal(t, lengths, c.want)
	}
	jotsOn(newJournal(t).Person(), "main", team.Paging{Cursor: "12"}).Refused("invalid-argument")
}

func TestTextIsMeasuredAsAResultShowsIt(t *testing.T) {
	for text, want := range map[string]string{"12345": "", "123456": "too-large", `"""`: "too-large", "\x1b1": "too-large", "\t\n": "invalid-argument"} {
		if err := team.Required("title", text, 5); want == "" && err != nil || want != "" && !fault.Is(err, want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestATimeHasADefaultAndALimit(t *testing.T) {
	for millis, want := range map[int64]string{
		0: "30m0s <nil>", 1500: "1.5s <nil>", 86_400_000: "24h0m0s <nil>",
		86_400_001: "0s ttl: the longest is 24 hours", -1: "0s ttl: the longest is 24 hours",
	} {
		st.Equal(t, fmt.Sprint(team.Command[string]{Millis: millis}.Duration("ttl", team.DefaultTTL, team.MaxTTL)), want)
	}
}

func TestAnIDHasOneSpelling(t *testing.T) {
	for id, want := range map[string]int64{"msg-42": 42, "msg-042": 0, "msg-+42": 0, "msg--1": 0, "task-42": 0, "42": 0, "": 0} {
		st.Equal(t, team.Kind("msg").Seq(id), want)
	}
	st.Equal(t, team.Kind("msg").Key("msg-42"), "000000000042")
}
