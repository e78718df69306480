package verb

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/workspace"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/secret"
)

// AllowSecret is the approval of what the scanner found. Its question may hold the title of someone else's entry.
var AllowSecret = Action{Name: "secret", QuotesSubject: true}

// secretRefusal is a refusal for a secret, with the fields that a result adds.
type secretRefusal struct {
	cause    error
	Findings []secret.Finding `json:"secrets"`
	Question string           `json:"question,omitzero"`
}

func (r *secretRefusal) Error() string { return r.cause.Error() }
func (r *secretRefusal) Unwrap() error { return r.cause }

// texts returns every string among the call's arguments but its key.
func (c *Call) texts() []secret.Field {
	return slices.DeleteFunc(StringsOf(c.args), func(f secret.Field) bool {
		argument, _, _ := strings.Cut(f.Name, "/")
		return argument == "key"
	})
}

// StringsOf returns the string values in valid JSON, each named by its path, such as "claims/0/text".
func StringsOf(value jsontext.Value) []secret.Field {
	var fields []secret.Field
	dec := jsontext.NewDecoder(bytes.NewBuffer(value))
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return fields
		}
		if kind, read := dec.StackIndex(dec.StackDepth()); token.Kind() == '"' && (kind != '{' || read%2 == 0) {
			fields = append(fields, secret.Field{Name: strings.TrimPrefix(string(dec.StackPointer()), "/"), Text: token.String()})
		}
	}
}

// Screen refuses fields that hold a secret, and asks the person to allow
// exactly these fields. Once they have, it lets them pass one time.
func (c *Call) Screen(ctx context.Context, fields ...secret.Field) error {
	return secret.Screen(c.AllowSecrets(ctx, false), fields...)
}

// AllowSecrets leaves the scanner's findings to the person, as [Call.Screen]
// does. A dry run stores nothing, so it leaves their approval for the real call.
func (c *Call) AllowSecrets(ctx context.Context, dryRun bool) secret.Allow {
	approval := spendApproval
	if dryRun {
		approval = askApproval
	}
	return func(fields []secret.Field, findings []secret.Finding) error {
		return c.askToAllow(ctx, approval, fields, findings)
	}
}

// Uncommitted returns the findings whose values commit lacks, which is all of them if it is "".
func (c *Call) Uncommitted(ctx context.Context, commit string, fields []secret.Field, findings []secret.Finding) []secret.Finding {
	project, err := c.Project()
	if err != nil || commit == "" || !project.Git {
		return findings
	}
	return secret.Uncommitted(fields, findings, func(sought []string) string { return worktree.LinesWith(ctx, project.Root, commit, sought) })
}

func (c *Call) askToAllow(ctx context.Context, approval Op[gate.Request, gate.Question], fields []secret.Field, findings []secret.Finding) error {
	if first, _ := FirstResult[jsontext.Value](ctx, c); first != nil {
		return nil // a retry stores nothing, and the approval for these arguments is spent
	}
	const shown = 20
	refusal := &secretRefusal{Findings: slices.Clone(findings[:min(len(findings), shown)])}
	for i, f := range refusal.Findings {
		refusal.Findings[i] = f.Masked()
	}
	cause := secret.Refusal(findings)

	q, err := approval.Run(ctx, c, c.secretQuestion(fields, findings))
	switch {
	case fault.Is(err, workspace.NoProject):
		refusal.cause = cause.WithHint("Remove it and call again. Inside a project, a person can allow a false alarm.")
	case err != nil:
		return err
	case q.Status == gate.Go:
		return nil
	case q.Status == gate.Deny:
		c.MarkRead(ctx, q)
		cause.Message += Saying(q)
		refusal.cause = cause.WithHint("The person did not allow it (%s). Remove it and call again.", q.ID)
	default:
		refusal.Question = q.ID
		refusal.cause = cause.WithHint("Remove it and call again. If it is no secret, a person can allow it: call answer with id %s, "+
			"or have them run `ledger-mcp answer`; once they approve, send the same content again.", q.ID)
	}
	return refusal
}

// contentDigest does not depend on the order in which the arguments were written.
func (c *Call) contentDigest(fields []secret.Field) string {
	parts := make([]string, len(fields))
	for i, f := range fields {
		parts[i] = digest.Parts(f.Name, f.File, f.Text)
	}
	slices.Sort(parts)
	return digest.Parts(append(parts, c.tool)...)
}

// secretQuestion asks the person to allow findings. It names the first of them,
// and the title and recipient of the content if it has fields for those.
func (c *Call) secretQuestion(fields []secret.Field, findings []secret.Finding) gate.Request {
	view := secret.NewView(fields...)
	label := func(name string) string {
		i := slices.IndexFunc(fields, func(f secret.Field) bool { return f.Name == name })
		if i < 0 {
			return ""
		}
		return frame.Clip(frame.Line(view.Masked(i)), MaxLabel)
	}
	question := fmt.Sprintf("Let %s pass on what looks like a secret in %s", c.Agent, findings[0].Place())
	if more := len(findings) - 1; more > 0 {
		question += fmt.Sprintf(" (and %d more)", more)
	}
	if title := label("title"); title != "" {
		question += ", with “" + title + "”"
	}
	if to := label("to"); to != "" {
		question += ", to " + to
	}

	if c.tool != "" { // A person's own verbs are no tools.
		question += ", through " + c.tool
	}

	const most = 200
	var shown strings.Builder
	excerpts := view.Excerpts(findings)
	for _, e := range First(excerpts, most) {
		fmt.Fprintf(&shown, "%s, rule %s:\n    %s\n", e.Place(), e.Rule, e.Text)
	}
	if more := len(excerpts) - most; more > 0 {
		fmt.Fprintf(&shown, "and %d more\n", more)
	}
	return gate.Request{
		Action: AllowSecret.Name, Digest: c.contentDigest(fields), Question: question + "?", Context: shown.String(),
	}
}
