package rig

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/probe"
)

// Patience bounds each wait of a test, so that a hang fails it. It is no measure of speed.
const Patience = 2 * time.Minute

// Args are a tool's arguments. A [jsontext.Value] among them goes as it is.
type Args = map[string]any

// Server is a server process with a client attached. It ends with the test.
type Server struct {
	*probe.Client
	T testing.TB
}

// Serve starts a server for a client of that name, which has no forms.
func (p *Project) Serve(client string, flags ...string) *Server {
	p.T.Helper()
	return p.ServeWith(probe.Options{Name: client}, flags...)
}

// ServeAll starts a server with all toolsets, and makes its agent known to the others.
func (p *Project) ServeAll(client string) *Server {
	p.T.Helper()
	s := p.Serve(client, "--toolsets", "all")
	s.Call("status", nil).OK().WantNo("problems")
	return s
}

// ServeWith starts a server for the client that options describe.
func (p *Project) ServeWith(options probe.Options, flags ...string) *Server {
	p.T.Helper()
	return Attach(p.T, p.Command(append([]string{"serve"}, flags...)...), options)
}

// Attach starts cmd, which must run a server, and connects a client to it.
// When the test ends it closes the server's input, as a real client does.
func Attach(t testing.TB, cmd *exec.Cmd, options probe.Options) *Server {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	cmd.Stderr = os.Stderr
	client, err := probe.Start(ctx, cmd, options)
	Must(t, err)
	t.Cleanup(func() { endCleanly(t, cmd, client.Close) })
	return &Server{client, t}
}

// Call runs a tool, and holds its result to the shape that all results have.
// It reports failures with Error, so any goroutine may call it.
func (s *Server) Call(tool string, args Args) JSON {
	s.T.Helper()
	return s.CallRaw(tool, string(probe.Encode(args)))
}

// CallRaw is Call with the arguments' exact bytes.
func (s *Server) CallRaw(tool, args string) JSON {
	s.T.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	result, err := s.Client.Call(ctx, tool, jsontext.Value(args))
	if err != nil {
		s.T.Errorf("%s: %v", tool, err)
		return JSON{T: s.T}
	}
	j := JSON{s.T, result.Structured}
	if len(result.Content) != 1 || !sameJSON(jsontext.Value(result.Content[0].Text), j.Raw) || len(j.Raw) > 20_000 ||
		result.IsError != (j.Get("ok") == "false") {
		s.T.Errorf("%s: not a well-formed result: %+v", tool, result)
	}
	return j
}

func sameJSON(a, b jsontext.Value) bool {
	if bytes.Equal(a, b) {
		return a.IsValid()
	}
	a, b = a.Clone(), b.Clone()
	return a.Canonicalize() == nil && b.Canonicalize() == nil && bytes.Equal(a, b)
}

// Go starts a call, and returns a function that waits for its result.
func (s *Server) Go(tool string, args Args) func() JSON {
	done := make(chan JSON, 1)
	go func() { done <- s.Call(tool, args) }()
	return func() JSON { return <-done }
}

// Answering returns a person who accepts every form with the given content.
func Answering(content Args) func(jsontext.Value) jsontext.Value {
	return func(jsontext.Value) jsontext.Value { return probe.Encode(Args{"action": "accept", "content": content}) }
}

// Decide has the person answer a question in a client's form.
func (p *Project) Decide(id, decision string) {
	p.T.Helper()
	s := p.ServeWith(probe.Options{Name: "vscode", Form: Answering(Args{"decision": decision})})
	s.Call("answer", Args{"id": id}).Want("status", decision)
	Must(p.T, s.Close())
}

// Eras runs a test against both generations of the protocol.
func Eras(t *testing.T, test func(t *testing.T, protocol string)) {
	t.Parallel()
	for _, protocol := range []string{probe.Modern, probe.Legacy} {
		t.Run(protocol, func(t *testing.T) { t.Parallel(); test(t, protocol) })
	}
}

// Eventually polls until condition holds.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}
