package tools

import (
	"context"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paste"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/paths"
)

type proposeArgs struct {
	To        string   `json:"to"`
	Title     string   `json:"title"`
	Rationale string   `json:"rationale"`
	Files     []string `json:"files"`
	Diff      string   `json:"diff"`
	DiffFile  string   `json:"diff_file"`
	GitDiff   string   `json:"git_diff"`
}

func propose(ctx context.Context, c *call, args proposeArgs) (*Minted, error) {
	to := strings.TrimSpace(args.To)
	draft := kernel.Entry{Header: kernel.Header{Kind: kernel.Proposal, To: to, Title: args.Title}, Rationale: args.Rationale}
	for _, field := range [][2]string{{"to", args.To}, {"title", args.Title}, {"rationale", args.Rationale}} {
		if strings.TrimSpace(field[1]) == "" {
			return nil, fault.Invalid("Write something there.", "%s is blank", field[0])
		}
	}
	for i, name := range args.Files {
		if inside, err := c.projectPath("files", name); err == nil { // agents often give absolute paths
			args.Files[i] = inside
		}
	}
	// This opens the journal, which the record needs later, while the diff is being read and sealed.
	staysHere := sync.OnceValue(func() bool { return c.isLocal(ctx, to) })
	go staysHere()
	defer staysHere()
	diff, notes, err := c.proposedDiff(ctx, args)
	if err != nil {
		return nil, err
	}
	var fixed patch.Fixed
	if diff != "" {
		if fixed, err = patch.Fix(diff); err != nil {
			return nil, err
		}
	}
	if draft.SuggestedDiff = fixed.Diff; args.GitDiff != "" {
		args.Files = nil // they only narrowed the diff, and may be folders
	}
	draft.TargetFiles = targetFiles(args.Files, fixed.Files)
	if err := c.screenEntry(ctx, &draft); err != nil {
		return nil, err
	}
	return c.mint(ctx, draft, staysHere, append(notes, fixed.Notes...))
}

func (c *call) proposedDiff(ctx context.Context, args proposeArgs) (diff string, notes []string, err error) {
	if howMany(args.Diff != "", args.DiffFile != "", args.GitDiff != "") > 1 {
		return "", nil, fault.Invalid("Choose where the diff comes from.", "give only one of diff, diff_file and git_diff")
	}
	switch {
	case args.DiffFile != "":
		data, err := c.readProjectFile("diff_file", args.DiffFile)
		if err == nil {
			data, err = paste.Text(data)
		}
		if err == nil && len(data) == 0 {
			err = fault.New(patch.Empty, "diff_file: %s is empty", args.DiffFile).WithHint("Write the diff to it first, or use git_diff.")
		}
		if err == nil && !utf8.Valid(data) {
			err = fault.Invalid("Use git_diff, which carries such files as binary patches.", "diff_file: %s is not UTF-8", args.DiffFile)
		}
		return string(data), nil, err
	case args.GitDiff != "":
		project, err := c.Project()
		if err != nil {
			return "", nil, err
		}
		captured, err := worktree.Capture(ctx, project.Root, args.GitDiff, args.Files)
		return captured.Diff, captured.Notes, err
	}
	return args.Diff, nil, nil
}

// targetFiles returns the named files, then those that only the diff touches, each once.
func targetFiles(named, touched []string) []string {
	var files []string
	seen := map[string]bool{}
	for i, name := range slices.Concat(named, touched) {
		if clean, err := paths.Clean(name); err == nil && i < len(named) {
			name = clean
		}
		if !seen[name] {
			files, seen[name] = append(files, name), true
		}
	}
	return files
}
