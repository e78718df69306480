package talk

import (
	"strings"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

// inbox returns an agent's inbox. Each has its own table, so that a waiting call wakes
// only for its own messages.
func inbox(owner string) state.Table[bool] { return state.Table[bool]{Name: "inbox/" + owner} }

func countUnread(v state.View, counter string, change int) {
	n, _ := unread.Get(v, counter)
	unread.Put(v, counter, n+change)
}

// sentBy names the count of one sender's messages in a client's shared inbox.
func sentBy(client, sender string) string { return agent.Every(client) + sender }

// setUnread puts r in a recipient's inbox, or takes it out. It is for reducers.
func (r record) setUnread(v state.View, recipient string, isUnread bool) {
	if r.Shared {
		recipient = agent.Every(r.To)
	}
	change := +1
	if isUnread {
		inbox(recipient).Put(v, state.Order(r.Seq), true)
	} else {
		inbox(recipient).Delete(v, state.Order(r.Seq))
		change = -1
	}
	countUnread(v, recipient, change)
	if r.forOthers(r.From) {
		countUnread(v, sentBy(r.To, r.From), change)
	}
}

// forOthers reports whether the named agent sent r to its client's other
// agents. It then shares the inbox that holds r, but is no recipient.
func (r record) forOthers(name string) bool {
	return r.Shared && r.From == name && strings.HasPrefix(name, r.To+"-")
}

// waitsFor reports whether r is in an inbox of the actor's.
func (r record) waitsFor(tx *state.Tx, v state.View) bool {
	owner := tx.Actor.Name()
	if r.Shared {
		if r.To != tx.Actor.ClientName() || r.forOthers(owner) {
			return false
		}
		owner = agent.Every(r.To)
	}
	_, waiting := inbox(owner).Get(v, state.Order(r.Seq))
	return waiting
}

// unreadMessages yields the messages in the actor's own inbox and in its client's, by age.
func unreadMessages(tx *state.Tx, v state.View, from state.Range) records {
	keys := inbox(tx.Actor.Name()).All(v, from)
	if client := tx.Actor.ClientName(); client != "" {
		keys = team.Merge(from, keys, inbox(agent.Every(client)).All(v, from))
	}
	return func(yield func(string, record) bool) {
		for key := range keys {
			if r, found := messages.Get(v, key); found && !r.forOthers(tx.Actor.Name()) && !yield(key, r) {
				return
			}
		}
	}
}

// LatestUnread returns the ids of up to limit messages that wait for the actor, newest first, with its person's apart.
func LatestUnread(tx *state.Tx, v state.View, limit int) (fromPerson, others []string) {
	latest, _ := state.Page(unreadMessages(tx, v, state.Range{Reverse: true}), limit)
	for _, r := range latest {
		if r.From == team.PersonOf(tx.Actor.Name()) {
			fromPerson = append(fromPerson, r.id())
		} else {
			others = append(others, r.id())
		}
	}
	return fromPerson, others
}

// Unread counts the messages that wait for the actor.
func Unread(tx *state.Tx, v state.View) int {
	n, _ := unread.Get(v, tx.Actor.Name())
	client := tx.Actor.ClientName()
	if client == "" {
		return n
	}
	shared, _ := unread.Get(v, agent.Every(client))
	if shared == 0 {
		return n
	}
	own, _ := unread.Get(v, sentBy(client, tx.Actor.Name()))
	return n + shared - own
}

// history yields the messages of a channel, or those between the actor and another
// agent. These include what that agent sent to the actor's client.
func history(tx *state.Tx, v state.View, with string, from state.Range) records {
	if isChannel(with) {
		return team.List(messages, v, with, from)
	}
	var lists []records
	for _, address := range tx.Actor.Addresses() {
		lists = append(lists, team.List(messages, v, conversation(address, with), from))
	}
	return team.Merge(from, lists...)
}
