package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"ledger-mcp/kernel/fault"
)

// A RefUpdate is a change of a ref that git has checked and locked, but not yet made.
// If this process dies, git sees its input end and drops the lock, so none is left behind.
type RefUpdate struct {
	input *os.File
	ended chan error
}

// LockRef prepares to move ref from the commit from to the commit to, with reason in its
// reflog. If from is "", the ref must not exist. The caller ends it with Commit or Abort.
func LockRef(ctx context.Context, dir, ref, from, to, reason string) (*RefUpdate, error) {
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	replies, stdout := io.Pipe()
	u := &RefUpdate{input, make(chan error, 1)}
	go func() {
		// A lock that another git holds, as gc does for a moment, is waited for.
		cmd := Local(dir).WithConfig("core.filesRefLockTimeout=2000")
		cmd.Stdin, cmd.stdout = stdin, stdout
		_, err := cmd.Run(context.WithoutCancel(ctx), "update-ref", "--create-reflog", "-m", reason, "--stdin")
		u.ended <- errors.Join(err, stdin.Close(), stdout.Close())
		close(u.ended)
	}()
	change := fmt.Sprintf("update %s %s %s", ref, to, from)
	if from == "" {
		change = fmt.Sprintf("create %s %s", ref, to)
	}
	_, _ = fmt.Fprintf(input, "start\n%s\nprepare\n", change) // If git has ended, its error says why.
	for lines := bufio.NewScanner(replies); lines.Scan(); {
		if lines.Text() == "prepare: ok" {
			go func() { _, _ = io.Copy(io.Discard, replies) }()
			return u, nil
		}
	}
	if err := u.end(); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("git update-ref ended without locking %s", ref)
}

// Commit moves the ref.
func (u *RefUpdate) Commit() error {
	_, unsent := io.WriteString(u.input, "commit\n")
	if err := u.end(); err != nil {
		return err
	}
	return unsent
}

// Abort drops the lock. After Commit it does nothing.
func (u *RefUpdate) Abort() { _ = u.end() }

func (u *RefUpdate) end() error {
	_ = u.input.Close() // It may be closed already.
	return <-u.ended
}

// Resolve returns the id of the commit that a name stands for.
func (c Command) Resolve(ctx context.Context, name string) (string, error) {
	out, err := c.Run(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}")
	if ExitCode(err) > 0 || strings.HasPrefix(string(out), "^") {
		return "", fault.New(fault.NotFound, "this clone has no commit %.80q", name).WithHint("Fetch it, or name another.")
	}
	return strings.TrimSpace(string(out)), err
}

// IsAncestor reports whether commit is in the history of another. It is not if either is not at hand.
func (c Command) IsAncestor(ctx context.Context, commit, of string) (bool, error) {
	_, err := c.Run(ctx, "merge-base", "--is-ancestor", commit, of)
	if ExitCode(err) > 0 {
		return false, nil
	}
	return err == nil, err
}
