package handoff

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/handoff"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/paths"
	"ledger-mcp/kernel/secret"
)

// RecapArgs are what a person says of a recap. Only To is required.
type RecapArgs struct {
	To        string `json:"to"`
	Title     string `json:"title"`
	Summary   string `json:"summary"`
	ExpiresIn string `json:"expires_in"`
}

// Recapped names a recap, and the agent in whose name it was drafted.
type Recapped struct{ ID, Agent string }

// Recap drafts a handoff for an agent that can no longer write one: the command's
// --agent, or else the one that last spoke in this work tree.
var Recap = verb.ForPerson("recap", func(ctx context.Context, c *verb.Call, args RecapArgs) (*Recapped, error) {
	last, err := lastConversation(c, args.To)
	if err != nil {
		return nil, err
	}
	c.Agent = cmp.Or(last.Agent, c.Agent)
	c.Client = c.ClientOf(c.Agent)
	id, err := draftRecap(ctx, c, last, args)
	return verb.Succeeded(Recapped{id, c.Agent}, err)
})

var storeRecap = verb.Writes(handoff.Recap)

// draftRecap stores the packet that the calling agent would have written, in place of
// any earlier recap of this work tree, and asks the person whether to send it.
func draftRecap(ctx context.Context, c *verb.Call, last conversation, args RecapArgs) (string, error) {
	const untilItExpires = 366 * 24 * time.Hour // a limit may last for days, and the person stay away as long
	project, err := c.Project()
	if err != nil {
		return "", err
	}
	draft := handoff.Composition{Timeout: untilItExpires, Member: memberOf(c), Tree: digest.Parts(project.Root)}
	if draft.Life, err = verb.ParseDuration("expires_in", args.ExpiresIn); err != nil {
		return "", err
	}
	if draft.Project, err = checkout(ctx, c); err != nil {
		return "", err
	}
	place := strings.TrimSuffix(draft.Project.Name+" on "+draft.Project.Branch, " on ")
	draft.Content = handoff.Content{
		Type: handoff.Share, To: args.To, Title: cmp.Or(args.Title, frame.Clip("Work in progress in "+place, verb.MaxLabel)),
		Summary: cmp.Or(args.Summary, "Drafted by ledger-mcp for "+c.Agent+", which could not write this itself. Its reasons may not be here."),
		Finding: last.text(), NextSteps: unfinished(ctx, c),
	}
	if err := route(ctx, c, &draft.Packet); err != nil {
		return "", err
	}
	if project.Git {
		if draft.Work, err = allWork(ctx, c, project.Root); err != nil {
			draft.Failures = []string{"Its work is not in this packet: " + secret.Mask(err.Error())}
		}
	}
	if err := screen(ctx, c, &draft.Packet); err != nil {
		return "", err
	}
	return storeRecap.Run(ctx, c, draft)
}

// unfinished lists the caller's open proposals and tasks.
func unfinished(ctx context.Context, c *verb.Call) (items []string) {
	for _, f := range c.Table {
		if f.Unfinished == nil {
			continue
		}
		for _, item := range f.Unfinished(ctx, c) {
			items = append(items, frame.Clip(secret.Mask(item), 2*verb.MaxLabel))
		}
	}
	return items
}

// allWork captures the work with its untracked files, or returns nil if there is none.
// Nobody is there to choose, so it leaves out, and names, each file that would have the packet refused.
func allWork(ctx context.Context, c *verb.Call, root string) (*handoff.Work, error) {
	untracked, err := worktree.SmallUntracked(ctx, root, handoff.MaxWork)
	if err != nil {
		return nil, err
	}
	untracked = slices.DeleteFunc(untracked, func(name string) bool { return paths.Check(name) != nil })
	work, err := captureWork(ctx, c, "worktree", untracked)
	if fault.Is(err, patch.Empty) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for _, list := range [][]string{work.Commits, work.LeftOut} {
		for i, text := range list {
			list[i] = secret.Mask(text)
		}
	}
	return withoutUnfit(ctx, c, work)
}

// withoutUnfit returns work less the files that cannot be applied or would leak a secret, and then less the largest until it fits.
func withoutUnfit(ctx context.Context, c *verb.Call, work *handoff.Work) (*handoff.Work, error) {
	const header, roomForLists = "diff --git ", 64 << 10
	sections := strings.Split(strings.TrimSuffix(strings.TrimPrefix(work.Diff, header), "\n"), "\n"+header)
	bySize := make([]int, len(sections))
	for i := range sections {
		bySize[i], sections[i] = i, header+sections[i]+"\n"
	}
	slices.SortStableFunc(bySize, func(a, b int) int { return len(sections[a]) - len(sections[b]) })
	var dropped []string
	room := handoff.MaxWork - roomForLists
	for _, i := range bySize {
		fields, err := secret.DiffFields("work", sections[i])
		if err != nil {
			return nil, err
		}
		name, size := secret.Mask(fields[len(fields)-1].File), len(verb.Marshal(sections[i]))
		_, err = (&handoff.Work{Diff: sections[i]}).Patch()
		switch {
		case err != nil:
			dropped, sections[i] = append(dropped, name+" (cannot be applied)"), ""
		case size > room:
			dropped, sections[i] = append(dropped, name+" (too large)"), ""
		case len(leaks(ctx, c, work, fields, secret.Scan(fields...))) > 0:
			dropped, sections[i] = append(dropped, name+" (holds what looks like a secret)"), ""
		default:
			room -= size
		}
	}
	work.Diff, work.LeftOut = strings.Join(sections, ""), append(frame.First(dropped, mostListed), work.LeftOut...)
	if work.Diff == "" {
		return nil, fault.New(patch.Empty, "each file was left out: %s", frame.Summary(dropped))
	}
	return work, nil
}
