package ask

import (
	"context"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/state"
)

// Brief is the family's part of status.
type Brief struct {
	Questions     []gate.Question `json:"questions"` // open, oldest first
	MoreQuestions int             `json:"more_questions,omitzero"`
	Answers       []gate.Question `json:"answers,omitempty"` // not yet read; ask with the id reads one
}

var readBrief = verb.Reads(func(tx *state.Tx, limit int) (b Brief, _ error) {
	b.Questions, b.MoreQuestions = gate.Open(tx, limit)
	b.Answers = gate.Answers(tx, limit)
	return b, nil
})

// Read fills in the open questions, and the answers that the agent has not read.
func (b *Brief) Read(ctx context.Context, c *verb.Call) error {
	found, err := readBrief.Run(ctx, c, verb.BriefRows)
	shorten := func(q gate.Question) gate.Question {
		q.Question, q.Note, q.Options, q.Digest = frame.Clip(q.Question, verb.BriefText), frame.Clip(q.Note, verb.BriefText), nil, ""
		return quoteQuestion(c, q)
	}
	b.Questions = verb.Present(verb.BriefBudget.Share(2), found.Questions, shorten)
	b.Answers = verb.Present(verb.BriefBudget.Share(2), found.Answers, shorten)
	b.MoreQuestions = found.MoreQuestions + len(found.Questions) - len(b.Questions)
	return err
}

// Lists returns the lists that status may shorten.
func (b *Brief) Lists() []verb.List {
	return []verb.List{
		verb.ListOf(&b.Questions, func() { b.MoreQuestions++ }),
		verb.ListOf(&b.Answers, func() {}), // waiting counts them
	}
}
