package mirror

import (
	"context"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/kernel"
)

// Refill is [Sync], but also sends the named mirror every entry that it has lost,
// whoever first put it there. That adds nothing which the mirror never held.
func Refill(ctx context.Context, l ledger.Ledger, repo Repo, name string) (*Report, error) {
	if _, err := folderOf(l, name); err != nil {
		return nil, err
	}
	return syncAll(ctx, l, repo, name)
}

// refills returns our copies of the lost entries that are to be sent again. A
// copy that a person has set aside is left out.
func (s *session) refills(part *part) []ledger.Row {
	var rows []ledger.Row
	taken := map[string]bool{}
	for _, f := range part.seen.Files {
		if !s.refill || f.Lost == "" || taken[f.Digest+f.Signature] {
			continue
		}
		row := part.copyOf(f, kernel.Report{Header: kernel.Header{Digest: f.Digest}})
		_, row.Report = ledger.Ledger{}.Open(row)
		if row.OK() && ledger.SignatureOf(row.Report) == f.Signature {
			rows, taken[f.Digest+f.Signature] = append(rows, row), true
		}
	}
	return rows
}
