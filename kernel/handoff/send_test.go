package handoff_test

import (
	"strings"
	"testing"
	"time"

	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/handoff"
	st "ledger-mcp/kernel/state/statetest"
)

func withdraw(p *st.Process, id, outcome string) st.Result[bool] {
	return st.Write(p, handoff.Withdraw, handoff.Closure{ID: id, Outcome: outcome})
}

func TestNothingIsDeliveredBeforeTheSendersPersonAgrees(t *testing.T) {
	w := newWorld(t)
	id := compose(w.codex, content("ask", "cursor", ""))
	d := draft(w.codex, id)
	st.Equal(t, d.Row.Status, "pending_sender_approval")
	st.Equal(t, []string{d.Approval.Question, string(d.Approval.ExpiryAt), string(d.Row.ExpiresAt), d.Approval.Digest},
		[]string{"Send the ask “Token refresh” to cursor? This approval covers both ends: it also lets cursor read it.", "2030-01-02T09:00:00.000Z", "2030-01-08T09:00:00.000Z", d.Row.Digest})
	st.Equal(t, strings.Contains(st.Read(w.person, gate.Show, d.Approval.ID).OK().Context, "\nSummary\n  The cache is stale.\n"), true)
	st.Equal(t, w.nextInOutbox(), nil)
	st.Read(w.cursor, handoff.ReadDraft, id).Refused("not-found")
	st.Read(w.cursor, handoff.Peek, id).Refused("not-found")

	st.Equal(t, w.decide(d.Approval.ID, "go").Emitted, []string{"question.decided", "approval.used", "handoff.approved", "handoff.sent"})
	st.Equal(t, ids(drafts(w.codex, "sent").Rows), []string{id})
	// A delivery whose answer was lost is repeated, and arrives once.
	st.Equal(t, w.carry(w.nextInOutbox()).Emitted, []string{"handoff.stored", "handoff.delivered"})
	w.flush()
	st.Equal(t, ids(inbox(w.cursor, "open").Rows), []string{id})
	st.Equal(t, draft(w.codex, id).Delivered(), true)
	st.Equal(t, drafts(w.codex, "all").Total, 0)
}

func TestAnEditThatChangesAnythingVoidsTheApproval(t *testing.T) {
	w := newWorld(t)
	id := compose(w.codex, content("share", "cursor", ""))
	before := draft(w.codex, id)
	edit := handoff.Composition{Packet: *before.Packet}
	st.Equal(t, st.Write(w.codex, handoff.Compose, edit).Emitted, nil)
	edit.Title = ""
	st.Write(w.codex, handoff.Compose, edit).Refused("invalid-argument")

	edit.Title, edit.Life = "Shorter lived", time.Hour
	st.Write(w.cursor, handoff.Compose, edit).Refused("not-found")
	st.Equal(t, st.Write(w.codex, handoff.Compose, edit).OK(), id)
	w.decide(before.Approval.ID, "go").Refused("already-decided")
	after := draft(w.codex, id)
	st.Equal(t, after.Approval.ExpiryAt, "2030-01-01T10:00:00.000Z") // no later than the packet's own expiry

	w.decide(after.Approval.ID, "go").OK()
	st.Write(w.codex, handoff.Compose, edit).Refused("invalid-state-transition")
}

func TestOnlyAPersonsNoDeclinesADraft(t *testing.T) {
	w := newWorld(t)
	id := compose(w.codex, content("share", "cursor", ""))
	w.Advance(24 * time.Hour)
	st.Equal(t, draft(w.codex, id).Row.Status, "draft")
	st.Write(w.codex, handoff.Submit, handoff.Submission{ID: id, Timeout: time.Minute}).OK()
	again := draft(w.codex, id).Approval
	st.Equal(t, again.ExpiryAt, "2030-01-02T09:01:00.000Z")

	w.decide(again.ID, "deny").OK()
	st.Equal(t, drafts(w.codex, "closed").Rows[0].Status, "declined")
	st.Equal(t, st.Write(w.codex, handoff.Submit, handoff.Submission{ID: id}).Emitted, nil)
	st.Equal(t, w.nextInOutbox(), nil)
}

func TestADraftExpiresAfterSevenDays(t *testing.T) {
	w := newWorld(t)
	id := compose(w.codex, content("share", "cursor", ""))
	w.Advance(7 * 24 * time.Hour)
	st.Equal(t, draft(w.codex, id).Row.Status, "expired")
	st.Equal(t, drafts(w.codex, "drafts"), handoff.Listing{Total: 1, Stale: true})
	st.Equal(t, st.Write(w.codex, handoff.SweepDrafts, struct{}{}).Emitted, []string{"handoff.lapsed"})
	st.Equal(t, drafts(w.codex, "drafts"), handoff.Listing{})
	st.Equal(t, ids(drafts(w.codex, "closed").Rows), []string{id})
}

func TestARefusedDeliveryComesBackAsADraft(t *testing.T) {
	w := newWorld(t)
	id := w.send(w.codex, content("share", "nobody", ""))
	row := drafts(w.codex, "returned").Rows[0]
	st.Equal(t, row.Status, "draft")
	st.Equal(t, strings.HasPrefix(row.Reason, `no agent of this project is named "nobody"`), true)
	st.Equal(t, st.Query(w.codex, handoff.Returned), 1)

	st.Write(w.codex, handoff.Submit, handoff.Submission{ID: id}).OK()
	st.Equal(t, draft(w.codex, id).Approval.Status, "pending")
	st.Equal(t, st.Query(w.codex, handoff.Returned), 0)
}

func TestWithdrawingADraftVoidsItsApproval(t *testing.T) {
	w := newWorld(t)
	id := compose(w.codex, content("share", "cursor", ""))
	withdraw(w.codex, id, "lost").Refused("invalid-argument")
	withdraw(w.codex, id, "resolved").Refused("invalid-state-transition")
	st.Equal(t, withdraw(w.cursor, id, "recalled").OK(), false)
	st.Equal(t, withdraw(w.codex, id, "recalled").OK(), true)
	st.Equal(t, withdraw(w.codex, id, "recalled").OK(), true)
	d := draft(w.codex, id)
	st.Equal(t, []any{d.Row.Status, d.Row.Recalled, d.Approval.Status}, []any{handoff.Status("archived"), true, "deny"})
	st.Equal(t, w.nextInOutbox(), nil)
}

func TestARecallThatOvertakesItsDeliveryIsRepeated(t *testing.T) {
	w := newWorld(t)
	id := compose(w.codex, content("share", "cursor", ""))
	w.decide(draft(w.codex, id).Approval.ID, "go").OK()
	slow := w.nextInOutbox()

	withdraw(w.codex, id, "recalled").OK()
	st.Equal(t, w.nextInOutbox().Kind, "recall")
	w.flush() // The recall finds nothing yet.
	w.carry(slow).OK()
	st.Write(w.person, handoff.Settle, handoff.Outcome{OutboxItem: *slow}).OK()
	w.flush()
	st.Equal(t, status(w.cursor, id), "archived")
}

func TestVoidingTheOutboxAsksForEachApprovalAgain(t *testing.T) {
	w := newWorld(t)
	arrived, declined := w.send(w.codex, content("share", "cursor", "")), w.send(w.codex, content("share", "cursor", ""))
	w.decide(show(w.cursor, arrived, "theirs").ID, "go").OK()
	w.decide(show(w.cursor, declined, "theirs").ID, "deny").OK()
	queued := compose(w.codex, content("share", "cursor", ""))
	w.decide(draft(w.codex, queued).Approval.ID, "go").OK()

	st.Write(w.person, handoff.VoidOutbox, "the key was rotated").OK()
	w.flush()
	st.Equal(t, draft(w.codex, queued).Row.Reason, "the key was rotated")
	st.Equal(t, show(w.cursor, arrived, "theirs").Status, "pending")
	st.Equal(t, status(w.cursor, declined), "declined")
}

func TestDeliverChecksAllThatItIsGiven(t *testing.T) {
	w := newWorld(t)
	w.decide(draft(w.codex, compose(w.codex, content("share", "cursor", ""))).Approval.ID, "go").OK()
	item := w.nextInOutbox()
	deliver := func(p *st.Process, body string, consent handoff.Consent) st.Result[handoff.Row] {
		return st.Write(p, handoff.Deliver, handoff.Delivery{Body: body, Digest: handoff.Digest(body), Consent: consent})
	}
	st.Write(w.codex, handoff.Deliver, handoff.Delivery{Body: item.Body + " ", Digest: item.Digest, Consent: item.Consent}).Refused("not-approved")
	deliver(w.codex, item.Body, handoff.Consent{}).Refused("not-approved")
	deliver(w.codex, item.Body, handoff.Consent{Approval: "ask-1", Decision: "deny", Channel: "web"}).Refused("not-approved")
	deliver(w.codex, item.Body, handoff.Consent{Approval: "ask-1", Decision: "go", Channel: "mail"}).Refused("invalid-argument")
	for _, expiry := range []string{"2029-01-08", "2031-01-08"} {
		deliver(w.codex, strings.Replace(item.Body, "2030-01-08", expiry, 1), item.Consent).Refused("invalid-argument")
	}

	deliver(w.codex, item.Body, item.Consent).OK()
	deliver(w.codex, strings.Replace(item.Body, "stale", "fresh", 1), item.Consent).Refused("invalid-argument")
	deliver(w.cursor, item.Body, item.Consent).Refused("invalid-argument")
}
