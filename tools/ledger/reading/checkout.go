package reading

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"ledger-mcp/internal/checkouts"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/tools/ledger/proposals"
	"ledger-mcp/tools/ledger/readiness"
)

// Checkout is the tool ledger_checkout.
var Checkout = verb.NewTool("ledger_checkout", verb.UsesTree, checkout)

// CheckoutArgs are the arguments of ledger_checkout.
type CheckoutArgs struct {
	ID string `json:"id"`
}

// CheckedOut is the result of ledger_checkout.
type CheckedOut struct {
	Path string `json:"path"`
	ID   string `json:"id"`
	// On is the project's commit that the checkout starts from, and With the dependencies that were added to that.
	On    string   `json:"on"`
	With  []string `json:"with,omitempty"`
	Notes []string `json:"notes"`
}

func checkout(ctx context.Context, c *verb.Call, args CheckoutArgs) (*CheckedOut, error) {
	entry, change, err := proposals.HeldChange(c, args.ID)
	if err != nil {
		return nil, err
	}
	parsed, err := proposals.ParseDiff(entry)
	if err != nil {
		return nil, err
	}
	trees, err := openTrees(ctx, c)
	if err != nil {
		return nil, err
	}
	defer trees.Close()
	s, err := buildStack(ctx, trees, change, parsed)
	if err != nil {
		return nil, err
	}
	folder, err := newFolder(c)
	if err != nil {
		return nil, err
	}
	if err := trees.Write(ctx, s.top, folder); err != nil {
		_ = checkouts.Remove(folder.Dir) // or a later call does
		return nil, err
	}
	out := &CheckedOut{Path: folder.Path(), ID: entry.ID, On: s.on, With: frame.First(s.added, verb.ShortList), Notes: frame.First(s.notes, verb.ShortList)}
	if s.on != entry.Base {
		out.Notes = append(out.Notes, "It is on HEAD, since no base that it applies to is at hand, so line numbers may differ from the proposal's.")
	}
	if len(s.top.Guarded) > 0 {
		out.Notes = append(out.Notes, "It changes files that steer agents or run unasked: start no agent in that folder.")
	}
	out.Notes = append(out.Notes, frame.First(revisedDependencies(change), verb.ShortList)...)
	if !change.MayLand() {
		out.Notes = append(out.Notes, "It "+readiness.WhyClosed(change.Proposal)+".")
	}
	out.Notes = append(out.Notes, fmt.Sprintf("Its last commit is the proposal (git show). Run its code only in your sandbox. It is removed after %.0f hours, or sooner if %d newer ones exist.",
		checkouts.MaxAge.Hours(), checkouts.Kept))
	return out, nil
}

// revisedDependencies warns of each dependency, at any depth, that a checkout may have in an outdated form.
func revisedDependencies(change *ledger.Change) (notes []string) {
	seen := map[string]bool{}
	for queue := change.DependsOn.List(); len(queue) > 0; queue = queue[1:] {
		p := change.Graph.WithDigest(queue[0])
		if p == nil || seen[p.ID] {
			continue
		}
		seen[p.ID], queue = true, append(queue, p.DependsOn.List()...)
		if next := p.Next(); next != nil && next != p {
			notes = append(notes, "It was written on the dependency "+p.ID+", since revised as "+next.ID+". The checkout may lack that revision.")
		}
	}
	return notes
}

// newFolder makes the place for a checkout. Its files go in a folder with the project's own name.
func newFolder(c *verb.Call) (worktree.Folder, error) {
	project, err := c.WorkTree()
	if err != nil {
		return worktree.Folder{}, err
	}
	temp, err := filepath.EvalSymlinks(os.TempDir())
	if err == nil {
		temp, err = filepath.Abs(temp)
	}
	if err != nil {
		return worktree.Folder{}, err
	}
	root, err := filepath.EvalSymlinks(project.Root)
	if err != nil {
		return worktree.Folder{}, err
	}
	if inside, err := filepath.Rel(root, temp); err == nil && filepath.IsLocal(inside) {
		return worktree.Folder{}, fault.Invalid("Set TMPDIR to a folder outside it.", "the temporary folder %s is inside the project", temp)
	}
	dir, err := checkouts.New(temp, time.Now())
	return worktree.Folder{Dir: dir, Name: filepath.Base(root)}, err
}
