// Package rounds follows a change through its revisions. From verified entries
// and records it works out which proposals are still open, which replaced which,
// and which rejections still stand.
//
// An approval is for one revision and never carries to the next. A rejection
// does carry, until its reviewer has looked again or a person dismisses it.
package rounds

import (
	"cmp"
	"slices"

	"ledger-mcp/kernel"
)

// State is what has become of a proposal.
type State string

// The states. Where several hold, the first of these is the proposal's.
const (
	// Landed means that a trusted signer has landed it somewhere. Whether one tree has the change is for that tree to show.
	Landed     State = "landed"
	Withdrawn  State = "withdrawn"
	Superseded State = "superseded"
	Open       State = "open"
)

// A Proposal is one revision of a change, with all that is known of it. Its lists are oldest first.
type Proposal struct {
	// Report is of the copy whose signature shows most.
	*kernel.Report
	Standing kernel.Standing
	// Reviews are all copies of its reviews, whether or not they count, and Records all of its records.
	Reviews, Records []*kernel.Report
	// LoneSignoffs are the trusted signoffs that are verdicts by themselves. A passkey's is
	// not: a review with the person's comments follows it, and the author should wait for that.
	LoneSignoffs []*kernel.Report
	// Parent is the proposal that it revises, if that is known.
	Parent *Proposal
	// Revisions supersede it. Suggestions revise it too, but are not its author's.
	Revisions, Suggestions []*Proposal
	// Withdrawal and Landing are the first such records that count, or nil.
	Withdrawal, Landing *kernel.Report
}

// State returns what has become of p.
func (p *Proposal) State() State {
	switch {
	case p.Landing != nil:
		return Landed
	case p.Withdrawal != nil:
		return Withdrawn
	case len(p.Revisions) > 0:
		return Superseded
	}
	return Open
}

// Status sums p up in one word: its resolution while it is open, and then its state.
func (p *Proposal) Status() string {
	if state := p.State(); state != Open {
		return string(state)
	}
	return string(p.Standing.Resolution)
}

// MayLand reports whether p is neither withdrawn nor superseded. One that has landed may land in another tree too.
func (p *Proposal) MayLand() bool { return p.Withdrawal == nil && len(p.Revisions) == 0 }

// IsSuggestion reports whether p revises a proposal that its signer cannot supersede.
func (p *Proposal) IsSuggestion() bool {
	return p.Parent != nil && !slices.Contains(p.Parent.Revisions, p)
}

// Earlier returns the known revisions before p, from its parent back.
func (p *Proposal) Earlier() []*Proposal {
	var earlier []*Proposal
	for parent := p.Parent; parent != nil; parent = parent.Parent {
		earlier = append(earlier, parent)
	}
	return earlier
}

// Later returns p and every revision that supersedes it, directly or not.
func (p *Proposal) Later() []*Proposal {
	later := []*Proposal{p}
	for i := 0; i < len(later); i++ {
		later = append(later, later[i].Revisions...)
	}
	return later
}

// Latest returns what to land for p: those of [Proposal.Later] that may land.
func (p *Proposal) Latest() []*Proposal {
	return slices.DeleteFunc(p.Later(), func(later *Proposal) bool { return !later.MayLand() })
}

// A Graph is the proposals among some entries and records, linked by their revisions.
type Graph struct {
	Resolution kernel.Resolution
	// Proposals are oldest first.
	Proposals []*Proposal

	byID map[string]*Proposal
}

// New links reports that trust has judged. They may hold several copies of an
// entry. As in [kernel.Resolve], those that are not OK take no part, and entries that share an id are failed in place.
func New(reports []*kernel.Report, trust kernel.Trust) *Graph {
	g := &Graph{Resolution: kernel.Resolve(reports, trust)}
	g.byID = make(map[string]*Proposal, len(g.Resolution.Proposals))
	for _, standing := range g.Resolution.Proposals {
		p := &Proposal{Standing: standing}
		g.byID[standing.ID], g.Proposals = p, append(g.Proposals, p)
	}
	var about []*kernel.Report
	for _, r := range reports {
		switch p := g.byID[r.ID]; {
		case !r.OK():
		case r.Kind != kernel.Proposal:
			about = append(about, r)
		case p.Report == nil || r.Signer.Outranks(p.Signer):
			p.Report = r
		}
	}
	slices.SortFunc(g.Proposals, func(a, b *Proposal) int { return oldestFirst(a.Report, b.Report) })
	slices.SortStableFunc(about, oldestFirst)
	for _, r := range about {
		g.attach(r, trust)
	}
	for _, p := range g.Proposals {
		p.Parent = g.WithDigest(p.Revises)
		switch parent := p.Parent; {
		case parent == nil:
		case trust.SpeaksFor(*p.Report, *parent.Report):
			parent.Revisions = append(parent.Revisions, p)
		default:
			parent.Suggestions = append(parent.Suggestions, p)
		}
	}
	return g
}

func oldestFirst(a, b *kernel.Report) int {
	return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.ID, b.ID))
}

// attach adds a review or a record to the proposal that it concerns.
func (g *Graph) attach(r *kernel.Report, trust kernel.Trust) {
	switch p := g.byID[r.Target]; {
	case p == nil:
	case r.Kind == kernel.Review && r.IsOf(p.Header):
		p.Reviews = append(p.Reviews, r)
	case r.Kind == kernel.Record && r.Proposal == p.Digest:
		p.Records = append(p.Records, r)
		switch {
		case r.Type == kernel.Withdrawal && trust.SpeaksFor(*r, *p.Report):
			p.Withdrawal = cmp.Or(p.Withdrawal, r)
		case r.Type == kernel.Landing && r.Signer.Status == kernel.Trusted:
			p.Landing = cmp.Or(p.Landing, r)
		case r.Type == kernel.Signoff && r.Signer.Status == kernel.Trusted && !isPasskey(r.Signer.Key, trust):
			p.LoneSignoffs = append(p.LoneSignoffs, r)
		}
	}
}

func isPasskey(fingerprint string, trust kernel.Trust) bool {
	return slices.ContainsFunc(trust.SignoffKeys, func(g kernel.Grant) bool {
		return g.Key == fingerprint && g.Public != nil && kernel.IsPasskey(g.Public)
	})
}

// Find returns the proposal with the given id, or nil.
func (g *Graph) Find(id string) *Proposal { return g.byID[id] }

// WithDigest returns the proposal with the given whole digest, or nil.
func (g *Graph) WithDigest(digest string) *Proposal {
	if p := g.byID[kernel.IDOf(digest)]; p != nil && p.Digest == digest {
		return p
	}
	return nil
}
