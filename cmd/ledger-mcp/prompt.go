package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/tools/ledger/readiness"
)

// prompt puts questions to the person at a terminal.
type prompt struct {
	*printer
	in *bufio.Reader
}

// person returns nil unless the input and the output are a person's terminal. An agent whose shell has one would answer for itself.
func (a *app) person() *prompt {
	if !a.personReads(a.out) {
		return nil
	}
	return &prompt{a.printer(), bufio.NewReader(a.in)}
}

// requirePerson is [app.person] for a command that cannot do without one.
func (a *app) requirePerson(cmd *cobra.Command) (*prompt, error) {
	if person := a.person(); person != nil {
		return person, nil
	}
	return nil, cmp.Or(a.runner.PersonCall().RefuseAgentShell(cmd.Name()), verb.Redirected(cmd.Name()))
}

// read prints a label, and returns the line that the person types.
func (p *prompt) read(ctx context.Context, label string) (string, error) {
	defer p.app.progress.Pause()()
	p.write(cyan, "%s", label)
	if err := p.flush(); err != nil {
		return "", err
	}
	line, err := interruptible(ctx, func() (string, error) { return p.in.ReadString('\n') })
	return strings.ToValidUTF8(strings.TrimSpace(line), "\uFFFD"), err
}

// confirm asks until it gets a yes or a no. A bare Enter is no, and so is the end of the input.
func (p *prompt) confirm(ctx context.Context, question string) (bool, error) {
	for {
		word, err := p.read(ctx, question+" [y/N]: ")
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if err != nil || word == "" {
			return false, err
		}
		if decision := decisionOf(word); decision != "" {
			return decision == gate.Go, nil
		}
	}
}

// decisionOf returns the decision that a word stands for at every prompt, or "".
func decisionOf(word string) string {
	switch strings.ToLower(word) {
	case "g", "go", "y", "yes":
		return gate.Go
	case "d", "deny", "n", "no":
		return gate.Deny
	}
	return ""
}

// askAndRetry puts the approval that a tool's outcome waits for to the person at
// the terminal, and then returns what retry gives. With no person there it returns the outcome as it is.
func askAndRetry[R any](ctx context.Context, a *app, approval string, result *R, refusal error, retry func() (*R, error)) (*R, error) {
	person := a.person()
	if person == nil {
		return result, refusal
	}
	err := person.answer(ctx, a.runner, approval)
	if errors.Is(err, io.EOF) || fault.Is(err, gate.Decided) { // It may have been answered elsewhere, or closed.
		err = nil
	}
	if err := errors.Join(err, person.flush()); err != nil {
		return result, err
	}
	return retry()
}

// askWhenRefused runs a verb, and repeats [askAndRetry] for each new question that it is refused for: an
// allowance, or the one that questionIn, if not nil, finds in its result. With --json it asks nothing.
func askWhenRefused[R any](ctx context.Context, a *app, questionIn func(*R) string, run func() (*R, error)) (*R, error) {
	result, err := run()
	for asked := ""; fault.Is(err, gate.HumanRequired) && !a.asJSON; {
		question := readiness.PendingAllowance(err)
		if question == "" && result != nil && questionIn != nil {
			question = questionIn(result)
		}
		if question == "" || question == asked {
			break
		}
		asked = question
		result, err = askAndRetry(ctx, a, question, result, err, run)
	}
	return result, err
}
