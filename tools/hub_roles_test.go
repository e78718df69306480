package tools_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/probe"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/member"
	"ledger-mcp/tools"
)

func TestThreeHomes(t *testing.T) {
	rig.Engines(t, func(t *testing.T, flags ...string) {
		alice := rig.New(t)
		h := alice.StartHub(flags...)
		bob, carol := newEnd(h.Join("bob"), "codex"), newEnd(h.Join("carol"), "cursor")
		watcher := carol.person.Terminal("watch")
		arriving := carol.Go("handoff_inbox", rig.Args{"wait": 600})
		ask := bob.send(packet("ask", "carol", nil))
		arriving().Want("packets.0.id", ask, "packets.0.sender", "bob/codex", "waiting.handoffs", "1")
		watcher.Expect("New handoff from bob/codex")

		gate := carol.Call("handoff_open", rig.Args{"id": ask, "wait": 0}).Get("approval")
		carol.wantBlind(packetBody)
		rig.Contains(t, carol.person.AnswerAtTerminal(gate, "go", ""), packetBody)
		rig.Contains(t, carol.Call("handoff_open", rig.Args{"id": ask}).Get("context"), packetBody)
		rig.Contains(t, bob.open(carol.send(packet("reply", "", rig.Args{"parent": ask}))).Get("context"), "from: carol/cursor")
		carol.person.Run("log", "--packet", ask).Want(0, "handoff.judged", "approval.signed", "handoff.answered")

		waiting := carol.Go("handoff_inbox", rig.Args{"wait": 600})
		alice.Run("hub", "revoke", "carol").Want(0)
		waiting().Refused("hub-unauthenticated")
		bob.Call("handoff_send", packet("share", "carol", nil)).Refused("unknown-recipient", "alice, bob")
		alice.Run(append([]string{"hub", "check"}, flags...)...).Want(0)
	})
}

func TestASendOutlastsTheHub(t *testing.T) {
	t.Parallel()
	alice := rig.New(t)
	h := alice.StartHub()
	a, bob := newEnd(alice, "claude-code"), newEnd(h.Join("bob"), "codex")
	h.Kill()
	kept := bob.send(packet("share", "alice", nil))
	bob.Call("handoff_send", rig.Args{"id": kept}).Want("ok", "true", "status", "sent")
	h.Start()
	a.Call("handoff_inbox", rig.Args{"wait": 600}).Want("packets.0.id", kept, "total", "1")
	rig.Must(t, bob.Close())

	h.Kill()
	offline := newEndOffline(bob.person)
	voided := offline.send(packet("share", "alice", nil))
	offline.Kill()
	h.Start()
	bob.person.Run("hub", "rotate").Want(0)
	rig.Contains(t, newEnd(bob.person, "codex").Call("status", nil).Want("drafts.0.id", voided, "drafts.0.status", "draft").Get("drafts.0.reason"), "rotated")
	a.Call("handoff_inbox", nil).Want("total", "1")
}

func newEndOffline(p *rig.Project) end { return end{p.Serve("codex"), p} }

// overTheWire runs an op as a client of one's own making would: with a token, and no signature.
func overTheWire(t *testing.T, address hub.Address, token, op string, command jsontext.Value) (string, error) {
	client := hub.NewClient(address)
	defer client.Close()
	caller := member.Caller{Agent: "codex", Session: "s", Clone: member.Clone{Name: "project"}}
	reply, err := client.Call(context.WithoutCancel(t.Context()), token, op, hub.Request{Caller: caller, Command: command})
	return string(probe.Encode(reply)), err
}

// tryEveryTool returns all that the tools say about the ids.
func (e end) tryEveryTool(ids []string) string {
	var seen strings.Builder
	for _, tool := range tools.All() {
		for _, id := range ids {
			for _, args := range []rig.Args{{}, {"id": id}, {"id": id, "wait": 0}, {"thread": id}, {"id": id, "outcome": "resolved"}, {"reply_to": id, "text": "x"}} {
				if args["wait"] != nil || tool.Name != "handoff_open" {
					seen.Write(e.Call(tool.Name, args).Raw)
				}
			}
		}
	}
	return seen.String()
}

// tryEveryOp returns all that the hub answers to the commands. It must refuse a revoked member each op.
func (e end) tryEveryOp(t *testing.T, commands []any, revoked bool) string {
	var seen strings.Builder
	for _, op := range tools.HubOps() {
		for _, command := range commands {
			reply, err := overTheWire(t, profileOf(e.person).Address, profileOf(e.person).Token, op, probe.Encode(command))
			if seen.WriteString(reply); revoked && !fault.Is(err, member.Unauthenticated) && !fault.Is(err, hub.Busy) {
				t.Errorf("a revoked member ran %s: %v", op, err)
			}
			if revoked {
				break
			}
		}
	}
	return seen.String()
}

func TestEveryRoleSeesOnlyItsOwn(t *testing.T) {
	rig.Engines(t, func(t *testing.T, flags ...string) {
		const title, message = "xochipilli", "tlaloc"
		admin := rig.New(t)
		h := admin.StartHub(flags...)
		roles := map[string]end{"admin": newEnd(admin, "codex")}
		for _, name := range []string{"sender", "recipient", "other", "revoked"} {
			roles[name] = newEnd(h.Join(name), "codex")
		}
		var ids, digests []string
		for _, to := range []string{"recipient", "revoked"} {
			sent := roles["sender"].Call("handoff_send", packet("ask", to, rig.Args{"title": title}))
			roles["sender"].person.Decide(sent.Get("approval"), "go")
			ids, digests = append(ids, sent.Get("id"), roles["sender"].Call("message_send", rig.Args{"to": to + "/codex", "text": message}).OK().Get("id")), append(digests, sent.Get("digest"))
		}
		admin.Run("hub", "revoke", "revoked").Want(0)
		ticket := rig.Args{"id": ids[0], "digest": digests[0], "consent": rig.Args{"approval": "ask-1", "decision": "go", "channel": "form"}}
		commands := []any{
			rig.Args{}, ids[0], ticket, rig.Args{"filter": "all", "limit": 50}, rig.Args{"limit": 1000, "bodies": true}, rig.Args{"query": "", "limit": 25},
			rig.Args{"args": rig.Args{}}, rig.Args{"args": rig.Args{"id": ids[1]}}, rig.Args{"args": rig.Args{"thread": ids[1]}},
		}

		for role, hidden := range map[string][]string{
			"recipient": {packetBody}, "other": {packetBody, title, message}, "admin": {packetBody, title, message}, "revoked": {packetBody, title, message},
		} {
			e := roles[role]
			e.wantBlind(hidden...)
			seen := e.tryEveryTool(ids) + e.tryEveryOp(t, commands, role == "revoked")
			for _, word := range hidden {
				if strings.Contains(seen, word) {
					t.Errorf("%s can read %q", role, word)
				}
			}
			if role == "recipient" {
				rig.Contains(t, seen, title, message, member.BadSignature)
			}
		}
		for _, op := range tools.HubOps() {
			if reply, err := overTheWire(t, profileOf(admin).Address, "", op, probe.Encode(ticket)); !fault.Is(err, member.Unauthenticated) && !fault.Is(err, hub.Busy) {
				t.Errorf("%s ran with no token: %s", op, reply)
			}
		}
		roles["sender"].Call("search", rig.Args{"query": packetBody}).Want("hits.0.kind", "handoff")
		admin.Run("log").Want(0, ids[0])
		admin.Run("hub", "set", "admin_body_access", "on").Want(0)
		admin.Run("log", "--json").Want(0, packetBody)
		roles["other"].person.Run("status").Want(0, "admins can read")
		if strings.Contains(h.Log(), packetBody) || strings.Contains(h.Log(), title) {
			t.Error("the hub logged a packet")
		}
	})
}

func TestATokenAloneMovesNoHandoff(t *testing.T) {
	t.Parallel()
	alice := rig.New(t)
	h := alice.StartHub()
	a, bob := newEnd(alice, "claude-code"), h.Join("bob")
	id := a.send(packet("share", "bob", nil))
	rig.Must(t, os.Remove(filepath.Join(bob.Home, ".ledger-mcp", "id_ed25519")))
	thief := newEnd(bob, "codex")
	thief.Call("handoff_open", rig.Args{"id": id}).Refused("hub-bad-signature")
	thief.Call("handoff_send", rig.Args{"id": thief.send(packet("share", "alice", nil))}).Refused("hub-bad-signature")
	a.Call("handoff_inbox", nil).Want("total", "0")
}

func TestHubLimits(t *testing.T) {
	t.Parallel()
	alice := rig.New(t)
	alice.StartHub()
	own := profileOf(alice)
	for command, code := range map[string]string{
		`{"args":{"text":"` + strings.Repeat("x", 5<<20) + `"}}`: fault.TooLarge,
		`{"args":{"text":7}}`:                   fault.InvalidArgument,
		`{"args":{"to":"#general"}}`:            fault.InvalidArgument,
		`{"args":{"text":"x"},"actor":"human"}`: fault.InvalidArgument,
	} {
		if _, err := overTheWire(t, own.Address, own.Token, "message_send", jsontext.Value(command)); !fault.Is(err, code) {
			t.Errorf("%.40s: %v", command, err)
		}
	}
	rig.Eventually(t, "guessing is slowed", func() bool {
		_, err := overTheWire(t, own.Address, hub.NewToken(), "ping", jsontext.Value("{}"))
		return fault.Is(err, hub.Busy)
	})
	alice.Run("hub", "members").Want(0)
}
