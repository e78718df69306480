package backoff_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"ledger-mcp/internal/backoff"
)

func TestRestartSlowsDownUntilARunLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		var pauses []float64
		ended := time.Now()
		backoff.Restart(ctx, func() {
			pauses = append(pauses, time.Since(ended).Seconds())
			switch len(pauses) {
			case 9:
				time.Sleep(time.Minute)
			case 10:
				stop()
			}
			ended = time.Now()
		})
		if want := []float64{0, 0.25, 0.5, 1, 2, 4, 8, 15, 15, 0.25}; !slices.Equal(pauses, want) {
			t.Errorf("paused for %v seconds, want %v", pauses, want)
		}
	})
}
