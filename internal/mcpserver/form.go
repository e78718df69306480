package mcpserver

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
)

// maxForm is the most text, in bytes, that a form is trusted to show whole.
const maxForm = 8000

// fitsForm reports whether a form can show all of q. A person must not approve what was cut off.
func fitsForm(q gate.Question) bool { return len(formText(q)) <= maxForm }

func formOf(q gate.Question) mcp.ElicitationParams {
	return mcp.ElicitationParams{Message: formText(q), RequestedSchema: formSchema(q)}
}

func formText(q gate.Question) string {
	return frame.Visible(strings.TrimSpace(fmt.Sprintf("%s asks: %s\n\n%s", q.AskedBy, q.Question, q.Context)))
}

type formField struct {
	Type      string   `json:"type"`
	Title     string   `json:"title"`
	Enum      []string `json:"enum,omitzero"`
	MaxLength int      `json:"maxLength,omitzero"`
}

// formFields is a struct, not a map, because clients show fields in order.
type formFields struct {
	Decision formField `json:"decision"`
	Choice   formField `json:"choice,omitzero"`
	Note     formField `json:"note"`
}

type form struct {
	Type       string     `json:"type"`
	Properties formFields `json:"properties"`
	Required   []string   `json:"required"`
}

func formSchema(q gate.Question) form {
	fields := formFields{
		Decision: formField{Type: "string", Title: "Decision", Enum: []string{gate.Go, gate.Deny}},
		Note:     formField{Type: "string", Title: "Note for the agent (optional)", MaxLength: gate.MaxNote / 4},
	}
	for _, option := range q.Options {
		fields.Choice = formField{Type: "string", Title: "Choice (needed for go)", Enum: append(fields.Choice.Enum, frame.Line(option))}
	}
	return form{Type: "object", Properties: fields, Required: []string{"decision"}}
}

// resume records the person's answer, and goes on with the call.
func resume(ctx context.Context, paused *verb.Paused, response *mcp.ElicitationResult) verb.Outcome {
	if err := record(ctx, paused, response); err != nil {
		return verb.Failure(err)
	}
	return paused.Resume(ctx)
}

// record stores the answer in a form. Anything but an accepted form that fits its schema leaves the question as it was.
func record(ctx context.Context, paused *verb.Paused, response *mcp.ElicitationResult) error {
	var filled struct {
		Decision string `json:"decision"`
		Choice   string `json:"choice"`
		Note     string `json:"note"`
	}
	if response == nil || response.Action != mcp.ElicitationResponseActionAccept ||
		json.Unmarshal(verb.Marshal(response.Content), &filled, json.RejectUnknownMembers(true)) != nil {
		return nil //nolint:nilerr // It is no answer.
	}
	answer := gate.Answer{ID: paused.Question.ID, Decision: filled.Decision, Choice: filled.Choice, Note: filled.Note, Channel: gate.Form}
	for _, option := range paused.Question.Options {
		if frame.Line(option) == filled.Choice {
			answer.Choice = option
		}
	}
	// The decision is the person's, so it stands even if the call was cancelled meanwhile.
	if _, err := paused.Call.Decide(context.WithoutCancel(ctx), answer); !gate.Refused(err) {
		return err
	}
	return nil
}

// awaitForm shows the form on a protocol before 2026-07-28, where the server asks and
// waits, and then goes on with the call. A client may give up on the call while its person
// still reads. The form then stays open, and its answer is recorded for the agent's next call.
func awaitForm(ctx context.Context, paused *verb.Paused) verb.Outcome {
	recorded := make(chan error, 1)
	go func() { recorded <- record(ctx, paused, elicit(context.WithoutCancel(ctx), paused)) }()
	select {
	case <-ctx.Done():
		return verb.Failure(ctx.Err())
	case err := <-recorded:
		if err != nil {
			return verb.Failure(err)
		}
		return paused.Resume(ctx)
	}
}

// elicit asks the client to show the form, and withdraws it once the question is decided elsewhere or has expired.
func elicit(ctx context.Context, paused *verb.Paused) *mcp.ElicitationResult {
	ctx, withdraw := context.WithCancel(ctx)
	defer withdraw()
	go func() {
		_, _ = paused.Call.Question(ctx, paused.Question.ID, time.Until(paused.Question.ExpiryAt.Std()))
		withdraw()
	}()
	response, _ := server.ServerFromContext(ctx).RequestElicitation(ctx, mcp.ElicitationRequest{Params: formOf(paused.Question)})
	return response
}

// openForms holds the forms that a client on protocol 2026-07-28 is showing. Each is
// known by a random token, which works once and only for the call that it paused.
type openForms struct {
	mu      sync.Mutex
	byToken map[string]*verb.Paused
}

func (o *openForms) add(f *verb.Paused) (token string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byToken == nil {
		o.byToken = map[string]*verb.Paused{}
	}
	for token, old := range o.byToken {
		if time.Since(old.Question.ExpiryAt.Std()) > time.Hour {
			delete(o.byToken, token)
		}
	}
	token = rand.Text()
	o.byToken[token] = f
	return token
}

// take returns the form that token stands for, if the call that it paused had the same tool and arguments.
func (o *openForms) take(token, tool string, args jsontext.Value) *verb.Paused {
	o.mu.Lock()
	defer o.mu.Unlock()
	f := o.byToken[token]
	if f == nil || !f.Call.Is(tool, args) {
		return nil
	}
	delete(o.byToken, token)
	return f
}
