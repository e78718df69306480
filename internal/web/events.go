package web

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"ledger-mcp/internal/verb"
)

// pace is the least time between two events, so that a burst of commits costs one read.
const pace = 50 * time.Millisecond

// pulse is the longest silence on a stream that asks for pulses, so that the page can tell a suspended server from a quiet one.
const pulse = 5 * time.Second

// events sends the model at once, and again after each change. The projects are
// followed only while someone listens. A caller without the token hears only of
// changes to what it can see.
func (s *Server) events(w http.ResponseWriter, r *http.Request) {
	var followers sync.WaitGroup
	defer followers.Wait()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	stale := make(chan struct{}, 1)
	changed := func() {
		select {
		case stale <- struct{}{}:
		default:
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(format string, args ...any) {
		if _, err := fmt.Fprintf(w, format, args...); err != nil || http.NewResponseController(w).Flush() != nil {
			cancel()
		}
	}
	var pulses <-chan time.Time
	if r.URL.Query().Has("pulse") {
		pulses = time.Tick(pulse)
	}
	hasToken := s.hasToken(r)
	var hubs []*hubWatch // one for each project that is followed
	for last := []byte(nil); ctx.Err() == nil; {
		list, grown, _ := s.projects.get()
		for _, p := range list[len(hubs):] {
			hub := new(hubWatch)
			hubs = append(hubs, hub)
			followers.Go(func() { p.runner.Follow(ctx, changed) })
			if hasToken {
				followers.Go(func() { hub.run(ctx, p.runner, changed) })
			}
		}
		m, _ := s.readModel(ctx, hasToken)
		for i, hub := range hubs {
			if problem := hub.problem.Load(); problem != nil {
				m.HubsDown = append(m.HubsDown, hubProblem{list[i].ID, problem})
			}
		}
		if data := verb.Marshal(m); ctx.Err() == nil && (hasToken || !bytes.Equal(data, last)) {
			last = data
			send("data: %s\n\n", data)
		}
		time.Sleep(pace)
		for waiting := true; waiting; {
			waiting = false
			select {
			case <-pulses:
				send(":\n\n")
				waiting = true
			case <-stale:
			case <-grown:
			case <-ctx.Done():
			}
		}
	}
}
