package ask

import (
	"context"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/gate"
)

var readQueue = verb.Reads(gate.ReadQueue)

// The verbs by which a person reads and decides questions.
var (
	// Queue returns up to the given number of open questions, oldest first, and the last decisions.
	Queue = verb.ForPerson("questions", func(ctx context.Context, c *verb.Call, limit int) (*gate.Queue, error) {
		return verb.Succeeded(readQueue.AsPerson(ctx, c, limit, 0))
	})
	// Show returns the question with the given id, and all that it covers.
	Show = verb.ForPerson("question", func(ctx context.Context, c *verb.Call, id string) (*gate.Question, error) {
		return verb.Succeeded(c.ShowQuestion(ctx, id))
	})
	// Decide records the person's decision.
	Decide = verb.ForPerson("decide", func(ctx context.Context, c *verb.Call, answer gate.Answer) (*gate.Question, error) {
		return verb.Succeeded(c.Decide(ctx, answer))
	})
)
