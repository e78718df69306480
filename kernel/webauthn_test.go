package kernel_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/dev/softkey"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/digest"
)

const inboxOrigin = "http://localhost:5330"

var phone = softkey.Passkey{Name: "phone"}

// passkeySignoff returns one that a laptop or the phone may sign, with its challenge.
func passkeySignoff(t testing.TB) (kernel.PasskeySignoff, []byte) {
	s := kernel.PasskeySignoff{Proposal: digest.Of("proposal"), From: "dana", At: time.Unix(1e9, 0)}
	for _, passkey := range []softkey.Passkey{{Name: "laptop"}, phone} {
		key, err := kernel.ParsePasskey(passkey.PublicKey())
		if err != nil || !kernel.IsPasskey(key) {
			t.Fatal(key, err)
		}
		s.Keys = append(s.Keys, key)
	}
	challenge, err := s.Challenge()
	if err != nil {
		t.Fatal(err)
	}
	return s, challenge
}

func TestPasskeySignoff(t *testing.T) {
	s, challenge := passkeySignoff(t)
	good := phone.Assert(challenge, inboxOrigin)
	record, err := s.Seal(good, inboxOrigin)
	if err != nil || record.Proposal != s.Proposal || record.PublicKey()+"\n" != string(ssh.MarshalAuthorizedKey(s.Keys[1])) {
		t.Fatal(record, err)
	}
	for says, answer := range map[string]kernel.Assertion{
		"another page":     phone.Assert(challenge, "http://localhost:3000"),
		"something else":   phone.Assert([]byte("log in"), inboxOrigin),
		"verify its owner": softkey.Passkey{Name: phone.Name, Unverified: true}.Assert(challenge, inboxOrigin),
		"not listed":       softkey.Passkey{Name: "stranger"}.Assert(challenge, inboxOrigin),
		"malformed":        {Signature: good.Signature},
	} {
		if _, err := s.Seal(answer, inboxOrigin); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
	for name, change := range map[string]func(*kernel.PasskeySignoff){
		"another proposal": func(s *kernel.PasskeySignoff) { s.Proposal = digest.Of("other") },
		"another name":     func(s *kernel.PasskeySignoff) { s.From = "erin" },
		"another time":     func(s *kernel.PasskeySignoff) { s.At = s.At.Add(time.Millisecond) },
		"no digest":        func(s *kernel.PasskeySignoff) { s.Proposal = "ldg-1234" },
		"no keys":          func(s *kernel.PasskeySignoff) { s.Keys = nil },
	} {
		other := s
		change(&other)
		if _, err := other.Seal(good, inboxOrigin); err == nil {
			t.Errorf("%s was signed off", name)
		}
	}
}

func TestOnlyP256IsAPasskey(t *testing.T) {
	der, _ := x509.MarshalPKIXPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	for _, key := range [][]byte{nil, der} {
		if _, err := kernel.ParsePasskey(key); err == nil {
			t.Errorf("%x is a passkey", key)
		}
	}
}

// FuzzAssertion changes a browser's answer. No change to its flags, counter or client data may verify.
func FuzzAssertion(f *testing.F) {
	s, challenge := passkeySignoff(f)
	good := phone.Assert(challenge, inboxOrigin)
	f.Add(good.AuthenticatorData, good.ClientData, good.Signature)
	f.Add(good.AuthenticatorData[:36], good.ClientData, good.Signature)
	f.Add(good.AuthenticatorData, good.ClientData, []byte("\x30\x06\x02\x01\xff\x02\x01\x00"))
	f.Fuzz(func(t *testing.T, data, clientData, signature []byte) {
		_, err := s.Seal(kernel.Assertion{AuthenticatorData: data, ClientData: clientData, Signature: signature}, inboxOrigin)
		if err == nil && (!bytes.Equal(data[32:], good.AuthenticatorData[32:]) || !bytes.Equal(clientData, good.ClientData)) {
			t.Fatal("a changed answer verifies")
		}
	})
}
