package clients

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/secret"
)

// Codes of an install's refusals, beside [BadConfig].
const (
	// NoClient means that this machine has no client that fits.
	NoClient = "no-client"
	// TemporaryBinary means that the running binary will not be there for long.
	TemporaryBinary = "temporary-binary"
	// EntryConflict means that the entry of our name starts something else.
	EntryConflict = "entry-conflict"
	// ClientFailed means that a client's own command reported an error.
	ClientFailed = "client-failed"
)

// workspaceFolder is the variable that Cursor and VS Code replace with the open folder.
const workspaceFolder = "${workspaceFolder}"

// Unexpanded reports whether a path still has the editors' variable in it, as Cursor's headless agent leaves it.
func Unexpanded(path string) bool { return strings.Contains(path, workspaceFolder) }

// An Action is what an edit does to our entry.
type Action string

// The actions.
const (
	Added     Action = "added"
	Updated   Action = "updated"
	Unchanged Action = "unchanged"
	Removed   Action = "removed"
	Absent    Action = "absent"
)

// An Edit is a planned change to one config. Nothing happens before [Edit.Apply].
type Edit struct {
	Client  string   `json:"client"`
	Path    string   `json:"path"`
	Action  Action   `json:"action"`
	Server  string   `json:"server,omitempty"`
	Command []string `json:"command,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// Hooks and Setting are the edits that went with this one of a server's entry.
	Hooks   *Edit `json:"hooks,omitzero"`
	Setting *Edit `json:"setting,omitzero"`

	client Client
	scope  Scope
	config config
	text   []byte
	entry  Entry
	// ofHooks is set for an edit of hooks, and not of a server's entry.
	ofHooks bool
}

// Entry returns our entry as an install leaves it.
func (e *Edit) Entry() Entry { return e.entry }

// A Flag is an option of the server that an entry passes to it.
type Flag struct{ Name, Value string }

// Command returns what a config in scope should run. The person's own config
// gets a full path, since an editor's PATH is not the shell's. A project's is
// shared, so it gets the bare name if the PATH has that.
func Command(scope Scope) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if onPath, err := exec.LookPath(Program); err == nil && !isTemporary(onPath) {
		if scope.Project != "" {
			return Program, nil
		}
		// A package manager's link outlives the versioned file that it leads to.
		if sameFile(onPath, self) {
			return onPath, nil
		}
	}
	if isTemporary(self) {
		return "", fault.New(TemporaryBinary, "this binary was built by `go run` and will be deleted: %s", self).
			WithHint("Run `go install ./cmd/ledger-mcp`, then `ledger-mcp install`.")
	}
	return self, nil
}

// isTemporary reports whether path lies in Go's work folder or build cache.
func isTemporary(path string) bool {
	dir := filepath.Dir(path)
	cached := len(filepath.Base(dir)) == 66 && strings.HasSuffix(dir, "-d")
	work := filepath.Base(filepath.Dir(filepath.Dir(dir)))
	return cached || filepath.Base(dir) == "exe" && strings.HasPrefix(work, "go-build")
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Install plans to make the client run command with flags. An entry that is
// there already keeps its other arguments and keys.
func (c Client) Install(scope Scope, command string, flags []Flag) (*Edit, error) {
	edit, err := c.plan(scope)
	if err != nil {
		return nil, err
	}
	cfg := edit.config
	e := Entry{Name: Program, Command: command}
	if old := cfg.ours; old != nil {
		if !isProgram(old.Command) && (old.Command == "" || len(old.Args) > 0 && old.Args[0] != "serve") {
			return nil, fault.New(EntryConflict, "the server %q in %s is not started as `%s serve`", old.Name, cfg.path, Program).
				WithHint("Leave it if it works. To replace it, run `ledger-mcp uninstall %s` first.", c.Name)
		}
		e.Name, e.Args, e.Env, e.Forward = old.Name, old.Args, old.Env, old.Forward
		if scope.Project != "" && old.Command == Program {
			e.Command = Program // never trade what a team shares for one machine's path
		}
	}
	e.Args, e.Forward = c.arguments(e.Args, flags), slices.Concat(e.Forward, c.Unforwarded(e))
	if i := slices.Index(e.Args, workspaceFolder); c.Name == "vscode" && scope.Project == "" && i > 0 && e.Args[i-1] == "--root" {
		e.Args = slices.Delete(e.Args, i-1, i+1) // With no folder or several, VS Code would not start the server. It lists its roots.
	}
	edit.entry, edit.Server, edit.Command = e, e.Name, append([]string{e.Command}, e.Args...)
	if line := strings.Join(edit.Command, " "); !utf8.ValidString(line) {
		return nil, fault.New(fault.InvalidArgument, "the command %q is not UTF-8", line).WithHint("Move the binary to a path that a config can hold.")
	}
	edit.Notes = c.notes(scope, e.Command, command)
	switch old := cfg.ours; {
	case old == nil:
		edit.Action = Added
		edit.text, err = c.format.add(cfg.text, cfg.eol(), e, c.typed)
	case old.Command == e.Command && slices.Equal(old.Args, e.Args) && slices.Equal(old.Forward, e.Forward):
		edit.Action = Unchanged
	default:
		edit.Action = Updated
		edit.text, err = c.format.update(cfg.text, cfg.eol(), *old, e)
	}
	return edit.checked(err)
}

func (c Client) arguments(old []string, flags []Flag) []string {
	args := slices.Clone(old)
	if len(args) == 0 {
		args = []string{"serve"}
	}
	position := func(name string) int {
		return slices.IndexFunc(args, func(arg string) bool { return arg == "--"+name || strings.HasPrefix(arg, "--"+name+"=") })
	}
	if c.passRoot && position("root") < 0 {
		args = append(args, "--root", workspaceFolder)
	}
	for _, flag := range flags {
		arg := "--" + flag.Name + "=" + flag.Value
		switch i := position(flag.Name); {
		case i < 0:
			args = append(args, arg)
		case !strings.Contains(args[i], "=") && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-"):
			args[i+1] = flag.Value
		default:
			args[i] = arg
		}
	}
	return args
}

func (c Client) notes(scope Scope, recorded, available string) []string {
	var notes []string
	switch {
	case scope.Project == "":
		return nil
	case recorded != Program:
		notes = append(notes, "This path exists only on your machine. Before you commit the file, put ledger-mcp on the PATH and install again.")
	case available != Program:
		notes = append(notes, "The project's config runs ledger-mcp from the PATH, and yours does not have it.")
	}
	if c.consent != "" {
		notes = append(notes, c.consent)
	}
	return notes
}

// Uninstall plans to take our entry out of the client's config.
func (c Client) Uninstall(scope Scope) (*Edit, error) {
	edit, err := c.plan(scope)
	if err != nil {
		return nil, err
	}
	edit.Action = Absent
	if ours := edit.config.ours; ours != nil {
		edit.Action, edit.Server = Removed, ours.Name
		edit.text, err = c.format.remove(edit.config.text, ours.Name)
		// The others' files are lists of servers, which must have the key. Gemini's has all its settings.
		if f, ok := c.format.(jsonFormat); ok && err == nil && c.Name == "gemini" {
			edit.text, err = f.withoutEmptySection(edit.text)
		}
	}
	return edit.checked(err)
}

func (c Client) plan(scope Scope) (*Edit, error) {
	cfg, err := c.read(scope)
	return &Edit{Client: c.Name, Path: cfg.path, client: c, scope: scope, config: cfg}, err
}

// Changes reports whether applying e writes anything.
func (e *Edit) Changes() bool { return e.Action != Unchanged && e.Action != Absent }

// checked returns e if its text could be made and its file may be written.
func (e *Edit) checked(err error) (*Edit, error) {
	const byHand = "Make the change by hand; docs/install.md shows what is written."
	if err != nil {
		return nil, fault.New(BadConfig, "cannot edit %s: %v", e.Path, err).WithHint(byHand)
	}
	if file := e.config.file; e.Changes() && file != nil && file.Mode&0o200 == 0 {
		return nil, fault.New(BadConfig, "%s is read-only", e.Path).WithHint(byHand)
	}
	return e, nil
}

// Apply makes the change.
func (e *Edit) Apply(ctx context.Context) error {
	if !e.Changes() {
		return nil
	}
	if args := e.claudeCommand(); args != nil {
		return e.runClaude(ctx, args)
	}
	return e.config.write(e.text, e.scope)
}

// claudeCommand returns the arguments with which Claude Code makes this edit
// itself, or nil if we make it. Every running session rewrites ~/.claude.json,
// and only Claude's own command takes turns with them. That command cannot
// update an entry, and keeps neither comments nor a byte-order mark.
func (e *Edit) claudeCommand() []string {
	file := e.config.file
	if e.Client != "claude" || e.ofHooks || e.scope.Project != "" || e.Action == Updated || file == nil || !jsontext.Value(file.Data).IsValid() {
		return nil
	}
	// On Windows, npm's claude.cmd would pass the arguments through a shell.
	if path, err := exec.LookPath("claude"); err != nil || strings.EqualFold(filepath.Ext(path), ".cmd") {
		return nil
	}
	if e.Action == Removed {
		return []string{"mcp", "remove", "--scope", "user", "--", e.Server}
	}
	return append([]string{"mcp", "add", "--scope", "user", e.Server, "--"}, e.Command...)
}

func (e *Edit) runClaude(ctx context.Context, args []string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "claude", args...)
	cmd.WaitDelay = time.Second
	output, err := cmd.CombinedOutput()
	if err == nil {
		after, readErr := e.client.Configured(e.scope)
		if readErr != nil || (after != nil && after.Name == e.Server) == (e.Action == Added) {
			return readErr
		}
		err = fmt.Errorf("it left %s as it was", e.Path)
	}
	return fault.New(ClientFailed, "`claude mcp %s` failed: %v: %s", args[1], err, secret.Mask(string(bytes.TrimSpace(output)))).
		WithHint("Check that `claude mcp list` works, and try again.")
}
