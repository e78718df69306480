package handoff

import (
	"context"
	"slices"
	"strings"

	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/handoff"
	"ledger-mcp/kernel/secret"
)

// mostListed bounds a packet's lists of commits, of files that are left out, and of the scanner's findings.
const mostListed = 50

// captureWork takes the sender's work from git. Source and newFiles are the arguments work and new_files.
func captureWork(ctx context.Context, c *verb.Call, source string, newFiles []string) (*handoff.Work, error) {
	project, err := c.Project()
	if err != nil {
		return nil, err
	}
	newFiles = slices.Clone(newFiles)
	for i, name := range newFiles {
		if newFiles[i], err = c.ProjectPath("new_files", name); err != nil {
			return nil, err
		}
	}
	captured, commits, err := worktree.CaptureUnshared(ctx, project.Root, worktree.Unshared{Source: source, NewFiles: newFiles, Elsewhere: c.OnHub()})
	if err != nil {
		return nil, inHandoffTerms(err)
	}
	work := &handoff.Work{Diff: captured.Diff, Base: captured.Base, Commits: frame.First(commits, mostListed)}
	for _, left := range captured.LeftOut {
		work.LeftOut = append(work.LeftOut, left.String())
	}
	work.LeftOut = frame.First(work.LeftOut, mostListed)
	return work, nil
}

// inHandoffTerms rewords a refusal of the capture, which speaks of ledger_propose's arguments.
func inHandoffTerms(err error) error {
	refusal := fault.From(err)
	reword := strings.NewReplacer(
		"git_diff", "work", "propose again", "send it again",
		"Give diff or diff_file instead.", "Leave work out.", "Narrow it with files, or split the change.", "Leave large files out.",
	).Replace
	return &fault.Error{Code: refusal.Code, Message: reword(refusal.Message), Hint: reword(refusal.Hint)}
}

// textsOf returns all of a packet that the scanner reads.
func textsOf(p *handoff.Packet) ([]secret.Field, error) {
	fields := slices.Concat(verb.StringsOf(verb.Marshal(p.Content)), verb.StringsOf(verb.Marshal(p.Project)))
	if p.Work == nil {
		return fields, nil
	}
	diff, err := secret.DiffFields("work", p.Work.Diff)
	names := secret.Field{Name: "the work's commits and file names", Text: strings.Join(slices.Concat(p.Work.Commits, p.Work.LeftOut), "\n")}
	return append(append(fields, diff...), names), err
}

// leaks returns the findings that a packet would be first to give away. Without a hub it stays in this
// clone, so what the base of its work holds, or else HEAD, is no news. A hub's host may not have that commit.
func leaks(ctx context.Context, c *verb.Call, work *handoff.Work, fields []secret.Field, findings []secret.Finding) []secret.Finding {
	switch {
	case findings == nil || c.OnHub():
		return findings
	case work == nil:
		return c.Uncommitted(ctx, "HEAD", fields, findings)
	}
	return c.Uncommitted(ctx, work.Base, fields, findings)
}

// screen refuses a packet that holds a secret, unless the person has allowed it. The packet then says what they allowed.
func screen(ctx context.Context, c *verb.Call, p *handoff.Packet) error {
	if _, err := p.Work.Check(); err != nil {
		return err // nobody is asked about a packet that could not be sent
	}
	fields, err := textsOf(p)
	if err != nil {
		return err
	}
	p.Allowed = nil
	return secret.Screen(func(fields []secret.Field, findings []secret.Finding) error {
		if findings = leaks(ctx, c, p.Work, fields, findings); len(findings) == 0 {
			return nil
		}
		p.Allowed = placesOf(findings)
		return c.AllowSecrets(ctx, false)(fields, findings)
	}, fields...)
}

// placesOf lists findings as a packet does those that were allowed.
func placesOf(findings []secret.Finding) (places []string) {
	for _, f := range findings {
		places = append(places, f.Place()+", rule "+f.Rule)
	}
	return frame.First(places, mostListed)
}

// checkForHub refuses a stored packet that would take to a hub a secret that nobody has
// allowed. It passed as a committed value, before the project joined the hub.
func checkForHub(c *verb.Call, p *handoff.Packet) error {
	if !c.OnHub() {
		return nil
	}
	fields, err := textsOf(p)
	if findings := secret.Scan(fields...); findings != nil && !slices.Equal(placesOf(findings), p.Allowed) {
		return secret.Refusal(findings)
	}
	return err
}
