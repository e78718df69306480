package admin

import (
	"context"
	"strings"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/home"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
)

// PublicKey is the person's key, as others need it to trust them.
type PublicKey struct {
	Key         string `json:"key"`
	Fingerprint string `json:"fingerprint"`
}

// ShowKey returns the person's public key, and makes one on first use.
var ShowKey = on("key", (*session.Session).Keys, func(_ context.Context, keys home.Home, _ verb.None) (PublicKey, error) {
	public, err := keys.PublicKey()
	if err != nil {
		return PublicKey{}, err
	}
	return PublicKey{strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public))), ssh.FingerprintSHA256(public)}, nil
})

// Signers are lines of the person's allowed_signers file.
type Signers struct {
	Signers []kernel.Grant `json:"signers"`
}

// TrustArgs are a public key, and patterns of the authors that it may sign for.
type TrustArgs struct {
	Names string
	Key   []byte
}

// The verbs that say whose keys speak for which authors.
var (
	// AddTrust trusts a key.
	AddTrust = on("trust add", (*session.Session).Keys, func(_ context.Context, keys home.Home, args TrustArgs) (Signers, error) {
		grant, err := keys.Grant(args.Names, args.Key)
		return Signers{[]kernel.Grant{grant}}, err
	}).OutsideAgentShells()
	// ListTrust lists the trusted keys.
	ListTrust = on("trust list", (*session.Session).Keys, func(_ context.Context, keys home.Home, _ verb.None) (Signers, error) {
		trust, err := keys.Trust()
		return Signers{trust.Grants}, err
	})
	// RemoveTrust removes the lines with the given names or fingerprint, and returns them.
	RemoveTrust = on("trust remove", (*session.Session).Keys, func(_ context.Context, keys home.Home, which string) (Signers, error) {
		removed, err := keys.Revoke(which)
		return Signers{removed}, err
	}).OutsideAgentShells()
)
