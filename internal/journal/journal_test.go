package journal_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/journal"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
)

// The suite runs a small model of its own on each engine: cards that lie in piles.

type card struct {
	ID, Pile string
	Seq      int64
}

var (
	cards = state.Table[card]{Name: "cards", Lists: func(c card) []state.Place {
		return []state.Place{{List: c.Pile, Order: state.Order(c.Seq)}}
	}}
	laid = state.Type[card]{Name: "card.laid", Reduce: func(v state.View, e *chain.Event, c card) {
		c.Seq = e.Seq
		if cards.Put(v, c.ID, c); e.Body != nil {
			v.Index(search.Doc{Kind: "card", ID: c.ID, From: e.Actor(), Text: e.Body.Text, Source: e.Seq, At: e.At, Readers: e.Readers})
		}
	}}
	burnt = state.Type[card]{Name: "card.burnt", Reduce: func(v state.View, _ *chain.Event, c card) {
		v.Erase(c.Seq)
		cards.Delete(v, c.ID)
	}}
	types = []state.Reducer{laid, burnt}
)

func write(j *journal.Journal, rule func(*state.Tx) error) error {
	_, err := journal.Op[int, int]{Writes: true, Rule: func(tx *state.Tx, _ int) (int, error) { return 0, rule(tx) }}.
		Run(context.Background(), j, journal.Request{Actor: state.Actor{Agent: "codex"}}, 0)
	return err
}

func read[R any](t *testing.T, j *journal.Journal, agent string, wait time.Duration, rule func(*state.Tx) R) R {
	result, err := journal.Op[int, R]{Rule: func(tx *state.Tx, _ int) (R, error) { return rule(tx), nil }}.
		Run(t.Context(), j, journal.Request{Actor: state.Actor{Agent: agent}, Wait: wait}, 0)
	if err != nil {
		t.Error(err)
	}
	return result
}

func lay(t *testing.T, j *journal.Journal, c card, about state.About) {
	if err := write(j, func(tx *state.Tx) error { laid.Emit(tx.Global(), c, about); return nil }); err != nil {
		t.Error(err)
	}
}

func find(t *testing.T, j *journal.Journal, agent, words string) (ids []string) {
	for _, hit := range read(t, j, agent, 0, func(tx *state.Tx) []search.Hit {
		page, _ := state.Search(tx, "", search.Query{Text: words, Limit: 10})
		return page.Hits
	}) {
		ids = append(ids, hit.ID)
	}
	return ids
}

// engines gives a test two handles on one journal, as two processes would have.
func engines(t *testing.T, test func(t *testing.T, a, b *journal.Journal, dir string)) {
	rig.Engines(t, func(t *testing.T, flags ...string) {
		dir := t.TempDir()
		open := func() *journal.Journal {
			j, err := journal.Open(dir, types), error(nil)
			if len(flags) > 0 {
				j, err = journal.OpenPostgres(flags[1], types)
			}
			rig.Must(t, err)
			t.Cleanup(func() { _ = j.Close() })
			return j
		}
		a, b := open(), open()
		test(t, a, b, dir)
		_, err := b.Check(t.Context())
		rig.Must(t, err)
	})
}

func TestListsEqualAModel(t *testing.T) {
	engines(t, func(t *testing.T, a, b *journal.Journal, _ string) {
		random, piles := rand.New(rand.NewPCG(3, 4)), []string{"a", "B", "é"}
		var model []card
		for range 300 {
			c := card{ID: fmt.Sprint(random.IntN(120)), Pile: piles[random.IntN(3)]}
			lay(t, a, c, state.About{Text: "card \x00" + c.ID})
			model = append(slices.DeleteFunc(model, func(old card) bool { return old.ID == c.ID }), c)
		}
		agree := func() {
			for _, pile := range piles {
				var want, got []string
				for _, c := range slices.Backward(model) {
					if c.Pile == pile {
						want = append(want, c.ID)
					}
				}
				count := read(t, b, "codex", 0, func(tx *state.Tx) int {
					for _, c := range cards.List(tx.Global(), pile, state.Range{Reverse: true}) {
						got = append(got, c.ID)
					}
					return cards.Count(tx.Global(), pile)
				})
				if !slices.Equal(got, want) || count != len(want) {
					t.Fatalf("pile %s is %v (%d), want %v", pile, got, count, want)
				}
			}
		}
		agree()
		_, err := a.Rebuild(t.Context())
		rig.Must(t, err)
		agree()
	})
}

func TestARefusalWritesNothing(t *testing.T) {
	engines(t, func(t *testing.T, a, _ *journal.Journal, _ string) {
		refusal := errors.New("no")
		if err := write(a, func(tx *state.Tx) error { laid.Emit(tx.Global(), card{ID: "x"}, state.About{}); return refusal }); !errors.Is(err, refusal) {
			t.Fatal(err)
		}
		_, err := journal.Op[int, int]{Rule: func(tx *state.Tx, _ int) (int, error) {
			laid.Emit(tx.Global(), card{ID: "x"}, state.About{})
			return 0, nil
		}}.Run(t.Context(), a, journal.Request{}, 0)
		if !fault.Is(err, journal.Unavailable) {
			t.Fatalf("a reader wrote: %v", err)
		}
		if head := read(t, a, "codex", 0, (*state.Tx).Head); head.Seq != 0 {
			t.Fatal(head)
		}
	})
}

func TestWritersTakeTurns(t *testing.T) {
	engines(t, func(t *testing.T, a, b *journal.Journal, _ string) {
		var wins atomic.Int32
		var wg sync.WaitGroup
		for _, j := range []*journal.Journal{a, b, a, b} {
			wg.Go(func() {
				for i := range 50 {
					if err := write(j, func(tx *state.Tx) error {
						if _, taken := cards.Get(tx.Global(), fmt.Sprint(i)); !taken {
							laid.Emit(tx.Global(), card{ID: fmt.Sprint(i)}, state.About{})
							wins.Add(1)
						}
						return nil
					}); err != nil {
						t.Error(err)
					}
				}
			})
		}
		if wg.Wait(); wins.Load() != 50 {
			t.Fatalf("%d winners of 50 cards", wins.Load())
		}
	})
}

func TestNoWakeUpIsLost(t *testing.T) {
	engines(t, func(t *testing.T, a, b *journal.Journal, _ string) {
		for i := range 100 {
			pile, done := fmt.Sprint(i), make(chan struct{})
			go func() { lay(t, a, card{ID: pile, Pile: pile}, state.About{}); close(done) }()
			// A lost wake-up waits for longer than the test may run.
			if !read(t, b, "codex", time.Hour, func(tx *state.Tx) bool {
				for range cards.List(tx.Global(), pile, state.Range{}) {
					return true
				}
				tx.Unsettled("")
				return false
			}) {
				t.Fatal("the wait ended with nothing")
			}
			<-done
		}
	})
}

func TestErasureAndReaders(t *testing.T) {
	engines(t, func(t *testing.T, a, b *journal.Journal, dir string) {
		lay(t, a, card{ID: "private"}, state.About{Text: "shared zyxwvut " + strings.Repeat("zyxwvut ", 3000), Readers: []string{"cursor"}})
		lay(t, a, card{ID: "public"}, state.About{Text: "shared draft"})
		lay(t, a, card{ID: "public"}, state.About{Text: "shared words"})
		if got := fmt.Sprint(find(t, b, "cursor", "shared"), find(t, b, "gemini", "shared"), find(t, b, "gemini", "zyxwvut"), find(t, b, "gemini", "draft")); got != "[public private] [public] [] []" {
			t.Fatal(got)
		}
		events := read(t, b, "gemini", 0, func(tx *state.Tx) []*chain.Event {
			events, _ := state.Log(tx, state.Filter{Type: "card", Bodies: true, Limit: 5})
			return events
		})
		if len(events) != 3 || events[0].Body != nil || events[1].Body == nil {
			t.Fatalf("the log shows %+v", events)
		}
		rig.Must(t, write(a, func(tx *state.Tx) error {
			burnt.Emit(tx.Global(), card{ID: "private", Seq: 1}, state.About{})
			return nil
		}))
		if got := find(t, b, "cursor", "zyxwvut"); got != nil || read(t, b, "cursor", 0, func(tx *state.Tx) *chain.Body { return tx.Global().Body(1) }) != nil {
			t.Fatal("the text can still be read", got)
		}
		rig.Absent(t, dir, "yxwvut")
	})
}

func TestUnknownEventsAreKept(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	later := state.Type[string]{Name: "future.thing"}
	newer, older := journal.Open(dir, []state.Reducer{later}), journal.Open(dir, types)
	defer newer.Close()
	defer older.Close()
	rig.Must(t, write(newer, func(tx *state.Tx) error { later.Emit(tx.Global(), "x", state.About{}); return nil }))
	lay(t, older, card{ID: "1"}, state.About{})
	_, err := older.Rebuild(t.Context())
	rig.Must(t, err)
	if head, err := older.Check(t.Context()); err != nil || head.Seq != 2 {
		t.Fatal(head, err)
	}
}
