package tools_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/dev/rig/hubwire"
	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/probe"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/member"
	"ledger-mcp/schemas"
	"ledger-mcp/tools"
)

// tryEveryTool returns all that the tools say about the ids.
func tryEveryTool(e rig.Agent, ids []string) string {
	var seen strings.Builder
	for _, tool := range tools.All() {
		takes := schemas.Tool(tool.Name).Shape().Properties
		for _, id := range ids {
			for _, args := range []rig.Args{{}, {"id": id}, {"id": id, "wait": 0}, {"thread": id}, {"id": id, "outcome": "resolved"}, {"reply_to": id, "text": "x"}} {
				// An unknown argument is refused before the tool runs.
				unknown := slices.ContainsFunc(slices.Collect(maps.Keys(args)), func(name string) bool { return takes[name] == nil })
				if !unknown && (args["wait"] != nil || tool.Name != "handoff_open") {
					seen.Write(e.Call(tool.Name, args).Raw)
				}
			}
		}
	}
	return seen.String()
}

// tryEveryOp returns all that the hub answers to the commands. It must refuse a revoked member each op.
func tryEveryOp(t *testing.T, e rig.Agent, commands []any, revoked bool) string {
	var seen strings.Builder
	profile := hubwire.Profile(e.Person)
	conn := hubwire.Dial(t, profile.Address)
	for _, op := range memberOps() {
		for _, command := range commands {
			reply, err := conn.Call(profile.Token, op, probe.Encode(command))
			seen.WriteString(reply)
			if revoked && !fault.Is(err, member.Unauthenticated) && !fault.Is(err, hub.Busy) {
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
		roles := map[string]rig.Agent{"admin": admin.Agent("codex")}
		for _, name := range []string{"sender", "recipient", "other", "revoked"} {
			roles[name] = h.Join(name).Agent("codex")
		}
		var ids, digests []string
		for _, to := range []string{"recipient", "revoked"} {
			sent := roles["sender"].Call("handoff_send", rig.Handoff("ask", to, rig.Args{"title": title}))
			roles["sender"].Person.Decide(sent.Get("approval"), "go")
			ids, digests = append(ids, sent.Get("id"), roles["sender"].Call("message_send", rig.Args{"to": to + "/codex", "text": message}).OK().Get("id")), append(digests, sent.Get("digest"))
		}
		admin.Run("hub", "revoke", "revoked").Want(0)
		ticket := rig.Args{"id": ids[0], "digest": digests[0], "consent": rig.Args{"approval": "ask-1", "decision": "go", "channel": "form"}}
		commands := []any{
			rig.Args{}, ids[0], ticket, rig.Args{"filter": "all", "limit": 50}, rig.Args{"limit": 1000, "bodies": true}, rig.Args{"query": "", "limit": 25},
			rig.Args{"args": rig.Args{}}, rig.Args{"args": rig.Args{"id": ids[1]}}, rig.Args{"args": rig.Args{"thread": ids[1]}},
		}

		for role, hidden := range map[string][]string{
			"recipient": {rig.HandoffBody}, "other": {rig.HandoffBody, title, message}, "admin": {rig.HandoffBody, title, message}, "revoked": {rig.HandoffBody, title, message},
		} {
			e := roles[role]
			e.WantBlind(hidden...)
			seen := tryEveryTool(e, ids) + tryEveryOp(t, e, commands, role == "revoked")
			for _, word := range hidden {
				if strings.Contains(seen, word) {
					t.Errorf("%s can read %q", role, word)
				}
			}
			if role == "recipient" {
				rig.Contains(t, seen, title, message, member.BadSignature)
			}
		}
		for _, op := range memberOps() {
			if reply, err := hubwire.Call(t, hubwire.Profile(admin).Address, "", op, probe.Encode(ticket)); !fault.Is(err, member.Unauthenticated) && !fault.Is(err, hub.Busy) {
				t.Errorf("%s ran with no token: %s", op, reply)
			}
		}
		roles["sender"].Call("search", rig.Args{"query": rig.HandoffBody}).Want("hits.0.kind", "handoff")
		admin.Run("log").Want(0, ids[0])
		admin.Run("hub", "set", "admin_body_access", "on").Want(0)
		admin.Run("log", "--json").Want(0, rig.HandoffBody)
		roles["other"].Person.Run("status").Want(0, "admins can read")
		if strings.Contains(h.Log(), rig.HandoffBody) || strings.Contains(h.Log(), title) {
			t.Error("the hub logged a packet")
		}
	})
}

// memberOps returns the name of every op that a hub runs for a member.
func memberOps() (names []string) {
	for _, f := range tools.Table() {
		for _, op := range f.HubOps {
			if op.OpName() != hub.JoinOp {
				names = append(names, op.OpName())
			}
		}
	}
	return names
}
