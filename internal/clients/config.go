package clients

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paste"
	"ledger-mcp/kernel/secret"
)

// Program is the name of our binary, and of the entry that we add.
const Program = "ledger-mcp"

// BadConfig is the code of a config that cannot be read, or edited without loss.
const BadConfig = "bad-config"

const bom = "\ufeff"

// An Entry is how a client starts a server.
type Entry struct {
	Name    string            `json:"-"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	// Forward names the variables that the client passes on from its own environment.
	Forward []string `json:"-" toml:"-"`
}

// A server is an entry, or the reason why it cannot be read as one. That is no
// fault in another server's entry, which may have any shape.
type server struct {
	Entry
	err error
}

// A format reads and edits the servers in the text of a config. The text has no
// byte-order mark, and new lines end in eol.
type format interface {
	servers(text []byte) (map[string]server, error)
	add(text []byte, eol string, e Entry, typed bool) ([]byte, error)
	// update gives the entry old the command and arguments of e, and forwards what e adds at the end of Forward.
	update(text []byte, eol string, old, e Entry) ([]byte, error)
	remove(text []byte, name string) ([]byte, error)
}

// A config is a client's config file as it was read.
type config struct {
	path   string     // where the client looks
	target string     // the same, past any links
	file   *tree.File // nil if there is none
	text   []byte
	ours   *Entry // nil if there is none
}

// Configured returns our entry in the client's config as it is written there,
// or nil if there is none. [Entry.In] makes it ready to run.
func (c Client) Configured(scope Scope) (*Entry, error) {
	cfg, err := c.read(scope)
	return cfg.ours, err
}

// In returns e as a client would run it for the project at root.
func (e Entry) In(root string) Entry {
	fill := func(s string) string { return strings.ReplaceAll(s, workspaceFolder, root) }
	e.Command, e.Args, e.Env = fill(e.Command), slices.Clone(e.Args), maps.Clone(e.Env)
	for i, arg := range e.Args {
		e.Args[i] = fill(arg)
	}
	for name, value := range e.Env {
		e.Env[name] = fill(value)
	}
	return e
}

// read loads the client's config, and finds our entry in it.
func (c Client) read(scope Scope) (config, error) {
	cfg, err := c.load(scope, c.config)
	if err != nil || cfg.file == nil {
		return cfg, err
	}
	if cfg.ours, err = findOurs(c.format, cfg.text); err != nil {
		return cfg, cfg.unreadable(err)
	}
	return cfg, nil
}

func (cfg config) unreadable(err error) error {
	return fault.New(BadConfig, "cannot read %s: %s", cfg.path, secret.Mask(err.Error())).WithHint("Fix the file and try again. It was not changed.")
}

// load reads the text of one of the client's files, which need not exist.
func (c Client) load(scope Scope, at place) (cfg config, err error) {
	if cfg.path, err = scope.path(at); err != nil {
		return cfg, err
	}
	if cfg.target, err = scope.Resolve(cfg.path); err != nil {
		return cfg, err
	}
	if cfg.file, err = load(cfg.target); err != nil || cfg.file == nil {
		return cfg, err
	}
	cfg.text = []byte(strings.TrimPrefix(cfg.file.Data, bom))
	if bytes.IndexByte(cfg.text, 0) >= 0 {
		return cfg, fault.New(BadConfig, "%s is not UTF-8 text", cfg.path).
			WithHint("Save it as UTF-8, which is what %s reads, and try again.", c.Title)
	}
	return cfg, nil
}

func load(path string) (*tree.File, error) {
	dir, err := tree.Open(filepath.Dir(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Load(filepath.Base(path), paste.MaxBytes)
}

// findOurs returns the entry of our name, or else one that the person gave another name.
func findOurs(f format, text []byte) (*Entry, error) {
	servers, err := f.servers(text)
	if err != nil {
		return nil, err
	}
	for _, name := range append([]string{Program}, slices.Sorted(maps.Keys(servers))...) {
		s, ok := servers[name]
		if s.err != nil && name == Program {
			return nil, fmt.Errorf("the server %q: %w", name, s.err)
		}
		if ok && s.err == nil && (name == Program || isProgram(s.Command)) {
			s.Name = name
			return &s.Entry, nil
		}
	}
	return nil, nil
}

func isProgram(command string) bool {
	return strings.TrimSuffix(command[strings.LastIndexAny(command, `/\`)+1:], ".exe") == Program
}

func (cfg config) eol() string {
	if line, _, ok := bytes.Cut(cfg.text, []byte("\n")); ok && bytes.HasSuffix(line, []byte("\r")) {
		return "\r\n"
	}
	return "\n"
}

// write replaces the config's text, unless the file has changed since it was read.
func (cfg config) write(text []byte, scope Scope) error {
	next, dirMode := &tree.File{Data: string(text), Mode: 0o600}, fs.FileMode(0o700)
	if scope.Project != "" {
		next.Mode, dirMode = 0o666, 0o777
	}
	if cfg.file != nil {
		mark := cfg.file.Data[:len(cfg.file.Data)-len(cfg.text)]
		next = &tree.File{Data: mark + string(text), Mode: cfg.file.Mode}
	}
	if cfg.isLeftEmpty(text) {
		next = nil
	}
	dir, err := tree.Make(filepath.Dir(cfg.target), dirMode)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Apply([]tree.Change{{Name: filepath.Base(cfg.target), Old: cfg.file, New: next}})
}

// isLeftEmpty reports whether text, which is to replace the config, says nothing, so that the file can go. One behind a link stays.
func (cfg config) isLeftEmpty(text []byte) bool {
	empty := []string{"", "{}", `{"mcpServers":{}}`, `{"servers":{}}`, `{"version":1}`}
	info, err := os.Lstat(cfg.path)
	return err == nil && info.Mode().IsRegular() && slices.Contains(empty, strings.Join(strings.Fields(string(text)), ""))
}
