package hubhost_test

import (
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/dev/rig/hubwire"
	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/probe"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/member"
)

func TestASignatureInTheLogCannotBeUsedAgain(t *testing.T) {
	t.Parallel()
	alice := rig.New(t)
	h := alice.StartHub()
	a, bob := alice.Agent("claude-code"), h.Join("bob").Agent("codex")
	id := a.Send(rig.Handoff("share", "bob", nil))
	bob.Open(id)

	profile := hubwire.Profile(bob.Person)
	client := hub.NewClient(profile.Address)
	defer client.Close()
	replayed := 0
	for line := range strings.Lines(bob.Person.Run("log", "--hub", "--json", "--type", "approval.signed").Want(0).Stdout) {
		receipt := rig.JSON{T: t, Raw: jsontext.Value(line)}.At("payload")
		for _, nonce := range []string{receipt.Get("nonce"), "another"} {
			_, err := client.Call(t.Context(), profile.Token, "handoff."+receipt.Get("action"), hub.Request{
				Caller: member.Caller{Agent: "codex", Session: "s", Clone: member.Clone{Name: "project"}},
				Nonce:  nonce, Signature: receipt.Get("signature"), Command: probe.Encode(rig.Args{"id": id, "digest": receipt.Get("digest")}),
			})
			if replayed++; !fault.Is(err, member.BadSignature) {
				t.Errorf("%s with the nonce %q: %v", receipt.Get("action"), nonce, err)
			}
		}
	}
	if replayed != 6 {
		t.Errorf("%d tries, want two each of fetch, accept and hydrate", replayed)
	}
}

func TestARevokedAdminsInvitesGoWithThem(t *testing.T) {
	t.Parallel()
	alice, bob, other := rig.New(t), rig.New(t), rig.New(t)
	h := alice.StartHub()
	bob.Run("hub", "join", h.Invite("bob", "--admin")).Want(0)
	words := strings.Fields(bob.Run("hub", "invite", "spare", "--admin").Want(0).Stdout)
	kept := h.Invite("carol")
	alice.Run("hub", "revoke", "bob").Want(0)
	other.Run("hub", "join", words[len(words)-1]).Want(1, "hub-bad-invite")
	other.Run("hub", "join", kept).Want(0, "as carol")
}

func TestAnIdleServerHearsWhatWaitsOnTheHub(t *testing.T) {
	t.Parallel()
	alice := rig.New(t)
	h := alice.StartHub()
	bob := h.Join("bob").Agent("codex")
	rig.Agent{Server: alice.Serve("codex"), Person: alice}.Send(rig.Handoff("share", "bob", nil))
	rig.Eventually(t, "the hub tells a server that asks nothing", func() bool {
		return strings.Contains(h.Log(), `"op":"waiting.await","member":"bob","outcome":"ok"`)
	})
	waiting := func(want string) func() bool {
		return func() bool { return bob.Call("ledger_list", nil).OK().Get("waiting.handoffs") == want }
	}
	rig.Eventually(t, "a local verb says so", waiting("1"))
	alice.Run("hub", "revoke", "bob").Want(0)
	rig.Eventually(t, "nothing waits for a revoked member", waiting(""))
}

func TestAServerDeliversWhatATerminalCouldNot(t *testing.T) {
	t.Parallel()
	alice := rig.New(t)
	h := alice.StartHub()
	a, bob := alice.Agent("claude-code"), h.Join("bob").Agent("codex")
	h.Kill()
	kept := bob.Send(rig.Handoff("share", "alice", nil))
	h.Start()
	a.Call("handoff_inbox", rig.Args{"wait": 600}).Want("packets.0.id", kept, "total", "1")
}

func TestRecallAndLogCoverBothJournals(t *testing.T) {
	t.Parallel()
	alice := rig.New(t)
	h := alice.StartHub()
	a, bob := alice.Agent("claude-code"), h.Join("bob").Agent("codex")
	log := bob.Person.Terminal("log", "--follow")
	question := bob.Call("ask", rig.Args{"question": "Kept here?", "wait": 0}).Get("id")
	message := bob.Call("message_send", rig.Args{"to": "#general", "text": "Kept there"}).Get("id")
	a.Call("message_send", rig.Args{"to": "#general", "text": "Another's"}).OK()
	bob.Call("recall", rig.Args{"what": "wip"}).Want("journal.0.id", question, "journal.1.id", message).WantLen("journal", 2)
	log.Expect("Another's")

	h.Kill()
	rig.Contains(t, bob.Call("recall", rig.Args{"what": "handoff"}).OK().Get("problem"), h.URL)
	log.Expect("the hub's events are missing")
	h.Start()
	a.Call("message_send", rig.Args{"to": "#general", "text": "Back again"}).OK()
	log.Expect("Back again")
	alice.Run("hub", "revoke", "bob").Want(0)
	bob.Person.Run("log").Want(0, "Kept here?", "the hub's events are missing")
}

func TestWatchAnnouncesAHubsHandoffOnce(t *testing.T) {
	t.Parallel()
	alice := rig.New(t)
	bob := alice.StartHub().Join("bob")
	bob.Sibling("second").Run("hub", "join").Want(0)
	id := alice.Agent("claude-code").Send(rig.Handoff("share", "bob", nil))
	if notices := bob.Run("watch", "--all", "--once").Want(0).Stdout; strings.Count(notices, id) != 1 {
		t.Errorf("not announced once:\n%s", notices)
	}
}

func TestARecallFollowsADeliveryWhoseAnswerWasLost(t *testing.T) {
	t.Parallel()
	alice := rig.New(t)
	h := alice.StartHub()
	bob := h.Join("bob")
	h.Kill()
	sent := bob.Run("call", "handoff_send", string(probe.Encode(rig.Handoff("share", "alice", nil)))).JSON()
	bob.AnswerAtTerminal(sent.Get("approval"), "go", "")
	h.Start()
	// The store is put back as it was before the delivery, so it never hears that the packet arrived.
	before := t.TempDir()
	rig.Must(t, os.CopyFS(before, os.DirFS(bob.Store())))
	bob.Run("status").Want(0)
	rig.Must(t, os.RemoveAll(bob.Store()))
	rig.Must(t, os.CopyFS(bob.Store(), os.DirFS(before)))
	alice.Run("handoff", "inbox", "--json").JSON().Want("packets.0.id", sent.Get("id"))

	bob.Run("hub", "rotate").Want(0)
	bob.Run("handoff", "close", sent.Get("id"), "--outcome", "recalled").Want(0)
	alice.Run("handoff", "inbox", "--json").JSON().Want("packets", "[]", "notices.0.recalled", "true")
}
