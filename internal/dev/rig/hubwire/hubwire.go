// Package hubwire lets a test talk to a hub directly, as a client that is not
// ours would. It is apart from package rig, which the tests of the hub's own
// dependencies import.
package hubwire

import (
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

// Conn is a connection to a hub. It ends with the test.
type Conn struct {
	t      testing.TB
	client *hub.Client
}

// Dial returns a connection for many calls, which then share one TLS handshake.
func Dial(t testing.TB, address hub.Address) Conn {
	client := hub.NewClient(address)
	t.Cleanup(client.Close)
	return Conn{t, client}
}

// Call runs an op with a token and no signature, and returns the reply as JSON.
func (c Conn) Call(token, op string, command jsontext.Value) (string, error) {
	caller := member.Caller{Agent: "codex", Session: "s", Clone: member.Clone{Name: "project"}}
	reply, err := c.client.Call(c.t.Context(), token, op, hub.Request{Caller: caller, Command: command})
	return string(probe.Encode(reply)), err
}

// Call is [Conn.Call] on a connection of its own.
func Call(t testing.TB, address hub.Address, token, op string, command jsontext.Value) (string, error) {
	c := Dial(t, address)
	defer c.client.Close()
	return c.Call(token, op, command)
}
