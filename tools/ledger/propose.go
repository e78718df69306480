package ledger

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
)

// ProposeArgs are the arguments of ledger_propose.
type ProposeArgs struct {
	To        string   `json:"to"`
	Title     string   `json:"title"`
	Rationale string   `json:"rationale"`
	Files     []string `json:"files"`
	Diff      string   `json:"diff"`
	DiffFile  string   `json:"diff_file"`
	GitDiff   string   `json:"git_diff"`
}

func propose(ctx context.Context, c *verb.Call, args ProposeArgs) (*Minted, error) {
	for i, name := range args.Files {
		if inside, err := c.ProjectPath("files", name); err == nil { // agents often give absolute paths
			args.Files[i] = inside
		}
	}
	// This opens the journal, which the record needs later, while the diff is being read and sealed.
	staysHere := sync.OnceValue(func() bool { return isLocal(ctx, c, strings.TrimSpace(args.To)) })
	go staysHere()
	defer staysHere()
	diff, notes, err := proposedDiff(ctx, c, args)
	if err != nil {
		return nil, err
	}
	if args.GitDiff != "" {
		args.Files = nil // they only narrowed the diff, and may be folders
	}
	signer, err := signAs(ctx, c)
	if err != nil {
		return nil, err
	}
	draft := kernel.ProposalDraft{To: args.To, Title: args.Title, Rationale: args.Rationale, Diff: diff, Files: args.Files}
	entry, fixes, err := kernel.NewProposal(draft, signer, time.Now())
	if err != nil {
		return nil, err
	}
	return mint(ctx, c, entry, staysHere, append(notes, fixes...))
}

func proposedDiff(ctx context.Context, c *verb.Call, args ProposeArgs) (diff string, notes []string, err error) {
	if verb.HowMany(args.Diff != "", args.DiffFile != "", args.GitDiff != "") > 1 {
		return "", nil, fault.Invalid("Choose where the diff comes from.", "give only one of diff, diff_file and git_diff")
	}
	switch {
	case args.DiffFile != "":
		text, err := c.ReadProjectText("diff_file", args.DiffFile)
		if err == nil && text == "" {
			err = fault.New(patch.Empty, "diff_file: %s is empty", args.DiffFile).WithHint("Write the diff to it first, or use git_diff.")
		}
		if err == nil && !utf8.ValidString(text) {
			err = fault.Invalid("Use git_diff, which carries such files as binary patches.", "diff_file: %s is not UTF-8", args.DiffFile)
		}
		return text, nil, err
	case args.GitDiff != "":
		project, err := c.Project()
		if err != nil {
			return "", nil, err
		}
		captured, err := worktree.Capture(ctx, project.Root, worktree.Selection{Source: args.GitDiff, Files: args.Files})
		if len(captured.LeftOut) > 0 {
			captured.Notes = append(captured.Notes, fmt.Sprint("Left out: ", captured.LeftOut))
		}
		return captured.Diff, captured.Notes, err
	}
	return args.Diff, nil, nil
}
