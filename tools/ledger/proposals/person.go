package proposals

import (
	"context"
	"slices"
	"strings"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/agent"
)

// A Person is whoever reads the web inbox, as entries name them.
type Person struct {
	// Label is on the reviews that they make there, and User starts their agents' labels too.
	Label string `json:"label"`
	User  string `json:"user"`
	// Keys are the fingerprints of their home's keys. Their agents sign with the same, so these prove no person.
	Keys []string `json:"keys"`
}

// PersonOf returns the person of the call's project, whose trust l has.
func PersonOf(ctx context.Context, c *verb.Call, l ledger.Ledger) Person {
	origin := c.Origin(ctx)
	return Person{origin.String() + "/" + agent.Human, origin.User, l.Trust.Own}
}

// Wrote reports whether an entry is in the person's name, and from a key that may speak for it.
func (p Person) Wrote(r *kernel.Report) bool {
	return r.From == p.Label && r.Signer.Status == kernel.Trusted
}

// SignerText says who signed an entry, for a person to read. The home's key is trusted for any name that has
// no key listed, but shows nothing about a name that is not its user's, nor that the person used it.
func SignerText(ctx context.Context, c *verb.Call, from string, signer kernel.Signer) string {
	l, err := c.Verifier()
	switch own := err == nil && slices.Contains(l.Trust.Own, signer.Key); {
	case own && !strings.HasPrefix(from, c.Origin(ctx).User+"/"):
		return "your own key, under another name: " + signer.Key
	case own && strings.HasSuffix(from, "/"+agent.Human):
		return "your own key, which is no proof of a person: " + signer.Key
	}
	return strings.TrimSpace(signer.Status + " " + signer.Key)
}
