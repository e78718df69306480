package softkey

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"slices"

	"ledger-mcp/kernel"
)

// A Passkey answers as a browser does with a passkey for localhost.
type Passkey struct {
	// Name decides the key: two with one name are the same.
	Name string
	// Unverified makes assertions that show a touch, but no PIN or biometrics.
	Unverified bool
}

func (p Passkey) private() *ecdsa.PrivateKey {
	seed := sha256.Sum256([]byte(p.Name))
	return must(ecdsa.ParseRawPrivateKey(elliptic.P256(), seed[:]))
}

// PublicKey returns the key as a browser gives it.
func (p Passkey) PublicKey() []byte { return must(x509.MarshalPKIXPublicKey(p.private().Public())) }

// Assert signs a challenge for the page at origin.
func (p Passkey) Assert(challenge []byte, origin string) kernel.Assertion {
	site := sha256.Sum256([]byte(kernel.PasskeyHost))
	state := []byte{5, 0, 0, 0, 7} // the flags, and a counter
	if p.Unverified {
		state[0] = 1
	}
	clientData := fmt.Appendf(nil, `{"type":"webauthn.get","challenge":%q,"origin":%q,"crossOrigin":false}`, base64.RawURLEncoding.EncodeToString(challenge), origin)
	data, client := slices.Concat(site[:], state), sha256.Sum256(clientData)
	signed := sha256.Sum256(slices.Concat(data, client[:]))
	return kernel.Assertion{AuthenticatorData: data, ClientData: clientData, Signature: must(ecdsa.SignASN1(rand.Reader, p.private(), signed[:]))}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
