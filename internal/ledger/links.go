package ledger

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/paste"
)

// links is the [finder] of a listing, which has every file in memory.
type links struct {
	ledger   Ledger
	byID     map[string][]*Row
	byChange map[string][]string // filled when it is first needed
}

func newLinks(l Ledger, files []Row) *links {
	k := &links{ledger: l, byID: make(map[string][]*Row, len(files))}
	for i := range files {
		for _, id := range files[i].concerns() {
			k.byID[id] = append(k.byID[id], &files[i])
		}
	}
	return k
}

// concerns returns the ids of the entries that a file says it is, is about, or revises.
func (r Row) concerns() []string {
	return slices.DeleteFunc([]string{r.ID, r.Target, kernel.IDOf(r.Revises)}, func(id string) bool { return !kernel.IsID(id) })
}

func (k *links) about(id string) []Row {
	rows := make([]Row, len(k.byID[id]))
	for i, row := range k.byID[id] {
		rows[i] = *row
	}
	return rows
}

func (k *links) withChange(changeID string) []string {
	if k.byChange == nil {
		var proposals []*Row
		for id := range k.byID {
			if p := k.passingOn(id); p != nil {
				proposals = append(proposals, p)
			}
		}
		k.byChange = map[string][]string{}
		for i, change := range k.ledger.changeIDs(proposals) {
			k.byChange[change] = append(k.byChange[change], proposals[i].ID)
		}
	}
	return slices.Sorted(slices.Values(k.byChange[changeID]))
}

// passingOn returns the verified proposal with this id if it could pass a
// rejection on to a proposal of the same change: it has a review, or revises another.
func (k *links) passingOn(id string) *Row {
	rows := k.byID[id]
	at := slices.IndexFunc(rows, func(r *Row) bool { return r.OK() && r.Kind == kernel.Proposal && r.ID == id })
	if at < 0 || rows[at].Revises == "" && !slices.ContainsFunc(rows, func(r *Row) bool { return r.Target == id && !r.Record }) {
		return nil
	}
	return rows[at]
}

// changeIDs is [Ledger.changeID] for many proposals, on all processors.
func (l Ledger) changeIDs(proposals []*Row) []string {
	ids := make([]string, len(proposals))
	inParallel(len(proposals), func(i int, _ *bytes.Buffer) { ids[i] = l.changeID(*proposals[i]) })
	return ids
}

// changeID returns the change id of a verified proposal's diff, or "" if it has none or its file has changed.
func (l Ledger) changeID(proposal Row) string {
	if id, known := l.Cache.changeID(proposal.Digest); known {
		return id
	}
	var buffer bytes.Buffer
	if readInto(&buffer, proposal.Path()) != nil {
		return ""
	}
	if report := l.Cache.Inspect(buffer.Bytes(), false); !report.OK() || report.Digest != proposal.Digest {
		return ""
	}
	var entry struct {
		Diff string `json:"suggestedDiff"`
	}
	text, _ := paste.Locate(buffer.Bytes())
	_ = json.Unmarshal(text, &entry) // it has just verified
	return l.changeIDOf(proposal.Digest, entry.Diff)
}
