package reading

import (
	"context"
	"slices"
	"sync"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/findings"
	"ledger-mcp/kernel/patch"
)

// A reading is one call's look at a proposal. It parses diffs and starts git only when it must.
type reading struct {
	c *verb.Call
	*revision
	// These are set once gathered.
	store  ledger.Ledger
	change *ledger.Change
	// heldBy has the failing files that keep it from landing, once its needs are worked out.
	heldBy []ledger.Row

	opened     *worktree.Trees
	triedTrees bool
}

func newReading(c *verb.Call, proposal *kernel.Entry) *reading {
	return &reading{c: c, revision: newRevision(proposal)}
}

func (r *reading) close() {
	if r.opened != nil {
		r.opened.Close()
	}
}

// gather reads what the project has that bears on the proposal.
func (r *reading) gather(report kernel.Report) (err error) {
	if r.store, err = r.c.Ledger(); err == nil {
		r.change, err = r.store.Change(r.entry, report)
	}
	return err
}

// trees returns the project's repository, or nil if there is none to use. A proposal can be read without it.
func (r *reading) trees(ctx context.Context) *worktree.Trees {
	if !r.triedTrees {
		r.triedTrees = true
		r.opened, _ = openTrees(ctx, r.c)
	}
	return r.opened
}

func openTrees(ctx context.Context, c *verb.Call) (*worktree.Trees, error) {
	project, err := c.WorkTree()
	if err != nil {
		return nil, err
	}
	return project.OpenTrees(ctx)
}

// A revision is a proposal whose files are read.
type revision struct {
	entry *kernel.Entry
	// patch and parts have no files if the diff is malformed.
	patch func() *patch.Patch
	parts func() findings.Revision
	files func() []string

	// whole has the files that git has given, with nil where there is none.
	whole     map[string]*patch.File
	lacksBase bool
}

func newRevision(entry *kernel.Entry) *revision {
	v := &revision{entry: entry}
	v.patch = sync.OnceValue(func() *patch.Patch {
		parsed, err := patch.Parse(entry.SuggestedDiff)
		if err != nil {
			parsed = &patch.Patch{}
		}
		parsed.Base = entry.Base
		return parsed
	})
	v.parts = sync.OnceValue(func() findings.Revision { return v.patch().Parts() })
	v.files = sync.OnceValue(func() []string { return v.parts().Files() })
	return v
}

// startsLike reports whether two proposals say that they were made from the same files.
func (v *revision) startsLike(other *revision) bool {
	return v.entry.Base == other.entry.Base && v.entry.DependsOn == other.entry.DependsOn
}

// shown returns what v's hunks show of one of its files.
func (v *revision) shown(name string) findings.File {
	part, _, _ := v.parts().Part(name)
	return findings.Shown(part)
}

// wholeFile returns all of a file as v has it, if the hunks show that or v's base is at hand.
func (r *reading) wholeFile(ctx context.Context, v *revision, name string) (findings.File, bool, error) {
	if slices.Contains(v.files(), name) {
		if shown := v.shown(name); shown.IsWhole() {
			return shown, true, nil
		}
	}
	if _, read := v.whole[name]; !read && !v.lacksBase && v.entry.Base != "" && r.trees(ctx) != nil {
		var err error
		if v.whole, err = r.opened.Proposed(ctx, v.patch(), []string{name}); err != nil && !fault.Is(err, fault.TooLarge) {
			return findings.File{}, false, err
		}
		v.lacksBase = v.whole == nil
	}
	file, read := v.whole[name]
	if file == nil {
		return findings.File{}, read, nil
	}
	return findings.Whole(file.Data), true, nil
}

// fileAt returns enough of one of v's files to show a place in it, or else all that is known of it.
func (r *reading) fileAt(ctx context.Context, v *revision, place findings.Place) (findings.File, error) {
	shown := v.shown(place.Path)
	if shown.Shows(place) {
		return shown, nil
	}
	whole, known, err := r.wholeFile(ctx, v, place.Path)
	if !known {
		return shown, err
	}
	return whole, nil
}
