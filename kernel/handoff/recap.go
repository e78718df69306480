package handoff

import (
	"reflect"

	"ledger-mcp/kernel/state"
)

// A recap is a draft that the product writes for an agent that cannot. An agent
// has at most one that is unsent for each work tree.

func recapList(agent, tree string) string { return "recap/" + agent + "/" + tree }

// Recap is [Compose] for a recap of the work tree c.Tree, which replaces the one that
// waits. If nothing has changed, the approval that the person may be reading stays.
func Recap(tx *state.Tx, c Composition) (string, error) {
	for _, d := range drafts.List(tx.Global(), recapList(tx.Actor.Agent, c.Tree), state.Range{Reverse: true}) {
		if d.at(tx).Status == Expired {
			continue
		}
		c.ID, c.CreatedAt, c.ExpiresAt = d.ID, tx.Now, tx.Now.Add(defaultLifetime)
		if old, err := Parse(d.body(tx), d.Digest); err == nil && reflect.DeepEqual(old.Content, c.Content) && reflect.DeepEqual(old.Work, c.Work) {
			c.CreatedAt, c.ExpiresAt = old.CreatedAt, old.ExpiresAt
		}
		break
	}
	return Compose(tx, c)
}
