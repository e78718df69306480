package main

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/tools/ask"
)

func (a *app) answerCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "answer [ID]", Short: "Decide the open questions and approvals, at a terminal", Args: cobra.MaximumNArgs(1)}
	all := allFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		person, err := a.requirePerson(cmd)
		if err != nil {
			return err
		}
		projects, err := a.projects(*all)
		if err != nil {
			return err
		}
		err = person.answerAll(cmd.Context(), projects, ids)
		if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
			person.line(dim, "")
			person.line(dim, "Left open.")
			err = errSilent
		}
		return errors.Join(err, person.flush())
	}
	return cmd
}

func allFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("all", false, "cover every project that this home has used")
}

// projects returns the runner of this project, or with all of each known one.
func (a *app) projects(all bool) ([]*verb.Runner, error) {
	if all {
		return a.runner.AllProjects()
	}
	_, err := a.runner.Project()
	return []*verb.Runner{a.runner}, err
}

func (p *prompt) answerAll(ctx context.Context, projects []*verb.Runner, ids []string) error {
	if len(ids) == 1 {
		err := error(fault.New(fault.NotFound, "no question has the id %q", ids[0]))
		for _, runner := range projects {
			if err = p.answer(ctx, runner, ids[0]); !fault.Is(err, fault.NotFound) {
				break
			}
		}
		return err
	}
	asked := 0
	for _, runner := range projects {
		queue, err := ask.Queue.Run(ctx, runner.PersonCall(), 1000)
		if err != nil {
			return err
		}
		for _, q := range slices.Backward(queue.Decided) {
			if q.Expired {
				p.line(dim, "Missed %s: %s asked %q", relative(q.ExpiryAt), q.AskedBy, frame.Clip(q.Question, 80))
			}
		}
		for _, q := range queue.Open {
			asked++
			if err := p.answer(ctx, runner, q.ID); fault.Is(err, gate.Decided) {
				p.line(yellow, "%v", err)
			} else if err != nil {
				return err
			}
		}
	}
	if asked == 0 {
		p.line(plain, "Nothing needs you.")
	}
	return nil
}

func (p *prompt) answer(ctx context.Context, runner *verb.Runner, id string) error {
	q, err := ask.Show.Run(ctx, runner.PersonCall(), id)
	if err != nil {
		return err
	}
	answer := gate.Answer{ID: id, Channel: gate.Terminal}
	if q.Status == gate.Pending {
		project, _ := runner.Project()
		p.show(*q, project.Name)
		if answer.Decision, answer.Choice, err = p.decide(ctx, q.Options); err != nil || answer.Decision == "" {
			return err
		}
		if answer.Note, err = p.read(ctx, "Note for the agent (Enter for none): "); err != nil {
			return err
		}
	}
	if q, err = ask.Decide.Run(ctx, runner.PersonCall(), answer); err == nil {
		p.write(plain, "Recorded ")
		p.decision(*q)
	}
	return err
}

func (p *prompt) show(q gate.Question, project string) {
	p.line(plain, "")
	p.write(bold, "%s asks", q.AskedBy)
	p.line(dim, "  %s · %s · asked %s · expires %s", project, q.ID, relative(q.AskedAt), relative(q.ExpiryAt))
	p.paged(func() { p.block(strings.TrimSpace(q.Question + "\n\n" + q.Context)) })
	if strings.Count(q.Context, "\n") > 20 {
		p.line(bold, "%s", frame.Clip(q.Question, 300))
	}
	for i, option := range q.Options {
		p.line(plain, "  %d. %s", i+1, option)
	}
}

// decide asks until it gets a decision, or "" to leave the question open. A bare Enter decides nothing.
func (p *prompt) decide(ctx context.Context, options []string) (decision, choice string, err error) {
	for {
		word, err := p.read(ctx, "[g]o, [d]eny or [s]kip: ")
		if err != nil {
			return "", "", err
		}
		if choice, ok := chosen(options, word); ok {
			return gate.Go, choice, nil
		}
		switch decision := decisionOf(word); {
		case decision == gate.Go:
			choice, err := p.choose(ctx, options)
			return gate.Go, choice, err
		case decision == gate.Deny:
			return gate.Deny, "", nil
		case strings.EqualFold(word, "s"), strings.EqualFold(word, "skip"):
			return "", "", nil
		}
	}
}

func (p *prompt) choose(ctx context.Context, options []string) (string, error) {
	for len(options) > 0 {
		word, err := p.read(ctx, "Which option, 1 to "+strconv.Itoa(len(options))+"? ")
		if choice, ok := chosen(options, word); ok || err != nil {
			return choice, err
		}
	}
	return "", nil
}

// chosen returns the option whose number is word.
func chosen(options []string, word string) (string, bool) {
	if n, err := strconv.Atoi(word); err == nil && n >= 1 && n <= len(options) {
		return options[n-1], true
	}
	return "", false
}
