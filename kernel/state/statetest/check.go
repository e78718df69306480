package statetest

import (
	"fmt"
	"maps"
	"slices"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/state"
)

// Check verifies the chain and replays it into empty tables. It returns an
// error that names the first row in which those differ from the live ones.
// [New] arranges for it to run when the test ends.
func (j *Journal) Check() error {
	replay := &store{tables: newTables(), journal: j, write: true, replaying: true}
	var head chain.Head
	events := j.Events()
	for _, e := range events {
		var err error
		if head, err = chain.Verify(head, e); err != nil {
			return err
		}
		replay.Apply(state.Scope{Project: string(e.Project), Branch: string(e.Branch)}, e)
	}
	if replay.err != nil {
		return replay.err
	}
	for _, e := range events {
		if e.BodyDigest != "" && e.Body == nil && !state.Erased(replay, e.Seq) {
			return fmt.Errorf("the body of event %d is gone, and no event erased it", e.Seq)
		}
	}
	live, replayed := j.tables.rows(), replay.rows()
	names := slices.AppendSeq(slices.Collect(maps.Keys(live)), maps.Keys(replayed))
	slices.Sort(names)
	for _, name := range names {
		if live[name] != replayed[name] {
			return fmt.Errorf("%s is %q, but after a replay it is %q", name, live[name], replayed[name])
		}
	}
	return nil
}

// rows returns every value and every document as text, under a name that says where it is.
func (t tables) rows() map[string]string {
	rows := map[string]string{}
	for b, values := range t.buckets {
		for key, value := range values {
			rows[fmt.Sprintf("key %q of %s in %+v", key, b.name, b.Scope)] = value
		}
	}
	for position, d := range t.docs {
		rows[fmt.Sprintf("search entry %d of event %d", position&(1<<docBits-1), position>>docBits)] = fmt.Sprintf("%+v", d)
	}
	return rows
}
