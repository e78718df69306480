package vote_test

import (
	"strings"
	"testing"
	"time"

	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/talk"
	"ledger-mcp/kernel/team/vote"
)

var voters = []string{"codex", "cursor", "gemini"}

// setUp has the agent cli call a vote of the three voters.
func setUp(t *testing.T, options ...string) (j *st.Journal, caller *st.Process, id string) {
	j = st.New(t, team.Events(), talk.Events(), vote.Events())
	caller = j.Agent("cli")
	return j, caller, call(caller, vote.CallArgs{Question: "Ship?", Options: options, Voters: voters}).OK().ID
}

func call(p *st.Process, args vote.CallArgs) st.Result[vote.Called] {
	return st.Write(p, vote.Call, team.Command[vote.CallArgs]{Args: args})
}

func cast(p *st.Process, id, choice string) st.Result[struct{}] {
	return st.Write(p, vote.Cast, team.Command[vote.CastArgs]{Args: vote.CastArgs{ID: id, Choice: choice}})
}

func get(p *st.Process, id string) st.Result[vote.Vote] {
	return st.Read(p, vote.Get, team.Command[vote.CastArgs]{Args: vote.CastArgs{ID: id}})
}

func notices(p *st.Process) (texts []string) {
	for _, m := range st.Read(p, talk.Read, team.Command[talk.ReadArgs]{}).OK().Items {
		texts = append(texts, m.Text)
	}
	return texts
}

func askedCount(tx *state.Tx) int {
	asked, _ := vote.Asked(tx, tx.Branch("main"), 10)
	return len(asked)
}

func TestAVoteClosesWhenAllHaveVoted(t *testing.T) {
	j, caller, id := setUp(t)
	codex, cursor, gemini := j.Agent("codex"), j.Agent("cursor"), j.Agent("gemini")
	st.Equal(t, notices(codex), []string{"Vote in vote-2 by 2030-01-01T09:30:00.000Z. vote_cast with only the id shows the question."})
	cast(codex, id, " YES ").OK()
	cast(cursor, id, "no").OK()
	st.Equal(t, []int{st.Query(codex, askedCount), st.Query(gemini, askedCount)}, []int{0, 1})
	open := get(caller, id)
	st.Equal(t, []string{open.OK().Status, open.OK().Outcome, string(open.Recheck)}, []string{"open", "", "2030-01-01T09:30:00.000Z"})
	st.Equal(t, open.OK().Silent, []string{"gemini"})

	cast(gemini, id, "yes").OK()
	closed := get(caller, id)
	st.Equal(t, closed.OK(), vote.Vote{
		ID: "vote-2", Question: "Ship?", CalledBy: "cli", Deadline: "2030-01-01T09:30:00.000Z", Status: "closed", Outcome: "decided", Winner: "yes",
		Tally: []vote.Count{{Option: "yes", Votes: 2, Voters: []string{"codex", "gemini"}}, {Option: "no", Votes: 1, Voters: []string{"cursor"}}},
	})
	st.Equal(t, []bool{open.Unsettled, closed.Unsettled}, []bool{true, false})
	st.Equal(t, notices(caller), []string{"vote-2 has closed: decided. vote_cast with only the id shows the count."})
}

func TestOutcomesAtTheDeadline(t *testing.T) {
	for ballots, want := range map[string]string{"": "no-votes ", "b": "decided b", "a c": "tie ", "a b c": "tie ", "c a c": "decided c"} {
		j, caller, id := setUp(t, "a", "b", "c")
		for i, choice := range strings.Fields(ballots) {
			cast(j.Agent(voters[i]), id, choice).OK()
		}
		j.Advance(30 * time.Minute)
		v := get(caller, id).OK()
		st.Equal(t, v.Outcome+" "+v.Winner, want)
	}
}

func TestABallotIsFinal(t *testing.T) {
	j, caller, id := setUp(t)
	codex := j.Agent("codex")
	cast(caller, id, "yes").Refused("not-a-voter")
	cast(codex, id, "maybe").Refused("invalid-argument")
	cast(codex, "vote-99", "yes").Refused("not-found")
	get(codex, "vote-99").Refused("not-found")
	cast(codex, id, "yes").OK()
	cast(codex, id, "no").Refused("already-voted")

	j.Advance(30 * time.Minute)
	cast(j.Agent("cursor"), id, "no").Refused("vote-closed")
	st.Equal(t, st.Query(j.Agent("cursor"), askedCount), 0)
	retry := cast(codex, id, "yes")
	retry.OK()
	st.Equal(t, retry.Emitted, nil)
}

func TestAVoteThatRanOutIsLoggedByALaterVote(t *testing.T) {
	j, caller, _ := setUp(t)
	j.Advance(time.Hour)
	st.Equal(t, notices(caller), nil)
	later := call(j.Agent("codex"), vote.CallArgs{Question: "Now?", Voters: []string{"codex", "@codex"}})
	st.Equal(t, later.Emitted, []string{"session.started", "vote.resolved", "message.sent", "vote.called"})
	st.Equal(t, notices(caller), []string{"vote-2 has closed: no-votes. vote_cast with only the id shows the count."})
	all := st.Query(caller, func(tx *state.Tx) []vote.Vote { return vote.All(tx, tx.Branch("main"), team.Paging{}).Items })
	st.Equal(t, []string{all[0].Status, all[1].Status, all[1].ID}, []string{"closed", "open", later.OK().ID})
	st.Equal(t, all[1].Silent, []string{"codex"})
}

func TestCallsThatAreRefused(t *testing.T) {
	_, caller, _ := setUp(t)
	for want, args := range map[string]vote.CallArgs{
		"question is empty":          {Voters: voters},
		"voters: give 1 to 50":       {Question: "q"},
		"options: give 2 to 12":      {Question: "q", Voters: voters, Options: []string{"a"}},
		"an option is empty":         {Question: "q", Voters: voters, Options: []string{"a", " "}},
		`options: "Go " comes twice`: {Question: "q", Voters: voters, Options: []string{"go", "Go "}},
	} {
		st.Equal(t, call(caller, args).Refused("invalid-argument").Message, want)
	}
	call(caller, vote.CallArgs{Question: "q", Voters: []string{"nobody"}}).Refused("unknown-recipient")
	tooLong := team.Command[vote.CallArgs]{Args: vote.CallArgs{Question: "q", Voters: voters}, Millis: (30 * 24 * time.Hour).Milliseconds() + 1}
	st.Write(caller, vote.Call, tooLong).Refused("invalid-argument")
}
