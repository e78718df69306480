package hubhost_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/dev/rig/hubwire"
	"ledger-mcp/internal/hub"
	"ledger-mcp/kernel/fault"
)

func TestThreeHomes(t *testing.T) {
	rig.Engines(t, func(t *testing.T, flags ...string) {
		alice := rig.New(t)
		h := alice.StartHub(flags...)
		bob, carol := h.Join("bob").Agent("codex"), h.Join("carol").Agent("cursor")
		watcher := carol.Person.Terminal("watch")
		arriving := carol.Go("handoff_inbox", rig.Args{"wait": 600})
		ask := bob.Send(rig.Handoff("ask", "carol", nil))
		arriving().Want("packets.0.id", ask, "packets.0.sender", "bob/codex", "waiting.handoffs", "1")
		watcher.Expect("New handoff from bob/codex")

		gate := carol.Call("handoff_open", rig.Args{"id": ask, "wait": 0}).Get("approval")
		carol.WantBlind(rig.HandoffBody)
		rig.Contains(t, carol.Person.AnswerAtTerminal(gate, "go", ""), rig.HandoffBody)
		rig.Contains(t, carol.Call("handoff_open", rig.Args{"id": ask}).Get("context"), rig.HandoffBody)
		rig.Contains(t, bob.Open(carol.Send(rig.Handoff("reply", "", rig.Args{"parent": ask}))).Get("context"), "from: carol/cursor")
		carol.Person.Run("log", "--packet", ask).Want(0, "handoff.judged", "approval.signed", "handoff.answered")

		waiting := carol.Go("handoff_inbox", rig.Args{"wait": 600})
		alice.Run("hub", "revoke", "carol").Want(0)
		waiting().Refused("hub-unauthenticated")
		bob.Call("handoff_send", rig.Handoff("share", "carol", nil)).Refused("unknown-recipient", "alice, bob")
		alice.Run(append([]string{"hub", "check"}, flags...)...).Want(0)
	})
}

func TestASendOutlastsTheHub(t *testing.T) {
	t.Parallel()
	alice := rig.New(t)
	h := alice.StartHub()
	a, bob := alice.Agent("claude-code"), h.Join("bob").Agent("codex")
	h.Kill()
	kept := bob.Send(rig.Handoff("share", "alice", nil))
	bob.Call("handoff_send", rig.Args{"id": kept}).Want("ok", "true", "status", "sent")
	h.Start()
	a.Call("handoff_inbox", rig.Args{"wait": 600}).Want("packets.0.id", kept, "total", "1")
	rig.Must(t, bob.Close())

	h.Kill()
	offline := rig.Agent{Server: bob.Person.Serve("codex"), Person: bob.Person}
	voided := offline.Send(rig.Handoff("share", "alice", nil))
	offline.Kill()
	h.Start()
	bob.Person.Run("hub", "rotate").Want(0)
	rig.Contains(t, bob.Person.Agent("codex").Call("status", nil).Want("drafts.0.id", voided, "drafts.0.status", "draft").Get("drafts.0.reason"), "rotated")
	a.Call("handoff_inbox", nil).Want("total", "1")
}

func TestATokenAloneMovesNoHandoff(t *testing.T) {
	t.Parallel()
	alice := rig.New(t)
	h := alice.StartHub()
	a, bob := alice.Agent("claude-code"), h.Join("bob")
	id := a.Send(rig.Handoff("share", "bob", nil))
	rig.Must(t, os.Remove(filepath.Join(bob.Home, ".ledger-mcp", "id_ed25519")))
	thief := bob.Agent("codex")
	thief.Call("handoff_open", rig.Args{"id": id}).Refused("hub-bad-signature")
	thief.Call("handoff_send", rig.Args{"id": thief.Send(rig.Handoff("share", "alice", nil))}).Refused("hub-bad-signature")
	a.Call("handoff_inbox", nil).Want("total", "0")
}

func TestHubLimits(t *testing.T) {
	t.Parallel()
	alice := rig.New(t)
	alice.StartHub()
	own := hubwire.Profile(alice)
	for command, code := range map[string]string{
		`{"args":{"text":"` + strings.Repeat("x", 5<<20) + `"}}`: fault.TooLarge,
		`{"args":{"text":7}}`:                   fault.InvalidArgument,
		`{"args":{"to":"#general"}}`:            fault.InvalidArgument,
		`{"args":{"text":"x"},"actor":"human"}`: fault.InvalidArgument,
	} {
		if _, err := hubwire.Call(t, own.Address, own.Token, "message_send", jsontext.Value(command)); !fault.Is(err, code) {
			t.Errorf("%.40s: %v", command, err)
		}
	}
	rig.Eventually(t, "guessing is slowed", func() bool {
		_, err := hubwire.Call(t, own.Address, hub.NewToken(), "ping", jsontext.Value("{}"))
		return fault.Is(err, hub.Busy)
	})
	alice.Run("hub", "members").Want(0)
}
