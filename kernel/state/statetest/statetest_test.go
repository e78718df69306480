package statetest_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"ledger-mcp/internal/journal"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/roster"
	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/state/statetest"
)

// The tests run a small model: cards that lie in piles, and can be found by their text.
type card struct {
	ID, Pile string
	Seq      int64
	Wordings []int64 // every event that laid it
}

var (
	cards = state.Table[card]{Name: "cards", Lists: func(c card) []state.Place {
		return []state.Place{{List: c.Pile, Order: state.Order(c.Seq)}}
	}}
	laid = state.Type[card]{Name: "card.laid", Reduce: func(v state.View, e *chain.Event, c card) {
		old, _ := cards.Get(v, c.ID)
		c.Seq, c.Wordings = e.Seq, append(old.Wordings, e.Seq)
		cards.Put(v, c.ID, c)
		if e.Body != nil {
			v.Index(search.Doc{
				Kind: "card", ID: c.ID, From: e.Actor(), Title: e.Body.Title, Text: e.Body.Text,
				Source: e.Seq, Readers: e.Readers, Erasable: true,
			})
		}
	}}
	burnt = state.Type[card]{Name: "card.burnt", Reduce: func(v state.View, _ *chain.Event, c card) {
		for _, seq := range c.Wordings {
			v.Erase(seq)
		}
		cards.Delete(v, c.ID)
	}}
	types = []state.Reducer{laid, burnt}

	errChangedMind = errors.New("changed my mind")
)

// move is one random transaction.
type move struct {
	Card       card
	Branch     string
	About      state.About
	Burn, Fail bool
}

func play(tx *state.Tx, m move) (int64, error) {
	v := tx.Branch(m.Branch)
	if old, found := cards.Get(v, m.Card.ID); found && m.Burn {
		burnt.Emit(v, old, state.About{Subject: old.ID})
	} else {
		laid.Emit(v, m.Card, m.About)
	}
	if m.Fail {
		return 0, errChangedMind
	}
	return tx.Head().Seq, nil
}

// observe prints all that a rule can read, less the ids and times, which differ between journals.
func observe(tx *state.Tx, m move) (string, error) {
	var out strings.Builder
	v := tx.Branch(m.Branch)
	for _, r := range []state.Range{{}, {Reverse: true}, {After: state.Order(30)}, {After: state.Order(30), Reverse: true}} {
		page, next := state.Page(cards.List(v, m.Card.Pile, r), 3)
		fmt.Fprintln(&out, page, next, cards.Count(v, m.Card.Pile))
	}
	for _, c := range cards.All(v, state.Range{}) {
		fmt.Fprintln(&out, c, v.Body(c.Seq), v.Title(c.Seq))
	}
	for _, f := range []state.Filter{
		{Type: "card", Newest: true, Bodies: true}, {Type: "card.burnt"}, {Type: "car"}, {Agent: "ann", After: 10, Before: 40},
		{Member: "alice"}, {Member: "alice", Agent: "bea"}, {Project: "p"}, {Branch: "b", Bodies: true}, {Correlation: m.Card.ID},
	} {
		f.Limit = 8
		events, _ := state.Log(tx, f)
		for _, e := range events {
			fmt.Fprint(&out, e.Seq, e.Type, e.Actor(), e.Readers, e.Body != nil, " ")
		}
		fmt.Fprintln(&out)
	}
	for _, words := range []string{"", "red", "red blue"} {
		page, err := state.Search(tx, m.Branch, search.Query{Text: words, Limit: 4})
		fmt.Fprintln(&out, page, err)
	}
	fmt.Fprintln(&out, roster.Listed(tx, "ann"), v.Body(0), v.Body(9999))
	return out.String(), nil
}

func TestItAgreesWithTheRealJournal(t *testing.T) {
	fake := statetest.New(t, types)
	sqlite := journal.Open(t.TempDir(), append(roster.Events(), types...))
	defer sqlite.Close()
	processes := []*statetest.Process{
		fake.Agent("ann"), fake.Agent("bea"), fake.Person(), fake.Start(state.Actor{Member: "alice", Agent: "bea", Project: "p"}),
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for i := range 80 {
		p, id := processes[random.IntN(len(processes))], pick("a", "b", "c", "d", "e", "f")
		m := move{
			Card: card{ID: id, Pile: pick("left", "right")}, Branch: pick("", "b"), Burn: random.IntN(3) == 0, Fail: random.IntN(5) == 0,
			About: state.About{
				Subject: id, Title: pick("", "red", "red blue"), Text: pick("", "blue", "red green"), Readers: strings.Fields(pick("", "", "ann")),
			},
		}
		request := journal.Request{Actor: p.Actor}
		seq, err := journal.Op[move, int64]{Rule: play, Writes: true}.Run(t.Context(), sqlite, request, m)
		if got := statetest.Write(p, play, m); got.Value != seq || !errors.Is(got.Err, err) {
			t.Fatalf("move %d gave %d, %v; the real journal gave %d, %v", i, got.Value, got.Err, seq, err)
		}
		want, err := journal.Op[move, string]{Rule: observe}.Run(t.Context(), sqlite, request, m)
		if got := statetest.Read(p, observe, m).OK(); got != want || err != nil {
			t.Fatalf("after move %d:\n%s\nthe real journal has (%v):\n%s", i, got, err, want)
		}
	}
}

func TestATransactionThatFailsStoresNothing(t *testing.T) {
	j := statetest.New(t, types)
	codex := j.Agent("codex")
	lay := move{Card: card{ID: "a"}, About: state.About{Text: "red"}}
	statetest.Equal(t, statetest.Write(codex, play, lay).Emitted, []string{"card.laid"})
	before := statetest.Read(codex, observe, lay).OK()

	burn := move{Card: card{ID: "a"}, Burn: true, Fail: true}
	statetest.Equal(t, statetest.Write(codex, play, burn).Err, errChangedMind)
	statetest.Equal(t, statetest.Read(codex, play, lay).Refused("io-error").Message, "a rule that only reads tried to write")
	unknown := statetest.Do(codex, func(tx *state.Tx) error {
		state.Type[card]{Name: "card.lost"}.Emit(tx.Global(), card{}, state.About{})
		if _, found := cards.Get(tx.Global(), "a"); found {
			t.Error("a failed transaction still reads")
		}
		return nil
	})
	statetest.Equal(t, unknown.Refused("io-error").Message, "the event type card.lost is not registered")
	statetest.Equal(t, statetest.Read(codex, observe, lay).OK(), before)
}

func TestASessionIsAliveFromAttendingUntilItsProcessExits(t *testing.T) {
	j := statetest.New(t)
	first, second := j.Agent("codex"), j.Agent("codex")
	alive := func(tx *state.Tx) bool { return tx.Alive(first.Actor.Session) }
	statetest.Equal(t, statetest.Query(second, alive), false)
	statetest.Do(first, func(tx *state.Tx) error { tx.Attend(); return nil }).OK()
	statetest.Equal(t, statetest.Query(second, alive), true)
	first.Exit()
	statetest.Equal(t, statetest.Query(second, alive), false)
}

func TestTheClockMovesOnlyWhenTold(t *testing.T) {
	j := statetest.New(t)
	now := func(tx *state.Tx) chain.Time { return tx.Now }
	statetest.Equal(t, statetest.Query(j.Person(), now), "2030-01-01T09:00:00.000Z")
	j.Advance(90 * time.Minute)
	statetest.Equal(t, statetest.Query(j.Person(), now), "2030-01-01T10:30:00.000Z")
	statetest.Equal(t, j.Now(), "2030-01-01T10:30:00.000Z")
}

// recorder keeps what a journal reports when its test ends.
type recorder struct {
	testing.TB
	cleanup func()
	failure string
}

func (r *recorder) Cleanup(f func())                  { r.cleanup = f }
func (r *recorder) Errorf(format string, args ...any) { r.failure = fmt.Sprintf(format, args...) }

func TestAReplayCatchesARuleThatWritesWithoutAnEvent(t *testing.T) {
	for want, cheat := range map[string]func(state.View){
		`key "a" of cards `:           func(v state.View) { cards.Update(v, "a", func(c *card) { c.ID = "z" }) },
		"search entry 0 of event 1":   func(v state.View) { v.Unindex("card", "a") },
		"the body of event 1 is gone": func(v state.View) { v.Erase(1) },
	} {
		r := &recorder{TB: t}
		codex := statetest.New(r, types).Agent("codex")
		statetest.Write(codex, play, move{Card: card{ID: "a"}, About: state.About{Text: "red"}}).OK()
		statetest.Do(codex, func(tx *state.Tx) error { cheat(tx.Global()); return nil }).OK()
		r.cleanup()
		if !strings.Contains(r.failure, want) {
			t.Errorf("reported %q, want %q", r.failure, want)
		}
	}
}
