package talk

import (
	"slices"
	"strings"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/roster"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

// General is the channel that every agent is in.
const General = "#general"

const (
	// maxMembers bounds the inboxes that one message enters.
	maxMembers = 1000
	// shownChannels bounds a list of channels' names.
	shownChannels = 50
)

type channel struct {
	Name    string   `json:"channel"`
	Members []string `json:"members,omitzero"`
}

var (
	channels = state.Table[channel]{Name: "channels", Lists: func(c channel) (places []state.Place) {
		for _, agent := range c.Members {
			places = append(places, state.Place{List: agent})
		}
		return places
	}}
	joinedEvent = state.Type[channel]{Name: "conversation.channel_joined", Reduce: func(v state.View, e *chain.Event, p channel) {
		old, _ := channels.Get(v, p.Name)
		channels.Put(v, p.Name, channel{p.Name, append(old.Members, e.Actor())})
	}}
	leftEvent = state.Type[channel]{Name: "conversation.channel_left", Reduce: func(v state.View, e *chain.Event, p channel) {
		channels.Update(v, p.Name, func(c *channel) {
			c.Members = slices.DeleteFunc(c.Members, func(agent string) bool { return agent == e.Actor() })
		})
	}}
)

func channelName(name string) string {
	return "#" + strings.ToLower(strings.TrimPrefix(strings.TrimSpace(name), "#"))
}

// members returns a channel's proper name and who is in it.
func members(tx *state.Tx, v state.View, name string) (string, []string, error) {
	name = channelName(name)
	if name == General {
		everyone, more := roster.Names(tx, maxMembers)
		if more {
			return "", nil, fault.New(fault.TooLarge, "the project has over %d agents, too many for %s", maxMembers, General).WithHint("Use another channel.")
		}
		slices.Sort(everyone)
		return name, slices.Compact(everyone), nil
	}
	c, found := channels.Get(v, name)
	if !found {
		known, _ := state.Page(channels.All(v, state.Range{}), shownChannels)
		return "", nil, fault.New(roster.Unknown, "branch %s has no channel %.80q; known: %s", v.Branch, name, strings.Join(names(known), ", ")).
			WithHint("Use one of those, or make it by joining it with channel_set.")
	}
	return name, c.Members, nil
}

func names(channels []channel) []string {
	all := []string{General}
	for _, c := range channels {
		all = append(all, c.Name)
	}
	return all
}

func join(tx *state.Tx, v state.View, name string) error {
	name = channelName(name)
	if err := team.CheckName("join", name[1:]); err != nil {
		return err
	}
	c, _ := channels.Get(v, name)
	switch {
	case name == General || slices.Contains(c.Members, tx.Actor.Name()):
		return nil
	case len(c.Members) >= maxMembers || channels.Count(v, tx.Actor.Name()) >= shownChannels:
		return fault.New(fault.TooLarge, "a channel takes %d agents, and an agent joins %d channels", maxMembers, shownChannels).
			WithHint("Leave a channel first.")
	}
	joinedEvent.Emit(v, channel{Name: name}, state.About{Subject: name})
	return nil
}

func leave(tx *state.Tx, v state.View, name string) error {
	if channelName(name) == General {
		return fault.Invalid("Acknowledge what does not concern you.", "leave: every agent is in %s", General)
	}
	name, agents, err := members(tx, v, name)
	if slices.Contains(agents, tx.Actor.Name()) {
		leftEvent.Emit(v, channel{Name: name}, state.About{Subject: name})
	}
	return err
}

// Channels returns a page of the names of a branch's channels, [General] aside.
func Channels(_ *state.Tx, v state.View, p team.Paging) team.Page[string] {
	return team.Collect(channels.All(v, state.Range{After: p.Cursor}), p.Limit, func(c channel) (string, int, bool) { return c.Name, 0, true })
}
