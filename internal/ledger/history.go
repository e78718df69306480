package ledger

import (
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/state"
)

// History is what the journal tells of entries that were saved without a receipt.
// The zero History knows of none.
type History struct {
	saved     map[string]saving   // by digest
	joined    map[string]int64    // the first event of each agent, by its name in lower case
	sessions  map[string][]string // the names that each process went by
	announced map[string]bool     // the processes that told the team their name, as agent_set does
	origins   []string            // each USER/PROJECT that the project is known to have had
}

// A saving is the event of an entry being minted, imported or received.
type saving struct {
	seq            int64
	at             time.Time
	minted         bool
	agent, session string
}

// ReadHistory reads the project's journal. Origin is its USER/PROJECT now.
func ReadHistory(tx *state.Tx, origin string) (*History, error) {
	h := NewHistory(origin)
	for _, family := range []string{"agent", "ledger"} {
		for filter := (state.Filter{Type: family, Limit: 1000}); ; {
			events, err := state.Log(tx, filter)
			if err != nil {
				return nil, err
			}
			if len(events) == 0 {
				break
			}
			h.Add(events...)
			filter.After = events[len(events)-1].Seq
		}
	}
	return h, nil
}

// NewHistory returns the empty history of a project whose USER/PROJECT is now origin.
func NewHistory(origin string) *History {
	return &History{
		saved: map[string]saving{}, joined: map[string]int64{}, sessions: map[string][]string{},
		announced: map[string]bool{}, origins: []string{origin},
	}
}

// Add takes in events. Those of one entry must come in order.
func (h *History) Add(events ...*chain.Event) {
	for _, e := range events {
		var payload struct {
			Name   string `json:"name"` // of an agent's event; after agent_set, the name that was given up
			Digest string `json:"digest"`
			From   string `json:"from"`
		}
		_ = json.Unmarshal(e.Payload, &payload) // an event of another shape tells only of its actor
		session := string(e.Session)
		if e.Type == "agent.status_updated" {
			h.announced[session] = true
		}
		for _, name := range []string{e.Agent, payload.Name} {
			if first, known := h.joined[strings.ToLower(name)]; name != "" && (!known || e.Seq < first) {
				h.joined[strings.ToLower(name)] = e.Seq
			}
			if name != "" && session != "" && !slices.Contains(h.sessions[session], name) {
				h.sessions[session] = append(h.sessions[session], name)
			}
		}
		if _, known := h.saved[payload.Digest]; known || e.Type != activity.Minted && e.Type != activity.Imported {
			continue
		}
		saved := saving{seq: e.Seq, at: e.At.Std(), minted: e.Type == activity.Minted, agent: e.Agent, session: session}
		h.saved[payload.Digest] = saved
		if origin := saved.origin(payload.From); origin != "" && !slices.Contains(h.origins, origin) {
			h.origins = append(h.origins, origin)
		}
	}
}

// origin returns the project's USER/PROJECT at the time, if the entry's label shows it.
func (s saving) origin(from string) string {
	origin, found := strings.CutSuffix(from, "/"+s.agent)
	if !s.minted || !found || strings.Count(origin, "/") != 1 {
		return ""
	}
	return origin
}

// route decides an entry of the project's own ledger. It leaves only if the journal
// shows that its address was outside the project then, and has not come inside since.
// A review whose proposal is held never leaves without that.
func (h *History) route(entry kernel.Report, holdsTarget bool) Route {
	saved, recorded := h.saved[entry.Digest]
	then := saved.origin(entry.From)
	ours := slices.ContainsFunc(h.origins, func(origin string) bool { return IsUnder(entry.To, origin) })
	joined, isAgent := h.joined[strings.ToLower(entry.To)]
	switch {
	case holdsTarget, IsAlwaysLocal(entry.To), isAgent && joined <= saved.seq, ours && (then == "" || IsUnder(entry.To, then)):
		return Stays
	case !recorded, isAgent, ours:
		return InDoubt
	case then == "" && strings.Contains(entry.To, "/"):
		return InDoubt // that may have been this project's own name
	}
	return Leaves
}

// author returns who minted an entry of the project's own ledger, or nil if it was
// imported. With no event to tell, one of the person's own keys means that it was minted.
func (h *History) author(entry kernel.Report, ownKeys []string) *agent.Identity {
	saved, recorded := h.saved[entry.Digest]
	switch {
	case saved.minted && (saved.origin(entry.From) != "" || saved.agent != agent.CLI):
		return new(h.process(saved))
	case saved.minted:
		return new(agent.ForCommand(entry.From, nil, false))
	case !recorded && slices.Contains(ownKeys, entry.Signer.Key):
		return new(agent.ForNames(entry.From[strings.LastIndex(entry.From, "/")+1:]))
	}
	return nil
}

// process returns the identity of the process that minted an entry. The journal
// does not show whether a name came from --agent or from agent_set, so where it
// could be the second, the process could have started as any client.
func (h *History) process(saved saving) agent.Identity {
	names := append([]string{saved.agent}, h.sessions[saved.session]...)
	if h.announced[saved.session] && len(agent.ForNames(names...).Clients) == 0 {
		names = append(names, slices.DeleteFunc(agent.Clients(), func(name string) bool { return name == agent.CLI })...)
	}
	slices.Sort(names)
	return agent.ForNames(slices.Compact(names)...)
}
