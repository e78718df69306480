package ledger

import (
	"cmp"
	"context"
	"slices"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/tools/ledger/labels"
)

// A Stranger is a key that signed whole entries for an author for whom it is not trusted.
type Stranger struct {
	From string `json:"from"`
	Key  string `json:"key,omitzero"` // empty if the entries are unsigned
	// Files are its entries, as quarantine takes them, and Proposals those that they hold up.
	Files     []string `json:"files"`
	Proposals []string `json:"proposals"`
	// MoreFiles counts those that a tool's result has no room for.
	MoreFiles int `json:"more_files,omitzero"`
	// Trust is the command by which a person trusts the key, if there is one.
	Trust string `json:"trust,omitzero"`
}

// groupByKey returns the rows of each author and key, in the order in which those first appear.
func groupByKey(rows []ledger.Row) [][]ledger.Row {
	var groups [][]ledger.Row
	index := map[[2]string]int{}
	for _, row := range rows {
		signer := [2]string{row.From, row.Signer.Key}
		if _, seen := index[signer]; !seen {
			index[signer], groups = len(groups), append(groups, nil)
		}
		groups[index[signer]] = append(groups[index[signer]], row)
	}
	return groups
}

func describeStranger(ctx context.Context, c *verb.Call, l ledger.Ledger, rows []ledger.Row) Stranger {
	s := Stranger{From: labels.Name(c, rows[0].From), Key: rows[0].Signer.Key, Trust: l.TrustCommand(rows[0], c.Origin(ctx).User)}
	rows, s.MoreFiles = verb.Abridge(c.Budget, rows)
	for _, row := range rows {
		s.Files = append(s.Files, labels.Name(c, row.File))
		if proposal := cmp.Or(row.Target, row.ID); kernel.IsID(proposal) {
			s.Proposals = append(s.Proposals, proposal)
		}
	}
	slices.Sort(s.Files)
	slices.Sort(s.Proposals)
	s.Files, s.Proposals = slices.Compact(s.Files), slices.Compact(s.Proposals)
	return s
}
