// Package progress keeps one line on a terminal that says what a slow command is
// doing, and for how long. Code at any depth names its part with [Step], which
// does nothing in a server or wherever else the context has no line.
package progress

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/term"

	"ledger-mcp/kernel/frame"
)

const (
	// delay is how long a command must work without output before the line shows.
	delay   = time.Second
	refresh = 250 * time.Millisecond
	erase   = "\r\x1b[K"
)

// A Line is safe for concurrent use. A nil Line shows nothing.
type Line struct {
	terminal *os.File

	mu     sync.Mutex
	timer  *time.Timer
	since  time.Time // when the last pause ended
	steps  []*string // those under way, of which the latest shows
	pauses int
	shown  bool
}

type lineKey struct{}

// Start returns a line that says doing while no step is under way, and a context whose steps go to it.
func Start(ctx context.Context, terminal *os.File, doing string) (context.Context, *Line) {
	l := &Line{terminal: terminal, since: time.Now(), steps: []*string{&doing}}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timer = time.AfterFunc(delay, l.draw)
	return context.WithValue(ctx, lineKey{}, l), l
}

// Step has the context's line say what is being done, until done is called. Steps may nest or overlap.
func Step(ctx context.Context, format string, args ...any) (done func()) {
	l, _ := ctx.Value(lineKey{}).(*Line)
	if l == nil {
		return func() {}
	}
	step := new(fmt.Sprintf(format, args...))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.steps = append(l.steps, step)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.steps = slices.DeleteFunc(l.steps, func(other *string) bool { return other == step })
	}
}

// Pause erases the line, and leaves the terminal to the caller until resume is called.
func (l *Line) Pause() (resume func()) {
	if l == nil {
		return func() {}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pauses++
	if l.shown {
		l.shown = false
		fmt.Fprint(l.terminal, erase)
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.pauses--
		l.since = time.Now()
		l.timer.Reset(delay)
	}
}

// Stop erases the line for good.
func (l *Line) Stop() { l.Pause() }

func (l *Line) draw() {
	l.mu.Lock()
	defer l.mu.Unlock()
	elapsed := time.Since(l.since)
	if l.pauses > 0 || elapsed < delay { // The end of a pause sets the timer again.
		return
	}
	columns, _, _ := term.GetSize(int(l.terminal.Fd()))
	step, took := frame.Line(*l.steps[len(l.steps)-1]), "… "+elapsed.Truncate(time.Second).String()
	fmt.Fprint(l.terminal, erase+frame.Clip(step, cmp.Or(columns, 80)-len(took))+took) // A line that wrapped could not be erased.
	l.shown = true
	l.timer.Reset(refresh)
}
