package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools/ledger/labels"
	"ledger-mcp/tools/ledger/proposals"
)

// linkedDraft starts a draft with the proposals that args name, by their whole digests. A
// revision takes from its parent, which is returned too, what args leave out.
func linkedDraft(c *verb.Call, args ProposeArgs) (draft kernel.ProposalDraft, parent *kernel.Entry, err error) {
	draft = kernel.ProposalDraft{To: args.To, Title: args.Title, Rationale: args.Rationale}
	if args.Revises != "" {
		if parent, _, err = c.Proposal(args.Revises); err != nil {
			return draft, nil, inArgument("revises", err)
		}
		draft.Revises, draft.To, draft.Title = parent.Digest, cmp.Or(args.To, parent.To), cmp.Or(args.Title, parent.Title)
		if args.DependsOn == nil {
			draft.DependsOn = parent.DependsOn.List()
		}
	} else if args.To == "" || args.Title == "" {
		return draft, nil, fault.Invalid("Give both, or name an earlier proposal in revises.", "to and title are required")
	}
	for _, id := range args.DependsOn {
		dependency, _, err := c.Proposal(id)
		if err == nil {
			err = proposals.CheckDiff(dependency) // no tree could ever show that it has one without
		}
		if err != nil {
			return draft, nil, inArgument("depends_on", err)
		}
		draft.DependsOn = append(draft.DependsOn, dependency.Digest)
	}
	return draft, parent, nil
}

// untrackedFilesOf returns the files that the caller's own proposal writes and git does not track, so that a revision keeps them.
// Anyone else's has none: its names must not choose what is read from this work tree.
func untrackedFilesOf(ctx context.Context, c *verb.Call, parent *kernel.Entry) ([]string, error) {
	l, err := c.Ledger()
	if err != nil {
		return nil, err
	}
	receipt, err := l.Receipt(kernel.Report{Header: parent.Header})
	if err != nil || receipt.By == nil || parent.From != proposals.AuthorLabel(ctx, c) {
		return nil, err
	}
	project, err := c.Project()
	if err != nil || !project.Git {
		return nil, err
	}
	written := map[string]bool{}
	if diff, err := patch.Parse(parent.SuggestedDiff); err == nil {
		for _, part := range diff.Parts() {
			written[part.NewName] = true
		}
	}
	untracked, err := worktree.Untracked(ctx, project.Root)
	return slices.DeleteFunc(untracked, func(name string) bool { return !written[name] }), err
}

// inArgument names the argument that a refusal is about.
func inArgument(name string, err error) error {
	refusal := *fault.From(err)
	refusal.Message = name + ": " + refusal.Message
	return &refusal
}

// Outlook is what a new proposal's author should know at once of where it stands.
type Outlook struct {
	// Suggestion is set if it revises a proposal that its signer cannot supersede.
	Suggestion bool `json:"suggestion,omitzero"`
	// Rejections are the ids of the reviews that stand against it from the start.
	Rejections []string `json:"rejections,omitempty"`

	earlier []*rounds.Proposal // its earlier revisions, with the reviews that they had then
}

// outlookOf places a sealed proposal, which is not saved yet, among the project's,
// and explains that in notes. It refuses one that could only land after itself.
func outlookOf(c *verb.Call, entry *kernel.Entry, key ssh.Signer, route ledger.Route) (outlook Outlook, notes []string, err error) {
	if !c.InProject() || entry.SuggestedDiff+entry.Revises+string(entry.DependsOn) == "" {
		return outlook, nil, nil
	}
	l, err := c.Ledger()
	if err != nil {
		return outlook, nil, err
	}
	report := l.Judge().Judge(kernel.Report{Header: entry.Header, Signer: proposals.SignerOf(key)})
	if !report.OK() {
		return outlook, nil, nil // Saving it says what is wrong with its signer.
	}
	change, err := l.Change(entry, report)
	if err != nil {
		return outlook, nil, err
	}
	if change.Graph.DependsOn(change.Proposal, change.Proposal) {
		return outlook, nil, fault.Invalid("Leave that one out of depends_on.", "depends_on: a revision cannot depend on what it replaces, or on a proposal that depends on that")
	}
	outlook.Suggestion, outlook.earlier = change.IsSuggestion(), change.Earlier()
	notes = revisionNotes(change)
	for _, rejection := range verb.First(change.Rejections, verb.ShortList) {
		outlook.Rejections = append(outlook.Rejections, rejection.ID)
		notes = append(notes, fmt.Sprintf("%s rejected %s. Whatever this one fixes, that stands until they review it.", labels.Name(c, rejection.From), proposals.WhatWasRejected(change, rejection)))
	}
	for _, digest := range entry.DependsOn.List() {
		if p := change.Graph.WithDigest(digest); p != nil && route.GoesAtOnce() && !proposals.SavedRoute(c, &kernel.Entry{Header: p.Header}).GoesAtOnce() {
			notes = append(notes, "Its dependency "+p.ID+" stays in this project, so nobody else can land this one until a person runs `ledger-mcp remote send "+p.ID+"`.")
		}
	}
	return outlook, notes, nil
}

// markRead notes that the author knows the verdicts on the earlier revisions, since the
// outlook names those that stand. One that came later is still news. If this fails, they all are.
func (o Outlook) markRead(c *verb.Call, author string) {
	if l, err := c.Ledger(); err == nil {
		_ = l.MarkRead(author, o.earlier...)
	}
}

// revisionNotes tells of whatever makes a revision more than a plain replacement of its parent.
func revisionNotes(change *ledger.Change) (notes []string) {
	parent := change.Parent
	switch {
	case parent == nil:
		return nil
	case change.IsSuggestion():
		return []string{"Only a suggestion: your key cannot supersede " + parent.ID + ", which stays as it is."}
	case parent.Landing != nil:
		notes = append(notes, parent.ID+" has landed, and this revision may conflict with it there. For a follow-up, use depends_on.")
	}
	if others := slices.DeleteFunc(proposals.IDsOf(parent.Latest()), func(id string) bool { return id == change.ID }); len(others) > 0 {
		notes = append(notes, "Another revision of "+parent.ID+" can land too: "+strings.Join(others, ", ")+". Withdraw the one that should not.")
	}
	if parent.DependsOn != "" && change.DependsOn == "" {
		notes = append(notes, "It drops the dependencies of "+parent.ID+". To keep them, leave depends_on out.")
	}
	return notes
}
