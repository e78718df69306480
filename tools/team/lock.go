package team

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paths"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/lock"
)

var (
	acquireLocks = toolOp("lock_acquire", verb.Creates(lock.Acquire))
	releaseLocks = toolOp("lock_release", verb.Writes(lock.Release))
)

// LockAcquireArgs are the arguments of lock_acquire.
type LockAcquireArgs struct {
	lock.Args
	Wait *float64 `json:"wait"`
}

func lockAcquire(ctx context.Context, c *verb.Call, args LockAcquireArgs) (*lock.Outcome, error) {
	command, err := lockCommand(c, args.Args)
	if err != nil {
		return nil, err
	}
	outcome, err := acquireLocks.Wait(ctx, c, command, verb.Seconds(args.Wait, 0))
	if refusal := outcome.Refusal; refusal != nil {
		outcome.Refusal = nil
		return &outcome, refusal
	}
	return verb.Succeeded(outcome, err)
}

// Released is the result of lock_release.
type Released struct {
	Released []string `json:"released"`
	More     int      `json:"more_released,omitzero"`
}

func lockRelease(ctx context.Context, c *verb.Call, args lock.Args) (*Released, error) {
	command, err := lockCommand(c, args)
	if err != nil {
		return nil, err
	}
	released, err := releaseLocks.Run(ctx, c, command)
	shown := verb.Fit(c.Budget, released)
	return verb.Succeeded(Released{shown, len(released) - len(shown)}, err)
}

// lockCommand spells each path as every worktree and machine would.
func lockCommand(c *verb.Call, args lock.Args) (team.Command[lock.Args], error) {
	if _, err := c.Project(); err != nil {
		return team.Command[lock.Args]{}, err
	}
	if err := lock.CheckSize(args.Paths); err != nil {
		return team.Command[lock.Args]{}, err
	}
	for i, given := range args.Paths {
		var err error
		if args.Paths[i], err = lockPath(c, given); err != nil {
			return team.Command[lock.Args]{}, err
		}
	}
	return withDuration(args, "ttl", args.TTL)
}

// lockPath returns a path or glob as it is from the top of the work tree, with links
// followed as far as it exists. A folder, made or not, stands for all that is in it.
func lockPath(c *verb.Call, given string) (string, error) {
	slashed := strings.ReplaceAll(given, `\`, "/")
	name, err := filepath.Abs(c.Path(filepath.FromSlash(slashed)))
	if err != nil {
		return "", err
	}
	existing, rest := existingPart(name)
	info, err := os.Stat(existing)
	if err != nil {
		return "", err
	}
	folder := existing
	if !info.IsDir() {
		folder = filepath.Dir(existing)
	}
	if rest == "" && info.IsDir() || strings.HasSuffix(slashed, "/") {
		rest = filepath.Join(rest, "**")
	}
	tree, err := c.WorkTreeAt(folder)
	if err != nil {
		return "", err
	}
	inside, err := filepath.Rel(tree.Root, filepath.Join(existing, rest))
	if err != nil || inside == ".." || strings.HasPrefix(filepath.ToSlash(inside), "../") {
		return "", fault.New(paths.Unsafe, "path %.200q is outside the project", given).WithHint("Give it from the project's root, such as src/main.go.")
	}
	if rest != "" && mayBeFolder(filepath.Base(rest)) {
		return filepath.ToSlash(inside) + "/", nil
	}
	return filepath.ToSlash(inside), nil
}

// mayBeFolder reports whether a name that does not exist yet may become a
// folder's: it has no wildcard, and no extension such as .go.
func mayBeFolder(name string) bool {
	extension := filepath.Ext(strings.TrimLeft(name, "."))
	isFile := len(extension) > 1 && unicode.IsLetter(rune(extension[1])) && !strings.HasSuffix(name, "]")
	return !isFile && !strings.ContainsAny(name, "*?{")
}

// existingPart splits an absolute path into its longest start that exists, without links, and the rest.
func existingPart(name string) (existing, rest string) {
	for {
		if resolved, err := filepath.EvalSymlinks(name); err == nil {
			return resolved, rest
		}
		if name == filepath.Dir(name) {
			return name, rest
		}
		name, rest = filepath.Dir(name), filepath.Join(filepath.Base(name), rest)
	}
}
