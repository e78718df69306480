package tools

import (
	"cmp"
	"context"
	"sync"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/idle"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/team/lock"
	"ledger-mcp/kernel/wake"
	"ledger-mcp/tools/handoff"
)

// Hook acts on an event that a client reports. In a project with no store it does nothing.
var Hook = verb.ForPerson("hook", func(ctx context.Context, c *verb.Call, e clients.Event) (*clients.Reply, error) {
	w := windowOf(ctx, c, e)
	if w == nil {
		return &clients.Reply{}, nil
	}
	return verb.Succeeded(w.handle(ctx, e))
})

// A window is one conversation of a client, with a call that acts as its agent.
type window struct {
	*verb.Call
	id   string
	mode wake.Mode
	idle idle.Mark
	// serverWakes is set if a running server waits for the window to be idle.
	serverWakes bool
}

var (
	serverOf  = verb.Reads(wake.ServerOf)
	isCounted = verb.Reads(wake.IsCounted)
	prompted  = verb.Writes(wake.Prompted)
)

// windowOf returns the window that an event comes from, or nil if the project has no store.
// Its server knows the agent's name best: it may have been started with another, or have changed it.
func windowOf(ctx context.Context, c *verb.Call, e clients.Event) *window {
	store := c.ExistingStore()
	if store == "" {
		return nil
	}
	w := &window{Call: c.AgentCall(e.Client), id: e.Window, mode: c.Config.Wake, idle: idle.Of(store, e.Window)}
	if server, _ := serverOf.Run(ctx, w.Call, e.Window); server != nil {
		w.Agent, w.Client = server.Agent, c.ClientOf(server.Agent)
		w.mode, w.serverWakes = cmp.Or(w.mode, server.Mode), server.Queues
	}
	c.RecallUser(w.Agent)
	return w
}

func (w *window) handle(ctx context.Context, e clients.Event) (reply clients.Reply, err error) {
	switch e.Moment {
	case clients.BeforeEdit:
		if err := w.RefuseLocked(ctx, e.Files); fault.Is(err, lock.Conflict) {
			refusal := verb.Refusal(err)
			reply.Text = "ledger-mcp: " + refusal.Message + ". " + refusal.Hint
		}
	case clients.AfterCompaction, clients.AtLimit:
		err = handoff.Observe(ctx, w.Call, e)
	case clients.AtStop:
		var keeping sync.WaitGroup
		defer keeping.Wait()
		keeping.Go(func() { _ = handoff.Observe(ctx, w.Call, e) }) // the window's news matters more
		return w.stop(ctx, e)
	case clients.AtPrompt:
		w.idle.Clear()
		if counted, _ := isCounted.Run(ctx, w.Call, w.id); counted {
			_, err = prompted.Run(ctx, w.Call, wake.Prompt{Window: w.id, Text: e.Prompt})
		}
		if !e.Installed {
			reply.Text = notice(ctx, w.Call)
		}
	default:
		reply.Text = notice(ctx, w.Call)
	}
	return reply, err
}

// stop has the window go on if it has news. Otherwise it is now idle, which Codex's server needs to be told.
func (w *window) stop(ctx context.Context, e clients.Event) (reply clients.Reply, _ error) {
	d, err := w.decide(ctx, true)
	if d.Asked != "" {
		reply.ForPerson = "ledger-mcp has stopped waking this agent. To let it go on, run `ledger-mcp answer " + d.Asked + "`."
	}
	if len(d.Items) > 0 {
		reply.Text = wake.Text(d.Items)
	} else if w.serverWakes {
		return reply, w.idle.Set(e.CodexHome)
	}
	return reply, err
}
