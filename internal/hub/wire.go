// Package hub carries ops between a member's machine and a hub, over TLS. It
// knows nothing of what an op does.
//
// A request is POST /v1/ops/NAME with a bearer token and a [Request]; the answer
// is a [Reply]. A request that waits is simply answered late. GET /health says
// whether the hub can reach its database.
package hub

import (
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/member"
)

// Codes of this package's refusals.
const (
	// Unreachable means that the hub, or its database, did not answer. A write may or may not have happened.
	Unreachable = "hub-unreachable"
	// WrongCertificate means that whatever answered is not the hub. Nothing was sent to it.
	WrongCertificate = "hub-wrong-certificate"
	// Busy means that the caller is past a rate limit.
	Busy = "hub-busy"
)

// The ops that concern the connection itself.
const (
	// JoinOp is the one op whose bearer is an invite, not a token.
	JoinOp = "member.join"
	// PingOp returns the hub's public address.
	PingOp = "ping"
	// WaitingOp returns the caller's unread counts once they differ from those given.
	WaitingOp = "waiting.await"
	// HeartbeatOp says that the caller's process is alive, and DepartOp that it is ending.
	HeartbeatOp = "session.heartbeat"
	DepartOp    = "session.depart"
)

const (
	opsPath = "/v1/ops/"
	// maxRequest and maxReply are in bytes.
	maxRequest = 4 << 20
	maxReply   = 128 << 20
)

// Request asks a hub to run an op.
type Request struct {
	Caller      member.Caller  `json:"caller"`
	WaitMillis  int64          `json:"wait_ms,omitzero"`
	Key         string         `json:"key,omitzero"`
	Fingerprint string         `json:"fingerprint,omitzero"`
	Nonce       string         `json:"nonce,omitzero"`
	Signature   string         `json:"signature,omitzero"`
	Command     jsontext.Value `json:"command"`
}

// Reply is an op's result, or its refusal.
type Reply struct {
	Result  jsontext.Value `json:"result,omitzero"`
	Refusal *fault.Error   `json:"refusal,omitzero"`
	// Waiting counts what is unread for the caller.
	Waiting jsontext.Value `json:"waiting,omitzero"`
	// Attending is set if the op gave the caller's process a lease, so that it should send heartbeats.
	Attending bool `json:"attending,omitzero"`
}
