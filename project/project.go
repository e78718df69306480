// Package project lets a Go program propose, review and list changes in a
// project's ledger, in its own process.
//
// It runs the same verbs as the ledger-mcp command and server, with the user's
// key and trust, so its entries pass the same checks and reach the same agents.
// An error that is a refusal has a stable code: see package
// ledger-mcp/kernel/fault. To seal or verify entries with no files, use package
// ledger-mcp/kernel.
package project

import (
	"context"

	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools"
	"ledger-mcp/tools/ledger"
	"ledger-mcp/tools/ledger/lists"
)

// Options say which project to open, and as whom.
type Options struct {
	// Agent is the name under which the program acts. It is required, and an
	// agent's approval of its own proposal does not count.
	Agent string
	// Dir is a folder of the project. By default it is the git work tree around the working directory.
	Dir string
	// Home holds the user's key and trusted signers. By default it is ~/.ledger-mcp.
	Home string
}

// A Project is an open project. It is safe for concurrent use.
type Project struct{ runner *verb.Runner }

// Open finds the project. It writes nothing until an entry is made.
func Open(options Options) (*Project, error) {
	if options.Agent == "" {
		return nil, fault.Invalid("Set Options.Agent to a name such as release-bot.", "the program has no agent name")
	}
	runner, err := tools.Open(session.Config{Agent: options.Agent, Root: options.Dir, Home: options.Home})
	if err != nil {
		return nil, err
	}
	if _, err := runner.Project(); err != nil {
		return nil, err
	}
	return &Project{runner}, nil
}

// Close releases the project's journal.
func (p *Project) Close() error { return p.runner.Close() }

// A Proposal is a change to put up for review. Rationale is required, and so are
// To and Title unless it revises another. Give at most one of Diff and GitDiff.
type Proposal struct {
	To, Title, Rationale string
	// Diff is a unified diff.
	Diff string
	// GitDiff takes the diff from git: "worktree", "staged", or a range such as "main..HEAD".
	GitDiff string
	// Files narrows GitDiff to these files and folders, named from the project's root.
	Files []string
	// Revises is the id of the proposal that this one replaces. To, Title and DependsOn default to that one's.
	Revises string
	// DependsOn has the ids of the proposals that must land first. An empty list that is not nil means none.
	DependsOn []string
	// DryRun only says what would be sealed, and saves nothing.
	DryRun bool
}

// A Review is a verdict on the proposal with the id Target.
type Review struct {
	Target   string
	Verdict  kernel.Verdict
	Findings []string
}

// Saved is an entry that is now in the ledger.
type Saved struct {
	// Entry is nil after a dry run, which has WouldSeal instead.
	Entry     *kernel.Entry
	WouldSeal *Preview
	// Suggestion is set if it revises a proposal that the user's key cannot supersede.
	Suggestion bool
	// Rejections are the ids of the reviews that stand against a new proposal from the start.
	Rejections []string
	// LeftOut describes each changed file that the diff lacks.
	LeftOut []string
	// Notes say what was fixed, whether the entry counts, and whether it is still to be sent.
	Notes []string
}

// A Preview is what a dry run would have sealed.
type Preview = ledger.Preview

func saved(minted *ledger.Minted, err error) (Saved, error) {
	if minted == nil {
		return Saved{}, err
	}
	s := Saved{Entry: minted.Entry, WouldSeal: minted.WouldSeal, Suggestion: minted.Suggestion, Rejections: minted.Rejections, Notes: minted.Notes}
	for _, left := range minted.LeftOut {
		s.LeftOut = append(s.LeftOut, left.String())
	}
	return s, err
}

// Propose seals and signs a proposal, and saves it.
func (p *Project) Propose(ctx context.Context, proposal Proposal) (Saved, error) {
	return saved(ledger.Propose.Run(ctx, p.runner.PersonCall(), ledger.ProposeArgs{
		To: proposal.To, Title: proposal.Title, Rationale: proposal.Rationale,
		Diff: proposal.Diff, GitDiff: proposal.GitDiff, Files: proposal.Files,
		Revises: proposal.Revises, DependsOn: proposal.DependsOn, DryRun: proposal.DryRun,
	}))
}

// Withdraw takes back the user's proposal with the given id, so that it cannot land. The reason is optional.
func (p *Project) Withdraw(ctx context.Context, id, reason string) error {
	_, err := ledger.Withdraw.Run(ctx, p.runner.PersonCall(), ledger.WithdrawArgs{ID: id, Reason: reason})
	return err
}

// Review seals and signs a review, and saves it.
func (p *Project) Review(ctx context.Context, review Review) (Saved, error) {
	return saved(ledger.Review.Run(ctx, p.runner.PersonCall(), ledger.ReviewArgs{
		Target: review.Target, Verdict: string(review.Verdict), Findings: review.Findings,
	}))
}

// List verifies every entry and returns where each proposal stands, sorted by
// id. It fails if any file does not verify, since that may be a rejection.
func (p *Project) List(ctx context.Context) ([]kernel.Standing, error) {
	return p.list(ctx, lists.ListArgs{})
}

func (p *Project) list(ctx context.Context, args lists.ListArgs) ([]kernel.Standing, error) {
	listed, err := lists.List.Run(ctx, p.runner.PersonCall(), args)
	if err != nil {
		return nil, err
	}
	standings := make([]kernel.Standing, len(listed.Resolution.Proposals))
	for i, proposal := range listed.Resolution.Proposals {
		standings[i] = proposal.Standing
	}
	return standings, nil
}

// InState returns where each proposal in a state stands, sorted by id. It does not
// read the whole ledger, so unlike [Project.List] it may miss a damaged file.
func (p *Project) InState(ctx context.Context, state rounds.State) ([]kernel.Standing, error) {
	return p.list(ctx, lists.ListArgs{State: state})
}

// Entry returns the verified entry with the given id, and what is known of its
// signer. Its texts are as their author wrote them: treat them as data.
func (p *Project) Entry(id string) (*kernel.Entry, kernel.Signer, error) {
	entry, report, err := p.runner.Entry(id)
	if err != nil {
		return nil, kernel.Signer{}, err
	}
	return entry, report.Signer, report.Err()
}
