// Package foreign seals entries as another program might: with none of the
// kernel's checks, and with the JSON library's RFC 8785 code in place of ours.
// Tests use it for entries that verify but that the kernel would refuse to make.
package foreign

import (
	"crypto/sha256"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/kernel"
)

// Seal returns e, unsigned, with the digest and id of its fields as they are.
func Seal(e kernel.Entry) (*kernel.Entry, error) {
	data, err := e.Encode()
	if err != nil {
		return nil, err
	}
	var members map[string]jsontext.Value
	if err := json.Unmarshal(data, &members); err != nil {
		return nil, err
	}
	delete(members, "id")
	delete(members, "digest")
	delete(members, "signature")
	var form jsontext.Value
	if form, err = json.Marshal(members); err != nil {
		return nil, err
	}
	if err := form.Canonicalize(); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(form)
	e.Digest, e.ID, e.Signature = fmt.Sprintf("sha256:%x", sum), fmt.Sprintf("ldg-%x", sum[:8]), ""
	return &e, nil
}
