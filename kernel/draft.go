package kernel

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/paths"
	"ledger-mcp/kernel/secret"
)

// An Author writes and signs entries.
type Author struct {
	From string     // the label that readers see, such as "alice/lib/codex"
	Key  ssh.Signer // required

	// AllowSecrets is called before signing if a draft holds what looks like a
	// secret. If it is nil, such a draft is refused with [secret.Detected].
	AllowSecrets secret.Allow
}

// A ProposalDraft is a change that its author wants reviewed. To, Title and Rationale are required.
type ProposalDraft struct {
	To        string
	Title     string
	Rationale string   // why; no line of it is ever read as a trailer
	Diff      string   // a unified diff, or empty for a proposal in words
	Files     []string // the files concerned; those that Diff touches are added

	// These become the proposal's [Trailers].
	Base      string   // a whole commit id
	Revises   string   // a proposal's digest
	DependsOn []string // proposals' digests
}

// NewProposal checks, seals and signs a proposal. It fixes a diff's hunk counts
// and line endings, and refuses one that is cut off. The notes tell the author
// what was fixed, and what would keep the diff from landing.
func NewProposal(draft ProposalDraft, author Author, now time.Time) (entry *Entry, notes []string, err error) {
	if err := requireText(namedText{"to", draft.To}, namedText{"title", draft.Title}, namedText{"rationale", draft.Rationale}); err != nil {
		return nil, nil, err
	}
	rationale, err := joinRationale(draft.Rationale, draft.Base, draft.Revises, draft.DependsOn)
	if err != nil {
		return nil, nil, err
	}
	fixed, err := patch.Fix(draft.Diff)
	if err != nil {
		return nil, nil, err
	}
	entry, err = author.seal(&Entry{
		Header:    Header{Kind: Proposal, To: strings.TrimSpace(draft.To), Title: draft.Title},
		Rationale: rationale, TargetFiles: targetFiles(draft.Files, fixed.Files), SuggestedDiff: fixed.Diff,
	}, now)
	if err != nil {
		return nil, nil, err
	}
	return entry, fixed.Notes, nil
}

// targetFiles returns the named files, then those that only the diff touches, each once.
func targetFiles(named, touched []string) []string {
	files := slices.Concat(named, touched)
	for i, name := range named {
		if clean, err := paths.Clean(name); err == nil {
			files[i] = clean
		}
	}
	return unique(files)
}

// A ReviewDraft is a verdict on a proposal. It needs Proposal, or else Target and To.
type ReviewDraft struct {
	// Proposal is the entry that the reviewer read, from [Verify]. The review is
	// bound to its whole digest, and so can never count for another entry.
	Proposal *Entry
	// Target names a pull request, or the id of a proposal that is not at hand.
	Target   string
	To       string // by default, the author of Proposal
	Verdict  Verdict
	Findings []string // what the author should know or fix
}

// NewReview checks, seals and signs a review. The notes tell the reviewer if it
// is bound only to an id, or will not count.
func NewReview(draft ReviewDraft, author Author, now time.Time) (entry *Entry, notes []string, err error) {
	h := Header{Kind: Review, To: strings.TrimSpace(draft.To), Target: strings.TrimSpace(draft.Target)}
	if h.Verdict, err = ParseVerdict(string(draft.Verdict)); err != nil {
		return nil, nil, err
	}
	switch proposal := draft.Proposal; {
	case proposal != nil:
		if err := h.bindTo(proposal); err != nil {
			return nil, nil, err
		}
		if proposal.From == author.From && h.Verdict == Approve {
			notes = []string{"An author's approval of their own proposal does not count."}
		}
	case IsID(h.Target):
		notes = []string{"This project holds no verified copy of the proposal, so the review is bound to its id and not to its whole digest."}
	case h.Target == "":
		return nil, nil, requireText(namedText{"target", h.Target})
	case strings.HasPrefix(strings.ToLower(h.Target), idPrefix):
		return nil, nil, fault.Invalid("Copy the whole id from ledger_list.", "target: an id is ldg- and 16 lower-case hex digits")
	}
	if h.To == "" && draft.Proposal == nil {
		return nil, nil, fault.Invalid("Give to, or first save the proposal with ledger_import.", "to: missing, and the target is no proposal that this project holds")
	}
	if entry, err = author.seal(&Entry{Header: h, Findings: draft.Findings}, now); err != nil {
		return nil, nil, err
	}
	return entry, notes, nil
}

// bindTo makes a review's header name proposal, by id and by whole digest.
func (h *Header) bindTo(proposal *Entry) error {
	if !IsDigest(proposal.Digest) || proposal.ID != IDOf(proposal.Digest) {
		return fault.Invalid("Give an entry that Verify or NewProposal returned.", "the proposal is not sealed")
	}
	if err := proposal.RequireProposal(); err != nil {
		return err
	}
	if h.Target != "" && h.Target != proposal.ID {
		return fault.Invalid("Leave the target empty.", "target: not the id of the given proposal, %s", proposal.ID)
	}
	h.Target, h.TargetDigest, h.To = proposal.ID, proposal.Digest, cmp.Or(h.To, proposal.From)
	return nil
}

// ParseVerdict reads "approved" or "rejected", in any letter case and with any space around it.
func ParseVerdict(word string) (Verdict, error) {
	verdict := Verdict(strings.ToUpper(strings.TrimSpace(word)))
	if verdict != Approve && verdict != Reject {
		return "", fault.Invalid("Write one of those two words.", "verdict: %q is neither approved nor rejected", frame.Clip(secret.Mask(word), 40))
	}
	return verdict, nil
}

// seal seals and signs e as a's. A secret in the label cannot be allowed, since
// it would be in every entry that a writes.
func (a Author) seal(e *Entry, now time.Time) (*Entry, error) {
	if a.Key == nil {
		return nil, fault.Invalid("Set Author.Key. Only Seal makes an unsigned entry.", "the author has no key")
	}
	if secret.Scan(secret.Field{Text: a.From}) != nil {
		return nil, fault.New(secret.Detected, "from, the author's label, holds what looks like a secret").WithHint("Give another with --from.")
	}
	e.From = a.From
	return seal(e, now, a.Key, a.AllowSecrets)
}
