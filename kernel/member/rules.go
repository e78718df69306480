package member

import (
	"cmp"
	"encoding/hex"
	"time"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
)

// InviteLasts is the longest life of an invite.
const InviteLasts = 7 * 24 * time.Hour

// Each of these events carries the member's whole new record.
var (
	invitedEvent      = recordEvent("member.invited")
	joinedEvent       = recordEvent("member.joined")
	revokedEvent      = recordEvent("member.revoked")
	tokenRotatedEvent = recordEvent("member.token_rotated")
	keyRotatedEvent   = recordEvent("member.key_rotated")
)

// recordEvent returns an event type whose payload replaces a member's record.
func recordEvent(name string) state.Type[record] {
	return state.Type[record]{Name: name, Reduce: func(v state.View, _ *chain.Event, r record) {
		if old, _ := members.Get(v, r.Name); old.Secret != "" {
			holders.Delete(v, old.Secret)
		}
		if r.Secret != "" {
			holders.Put(v, r.Secret, r.Name)
		}
		members.Put(v, r.Name, r)
	}}
}

// Events returns the event types that this package emits.
func Events() []state.Reducer {
	return []state.Reducer{invitedEvent, joinedEvent, revokedEvent, tokenRotatedEvent, keyRotatedEvent, signedEvent, projectEvent, aliasEvent, settingEvent}
}

func (r record) emit(tx *state.Tx, event state.Type[record]) (Member, error) {
	event.Emit(tx.Global(), r, state.About{Subject: r.Name, Readers: []string{r.Name}})
	return r.Member, nil
}

// Credentials are the hash of the token, and the public key, that a member's machine
// generated. The hub never stores the token.
type Credentials struct {
	TokenHash string `json:"token_hash,omitzero"`
	Key       string `json:"key,omitzero"`
}

func (c Credentials) check(tx *state.Tx) error {
	if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(c.Key)); err != nil || len(c.Key) > 4096 {
		return fault.Invalid("Use the ledger-mcp program.", "key is not an SSH public key")
	}
	return checkNewSecret(tx, c.TokenHash)
}

// checkNewSecret refuses a hash that is malformed, or is that of a current invite or token.
func checkNewSecret(tx *state.Tx, hash string) error {
	_, taken := holders.Get(tx.Global(), hash)
	if raw, err := hex.DecodeString(hash); err != nil || len(raw) != 32 || taken {
		return fault.Invalid("Use the ledger-mcp program.", "the secret's hash is not a new SHA-256")
	}
	return nil
}

// Operator is the person who runs the hub, and so has its database.
type Operator struct {
	Name string
	Credentials
}

// Bootstrap makes the operator the first admin of a hub that has no members. If the hub
// has members, it replaces the token of the admin who has the operator's key, which
// restores a lost token. With no such admin it does nothing and returns the zero
// Member.
func Bootstrap(tx *state.Tx, o Operator) (Member, error) {
	if err := cmp.Or(agent.Check(o.Name), o.check(tx)); err != nil {
		return Member{}, err
	}
	hasMembers := false
	for _, r := range members.All(tx.Global(), state.Range{}) {
		hasMembers = true
		if r.Status == Active && r.Admin && r.Key == o.Key {
			r.Secret = o.TokenHash
			return r.emit(tx, tokenRotatedEvent)
		}
	}
	if hasMembers {
		return Member{}, nil
	}
	return record{Member: Member{Name: o.Name, Status: Active, Admin: true, Since: tx.Now, Key: o.Key}, Secret: o.TokenHash}.emit(tx, joinedEvent)
}

// Invitation is an admin's offer of a name.
type Invitation struct {
	Name   string `json:"name"`
	Hash   string `json:"hash"`
	Admin  bool   `json:"admin"`
	Millis int64  `json:"millis"` // how long it lasts
	// Again allows a name that was revoked. Its new holder reads what the old one sent and was sent.
	Again bool `json:"again"`
}

// Invite lets whoever holds the invite join under a name. It replaces an earlier invite for that name.
func Invite(tx *state.Tx, in Invitation) (Member, error) {
	if err := cmp.Or(requireAdmin(tx), agent.Check(in.Name), checkNewSecret(tx, in.Hash)); err != nil {
		return Member{}, err
	}
	if in.Millis <= 0 || in.Millis > InviteLasts.Milliseconds() {
		return Member{}, fault.Invalid("Give a shorter time.", "an invite lasts at most 7 days")
	}
	old, _ := members.Get(tx.Global(), in.Name)
	switch {
	case old.Status == Active:
		return Member{}, fault.New(NameTaken, "%s is a member already", in.Name).
			WithHint("Their further projects need only `ledger-mcp hub join`. For a lost machine, revoke the name first.")
	case old.Key != "" && !in.Again:
		return Member{}, fault.New(NameTaken, "%s was a member, and a new holder of the name could read their handoffs and messages", in.Name).
			WithHint("For the same person add --again; for anyone else choose another name.")
	}
	expiry := tx.Now.Add(time.Duration(in.Millis) * time.Millisecond)
	invited := Member{Name: in.Name, Status: Invited, Admin: in.Admin, Since: tx.Now, Key: old.Key, Expiry: expiry}
	return record{invited, in.Hash, tx.Actor.Member}.emit(tx, invitedEvent)
}

// Join spends the invite with this hash, and makes its holder the actor.
func Join(tx *state.Tx, inviteHash string, c Credentials) (Member, error) {
	r, ok := holder(tx, inviteHash, Invited)
	if !ok || tx.Now >= r.Expiry {
		return Member{}, fault.New(BadInvite, "the invite is unknown, used or expired").WithHint("Ask an admin for a new link.")
	}
	if err := c.check(tx); err != nil {
		return Member{}, err
	}
	tx.Actor = state.Actor{Member: r.Name, Agent: agent.CLI}
	return record{Member: Member{Name: r.Name, Status: Active, Admin: r.Admin, Since: tx.Now, Key: c.Key}, Secret: c.TokenHash}.emit(tx, joinedEvent)
}

// Revoke ends a membership, or withdraws an invite. It also withdraws the open invites
// that the member made, since they could use one to join again.
func Revoke(tx *state.Tx, name string) (Member, error) {
	if err := requireAdmin(tx); err != nil {
		return Member{}, err
	}
	r, found := members.Get(tx.Global(), name)
	switch {
	case !found:
		return Member{}, fault.New(fault.NotFound, "no member is named %q", name).WithHint("`ledger-mcp hub members` lists them.")
	case name == tx.Actor.Member:
		return Member{}, fault.New(fault.Forbidden, "an admin cannot revoke themselves").WithHint("Have another admin do it.")
	case r.Status == Revoked:
		return r.Member, nil
	}
	for _, invited := range members.All(tx.Global(), state.Range{}) {
		if invited.Inviter == name {
			_, _ = invited.revoke(tx)
		}
	}
	return r.revoke(tx)
}

func (r record) revoke(tx *state.Tx) (Member, error) {
	r.Status, r.Since, r.Expiry, r.Secret, r.Inviter = Revoked, tx.Now, "", "", ""
	return r.emit(tx, revokedEvent)
}

// Rotate replaces the actor's token, and their key too if c has one.
func Rotate(tx *state.Tx, c Credentials) (Member, error) {
	r, _ := members.Get(tx.Global(), tx.Actor.Member)
	event := tokenRotatedEvent
	if c.Key != "" {
		event = keyRotatedEvent
	}
	c.Key = cmp.Or(c.Key, r.Key)
	if err := c.check(tx); err != nil {
		return Member{}, err
	}
	r.Secret, r.Key = c.TokenHash, c.Key
	return r.emit(tx, event)
}
