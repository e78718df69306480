package gate

import (
	"cmp"
	"slices"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
)

// Get returns a question. While it is pending, the result is unsettled.
func Get(tx *state.Tx, id string) (Question, error) {
	r, err := find(tx, id)
	if err != nil {
		return Question{}, err
	}
	if r.Status == Pending {
		tx.Unsettled(r.Expiry)
	}
	return describe(tx, r, false), nil
}

// Show returns a question with all that it covers, for a person to decide.
func Show(tx *state.Tx, id string) (Question, error) {
	r, err := find(tx, id)
	if err != nil {
		return Question{}, err
	}
	if !tx.Actor.Person {
		return Question{}, fault.New(HumanRequired, "only a person can read all of %s", id).WithHint("Have them run `ledger-mcp answer`.")
	}
	return describe(tx, r, true), nil
}

// Queue is the questions that a person has to decide, and those decided lately.
type Queue struct {
	Open    []Question `json:"open"` // oldest first
	More    int        `json:"more"` // open questions beyond those
	Decided []Question `json:"decided"`
}

// recentDecisions is how many decisions a queue shows, missed questions included.
const recentDecisions = 10

// ReadQueue returns up to limit open questions, and the last ten decisions, newest first.
func ReadQueue(tx *state.Tx, limit int) (Queue, error) {
	v := tx.Global()
	var queue Queue
	past, _ := state.Page(questions.List(v, "decided", state.Range{Reverse: true}), recentDecisions)
	for r := range questions.Due(v, "due") {
		past = append(past, r.expire())
	}
	slices.SortStableFunc(past, func(a, b record) int { return cmp.Compare(b.DecidedAt, a.DecidedAt) })
	for _, r := range past[:min(len(past), recentDecisions)] {
		queue.Decided = append(queue.Decided, describe(tx, r, false))
	}
	queue.Open, queue.More = Open(tx, limit)
	return queue, nil
}

// Open returns up to limit open questions, oldest first, and how many more there are.
func Open(tx *state.Tx, limit int) (open []Question, more int) {
	more = questions.Count(tx.Global(), "open")
	for range questions.Due(tx.Global(), "due") {
		more--
	}
	for _, r := range questions.List(tx.Global(), "open", state.Range{}) {
		if len(open) == limit {
			break
		}
		if r.at(tx.Now).Status == Pending {
			open, more = append(open, describe(tx, r, false)), more-1
		}
	}
	return open, more
}

// Answers returns up to limit of the actor's questions whose answers it has not read, oldest first.
func Answers(tx *state.Tx, limit int) (answers []Question) {
	unread, _ := state.Page(questions.List(tx.Global(), "unread/"+tx.Actor.Name(), state.Range{}), limit)
	missed := state.First(questions.Due(tx.Global(), "due/"+tx.Actor.Name()), limit-len(unread))
	for _, r := range append(unread, missed...) {
		answers = append(answers, describe(tx, r.at(tx.Now), false))
	}
	return answers
}

// LatestAnswers returns up to limit of the actor's decided questions that it has not read, newest first.
func LatestAnswers(tx *state.Tx, limit int) (answers []Question) {
	unread, _ := state.Page(questions.List(tx.Global(), "unread/"+tx.Actor.Name(), state.Range{Reverse: true}), limit)
	for _, r := range unread {
		answers = append(answers, describe(tx, r, false))
	}
	return answers
}

// Unread counts the answers that the actor has not read.
func Unread(tx *state.Tx) int {
	n := questions.Count(tx.Global(), "unread/"+tx.Actor.Name())
	for range questions.Due(tx.Global(), "due/"+tx.Actor.Name()) {
		n++
	}
	return n
}

// All returns every question as the actor may see it, oldest first. Unlike the other
// reads, its cost grows with their number.
func All(tx *state.Tx) []Question {
	var all []Question
	for _, r := range questions.All(tx.Global(), state.Range{}) {
		all = append(all, describe(tx, r.at(tx.Now), false))
	}
	slices.SortStableFunc(all, func(a, b Question) int { return cmp.Compare(a.AskedAt, b.AskedAt) })
	return all
}
