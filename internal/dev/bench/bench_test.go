package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/tools"
)

func output(t *testing.T, o options) string {
	t.Helper()
	var out strings.Builder
	if err := run(t.Context(), o, &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEveryRowGivesAFigure(t *testing.T) {
	if !rig.InCI() {
		t.Skip("running every row of the benchmark is slow; set CI=true to do it")
	}
	for _, f := range families {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			o := options{pattern: regexp.MustCompile("^" + f.name + ":"), quick: true, binary: rig.Binary(t)}
			table := output(t, o)
			o.list = true
			for work := range strings.SplitSeq(strings.TrimSpace(output(t, o)), "\n") {
				if !regexp.MustCompile(`\| ` + regexp.QuoteMeta(work) + ` \| (-?\d|[ |]+skipped: )`).MatchString(table) {
					t.Errorf("no figure for %q in:\n%s", work, table)
				}
			}
		})
	}
}

func TestEveryToolIsTimed(t *testing.T) {
	for _, tool := range tools.All() {
		if !slices.ContainsFunc(verbs, func(v verb) bool { return v.tool == tool.Name }) {
			t.Errorf("%s has no step in verbs.go", tool.Name)
		}
	}
}

func TestRefusalHasNoFigure(t *testing.T) {
	var out strings.Builder
	s := &scene{options: options{pattern: regexp.MustCompile(""), binary: rig.Binary(t)}, ctx: t.Context(), out: &out, scratch: t.TempDir()}
	defer s.unwind(0)
	s.row("to nobody", ms, bound(1000), func() score {
		c := s.serve(rig.New(s), "ana")
		return s.race(1, timed("", func() reply { return c.call("message_send", rig.Args{"to": "nobody", "text": "hello"}) }), side{})
	})
	rig.Contains(t, out.String(), "to nobody |  |  |  |  | **failed** |")
	if len(s.failures) != 1 || !strings.Contains(s.failures[0].Error(), "unknown-recipient") {
		t.Errorf("the failures are %v", s.failures)
	}
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		score score
		unit  unit
		goal  goal
		want  string
	}{
		{score{10e6, 40e6, "cw"}, ms, better(3.5), "10 ms|cw: 40 ms|4.00x better|3.5x better|met"},
		{score{10e6, 30e6, "cw"}, ms, better(3.5), "10 ms|cw: 30 ms|3.00x better|3.5x better|**missed**"},
		{score{ours: 10e6}, ms, better(3.5), "10 ms|||3.5x better|no peer"},
		{score{3e6, 2e6, "1,000"}, ms, within(2), "3 ms|1,000: 2 ms|1.50x worse|within 2x|met"},
		{score{5e6, 2e6, "1,000"}, ms, within(2), "5 ms|1,000: 2 ms|2.50x worse|within 2x|**missed**"},
		{score{ours: 21_000}, kb, bound(20), "21 KB|||at most 20 KB|**missed**"},
		{score{1200, 100, "talk"}, perSecond, bound(500), "1,200 a second|talk: 100 a second|12.00x better|at least 500 a second|met"},
		{score{ours: 499}, perSecond, bound(500), "499 a second|||at least 500 a second|**missed**"},
	} {
		if got := strings.Join(c.score.cells(c.unit, c.goal), "|"); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
