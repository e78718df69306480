package mcpserver_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

func TestStartingCreatesNothing(t *testing.T) {
	rig.Eras(t, func(t *testing.T, protocol string) {
		p := rig.New(t)
		s := p.ServeWith(probe.Options{Name: "claude-code", Protocol: protocol})
		s.Call("status", nil).Want("agent", "claude-code", "project.name", "project")
		s.Call("search", rig.Args{"query": "anything"}).Want("hits", "[]")
		rig.Must(t, s.Close())
		for _, dir := range []string{p.Store(), filepath.Join(p.Home, ".ledger-mcp")} {
			if _, err := os.Stat(dir); err == nil {
				t.Errorf("%s was created", dir)
			}
		}
	})
}

func TestArguments(t *testing.T) {
	t.Parallel()
	s := rig.New(t).Serve("codex")
	s.CallRaw("ask", `{"question":42,"options":"[\"a\", 7]","wait":"0","timeout":90,"context":null}`).Want("question", "42", "options", `["a","7"]`)
	s.CallRaw("ask", `{"question":"[1]","wait":0}`).Want("question", "[1]")
	s.CallRaw("search", `{"query":"a","limit":5.0}`).OK()
	s.CallRaw("status", `{"wait_for_previous":true}`).OK()
	for args, cause := range map[string]string{
		`{"query":"a","limt":1}`:        "limt",
		`{"query":"a","query":"b"}`:     "duplicate",
		`{"query":null}`:                "query: expected string",
		`{}`:                            "query",
		`{"query":"\ud800"}`:            "query",
		`{"query":"a","limit":"many"}`:  "limit: expected integer",
		`{"query":"a","limit":1e999}`:   "limit",
		`{"query":"a","limit":1e30}`:    "limit",
		`{"query":"a","cursor":"nope"}`: "cursor",
		`{"query":"a","since":"then"}`:  "since",
		`[]`:                            "expected object",
	} {
		s.CallRaw("search", args).Refused("invalid-argument", cause)
	}
	s.CallRaw("search", `{"query":`+strings.Repeat("[", 70)+strings.Repeat("]", 70)+`}`).Refused("too-large")
}

func TestProjectDiscovery(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.Write("deep/down/file", "x")
	linked := filepath.Join(t.TempDir(), "fix-login")
	p.Git("worktree", "add", "-q", linked)
	id := p.Serve("codex").Ask("Seen everywhere?")
	p.In(p.Path("deep/down")).Serve("codex").Call("status", nil).Want("questions.0.id", id, "agent", "codex")
	p.In(linked).Serve("codex").Call("status", nil).Want("questions.0.id", id, "agent", "codex-fix-login", "project.name", "project")

	home := p.In(p.Home)
	home.Git("init", "-q") // dotfiles are no project
	home.Serve("cursor").Call("status", nil).Refused("no-project")
	home.Serve("cursor", "--root", p.Dir).Call("status", nil).Want("questions.0.id", id)
	p.Serve("cursor", "--root", "${workspaceFolder}").Call("status", nil).Want("questions.0.id", id)
	home.ServeWith(probe.Options{Root: "file://" + filepath.ToSlash(p.Dir)}, "--root", "${workspaceFolder}").Call("status", nil).Want("questions.0.id", id)
	for _, protocol := range []string{probe.Modern, probe.Legacy} {
		home.ServeWith(probe.Options{Protocol: protocol, Root: "file://" + filepath.ToSlash(p.Dir)}).Call("status", nil).Want("questions.0.id", id)
		home.ServeWith(probe.Options{Protocol: protocol, Root: "file://" + filepath.ToSlash(p.Home)}).Call("status", nil).Refused("no-project")
	}

	plain := p.In(t.TempDir())
	plain.Env = []string{"LEDGER_MCP_ROOT=.", "LEDGER_MCP_AGENT=solo"}
	plain.Run("call", "ask", `{"question":"Here?","wait":0}`).Want(0).JSON().Want("askedBy", "solo")
	plain.Read(".ledger-mcp/journal.db")
}

func TestBadUsageExitsWithTwo(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	for _, args := range [][]string{
		{"nonsense"}, {"status", "--nonsense"}, {"status", "extra"}, {"search"}, {"call"}, {"call", "nonsense"}, {"call", "search", "{"},
		{"serve", "--toolsets", "nonsense"}, {"serve", "--agent", "human"}, {"search", "\xff"},
	} {
		p.Run(args...).Want(2)
	}
	p.Pipe("\xef\xbb\xbf"+`{"query":"x"}`, "call", "search", "-").Want(0)
}

func TestBadLinesDoNotEndTheServer(t *testing.T) {
	t.Parallel()
	cmd := rig.New(t).Command()
	cmd.Stdin = io.MultiReader(
		strings.NewReader("not json\n[1]\n\r\n"+`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"`),
		strings.NewReader(strings.Repeat("x", 70<<20)),
		strings.NewReader("\n"+`{"jsonrpc":"2.0","id":"last","method":"tools/call","params":{"name":"status"}}`))
	out, err := cmd.Output()
	rig.Must(t, err)
	replies := rig.JSON{T: t, Raw: []byte("[" + strings.ReplaceAll(strings.TrimSpace(string(out)), "\n", ",") + "]")}
	replies.Want("0.error.code", "-32700", "1.0.error.code", "-32600", "2.id", "7", "3.id", "last", "3.result.structuredContent.ok", "true")
	rig.Contains(t, replies.Get("2.error.message"), "too-large")
}

func TestASubscriptionIsAcknowledgedAndEnds(t *testing.T) {
	t.Parallel()
	out := rig.New(t).Pipe(`{"jsonrpc":"2.0","id":4,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true,"promptsListChanged":true},`+
		`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`, "serve").Want(0)
	first, second, _ := strings.Cut(out.Stdout, "\n")
	rig.JSON{T: t, Raw: []byte(first)}.Want("method", "notifications/subscriptions/acknowledged", "params.notifications", "{}")
	rig.JSON{T: t, Raw: []byte(second)}.Want("id", "4", "result.resultType", "complete")
}

func TestAFormOutlivesACallThatTimedOut(t *testing.T) {
	t.Parallel()
	call, timeOut := context.WithCancel(t.Context())
	answer := make(chan struct{})
	s := rig.New(t).ServeWith(probe.Options{Protocol: probe.Legacy, Form: func(form jsontext.Value) jsontext.Value {
		timeOut()
		<-answer
		return rig.Answering(rig.Args{"decision": "deny"})(form)
	}})
	if _, err := s.Client.Call(call, "ask", probe.Encode(rig.Args{"question": "Ship it?"})); err == nil {
		t.Fatal("the call ended before its form")
	}
	s.Call("status", nil).Want("questions.0.status", "pending")
	close(answer)
	rig.Eventually(t, "the answer waits for the agent", func() bool { return s.Call("status", nil).Get("answers.0.status") == "deny" })
}

func TestTheServerEnds(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("needs signals and sh")
	}
	p := rig.New(t)
	for _, signal := range []os.Signal{nil, os.Interrupt, syscall.SIGTERM} {
		s := p.Serve("codex")
		id := s.Ask(fmt.Sprint("Blocked until ", signal))
		ended := make(chan struct{})
		go func() {
			_, _ = s.Client.Call(t.Context(), "ask", probe.Encode(rig.Args{"id": id, "wait": 86400}))
			close(ended)
		}()
		s.Call("status", nil).OK()
		if signal != nil {
			process, _ := os.FindProcess(s.PID())
			rig.Must(t, process.Signal(signal))
			<-ended
		}
		rig.Must(t, s.Close())
	}

	// The shell is killed while the server's input stays open.
	shell := p.Program("sh", "-c", `"$0" serve; :`, rig.Binary(t))
	input, keptOpen, err := os.Pipe()
	rig.Must(t, err)
	defer keptOpen.Close()
	shell.Stdin = input
	output, _ := shell.StdoutPipe()
	rig.Must(t, shell.Start())
	fmt.Fprintln(keptOpen, `{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	lines := bufio.NewScanner(output)
	lines.Scan()
	rig.Must(t, shell.Process.Kill())
	_, _ = shell.Process.Wait()
	if lines.Scan() {
		t.Fatalf("unexpected output %q", lines.Text())
	}
}
