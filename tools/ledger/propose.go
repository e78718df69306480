package ledger

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/tools/ledger/labels"
	"ledger-mcp/tools/ledger/proposals"
	"ledger-mcp/tools/ledger/reading"
)

// ProposeArgs are the arguments of ledger_propose.
type ProposeArgs struct {
	To        string   `json:"to"`
	Title     string   `json:"title"`
	Rationale string   `json:"rationale"`
	Files     []string `json:"files"`
	NewFiles  []string `json:"new_files"`
	Diff      string   `json:"diff"`
	DiffFile  string   `json:"diff_file"`
	GitDiff   string   `json:"git_diff"`
	Revises   string   `json:"revises"`
	// DependsOn is nil to keep those of the proposal that is revised.
	DependsOn []string `json:"depends_on"`
	DryRun    bool     `json:"dry_run"`
	// StartReviewer names a client to run headless.
	StartReviewer string `json:"start_reviewer"`
}

func propose(ctx context.Context, c *verb.Call, args ProposeArgs) (*Minted, error) {
	args.Files, args.NewFiles = fromRoot(c, args.Files), fromRoot(c, args.NewFiles)
	draft, parent, err := linkedDraft(c, args)
	if err != nil {
		return nil, err
	}
	// This opens the journal, which the record needs later, while the diff is being read and sealed.
	to := strings.TrimSpace(draft.To)
	route := sync.OnceValue(func() ledger.Route {
		if parent != nil {
			return routeOfRevision(ctx, c, parent, strings.TrimSpace(args.To))
		}
		return proposals.RouteTo(ctx, c, to)
	})
	sign, screening := proposals.SignAs, proposals.Screening{Call: c, Parent: parent, Route: route}
	if args.DryRun {
		sign, route = rehearseAs, func() ledger.Route { return ledger.InDoubt } // It goes nowhere, and needs no journal.
	}
	go c.Origin(ctx) // Git names the author meanwhile.
	go route()
	defer route()
	if parent != nil && args.GitDiff == "worktree" && args.NewFiles == nil && len(args.Files) == 0 {
		if args.NewFiles, err = untrackedFilesOf(ctx, c, parent); err != nil {
			return nil, err
		}
	}
	change, err := proposedChange(ctx, c, args)
	if err != nil {
		return nil, err
	}
	draft.Diff, draft.Base = change.Diff, change.Base
	if args.GitDiff == "" { // With git_diff they only narrow the diff, and may be folders.
		draft.Files = args.Files
	} else {
		notes, err := reading.FitDraft(ctx, c, &draft)
		if err != nil {
			return nil, err
		}
		change.Notes = append(change.Notes, notes...)
	}
	signer, err := sign(ctx, c)
	if err != nil {
		return nil, err
	}
	screening.Base = draft.Base
	signer.AllowSecrets = screening.Allow(ctx, signer.AllowSecrets)
	entry, fixes, err := kernel.NewProposal(draft, signer, time.Now())
	if err != nil {
		return nil, err
	}
	outlook, notes, err := outlookOf(c, entry, signer.Key, route())
	if err != nil {
		return nil, err
	}
	notes = slices.Concat(notes, change.Notes, fixes)
	leftOut := verb.Present(c.Budget.Share(6), change.LeftOut, func(l worktree.LeftOut) worktree.LeftOut {
		l.File = labels.Name(c, l.File)
		return l
	})
	c.Budget = verb.After(verb.After(c.Budget, leftOut), outlook)
	var minted *Minted
	if args.DryRun {
		minted = &Minted{DryRun: true, WouldSeal: previewOf(c, entry), Notes: shortNotes(notes)}
	} else if minted, err = mint(ctx, c, entry, screening.Narrow(route()), notes); minted == nil {
		return nil, err
	}
	if entry.Revises != "" && !args.DryRun {
		outlook.markRead(c, entry.From)
	}
	minted.Outlook, minted.LeftOut, minted.MoreLeftOut = outlook, leftOut, len(change.LeftOut)-len(leftOut)
	return minted, err
}

// fromRoot returns names as paths from the project's root, since agents often
// give absolute ones. A name outside the project stays as it is.
func fromRoot(c *verb.Call, names []string) []string {
	names = slices.Clone(names)
	for i, name := range names {
		if inside, err := c.ProjectPath("files", name); err == nil {
			names[i] = inside
		}
	}
	return names
}

// proposedChange returns the diff that args give or name, with its base.
func proposedChange(ctx context.Context, c *verb.Call, args ProposeArgs) (change worktree.Captured, err error) {
	switch {
	case verb.HowMany(args.Diff != "", args.DiffFile != "", args.GitDiff != "") > 1:
		return change, fault.Invalid("Choose where the diff comes from.", "give only one of diff, diff_file and git_diff")
	case args.GitDiff != "":
		project, err := c.Project()
		if err != nil {
			return change, err
		}
		return worktree.Capture(ctx, project.Root, worktree.Selection{Source: args.GitDiff, Files: args.Files, NewFiles: args.NewFiles, NewFolders: true})
	case len(args.NewFiles) > 0:
		return change, fault.Invalid("Add git_diff worktree, or put the files in the diff.", "new_files needs git_diff")
	case args.DiffFile != "":
		if args.Diff, err = readDiffFile(c, args.DiffFile); err != nil {
			return change, err
		}
	}
	if args.Diff == "" || !c.InProject() {
		return worktree.Captured{Diff: args.Diff}, nil
	}
	project, err := c.Project()
	if err != nil {
		return change, err
	}
	return worktree.Repair(ctx, project.Root, args.Diff)
}

func readDiffFile(c *verb.Call, name string) (string, error) {
	text, err := c.ReadProjectText("diff_file", name)
	switch {
	case err != nil:
		return "", err
	case text == "":
		return "", fault.New(patch.Empty, "diff_file: %s is empty", name).WithHint("Write the diff to it first, or use git_diff.")
	case !utf8.ValidString(text):
		return "", fault.Invalid("Use git_diff, which carries such files as binary patches.", "diff_file: %s is not UTF-8", name)
	}
	return text, nil
}
