package member

import (
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
)

const namespace = "ledger-mcp-hub"

// Approval is a member's signature over a step, and afterwards its receipt.
type Approval struct {
	Action    string `json:"action"`
	Digest    string `json:"digest"`
	Nonce     string `json:"nonce"`
	Signature string `json:"signature"`
}

var (
	// usedNonces holds the nonces of each member's recorded signatures. Anyone with the
	// member's token can read those in the log, so they must not work twice.
	usedNonces  = state.Table[bool]{Name: "nonces"}
	signedEvent = state.Type[Approval]{Name: "approval.signed", Reduce: func(v state.View, e *chain.Event, a Approval) {
		usedNonces.Put(v, a.key(string(e.Member)), true)
	}}
)

func (a Approval) key(member string) string { return Hash(member + "\n" + a.Nonce) }

// message returns the text that is signed; see the package comment.
func (a Approval) message(tokenHash string) *strings.Reader {
	return strings.NewReader(tokenHash + "\n" + a.Action + "\n" + a.Digest + "\n" + a.Nonce + "\n")
}

// Sign returns the signature with which the holder of a token and key approves a step.
func (a Approval) Sign(tokenHash string, key ssh.Signer) (string, error) {
	signature, err := sshsig.Sign(a.message(tokenHash), key, sshsig.HashSHA512, namespace)
	if err != nil {
		return "", err
	}
	return string(sshsig.Armor(signature)), nil
}

// Verify refuses an approval that the actor's current key did not sign, or that has been used.
func (a Approval) Verify(tx *state.Tx) error {
	r, _ := members.Get(tx.Global(), tx.Actor.Member)
	key, _, _, _, keyErr := ssh.ParseAuthorizedKey([]byte(r.Key))
	signature, err := sshsig.Unarmor([]byte(a.Signature))
	if keyErr != nil || err != nil || sshsig.Verify(a.message(r.Secret), signature, key, sshsig.HashSHA512, namespace) != nil {
		return fault.New(BadSignature, "%s needs a signature by the key that %s registered", a.Action, r.Name).
			WithHint("Use the home, and the --key if any, with which you joined.")
	}
	if _, used := usedNonces.Get(tx.Global(), a.key(r.Name)); used || len(a.Nonce) > 64 {
		return fault.New(BadSignature, "%s needs a signature over a new nonce of up to 64 bytes", a.Action).WithHint("Use the ledger-mcp program.")
	}
	return nil
}

// Record leaves the approval in the log, beside the events that it allowed.
func (a Approval) Record(tx *state.Tx, subject string) {
	signedEvent.Emit(tx.Global(), a, state.About{Subject: subject, Readers: []string{tx.Actor.Member}})
}
