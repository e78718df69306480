package git

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"ledger-mcp/kernel/fault"
)

// A RefUpdate is a change of a ref, which git first checks and locks, and then makes.
// If this process dies, git sees its input end and drops the lock, so none is left behind.
type RefUpdate struct{ git *server }

// StartRefUpdate starts git for a change that has reason in its reflog. The caller ends it with Commit or Abort.
func StartRefUpdate(dir, reason string) (*RefUpdate, error) {
	// A lock that another git holds, as gc does for a moment, is waited for.
	git, err := Local(dir).WithConfig("core.filesRefLockTimeout=2000").serve("update-ref", "--create-reflog", "-m", reason, "--stdin")
	if err != nil {
		return nil, err
	}
	return &RefUpdate{git}, nil
}

// Lock prepares to move ref from the commit from to the commit to. If from is "", the ref must not exist.
func (u *RefUpdate) Lock(ref, from, to string) error {
	change := fmt.Sprintf("update %s %s %s", ref, to, from)
	if from == "" {
		change = fmt.Sprintf("create %s %s", ref, to)
	}
	_, _ = fmt.Fprintf(u.git.input, "start\n%s\nprepare\n", change) // If git has ended, its error says why.
	for lines := bufio.NewScanner(u.git.output); lines.Scan(); {
		if lines.Text() == "prepare: ok" {
			return nil
		}
	}
	return cmp.Or(u.git.end(), fmt.Errorf("git update-ref ended without locking %s", ref))
}

// Commit moves the ref.
func (u *RefUpdate) Commit() error {
	_, unsent := io.WriteString(u.git.input, "commit\n")
	return cmp.Or(u.git.end(), unsent)
}

// Abort drops the lock. After Commit, and for nil, it does nothing.
func (u *RefUpdate) Abort() {
	if u != nil {
		_ = u.git.end()
	}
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

// IsReachable reports whether commit is at hand, and in the history of one of tips, which may be options such as --remotes.
func (c Command) IsReachable(ctx context.Context, commit string, tips ...string) (bool, error) {
	out, err := c.Run(ctx, slices.Concat([]string{"rev-list", "--max-count=1", "--not"}, tips, []string{"--not", "--end-of-options", commit, "--"})...)
	if ExitCode(err) > 0 {
		return false, nil
	}
	return err == nil && len(out) == 0, err
}
