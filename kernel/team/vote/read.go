package vote

import (
	"slices"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

// A vote's statuses, and the outcomes of one that is closed.
const (
	Open   = "open"
	Closed = "closed"

	Decided = "decided"
	Tie     = "tie"
	NoVotes = "no-votes"
)

// Vote is a vote as it stands.
type Vote struct {
	ID       string     `json:"id"`
	Question string     `json:"question"`
	CalledBy string     `json:"called_by"`
	Deadline chain.Time `json:"deadline"`
	Status   string     `json:"status"`
	Outcome  string     `json:"outcome,omitzero"`
	Winner   string     `json:"winner,omitzero"`
	Tally    []Count    `json:"tally"`
	// Silent are the voters who have cast no ballot.
	Silent []string `json:"silent"`
}

// Count is an option and who chose it.
type Count struct {
	Option string   `json:"option"`
	Votes  int      `json:"votes"`
	Voters []string `json:"voters"`
}

func (r record) describe(tx *state.Tx, v state.View) Vote {
	question, options := team.Texts(v, r.Seq)
	vote := Vote{ID: kind.ID(r.Seq), Question: question, CalledBy: r.By, Deadline: r.Deadline, Status: Open}
	for _, option := range optionsIn(options) {
		vote.Tally = append(vote.Tally, Count{Option: option})
	}
	most := 0
	for _, voter := range r.Voters {
		if choice, voted := r.Ballots[voter]; voted && choice < len(vote.Tally) {
			count := &vote.Tally[choice]
			count.Votes, count.Voters = count.Votes+1, append(count.Voters, voter)
			most = max(most, count.Votes)
		} else {
			vote.Silent = append(vote.Silent, voter)
		}
	}
	if r.open(tx) {
		return vote
	}
	leaders := slices.DeleteFunc(slices.Clone(vote.Tally), func(c Count) bool { return c.Votes < most })
	vote.Status = Closed
	switch {
	case most == 0:
		vote.Outcome = NoVotes
	case len(leaders) > 1:
		vote.Outcome = Tie
	default:
		vote.Outcome, vote.Winner = Decided, leaders[0].Option
	}
	return vote
}

// Get returns a vote. While it is open, the result is unsettled.
func Get(tx *state.Tx, c team.Command[CastArgs]) (Vote, error) {
	v, r, err := find(tx, c.Args)
	if err != nil {
		return Vote{}, err
	}
	if r.open(tx) {
		tx.Unsettled(r.Deadline)
	}
	return r.describe(tx, v), nil
}

// Asked returns up to limit open votes that lack the actor's ballot, the most urgent first, and whether there are more.
func Asked(tx *state.Tx, v state.View, limit int) (asked []Vote, more bool) {
	found, next := state.Page(votes.List(v, askedOf+tx.Actor.Name(), team.Unexpired(tx)), limit)
	for _, r := range found {
		asked = append(asked, r.describe(tx, v))
	}
	return asked, next != ""
}

// All returns a page of a branch's votes, by age.
func All(tx *state.Tx, v state.View, p team.Paging) team.Page[Vote] {
	return team.Collect(votes.All(v, state.Range{After: p.Cursor}), p.Limit, func(r record) (Vote, int, bool) { return r.describe(tx, v), 0, true })
}
