package kernel

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/crypto/ssh"
)

// passkeyFormat is the type of an SSH signature that a browser made through WebAuthn.
// OpenSSH's PROTOCOL.u2f describes it.
const passkeyFormat = "webauthn-" + ssh.KeyAlgoSKECDSA256

// passkeyHost is the only site whose passkeys count: that of the web inbox.
const passkeyHost = "localhost"

// The flags of an authenticator.
const (
	flagPresent    = 0x01
	flagAttested   = 0x40
	flagExtensions = 0x80
)

// A passkey is a security key that verifies signatures of [passkeyFormat].
type passkey struct{ ssh.PublicKey }

// Verify checks that someone was present when the key signed challenge, for a page on localhost.
func (k passkey) Verify(challenge []byte, sig *ssh.Signature) error {
	var key struct{ Type, Curve, Point, Application string }
	var numbers struct{ R, S *big.Int }
	var assertion struct {
		Flags                  byte
		Counter                uint32
		Origin                 string
		ClientData, Extensions []byte
	}
	if k.Type() != ssh.KeyAlgoSKECDSA256 || ssh.Unmarshal(k.Marshal(), &key) != nil ||
		ssh.Unmarshal(sig.Blob, &numbers) != nil || ssh.Unmarshal(sig.Rest, &assertion) != nil {
		return errors.New("not a passkey's signature")
	}
	switch flags := assertion.Flags; {
	case flags&flagPresent == 0:
		return errors.New("nobody was present")
	case flags&flagAttested != 0, (flags&flagExtensions != 0) != (len(assertion.Extensions) > 0):
		return errors.New("the flags do not fit the signature")
	case key.Application != passkeyHost, !isLocalOrigin(assertion.Origin):
		return errors.New("the passkey is another site's")
	case !asksFor(assertion.ClientData, challenge, assertion.Origin):
		return errors.New("the browser asked for something else")
	}
	application, clientData := sha256.Sum256([]byte(key.Application)), sha256.Sum256(assertion.ClientData)
	state := binary.BigEndian.AppendUint32([]byte{assertion.Flags}, assertion.Counter)
	signed := sha256.Sum256(slices.Concat(application[:], state, assertion.Extensions, clientData[:]))
	public := k.PublicKey.(ssh.CryptoPublicKey).CryptoPublicKey().(*ecdsa.PublicKey) // its type was checked
	if !ecdsa.Verify(public, signed[:], numbers.R, numbers.S) {
		return errors.New("the signature does not verify")
	}
	return nil
}

// isLocalOrigin reports whether a web origin is localhost, at any port.
func isLocalOrigin(origin string) bool {
	scheme, address, _ := strings.Cut(origin, "://")
	host, port, hasPort := strings.Cut(address, ":")
	_, err := strconv.ParseUint(port, 10, 16)
	return (scheme == "http" || scheme == "https") && host == passkeyHost && (!hasPort || err == nil)
}

// asksFor reports whether a browser's client data is a request to sign challenge, by a
// page at origin that no other site has framed. Browsers write these members in this order.
func asksFor(clientData, challenge []byte, origin string) bool {
	start := `{"type":"webauthn.get","challenge":"` + base64.RawURLEncoding.EncodeToString(challenge) + `","origin":"` + origin + `"`
	var rest struct {
		CrossOrigin bool `json:"crossOrigin"`
	}
	return bytes.HasPrefix(clientData, []byte(start)) && json.Unmarshal(clientData, &rest) == nil && !rest.CrossOrigin
}
