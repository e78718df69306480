package main

import (
	"time"

	"github.com/spf13/cobra"

	"ledger-mcp/kernel/gate"
	"ledger-mcp/tools/ask"
)

func (a *app) askCommand() *cobra.Command {
	return toolCommand[ask.Args, ask.Asked]{
		use: "ask QUESTION", short: "Ask a person, and wait: exit 0 on go, 1 on deny or timeout",
		example: `  ledger-mcp ask "Deploy to production?" --timeout 2h && ./deploy`,
		tool:    ask.Ask, positional: []string{"question"}, omit: []string{"wait"},
		help: flagHelp{
			"context": "the `TEXT` that the person needs in order to decide",
			"options": "an `OPTION` to choose from; repeat it for up to 12",
			"timeout": "deny if nobody answers in this `TIME`, such as 2h (default 30m)",
			"id":      "wait again for the question with this `ID`",
		},
		prepare: func(_ *cobra.Command, args arguments) error { return set(args, "wait", 0) },
		follow: func(cmd *cobra.Command, asked *ask.Asked) (_ *ask.Asked, err error) {
			if asked.Status == gate.Pending {
				a.progress.Stop()
				a.note("Waiting. Answer with `ledger-mcp answer %s` in another terminal, or in `ledger-mcp ui`; it expires %s.", asked.ID, relative(asked.ExpiryAt))
			}
			for err == nil && asked.Status == gate.Pending {
				asked, err = ask.Ask.Run(cmd.Context(), a.runner.PersonCall(), ask.Args{ID: asked.ID, Wait: new(time.Hour.Seconds())})
			}
			if err == nil && asked.Status != gate.Go {
				err = errSilent
			}
			return asked, err
		},
		print: func(p *printer, asked *ask.Asked) { p.decision(asked.Question) },
	}.build(a)
}

// decision writes a question's answer on one line.
func (p *printer) decision(q gate.Question) {
	switch {
	case q.Expired:
		p.write(yellow, "missed")
	case q.Status == gate.Go:
		p.write(green, "go")
	default:
		p.write(red, "deny")
	}
	if q.Choice != "" {
		p.write(plain, ": %s", q.Choice)
	}
	if q.Note != "" {
		p.write(plain, " (%s)", q.Note)
	}
	p.line(plain, "")
}
