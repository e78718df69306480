package kernel

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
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

// signedBy checks an armored signature and returns its key's fingerprint.
func signedBy(h *Header, armored []byte) (string, error) {
	sig, ok := unarmor(armored)
	switch {
	case !ok:
		return "", errors.New("is not an armored SSH signature")
	case sig.Namespace != h.namespace():
		return "", fmt.Errorf("is for the namespace %.40q, not %s", sig.Namespace, h.namespace())
	case sshsig.Verify(message(h), sig, sig.PublicKey, sig.HashAlgorithm, h.namespace()) != nil:
		return "", errors.New("was not made for this entry")
	}
	return ssh.FingerprintSHA256(sig.PublicKey), nil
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
	return sig, err == nil && bytes.Equal(sig.Marshal(), blob)
}
