// Package hubwire lets a test talk to a hub directly, as a client that is not
// ours would. It is apart from package rig, which the tests of the hub's own
// dependencies import.
package hubwire

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/probe"
	"ledger-mcp/kernel/member"
)

// Profile returns a person's only membership, secrets included.
func Profile(p *rig.Project) *hub.Profile {
	p.T.Helper()
	profiles, err := hub.Profiles(filepath.Join(p.Home, ".ledger-mcp"))
	if err != nil || len(profiles) != 1 {
		p.T.Fatalf("%d profiles: %v", len(profiles), err)
	}
	return profiles[0]
}

// Call runs an op with a token and no signature, and returns the reply as JSON.
func Call(t testing.TB, address hub.Address, token, op string, command jsontext.Value) (string, error) {
	client := hub.NewClient(address)
	defer client.Close()
	caller := member.Caller{Agent: "codex", Session: "s", Clone: member.Clone{Name: "project"}}
	reply, err := client.Call(context.WithoutCancel(t.Context()), token, op, hub.Request{Caller: caller, Command: command})
	return string(probe.Encode(reply)), err
}
