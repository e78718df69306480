package reading

import (
	"context"
	"math"
	"slices"
	"strings"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/findings"
	"ledger-mcp/kernel/patch"
)

// The verbs by which the web inbox reads a proposal's code.
var (
	// ShowChanges returns its diff, file by file.
	ShowChanges = verb.ForPerson("changes", showChanges)
	// ShowFile returns all the lines of one of its files, as proposed.
	ShowFile = verb.ForPerson("file", showFile)
)

// ChangesArgs are the arguments of [ShowChanges]. Since is as for ledger_show.
type ChangesArgs struct {
	ID    string `json:"id"`
	Since string `json:"since"`
}

// Changes are a diff, split where a landing would split it.
type Changes struct {
	Files []ChangedFile `json:"files"`
	// Rest is the text that belongs to no file, such as a commit message, or all of a diff that cannot be read.
	Rest  string   `json:"rest,omitzero"`
	Notes []string `json:"notes"`
}

// A ChangedFile is one file's part of a diff. Names are empty, and modes 0, where there is no file or the diff does not say.
type ChangedFile struct {
	Path    string     `json:"path"`
	OldPath string     `json:"old_path"`
	Deleted bool       `json:"deleted"`
	Copied  bool       `json:"copied"`
	Binary  bool       `json:"binary"`
	OldMode patch.Mode `json:"old_mode"`
	NewMode patch.Mode `json:"new_mode"`
	// Proposed is set if its new lines are numbered as in the proposed file, so that a finding can name them.
	// They are not in a file that only an earlier revision changes, or that a later commit of a series changes again.
	Proposed bool `json:"proposed"`
	// Guarded says what kind of file it is, if only a person may let it change.
	Guarded string `json:"guarded,omitzero"`
	Text    string `json:"text"`
}

func showChanges(ctx context.Context, c *verb.Call, args ChangesArgs) (*Changes, error) {
	entry, report, err := c.Proposal(args.ID)
	if err != nil {
		return nil, err
	}
	r := newReading(c, entry)
	defer r.close()
	if err := r.gather(report); err != nil {
		return nil, err
	}
	var shown Shown
	if err := r.addDiff(ctx, &shown, ShowArgs{Since: args.Since}); err != nil {
		return nil, err
	}
	parts := r.parts()
	if args.Since != "" {
		parts = partsOf(shown.Diff)
	}
	last := map[string]int{}
	for i, part := range parts {
		last[part.Name()] = i
	}
	changes, unread := &Changes{Notes: shown.Notes}, shown.Diff
	for i, part := range parts {
		var before string
		before, unread, _ = strings.Cut(unread, part.Text)
		changes.Rest += before
		_, named := slices.BinarySearch(r.files(), patch.Label(part.NewName))
		changes.Files = append(changes.Files, ChangedFile{
			Path: patch.Label(part.Name()), OldPath: patch.Label(part.OldName), Deleted: part.NewName == "", Copied: part.Copied, Binary: part.Binary,
			OldMode: part.OldMode, NewMode: part.NewMode, Proposed: named && last[part.Name()] == i, Guarded: patch.Guarded(part.Name()), Text: part.Text,
		})
	}
	changes.Rest += unread
	return changes, nil
}

// FileArgs are the arguments of [ShowFile].
type FileArgs struct {
	ID   string `json:"id"`
	Path string `json:"path"`
}

func showFile(ctx context.Context, c *verb.Call, args FileArgs) (*[]string, error) {
	entry, _, err := c.Proposal(args.ID)
	if err != nil {
		return nil, err
	}
	r := newReading(c, entry)
	defer r.close()
	if !slices.Contains(r.files(), args.Path) {
		return nil, fault.Invalid("Name one of its files.", "path: the proposal has no file %.200q", args.Path)
	}
	file, known, err := r.wholeFile(ctx, r.revision, args.Path)
	if err == nil && !known {
		err = fault.New(fault.NotFound, "the rest of the file cannot be shown, since the proposal's base is not at hand").WithHint("Fetch the commit that it starts from, if it names one.")
	}
	return verb.Succeeded(file.Lines(findings.Place{First: 1, Last: math.MaxInt}), err)
}
