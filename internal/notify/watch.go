package notify

import (
	"context"
	"errors"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/tools/ask"
	"ledger-mcp/tools/handoff"
	"ledger-mcp/tools/ledger/lists"
)

// Watcher finds what is new for a project's person.
type Watcher struct {
	runner *verb.Runner
	// announced holds the questions and proposals that still wait, and after
	// is the last handoff's place in the journal of that hub, or with none in the project's.
	announced  map[string]bool
	hub, after string
}

// Watch returns a watcher to which all that waits now is new.
func Watch(runner *verb.Runner) *Watcher {
	return &Watcher{runner: runner, announced: map[string]bool{}}
}

// News returns what has begun to wait since the last call. A source that fails withholds no other.
func (w *Watcher) News(ctx context.Context) ([]Notice, error) {
	c := w.runner.PersonCall()
	project, err := c.Project()
	if err != nil {
		return nil, err
	}
	var news []Notice
	waiting := map[string]bool{}
	add := func(kind, id, sender, title, next string) {
		waiting[id] = true
		if !w.announced[id] {
			line := func(text string) string { return frame.Clip(frame.Line(text), verb.MaxLabel) }
			news = append(news, Notice{Kind: kind, ID: id, Sender: line(sender), Title: line(title), Project: line(project.Name), Next: next})
		}
	}
	queue, questionsErr := ask.Queue.Run(ctx, c, 1000)
	if queue != nil {
		for _, q := range queue.Open {
			add("question", q.ID, q.AskedBy, q.Question, "ledger-mcp answer "+q.ID)
		}
	}
	pending, proposalsErr := lists.ListPending.Run(ctx, c, verb.None{})
	if pending != nil {
		for _, p := range *pending {
			add("proposal", p.ID, p.From, p.Title, "ledger-mcp show "+p.ID)
		}
	}
	if hub := c.HubName(); hub != w.hub {
		w.hub, w.after = hub, ""
	}
	for more := true; more; {
		arrivals, failed := handoff.Arrivals.Run(ctx, c, w.after)
		if failed != nil {
			err = failed
			break
		}
		for i, row := range arrivals.Rows {
			add("handoff", row.ID, row.Sender, row.Title, "have "+row.To+" call handoff_open with "+row.ID)
			w.after = arrivals.Keys[i]
		}
		more = arrivals.More
	}
	// After a failure nothing is forgotten, or it would be announced again.
	if err = errors.Join(questionsErr, proposalsErr, err); err == nil {
		clear(w.announced)
	}
	for id := range waiting {
		w.announced[id] = true
	}
	return news, err
}
