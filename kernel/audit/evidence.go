package audit

import (
	"cmp"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/patch"
)

// A File may hold an entry or a record. Nothing is believed of it until it verifies.
type File struct {
	Data []byte
	// Published is set if every clone can have it.
	Published bool
}

// An item is a file, indexed by what it claims and verified on first need.
type item struct {
	File
	claim  kernel.Header
	report func() *kernel.Report

	// These are of a proposal whose diff could land.
	patch    *patch.Patch
	changeID string
	files    int
	balance  func() (patch.Balance, bool)
}

func (it *item) skim() {
	var diff string
	it.claim, diff = kernel.Skim(it.Data)
	it.report = sync.OnceValue(func() *kernel.Report {
		if it.claim.Kind == kernel.Record {
			return new(kernel.InspectRecord(it.Data))
		}
		return new(kernel.Inspect(it.Data))
	})
	if it.claim.Kind != kernel.Proposal {
		return
	}
	if p, err := patch.Parse(diff); err == nil {
		p.Base = it.claim.Base
		it.patch, it.changeID, it.files, it.balance = p, p.ChangeID(), len(p.Names()), sync.OnceValues(p.Balance)
	}
}

// Evidence is all the entries and records at hand. A file that is damaged is
// passed over: anyone who can push could add one, and nobody can take it out of history.
type Evidence struct {
	byID     map[string][]*item
	about    map[string][]*item // the reviews, records and revisions of a proposal, by its id
	byChange map[string][]*item
	byFile   map[string][]*item
}

// NewEvidence indexes files, on all processors.
func NewEvidence(files []File) *Evidence {
	items, seen := make([]*item, 0, len(files)), make(map[string]*item, len(files))
	for _, file := range files {
		if same := seen[string(file.Data)]; same != nil {
			same.Published = same.Published || file.Published
			continue
		}
		items = append(items, &item{File: file})
		seen[string(file.Data)] = items[len(items)-1]
	}
	_ = inBatches(items, func(batch []*item) error {
		for _, it := range batch {
			it.skim()
		}
		return nil
	})
	return indexed(items)
}

func indexed(items []*item) *Evidence {
	slices.SortStableFunc(items, oldestFirst)
	e := &Evidence{map[string][]*item{}, map[string][]*item{}, map[string][]*item{}, map[string][]*item{}}
	for _, it := range items {
		add := func(index map[string][]*item, key string) {
			if key != "" {
				index[key] = append(index[key], it)
			}
		}
		add(e.byID, it.claim.ID)
		add(e.about, cmp.Or(it.claim.Target, kernel.IDOf(it.claim.Revises)))
		add(e.byChange, it.changeID)
		if it.patch != nil {
			for _, name := range it.patch.Names() {
				add(e.byFile, name)
			}
		}
	}
	return e
}

func oldestFirst(a, b *item) int {
	return cmp.Or(cmp.Compare(a.claim.CreatedAt, b.claim.CreatedAt), cmp.Compare(a.claim.Digest, b.claim.Digest))
}

// inBatches works through a list on all processors. A batch is large enough to
// be worth a git process, and small enough to hold its files in memory.
func inBatches[T any](list []T, work func([]T) error) error {
	const size = 64
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0) + 1) // one may be waiting for git
	for batch := range slices.Chunk(list, size) {
		workers.Go(func() error { return work(batch) })
	}
	return workers.Wait()
}

// proposal returns a verified copy of the proposal with the given digest, or nil.
func (e *Evidence) proposal(digest string) *item {
	for _, it := range e.byID[kernel.IDOf(digest)] {
		if it.claim.Kind == kernel.Proposal && it.claim.Digest == digest && it.report().OK() {
			return it
		}
	}
	return nil
}

// touching returns the files, oldest first and not yet verified, that claim to be a proposal that could have made c.
func (e *Evidence) touching(c *Commit) []*item {
	var found []*item
	seen := map[*item]bool{}
	for _, change := range c.Changes {
		for _, it := range e.byFile[change.Name] {
			if it.files >= len(c.Changes) && !seen[it] {
				found, seen[it] = append(found, it), true
			}
		}
	}
	slices.SortStableFunc(found, oldestFirst)
	return found
}

// resembling returns those of [Evidence.touching] whose added and removed lines may be the commit's.
func (e *Evidence) resembling(r replay) []*item {
	balance := r.balance()
	return slices.DeleteFunc(e.touching(r.Commit), func(it *item) bool {
		its, known := it.balance()
		return known && its != balance
	})
}

// namedBy reports whether a file claims to be a proposal that c names.
func (e *Evidence) namedBy(c *Commit) bool {
	return slices.ContainsFunc(c.named, func(digest string) bool { return len(e.byID[kernel.IDOf(digest)]) > 0 })
}

// bearingOn returns the verified files about a proposal and its forerunners:
// its earlier revisions, and the proposals of the same change.
func (e *Evidence) bearingOn(proposal *item) []*item {
	var found []*item
	asked, taken := map[string]bool{}, map[*item]bool{}
	for queue := []string{proposal.claim.ID}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if asked[id] {
			continue
		}
		asked[id] = true
		for _, it := range slices.Concat(e.byID[id], e.about[id]) {
			if !taken[it] && it.claim.Type != kernel.Landing && it.report().OK() {
				found, taken[it] = append(found, it), true
			}
		}
		for _, it := range e.byID[id] {
			if !taken[it] {
				continue
			}
			queue = append(queue, kernel.IDOf(it.claim.Revises))
			for _, twin := range e.byChange[it.changeID] {
				queue = append(queue, twin.claim.ID)
			}
		}
	}
	// Signatures are most of an audit's cost, and a landing record only answers a withdrawal, a revision or a duplicate.
	needsLanding := slices.ContainsFunc(found, func(it *item) bool {
		return it.claim.Type == kernel.Withdrawal || it.claim.Kind == kernel.Proposal && it.claim.ID != proposal.claim.ID
	})
	for _, it := range e.about[proposal.claim.ID] {
		if needsLanding && it.claim.Type == kernel.Landing && it.report().OK() {
			found = append(found, it)
		}
	}
	return found
}

// published reports whether every clone can have r, with its signature.
func (e *Evidence) published(r *kernel.Report) bool {
	return slices.ContainsFunc(e.byID[r.ID], func(it *item) bool {
		return it.Published && it.report().OK() && it.report().Digest == r.Digest && it.report().Signer.Key == r.Signer.Key
	})
}
