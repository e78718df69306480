// Package backoff spaces out the retries of something that keeps failing.
package backoff

import (
	"context"
	"time"
)

// A Delay doubles with each wait, from First up to Longest.
type Delay struct {
	First, Longest time.Duration

	last time.Duration
}

// Reconnect returns the delay for reaching a peer, or a folder, that has gone away.
func Reconnect() Delay { return Delay{First: 250 * time.Millisecond, Longest: 15 * time.Second} }

// Next returns the length of the next wait.
func (d *Delay) Next() time.Duration {
	d.last = min(max(2*d.last, d.First), d.Longest)
	return d.last
}

// Sleep returns after d, or with the context's error when that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Restart runs work again whenever it returns, until ctx ends. A run that
// lasted a while counts as a success, so the next restart is prompt.
func Restart(ctx context.Context, work func()) {
	delay := Reconnect()
	for ctx.Err() == nil {
		started := time.Now()
		work()
		if time.Since(started) > delay.Longest {
			delay = Reconnect()
		}
		_ = Sleep(ctx, delay.Next()) // the loop's condition sees the end
	}
}
