package tools

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/idle"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/handoff"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/talk"
	"ledger-mcp/kernel/team/task"
	"ledger-mcp/kernel/wake"
	"ledger-mcp/tools/ledger/lists"
)

// wakeFamily has no tools: hooks and servers do the waking.
func wakeFamily() verb.Family {
	return verb.Family{
		Toolset: verb.Always, Events: wake.Events(), HubOps: []verb.HubOp{readNewWork},
		Actions: []verb.Action{{Name: wake.Action, Next: func(gate.Question) string { return "Call status, and go on with what waits." }}},
		Calling: new(attachment).attach,
	}
}

var (
	isDue        = verb.Reads(wake.IsDue)
	decideWake   = verb.Writes(wake.Decide)
	attachServer = verb.Writes(wake.Attach)

	// readNewWork finds the handoffs and messages, and if asked the tasks, that wait for
	// the actor. Their senders are its person, that person's agents, or members of their hub.
	readNewWork = verb.Share("wake.work", verb.Reads(func(tx *state.Tx, withTasks bool) (items []wake.Item, _ error) {
		const most = 20
		add := func(kind wake.Kind, ids []string) {
			for _, id := range ids {
				items = append(items, wake.Item{Kind: kind, ID: id})
			}
		}
		add(wake.Handoff, handoff.LatestUnread(tx, most))
		v := tx.Branch(team.Current(tx))
		fromPerson, others := talk.LatestUnread(tx, v, most)
		add(wake.PersonsMessage, fromPerson)
		add(wake.Message, others)
		if withTasks {
			add(wake.Task, task.FirstAssigned(tx, v, most))
		}
		return items, nil
	}))
)

// decide gathers the agent's news, and takes what should wake this window. With none, it writes nothing.
func (w *window) decide(ctx context.Context, stopping bool) (wake.Decision, error) {
	if w.mode == wake.Off {
		return wake.Decision{}, nil
	}
	request := wake.Request{Window: w.id, Stopping: stopping}
	request.Items, _ = lists.News(ctx, w.Call, w.mode) // a ledger that cannot be read keeps no answer from its agent
	if w.mode == wake.All || !stopping || !w.OnHub() { // By default a stop does not wait for a hub, which is asked once the window is idle.
		request.Items = append(request.Items, w.newWork(ctx)...)
	}
	if due, err := isDue.Run(ctx, w.Call, request); !due {
		return wake.Decision{}, err
	}
	return decideWake.Run(ctx, w.Call, request)
}

// newWork returns all of it under [wake.All], and otherwise only the person's messages. It returns nothing if a hub does not answer in time.
func (w *window) newWork(ctx context.Context) (items []wake.Item) {
	items, _ = readNewWork.Try(ctx, w.Call, w.Offers("team"))
	for i := range items {
		items[i].Cause = w.HubName() // each journal numbers its own messages and tasks
	}
	return slices.DeleteFunc(items, func(i wake.Item) bool { return w.mode != wake.All && i.Kind != wake.PersonsMessage })
}

// watch calls look at once, and after each change to the project or to the
// window's mark, until it returns false or ctx ends. In between it does no work.
func (w *window) watch(ctx context.Context, look func() bool) error {
	marks, err := w.idle.Folder()
	if err != nil {
		return err
	}
	idle.Sweep(marks, math.MaxInt)
	var following sync.WaitGroup
	defer following.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	changed := make(chan struct{}, 1)
	following.Go(func() {
		w.Follow(ctx, func() {
			select {
			case changed <- struct{}{}:
			default:
			}
		}, marks)
	})
	for ctx.Err() == nil && look() {
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return nil
}

// A Waiter is an idle window's hook that waits.
type Waiter struct {
	clients.Event
	// IsOpen reports whether the window is still there.
	IsOpen func() bool
}

// AwaitWake returns the text to wake an idle window with, once there is one. It returns
// "" when the window gets a prompt, when a newer waiter takes its place, or when ctx ends.
var AwaitWake = verb.ForPerson("hook --wait", func(ctx context.Context, c *verb.Call, waiter Waiter) (*string, error) {
	var text string
	w := windowOf(ctx, c, waiter.Event)
	if w == nil || w.mode == wake.Off {
		return &text, nil
	}
	if err := w.idle.Set(c.ID); err != nil {
		return nil, err
	}
	isCurrent := func() bool {
		waiting, _ := w.idle.Get()
		return waiting == c.ID
	}
	err := w.watch(ctx, func() bool {
		if !isCurrent() || !waiter.IsOpen() {
			return false
		}
		if d, _ := w.decide(ctx, false); len(d.Items) > 0 { // after a failure, the next change tries again
			text = wake.Text(d.Items)
		}
		return text == ""
	})
	if isCurrent() {
		w.idle.Clear()
	}
	return &text, err
})

// attachment is what a server has done about its window.
type attachment struct {
	mu sync.Mutex
	// recorded and agent are as the journal has them.
	recorded wake.Attachment
	agent    string
	queueing bool
}

// attach implements [verb.Family.Calling]. It ties the server's work to its window, and for Codex starts
// waking that. A call that only reads makes no store for this. After a failure the next call tries again.
func (a *attachment) attach(ctx context.Context, c *verb.Call, from clients.Window, tool verb.AnyTool) {
	if from.ID == "" {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	now := wake.Attachment{Window: from.ID, Mode: c.Config.Wake, Queues: a.queueing || from.Thread != "" && c.Config.Wake != wake.Off}
	if a.recorded != now || a.agent != c.Agent {
		if tool.Traits().Has(verb.ReadOnly) && c.ExistingStore() == "" {
			return
		}
		if _, err := attachServer.Run(ctx, c, now); err != nil {
			return
		}
		a.recorded, a.agent = now, c.Agent
	}
	if now.Queues && !a.queueing {
		a.queueing = true
		w := &window{Call: c.AgentCall(clients.Codex), id: from.ID, mode: c.Config.Wake, idle: idle.Of(c.ExistingStore(), from.ID)}
		go w.queueWakes(ctx, from.Thread)
	}
}

// queueWakes wakes a Codex thread whenever it is idle and has news, until ctx ends.
func (w *window) queueWakes(ctx context.Context, thread string) {
	report := func(err error) {
		if err != nil && ctx.Err() == nil {
			fmt.Fprintln(os.Stderr, "ledger-mcp: cannot wake Codex:", err)
		}
	}
	queue, err := clients.FindCodexQueue(thread)
	if err != nil {
		report(err)
		return
	}
	report(w.watch(ctx, func() bool {
		home, isIdle := w.idle.Get()
		if !isIdle {
			return true
		}
		now := *w
		now.Call = w.AgentCall(clients.Codex) // the agent may have changed its name
		d, err := now.decide(ctx, false)
		if len(d.Items) > 0 {
			w.idle.Clear() // further news is for the stop hook of the turn that this starts
			err = queue.Send(ctx, home, wake.Text(d.Items))
		}
		report(err)
		return true
	}))
}
