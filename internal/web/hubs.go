package web

import (
	"context"
	"sync/atomic"
	"time"

	"ledger-mcp/internal/backoff"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/tools/admin"
)

// hubPace is the time between two checks of a hub.
const hubPace = 3 * time.Second

// hubProblem says why a project's hub cannot be used.
type hubProblem struct {
	Project string `json:"project"`
	*fault.Error
}

// hubWatch holds the outcome of the last check of a project's hub. The model
// never waits for a hub, since questions are local and must show without one.
type hubWatch struct{ problem atomic.Pointer[fault.Error] }

// run checks the hub until ctx ends, and calls changed when it goes down or comes back.
func (h *hubWatch) run(ctx context.Context, runner *verb.Runner, changed func()) {
	for {
		var problem *fault.Error
		if _, err := admin.PingHub.Run(ctx, runner.PersonCall(), verb.None{}); err != nil {
			problem = verb.Refusal(err)
		}
		if was := h.problem.Swap(problem); (was == nil) != (problem == nil) {
			changed()
		}
		if backoff.Sleep(ctx, hubPace) != nil {
			return
		}
	}
}
