package kernel

import (
	"slices"
	"time"
)

// What is known of an entry's author.
const (
	// Trusted means that the entry is signed by a key that may speak for its author.
	Trusted = "trusted"
	// Unknown means that it is signed, but by a key that nobody vouched for.
	Unknown = "unknown"
	// Unsigned means that anyone could have written it.
	Unsigned = "unsigned"
)

// A Signer says who signed an entry.
type Signer struct {
	Status string `json:"status"`
	Key    string `json:"key,omitzero"` // the SHA256 fingerprint, once the signature has verified
}

// Outranks reports whether s shows more about the author than other does.
func (s Signer) Outranks(other Signer) bool {
	return s.Status == Trusted && other.Status != Trusted || s.Status == Unknown && other.Status == Unsigned
}

// Trust says which keys speak for which authors. The zero Trust knows no key,
// and so lets every whole entry pass, as [Unknown] or [Unsigned].
type Trust struct {
	// Grants come from [ParseSigners]. An author whom a grant names must sign with a granted key.
	Grants []Grant
	// SignoffKeys come from [ParseSignoffKeys]. No other key makes a [Signoff] trusted.
	SignoffKeys []Grant
	// Own has the fingerprints of the reader's keys, trusted for every author whom no grant names.
	Own []string
	// Require fails every entry that is not [Trusted].
	Require bool
	// HeldSince, if set, says since when the reader has had an entry with this very
	// signature. A retired key still vouches for what the reader had by then.
	// An entry's createdAt cannot show that, since whoever has the key chooses it.
	HeldSince func(Report) (since time.Time, held bool)
}

// Judge completes a report from [Inspect] with the signer's status.
func (t Trust) Judge(r Report) Report {
	if !r.OK() {
		return r
	}
	if r.Type == Signoff {
		return t.judgeSignoff(r)
	}
	grants := t.GrantsFor(r.From)
	listed := len(grants) > 0
	granted := slices.ContainsFunc(grants, func(g Grant) bool { return t.vouches(g, r) })
	if r.Signer.Key != "" {
		r.Signer.Status = Unknown
		if granted || !listed && slices.Contains(t.Own, r.Signer.Key) {
			r.Signer.Status = Trusted
			return r
		}
	}
	switch {
	case !listed && !t.Require:
	case r.Signer.Key == "":
		r.Failure = failed("signature", UntrustedSigner, "the entry from %.80q is unsigned, and a trusted signature is required", r.From)
	default:
		r.Failure = failed("signature", UntrustedSigner, "the key %s is not trusted for %.80q", r.Signer.Key, r.From)
	}
	return r
}

// judgeSignoff fails no signoff: one that is not [Trusted] simply does not count.
func (t Trust) judgeSignoff(r Report) Report {
	if r.Signer.Key == "" {
		return r
	}
	r.Signer.Status = Unknown
	if slices.ContainsFunc(t.SignoffKeys, func(g Grant) bool { return MatchList(g.Names, r.From) && t.vouches(g, r) }) {
		r.Signer.Status = Trusted
	}
	return r
}

// SpeaksFor reports whether the signer of r may act as the author of entry: it
// has the key that signed that, or one that a grant names for its author.
func (t Trust) SpeaksFor(r, entry Report) bool {
	return r.Signer.Key != "" && r.Signer.Key == entry.Signer.Key ||
		slices.ContainsFunc(t.GrantsFor(entry.From), func(g Grant) bool { return t.vouches(g, r) })
}

// GrantsFor returns the grants that name an author, whether or not they are valid now.
func (t Trust) GrantsFor(author string) []Grant {
	var grants []Grant
	for _, g := range t.Grants {
		if MatchList(g.Names, author) {
			grants = append(grants, g)
		}
	}
	if slices.ContainsFunc(grants, func(g Grant) bool { return !g.Fallback }) {
		return slices.DeleteFunc(grants, func(g Grant) bool { return g.Fallback })
	}
	return grants
}

// vouches reports whether a grant for the entry's author covers its signature.
func (t Trust) vouches(g Grant, r Report) bool {
	if g.Key != r.Signer.Key {
		return false
	}
	if g.Valid || g.Retired.IsZero() || t.HeldSince == nil {
		return g.Valid
	}
	since, held := t.HeldSince(r)
	return held && !since.After(g.Retired)
}
