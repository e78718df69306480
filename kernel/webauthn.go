package kernel

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	"crypto/x509"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"io"
	"math/big"
	"time"

	"golang.org/x/crypto/ssh"
)

// This file turns what a browser's WebAuthn calls return into SSH keys and signatures.

// ParsePasskey returns the SSH form of a new passkey's public key, which a browser gives as a DER SubjectPublicKeyInfo.
func ParsePasskey(der []byte) (ssh.PublicKey, error) {
	parsed, _ := x509.ParsePKIXPublicKey(der)
	key, ok := parsed.(*ecdsa.PublicKey)
	if !ok || key.Curve != elliptic.P256() {
		return nil, errors.New("the passkey is not an ECDSA key on P-256")
	}
	point, err := key.Bytes()
	if err != nil {
		return nil, err
	}
	return ssh.ParsePublicKey(ssh.Marshal(passkeyFields{ssh.KeyAlgoSKECDSA256, "nistp256", string(point), PasskeyHost}))
}

// An Assertion is a passkey's answer to a challenge, as a browser returns it.
type Assertion struct {
	AuthenticatorData []byte `json:"authenticatorData"`
	ClientData        []byte `json:"clientDataJSON"`
	Signature         []byte `json:"signature"`
}

// Verify returns the one of keys that signed challenge, for the page at exactly
// origin. An assertion does not say which key made it.
func (a Assertion) Verify(challenge []byte, origin string, keys ...ssh.PublicKey) (ssh.PublicKey, error) {
	sig, err := a.sshSignature(origin)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		if err := (passkey{key}).Verify(challenge, sig); err == nil {
			return key, nil
		} else if !errors.Is(err, errOtherKey) {
			return nil, err
		}
	}
	return nil, errOtherKey
}

func (a Assertion) sshSignature(origin string) (*ssh.Signature, error) {
	// The authenticator's data is the hash of the site, the flags, a counter, and any extensions.
	const flagsAt, counterAt, extensionsAt = sha256.Size, sha256.Size + 1, sha256.Size + 5
	data := a.AuthenticatorData
	var numbers struct{ R, S *big.Int }
	if rest, err := asn1.Unmarshal(a.Signature, &numbers); err != nil || len(rest) > 0 || len(data) < extensionsAt {
		return nil, errors.New("the browser's answer is malformed")
	}
	fields := assertionFields{data[flagsAt], binary.BigEndian.Uint32(data[counterAt:]), origin, a.ClientData, data[extensionsAt:]}
	return &ssh.Signature{Format: passkeyFormat, Blob: ssh.Marshal(numbers), Rest: ssh.Marshal(fields)}, nil
}

// A PasskeySignoff is a [Signoff] that a browser signs. That takes two steps, and
// equal values give the same challenge, so nothing need be kept between them.
type PasskeySignoff struct {
	Proposal string // its whole digest
	From     string
	At       time.Time
	Keys     []ssh.PublicKey // the passkeys that may sign
}

// Challenge returns what the passkey is to sign: all that the record's SSH signature covers.
func (s PasskeySignoff) Challenge() ([]byte, error) {
	if len(s.Keys) == 0 {
		return nil, errors.New("no passkey may sign")
	}
	asked := &browserSigner{key: s.Keys[0]}
	if _, err := s.record(asked); asked.challenge == nil {
		return nil, err
	}
	return asked.challenge, nil
}

// Seal returns the record, if the assertion answers [PasskeySignoff.Challenge] for the page at origin.
func (s PasskeySignoff) Seal(a Assertion, origin string) (*Entry, error) {
	challenge, err := s.Challenge()
	if err != nil {
		return nil, err
	}
	signed := new(browserSigner)
	if signed.key, err = a.Verify(challenge, origin, s.Keys...); err != nil {
		return nil, err
	}
	if signed.signature, err = a.sshSignature(origin); err != nil {
		return nil, err
	}
	return s.record(signed)
}

func (s PasskeySignoff) record(key ssh.Signer) (*Entry, error) {
	return NewRecord(RecordDraft{Type: Signoff, Proposal: s.Proposal}, Author{From: s.From, Key: key}, s.At)
}

// A browserSigner notes what it is asked to sign, and answers with the signature that a browser has made, if it has one.
type browserSigner struct {
	key       ssh.PublicKey
	signature *ssh.Signature
	challenge []byte
}

func (b *browserSigner) PublicKey() ssh.PublicKey { return b.key }

func (b *browserSigner) Sign(_ io.Reader, challenge []byte) (*ssh.Signature, error) {
	b.challenge = challenge
	if b.signature == nil {
		return nil, errors.New("the browser has not signed yet")
	}
	return b.signature, nil
}
