package home

import (
	"bytes"
	"errors"
	"os"
	"sync/atomic"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/sshagent"
	"ledger-mcp/kernel/fault"
)

// A keyPair is what a key's file gives without a passphrase.
type keyPair struct {
	source  string
	text    []byte
	public  ssh.PublicKey
	private ssh.Signer // nil if only ssh-agent can have it
}

// lastKey spares a server parsing the same key for each call. The file is still read each time.
var lastKey atomic.Pointer[keyPair]

// parseKey reads a private key, one with a passphrase, or a public key. Source is its file or variable.
func parseKey(source string, text []byte) (*keyPair, error) {
	if last := lastKey.Load(); last != nil && bytes.Equal(last.text, text) {
		return last, nil
	}
	key := &keyPair{source: source, text: text}
	private, err := ssh.ParsePrivateKey(text)
	if err == nil {
		key.public, key.private = private.PublicKey(), private
		lastKey.Store(key)
		return key, nil
	}
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); !ok {
		key.public = parsePublicKey(text)
	} else if key.public = locked.PublicKey; key.public == nil && source != KeyTextVariable { // only OpenSSH's own format shows it
		key.public = publicKeyBeside(source)
	}
	if key.public == nil {
		return nil, fault.New(BadKey, "%s cannot sign: %v", source, err).
			WithHint("Use a key that `ssh-keygen -t ed25519` makes, or the .pub file of one that ssh-agent holds.")
	}
	return key, nil
}

func (k *keyPair) signer() (ssh.Signer, error) {
	if k.private != nil {
		return k.private, nil
	}
	signer, err := sshagent.Key(k.public)
	if err != nil {
		return nil, fault.New(BadKey, "%s can sign only through ssh-agent: %v", k.source, err).
			WithHint("Add the private key with ssh-add, and see that this program gets SSH_AUTH_SOCK.")
	}
	return signer, nil
}

// publicKeyBeside returns the key in a private key's .pub file, or nil.
func publicKeyBeside(file string) ssh.PublicKey {
	text, _ := os.ReadFile(file + ".pub")
	return parsePublicKey(text)
}

func parsePublicKey(text []byte) ssh.PublicKey {
	key, _, _, _, _ := ssh.ParseAuthorizedKey(text)
	return key
}
