package team_test

import (
	"iter"
	"testing"

	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

func TestMergedListsKeepTheirOrderAndRepeatNoKey(t *testing.T) {
	letters := func(keys string) iter.Seq2[string, rune] {
		return func(yield func(string, rune) bool) {
			for _, key := range keys {
				if !yield(string(key), key) {
					return
				}
			}
		}
	}
	for _, c := range []struct {
		reverse          bool
		one, other, want string
	}{{false, "ace", "bcd", "abcd"}, {true, "eca", "dcb", "edcb"}, {false, "", "ab", "ab"}} {
		merged := team.Merge(state.Range{Reverse: c.reverse}, letters(c.one), letters(c.other))
		page := team.Collect(merged, 4, func(r rune) (rune, int, bool) { return r, 1, true })
		if got := string(page.Items); got != c.want {
			t.Errorf("%q and %q give %q, want %q", c.one, c.other, got, c.want)
		}
	}
}
