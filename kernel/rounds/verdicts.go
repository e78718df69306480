package rounds

import (
	"slices"

	"ledger-mcp/kernel"
)

// Approvals returns the trusted approvals that count for p, one copy of each.
func (p *Proposal) Approvals() []*kernel.Report {
	return distinct(p.Standing.Counted, func(r *kernel.Report) bool {
		return r.Verdict == kernel.Approve && r.Signer.Status == kernel.Trusted
	})
}

// Rejections returns the rejections that stand against p, one copy of each: its
// own, and those of its forerunners whose reviewer has said nothing since.
//
// Its forerunners are its earlier revisions, and every proposal of the same
// change as one of these or as p, so that proposing afresh sheds nothing.
// With no twins, only its earlier revisions are forerunners.
func (p *Proposal) Rejections(twins Twins) []*kernel.Report {
	standing := distinct(p.Standing.Counted, isRejection)
	forerunners := p.forerunners(twins)
	for _, earlier := range forerunners {
		standing = append(standing, distinct(earlier.Standing.Counted, func(r *kernel.Report) bool {
			return isRejection(r) && !p.answers(r, forerunners)
		})...)
	}
	return standing
}

// Twins has, for a proposal, those whose diff has the same change id.
type Twins map[*Proposal][]*Proposal

// SameChange returns the twins in a graph that is small enough to ask
// changeID of every proposal in it. An empty id is the same as no other.
func (g *Graph) SameChange(changeID func(*kernel.Report) string) Twins {
	groups := map[string][]*Proposal{}
	for _, p := range g.Proposals {
		if id := changeID(p.Report); id != "" {
			groups[id] = append(groups[id], p)
		}
	}
	twins := Twins{}
	for _, group := range groups {
		for _, p := range group {
			twins[p] = group
		}
	}
	return twins
}

func (p *Proposal) forerunners(twins Twins) []*Proposal {
	found, seen := []*Proposal{p}, map[*Proposal]bool{p: true}
	for i := 0; i < len(found); i++ {
		for _, next := range slices.Concat([]*Proposal{found[i].Parent}, twins[found[i]]) {
			if next != nil && !seen[next] {
				found, seen[next] = append(found, next), true
			}
		}
	}
	return found[1:]
}

// answers reports whether the reviewer of a forerunner's rejection has moved on:
// they wrote p, reviewed p, or reviewed another of its forerunners later.
func (p *Proposal) answers(rejection *kernel.Report, forerunners []*Proposal) bool {
	byThem := func(r *kernel.Report) bool { return sameWriter(rejection, r) }
	if byThem(p.Report) || slices.ContainsFunc(p.Reviews, byThem) {
		return true
	}
	return slices.ContainsFunc(forerunners, func(other *Proposal) bool {
		return other.ID != rejection.Target && slices.ContainsFunc(other.Reviews, func(r *kernel.Report) bool {
			return byThem(r) && r.After(rejection.Header)
		})
	})
}

// sameWriter reports whether later comes from whoever wrote earlier. A name is
// only a claim, so it takes the same key, or one that is trusted for that name.
func sameWriter(earlier, later *kernel.Report) bool {
	return earlier.From == later.From && (earlier.Signer.Key == later.Signer.Key ||
		later.Signer.Status == kernel.Trusted && earlier.Signer.Status != kernel.Unknown)
}

func isRejection(r *kernel.Report) bool { return r.Verdict == kernel.Reject }

// distinct returns the first wanted copy of each report. Copies of one lie side by side.
func distinct(reports []*kernel.Report, wanted func(*kernel.Report) bool) []*kernel.Report {
	kept := slices.DeleteFunc(slices.Clone(reports), func(r *kernel.Report) bool { return !wanted(r) })
	return slices.CompactFunc(kept, func(a, b *kernel.Report) bool { return a.ID == b.ID })
}

// BestCopies returns of each review or record the copy whose signature shows most. Copies of one lie side by side.
func BestCopies(reports []*kernel.Report) []*kernel.Report {
	var best []*kernel.Report
	for _, r := range reports {
		if last := len(best) - 1; last < 0 || best[last].ID != r.ID {
			best = append(best, r)
		} else if r.Signer.Outranks(best[last].Signer) {
			best[last] = r
		}
	}
	return best
}
