package handoff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/state"
)

// The actions of the two approvals, named for the tools that ask for them.
const (
	ActionSend = "handoff_send"
	ActionOpen = "handoff_open"
)

const (
	defaultLifetime = 7 * 24 * time.Hour
	// defaultApprovalTimeout is long because an approval takes effect even if no agent is waiting for it.
	defaultApprovalTimeout = 24 * time.Hour
)

// Draft is one of the actor's own packets, as the local half knows it.
type Draft struct {
	Row    Row
	Packet *Packet
	// Approval is the last question put to the sender's person.
	Approval gate.Question
	// Amendment is the draft, if one is under way, that would supersede this packet.
	Amendment string
}

// Delivered reports whether the packet was delivered, after which only the shared half
// knows its status.
func (d Draft) Delivered() bool { return d.Row.Status == Delivered }

// findDraft returns a packet that the actor wrote, with its status as of now.
func findDraft(tx *state.Tx, id string) (draft, error) {
	d, found := drafts.Get(tx.Global(), id)
	if !found || d.Agent != tx.Actor.Agent {
		return draft{}, notFound(id)
	}
	return d.at(tx), nil
}

// at returns d as of now. The packet may have expired, or its approval timed out, without an event.
func (d draft) at(tx *state.Tx) draft {
	if d.unsent() && tx.Now >= d.Expiry {
		d.Status = Expired
	} else if d.Status == PendingSenderApproval {
		if q, _ := gate.Get(tx, d.Approval); q.Expired {
			d.Status, _ = transition(d.ID, d.Status, actTimeout, system)
		}
	}
	return d
}

func (d draft) row(tx *state.Tx) Row {
	row := Row{
		ID: d.ID, Type: d.Type, Sender: d.Agent, To: d.To, Title: tx.Global().Title(d.Body), Size: d.Size, Status: d.Status,
		Parent: d.Parent, At: d.At, ExpiresAt: d.Expiry, Digest: d.Digest, Recalled: d.Recalled,
	}
	if d.Problem != 0 {
		row.Reason = tx.Global().Title(d.Problem)
	}
	return row
}

func (d draft) body(tx *state.Tx) string {
	if body := tx.Global().Body(d.Body); body != nil {
		return body.Text
	}
	return ""
}

// ReadDraft returns a packet that the actor wrote, given its id or that of a copy.
func ReadDraft(tx *state.Tx, id string) (Draft, error) {
	d, err := findDraft(tx, originalID(id))
	if err != nil {
		return Draft{}, err
	}
	read := Draft{Row: d.row(tx)}
	if amendment, found := findResponse(tx, id, "amends"); found {
		read.Amendment = amendment.ID
	}
	if read.Packet, err = Parse(d.body(tx), d.Digest); err != nil {
		return Draft{}, err
	}
	read.Approval, err = gate.Get(tx, d.Approval)
	return read, err
}

// findResponse returns the actor's latest undelivered draft that "amends" or "answers" a packet.
func findResponse(tx *state.Tx, id, relation string) (draft, bool) {
	for _, d := range drafts.List(tx.Global(), relation+"/"+id, state.Range{Reverse: true}) {
		d = d.at(tx)
		if d.Agent == tx.Actor.Agent && d.Status != Expired {
			return d, true
		}
	}
	return draft{}, false
}

// Composition is a new packet, or with an ID the new text of a draft.
type Composition struct {
	Packet
	// Life is how long the packet lasts, and Timeout how long its approval stays open.
	// Zero is the default.
	Life, Timeout time.Duration
	// Member is the sender's name on the project's hub, if it has one.
	Member string
	// Tree identifies the work tree of a recap.
	Tree string
}

// Compose stores a packet and asks for approval to send it. An edit that changes
// anything voids the earlier approval.
func Compose(tx *state.Tx, c Composition) (string, error) {
	p, event, before := c.Packet, draftedEvent, draft{Status: Drafted}
	receipt := step{Action: actDraft, Status: Drafted}
	if p.ID == "" {
		p.ID, p.CreatedAt, p.ExpiresAt = tx.NewID(idPrefix), tx.Now, tx.Now.Add(defaultLifetime)
	} else {
		var err error
		if before, err = findDraft(tx, p.ID); err != nil {
			return "", err
		}
		if _, err := transition(p.ID, before.Status, actEdit, sender); err != nil {
			return "", err
		}
		event, receipt.Action = editedEvent, actEdit
	}
	if c.Life != 0 && p.ExpiresAt != p.CreatedAt.Add(c.Life) {
		p.CreatedAt, p.ExpiresAt = tx.Now, tx.Now.Add(c.Life)
	}
	p.Client, p.Evidence = tx.Actor.Agent, slices.Clone(p.Evidence)
	for i, e := range p.Evidence {
		p.Evidence[i].CapturedAt = cmp.Or(e.CapturedAt, tx.Now)
	}
	encoded, err := json.Marshal(p)
	if err != nil {
		return "", invalid("the packet is not valid UTF-8")
	}
	body := string(encoded)
	receipt.ID, receipt.Digest, receipt.Packet = p.ID, Digest(body), new(headerOf(&p, body))
	if _, err := Parse(body, receipt.Digest); err != nil {
		return "", err
	}
	if receipt.Digest != before.Digest {
		gate.Void(tx, before.Approval)
		receipt.Client, receipt.Tree = tx.Actor.Client, c.Tree
		event.Emit(tx.Global(), receipt, state.About{Subject: p.ID, Title: p.Title, Text: body, Readers: []string{agent.Human}})
	}
	return Submit(tx, Submission{p.ID, c.Timeout, c.Member})
}

// Submission names a draft for which to ask approval.
type Submission struct {
	ID      string
	Timeout time.Duration
	// Member is the sender's name on the project's hub, if it has one.
	Member string
}

// Submit asks for approval to send a draft. It does nothing if that is already pending or decided.
func Submit(tx *state.Tx, s Submission) (string, error) {
	d, err := findDraft(tx, originalID(s.ID))
	if err != nil || d.Status != Drafted {
		return d.ID, err
	}
	p, err := Parse(d.body(tx), d.Digest)
	if err != nil {
		return "", err
	}
	text, err := p.forPerson(d.row(tx))
	if err != nil {
		return "", err
	}
	question, both := p.questionToSend(s.Member)
	_, _ = gate.MarkRead(tx, d.Approval) // an earlier approval may have timed out; the new one replaces it
	approval, err := gate.Ask(tx, gate.Request{
		Action: ActionSend, Digest: d.Digest, Subject: d.ID, Timeout: approvalTimeout(tx, s.Timeout, d.Expiry),
		Question: question, Context: text,
	})
	if err != nil {
		return "", err
	}
	return d.ID, d.advance(tx, submittedEvent, sender, step{Action: actSubmit, Consent: Consent{Approval: approval}, Both: both}, "")
}

// questionToSend returns what the sender's person is asked, and whether that covers
// both ends: it does if the packet names a recipient that is the same person's.
func (p *Packet) questionToSend(member string) (question string, both bool) {
	names := Recipients(p.To)
	readers := strings.Join(names, ", ")
	question = fmt.Sprintf("Send the %s “%s” to %s?", p.Type, frame.Line(p.Title), readers)
	switch {
	case p.To == agent.Any, member != "" && !slices.Contains(names, member):
		return question, false
	case member != "":
		readers = "your own agents in this clone"
	}
	return fmt.Sprintf("%s This approval covers both ends: it also lets %s %s.", question, readers, p.use()), true
}

// use says what an approval lets a recipient do with p.
func (p *Packet) use() string {
	if p.Work != nil {
		return "read it and apply its work"
	}
	return "read it"
}

// approvalTimeout returns how long an approval stays open: never past its packet's expiry.
func approvalTimeout(tx *state.Tx, timeout time.Duration, expiry chain.Time) time.Duration {
	return max(min(cmp.Or(timeout, defaultApprovalTimeout), expiry.Std().Sub(tx.Now.Std())), time.Millisecond)
}

// Withdraw closes a packet that has not been delivered, and returns false for any
// other. A packet that was ever in the outbox may have arrived, so its recall is put
// in the outbox too.
func Withdraw(tx *state.Tx, c Closure) (bool, error) {
	act, err := closeAction(c.Outcome)
	if err != nil {
		return false, err
	}
	d, err := findDraft(tx, c.ID)
	if fault.Is(err, fault.NotFound) || d.Status == Delivered {
		return false, nil
	}
	if d.Status == Archived && (act == actRecall || act == actArchive) {
		return true, nil
	}
	gate.Void(tx, d.Approval)
	return true, d.advance(tx, withdrawnEvent, sender, step{Action: act}, "")
}

// Drafts lists the actor's packets that have not been delivered.
func Drafts(tx *state.Tx, q Query) (Listing, error) {
	v, list := tx.Global(), q.Filter+"/"+tx.Actor.Agent
	listing := Listing{Total: drafts.Count(v, list)}
	listing.Stale = (listing.Total > 0 || q.Filter == FilterClosed) && len(expiredDrafts(tx, 1)) > 0
	if listing.Total == 0 || listing.Stale {
		return listing, nil
	}
	for key, d := range drafts.List(v, list, state.Range{After: q.After, Reverse: true}) {
		if len(listing.Rows) == min(q.Limit, MaxLimit) {
			listing.More = true
			break
		}
		listing.Rows, listing.Keys = append(listing.Rows, d.at(tx).row(tx)), append(listing.Keys, key)
	}
	return listing, nil
}

// expiredDrafts returns up to limit of the actor's drafts that have expired without an event.
func expiredDrafts(tx *state.Tx, limit int) []draft {
	return state.First(drafts.Due(tx.Global(), "due/"+tx.Actor.Agent), limit)
}

// SweepDrafts puts a batch of the expiries of the actor's drafts in the log.
func SweepDrafts(tx *state.Tx, _ struct{}) (struct{}, error) {
	for _, d := range expiredDrafts(tx, sweepBatch) {
		if err := d.advance(tx, lapsedEvent, system, step{Action: actExpire}, ""); err != nil {
			return struct{}{}, err
		}
	}
	return struct{}{}, nil
}

// FilterReturned is the filter of [Drafts] for those that [Returned] counts.
const FilterReturned = "returned"

// Returned counts the actor's drafts whose delivery was refused.
func Returned(tx *state.Tx) int { return drafts.Count(tx.Global(), FilterReturned+"/"+tx.Actor.Agent) }

// WithReplyStatus changes the status of each hydrated row to which the actor is drafting a
// reply. The shared half cannot, since it does not know of the draft.
func WithReplyStatus(tx *state.Tx, rows []Row) ([]Row, error) {
	for i, row := range rows {
		if row.Status != Hydrated {
			continue
		}
		if reply, found := findResponse(tx, row.ID, "answers"); found {
			rows[i].Status, _ = transition(row.ID, row.Status, actSubmit, recipient)
			if reply.Status == Drafted {
				rows[i].Status, _ = transition(row.ID, rows[i].Status, actTimeout, system)
			}
		}
	}
	return rows, nil
}
