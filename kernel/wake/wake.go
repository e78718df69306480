// Package wake decides when a client's window is told to go on without its person.
//
// A window is one conversation of a client. Each piece of news wakes one window,
// once. Waking spends the person's money, so it stops at two caps and asks them.
package wake

import (
	"fmt"
	"slices"
	"time"

	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/state"
)

// The caps. The person's approval allows as many again.
const (
	// MaxWakes is how often a window is woken with no prompt from its person.
	MaxWakes = 10
	// MaxRevisions is how many revisions of one change agents are woken to write or review, or headless reviewers get.
	MaxRevisions = 5
)

// Action is that of the approval which is asked for at a cap.
const Action = "wake"

// QuestionTimeout is long, since the person may have left the agents for the weekend.
const QuestionTimeout = 7 * 24 * time.Hour

// A Mode says what wakes an agent. The empty one means [Replies].
type Mode string

// The modes.
const (
	Replies Mode = "replies" // to the agent's own work
	All     Mode = "all"     // new work too
	Off     Mode = "off"
)

// Check refuses an unknown mode.
func (m Mode) Check() error {
	if !slices.Contains([]Mode{"", Replies, All, Off}, m) {
		return fault.Invalid("Choose from replies, all and off.", "--wake: there is no mode %q", m)
	}
	return nil
}

// An Item is one piece of news for an agent.
type Item struct {
	Kind Kind `json:"kind"`
	// ID is what the agent should look at.
	ID string `json:"id"`
	// Cause tells apart several items of one Kind and ID, such as two verdicts on a proposal.
	Cause string `json:"cause,omitzero"`
	// Work is the subject of the journal's events for the work that this replies to, if it is a reply.
	Work string `json:"-"`
	// Revision is the number of the revision that the agent would write or review,
	// and Change the id of the proposal that was first revised.
	Revision int    `json:"-"`
	Change   string `json:"-"`
}

// key is equal for items that count as the same event. New work that several agents could take wakes one of them.
func (i Item) key(agent string) string {
	if i.Kind == Proposal || i.Kind == Handoff || i.Kind == Task {
		agent = ""
	}
	return fmt.Sprint(i.Kind, " ", i.ID, " ", i.Cause, " ", agent)
}

// A Request offers a live window the news for its agent.
type Request struct {
	Window string
	// Stopping is set if the window is ending a turn, and not yet idle.
	Stopping bool
	// Items are the news that the caller has found. The rule adds the answers and the outcomes that this journal holds.
	Items []Item
}

// A Decision says what a window is woken with. With no items it is not woken.
type Decision struct {
	Items []Item
	// Asked is a question that was just put to the person, or "".
	Asked string
}

// plan is what [Decide] would do.
type plan struct {
	items  []Item
	count  int // of wakes, with this one
	pauses []paused
}

// IsDue reports whether [Decide] has anything to do. It emits nothing.
func IsDue(tx *state.Tx, r Request) (bool, error) {
	p := r.plan(tx)
	return len(p.items)+len(p.pauses) > 0, nil
}

// Decide takes the news that is this window's and has woken none, and records
// the wake. What a cap holds back stays for later, and the person is asked once.
func Decide(tx *state.Tx, r Request) (d Decision, err error) {
	p := r.plan(tx)
	for _, pause := range p.pauses {
		if d.Asked, err = pause.ask(tx); err != nil {
			return Decision{}, err
		}
	}
	if len(p.items) > 0 {
		sentEvent.Emit(tx.Global(), sent{r.Window, p.items, p.count}, state.About{Subject: p.items[0].ID, Title: list(p.items)})
	}
	d.Items = p.items
	return d, nil
}

// Hold applies the cap on revisions to a review that no wake starts. It returns "" if the
// review may go ahead, and otherwise the question that holds it back, which is asked once.
func Hold(tx *state.Tx, item Item) (question string, err error) {
	allowed, mayAsk := allowedRevisions(tx, item)
	if item.Revision <= allowed {
		return "", nil
	}
	if mayAsk {
		return item.pause().ask(tx)
	}
	pause, _ := changes.Get(tx.Global(), item.Change)
	return pause.Question, nil
}

func (i Item) pause() paused { return paused{Change: i.Change, Proposal: i.ID, Revision: i.Revision} }

func (r Request) plan(tx *state.Tx) (p plan) {
	for _, item := range slices.Concat(r.Items, answers(tx), outcomes(tx)) {
		if _, told := announced.Get(tx.Global(), item.key(tx.Actor.Name())); told || !r.takes(tx, item) {
			continue
		}
		switch allowed, mayAsk := allowedRevisions(tx, item); {
		case item.Revision <= allowed:
			p.items = append(p.items, item)
		case mayAsk && !slices.ContainsFunc(p.pauses, func(p paused) bool { return p.Change == item.Change }):
			p.pauses = append(p.pauses, item.pause())
		}
	}
	if len(p.items) == 0 {
		return p
	}
	var question string
	if p.count, question = nextCount(tx, r.Window); p.count > 0 {
		return p
	}
	p.items = nil
	if question == "" {
		p.pauses = append(p.pauses, paused{Window: r.Window})
	}
	return p
}

// nextCount returns a window's count with one more wake. At the cap it returns 0, and the question if that has been asked.
func nextCount(tx *state.Tx, window string) (count int, question string) {
	switch w, _ := windows.Get(tx.Global(), window); {
	case w.Wakes < MaxWakes:
		return w.Wakes + 1, ""
	case isApproved(tx, w.Question):
		return 1, ""
	default:
		return 0, w.Question
	}
}

// takes reports whether an item is for this window. A reply is for the window that
// did the work. If that has quit, no idle one is woken in its place, but one that
// is at work anyway is told.
func (r Request) takes(tx *state.Tx, item Item) bool {
	owner := windowThatDid(tx, item.Work)
	if owner == "" || owner == r.Window {
		return true
	}
	return r.Stopping && liveServer(tx, owner) == nil
}

// allowedRevisions returns the cap on an item's change, and whether the person has yet to be asked to raise it.
func allowedRevisions(tx *state.Tx, item Item) (allowed int, mayAsk bool) {
	if item.Revision <= MaxRevisions {
		return MaxRevisions, false
	}
	pause, asked := changes.Get(tx.Global(), item.Change)
	switch {
	case !asked:
		return MaxRevisions, true
	case isApproved(tx, pause.Question):
		return pause.Revision - 1 + MaxRevisions, true
	}
	return pause.Revision - 1, false
}

func isApproved(tx *state.Tx, question string) bool {
	q, err := gate.Get(tx, question)
	return err == nil && q.Status == gate.Go
}

// ask puts the question to the person, records the pause, and returns the question's id.
func (p paused) ask(tx *state.Tx) (_ string, err error) {
	if p.Question, err = gate.Ask(tx, p.question(tx)); err == nil {
		pausedEvent.Emit(tx.Global(), p, state.About{Subject: p.Question})
	}
	return p.Question, err
}

func (p paused) question(tx *state.Tx) gate.Request {
	request := gate.Request{Action: Action, Timeout: QuestionTimeout, Subject: p.Proposal, Digest: digest.Parts(tx.NewID("cap"))}
	switch {
	case p.Change != "":
		request.Question = fmt.Sprintf("The agents still disagree after %d revisions of %s. Let them try up to %d more?", p.Revision-1, p.Change, MaxRevisions)
		request.Context = fmt.Sprintf("Until you say go, nobody is woken to revise or review this change, and no agent starts a reviewer for it. Read the latest with `ledger-mcp show %s`.", p.Proposal)
	case p.Proposal != "":
		request.Question = fmt.Sprintf("%s has started %d headless reviews, and none approved. Let it start up to %[2]d more?", tx.Actor.Name(), MaxWakes)
		request.Context = fmt.Sprintf("Until you say go, or type a prompt in its window, it starts no more. Read the latest proposal with `ledger-mcp show %s`.", p.Proposal)
	default:
		request.Question = fmt.Sprintf("%s was woken %d times with no prompt from you. Wake it up to %[2]d more times?", tx.Actor.Name(), MaxWakes)
		request.Context = "Until you say go, or type a prompt in its window, it is not woken again. `ledger-mcp log --type wake` lists the wakes."
	}
	return request
}

// IsCounted reports whether a window has been woken, or its agent has started a reviewer, since its person's last prompt.
func IsCounted(tx *state.Tx, window string) (bool, error) {
	own, _ := windows.Get(tx.Global(), window)
	reviewers, _ := windows.Get(tx.Global(), reviewersWindow(tx))
	return own.Wakes+reviewers.Wakes > 0, nil
}

// A Prompt is a message that a window gave its model as the person's.
type Prompt struct{ Window, Text string }

// Prompted starts both of those counts again, if the words are really the person's.
func Prompted(tx *state.Tx, p Prompt) (struct{}, error) {
	if !isAutomatic(p.Text) {
		resetCount(tx, p.Window)
		resetCount(tx, reviewersWindow(tx))
	}
	return struct{}{}, nil
}

func resetCount(tx *state.Tx, window string) {
	if w, _ := windows.Get(tx.Global(), window); w.Wakes > 0 {
		gate.Close(tx, w.Question)
		resetEvent.Emit(tx.Global(), reset{window}, state.About{})
	}
}
