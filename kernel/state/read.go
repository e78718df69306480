package state

import (
	"iter"
	"slices"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/search"
)

// Walk yields every event that f selects, reading them in batches.
func Walk(store Store, f Filter) iter.Seq[*chain.Event] {
	if f.Limit <= 0 || f.Limit > 128 {
		f.Limit = 128
	}
	return func(yield func(*chain.Event) bool) {
		for {
			batch := store.Events(f)
			for _, e := range batch {
				if !yield(e) {
					return
				}
				if f.Newest {
					f.Before = e.Seq
				} else {
					f.After = e.Seq
				}
			}
			if len(batch) < f.Limit {
				return
			}
		}
	}
}

// Log returns up to f.Limit of the events that f selects, as the actor may see
// them. A body that is not for the actor is left out, and on a hub so is its
// event, except for admins. With no event to return, the result is unsettled.
func Log(tx *Tx, f Filter) ([]*chain.Event, error) {
	const maxText = 8 << 20
	var events []*chain.Event
	actor, text := tx.Actor, 0
	for e := range Walk(tx.store, f) {
		if !actor.mayReadBody(e) {
			if actor.Member != "" && !actor.Admin {
				continue
			}
			e.Body = nil
		}
		if e.Body != nil {
			text += len(e.Body.Text)
		}
		events = append(events, e)
		if len(events) >= min(f.Limit, 1000) || text > maxText {
			break
		}
	}
	if len(events) == 0 {
		tx.Unsettled("")
	}
	return events, nil
}

// Titles is [Log] with only the title of each body, since a text may be a whole diff.
// A body that has no title, as a message's, comes with its text.
func Titles(tx *Tx, f Filter) ([]*chain.Event, error) {
	events, err := Log(tx, f)
	for _, e := range events {
		if e.BodyDigest != "" && tx.Actor.mayReadBody(e) {
			e.Body = &chain.Body{Title: tx.Global().Title(e.Seq)}
			if e.Body.Title == "" {
				e.Body = tx.Global().Body(e.Seq)
			}
		}
	}
	return events, err
}

// mayReadBody adds to [Actor.MayRead] that a project's texts stay in that project.
func (a Actor) mayReadBody(e *chain.Event) bool {
	inProject := e.Project == "" || string(e.Project) == a.Project
	return a.AllBodies || inProject && a.MayRead(e.Readers)
}

// Search finds the documents that the actor may read in the hub's tables, the
// project's and those of one branch. It ranks only what it has filtered.
func Search(tx *Tx, branch string, q search.Query) (search.Page, error) {
	var tags []string
	for _, s := range slices.Compact([]Scope{{}, tx.Project().Scope, tx.Branch(branch).Scope}) {
		tags = append(append(tags, audience(s, nil)...), audience(s, tx.Actor.readers())...)
	}
	return search.Run(q, tags, tx.store.Match)
}

// audience returns the tags of a document that readers may find in s. It is
// [Actor.MayRead] in a form that the index can apply.
func audience(s Scope, readers []string) []string {
	if len(readers) == 0 {
		readers = []string{""}
	}
	tags := make([]string, len(readers))
	for i, reader := range readers {
		tags[i] = search.Tag("reader", s.Project, s.Branch, reader)
	}
	return tags
}
