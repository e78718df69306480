package acceptance

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

// move is what the model does next: it calls a tool, or with none it ends its turn.
type move struct{ id, tool, args string }

// A dialect is a model provider's wire format.
type dialect interface {
	// aside answers a request that is not part of the conversation, and reports whether this is one.
	aside(w http.ResponseWriter, path string, request rig.JSON) bool
	play(w http.ResponseWriter, m move)
	// outcome returns what a request shows the model of a call's result.
	outcome(request rig.JSON, id string) string
}

// session is one run of a real client, with the test as its model.
type session struct {
	*process
	t        *testing.T
	dialect  dialect
	url      string
	requests chan rig.JSON
	moves    chan move
	// shown is the request that the model has yet to answer.
	shown rig.JSON
	calls int
	// limited is set while every request gets a 429.
	limited atomic.Bool
}

func newSession(t *testing.T, d dialect) *session {
	s := &session{t: t, dialect: d, requests: make(chan rig.JSON), moves: make(chan move)}
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := rig.JSON{T: t, Raw: body}
		if s.limited.Load() {
			refuseForRateLimit(w)
			return
		}
		if d.aside(w, r.URL.Path, request) {
			return
		}
		select {
		case s.requests <- request:
		case <-t.Context().Done():
		}
		select {
		case m := <-s.moves:
			d.play(w, m)
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(model.Close)
	s.url = model.URL
	return s
}

func (s *session) await() *session {
	s.t.Helper()
	select {
	case s.shown = <-s.requests:
	case <-s.ended:
		s.t.Fatalf("the client ended early: %v", s.err)
	case <-time.After(rig.Patience):
		s.t.Fatal("the client never came back to its model")
	}
	return s
}

// Call has the model call one of our tools, and returns the result as the model is shown it.
func (s *session) Call(tool string, args rig.Args) rig.JSON {
	s.t.Helper()
	s.calls++
	id := fmt.Sprintf("call_%d", s.calls)
	s.moves <- move{id, tool, string(probe.Encode(args))}
	return rig.JSON{T: s.t, Raw: []byte(s.dialect.outcome(s.await().shown, id))}
}

// finish ends the model's turn, and waits for the client to exit.
func (s *session) finish() {
	s.t.Helper()
	s.moves <- move{}
	select {
	case <-s.ended:
		rig.Must(s.t, s.err)
	case <-time.After(rig.Patience):
		s.t.Fatal("the client never ended")
	}
}

// refuseForRateLimit answers as a provider does whose limit will not end soon, so that the client does not retry.
func refuseForRateLimit(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Should-Retry", "false")
	w.WriteHeader(http.StatusTooManyRequests)
	_, _ = io.WriteString(w, `{"type": "error", "error": {"type": "rate_limit_error", "message": "The limit is reached."}}`)
}

// stream writes server-sent events, each named by its type.
func stream(w http.ResponseWriter, events ...rig.Args) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], probe.Encode(event))
	}
}

// A person reads a form's message and fills the form in.
type person func(message string) rig.Args

// texts joins the text of content that is a string or a list of blocks.
func texts(content rig.JSON) (text string) {
	if content.Raw.Kind() == '"' {
		return content.String()
	}
	for _, block := range content.Items() {
		text += block.Get("text")
	}
	return text
}
