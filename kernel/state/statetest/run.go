package statetest

import (
	"reflect"
	"strconv"
	"testing"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/roster"
	"ledger-mcp/kernel/state"
)

// Result is the outcome of one run of a rule. After an error only Err is set.
type Result[R any] struct {
	Value R
	Err   error
	// Emitted lists the types of the events that the rule stored, in order.
	Emitted []string
	// Unsettled and Recheck are what the rule told a waiting caller; see [state.Tx.Outlook].
	Unsettled bool
	Recheck   chain.Time

	t testing.TB
}

// OK returns the rule's value, and stops the test if the rule failed.
func (r Result[R]) OK() R {
	r.t.Helper()
	if r.Err != nil {
		r.t.Fatalf("the rule failed with %s: %v", fault.From(r.Err).Code, r.Err)
	}
	return r.Value
}

// Refused returns the rule's refusal, and stops the test unless it has the given code.
func (r Result[R]) Refused(code string) fault.Error {
	r.t.Helper()
	if r.Err == nil {
		r.t.Fatalf("the rule returned %+v, want the refusal %s", r.Value, code)
	}
	refusal := fault.From(r.Err)
	if refusal.Code != code {
		r.t.Fatalf("the rule failed with %s, want %s: %v", refusal.Code, code, r.Err)
	}
	return *refusal
}

// Write runs a rule in a transaction, and stores all that it emits or, if it fails, nothing.
func Write[C, R any](p *Process, rule func(*state.Tx, C) (R, error), command C) Result[R] {
	return run(p, true, rule, command)
}

// Read runs a rule in a transaction that fails if the rule emits an event.
func Read[C, R any](p *Process, rule func(*state.Tx, C) (R, error), command C) Result[R] {
	return run(p, false, rule, command)
}

// Do is [Write] for code that takes no command and returns no value.
func Do(p *Process, work func(*state.Tx) error) Result[struct{}] {
	return Write(p, func(tx *state.Tx, none struct{}) (struct{}, error) { return none, work(tx) }, struct{}{})
}

// Query is [Read] for code that cannot be refused. It returns that code's value.
func Query[R any](p *Process, read func(*state.Tx) R) R {
	p.journal.t.Helper()
	return Read(p, func(tx *state.Tx, _ struct{}) (R, error) { return read(tx), nil }, struct{}{}).OK()
}

func run[C, R any](p *Process, write bool, rule func(*state.Tx, C) (R, error), command C) Result[R] {
	j := p.journal
	j.runs++
	s, first := j.begin(write), len(j.events)
	tx := state.Begin(s, p.Actor, j.now, "run "+strconv.Itoa(j.runs)+":")
	value, err := rule(tx, command)
	last := len(j.events)
	if err == nil && tx.Last() != nil {
		roster.Enroll(tx)
	}
	if s.err != nil {
		err = s.err
	}
	if err != nil {
		s.rollBack()
		return Result[R]{Err: err, t: j.t}
	}
	result := Result[R]{Value: value, t: j.t}
	result.Unsettled, result.Recheck = tx.Outlook()
	for _, e := range j.events[first:last] {
		result.Emitted = append(result.Emitted, e.Type)
	}
	return result
}

// Equal fails the test unless got and want are deeply equal.
func Equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %#v\nwant %#v", got, want)
	}
}
