package mathbox

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/kernel/claims"
	"ledger-mcp/kernel/fault"
)

const (
	lockDir = claims.Dir + "/write.lock"

	// lockMode is our mark. It comes with the mkdir itself, so no kill can leave
	// our lock unmarked, and no usable umask gives another program's folder this
	// mode. Where a file system keeps no modes, the folder lockMark stands in for it.
	lockMode fs.FileMode = 0o500
	lockMark             = lockDir + "/ledger-mcp"

	patience = 30 * time.Second
)

// awaitTurn takes the lock under which our own processes take turns.
func awaitTurn(ctx context.Context, root string) (*filelock.Lock, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience,
		fault.New(Locked, "another ledger-mcp process has been using %s for %v", claims.Dir, patience).WithHint("Try again when it is done."))
	defer cancel()
	return filelock.Folder(ctx, filepath.Join(root, claims.Dir), filepath.Join(root, filepath.FromSlash(claims.ConfigFile)))
}

func (b *Box) lockHasOurMode() bool {
	info, err := b.files.Lstat(lockDir)
	return err == nil && info.IsDir() && info.Mode().Perm()&0o700 == lockMode
}

func (b *Box) lockIsOurs() bool { return b.lockHasOurMode() || b.exists(lockMark) }

func (b *Box) exists(name string) bool {
	_, err := b.files.Lstat(name)
	return err == nil
}

// lock takes the writer's lock. Since we have the turn, a lock with our mark
// is that of a dead process, and is taken over.
func (b *Box) lock() error {
	if b.lockIsOurs() {
		return nil
	}
	err := b.steps.Mkdir(lockDir, lockMode)
	switch {
	case errors.Is(err, fs.ErrExist):
		return fault.New(Locked, "%s is held by another program, or was left by one", lockDir).
			WithHint("Try again. If no other program is writing to the ledger, a person can remove that folder.")
	case err != nil || b.lockHasOurMode():
		return err
	}
	if err := b.steps.Mkdir(lockMark, 0o777); err != nil {
		return errors.Join(err, b.steps.Remove(lockDir))
	}
	return nil
}

// unlock releases the writer's lock, unless someone has put their own in its place.
func (b *Box) unlock() error {
	if !b.lockIsOurs() {
		return nil
	}
	if err := b.steps.Remove(lockMark); except(err, fs.ErrNotExist) != nil {
		return err
	}
	return b.steps.Remove(lockDir)
}
