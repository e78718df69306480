package proposals

import (
	"context"
	"slices"
	"strings"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/agent"
)

// A Person is whoever reads the web inbox or a terminal, as entries name them.
type Person struct {
	// Label is on the reviews that they make there, and User starts their agents' labels too.
	Label string `json:"label"`
	User  string `json:"user"`
	// Keys are the fingerprints of their home's keys. Their agents sign with the same, so these prove no person.
	Keys []string `json:"keys"`
}

// ShowPerson is [PersonOf] for a command.
var ShowPerson = verb.ForPerson("person", func(ctx context.Context, c *verb.Call, _ verb.None) (*Person, error) {
	return new(PersonOf(ctx, c)), nil
})

// PersonOf returns the person of the call's project.
func PersonOf(ctx context.Context, c *verb.Call) Person {
	origin := c.Origin(ctx)
	l, _ := c.Verifier() // Reading any entry reports a failure.
	return Person{origin.String() + "/" + agent.Human, origin.User, l.Trust.Own}
}

// Wrote reports whether an entry is in the person's name, and from a key that may speak for it.
func (p Person) Wrote(r *kernel.Report) bool {
	return r.From == p.Label && r.Signer.Status == kernel.Trusted
}

// SignedAsAnother reports whether the person's own key signed an entry in a name that is not their user's.
// That key is trusted for any name that has no key listed, but shows nothing about such a name.
func (p Person) SignedAsAnother(from string, signer kernel.Signer) bool {
	return slices.Contains(p.Keys, signer.Key) && !strings.HasPrefix(from, p.User+"/")
}

// SignerText says who signed an entry, for a person to read. Their own key does not show that they used it.
func SignerText(ctx context.Context, c *verb.Call, from string, signer kernel.Signer) string {
	switch p := PersonOf(ctx, c); {
	case p.SignedAsAnother(from, signer):
		return "your own key, under another name: " + signer.Key
	case slices.Contains(p.Keys, signer.Key) && strings.HasSuffix(from, "/"+agent.Human):
		return "your own key, which is no proof of a person: " + signer.Key
	}
	return strings.TrimSpace(signer.Status + " " + signer.Key)
}
