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
	hasToken, followed := s.hasToken(r), 0
	for last := []byte(nil); ctx.Err() == nil; {
		list, grown, _ := s.projects.get()
		for ; followed < len(list); followed++ {
			runner := list[followed].runner
			followers.Go(func() { runner.Follow(ctx, changed) })
		}
		m, _ := s.readModel(ctx, hasToken)
		if data := verb.Marshal(m); ctx.Err() == nil && (hasToken || !bytes.Equal(data, last)) {
			last = data
			if _, err := fmt.Fprintf(w, "data: %s\n\n", data); err != nil || http.NewResponseController(w).Flush() != nil {
				return
			}
		}
		time.Sleep(pace)
		select {
		case <-stale:
		case <-grown:
		case <-ctx.Done():
		}
	}
}
