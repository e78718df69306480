package verb

import (
	"context"
	"sync"
	"time"

	"ledger-mcp/internal/backoff"
	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/state"
)

// Follow calls changed once it listens, and whenever what a person sees of the
// project may have changed, until ctx ends. While nothing changes it does no work.
// A change in one of the given folders counts too.
func (r *Runner) Follow(ctx context.Context, changed func(), folders ...string) {
	c := r.PersonCall()
	followFiles := func(ctx context.Context, changed func()) error { return c.followEntries(ctx, changed, folders) }
	var followers sync.WaitGroup
	for _, follow := range []func(context.Context, func()) error{c.followJournal, c.followHub, followFiles} {
		followers.Go(func() {
			backoff.Restart(ctx, func() {
				// A failure counts as a change: the views that it affects then say what is wrong.
				_ = follow(ctx, changed)
				changed()
			})
		})
	}
	c.runBackground(ctx)
	followers.Wait()
}

// runBackground keeps each family's background work running until ctx ends.
func (c *Call) runBackground(ctx context.Context) {
	var workers sync.WaitGroup
	for _, f := range c.Table {
		if f.Background != nil {
			workers.Go(func() { backoff.Restart(ctx, func() { f.Background(ctx, c) }) })
		}
	}
	workers.Wait()
}

// journalMark changes with each event, and when a question expires, which needs no event.
type journalMark struct {
	seq  int64
	open int
}

var awaitMark = Reads(func(tx *state.Tx, after journalMark) (journalMark, error) {
	_, open := gate.Open(tx, 0)
	mark := journalMark{tx.Head().Seq, open}
	if mark == after {
		tx.Unsettled("")
	}
	return mark, nil
})

func (c *Call) followJournal(ctx context.Context, changed func()) (err error) {
	for mark := (journalMark{seq: -1}); ; changed() {
		if mark, err = awaitMark.AsPerson(ctx, c, mark, 24*time.Hour); err != nil {
			return err
		}
	}
}

// AwaitHead returns the sequence number of the last event, once that differs from the one given.
var AwaitHead = Share("log.await", Reads(func(tx *state.Tx, after int64) (int64, error) {
	head := tx.Head().Seq
	if head == after {
		tx.Unsettled("")
	}
	return head, nil
}))

// followHub follows the project's hub, if it has one, until the project joins another or leaves.
func (c *Call) followHub(ctx context.Context, changed func()) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	followed := c.HubName()
	go func() {
		defer stop()
		_ = c.followJournal(ctx, func() { // joining and leaving are events there
			if c.HubName() != followed {
				stop()
			}
		})
	}()
	for seen := int64(-1); ; {
		l, err := c.Link()
		if err != nil {
			return err
		} else if l == nil {
			<-ctx.Done()
			return ctx.Err()
		}
		head, err := AwaitHead.Remote(ctx, c, l, seen, hub.MaxWait)
		if err != nil {
			return err
		}
		if head != seen {
			seen = head
			changed()
		}
	}
}

// followEntries follows what no event tells of: a sync, a quarantine, a change of trust.
func (c *Call) followEntries(ctx context.Context, changed func(), folders []string) error {
	project, err := c.Project()
	if err != nil {
		return err
	}
	home, err := c.Home()
	if err != nil {
		return err
	}
	return ledger.Ledger{Store: project.Store}.Follow(ctx, changed, append([]string{home}, folders...)...)
}
