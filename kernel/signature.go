package kernel

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

// Namespace keeps a signature made for another purpose from passing as ours.
const Namespace = "ledger-mcp"

// SignoffNamespace takes the place of [Namespace] for a [Signoff], so that a key can be trusted for that alone.
const SignoffNamespace = "ledger-mcp-signoff"

func (h *Header) namespace() string {
	if h.Type == Signoff {
		return SignoffNamespace
	}
	return Namespace
}

const (
	armorBegin = "-----BEGIN SSH SIGNATURE-----\n"
	armorEnd   = "\n-----END SSH SIGNATURE-----"
)

// message is what a signature covers.
func message(h *Header) *strings.Reader {
	if h.TargetDigest == "" {
		return strings.NewReader(h.Digest + "\n")
	}
	return strings.NewReader(h.Digest + "\n" + h.TargetDigest + "\n")
}

func sign(h *Header, key ssh.Signer) (string, error) {
	sig, err := sshsig.Sign(message(h), key, sshsig.HashSHA512, h.namespace())
	if err != nil {
		return "", fmt.Errorf("signing the entry: %w", err)
	}
	return string(sshsig.Armor(sig)), nil
}

// verifySignature checks an armored signature and returns its key's fingerprint.
// A security key's signature verifies only if it shows that someone was present.
func verifySignature(signed io.Reader, armored []byte, namespace string) (string, error) {
	sig, ok := unarmor(armored)
	if !ok {
		return "", errors.New("is not an armored SSH signature")
	}
	if sig.Namespace != namespace {
		return "", fmt.Errorf("is for the namespace %.40q, not %s", sig.Namespace, namespace)
	}
	key := sig.PublicKey
	if sig.Signature.Format == passkeyFormat {
		key = passkey{key}
	}
	if sshsig.Verify(signed, sig, key, sig.HashAlgorithm, namespace) != nil {
		if isSecurityKey(key) {
			return "", errors.New("was not made for this entry, or does not show that a person was present")
		}
		return "", errors.New("was not made for this entry")
	}
	return ssh.FingerprintSHA256(key), nil
}

func isSecurityKey(key ssh.PublicKey) bool { return strings.HasPrefix(key.Type(), "sk-") }

// gitNamespace is the one in which git signs commits.
const gitNamespace = "git"

// CommitSigner checks the SSH signature of a git commit, given the commit's
// object without that signature, and returns its key's fingerprint.
func CommitSigner(unsigned, armored []byte) (string, error) {
	return verifySignature(bytes.NewReader(unsigned), armored, gitNamespace)
}

// PublicKey returns the key that signed a verified entry, as a .pub file has it, or "" if none did.
func (e *Entry) PublicKey() string {
	sig, ok := unarmor([]byte(e.Signature))
	if !ok {
		return ""
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(sig.PublicKey)))
}

// unarmor is stricter than PEM, which lets headers, text around the block and
// spare bits through: an entry must hold no text that no check covers.
func unarmor(armored []byte) (*sshsig.Signature, bool) {
	body, begins := bytes.CutPrefix(armored, []byte(armorBegin))
	body, ends := bytes.CutSuffix(bytes.TrimSuffix(body, []byte("\n")), []byte(armorEnd))
	blob, err := base64.StdEncoding.Strict().AppendDecode(nil, body)
	if !begins || !ends || err != nil || bytes.IndexByte(body, '\r') >= 0 {
		return nil, false
	}
	sig, err := sshsig.ParseSignature(blob)
	// Only a security key's signature has fields after its numbers.
	return sig, err == nil && bytes.Equal(sig.Marshal(), blob) && (len(sig.Signature.Rest) == 0 || isSecurityKey(sig.PublicKey))
}
