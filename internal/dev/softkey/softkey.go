// Package softkey stands in for a security key or a passkey in tests: it signs as they do, with no hardware.
package softkey

import (
	"crypto/ed25519"
	"crypto/sha256"
	"io"
	"slices"

	"golang.org/x/crypto/ssh"
)

const application = "ssh:"

// A Key is an [ssh.Signer] of the type sk-ssh-ed25519@openssh.com.
type Key struct {
	// Name decides the key: two with one name are the same.
	Name string
	// Untouched makes signatures that show nobody's presence.
	Untouched bool
}

func (k Key) private() ed25519.PrivateKey {
	seed := sha256.Sum256([]byte(k.Name))
	return ed25519.NewKeyFromSeed(seed[:])
}

// PublicKey implements [ssh.Signer].
func (k Key) PublicKey() ssh.PublicKey {
	raw := k.private().Public().(ed25519.PublicKey)
	return must(ssh.ParsePublicKey(ssh.Marshal(struct{ Type, Key, Application string }{ssh.KeyAlgoSKED25519, string(raw), application})))
}

// Sign implements [ssh.Signer].
func (k Key) Sign(_ io.Reader, data []byte) (*ssh.Signature, error) {
	state := []byte{1, 0, 0, 0, 7} // the flags, and a counter
	if k.Untouched {
		state[0] = 0
	}
	site, message := sha256.Sum256([]byte(application)), sha256.Sum256(data)
	return &ssh.Signature{Format: ssh.KeyAlgoSKED25519, Blob: ed25519.Sign(k.private(), slices.Concat(site[:], state, message[:])), Rest: state}, nil
}
