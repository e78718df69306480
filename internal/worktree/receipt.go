package worktree

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"ledger-mcp/internal/tree"
)

// Receipt is what the journal is to say of a landing. It is saved as the last
// part of the landing, and kept until the journal has it, so that neither a kill
// nor a journal that cannot be written loses the event.
type Receipt struct {
	// Key is unique to the landing, and sorts by its time. [Project.Land] sets it.
	Key      string   `json:"key"`
	ID       string   `json:"id"` // of the proposal
	Digest   string   `json:"digest"`
	Title    string   `json:"title"`
	Files    []string `json:"files"`
	Approval string   `json:"approval,omitzero"`
	Agent    string   `json:"agent"`
	Session  string   `json:"session"`
	// Handoff is set if ID is a handoff's, whose work nobody has reviewed.
	Handoff bool `json:"handoff,omitzero"`
	// Move is set for a landing as a commit.
	Move Move `json:"move,omitzero"`
}

func newReceiptKey() string { return fmt.Sprintf("%020d-%s", time.Now().UnixNano(), rand.Text()) }

const receiptSuffix = ".landed"

// receiptDir is shared by all the work trees of a store, as the journal is.
func (w Project) receiptDir() string { return filepath.Join(w.Store, "landing") }

func (w Project) saveReceipt(note []byte) error {
	var receipt Receipt
	if err := json.Unmarshal(note, &receipt); err != nil || receipt.Move.Branch != "" {
		return err // A commit has not landed until its branch has moved: see [Project.FinishMove].
	}
	err := tree.Save(w.receiptDir(), receipt.Key+receiptSuffix, note)
	if err != nil {
		_ = w.DropReceipt(receipt) // Only its sync may have failed, and the landing will be taken back.
	}
	return err
}

// Receipts returns the landings that the journal may lack, oldest first. One may
// come again after it was dropped, so the caller records each key only once.
func (w Project) Receipts() ([]Receipt, error) {
	files, err := os.ReadDir(w.receiptDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var receipts []Receipt
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), receiptSuffix) {
			continue
		}
		var receipt Receipt
		found, failure := tree.LoadJSON(w.receiptDir(), file.Name(), &receipt)
		if found {
			receipts = append(receipts, receipt)
		} else if failure != nil {
			err = errors.Join(err, fmt.Errorf("the receipt %s: %w", filepath.Join(w.receiptDir(), file.Name()), failure))
		}
	}
	return receipts, err
}

// DropReceipt forgets a landing that the journal has.
func (w Project) DropReceipt(receipt Receipt) error {
	err := os.Remove(filepath.Join(w.receiptDir(), filepath.Base(receipt.Key)+receiptSuffix))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
