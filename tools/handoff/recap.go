package handoff

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/handoff"
	"ledger-mcp/kernel/state"
)

// Recap drafts the content of a handoff from the journal and `git status`, for
// an agent that has no context left to write one. It holds only what the
// command's agent may read.
var Recap = verb.ForPerson("recap", recap)

func recap(ctx context.Context, c *verb.Call, _ verb.None) (*handoff.Content, error) {
	const mostEvents, mostFiles = 20, 200
	here, err := checkout(ctx, c)
	if err != nil {
		return nil, err
	}
	events, err := verb.Reads(state.Log).Run(ctx, c, state.Filter{Newest: true, Limit: 5 * mostEvents, Bodies: true})
	if err != nil {
		return nil, err
	}
	recap := &handoff.Content{
		Type: handoff.Share, Title: frame.Clip(strings.TrimSuffix("Work in progress in "+here.Name+" on "+here.Branch, " on "), verb.MaxLabel),
		Summary:   "Drafted from the journal and git status, not by the agent that did the work. Its reasons are not here.",
		NextSteps: []string{"Read the uncommitted changes with git diff.", "Call status for open questions, proposals and tasks."},
	}
	for _, e := range events {
		if e.Body != nil && e.Body.Title != "" && len(recap.Tried) < mostEvents {
			recap.Tried = append(recap.Tried, fmt.Sprintf("%s %s %s %s: %s", e.At, e.Actor(), e.Type, e.Correlation, frame.Clip(e.Body.Title, verb.MaxLabel)))
		}
	}
	slices.Reverse(recap.Tried)
	var changes []string
	if project, err := c.Project(); err == nil && project.Git {
		out, err := git.Run(ctx, project.Root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal")
		if err != nil {
			return nil, err
		}
		changes = strings.FieldsFunc(strings.ToValidUTF8(string(out), "?"), func(r rune) bool { return r == 0 })
	}
	recap.Finding = fmt.Sprintf("Paths with uncommitted changes: %d.", len(changes))
	if len(changes) > mostFiles {
		recap.Finding, changes = fmt.Sprintf("%s The first %d are listed.", recap.Finding, mostFiles), changes[:mostFiles]
	}
	for _, change := range changes {
		recap.Files = append(recap.Files, change[len("XY "):])
	}
	if len(changes) > 0 {
		recap.Evidence = []handoff.Evidence{{ID: "status", Kind: "command_output", Source: "git status --porcelain", Excerpt: strings.Join(changes, "\n")}}
	}
	return recap, nil
}
