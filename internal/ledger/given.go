package ledger

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/rounds"
)

// givenFile lists who has been shown which reviews of a proposal, so that anyone can wait for the next.
// [Ledger.MarkRead] differs: it is about what is announced to authors.
func (l Ledger) givenFile(p *rounds.Proposal) string {
	return filepath.Join(l.Store, "verdicts-given", p.ID)
}

func givenLine(reader string, review *kernel.Report) string {
	return review.ID + " " + strconv.Quote(reader) + "\n"
}

// NotGiven returns the reviews and signoffs of p that reader neither wrote nor has been shown.
func (l Ledger) NotGiven(reader string, p *rounds.Proposal) ([]*kernel.Report, error) {
	others := slices.DeleteFunc(slices.Concat(p.Reviews, p.LoneSignoffs), func(r *kernel.Report) bool { return r.From == reader })
	if len(others) == 0 {
		return nil, nil
	}
	data, err := os.ReadFile(l.givenFile(p))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	given := string(data)
	return slices.DeleteFunc(others, func(r *kernel.Report) bool { return strings.Contains(given, givenLine(reader, r)) }), nil
}

// MarkGiven notes that reader has been shown the reviews of p. The note is not
// synced: if it is lost, one more wait ends at once.
func (l Ledger) MarkGiven(reader string, p *rounds.Proposal) error {
	fresh, err := l.NotGiven(reader, p)
	if len(fresh) == 0 {
		return err
	}
	var text []byte
	for _, review := range fresh {
		text = append(text, givenLine(reader, review)...)
	}
	if err := os.Mkdir(filepath.Dir(l.givenFile(p)), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return appendTo(l.givenFile(p), text)
}
