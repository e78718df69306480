package wake

import (
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/state"
)

// An Attachment says which window a server works for.
type Attachment struct {
	Window string `json:"window"`
	Mode   Mode   `json:"mode,omitzero"`
	// Queues is set if the server itself wakes the window.
	Queues bool `json:"queues,omitzero"`
}

// A Server is the process through which a window calls tools.
type Server struct {
	Attachment
	Agent   string `json:"agent"`
	Session string `json:"session"`
	Seq     int64  `json:"seq"`
}

var (
	// servers has them by session, and lists them by window.
	servers = state.Table[Server]{Name: "wake/servers", Lists: func(s Server) []state.Place {
		return []state.Place{{List: s.Window, Order: state.Order(s.Seq)}}
	}}
	attachedEvent = state.Type[Attachment]{Name: "wake.attached", Reduce: func(v state.View, e *chain.Event, p Attachment) {
		servers.Put(v, string(e.Session), Server{p, e.Agent, string(e.Session), e.Seq})
	}}
)

// Attach records that the actor's process is a window's server, for as long as it runs.
func Attach(tx *state.Tx, a Attachment) (struct{}, error) {
	tx.Attend()
	attachedEvent.Emit(tx.Global(), a, state.About{})
	return struct{}{}, nil
}

// ServerOf returns a window's running server, or nil. A hook acts under its name.
func ServerOf(tx *state.Tx, window string) (*Server, error) { return liveServer(tx, window), nil }

// recent bounds a search among a window's servers, or the events on one subject.
const recent = 32

func liveServer(tx *state.Tx, window string) *Server {
	latest, _ := state.Page(servers.List(tx.Global(), window, state.Range{Reverse: true}), recent)
	for _, s := range latest {
		if tx.Alive(s.Session) {
			return &s
		}
	}
	return nil
}

// windowThatDid returns the window in which the actor last worked on a subject, or "" if that is not known.
func windowThatDid(tx *state.Tx, subject string) string {
	if subject == "" {
		return ""
	}
	events, _ := state.Log(tx, state.Filter{Correlation: subject, Newest: true, Limit: recent}) // it cannot fail
	for _, e := range events {
		if e.Actor() != tx.Actor.Name() || e.Type == sentEvent.Name {
			continue
		}
		if s, found := servers.Get(tx.Global(), string(e.Session)); found {
			return s.Window
		}
	}
	return ""
}
