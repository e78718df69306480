package state_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
)

// The tests run a small model: cards that lie in any number of piles.
type card struct {
	ID    string
	Piles []string
	Seq   int64
}

var (
	cards = state.Table[card]{Name: "cards", Lists: func(c card) (places []state.Place) {
		for _, pile := range c.Piles {
			places = append(places, state.Place{List: pile, Order: state.Order(c.Seq)})
		}
		return places
	}}
	laid = state.Type[card]{Name: "card.laid", Reduce: func(v state.View, e *chain.Event, c card) {
		c.Seq = e.Seq
		cards.Put(v, c.ID, c)
		if e.Body != nil {
			v.Index(search.Doc{Kind: "card", ID: c.ID, Title: e.Body.Title, Text: e.Body.Text, Source: e.Seq, Readers: e.Readers})
		}
	}}
	moved = state.Type[card]{Name: "card.moved", Reduce: func(v state.View, _ *chain.Event, to card) {
		cards.Update(v, to.ID, func(c *card) { c.Piles = to.Piles })
	}}
	burnt = state.Type[card]{Name: "card.burnt", Reduce: func(v state.View, _ *chain.Event, c card) {
		v.Erase(c.Seq)
		cards.Delete(v, c.ID)
	}}
	copied = state.Type[int64]{Name: "card.copied", Reduce: func(v state.View, _ *chain.Event, upTo int64) {
		v.On("copy").Replay("main", upTo)
	}}
	types = []state.Reducer{laid, moved, burnt, copied}
)

func emit[P any](p *st.Process, branch string, event state.Type[P], payload P, about state.About) {
	st.Do(p, func(tx *state.Tx) error { event.Emit(tx.Branch(branch), payload, about); return nil }).OK()
}

// pile returns a list's count and then its cards, such as "2: a b".
func pile(p *st.Process, branch, name string, r state.Range) string {
	return st.Query(p, func(tx *state.Tx) string {
		words := []string{strconv.Itoa(cards.Count(tx.Branch(branch), name)) + ":"}
		for _, c := range cards.List(tx.Branch(branch), name, r) {
			words = append(words, c.ID)
		}
		return strings.Join(words, " ")
	})
}

func found(p *st.Process, branch, words string) (ids []string) {
	find := func(tx *state.Tx, q search.Query) (search.Page, error) { return state.Search(tx, branch, q) }
	for _, hit := range st.Read(p, find, search.Query{Text: words, Limit: 25}).OK().Hits {
		ids = append(ids, hit.ID)
	}
	return ids
}

func TestListsFollowTheirRecords(t *testing.T) {
	p := st.New(t, types).Agent("codex")
	emit(p, "", laid, card{ID: "b", Piles: []string{"left", "left", "right"}}, state.About{})
	emit(p, "", laid, card{ID: "a", Piles: []string{"left"}}, state.About{})
	st.Equal(t, pile(p, "", "left", state.Range{}), "2: b a")
	st.Equal(t, pile(p, "", "left", state.Range{Reverse: true}), "2: a b")

	emit(p, "", moved, card{ID: "b", Piles: []string{"right"}}, state.About{})
	emit(p, "", moved, card{ID: "no-such-card", Piles: []string{"right"}}, state.About{})
	st.Equal(t, pile(p, "", "left", state.Range{}), "1: a")
	st.Equal(t, pile(p, "", "right", state.Range{}), "1: b")

	emit(p, "", burnt, card{ID: "b"}, state.About{})
	st.Equal(t, pile(p, "", "right", state.Range{}), "0:")
}

func TestPagesCoverALongListAndALongLogOnce(t *testing.T) {
	p := st.New(t, types).Agent("codex")
	for i := range 300 {
		emit(p, "", laid, card{ID: fmt.Sprintf("%03d", i), Piles: []string{"all"}}, state.About{})
	}
	var pages []string
	st.Do(p, func(tx *state.Tx) error {
		for r, more := (state.Range{}), true; more; more = r.After != "" {
			var page []card
			page, r.After = state.Page(cards.List(tx.Global(), "all", r), 130)
			pages = append(pages, page[0].ID+"-"+page[len(page)-1].ID)
		}
		last, next := state.Page(cards.All(tx.Global(), state.Range{Reverse: true}), 1)
		st.Equal(t, []string{last[0].ID, next}, []string{"299", "299"})
		return nil
	}).OK()
	st.Equal(t, pages, []string{"000-129", "130-259", "260-299"})

	forward := st.Read(p, state.Log, state.Filter{Limit: 290}).OK()
	backward := st.Read(p, state.Log, state.Filter{Limit: 1000, Newest: true}).OK()
	st.Equal(t, []int64{int64(len(forward)), forward[289].Seq, int64(len(backward)), backward[299].Seq}, []int64{290, 290, 300, 1})
}

func TestADamagedRecordFailsTheRuleThatReadsIt(t *testing.T) {
	p := st.New(t, types).Agent("codex")
	emit(p, "", laid, card{ID: "a"}, state.About{})
	refusal := st.Do(p, func(tx *state.Tx) error {
		state.Table[int]{Name: "cards"}.Get(tx.Global(), "a")
		return nil
	}).Refused("journal-broken")
	st.Equal(t, refusal.Hint, "Run `ledger-mcp rebuild`.")
}

func TestAnEventSaysWhoActedWhereAndAfterWhat(t *testing.T) {
	j := st.New(t, types)
	p := j.Start(state.Actor{Member: "alice", Agent: "codex", Project: "shop"})
	st.Do(p, func(tx *state.Tx) error {
		laid.Emit(tx.Global(), card{ID: "a"}, state.About{})
		laid.Emit(tx.Branch("main"), card{ID: "b"}, state.About{Subject: "b", Title: "Ace", Text: "of spades"})
		return nil
	}).OK()
	first, second := j.Events()[0], j.Events()[1]
	describe := func(e *chain.Event) string {
		return fmt.Sprintf("%d %s %s/%s %s at %s about %q", e.Seq, e.Stream, e.Project, e.Branch, e.Actor(), e.At, e.Correlation)
	}
	st.Equal(t, describe(first), `1 runtime / alice/codex at 2030-01-01T09:00:00.000Z about ""`)
	st.Equal(t, describe(second), `2 branch shop/main alice/codex at 2030-01-01T09:00:00.000Z about "b"`)
	st.Equal(t, string(second.Payload), `{"ID":"b","Piles":[],"Seq":0}`)
	st.Equal(t, []chain.Optional{first.Causation, second.Causation, second.Command}, []chain.Optional{"", chain.Optional(first.ID), first.Command})
	if first.Body != nil || len(second.Body.Salt) != 32 || first.ID == second.ID || !regexp.MustCompile(`^evt-[0-9a-z]{12}$`).MatchString(first.ID) {
		t.Errorf("ids and bodies: %+v, %+v", first, second)
	}
}

func TestWhoMayRead(t *testing.T) {
	for _, c := range []struct {
		actor   state.Actor
		readers []string
		want    bool
	}{
		{state.Actor{Agent: "codex"}, nil, true},
		{state.Actor{Agent: "codex"}, []string{"cursor", "codex"}, true},
		{state.Actor{Agent: "codex"}, []string{"cursor"}, false},
		{state.Actor{Agent: "codex"}, []string{"human"}, false},
		{state.Actor{Person: true}, []string{"cursor"}, true},
		{state.Actor{Member: "bob", Agent: "codex"}, []string{"bob"}, true},
		{state.Actor{Member: "bob", Agent: "codex"}, []string{"bob/codex"}, true},
		{state.Actor{Member: "bob", Agent: "codex"}, []string{"bob/cursor", "codex"}, false},
		{state.Actor{Member: "ann", Admin: true}, []string{"bob"}, false},
		{state.Actor{Member: "ann", Admin: true, AllBodies: true}, []string{"bob"}, true},
	} {
		if got := c.actor.MayRead(c.readers); got != c.want {
			t.Errorf("%+v may read %q: got %v", c.actor, c.readers, got)
		}
	}
}

// shown lists the cards in the log, each with its title if the reader gets that.
func shown(p *st.Process, read func(*state.Tx, state.Filter) ([]*chain.Event, error), bodies bool) (cards []string) {
	for _, e := range st.Read(p, read, state.Filter{Type: "card", Limit: 10, Bodies: bodies}).OK() {
		text := string(e.Correlation)
		if e.Body != nil {
			text += "=" + e.Body.Title
		}
		cards = append(cards, text)
	}
	return cards
}

func TestTheLogShowsBodiesAndTitlesToTheirReadersOnly(t *testing.T) {
	j := st.New(t, types)
	bob := j.Start(state.Actor{Member: "bob", Agent: "codex", Project: "shop"})
	emit(bob, "", laid, card{}, state.About{Subject: "open", Title: "Ace"})
	emit(bob, "", laid, card{}, state.About{Subject: "private", Title: "King", Readers: []string{"bob"}})
	for _, c := range []struct {
		actor state.Actor
		want  []string
	}{
		{bob.Actor, []string{"open=Ace", "private=King"}},
		{state.Actor{Member: "eve", Project: "shop"}, []string{"open=Ace"}},
		{state.Actor{Member: "eve", Project: "blog"}, nil},
		{state.Actor{Member: "ann", Project: "shop", Admin: true}, []string{"open=Ace", "private"}},
		{state.Actor{Member: "ann", Project: "blog", Admin: true}, []string{"open", "private"}},
		{state.Actor{Member: "ann", Project: "blog", Admin: true, AllBodies: true}, []string{"open=Ace", "private=King"}},
	} {
		st.Equal(t, shown(j.Start(c.actor), state.Log, true), c.want)
		st.Equal(t, shown(j.Start(c.actor), state.Titles, false), c.want)
	}
}

func TestOutsideAHubEveryAgentSeesEveryEventButNotEveryBody(t *testing.T) {
	j := st.New(t, types)
	st.Equal(t, st.Read(j.Person(), state.Log, state.Filter{Limit: 1}).Unsettled, true)
	emit(j.Agent("codex"), "", laid, card{ID: "a"}, state.About{Subject: "a", Title: "King", Readers: []string{"human"}})
	st.Equal(t, shown(j.Agent("codex"), state.Log, true), []string{"a"})
	st.Equal(t, shown(j.Person(), state.Log, true), []string{"a=King"})
	st.Equal(t, found(j.Agent("codex"), "", "king"), nil)
	st.Equal(t, found(j.Person(), "", "king"), []string{"a"})
}

func TestSearchKeepsToOneProjectAndOneBranch(t *testing.T) {
	j := st.New(t, types)
	shop, blog := j.Start(state.Actor{Member: "bob", Project: "shop"}), j.Start(state.Actor{Member: "bob", Project: "blog"})
	for _, branch := range []string{"", "main", "other"} {
		emit(shop, branch, laid, card{ID: "on:" + branch}, state.About{Text: "spades"})
	}
	st.Equal(t, found(shop, "main", "spade"), []string{"on:main", "on:"})
	st.Equal(t, found(blog, "main", "spade"), nil)
}

func TestErasingABodyRemovesItFromEveryBranch(t *testing.T) {
	j := st.New(t, types)
	p := j.Agent("codex")
	emit(p, "main", laid, card{ID: "a", Piles: []string{"left"}}, state.About{Title: "Ace", Text: "of spades"})
	emit(p, "main", laid, card{ID: "b", Piles: []string{"left"}}, state.About{})
	emit(p, "", copied, 1, state.About{})
	st.Equal(t, pile(p, "copy", "left", state.Range{}), "1: a")
	st.Equal(t, found(p, "copy", "ace"), []string{"a"})
	body := func(tx *state.Tx) *chain.Body { return tx.Global().Body(1) }
	st.Equal(t, st.Query(p, body), &chain.Body{Title: "Ace", Text: "of spades"})

	emit(p, "main", burnt, card{ID: "a", Seq: 1}, state.About{})
	st.Equal(t, st.Query(p, body), nil)
	st.Equal(t, st.Query(p, func(tx *state.Tx) string { return tx.Global().Title(1) }), "")
	st.Equal(t, found(p, "copy", "ace"), nil)
}

func TestAWaitingCallerLooksAgainAtTheEarliestTimeNamed(t *testing.T) {
	result := st.Do(st.New(t).Agent("codex"), func(tx *state.Tx) error {
		tx.Stale("2030-01-01T11:00:00.000Z")
		tx.Unsettled("2030-01-01T10:00:00.000Z")
		tx.Unsettled("")
		tx.Stale("2030-01-01T12:00:00.000Z")
		return nil
	})
	st.Equal(t, result.Unsettled, true)
	st.Equal(t, result.Recheck, "2030-01-01T10:00:00.000Z")
}

func TestAProcessIsAliveToItselfAndToOthersOnceItAttends(t *testing.T) {
	j := st.New(t)
	p := j.Agent("codex")
	alive := func(tx *state.Tx) bool { return tx.Alive(p.Actor.Session) }
	st.Equal(t, []bool{st.Query(p, alive), st.Query(j.Person(), alive)}, []bool{true, false})
	st.Do(p, func(tx *state.Tx) error {
		st.Equal(t, tx.Attend(), "process-1")
		st.Equal(t, tx.Attended(), true)
		return nil
	}).OK()
	st.Equal(t, st.Query(j.Person(), alive), true)
}

func TestDueYieldsWhatHasExpiredAndSaysWhenToLookAgain(t *testing.T) {
	alarms := state.Table[chain.Time]{Name: "alarms", Lists: func(at chain.Time) []state.Place { return []state.Place{{List: "set", Order: string(at)}} }}
	set := state.Type[chain.Time]{Name: "alarm.set", Reduce: func(v state.View, e *chain.Event, at chain.Time) { alarms.Put(v, e.ID, at) }}
	j := st.New(t, []state.Reducer{set})
	p := j.Agent("codex")
	due := func(tx *state.Tx, limit int) ([]chain.Time, error) {
		return state.First(alarms.Due(tx.Branch("main"), "set"), limit), nil
	}
	st.Equal(t, st.Read(p, due, 5).OK(), nil)
	first, second, third := j.Now().Add(time.Minute), j.Now().Add(time.Hour), j.Now().Add(2*time.Hour)
	for _, at := range []chain.Time{third, first, second} {
		emit(p, "main", set, at, state.About{})
	}
	j.Advance(time.Hour)
	found := st.Read(p, due, 5)
	st.Equal(t, found.OK(), []chain.Time{first, second})
	st.Equal(t, found.Recheck, third)
	st.Equal(t, st.Read(p, due, 1).OK(), []chain.Time{first})
	st.Equal(t, st.Read(p, due, 0).OK(), nil)
}
