// Package gate holds the rules for questions that a person answers.
//
// A question is pending until its first decision, go or deny, which is final.
// Past its expiry it is denied by "timeout", whether or not anything was
// running. An approval is a question bound to an action and to the digest of
// what would be acted on. Once given, it can be used once, for exactly that.
package gate

import (
	"time"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
)

// A question's statuses; the last two are also the decisions.
const (
	Pending = "pending"
	Go      = "go"
	Deny    = "deny"
)

// The channels through which a decision arrives.
const (
	Form     = "form"
	Terminal = "terminal"
	Web      = "web"
	Relayed  = "relayed"
)

// Codes of this package's refusals.
const (
	// Decided means that the question has its final answer already.
	Decided = "already-decided"
	// HumanRequired means that only a person can do this.
	HumanRequired = "human-required"
	// NotApproved means that no unused approval covers this action and content.
	NotApproved = "not-approved"
)

const (
	// defaultTimeout is how long a question stays open unless its asker says otherwise.
	defaultTimeout = 30 * time.Minute
	// approvalLifetime is how long an approval can be used after it was given.
	approvalLifetime = 24 * time.Hour
)

// Question is a question with its answer, if it has one.
type Question struct {
	ID        string         `json:"id"`
	Question  string         `json:"question"`
	AskedBy   string         `json:"askedBy"`
	AskedAt   chain.Time     `json:"askedAt"`
	ExpiryAt  chain.Time     `json:"expiryAt"`
	Status    string         `json:"status"`
	DecidedAt chain.Optional `json:"decidedAt"`
	By        chain.Optional `json:"by"`
	Expired   bool           `json:"expired"`
	Options   []string       `json:"options,omitzero"`
	Choice    string         `json:"choice,omitzero"`
	Note      string         `json:"note,omitzero"`
	Channel   string         `json:"channel,omitzero"`
	// An approval is for an Action on the content with this Digest; Subject is that content's id.
	Action  string `json:"action,omitzero"`
	Digest  string `json:"digest,omitzero"`
	Subject string `json:"subject,omitzero"`
	// Context is all that the person should read first. Only [Show] fills it in.
	Context string `json:"context,omitzero"`
}

// Closed reports whether q was voided before anyone decided it. Its status is then [Deny].
func (q Question) Closed() bool { return q.By == bySystem }

const bySystem = "system"

// record is a question's projection.
type record struct {
	asked
	Seq       int64      `json:"seq"`
	Asker     string     `json:"asker"`
	AskedAt   chain.Time `json:"askedAt"`
	Status    string     `json:"status"`
	Decision  decided    `json:"decision,omitzero"`
	DecidedAt chain.Time `json:"decidedAt,omitzero"`
	NoteSeq   int64      `json:"noteSeq,omitzero"`
	// Read is set once the asker has seen the answer, and Spent once an approval was used or voided.
	Read  bool `json:"read,omitzero"`
	Spent bool `json:"spent,omitzero"`
}

// details is the text of a plain question's body.
type details struct {
	Context string   `json:"context,omitzero"`
	Options []string `json:"options,omitzero"`
}

var questions = state.Table[record]{Name: "questions", Lists: func(r record) []state.Place {
	bySeq := state.Order(r.Seq)
	if r.Status == Pending {
		return []state.Place{
			{List: "open", Order: bySeq},
			{List: "due", Order: string(r.Expiry)},
			{List: "due/" + r.Asker, Order: string(r.Expiry)},
		}
	}
	places := []state.Place{{List: "decided", Order: string(r.DecidedAt) + bySeq}}
	if !r.Read {
		places = append(places, state.Place{List: "unread/" + r.Asker, Order: bySeq})
	}
	return places
}}

// latest maps a question's fingerprint to the id of the last question that had it.
var latest = state.Table[string]{Name: "asked"}

// at returns r as of a time. A question past its expiry is denied even if no event says so yet.
func (r record) at(now chain.Time) record {
	if r.Status == Pending && now >= r.Expiry {
		return r.expire()
	}
	return r
}

func (r record) expire() record {
	r.Status, r.DecidedAt, r.Decision = Deny, r.Expiry, decided{ID: r.ID, Decision: Deny, By: "timeout"}
	return r
}

// usable reports whether r is an approval that was given, and is neither used nor too old.
func (r record) usable(now chain.Time) bool {
	return r.Action != "" && r.Status == Go && !r.Spent && now < r.DecidedAt.Add(approvalLifetime)
}

func find(tx *state.Tx, id string) (record, error) {
	r, found := questions.Get(tx.Global(), id)
	if !found {
		return r, fault.New(fault.NotFound, "no question has the id %q", id).WithHint("status lists the open questions.")
	}
	return r.at(tx.Now), nil
}

// describe returns a question with the texts that the actor may read. An approval's
// title and note are for its asker and the person; its context is for the person
// alone.
func describe(tx *state.Tx, r record, withContext bool) Question {
	v := tx.Global()
	q := Question{
		ID: r.ID, AskedBy: r.Asker, AskedAt: r.AskedAt, ExpiryAt: r.Expiry, Status: r.Status,
		DecidedAt: chain.Optional(r.DecidedAt), By: chain.Optional(r.Decision.By), Expired: r.Decision.By == "timeout",
		Channel: r.Decision.Channel, Action: r.Action, Digest: r.Digest, Subject: r.Subject,
	}
	if r.Action != "" && !tx.Actor.MayRead([]string{r.Asker}) {
		q.Question = "An approval that " + r.Asker + " asked for"
		return q
	}
	var d details
	if r.Action != "" && !withContext {
		q.Question = v.Title(r.Seq)
	} else if body := v.Body(r.Seq); body != nil {
		q.Question, d = body.Title, detailsOf(r.asked, body)
	}
	q.Options = d.Options
	if withContext {
		q.Context = d.Context
	}
	if n := r.Decision.Choice; n > 0 && n <= len(q.Options) {
		q.Choice = q.Options[n-1]
	}
	if r.NoteSeq != 0 {
		q.Note = v.Title(r.NoteSeq)
	}
	return q
}

func detailsOf(p asked, body *chain.Body) details {
	if p.Action != "" {
		return details{Context: body.Text}
	}
	var d details
	_ = json.Unmarshal([]byte(body.Text), &d) // cannot fail: Ask encoded it, and the event's hash covers it
	return d
}
