package handoff_test

import (
	"crypto/ed25519"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/handoff"
	"ledger-mcp/kernel/member"
	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
)

func TestTheRecipientGetsTheBodyOnlyAfterItsPersonAgrees(t *testing.T) {
	w := newWorld(t)
	st.Equal(t, st.Read(w.cursor, handoff.Inbox, handoff.Query{Filter: "open"}).Unsettled, true)
	id := w.send(w.codex, content("share", "cursor", ""))
	st.Equal(t, st.Query(w.cursor, handoff.Waiting), 1)
	st.Equal(t, ids(st.Read(w.person, handoff.Arrivals, "").OK().Rows), []string{id})
	st.Equal(t, []int{len(hits(w.cursor, "token")), len(hits(w.cursor, "cache")), len(hits(w.codex, "cache"))}, []int{1, 0, 1})
	for _, e := range st.Read(w.cursor, state.Log, state.Filter{Limit: 100, Bodies: true}).OK() {
		if e.Body != nil && e.Body.Text != "" {
			t.Errorf("the log shows the text of %s", e.Type)
		}
	}
	st.Read(w.Agent("gemini"), handoff.Peek, id).Refused("not-found")
	st.Write(w.codex, handoff.Fetch, ticket(w.codex, id)).Refused("invalid-state-transition")
	st.Write(w.cursor, handoff.Fetch, handoff.Ticket{ID: id, Digest: "other"}).Refused("not-approved")

	approval := show(w.cursor, id, "theirs")
	st.Equal(t, status(w.codex, id), "viewed")
	st.Equal(t, st.Read(w.person, handoff.Arrivals, "").Unsettled, true)
	st.Equal(t, st.Read(w.cursor, handoff.ReadApproval, id).OK().ID, approval.ID)
	st.Write(w.cursor, handoff.Hydrate, ticket(w.cursor, id)).Refused("not-approved")
	st.Write(w.cursor, handoff.Accept, ticket(w.cursor, id)).Refused("not-approved")

	opened := w.open(w.cursor, id)
	st.Equal(t, strings.Contains(opened.Body, `"summary":"The cache is stale."`), true)
	receipt := opened.Receipt
	st.Equal(t, []string{receipt.Action, receipt.Packet, receipt.Actor, receipt.Channel, receipt.Digest}, []string{"hydrate", id, "cursor", "terminal", approval.Digest})
	st.Equal(t, []int{len(hits(w.cursor, "cache")), len(hits(w.cursor, "token")), st.Query(w.cursor, handoff.Waiting)}, []int{1, 1, 0})

	// Reading it again needs no new approval, and gives the same receipt.
	st.Equal(t, show(w.cursor, id, "theirs").Status, "go")
	st.Equal(t, st.Write(w.cursor, handoff.Hydrate, ticket(w.cursor, id)).OK(), opened)
}

func TestTheSecondGateIsOneLineOnlyIfThatPersonHasReadTheText(t *testing.T) {
	const question = "Let cursor read the share “Token refresh” from codex?"
	for _, c := range []struct{ channel, home, want string }{
		{"terminal", "home", question + " You approved its text when it was sent."},
		{"terminal", "another home", question},
		{"relayed", "home", question},
	} {
		w := newWorld(t)
		id := compose(w.codex, content("share", "any", ""))
		w.decideBy(c.channel, draft(w.codex, id).Approval.ID, "go").OK()
		w.flush()
		q := st.Read(w.person, gate.Show, show(w.cursor, id, c.home).ID).OK()
		st.Equal(t, q.Question, c.want)
		st.Equal(t, strings.Contains(q.Context, "The cache is stale."), c.want == question)
	}
}

func TestOnlyAPersonsNoDeclinesAPacketAndTheSenderIsTold(t *testing.T) {
	w := newWorld(t)
	id := w.send(w.codex, content("share", "cursor", ""))
	show(w.cursor, id, "theirs")
	w.Advance(24 * time.Hour)
	st.Equal(t, status(w.cursor, id), "viewed")
	w.decide(show(w.cursor, id, "theirs").ID, "deny").OK()
	w.flush()
	st.Write(w.cursor, handoff.Hydrate, ticket(w.cursor, id)).Refused("invalid-state-transition")

	notice := inbox(w.codex, "open").Notices[0]
	st.Equal(t, []string{notice.ID, string(notice.Status), notice.ClosedBy}, []string{id, "declined", "cursor"})
	st.Write(w.cursor, handoff.Sweep, []string{id}).OK()
	st.Equal(t, st.Query(w.codex, handoff.Waiting), 1)
	st.Write(w.codex, handoff.Sweep, []string{id}).OK()
	st.Equal(t, st.Query(w.codex, handoff.Waiting), 0)
}

func TestReadingAReplyClosesItsQuestion(t *testing.T) {
	w := newWorld(t)
	ask := w.send(w.codex, content("ask", "cursor", ""))
	route := func(to string) st.Result[string] {
		return st.Read(w.cursor, handoff.Route, handoff.Address{Type: "reply", To: to, Parent: ask})
	}
	route("").Refused("invalid-state-transition")
	w.open(w.cursor, ask)
	st.Equal(t, route("").OK(), "codex")
	route("gemini").Refused("invalid-argument")

	reply := compose(w.cursor, content("reply", "codex", ask))
	here := func() handoff.Status {
		return st.Read(w.cursor, handoff.WithReplyStatus, inbox(w.cursor, "open").Rows).OK()[0].Status
	}
	st.Equal(t, here(), "pending_recipient_approval")
	w.Advance(24 * time.Hour)
	st.Equal(t, here(), "response_drafting")
	st.Equal(t, status(w.codex, ask), "hydrated")

	st.Write(w.cursor, handoff.Submit, handoff.Submission{ID: reply}).OK()
	w.decide(draft(w.cursor, reply).Approval.ID, "go").OK()
	w.flush()
	st.Equal(t, status(w.codex, ask), "replied")
	w.open(w.codex, reply)
	st.Equal(t, status(w.codex, ask), "closed_resolved")
}

func TestAReplyDoesNotResolveAShareAndAnExpiredDraftChangesNoStatus(t *testing.T) {
	w := newWorld(t)
	share := w.send(w.codex, content("share", "cursor", ""))
	rows := []handoff.Row{w.open(w.cursor, share).Row}
	st.Write(w.cursor, handoff.Compose, handoff.Composition{Packet: handoff.Packet{Content: content("reply", "codex", share)}, Life: time.Hour}).OK()
	st.Equal(t, st.Read(w.codex, handoff.WithReplyStatus, rows).OK()[0].Status, "hydrated")
	w.Advance(time.Hour)
	st.Equal(t, st.Read(w.cursor, handoff.WithReplyStatus, rows).OK()[0].Status, "hydrated")

	w.open(w.codex, w.send(w.cursor, content("reply", "codex", share)))
	st.Equal(t, status(w.codex, share), "replied")
}

func TestAnAmendmentAnswersAClarificationAndSupersedesThePacket(t *testing.T) {
	w := newWorld(t)
	first := w.send(w.codex, content("ask", "cursor", ""))
	address := handoff.Address{Type: "ask", Supersedes: first}
	st.Read(w.codex, handoff.Route, address).Refused("invalid-state-transition")
	openGate := show(w.cursor, first, "theirs")
	clarification := w.send(w.cursor, content("clarification", "codex", first))
	st.Equal(t, status(w.codex, first), "clarification_requested")
	st.Equal(t, st.Read(w.codex, handoff.Route, address).OK(), "cursor")
	st.Read(w.codex, handoff.Route, handoff.Address{Type: "share", Supersedes: first}).Refused("invalid-argument")

	second := st.Write(w.codex, handoff.Compose, handoff.Composition{Packet: handoff.Packet{Content: content("ask", "cursor", ""), Supersedes: first}}).OK()
	st.Equal(t, draft(w.codex, first).Amendment, second)
	w.decide(draft(w.codex, second).Approval.ID, "go").OK()
	w.flush()
	st.Equal(t, []handoff.Status{status(w.cursor, first), status(w.cursor, clarification), status(w.cursor, second)},
		[]handoff.Status{"superseded", "closed_resolved", "delivered"})
	w.decide(openGate.ID, "go").Refused("already-decided")
}

func TestAPacketForAnyAgentGoesToWhoeverOpensItFirst(t *testing.T) {
	w := newWorld(t)
	gemini, id := w.Agent("gemini"), w.send(w.codex, content("share", "any", ""))
	st.Equal(t, []int{inbox(w.codex, "all").Total, inbox(w.cursor, "all").Total, inbox(gemini, "open").Total}, []int{1, 1, 1})
	st.Equal(t, len(hits(w.codex, "cache")), 0) // The sender's next run may be the recipient.
	late := show(gemini, id, "theirs")

	st.Equal(t, w.open(w.cursor, id).Row.To, "cursor")
	st.Read(gemini, handoff.Peek, id).Refused("not-found")
	w.decide(late.ID, "go").Refused("already-decided")
	st.Equal(t, hits(gemini, "token"), nil)
}

func TestClosing(t *testing.T) {
	const refused = "refused"
	for _, c := range []struct {
		read        bool
		by, outcome string
		want        handoff.Status
	}{
		{false, "codex", "recalled", "archived"},
		{false, "cursor", "recalled", refused},
		{true, "codex", "recalled", refused},
		{false, "cursor", "declined", "declined"},
		{false, "codex", "declined", refused},
		{false, "cursor", "archived", "archived"},
		{false, "cursor", "resolved", refused},
		{true, "codex", "resolved", "closed_resolved"},
		{true, "cursor", "unresolved", "closed_unresolved"},
	} {
		w := newWorld(t)
		id := w.send(w.codex, content("ask", "cursor", ""))
		if c.read {
			w.open(w.cursor, id)
		}
		closure := handoff.Closure{ID: id, Outcome: c.outcome, Reason: " No need. "}
		result := st.Write(w.Agent(c.by), handoff.Close, closure)
		if c.want == refused {
			result.Refused("invalid-state-transition")
			continue
		}
		row := result.OK()
		st.Equal(t, []any{row.Status, row.Recalled, row.Reason}, []any{c.want, c.outcome == "recalled", "No need."})
		st.Equal(t, st.Write(w.Agent(c.by), handoff.Close, closure).OK(), row)
		other := w.Agent(map[string]string{"codex": "cursor", "cursor": "codex"}[c.by])
		st.Equal(t, inbox(other, "closed").Notices, []handoff.Row{row})
	}
}

func TestARefusedMoveListsTheLegalOnes(t *testing.T) {
	w := newWorld(t)
	id := w.send(w.codex, content("ask", "cursor", ""))
	st.Write(w.cursor, handoff.Close, handoff.Closure{ID: id, Outcome: "declined", Reason: strings.Repeat("é", 501)}).Refused("invalid-argument")
	st.Equal(t, closeAs(w.cursor, id, "resolved").Refused("invalid-state-transition").Message,
		id+" is delivered, so close is not a legal move; legal moves: view, clarify, decline, archive")
	closeAs(w.codex, id, "recalled").OK()
	st.Equal(t, st.Write(w.cursor, handoff.Fetch, ticket(w.cursor, id)).Refused("invalid-state-transition").Message,
		id+" is archived, so view is not a legal move; legal moves: none")
}

func TestAnOpenPacketExpiresAfterSevenDaysAndTheSenderIsTold(t *testing.T) {
	w := newWorld(t)
	unread, read := w.send(w.codex, content("share", "cursor", "")), w.send(w.codex, content("share", "cursor", ""))
	w.open(w.cursor, read)
	st.Equal(t, st.Read(w.cursor, handoff.Inbox, handoff.Query{Filter: "open"}).Recheck, "2030-01-08T09:00:00.000Z")
	w.Advance(7 * 24 * time.Hour)
	st.Equal(t, []handoff.Status{status(w.cursor, unread), status(w.cursor, read)}, []handoff.Status{"expired", "hydrated"})
	st.Equal(t, st.Query(w.cursor, handoff.Waiting), 0)
	st.Write(w.cursor, handoff.Fetch, ticket(w.cursor, unread)).Refused("invalid-state-transition")

	st.Equal(t, inbox(w.codex, "sent").Stale, true)
	st.Equal(t, st.Write(w.codex, handoff.Sweep, nil).Emitted, []string{"handoff.expired"})
	st.Equal(t, ids(inbox(w.codex, "sent").Notices), []string{unread})
}

func TestTheInboxIsPagedNewestFirst(t *testing.T) {
	w := newWorld(t)
	a, b, c := w.send(w.codex, content("share", "cursor", "")), w.send(w.codex, content("share", "any", "")), w.send(w.codex, content("share", "cursor", ""))
	first := st.Read(w.cursor, handoff.Inbox, handoff.Query{Filter: "open", Limit: 2}).OK()
	second := st.Read(w.cursor, handoff.Inbox, handoff.Query{Filter: "open", Limit: 2, After: first.Keys[1]}).OK()
	st.Equal(t, [][]string{ids(first.Rows), ids(second.Rows)}, [][]string{{c, b}, {a}})
	st.Equal(t, []any{first.More, second.More, second.Total}, []any{true, false, 3})
	st.Read(w.cursor, handoff.Inbox, handoff.Query{Filter: "new"}).Refused("invalid-argument")
}

func TestOnAHubAPacketGoesToAMemberAndSearchQuotesNoneOfIt(t *testing.T) {
	local, hub := newWorld(t), newWorld(t)
	key, _ := ssh.NewPublicKey(ed25519.PublicKey(make([]byte, ed25519.PublicKeySize)))
	founder := member.Operator{Name: "ann", Credentials: member.Credentials{TokenHash: member.Hash("token"), Key: string(ssh.MarshalAuthorizedKey(key))}}
	st.Write(hub.person, member.Bootstrap, founder).OK()
	ann, bob := hub.Start(state.Actor{Member: "ann", Agent: "cursor", Project: "p"}), hub.Start(state.Actor{Member: "bob", Agent: "codex", Project: "q"})
	st.Equal(t, st.Read(bob, handoff.Route, handoff.Address{To: "ann/gemini"}).OK(), "ann")
	st.Equal(t, st.Read(ann, handoff.Route, handoff.Address{To: "any"}).OK(), "ann")
	st.Read(bob, handoff.Route, handoff.Address{To: "cursor"}).Refused("unknown-recipient")
	st.Read(bob, handoff.Route, handoff.Address{}).Refused("invalid-argument")

	local.decide(draft(local.codex, compose(local.codex, content("share", "ann", ""))).Approval.ID, "go").OK()
	item := local.nextInOutbox()
	st.Write(bob, handoff.Deliver, handoff.Delivery{Body: item.Body, Digest: item.Digest, Consent: item.Consent}).OK()
	st.Equal(t, inbox(ann, "open").Rows[0].Sender, "bob/codex")
	st.Equal(t, []int{len(st.Read(ann, handoff.Arrivals, "").OK().Rows), len(st.Read(bob, handoff.Arrivals, "").OK().Rows)}, []int{1, 0})
	st.Equal(t, hits(bob, "cache")[0].Snippet, "")
}
