package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/go-json-experiment/json"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
)

// Codes of a landing that has not been seen through.
const (
	// CutShort means that a kill stopped it, and nobody has recovered it yet.
	CutShort = "landing-cut-short"
	// Unrecorded means that its files are written, but the journal lacks it.
	Unrecorded = "landing-unrecorded"
)

// Interruption is a landing that a kill cut short.
type Interruption struct {
	tree.Interrupted
	ID string // of the proposal; empty if an earlier version was landing it
}

func (i *Interruption) subject() string {
	return "the landing of " + cmp.Or(i.ID, "a proposal")
}

// Err describes a landing that has not been recovered, and how to do that.
func (i *Interruption) Err() error {
	if i.Whole {
		return unrecorded(i.ID)
	}
	return fault.New(CutShort, "%s was cut short, so its %d files may be only partly changed", i.subject(), len(i.Names)).
		WithHint("Run `ledger-mcp check`, or land any proposal, to take it back. Do not commit those files first.")
}

func unrecorded(id string) error {
	return fault.New(Unrecorded, "%s has landed, but the journal has not recorded that yet", id).
		WithHint("Run `ledger-mcp check`, or land any proposal, to record it.")
}

// Recovered says what [Project.Recover] did about the landing.
func (i *Interruption) Recovered() string {
	if i.Whole {
		return fmt.Sprintf("%s was cut short after it had written all its files, so it stands", i.subject())
	}
	return fmt.Sprintf("%s was cut short, and %s", i.subject(), i.Outcome)
}

func (i *Interruption) touches(labels []string) bool {
	slices.Sort(labels)
	return slices.ContainsFunc(i.Names, func(name string) bool {
		_, found := slices.BinarySearch(labels, patch.Label(name))
		return found
	})
}

// Unfinished returns a refusal if a landing was cut short in this work tree, or
// one awaits the journal. A running one is neither. It writes nothing and does not wait.
func (w Project) Unfinished() error {
	t, err := w.open()
	if err != nil {
		return err
	}
	defer t.close()
	t.lock, err = filelock.TryShare(t.lockFile())
	if errors.Is(err, filelock.ErrHeld) {
		return nil
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	cut, err := t.interrupted()
	if err != nil {
		return err
	}
	if cut != nil {
		return cut.Err()
	}
	receipts, err := w.Receipts()
	if len(receipts) > 0 {
		return unrecorded(receipts[0].ID)
	}
	return err
}

func (t *openTree) interrupted() (*Interruption, error) {
	if t.lock != nil {
		if found, err := t.undo().Pending(); found != nil || err != nil {
			return describe(found, err)
		}
	}
	old, err := t.findOldRecord()
	if old == nil {
		return nil, err
	}
	if running, err := filelock.Held(old.lockFile()); running || err != nil {
		return nil, err
	}
	return old.interruption(), nil
}

// Recover deals with a landing that a kill cut short, and returns it; or nil, and
// then it creates nothing. One that wrote all its files stands, and gets its
// receipt. Of any other it takes back each file that is still the very one that
// the landing wrote, and that nobody has staged or committed since.
func (w Project) Recover(ctx context.Context) (*Interruption, error) {
	t, err := w.open()
	if err != nil {
		return nil, err
	}
	defer t.close()
	state, err := os.ReadDir(t.dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(state) <= 1 { // There is at most the lock.
		if old, err := t.findOldRecord(); old == nil {
			return nil, err
		}
	}
	return t.lockAndRecover(ctx)
}

func describe(found *tree.Interrupted, err error) (*Interruption, error) {
	if err != nil {
		return nil, err
	}
	var receipt Receipt
	err = json.Unmarshal(found.Note, &receipt)
	return &Interruption{*found, receipt.ID}, err
}
