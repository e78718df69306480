// Package home keeps what belongs to the person and to no repository:
//
//	id_ed25519       the signing key, in OpenSSH's format, made on first use
//	id_ed25519.pub   its public half, for a process that may not read it
//	allowed_signers  whose keys speak for which authors, in OpenSSH's format
//	projects/ID/allowances.json  what the person has allowed in one project
//
// The folder and its files are made owner-only. Reading creates nothing.
package home

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/fault"
)

// BadKey is the code for a key that cannot be read or used.
const BadKey = "bad-key"

const keyName = "id_ed25519"

// Home is a person's folder, which need not exist yet.
type Home struct {
	Dir     string
	KeyFile string // if set, signs in place of the home's key
	KeyText string // the same for a key that is in no file; KeyFile wins
}

// KeyTextVariable is the environment variable that gives [Home.KeyText].
const KeyTextVariable = "LEDGER_MCP_KEY_TEXT"

// Signer returns the key that signs. Processes that race to make it all get the same one.
// A key that has a passphrase, or whose file holds only its public half, signs through ssh-agent.
func (h Home) Signer() (ssh.Signer, error) {
	if h.keyIsUnmade() {
		if err := h.makeKey(); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	key, err := h.readKey()
	if err != nil {
		return nil, err
	}
	if h.usesOwnKey() {
		h.savePublicKey(key.public)
	}
	return key.signer()
}

// PublicKey returns the public half of the key that signs, and makes the home's key if there is none.
func (h Home) PublicKey() (ssh.PublicKey, error) {
	if public := h.knownPublicKey(); public != nil {
		return public, nil
	}
	signer, err := h.Signer()
	if err != nil {
		return nil, err
	}
	return signer.PublicKey(), nil
}

// CheckKey returns the reason why the key cannot sign, or nil if it can or is yet to be made.
func (h Home) CheckKey() error {
	if h.keyIsUnmade() {
		return nil
	}
	key, err := h.readKey()
	if err == nil {
		_, err = key.signer()
	}
	return err
}

func (h Home) usesOwnKey() bool  { return h.KeyFile == "" && h.KeyText == "" }
func (h Home) usesKeyText() bool { return h.KeyFile == "" && h.KeyText != "" }

// keyIsUnmade reports whether the home's own key signs, and is yet to be made.
func (h Home) keyIsUnmade() bool { return h.usesOwnKey() && isMissing(h.KeyPath()) }

func isMissing(file string) bool {
	_, err := os.Stat(file)
	return errors.Is(err, fs.ErrNotExist)
}

func (h Home) makeKey() error {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	block, err := ssh.MarshalPrivateKey(private, "ledger-mcp")
	if err != nil {
		return err
	}
	return tree.SaveNew(h.Dir, keyName, pem.EncodeToMemory(block))
}

// readKey reads the key that signs.
func (h Home) readKey() (*keyPair, error) {
	if h.usesKeyText() {
		// Some stores of secrets hold only one line.
		return parseKey(KeyTextVariable, []byte(strings.ReplaceAll(strings.TrimSpace(h.KeyText), `\n`, "\n")))
	}
	data, err := os.ReadFile(h.KeyPath())
	if err != nil {
		return nil, fault.New(BadKey, "the signing key cannot be read: %v", err).
			WithHint("Give --key a key file, or leave it out to use the home's key.")
	}
	return parseKey(h.KeyPath(), data)
}

// knownPublicKey returns nil if the key that signs does not exist, or if nothing shows its public half.
// A .pub file counts only beside a key that is there and cannot be used, so deleting a key ends the trust in it.
func (h Home) knownPublicKey() ssh.PublicKey {
	if key, err := h.readKey(); err == nil {
		return key.public
	}
	if h.usesKeyText() || isMissing(h.KeyPath()) {
		return nil
	}
	return publicKeyBeside(h.KeyPath())
}

// savePublicKey keeps the home's .pub file true. A home that cannot be written can still sign.
func (h Home) savePublicKey(public ssh.PublicKey) {
	if saved := publicKeyBeside(h.KeyPath()); saved == nil || !bytes.Equal(saved.Marshal(), public.Marshal()) {
		_ = tree.Save(h.Dir, keyName+".pub", ssh.MarshalAuthorizedKey(public))
	}
}

// ownKeys returns the fingerprints of the person's keys, as far as they are known.
// Verifying needs no private key, so one that cannot be read is no error here.
func (h Home) ownKeys() (own []string) {
	homes := []Home{{Dir: h.Dir}}
	if !h.usesOwnKey() {
		homes = []Home{h, homes[0]}
	}
	for _, one := range homes {
		if public := one.knownPublicKey(); public != nil {
			own = append(own, ssh.FingerprintSHA256(public))
		}
	}
	return own
}

// KeyPath returns the file of the key that signs.
func (h Home) KeyPath() string { return cmp.Or(h.KeyFile, filepath.Join(h.Dir, keyName)) }
