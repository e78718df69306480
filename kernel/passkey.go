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

// PasskeyHost is the only site whose passkeys count: that of the web inbox.
const PasskeyHost = "localhost"

// The flags of an authenticator.
const (
	flagPresent    = 0x01
	flagVerified   = 0x04
	flagAttested   = 0x40
	flagExtensions = 0x80
)

var errOtherKey = errors.New("it was made with a key that is not listed")

// A passkey is a security key that verifies signatures of [passkeyFormat].
type passkey struct{ ssh.PublicKey }

// passkeyFields are those of a passkey's SSH public key.
type passkeyFields struct{ Type, Curve, Point, Application string }

// assertionFields follow the numbers in a passkey's SSH signature.
type assertionFields struct {
	Flags                  byte
	Counter                uint32
	Origin                 string
	ClientData, Extensions []byte
}

// IsPasskey reports whether key is one that a page on localhost can ask to sign.
func IsPasskey(key ssh.PublicKey) bool {
	var fields passkeyFields
	return key.Type() == ssh.KeyAlgoSKECDSA256 && ssh.Unmarshal(key.Marshal(), &fields) == nil && fields.Application == PasskeyHost
}

// Verify checks that the key signed challenge for a page on localhost, once its owner had unlocked it.
func (k passkey) Verify(challenge []byte, sig *ssh.Signature) error {
	var numbers struct{ R, S *big.Int }
	var assertion assertionFields
	if !IsPasskey(k) || ssh.Unmarshal(sig.Blob, &numbers) != nil || ssh.Unmarshal(sig.Rest, &assertion) != nil {
		return errors.New("not the signature of a passkey for " + PasskeyHost)
	}
	switch flags := assertion.Flags; {
	case flags&flagPresent == 0:
		return errors.New("nobody was present")
	case flags&flagVerified == 0:
		return errors.New("the passkey did not verify its owner, by PIN or biometrics")
	case flags&flagAttested != 0, (flags&flagExtensions != 0) != (len(assertion.Extensions) > 0):
		return errors.New("the flags do not fit the signature")
	case !isLocalOrigin(assertion.Origin):
		return errors.New("another site asked for it")
	case !asksFor(assertion.ClientData, challenge, assertion.Origin):
		return errors.New("the browser signed something else, or for another page")
	}
	application, clientData := sha256.Sum256([]byte(PasskeyHost)), sha256.Sum256(assertion.ClientData)
	state := binary.BigEndian.AppendUint32([]byte{assertion.Flags}, assertion.Counter)
	signed := sha256.Sum256(slices.Concat(application[:], state, assertion.Extensions, clientData[:]))
	public := k.PublicKey.(ssh.CryptoPublicKey).CryptoPublicKey().(*ecdsa.PublicKey) // its type was checked
	if !ecdsa.Verify(public, signed[:], numbers.R, numbers.S) {
		return errOtherKey
	}
	return nil
}

// isLocalOrigin reports whether a web origin is localhost, at any port.
func isLocalOrigin(origin string) bool {
	scheme, address, _ := strings.Cut(origin, "://")
	host, port, hasPort := strings.Cut(address, ":")
	_, err := strconv.ParseUint(port, 10, 16)
	return (scheme == "http" || scheme == "https") && host == PasskeyHost && (!hasPort || err == nil)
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
