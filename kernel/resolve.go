package kernel

import (
	"slices"
	"strings"
)

// An Outcome is what a proposal's reviews add up to. One review gives a [Verdict].
type Outcome string

// Where a proposal stands.
const (
	Pending   Outcome = "pending"   // no review counts
	Approved  Outcome = "approved"  // every counted review approves
	Rejected  Outcome = "rejected"  // every counted review rejects
	Contested Outcome = "contested" // counted reviews disagree
)

// Why a review that verifies does not count.
const (
	SelfApproval      = "self-approval"
	OtherProposal     = "other-proposal"
	UntrustedApproval = "untrusted-approval"
	Replaced          = "replaced" // its signer has since reviewed the proposal again, under the same name
	Dismissed         = "dismissed"
)

// A Resolution says where every proposal of a ledger stands.
type Resolution struct {
	Proposals []Standing `json:"proposals"` // sorted by id
	Pending   int        `json:"pending"`
	Approved  int        `json:"approved"`
	Rejected  int        `json:"rejected"`
	Contested int        `json:"contested"`
}

// A Standing is a proposal and its reviews, both lists sorted by id.
type Standing struct {
	ID         string    `json:"id"`
	Title      string    `json:"title"`
	Resolution Outcome   `json:"resolution"`
	Reviews    []string  `json:"reviews"`
	Ignored    []Ignored `json:"ignored,omitempty"`
	// TrustedApproval is set if a counted approval is [Trusted]. Without it anyone
	// could have made the proposal [Approved], so do not act on that alone.
	TrustedApproval bool `json:"-"`
	// Counted has every copy that counts of the reviews in Reviews.
	Counted []*Report `json:"-"`
}

// Ignored is a review that verifies and does not count.
type Ignored struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

// Find returns the standing of the proposal with the given id.
func (r Resolution) Find(id string) (Standing, bool) {
	i, ok := slices.BinarySearchFunc(r.Proposals, id, func(s Standing, id string) int { return strings.Compare(s.ID, id) })
	if !ok {
		return Standing{}, false
	}
	return r.Proposals[i], true
}

// Resolve pairs proposals with their reviews and dismissals. The reports were judged by
// trust, and may hold several copies of an entry. Those that are not OK take no
// part, and Resolve itself fails, in place, entries that differ but share an id.
func Resolve(reports []*Report, trust Trust) Resolution {
	failCollisions(reports)
	var proposals []*Report
	reviews, dismissed := map[string][]*Report{}, map[dismissal]bool{}
	for _, r := range reports {
		switch {
		case !r.OK():
		case r.Kind == Proposal:
			proposals = append(proposals, r)
		case r.Kind == Review:
			reviews[r.Target] = append(reviews[r.Target], r)
		case r.Type == Dismissal && r.Signer.Status == Trusted && IsPerson(r.From):
			dismissed[dismissal{r.Proposal, r.Details.Map()[DetailReview]}] = true
		}
	}
	slices.SortFunc(proposals, byID)
	proposals = slices.CompactFunc(proposals, func(a, b *Report) bool { return a.ID == b.ID })

	all := Resolution{Proposals: make([]Standing, len(proposals))}
	tally := map[Outcome]*int{Pending: &all.Pending, Approved: &all.Approved, Rejected: &all.Rejected, Contested: &all.Contested}
	for i, p := range proposals {
		all.Proposals[i] = stand(p, reviews[p.ID], dismissed, trust)
		*tally[all.Proposals[i].Resolution]++
	}
	return all
}

// A dismissal names, by their digests, a proposal and a rejection of it that a person has set aside.
type dismissal struct{ proposal, review string }

func byID(a, b *Report) int { return strings.Compare(a.ID, b.ID) }

func failCollisions(reports []*Report) {
	digests := make(map[string]string, len(reports))
	shared := map[string]bool{}
	for _, r := range reports {
		if r.OK() {
			if other, seen := digests[r.ID]; seen && other != r.Digest {
				shared[r.ID] = true
			}
			digests[r.ID] = r.Digest
		}
	}
	for _, r := range reports {
		if shared[r.ID] && r.OK() {
			r.Failure = failed("id", IDCollision, "another entry with other content has the id %s", r.ID)
		}
	}
}

// stand weighs a proposal's reviews. Copies of a review can differ in their
// signature, and it counts if any copy does: signing a rejection again, with
// another key or for another target, must not silence it.
func stand(proposal *Report, reviews []*Report, dismissed map[dismissal]bool, trust Trust) Standing {
	s := Standing{ID: proposal.ID, Title: proposal.Title, Resolution: Pending, Reviews: []string{}}
	slices.SortStableFunc(reviews, byID)
	latest := latestReviews(proposal, reviews)
	counts := false
	for i, review := range reviews {
		reason := whyIgnored(proposal, review, trust)
		switch last := latest[reviewer{review.Signer.Key, review.From}]; {
		case reason != "":
		case last != nil && last.ID != review.ID:
			reason = Replaced
		case review.Verdict == Reject && dismissed[dismissal{proposal.Digest, review.Digest}]:
			reason = Dismissed
		default:
			counts, s.Counted = true, append(s.Counted, review)
			s.TrustedApproval = s.TrustedApproval || review.Verdict == Approve && review.Signer.Status == Trusted
		}
		if i+1 < len(reviews) && reviews[i+1].ID == review.ID {
			continue
		}
		if counts {
			s.count(review)
		} else {
			s.Ignored = append(s.Ignored, Ignored{ID: review.ID, Reason: reason})
		}
		counts = false
	}
	return s
}

// A reviewer is one key signing under one name.
type reviewer struct{ key, name string }

// latestReviews returns each reviewer's last word on a proposal. Anyone could
// write an unsigned review, so those replace nothing and are never replaced.
func latestReviews(proposal *Report, reviews []*Report) map[reviewer]*Report {
	if len(reviews) < 2 {
		return nil
	}
	latest := map[reviewer]*Report{}
	for _, review := range reviews {
		who := reviewer{review.Signer.Key, review.From}
		if who.key != "" && review.IsOf(proposal.Header) && (latest[who] == nil || review.After(latest[who].Header)) {
			latest[who] = review
		}
	}
	return latest
}

// IsOf reports whether a review is of the given proposal, and not of another with the same id.
func (h Header) IsOf(proposal Header) bool {
	return h.Target == proposal.ID && (h.TargetDigest == "" || h.TargetDigest == proposal.Digest)
}

// After reports whether a review is its author's later word than other. Of two made at one instant, a rejection is.
func (h Header) After(other Header) bool {
	if h.CreatedAt != other.CreatedAt {
		return h.CreatedAt > other.CreatedAt
	}
	return h.Verdict == Reject && other.Verdict != Reject
}

func (s *Standing) count(review *Report) {
	outcome := Rejected
	if review.Verdict == Approve {
		outcome = Approved
	}
	if s.Resolution != Pending && s.Resolution != outcome {
		outcome = Contested
	}
	s.Resolution = outcome
	s.Reviews = append(s.Reviews, review.ID)
}

func whyIgnored(proposal, review *Report, trust Trust) string {
	switch {
	case !review.IsOf(proposal.Header):
		return OtherProposal
	case review.Verdict != Approve:
		return ""
	case review.From == proposal.From:
		return SelfApproval
	case len(trust.Grants) > 0 && review.Signer.Status != Trusted:
		return UntrustedApproval
	}
	return ""
}
