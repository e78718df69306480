// Package ask has the verbs by which an agent puts a question to a person, and the person answers.
package ask

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/state"
)

// The family's tools.
var (
	Ask    = verb.NewTool("ask", 0, ask)
	Answer = verb.NewTool("answer", verb.ScreensItself, answer)
)

// Family returns the toolset ask.
func Family() verb.Family {
	return verb.Family{
		Toolset: "ask",
		Tools:   []verb.AnyTool{Ask, Answer},
		Events:  gate.Events(),
		Actions: []verb.Action{verb.AllowSecret},
		Unread:  func(tx *state.Tx, w *session.Waiting) { w.Answers = gate.Unread(tx) },
	}
}

// Args are the arguments of ask.
type Args struct {
	ID       string   `json:"id"`
	Question string   `json:"question"`
	Context  string   `json:"context"`
	Options  []string `json:"options"`
	Timeout  string   `json:"timeout"`
	Wait     *float64 `json:"wait"`
}

// Asked is the result of ask and of answer.
type Asked struct {
	gate.Question
	Next string `json:"next,omitzero"`
}

var putQuestion = verb.Creates(gate.Ask)

func ask(ctx context.Context, c *verb.Call, args Args) (*Asked, error) {
	id := args.ID
	if id == "" {
		if args.Question == "" {
			return nil, fault.Invalid("Give question to ask, or id to resume a wait.", "question: missing")
		}
		timeout, err := verb.ParseDuration("timeout", args.Timeout)
		if err != nil {
			return nil, err
		}
		id, err = putQuestion.Run(ctx, c, gate.Request{Question: args.Question, Context: args.Context, Options: args.Options, Timeout: timeout})
		if err != nil {
			return nil, err
		}
	}
	q, err := c.Question(ctx, id, 0)
	if err != nil {
		return nil, err
	}
	if args.ID != "" && args.Question != "" && args.Question != q.Question {
		return nil, fault.Invalid("Give id alone to resume, or question alone to ask anew.", "question: %s asks something else", id)
	}
	return verb.AwaitAnswer(ctx, c, q, verb.Seconds(args.Wait, verb.PersonWait), func(_ context.Context, q gate.Question) (*Asked, error) {
		return present(c, q), nil
	})
}

func answer(ctx context.Context, c *verb.Call, args gate.Answer) (*Asked, error) {
	if args.Decision == "" {
		return verb.WithForm(ctx, c, args.ID, func(ctx context.Context) (*Asked, error) {
			q, err := c.Question(ctx, args.ID, 0)
			if err != nil {
				return nil, err
			}
			c.MarkRead(ctx, q)
			return present(c, q), nil
		})
	}
	if !c.Config.AgentApprovals {
		return nil, fault.New(gate.HumanRequired, "an agent cannot decide a question").
			WithHint("Call answer with only the id to show your person a form. %s", verb.WhereToAnswer(args.ID))
	}
	args.Channel = gate.Relayed
	if _, err := c.Decide(ctx, args); err != nil {
		return nil, err
	}
	return answer(ctx, c, gate.Answer{ID: args.ID})
}

// present adds to a question what the agent should do next.
func present(c *verb.Call, q gate.Question) *Asked {
	asked := &Asked{Question: quoteQuestion(c, q)}
	switch next := c.Table.Action(q.Action).Next; {
	case q.Status == gate.Pending:
		asked.Next = verb.WhereToAnswer(q.ID) + " Tell them so, and go on with other work that does not depend on it: " +
			"the answer will show in waiting and in status, and ask with this id resumes the wait."
	case q.Expired:
		asked.Next = "Nobody answered in time. That is not consent: do not go ahead."
	case q.Status == gate.Go && next != nil:
		asked.Next = next(q)
	case q.Status == gate.Go && q.Action != "":
		asked.Next = "Repeat the call that needed this approval, unless you have already."
	}
	if verb.After(c.Budget, asked) < 0 {
		// The answer matters more than the echo of what was asked.
		q.Question, q.Options = frame.Clip(q.Question, verb.BriefText), nil
		asked.Question = quoteQuestion(c, q)
		asked.Next = strings.TrimSpace(asked.Next + " To fit this result, the question is shortened and its options are left out.")
	}
	return asked
}

// quoteQuestion frames the texts of q that the caller did not write.
func quoteQuestion(c *verb.Call, q gate.Question) gate.Question {
	author := q.AskedBy
	if c.Table.Action(q.Action).QuotesSubject && author == c.Agent {
		author = cmp.Or(q.Subject, q.ID)
	}
	q.Question, q.Choice, q.Note = c.Quote(author, q.Question), c.Quote(q.AskedBy, q.Choice), verb.NoteOf(q)
	q.Options = slices.Clone(q.Options)
	for i, option := range q.Options {
		q.Options[i] = c.Quote(q.AskedBy, option)
	}
	return q
}
