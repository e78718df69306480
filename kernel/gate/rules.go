package gate

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
)

// Request is a question to ask, or with an Action and a Digest a request for approval.
type Request struct {
	Question string
	Context  string
	Options  []string
	Timeout  time.Duration // defaultTimeout if zero
	Action   string
	Digest   string
	Subject  string
}

// Ask opens a question and returns its id. If the actor has asked the same before, Ask
// returns that id instead while the question is open; for an approval, also while it
// is given and unused, or denied and the denial is unread.
func Ask(tx *state.Tx, request Request) (string, error) {
	if strings.TrimSpace(request.Question) == "" {
		return "", fault.Invalid("Say what the person should decide.", "question is blank")
	}
	logExpiries(tx)
	p := asked{
		ID: tx.NewID("ask"), Expiry: tx.Now.Add(cmp.Or(request.Timeout, defaultTimeout)),
		Action: request.Action, Digest: request.Digest, Subject: request.Subject,
	}
	about := state.About{Subject: p.logSubject(), Title: request.Question}
	if request.Action != "" {
		p.Fingerprint = request.approvalFingerprint(tx)
		about.Text, about.Readers = request.Context, []string{agent.Human}
	} else {
		text, err := json.Marshal(details{request.Context, request.Options})
		if err != nil {
			return "", err
		}
		about.Text = string(text)
		p.Fingerprint = digest.Parts(tx.Actor.Name(), "", about.Title, about.Text)
	}
	if id, found := latest.Get(tx.Global(), p.Fingerprint); found {
		r, err := find(tx, id)
		unreadDenial := r.Action != "" && r.Status == Deny && !r.Read && r.Decision.Channel != ""
		if err != nil || r.Status == Pending || r.usable(tx.Now) || unreadDenial {
			return id, err
		}
	}
	askedEvent.Emit(tx.Global(), p, about)
	return p.ID, nil
}

// Answer is a person's decision.
type Answer struct {
	ID       string `json:"id"`
	Decision string `json:"decision"`
	Choice   string `json:"choice"`
	Note     string `json:"note"`
	Channel  string `json:"-"`
}

// MaxNote is the longest note, in bytes.
const MaxNote = 4000

// Decide records the first decision on a question. Only a person can run it.
// A question's content never changes, so its id binds the decision to it.
func Decide(tx *state.Tx, a Answer) (Question, error) {
	if !tx.Actor.Person {
		return Question{}, fault.New(HumanRequired, "only a person can answer a question").
			WithHint("Call answer with just the id to show them a form, or have them run `ledger-mcp answer`.")
	}
	r, err := find(tx, a.ID)
	if err != nil {
		return Question{}, err
	}
	if r.Status != Pending {
		return Question{}, fault.New(Decided, "%s is already %s, by %s at %s", r.ID, r.Status, r.Decision.By, r.DecidedAt).
			WithHint("The first decision is final; the agent can ask again.")
	}
	options := describe(tx, r, false).Options
	choice := slices.Index(options, a.Choice) + 1
	switch {
	case a.Decision != Go && a.Decision != Deny:
		return Question{}, fault.Invalid("Send one of the two.", "decision must be go or deny")
	case len(a.Note) > MaxNote:
		return Question{}, fault.Invalid("Shorten it.", "note is longer than %d bytes", MaxNote)
	case a.Decision == Deny:
		choice = 0
	case len(options) == 0 && a.Choice != "":
		return Question{}, fault.Invalid("Use note instead.", "choice was given, but the question has no options")
	case len(options) > 0 && choice == 0:
		return Question{}, fault.Invalid("Give one option, exactly as written.", "choice must be one of the question's options when the decision is go")
	}
	about := state.About{Subject: r.logSubject(), Title: strings.TrimSpace(a.Note)}
	if r.Action != "" {
		about.Readers = []string{r.Asker}
	}
	decidedEvent.Emit(tx.Global(), decided{r.ID, a.Decision, "you", a.Channel, choice, r.Digest}, about)
	logExpiries(tx)
	return Get(tx, r.ID)
}

// Refused reports whether err is [Decide] turning an answer down, rather than a failure to store it.
func Refused(err error) bool { return fault.Is(err, Decided) || fault.Is(err, fault.InvalidArgument) }

// Claim names an approval, and the action and content that it is about to be used for.
type Claim struct{ ID, Action, Digest string }

// Use spends an approval that was given, and returns it. Only the agent that asked may
// use it, or the person in the transaction that gives it.
func Use(tx *state.Tx, claim Claim) (Question, error) {
	r, err := find(tx, claim.ID)
	if err != nil {
		return Question{}, err
	}
	forActor := r.Asker == tx.Actor.Name() || tx.Actor.Person
	if !r.usable(tx.Now) || !forActor || r.Action != claim.Action || r.Digest != claim.Digest {
		return Question{}, fault.New(NotApproved, "%s is not an unused approval of yours for this content", r.ID).
			WithHint("Call again to ask for a new approval.")
	}
	r.emit(tx, usedEvent)
	return Get(tx, r.ID)
}

// Void withdraws an approval that is open or unused, as when its content changes.
func Void(tx *state.Tx, id string) {
	if r, found := questions.Get(tx.Global(), id); found && r.Action != "" && !r.Spent {
		logExpiry(tx, id)
		r.emit(tx, voidedEvent)
	}
}

// Close voids an approval that nobody has decided yet, and that is no longer needed.
func Close(tx *state.Tx, id string) {
	if r, err := find(tx, id); err == nil && r.Status == Pending {
		Void(tx, id)
	}
}

// Grant answers go to every open approval of an action on some content, whoever asked for it. Only a person can run it.
func Grant(tx *state.Tx, action, digest, channel string) error {
	open, _ := Open(tx, math.MaxInt)
	for _, q := range open {
		if q.Action != action || q.Digest != digest {
			continue
		}
		if _, err := Decide(tx, Answer{ID: q.ID, Decision: Go, Channel: channel}); err != nil {
			return err
		}
	}
	return nil
}

// Revoke voids every approval of an action on some content that is given and unused.
func Revoke(tx *state.Tx, action, digest string) {
	var unused []string
	for _, r := range questions.List(tx.Global(), "decided", state.Range{Reverse: true}) {
		if tx.Now >= r.DecidedAt.Add(approvalLifetime) {
			break
		}
		if r.Action == action && r.Digest == digest && r.usable(tx.Now) {
			unused = append(unused, r.ID)
		}
	}
	for _, id := range unused {
		Void(tx, id)
	}
}

// IsAsked reports whether the actor's approval for request is open, or given and unused.
func IsAsked(tx *state.Tx, request Request) (bool, error) {
	id, found := latest.Get(tx.Global(), request.approvalFingerprint(tx))
	if !found {
		return false, nil
	}
	r, err := find(tx, id)
	return r.Status == Pending || r.usable(tx.Now), err
}

func (r Request) approvalFingerprint(tx *state.Tx) string {
	return digest.Parts(tx.Actor.Name(), r.Action, r.Digest)
}

// MarkRead records that the asker has seen the answer, and reports whether it was unread.
func MarkRead(tx *state.Tx, id string) (bool, error) {
	r, err := find(tx, id)
	if err != nil || r.Status == Pending || r.Read || r.Asker != tx.Actor.Name() {
		return false, err
	}
	logExpiry(tx, id)
	r.emit(tx, readEvent)
	return true, nil
}

// logExpiry records that a question has timed out, if it has and the log does
// not say so yet. An event about an expired question must come after this one.
func logExpiry(tx *state.Tx, id string) {
	if r, _ := questions.Get(tx.Global(), id); r.Status == Pending && tx.Now >= r.Expiry {
		r.emit(tx, expiredEvent)
	}
}

// logExpiries records a batch of the timeouts that the log lacks, which keeps the list
// of open questions short.
func logExpiries(tx *state.Tx) {
	const most = 100
	for _, r := range state.First(questions.Due(tx.Global(), "due"), most) {
		r.emit(tx, expiredEvent)
	}
}
