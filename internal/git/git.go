// Package git runs the git program. Nothing else in the module does.
//
// A run uses no shell and never prompts. It works on the repository that holds
// its directory, whatever a calling hook left in the environment, speaks in
// the C locale, and does not refresh the index. The user's configuration still
// applies, since it holds their credentials and proxies.
package git

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ledger-mcp/internal/capped"
	"ledger-mcp/kernel/fault"
)

// Codes of this package's refusals.
const (
	// Missing means that no git program is on the PATH.
	Missing = "git-missing"
	// Failed means that git ran and reported an error.
	Failed = "git-failed"
)

const maxMessage = 2000

// Command says where and how to run git.
type Command struct {
	Dir    string    // working directory
	Stdin  io.Reader // nil for no input
	Env    []string  // NAME=value pairs, which win over all others
	Config []string  // name=value settings, which win over the user's
	Limit  int       // most bytes of output, past which git is stopped; 0 for no limit
}

// Local returns a command for the user's repository at dir that does only what it is told. It runs no hook or file system
// monitor, takes paths literally, and fetches nothing, even in a partial clone. What it writes is on disk when it ends.
func Local(dir string) Command {
	return Command{
		Dir:    dir,
		Env:    []string{"GIT_ALLOW_PROTOCOL=", "GIT_LITERAL_PATHSPECS=1"},
		Config: []string{"core.fsync=objects,pack-metadata,index,reference", "core.fsyncMethod=fsync", "core.fsyncObjectFiles=true"},
	}.WithoutHooks()
}

// WithoutHooks returns c with no file system monitor, no hook from a folder, and none from the
// configuration for the two events that plumbing has.
func (c Command) WithoutHooks() Command {
	return c.WithConfig("core.fsmonitor=", "core.hooksPath="+os.DevNull, "hook.post-index-change.enabled=false", "hook.reference-transaction.enabled=false")
}

// WithEnv returns c with further NAME=value pairs.
func (c Command) WithEnv(pairs ...string) Command {
	c.Env = slices.Concat(c.Env, pairs)
	return c
}

// WithConfig returns c with further name=value settings.
func (c Command) WithConfig(settings ...string) Command {
	c.Config = slices.Concat(c.Config, settings)
	return c
}

// WithInput returns c with text as its standard input, which serves for one run.
func (c Command) WithInput(text string) Command {
	c.Stdin = strings.NewReader(text)
	return c
}

// Run runs git in dir and returns its output.
func Run(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return Command{Dir: dir}.Run(ctx, args...)
}

// Line runs git in dir and returns its output without the last newline.
func Line(ctx context.Context, dir string, args ...string) (string, error) {
	return Command{Dir: dir}.Line(ctx, args...)
}

// Line runs git and returns its output without the last newline.
func (c Command) Line(ctx context.Context, args ...string) (string, error) {
	out, err := c.Run(ctx, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// Records runs git, with -z among args, and returns the records of its output that are not empty.
func (c Command) Records(ctx context.Context, args ...string) ([]string, error) {
	out, err := c.Run(ctx, args...)
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), err
}

// Run runs git and returns its standard output, also when git fails.
func (c Command) Run(ctx context.Context, args ...string) ([]byte, error) {
	p := c.prepare(ctx, args)
	defer p.stop()
	stdout := capped.Buffer{Limit: c.Limit, Full: p.stop}
	p.cmd.Stdin, p.cmd.Stdout = c.Stdin, &stdout
	err := p.explain(p.cmd.Run())
	switch {
	case stdout.Over:
		return nil, errTooMuch(subcommand(args), c.Limit)
	case err != nil && ExitCode(err) < 0:
		return nil, err
	}
	return stdout.Data, err
}

func errTooMuch(subcommand string, limit int) error {
	return fault.New(fault.TooLarge, "git %s gave more than %d bytes", subcommand, limit).WithHint("Ask for less.")
}

type exitError struct {
	error
	status int
}

func (e exitError) Unwrap() error { return e.error }

// ExitCode returns git's exit status if err is a [Failed] refusal, else -1.
func ExitCode(err error) int {
	if e, ok := errors.AsType[exitError](err); ok {
		return e.status
	}
	return -1
}

// fsyncWarning is what a newer git says of a setting that [Local] gives for an older one. It is never why git failed.
const fsyncWarning = "warning: core.fsyncObjectFiles is deprecated; use core.fsync instead\n"

func failure(args []string, exit *exec.ExitError, stderr []byte) error {
	stderr = bytes.ReplaceAll(stderr, []byte(fsyncWarning), nil)
	message := Redact(string(bytes.TrimSpace(stderr)))
	if message == "" {
		message = exit.String()
	}
	if len(message) > maxMessage {
		message = "[start left out] " + message[len(message)-maxMessage:]
	}
	refusal := fault.New(Failed, "git %s: %s", subcommand(args), strings.ToValidUTF8(message, "?"))
	return exitError{refusal.WithHint("Fix what git reports and try again."), exit.ExitCode()}
}

func subcommand(args []string) string {
	for i := 0; i < len(args); i++ {
		if args[i] == "-c" || args[i] == "-C" {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			return args[i]
		}
	}
	return "command"
}

var userInfo = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^/\s]*@`) })

// Redact removes the user name and password from every URL in text.
func Redact(text string) string { return userInfo().ReplaceAllLiteralString(text, "://") }

// environment returns ours, less what points git at another repository or
// changes how it reads arguments and writes output.
func environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(pair), "=")
		switch name {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
			"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
			"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS",
			"GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS", "GIT_ATTR_SOURCE", "GIT_CURL_VERBOSE", "GIT_DEFAULT_HASH",
			"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS":
			return true
		}
		return strings.HasPrefix(name, "GIT_TRACE")
	})
	return append(env, "LC_ALL=C", "LANGUAGE=C", "GIT_OPTIONAL_LOCKS=0", "GIT_EDITOR=false",
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never")
}
