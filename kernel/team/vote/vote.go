// Package vote holds the rules for votes.
//
// Each named voter casts one ballot, which is final. A vote closes when all
// have, or at its deadline, whether or not anything is running then. The option
// with the most ballots wins; a tie is never broken.
package vote

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/talk"
)

// Codes of this package's refusals.
const (
	IsClosed     = "vote-closed"
	NotVoter     = "not-a-voter"
	AlreadyVoted = "already-voted"
)

const (
	kind team.Kind = "vote"

	maxVoters, maxOptions, maxOption, maxQuestion = 50, 12, 200, 2000
	defaultSpan, maxSpan                          = 30 * time.Minute, 30 * 24 * time.Hour
)

type called struct {
	Voters   []string   `json:"voters"`
	Deadline chain.Time `json:"deadline"`
}

type cast struct {
	ID     string `json:"id"`
	Choice int    `json:"choice"` // from 0
}

type resolved struct {
	ID      string `json:"id"`
	Outcome string `json:"outcome"`
}

type record struct {
	called
	Seq     int64          `json:"seq"`
	By      string         `json:"by"`
	Ballots map[string]int `json:"ballots"`
	// Logged is set once the log has the outcome. The vote may have closed earlier.
	Logged bool `json:"logged,omitzero"`
}

func (r record) open(tx *state.Tx) bool { return tx.Now < r.Deadline && len(r.Ballots) < len(r.Voters) }

// The lists of votes, both ordered by deadline.
const (
	unlogged = "unlogged" // the outcome is not in the log yet
	askedOf  = "asked/"   // followed by a voter who has not voted
)

var (
	votes = state.Table[record]{Name: "votes", Lists: func(r record) (places []state.Place) {
		if r.Logged {
			return nil
		}
		for _, voter := range r.Voters {
			if _, voted := r.Ballots[voter]; !voted {
				places = append(places, state.Place{List: askedOf + voter, Order: string(r.Deadline)})
			}
		}
		return append(places, state.Place{List: unlogged, Order: string(r.Deadline)})
	}}
	calledEvent = state.Type[called]{Name: "vote.called", Reduce: func(v state.View, e *chain.Event, p called) {
		votes.Put(v, state.Order(e.Seq), record{called: p, Seq: e.Seq, By: e.Actor()})
		if e.Body != nil {
			v.Index(search.Doc{
				Kind: "vote", ID: kind.ID(e.Seq), From: e.Actor(), Source: e.Seq, At: e.At,
				Title: e.Body.Title, Text: strings.Join(optionsIn(e.Body.Text), "\n"),
			})
		}
	}}
	castEvent = state.Type[cast]{Name: "vote.cast", Reduce: func(v state.View, e *chain.Event, p cast) {
		votes.Update(v, kind.Key(p.ID), func(r *record) { r.Ballots[e.Actor()] = p.Choice })
	}}
	resolvedEvent = state.Type[resolved]{Name: "vote.resolved", Reduce: func(v state.View, _ *chain.Event, p resolved) {
		votes.Update(v, kind.Key(p.ID), func(r *record) { r.Logged = true })
	}}
)

// Events returns the event types that this package emits.
func Events() []state.Reducer { return []state.Reducer{calledEvent, castEvent, resolvedEvent} }

func optionsIn(text string) (options []string) {
	_ = json.Unmarshal([]byte(text), &options) // cannot fail: Call encoded it, and the event's hash covers it
	return options
}

// CallArgs are the arguments of vote_call.
type CallArgs struct {
	Question string   `json:"question"`
	Options  []string `json:"options,omitzero"`
	Voters   []string `json:"voters"`
	Deadline string   `json:"deadline,omitzero"`
	Branch   string   `json:"branch,omitzero"`
}

// Called names a new vote.
type Called struct {
	ID       string     `json:"id"`
	Deadline chain.Time `json:"deadline"`
}

// Call opens a vote, and tells its voters.
func Call(tx *state.Tx, c team.Command[CallArgs]) (Called, error) {
	v, err := team.Enter(tx, c.Args.Branch)
	span, spanErr := c.Duration("deadline", defaultSpan, maxSpan)
	options, optionsErr := encodeOptions(c.Args.Options)
	voters, votersErr := resolveVoters(tx, c.Args.Voters)
	if err := cmp.Or(err, team.Required("question", c.Args.Question, maxQuestion), optionsErr, votersErr, spanErr); err != nil {
		return Called{}, err
	}
	logOverdue(tx, v)
	vote := Called{kind.ID(team.NextSeq(tx)), tx.Now.Add(span)}
	calledEvent.Emit(v, called{voters, vote.Deadline}, state.About{Subject: vote.ID, Title: c.Args.Question, Text: options})
	for _, voter := range voters {
		talk.Notify(tx, v, voter, vote.ID, "Vote in "+vote.ID+" by "+string(vote.Deadline)+". vote_cast with only the id shows the question.")
	}
	return vote, nil
}

func encodeOptions(options []string) (string, error) {
	if len(options) == 0 {
		options = []string{"yes", "no"}
	}
	if len(options) < 2 || len(options) > maxOptions {
		return "", fault.Invalid("Leave options out for yes and no.", "options: give 2 to %d", maxOptions)
	}
	for i, option := range options {
		if err := team.Required("an option", option, maxOption); err != nil {
			return "", err
		}
		if optionIndex(options, option) != i {
			return "", fault.Invalid("Give each option once.", "options: %q comes twice", option)
		}
	}
	encoded, err := json.Marshal(options)
	return string(encoded), err
}

// optionIndex returns the position of choice among options, ignoring case and outer spaces, or -1.
func optionIndex(options []string, choice string) int {
	return slices.IndexFunc(options, func(option string) bool {
		return strings.EqualFold(strings.TrimSpace(option), strings.TrimSpace(choice))
	})
}

func resolveVoters(tx *state.Tx, names []string) (voters []string, _ error) {
	if len(names) == 0 || len(names) > maxVoters {
		return nil, fault.Invalid("Name the agents who may vote.", "voters: give 1 to %d", maxVoters)
	}
	for _, name := range names {
		voter, err := team.Resolve(tx, name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(voters, voter) {
			voters = append(voters, voter)
		}
	}
	return voters, nil
}

// CastArgs are the arguments of vote_cast.
type CastArgs struct {
	ID     string `json:"id"`
	Choice string `json:"choice,omitzero"`
	Branch string `json:"branch,omitzero"`
}

// Cast records the actor's ballot. The same ballot again changes nothing.
func Cast(tx *state.Tx, c team.Command[CastArgs]) (struct{}, error) {
	v, r, err := find(tx, c.Args)
	if err != nil {
		return struct{}{}, err
	}
	id, me := c.Args.ID, tx.Actor.Name()
	_, text := team.Texts(v, r.Seq)
	options := optionsIn(text)
	choice := optionIndex(options, c.Args.Choice)
	switch earlier, voted := r.Ballots[me]; {
	case voted && earlier == choice:
	case !slices.Contains(r.Voters, me):
		err = fault.New(NotVoter, "the voters of %s are %s", id, strings.Join(r.Voters, ", ")).WithHint("Leave choice out to see how it stands.")
	case !r.open(tx):
		err = fault.New(IsClosed, "%s has closed", id).WithHint("Leave choice out to see its outcome.")
	case voted:
		err = fault.New(AlreadyVoted, "you have voted in %s", id).WithHint("A ballot is final. Call a new vote.")
	case choice < 0:
		err = fault.Invalid("Leave choice out to see the options.", "choice: %.80q is not an option of %s", c.Args.Choice, id)
	default:
		team.Begin(tx, v)
		castEvent.Emit(v, cast{id, choice}, state.About{Subject: id})
		r.Ballots[me] = choice
		if !r.open(tx) {
			r.logOutcome(tx, v)
		}
		logOverdue(tx, v)
	}
	return struct{}{}, err
}

// logOutcome records a closed vote's outcome, and notifies the agent that called the vote.
func (r record) logOutcome(tx *state.Tx, v state.View) {
	vote := r.describe(tx, v)
	resolvedEvent.Emit(v, resolved{vote.ID, vote.Outcome}, state.About{Subject: vote.ID})
	talk.Notify(tx, v, r.By, vote.ID, vote.ID+" has closed: "+vote.Outcome+". vote_cast with only the id shows the count.")
}

// logOverdue records the outcomes of a few votes that reached their deadline without an event.
func logOverdue(tx *state.Tx, v state.View) {
	for _, r := range state.First(votes.Due(v, unlogged), 4) {
		r.logOutcome(tx, v)
	}
}

func find(tx *state.Tx, args CastArgs) (state.View, record, error) {
	v, err := team.Open(tx, args.Branch)
	if err != nil {
		return v, record{}, err
	}
	r, found := votes.Get(v, kind.Key(args.ID))
	if !found {
		err = team.NotFound(v, "vote", args.ID, "status lists the votes that wait for you.")
	}
	return v, r, err
}
