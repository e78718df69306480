// Package home keeps what belongs to the person and to no repository:
//
//	id_ed25519       the signing key, in OpenSSH's format, made on first use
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
	"sync/atomic"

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
func (h Home) Signer() (ssh.Signer, error) {
	if h.KeyFile != "" {
		return readKey(h.KeyFile)
	}
	if h.KeyText != "" {
		// Some stores of secrets hold only one line.
		return parseKey(KeyTextVariable, []byte(strings.ReplaceAll(strings.TrimSpace(h.KeyText), `\n`, "\n")))
	}
	file := filepath.Join(h.Dir, keyName)
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		if err := h.makeKey(); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	return readKey(file)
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

func readKey(file string) (ssh.Signer, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fault.New(BadKey, "the signing key cannot be read: %v", err).
			WithHint("Give --key a private key file, or leave it out to use the home's key.")
	}
	return parseKey(file, data)
}

func parseKey(source string, data []byte) (ssh.Signer, error) {
	if last := lastKey.Load(); last != nil && bytes.Equal(last.file, data) {
		return last.key, nil
	}
	key, err := ssh.ParsePrivateKey(data)
	if err != nil {
		return nil, fault.New(BadKey, "%s cannot sign: %v", source, err).
			WithHint("Use a private key without a passphrase, as `ssh-keygen -t ed25519 -N ''` makes.")
	}
	lastKey.Store(&parsedKey{data, key})
	return key, nil
}

// lastKey spares a server parsing the same key for each call. The file is still read each time.
var lastKey atomic.Pointer[parsedKey]

type parsedKey struct {
	file []byte
	key  ssh.Signer
}

// ownKeys returns the fingerprints of the person's keys that exist.
func (h Home) ownKeys() ([]string, error) {
	var homes []Home
	if h.KeyFile != "" || h.KeyText != "" {
		homes = append(homes, h)
	}
	if _, err := os.Stat(filepath.Join(h.Dir, keyName)); !errors.Is(err, fs.ErrNotExist) {
		homes = append(homes, Home{KeyFile: filepath.Join(h.Dir, keyName)})
	}
	var own []string
	for _, one := range homes {
		key, err := one.Signer()
		if err != nil {
			return nil, err
		}
		own = append(own, ssh.FingerprintSHA256(key.PublicKey()))
	}
	return own, nil
}

// KeyPath returns the file of the key that signs.
func (h Home) KeyPath() string { return cmp.Or(h.KeyFile, filepath.Join(h.Dir, keyName)) }
