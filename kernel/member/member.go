// Package member holds a hub's rules of membership: who is in, how they prove
// it, and which project a clone belongs to.
//
// A member has a token and a key. The token goes with every request and is
// stored only as its hash. The key never leaves their machine: it signs, as an
// SSHSIG in the namespace ledger-mcp-hub, the four lines
//
//	hash of the token
//	action
//	digest
//	a nonce, which works once
//
// for each step that needs their person's approval, and for a rotation. So a
// token alone can take none of those steps, and a rotation of either voids
// every signature made before it.
package member

import (
	"slices"
	"strings"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/roster"
	"ledger-mcp/kernel/state"
)

// Codes of this package's refusals.
const (
	// Unauthenticated means that the token is not a current member's.
	Unauthenticated = "hub-unauthenticated"
	// BadInvite means that an invite is unknown, used, replaced or expired.
	BadInvite = "hub-bad-invite"
	// BadSignature means that the member's key did not sign this step.
	BadSignature = "hub-bad-signature"
	// NameTaken means that the name is, or was, a member's.
	NameTaken = "hub-name-taken"
)

// The statuses of a member.
const (
	Invited = "invited"
	Active  = "active"
	Revoked = "revoked"
)

// Member is a person on a hub.
type Member struct {
	Name   string     `json:"name"`
	Status string     `json:"status"`
	Admin  bool       `json:"admin"`
	Since  chain.Time `json:"since"`
	// Key is their public key, as a line of authorized_keys.
	Key string `json:"key,omitzero"`
	// Expiry is when their invite lapses.
	Expiry chain.Time `json:"expiry,omitzero"`
}

// record is a member as stored. Secret is the hash of their invite or, once they have
// joined, of their token.
type record struct {
	Member
	Secret string `json:"secret,omitzero"`
	// Inviter is the admin whose invite is open.
	Inviter string `json:"inviter,omitzero"`
}

var (
	members = state.Table[record]{Name: "members"}
	// holders maps the hash of an invite or a token to the member's name.
	holders = state.Table[string]{Name: "secrets"}
)

// Hash returns the form in which a token or an invite is stored.
func Hash(secret string) string { return digest.Hex(secret) }

// holder returns the member whose invite or token has this hash, if they have the given status.
func holder(tx *state.Tx, hash, status string) (record, bool) {
	name, _ := holders.Get(tx.Global(), hash)
	r, found := members.Get(tx.Global(), name)
	return r, found && r.Status == status
}

// Caller is who a request says it comes from. Only the token is verified.
type Caller struct {
	TokenHash string `json:"-"`
	Agent     string `json:"agent"`
	Client    string `json:"client,omitzero"` // see [state.Actor]
	Session   string `json:"session"`
	Served    bool   `json:"served,omitzero"`
	Clone     Clone  `json:"clone"`
}

// Admit makes the caller the transaction's actor, if their token is a current member's.
func Admit(tx *state.Tx, caller Caller) error {
	r, err := Authenticate(tx, caller.TokenHash)
	if err != nil {
		return err
	}
	if agent.Check(caller.Agent) != nil || agent.Check(caller.Session) != nil {
		return fault.Invalid("Use the ledger-mcp program.", "the request names no valid agent and session")
	}
	project, err := caller.Clone.project(tx)
	tx.Actor = state.Actor{Member: r.Name, Agent: caller.Agent, Session: r.Name + "/" + caller.Session, Served: caller.Served, Project: project, Admin: r.Admin}
	if slices.Contains(agent.Clients(), caller.Client) { // a later version may know more clients
		tx.Actor.Client = caller.Client
	}
	tx.Actor.AllBodies = r.Admin && AdminsReadBodies(tx)
	return err
}

// Authenticate returns the current member who holds the token with this hash.
func Authenticate(tx *state.Tx, tokenHash string) (Member, error) {
	r, ok := holder(tx, tokenHash, Active)
	if !ok {
		return Member{}, fault.New(Unauthenticated, "the hub does not know this token: the membership was revoked, or the token replaced").
			WithHint("Ask an admin for a new invite, or run `ledger-mcp hub leave` to work locally.")
	}
	return r.Member, nil
}

// Check refuses a name that is not a current member's, and lists those that are.
func Check(tx *state.Tx, name string) error {
	if r, _ := members.Get(tx.Global(), name); r.Status == Active {
		return nil
	}
	const shown = 50
	var names []string
	for _, r := range members.All(tx.Global(), state.Range{}) {
		if len(names) == shown {
			names = append(names, "and more")
			break
		}
		if r.Status == Active {
			names = append(names, r.Name)
		}
	}
	return fault.New(roster.Unknown, "no member of the hub is named %q; known: %s", name, strings.Join(names, ", ")).
		WithHint("Use one of those names.")
}

// List returns the members by name. Only an admin sees those who are invited or revoked.
func List(tx *state.Tx) []Member {
	var all []Member
	for _, r := range members.All(tx.Global(), state.Range{}) {
		if r.Status == Active || tx.Actor.Admin {
			all = append(all, r.Member)
		}
	}
	return all
}

func requireAdmin(tx *state.Tx) error {
	if !tx.Actor.Admin {
		return fault.New(fault.Forbidden, "only an admin of the hub can do that").WithHint("`ledger-mcp hub members` shows who is one.")
	}
	return nil
}
