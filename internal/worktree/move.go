package worktree

import (
	"os"
	"path/filepath"

	"ledger-mcp/internal/tree"
)

// A Move takes a branch to a new commit.
type Move struct {
	Branch string `json:"branch"`
	// New is set if the branch has yet to be made. Otherwise it must be at Parent.
	New    bool   `json:"new,omitzero"`
	Parent string `json:"parent"` // "" for a repository's first commit
	Commit string `json:"commit"`
	Tree   string `json:"tree"`
}

// moveFile holds the receipt of the move that is under way. Moves take turns, so there is at most one.
const moveFile = "move.json"

// BeginMove saves the receipt of a move before anything changes, so that after a kill it can be completed. It sets the key.
func (w Project) BeginMove(receipt *Receipt) error {
	receipt.Key = newReceiptKey()
	return tree.SaveJSON(w.receiptDir(), moveFile, receipt)
}

// PendingMove returns the receipt of a move that has begun and not ended, or nil.
func (w Project) PendingMove() (*Receipt, error) {
	var receipt Receipt
	if found, err := tree.LoadJSON(w.receiptDir(), moveFile, &receipt); !found {
		return nil, err
	}
	return &receipt, nil
}

// FinishMove puts the receipt of a move that was made among [Project.Receipts].
// It needs no sync: if it is lost, the move is found to be made and is finished again.
func (w Project) FinishMove(receipt Receipt) error {
	return os.Rename(filepath.Join(w.receiptDir(), moveFile), filepath.Join(w.receiptDir(), filepath.Base(receipt.Key)+receiptSuffix))
}

// DropMove forgets a move that will not be made.
func (w Project) DropMove() error {
	dir, err := tree.Open(w.receiptDir())
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Remove(moveFile)
}
