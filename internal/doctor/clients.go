package doctor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/probe"
	"ledger-mcp/internal/progress"
	"ledger-mcp/kernel/frame"
)

// handshakeLimit is as long as the most patient client waits for a server to start.
const handshakeLimit = 30 * time.Second

func (s Setup) clients(ctx context.Context) []Check {
	scopes := []clients.Scope{{}}
	if s.Project != nil {
		scopes = append(scopes, clients.Scope{Project: s.Project.Root})
	}
	present := clients.Present(scopes[len(scopes)-1])
	if len(present) == 0 {
		return finding("clients", Warn, "Run `ledger-mcp install "+strings.Join(clients.Names(), "|")+"`.", "no client was found")
	}
	return together(present, func(client clients.Client) []Check {
		checks := together(scopes, func(scope clients.Scope) []Check { return s.config(ctx, client, scope) })
		if checks == nil {
			return finding(client.Name, Warn, "Run `ledger-mcp install "+client.Name+"`.", "%s is not set up to run ledger-mcp", client.Title)
		}
		return slices.Concat(checks, hooks(client, scopes), s.sandbox(client, scopes[len(scopes)-1]))
	})
}

// hooks examines a client's hooks. Those of one scope are enough, since a client runs both.
// If neither will do, the fix is for the person's own, which changes nothing for their team.
func hooks(client clients.Client, scopes []clients.Scope) (found []Check) {
	if !client.TakesHooks() {
		return nil
	}
	for _, scope := range scopes {
		if entry, _ := client.Configured(scope); entry != nil { // the check of the config reports a failure
			if checks := hooksIn(client, scope, *entry); checks[0].Status == Pass {
				return checks
			} else if found == nil {
				found = checks
			}
		}
	}
	return found
}

func hooksIn(client clients.Client, scope clients.Scope, server clients.Entry) []Check {
	name, install := client.Name+" hooks", "Run `ledger-mcp install "+client.Name+"`."
	if scope.Project != "" {
		install = "Run `ledger-mcp install " + client.Name + " --project`."
	}
	edit, err := client.InstallHooks(scope, server)
	switch {
	case err != nil:
		return refused(name, Warn, err, "Make the file readable.")
	case edit.Action == clients.Added:
		return finding(name, Warn, install, "%s lacks our hooks, so the agent is not woken, and may edit locked files", edit.Path)
	case edit.Changes():
		return finding(name, Warn, install, "the hooks in %s do not match the server's entry", edit.Path)
	}
	why, fix, err := client.WhyHooksAreOff(scope)
	if err != nil {
		return refused(name, Warn, err, "Make the file readable.")
	} else if why != "" {
		return finding(name, Warn, fix, "%s", why)
	}
	if setting, _ := client.InstallSetting(scope, server); setting != nil && setting.Action == clients.Added {
		return finding(name, Warn, install, "%s lets a thread be woken for a minute after its window has quit", setting.Path)
	}
	return passed(name, "%s has our hooks", edit.Path)
}

// config examines our entry in one config. It finds nothing if there is none.
func (s Setup) config(ctx context.Context, client clients.Client, scope clients.Scope) []Check {
	name, target := client.Name, client.Name
	if scope.Project != "" {
		name, target = name+" (project)", name+" --project"
	}
	entry, err := client.Configured(scope)
	if err != nil {
		return refused(name, Fail, err, "Make the config readable.")
	} else if entry == nil {
		return nil
	}
	path, _ := client.ConfigPath(scope) // it was found a moment ago
	replace := fmt.Sprintf("`ledger-mcp uninstall %[1]s`, then `ledger-mcp install %[1]s`", target)
	line := strings.Join(append([]string{entry.Command}, entry.Args...), " ")
	if scope.Project != "" && !harmless(*entry) {
		return finding(name, Warn, "Read the entry before you let a client run it. To replace it, run "+replace+".",
			"%s has a command, option or variable that install would not put in a shared config, so it was not run: %s", path, line)
	}
	root := "."
	if s.Project != nil {
		root = s.Project.Root
	}
	defer progress.Step(ctx, "Trying the server of %s", client.Title)()
	ready := entry.In(root)
	env := client.ServerEnvironment(ready, os.Environ())
	server, err := handshake(ctx, ready, env)
	if err != nil {
		return finding(name, Fail, fmt.Sprintf("Run `ledger-mcp install %s` to renew the command. If its options are at fault, run %s.", target, replace),
			"%s runs `%s`: %v", path, line, err)
	}
	install := "Run `ledger-mcp install " + target + "`, and restart " + client.Title + "."
	if server.version != s.Version {
		return finding(name, Warn, install, "%s runs version %s, and this is %s", path, server.version, s.Version)
	}
	checks := passed(name, "%s starts a server with %d tools", path, server.tools)
	if len(entry.Args) > 0 && entry.Args[0] != "serve" { // A container or a script has an environment of its own.
		return checks
	}
	forward := fmt.Sprintf("Give the server the variable that this needs, under %s in %s.", cmp.Or(client.ForwardKey(), "env"), path)
	if why := outdated(client, scope, *entry); why != "" {
		checks, forward = finding(name, Warn, install, "%s %s", path, why), install
	}
	if client.ForwardKey() != "" || len(entry.Env) > 0 {
		for _, failed := range failuresAs(ctx, ready, env, root) {
			checks = append(checks, finding(name+asClient+failed.Name, Fail, forward, "with the environment that %s gives it: %s", client.Title, failed.Detail)...)
		}
	}
	return checks
}

// outdated says what an install would put right in an entry, or returns "".
func outdated(client clients.Client, scope clients.Scope, entry clients.Entry) string {
	if withheld := client.Unforwarded(entry); len(withheld) > 0 {
		return "does not pass on " + strings.Join(withheld, ", ")
	}
	switch edit, err := client.Install(scope, entry.Command, nil); {
	case err != nil || !edit.Changes() || len(entry.Args) == 0:
		return ""
	case len(edit.Entry().Args) > len(entry.Args):
		return "has no --root, and " + client.Title + " may start the server outside the project"
	}
	return "has a --root that " + client.Title + " cannot resolve with no folder or several"
}

// asClient joins a client's name to that of a check that was repeated with its environment.
const asClient = ": "

// failuresAs has this program repeat the checks of [Setup.Reach] with a server's options and environment.
func failuresAs(ctx context.Context, e clients.Entry, env []string, root string) []Check {
	options := e.Args[min(1, len(e.Args)):] // after "serve"
	self, _ := os.Executable()
	cmd := exec.CommandContext(ctx, self, append([]string{"doctor", "--json", "--" + ReachFlag}, options...)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = root, env, time.Second
	out, err := cmd.Output() // It exits with 1 if a check fails.
	var report Report
	if json.Unmarshal(out, &report) != nil || report.Checks == nil {
		return finding("doctor", Fail, "", "the checks could not be run: %v", err)
	}
	return slices.DeleteFunc(report.Checks, func(check Check) bool { return check.Status != Fail })
}

// harmless reports whether an entry can only start the person's own ledger-mcp
// as a server, with the options that a team shares.
func harmless(e clients.Entry) bool {
	self, _ := os.Executable()
	if len(e.Env) > 0 || e.Command != clients.Program && e.Command != self {
		return false
	}
	for i := 0; i < len(e.Args); i++ {
		flag, _, joined := strings.Cut(e.Args[i], "=")
		switch {
		case i == 0 && e.Args[i] == "serve", flag == "--require-trusted":
		case !slices.Contains([]string{"--root", "--toolsets", "--agent", "--wake"}, flag):
			return false
		case !joined:
			i++
		}
	}
	return true
}

// served is what a server said of itself.
type served struct {
	version string
	tools   int
}

// handshake starts a server, lists its tools and ends it.
func handshake(ctx context.Context, e clients.Entry, env []string) (served, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeLimit)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, e.Command, e.Args...)
	cmd.Env, cmd.Stderr, cmd.WaitDelay = env, &stderr, time.Second
	server, err := interview(ctx, cmd)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer in %v", handshakeLimit)
	}
	if said := strings.Join(strings.Fields(stderr.String()), " "); err != nil && said != "" {
		err = fmt.Errorf("it did not start: %s", frame.Clip(said, 400))
	}
	return server, err
}

func interview(ctx context.Context, cmd *exec.Cmd) (served, error) {
	client, err := probe.Start(ctx, cmd, probe.Options{Name: "doctor", Protocol: probe.Legacy})
	if err != nil {
		return served{}, err
	}
	defer client.Close()
	var answers struct {
		Server struct {
			Name    string `json:"name"`
			Version string `json:"version"`
		} `json:"serverInfo"`
		Tools []struct{} `json:"tools"`
	}
	if err := json.Unmarshal(client.Greeting, &answers); err != nil {
		return served{}, err
	} else if answers.Server.Name != clients.Program {
		return served{}, fmt.Errorf("it is another server, %.60q", answers.Server.Name)
	}
	list, err := client.Request(ctx, "tools/list", probe.Object{})
	if err == nil {
		err = json.Unmarshal(list, &answers)
	}
	return served{answers.Server.Version, len(answers.Tools)}, err
}
