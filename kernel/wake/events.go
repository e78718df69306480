package wake

import (
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/state"
)

type sent struct {
	Window string `json:"window"`
	Items  []Item `json:"items"`
	Count  int    `json:"count"` // of wakes since the person last prompted or approved
}

// paused says that a cap was reached: a window's, or with Change that on revisions.
type paused struct {
	Question string `json:"question"`
	Window   string `json:"window,omitzero"`
	Change   string `json:"change,omitzero"`
	Proposal string `json:"proposal,omitzero"`
	Revision int    `json:"revision,omitzero"` // the first that is held back
}

type reset struct {
	Window string `json:"window"`
}

// tally is a window's count of wakes, and the question that was asked at its cap.
type tally struct {
	Wakes    int    `json:"wakes"`
	Question string `json:"question,omitzero"`
}

var (
	announced = state.Table[bool]{Name: "wake/announced"} // by [Item.key]
	windows   = state.Table[tally]{Name: "wake/windows"}
	changes   = state.Table[paused]{Name: "wake/changes"} // the last pause of each

	sentEvent = state.Type[sent]{Name: "wake.sent", Reduce: func(v state.View, e *chain.Event, p sent) {
		windows.Put(v, p.Window, tally{Wakes: p.Count})
		for _, item := range p.Items {
			announced.Put(v, item.key(e.Actor()), true)
			outcomesOf(e.Actor()).Delete(v, Outcome{item.Kind, item.ID}.key())
		}
	}}
	pausedEvent = state.Type[paused]{Name: "wake.paused", Reduce: func(v state.View, _ *chain.Event, p paused) {
		if p.Change != "" {
			changes.Put(v, p.Change, p)
		} else {
			windows.Update(v, p.Window, func(w *tally) { w.Question = p.Question })
		}
	}}
	resetEvent = state.Type[reset]{Name: "wake.reset", Reduce: func(v state.View, _ *chain.Event, p reset) { windows.Delete(v, p.Window) }}
)

// Events returns the event types that this package emits.
func Events() []state.Reducer {
	return []state.Reducer{attachedEvent, postedEvent, collectedEvent, sentEvent, pausedEvent, resetEvent}
}
