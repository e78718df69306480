package verb

import (
	"context"
	"time"

	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/secret"
	"ledger-mcp/kernel/state"
)

// PersonWait is how long a tool waits for a person unless its wait argument says otherwise.
const PersonWait = 25 * time.Second

// An Action is a kind of approval, with what its family does about a decision. Only Name is required.
type Action struct {
	Name string
	// Decided runs in the transaction that records the decision.
	Decided func(tx *state.Tx, q gate.Question, homeID string) error
	// After runs once that is on disk.
	After func(context.Context, *Call)
	// Next tells an agent what to do once it is approved, if that is not to repeat its call.
	Next func(gate.Question) string
	// QuotesSubject is set if the question's words are those of its subject's author, not of the agent that asked.
	QuotesSubject bool
}

var (
	getQuestion  = Reads(gate.Get)
	showQuestion = Reads(gate.Show)
	markRead     = Writes(gate.MarkRead)

	askApproval = Writes(func(tx *state.Tx, request gate.Request) (gate.Question, error) {
		id, err := gate.Ask(tx, request)
		if err != nil {
			return gate.Question{}, err
		}
		return gate.Get(tx, id)
	})
	spendApproval = Writes(func(tx *state.Tx, request gate.Request) (gate.Question, error) {
		q, err := askApproval.Rule(tx, request)
		if err != nil || q.Status != gate.Go {
			return q, err
		}
		return gate.Use(tx, gate.Claim{ID: q.ID, Action: request.Action, Digest: request.Digest})
	})
)

// RequireApproval returns the approval for request, which it asks for unless
// this agent already has. If its status is [gate.Go] it has now been spent, and
// the caller must go ahead: of two calls that need one approval, only one gets it.
func (c *Call) RequireApproval(ctx context.Context, request gate.Request) (gate.Question, error) {
	return spendApproval.Run(ctx, c, request)
}

// AskApproval is [Call.RequireApproval] that spends nothing, for a caller that has work to do before it goes ahead.
func (c *Call) AskApproval(ctx context.Context, request gate.Request) (gate.Question, error) {
	return askApproval.Run(ctx, c, request)
}

// Question returns a question, after waiting up to d for its answer.
func (c *Call) Question(ctx context.Context, id string, d time.Duration) (gate.Question, error) {
	return getQuestion.Wait(ctx, c, id, d)
}

// ShowQuestion returns a question with all that it covers. That is for a person's eyes, never for a tool's result.
func (c *Call) ShowQuestion(ctx context.Context, id string) (gate.Question, error) {
	return showQuestion.AsPerson(ctx, c, id, 0)
}

// MarkRead notes that the agent is being told q's answer, and reports whether
// that is news. If it fails, the answer is only offered again.
func (c *Call) MarkRead(ctx context.Context, q gate.Question) bool {
	if q.Status == gate.Pending || q.AskedBy != c.Agent {
		return false
	}
	news, _ := markRead.Run(ctx, c, q.ID)
	return news
}

// Decide records a person's decision. Every channel ends here. A secret in the
// note is masked, since refusing it would lose the decision. A relayed
// decision is logged under the name of the agent that relayed it.
func (c *Call) Decide(ctx context.Context, answer gate.Answer) (gate.Question, error) {
	// A server has its client's variables too, but there the person chose the flags and fills in the forms.
	if err := c.RefuseAgentShell("an answer"); err != nil && !c.Served {
		return gate.Question{}, err
	}
	answer.Note = secret.Mask(answer.Note)
	q, err := Writes(func(tx *state.Tx, answer gate.Answer) (gate.Question, error) {
		if answer.Channel == gate.Relayed {
			tx.Actor.Agent = c.Agent
		}
		q, err := gate.Decide(tx, answer)
		if decided := c.Table.Action(q.Action).Decided; err == nil && decided != nil {
			err = decided(tx, q, c.HomeID())
		}
		return q, err
	}).AsPerson(ctx, c, answer, 0)
	if after := c.Table.Action(q.Action).After; err == nil && after != nil {
		after(ctx, c)
	}
	return q, err
}

// AwaitAnswer waits up to d for a person to decide q, and returns what then makes
// of it, decided or not. If the call may wait, the person is first shown a form.
// A handler must return this result as its own: the rest of the call may run in
// a later request, which is why it is a function.
func AwaitAnswer[R any](ctx context.Context, c *Call, q gate.Question, d time.Duration, then func(context.Context, gate.Question) (*R, error)) (*R, error) {
	deadline := time.Now().Add(d)
	resume := func(ctx context.Context) (*R, error) {
		q, err := c.Question(ctx, q.ID, time.Until(deadline))
		if err != nil {
			return nil, err
		}
		c.MarkRead(ctx, q)
		return then(ctx, q)
	}
	if q.Status == gate.Pending && d > 0 {
		return WithForm(ctx, c, q.ID, resume)
	}
	return resume(ctx)
}

// Paused is the error with which a handler stops for a form. The server shows
// the form, records the answer if there is one, and goes on with Resume.
type Paused struct {
	Call     *Call
	Question gate.Question
	Resume   func(context.Context) Outcome
}

func (*Paused) Error() string { return "a form is needed" }

// WithForm pauses for a form on an open question, if the client can show one, and goes on with resume.
func WithForm[R any](ctx context.Context, c *Call, id string, resume func(context.Context) (*R, error)) (*R, error) {
	if c.CanShow == nil {
		return resume(ctx)
	}
	q, err := c.ShowQuestion(ctx, id)
	if err != nil {
		return nil, err
	}
	if q.Status != gate.Pending || !c.CanShow(q) {
		return resume(ctx)
	}
	return nil, &Paused{c, q, func(ctx context.Context) Outcome { return OutcomeOf(resume(ctx)) }}
}

// WhereToAnswer tells an agent how its person can decide a pending question.
func WhereToAnswer(id string) string {
	return "A person answers with `ledger-mcp answer " + id + "` in a terminal, or in `ledger-mcp ui`."
}

// NoteOf returns the person's note on q. Only one that is mostly control characters is too long for a result, and is shortened.
func NoteOf(q gate.Question) string {
	if note := Budget(2 * gate.MaxNote).Cut(q.Note); len(note) < len(q.Note) {
		return note + "…"
	}
	return q.Note
}

// Saying returns the person's note on q as the end of a refusal's message, or "" if they wrote none.
func Saying(q gate.Question) string {
	if q.Note == "" {
		return ""
	}
	return ". The person's note: " + NoteOf(q)
}
