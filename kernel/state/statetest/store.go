package statetest

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/state"
)

// tables is all that reducers write.
type tables struct {
	buckets map[bucket]map[string]string
	docs    map[int64]document // by position
}

type bucket struct {
	state.Scope
	name string
}

func newTables() tables {
	return tables{buckets: map[bucket]map[string]string{}, docs: map[int64]document{}}
}

// store is one transaction. It changes the journal in place, and notes how to
// undo each change. After its first error it reads nothing and writes nothing.
type store struct {
	tables
	journal   *Journal
	write     bool
	replaying bool // the tables are a check's own, and the log must not change
	undo      []func()
	err       error
}

var _ state.Store = (*store)(nil)

func (j *Journal) begin(write bool) *store { return &store{tables: j.tables, journal: j, write: write} }

func (s *store) rollBack() {
	for _, undo := range slices.Backward(s.undo) {
		undo()
	}
}

func (s *store) Fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// writable reports whether a change may go ahead, and fails a read-only transaction.
func (s *store) writable() bool {
	if !s.write {
		s.Fail(errors.New("a rule that only reads tried to write"))
	}
	return s.err == nil
}

// put sets m[key], or with keep false deletes it, in a way that can be rolled back.
func put[K comparable, V any](s *store, m map[K]V, key K, value V, keep bool) {
	if !s.writable() {
		return
	}
	assign := func(value V, keep bool) {
		if keep {
			m[key] = value
		} else {
			delete(m, key)
		}
	}
	old, had := m[key]
	s.undo = append(s.undo, func() { assign(old, had) })
	assign(value, keep)
}

func (s *store) Get(scope state.Scope, name, key string) string {
	if s.err != nil {
		return ""
	}
	return s.buckets[bucket{scope, name}][key]
}

func (s *store) Set(scope state.Scope, name, key, value string) {
	b := bucket{scope, name}
	if s.buckets[b] == nil {
		s.buckets[b] = map[string]string{}
	}
	put(s, s.buckets[b], key, value, value != "")
}

func (s *store) Scan(scope state.Scope, name string, r state.Range, limit int) []state.Row {
	values := s.buckets[bucket{scope, name}]
	keys := slices.Sorted(maps.Keys(values))
	if r.Reverse {
		slices.Reverse(keys)
	}
	var rows []state.Row
	for _, key := range keys {
		inRange := key > r.After
		if r.Reverse {
			inRange = r.After == "" || key < r.After
		}
		if inRange && len(rows) < limit && s.err == nil {
			rows = append(rows, state.Row{Key: key, Value: values[key]})
		}
	}
	return rows
}

func (s *store) Head() chain.Head {
	events := s.journal.events
	if len(events) == 0 {
		return chain.Head{}
	}
	last := events[len(events)-1]
	return chain.Head{Seq: last.Seq, Hash: last.Hash}
}

func (s *store) Append(e *chain.Event) {
	_, err := chain.Link(s.Head(), e)
	s.Fail(err)
	if !s.writable() {
		return
	}
	j, length := s.journal, len(s.journal.events)
	j.events = append(j.events, *clone(*e, true))
	s.undo = append(s.undo, func() { j.events = j.events[:length] })
}

// Apply refuses a new event of an unknown type, and skips an old one.
func (s *store) Apply(scope state.Scope, e *chain.Event) {
	reducer, known := s.journal.reducers[e.Type]
	switch {
	case known && s.err == nil:
		reducer.Apply(s, scope, e)
	case !known && !s.replaying && e.Seq == s.Head().Seq:
		s.Fail(errors.New("the event type " + e.Type + " is not registered"))
	}
}

func (s *store) Events(f state.Filter) []*chain.Event {
	order := slices.All(s.journal.events)
	if f.Newest {
		order = slices.Backward(s.journal.events)
	}
	var events []*chain.Event
	for _, e := range order {
		if len(events) < f.Limit && s.err == nil && selects(f, &e) {
			events = append(events, clone(e, f.Bodies))
		}
	}
	return events
}

func selects(f state.Filter, e *chain.Event) bool {
	is := func(want string, got chain.Optional) bool { return want == "" || want == string(got) }
	// An agent's name without a member's means an agent outside any hub.
	byActor := f.Member == "" && f.Agent == "" || f.Member == string(e.Member) && (f.Agent == "" || f.Agent == e.Agent)
	return e.Seq > f.After && (f.Before == 0 || e.Seq < f.Before) && e.At >= f.Since &&
		(f.Type == "" || e.Type == f.Type || strings.HasPrefix(e.Type, f.Type+".")) &&
		byActor && is(f.Project, e.Project) && is(f.Branch, e.Branch) &&
		(is(f.Correlation, e.Correlation) || slices.Contains([]string{e.ID, string(e.Command), string(e.Session)}, f.Correlation))
}

// clone copies an event, so that no rule can change the log through a pointer.
func clone(e chain.Event, withBody bool) *chain.Event {
	e.Readers, e.Payload = slices.Clone(e.Readers), slices.Clone(e.Payload)
	if withBody && e.Body != nil {
		e.Body = new(*e.Body)
	} else {
		e.Body = nil
	}
	return &e
}

func (s *store) Body(seq int64, whole bool) *chain.Body {
	events := s.journal.events
	if s.err != nil || seq < 1 || seq > int64(len(events)) || events[seq-1].Body == nil {
		return nil
	}
	body := &chain.Body{Title: events[seq-1].Body.Title}
	if whole {
		body.Text = events[seq-1].Body.Text
	}
	return body
}

func (s *store) Erase(seq int64) {
	for position := range s.docs {
		if position>>docBits == seq {
			put(s, s.docs, position, document{}, false)
		}
	}
	if !s.writable() || s.replaying || s.Body(seq, false) == nil {
		return
	}
	j, body := s.journal, s.journal.events[seq-1].Body
	j.events[seq-1].Body = nil
	s.undo = append(s.undo, func() { j.events[seq-1].Body = body })
}

// Attend is not rolled back: a process lives on after a refusal.
func (s *store) Attend(session string) {
	if s.writable() {
		s.journal.alive[session] = true
	}
}

func (s *store) Alive(session string) bool { return s.journal.alive[session] }

func (s *store) Watch(session string) {
	if s.writable() {
		s.journal.ended[session] = ""
	}
}

func (s *store) Ended(session string) chain.Time { return s.journal.ended[session] }
