package team

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
)

// Page is part of a list.
type Page[T any] struct {
	Items []T `json:"items"`
	// Cursors holds, for each item, the cursor that continues after it.
	Cursors []string `json:"cursors"`
	Next    string   `json:"next,omitzero"`
}

// Paging is the arguments that choose a page.
type Paging struct {
	Limit  int    `json:"limit,omitzero"`
	Cursor string `json:"cursor,omitzero"`
}

const (
	defaultLimit = 20
	// MaxLimit is the most items on a page.
	MaxLimit = 200
	// maxExamined bounds the records that one page may pass over, and maxWeight the text that it holds.
	maxExamined, maxWeight = 500, 200_000
)

// From returns the range that continues after the cursor, in a table whose keys come from [Kind.Key].
func (p Paging) From(reverse bool) (state.Range, error) {
	if n, err := strconv.ParseInt(p.Cursor, 10, 64); p.Cursor != "" && (err != nil || state.Order(n) != p.Cursor) {
		return state.Range{}, fault.Invalid("Leave it out to start again.", "cursor is not a next_cursor that this call returned")
	}
	return state.Range{After: p.Cursor, Reverse: reverse}, nil
}

// List is [state.Table.List] for a list whose places have no order of their
// own. It takes and yields the table's keys.
func List[T any](t state.Table[T], v state.View, list string, r state.Range) iter.Seq2[string, T] {
	if r.After != "" {
		r.After = " " + r.After
	}
	return func(yield func(string, T) bool) {
		for key, record := range t.List(v, list, r) {
			if !yield(strings.TrimPrefix(key, " "), record) {
				return
			}
		}
	}
}

// Merge yields in one order the records of several lists, each of which was read
// with the range r. A key that is in several comes once.
func Merge[T any](r state.Range, lists ...iter.Seq2[string, T]) iter.Seq2[string, T] {
	type head struct {
		key    string
		record T
		more   bool
		next   func() (string, T, bool)
	}
	first := slices.MinFunc[[]*head]
	if r.Reverse {
		first = slices.MaxFunc[[]*head]
	}
	return func(yield func(string, T) bool) {
		var heads []*head
		for _, list := range lists {
			next, stop := iter.Pull2(list)
			defer stop()
			h := &head{next: next}
			h.key, h.record, h.more = next()
			heads = append(heads, h)
		}
		for last := ""; ; {
			heads = slices.DeleteFunc(heads, func(h *head) bool { return !h.more })
			if len(heads) == 0 {
				return
			}
			h := first(heads, func(a, b *head) int { return strings.Compare(a.key, b.key) })
			if h.key != last && !yield(h.key, h.record) {
				return
			}
			last = h.key
			h.key, h.record, h.more = h.next()
		}
	}
}

// Collect makes a page of the records that show accepts. Show returns a record's item
// and the bytes of text in it. The work is bounded, so a page that is short, or even
// empty, may still have a next one.
func Collect[R, T any](records iter.Seq2[string, R], limit int, show func(R) (item T, weight int, ok bool)) Page[T] {
	var page Page[T]
	limit = min(max(cmp.Or(limit, defaultLimit), 1), MaxLimit)
	examined, total, last := 0, 0, ""
	for key, record := range records {
		if len(page.Items) == limit || examined == maxExamined || total > maxWeight {
			page.Next = last
			break
		}
		examined, last = examined+1, key
		if item, weight, ok := show(record); ok {
			page.Items, page.Cursors, total = append(page.Items, item), append(page.Cursors, key), total+weight
		}
	}
	return page
}

// Unexpired returns the range of a list ordered by expiry that lies after the current time.
func Unexpired(tx *state.Tx) state.Range { return state.Range{After: string(tx.Now) + "~"} }
