package main

import (
	"context"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"ledger-mcp/internal/notify"
	"ledger-mcp/internal/verb"
)

// announcer passes notices to the terminal and to each adapter.
type announcer struct {
	*app
	adapters []notify.Adapter
	// mu guards the terminal and handoffs.
	mu sync.Mutex
	// handoffs are those announced. One on a hub comes to each project that has joined it.
	handoffs map[string]bool
}

func (a *app) watchCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "watch", Short: "Announce new questions, handoffs and proposals", Args: cobra.NoArgs}
	flags, all := cmd.Flags(), allFlag(cmd)
	once := flags.Bool("once", false, "announce what waits now, and exit")
	desktop := flags.Bool("desktop", false, "also show desktop notices")
	address := flags.String("webhook-url", "", "also POST each notice to this `URL`, as JSON")
	headers := flags.StringArray("webhook-header", nil, "a `HEADER` for the webhook, as \"Name: value\"")
	a.jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		out := &announcer{app: a, handoffs: map[string]bool{}}
		if *desktop {
			out.adapters = append(out.adapters, notify.Desktop)
		}
		if *address != "" || len(*headers) > 0 {
			webhook, err := notify.Webhook(*address, *headers)
			if err != nil {
				return err
			}
			out.adapters = append(out.adapters, webhook)
		}
		projects, err := a.projects(*all)
		if err != nil {
			return err
		}
		if !*once {
			a.progress.Stop()
			a.note("Watching. Ctrl-C stops.")
		}
		group, ctx := errgroup.WithContext(cmd.Context())
		for _, runner := range projects {
			group.Go(func() error { return out.watch(ctx, runner, *once) })
		}
		return group.Wait()
	}
	return cmd
}

func (out *announcer) watch(ctx context.Context, runner *verb.Runner, once bool) error {
	changed := make(chan struct{}, 1)
	if !once {
		go runner.Follow(ctx, func() {
			select {
			case changed <- struct{}{}:
			default:
			}
		})
	}
	for watcher, warned := notify.Watch(runner), ""; ; {
		news, err := watcher.News(ctx)
		for _, notice := range news {
			if err := out.announce(ctx, notice); err != nil {
				return err
			}
		}
		if once {
			return err
		}
		if err == nil {
			warned = ""
		} else if ctx.Err() == nil && err.Error() != warned {
			warned = err.Error()
			out.warn(err)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil
		}
	}
}

// announce fails only if the terminal does.
func (out *announcer) announce(ctx context.Context, notice notify.Notice) error {
	out.mu.Lock()
	if out.handoffs[notice.ID] {
		out.mu.Unlock()
		return nil
	}
	if notice.Kind == "handoff" {
		out.handoffs[notice.ID] = true
	}
	p := out.printer()
	if out.asJSON {
		_ = json.MarshalWrite(p.out, notice) // flush reports a failed write
		p.line(plain, "")
	} else {
		p.write(bold, "%s: ", notice.Heading())
		p.write(plain, "%s", notice.Title)
		p.line(dim, "  → %s", notice.Next)
	}
	err := p.flush()
	out.mu.Unlock()
	for _, adapter := range out.adapters {
		if err := adapter(ctx, notice); err != nil {
			out.warn(err)
		}
	}
	return err
}

func (out *announcer) warn(err error) {
	out.note("ledger-mcp: warning: %s", verb.Refusal(err).Message)
}
