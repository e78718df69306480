package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
)

type asked struct {
	ID          string     `json:"id"`
	Expiry      chain.Time `json:"expiry"`
	Fingerprint string     `json:"same"` // equal for repeats of one question by one agent
	Action      string     `json:"action,omitzero"`
	Digest      string     `json:"digest,omitzero"`
	Subject     string     `json:"subject,omitzero"`
}

type decided struct {
	ID       string `json:"id"`
	Decision string `json:"decision"`
	By       string `json:"by"`
	Channel  string `json:"channel,omitzero"`
	Choice   int    `json:"choice,omitzero"` // from 1
	Digest   string `json:"digest,omitzero"`
}

type reference struct {
	ID     string `json:"id"`
	Action string `json:"action,omitzero"`
	Digest string `json:"digest,omitzero"`
}

var (
	askedEvent = state.Type[asked]{Name: "question.asked", Reduce: func(v state.View, e *chain.Event, p asked) {
		r := record{asked: p, Seq: e.Seq, Asker: e.Actor(), AskedAt: e.At, Status: Pending}
		questions.Put(v, p.ID, r)
		latest.Put(v, p.Fingerprint, p.ID)
		index(v, r, e.Body, nil)
	}}
	decidedEvent = state.Type[decided]{Name: "question.decided", Reduce: func(v state.View, e *chain.Event, p decided) {
		questions.Update(v, p.ID, func(r *record) {
			r.Status, r.DecidedAt, r.Decision = p.Decision, e.At, p
			if e.BodyDigest != "" {
				r.NoteSeq = e.Seq
				index(v, *r, v.Body(r.Seq), e.Body)
			}
		})
	}}
	expiredEvent = updateEvent("question.expired", func(r *record, _ *chain.Event) { *r = r.expire() })
	readEvent    = updateEvent("question.read", func(r *record, _ *chain.Event) { r.Read = true })
	// Using an approval counts as reading its answer, unless the person added a note.
	usedEvent   = updateEvent("approval.used", func(r *record, _ *chain.Event) { r.Read, r.Spent = r.Read || r.NoteSeq == 0, true })
	voidedEvent = updateEvent("approval.voided", func(r *record, e *chain.Event) {
		if r.Status == Pending {
			r.Status, r.DecidedAt, r.Decision = Deny, e.At, decided{ID: r.ID, Decision: Deny, By: bySystem}
		}
		r.Read, r.Spent = true, true
	})
)

// updateEvent returns an event type whose reducer changes the question that it names.
func updateEvent(name string, apply func(*record, *chain.Event)) state.Type[reference] {
	return state.Type[reference]{Name: name, Reduce: func(v state.View, e *chain.Event, p reference) {
		questions.Update(v, p.ID, func(r *record) { apply(r, e) })
	}}
}

// Events returns the event types that this package emits.
func Events() []state.Reducer {
	return []state.Reducer{askedEvent, decidedEvent, expiredEvent, readEvent, usedEvent, voidedEvent}
}

func (r record) emit(tx *state.Tx, event state.Type[reference]) {
	event.Emit(tx.Global(), reference{r.ID, r.Action, r.Digest}, state.About{Subject: r.logSubject()})
}

// logSubject returns the id under which the log lists a question's events: for an
// approval, that of the thing approved.
func (p asked) logSubject() string { return cmp.Or(p.Subject, p.ID) }

// index makes a plain question searchable, with the person's note. Approvals never are.
func index(v state.View, r record, question, note *chain.Body) {
	if r.Action != "" || question == nil {
		return
	}
	d := detailsOf(r.asked, question)
	text := append([]string{d.Context}, d.Options...)
	if note != nil {
		text = append(text, note.Title)
	}
	v.Index(search.Doc{
		Kind: "question", ID: r.ID, From: r.Asker, Source: r.Seq, At: r.AskedAt,
		Title: question.Title, Text: strings.TrimSpace(strings.Join(text, "\n")),
	})
}

// Receipt returns the decision and the channel that an event's payload names, as that
// of a decision or of an approved step does. Both are empty for any other event.
func Receipt(e *chain.Event) (decision, channel string) {
	var p struct {
		Decision string `json:"decision"`
		Channel  string `json:"channel"`
	}
	_ = json.Unmarshal(e.Payload, &p)                                        // most payloads lack these fields
	if !slices.Contains([]string{Form, Terminal, Web, Relayed}, p.Channel) { // a conversation has channels too
		return "", ""
	}
	return p.Decision, p.Channel
}
