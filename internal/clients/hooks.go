package clients

import (
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"ledger-mcp/kernel/wake"
)

// InstalledFlag is the option of `hook` that marks a line as written by install. A line without it is the person's.
const InstalledFlag = "installed"

// hookStyle is how a client takes hooks. It is zero for one that takes none.
type hookStyle struct {
	config                    place
	start, prompt, edit, stop string // its names for the events
	compacted, failed         string // the same, for those that only Claude Code has
	editTools                 string // matches its tools that change files
	// flat is set if an event lists commands, and not groups of them.
	flat bool
	// second is one second in the unit of its time limits.
	second int
}

func (h hookStyle) momentOf(event string) Moment {
	switch event {
	case "":
	case h.start:
		return AtStart
	case h.prompt:
		return AtPrompt
	case h.edit:
		return BeforeEdit
	case h.stop:
		return AtStop
	case h.compacted:
		return AfterCompaction
	case h.failed:
		return AtLimit
	}
	return Other
}

// WithHooks returns the names of the clients that take hooks.
func WithHooks() []string {
	var names []string
	for _, c := range All() {
		if c.TakesHooks() {
			names = append(names, c.Name)
		}
	}
	return names
}

// TakesHooks reports whether the client can run our hooks.
func (c Client) TakesHooks() bool { return c.hooks != hookStyle{} }

// A hook is one line that install writes.
type hook struct {
	event, matcher, command string
	// waits is set for Claude Code's waiter, which runs in the background.
	waits bool
}

// wantedHooks returns the hooks that go with a server's entry.
func (c Client) wantedHooks(server Entry) []hook {
	words := []string{shellWord(filepath.ToSlash(server.Command)), "hook", c.Name, "--" + InstalledFlag}
	for _, name := range []string{"root", "store", "home", "key", "agent", "from", "toolsets", "wake"} {
		if value := server.option(name); value != "" && !Unexpanded(value) {
			words = append(words, shellWord("--"+name+"="+value))
		}
	}
	for _, name := range []string{"trust-project", "require-trusted"} { // so that the hook trusts whom the server does
		if on, _ := strconv.ParseBool(server.option(name)); on || slices.Contains(server.Args, "--"+name) {
			words = append(words, "--"+name)
		}
	}
	h, command, mode := c.hooks, strings.Join(words, " "), wake.Mode(server.option("wake"))
	hooks := []hook{{event: h.start, command: command}, {event: h.edit, matcher: h.editTools, command: command}}
	if h.failed != "" {
		hooks = append(hooks, hook{event: h.compacted, command: command}, hook{event: h.failed, matcher: rateLimit, command: command})
	}
	if mode == wake.Off {
		return hooks
	}
	hooks = append(hooks, hook{event: h.prompt, command: command}, hook{event: h.stop, command: command})
	if c.Name == "claude" {
		hooks = append(hooks, hook{event: h.stop, command: command + " --wait", waits: true})
		if mode == wake.All { // a window that has done nothing yet can only have new work
			hooks = append(hooks, hook{event: h.start, matcher: "startup|resume|clear", command: command + " --wait", waits: true})
		}
	}
	return hooks
}

// option returns the value that the entry gives one of the server's options, or "".
func (e Entry) option(name string) string {
	for i, arg := range slices.Backward(e.Args) {
		if value, found := strings.CutPrefix(arg, "--"+name+"="); found {
			return value
		} else if arg == "--"+name && i+1 < len(e.Args) {
			return e.Args[i+1]
		}
	}
	return e.Env[Variable(name)]
}

// Variable returns the environment variable that stands in for one of the program's options.
func Variable(option string) string {
	return "LEDGER_MCP_" + strings.ToUpper(strings.ReplaceAll(option, "-", "_"))
}

// shellWord quotes a word for the shell that runs a hook, if it needs that.
func shellWord(word string) string {
	switch {
	case strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@") == "":
		return word
	case runtime.GOOS == "windows":
		return `"` + word + `"`
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// isInstalled reports whether install wrote a hook's command.
func (c Client) isInstalled(command string) bool {
	return strings.Contains(command+" ", " hook "+c.Name+" --"+InstalledFlag+" ")
}

// runsOurHook reports whether a command runs our hook, whoever wrote it.
func (c Client) runsOurHook(command string) bool {
	return c.isInstalled(command) || regexp.MustCompile(Program+`\b.*\shook\s(.*\s)?`+c.Name+`\b`).MatchString(command)
}

// InstallHooks plans to give the client the hooks that go with a server's entry. Where
// the person has set our hook for an event by hand, that line stays and none is added.
func (c Client) InstallHooks(scope Scope, server Entry) (*Edit, error) {
	edit, err := c.editHooks(scope, c.wantedHooks(server))
	if err == nil && c.Name == "codex" && edit.Changes() {
		edit.Notes = []string{"Codex runs hooks only once you trust them, under /hooks."}
	}
	return edit, err
}

// UninstallHooks plans to take out the hooks that install wrote.
func (c Client) UninstallHooks(scope Scope) (*Edit, error) { return c.editHooks(scope, nil) }

// editHooks plans to make wanted the only installed hooks.
func (c Client) editHooks(scope Scope, wanted []hook) (*Edit, error) {
	cfg, doc, err := c.readHooks(scope)
	if err != nil {
		return nil, err
	}
	edit := &Edit{Client: c.Name, Path: cfg.path, client: c, scope: scope, config: cfg, ofHooks: true}
	had := slices.ContainsFunc(doc.handlers(), func(h handler) bool { return c.isInstalled(h.command) })
	changed, err := doc.keepOnly(c, wanted)
	switch {
	case !changed && wanted == nil:
		edit.Action = Absent
	case !changed:
		edit.Action = Unchanged
	case wanted == nil:
		edit.Action = Removed
	case had:
		edit.Action = Updated
	default:
		edit.Action = Added
	}
	edit.text = doc.pack()
	return edit.checked(err)
}

func (c Client) readHooks(scope Scope) (config, *hookDoc, error) {
	cfg, err := c.load(scope, c.hooks.config)
	if err != nil {
		return cfg, nil, err
	}
	doc, err := jsonFormat{"hooks"}.parse(cfg.text)
	if err != nil {
		return cfg, nil, cfg.unreadable(err)
	}
	return cfg, &hookDoc{doc, c.hooks, styleOf(doc.top, cfg.eol())}, nil
}

// WhyHooksAreOff says what keeps the client from running our hooks in scope, and how to fix that. Both are "" if nothing does.
func (c Client) WhyHooksAreOff(scope Scope) (why, fix string, _ error) {
	cfg, doc, err := c.readHooks(scope)
	if err != nil {
		return "", "", err
	}
	if off := member(doc.top, "disableAllHooks"); off != nil && off.Value.Kind() == 't' {
		return cfg.path + " turns all hooks off", "Take disableAllHooks out of it.", nil
	}
	if c.Name != "codex" {
		return "", "", nil
	}
	ours := slices.DeleteFunc(doc.handlers(), func(h handler) bool { return !c.runsOurHook(h.command) })
	untrusted, err := c.countUntrusted(cfg.path, ours)
	if untrusted == 0 {
		return "", "", err
	}
	return fmt.Sprintf("Codex has yet to trust %d of our %d hooks in %s", untrusted, len(ours), cfg.path), "Start Codex, and trust them under /hooks.", nil
}
