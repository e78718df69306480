package main

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"ledger-mcp/internal/backoff"
	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/member"
	"ledger-mcp/kernel/state"
	"ledger-mcp/tools/admin"
)

type logReader func(context.Context, state.Filter, time.Duration) ([]*chain.Event, error)

// logReader reads the project's log, or its hub's.
func (a *app) logReader(onHub bool) logReader {
	return func(ctx context.Context, filter state.Filter, wait time.Duration) ([]*chain.Event, error) {
		events, err := admin.Log.Run(ctx, a.runner.PersonCall(), admin.LogArgs{Filter: filter, Hub: onHub, Wait: wait})
		if err != nil {
			return nil, err
		}
		return *events, nil
	}
}

// logView is a run of the log command.
type logView struct {
	read   logReader
	filter state.Filter
	limit  uint
	follow bool
	asJSON bool
	// printing keeps the lines of two logs apart.
	printing *sync.Mutex
}

func (a *app) logCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "log", Short: "Print the audit trail, oldest first", Args: cobra.NoArgs}
	v := logView{filter: state.Filter{Bodies: true}, printing: new(sync.Mutex)}
	flags := cmd.Flags()
	flags.UintVar(&v.limit, "limit", 50, "print the last `N` events; 0 for all")
	flags.BoolVarP(&v.follow, "follow", "f", false, "then print events as they come")
	flags.BoolVar(&v.asJSON, "json", false, "print JSON Lines")
	flags.StringVar(&v.filter.Type, "type", "", "only this `TYPE`, or a family such as question")
	flags.StringVar(&v.filter.Agent, "actor", "", "only what this `AGENT` did; on a hub, member/agent or member/")
	flags.StringVar(&v.filter.Branch, "branch", "", "only this `BRANCH` of the conversation")
	flags.StringVar(&v.filter.Correlation, "id", "", "only what concerns this `ID`")
	flags.StringVar(&v.filter.Correlation, "packet", "", "only the receipts of the handoff with this `ID`")
	since := flags.String("since", "", "only events since an `AGE` such as 2h, or a date")
	hubOnly := flags.Bool("hub", false, "only the hub's log")
	localOnly := flags.Bool("local", false, "only this project's own log")
	cmd.MarkFlagsMutuallyExclusive("hub", "local")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if v.filter.Since, err = verb.ParseSince(*since); err != nil {
			return err
		}
		if person, agent, onHub := strings.Cut(v.filter.Agent, "/"); onHub {
			v.filter.Member, v.filter.Agent = person, agent
		}
		if v.follow {
			a.progress.Stop()
		}
		own, shared := v, v
		own.read, shared.read = a.logReader(false), a.logReader(true)
		switch {
		case *hubOnly:
			err = shared.run(cmd.Context(), a.printer())
		case *localOnly || !a.runner.OnHub():
			err = own.run(cmd.Context(), a.printer())
		default:
			err = a.logBoth(cmd.Context(), own, shared)
		}
		if v.follow && errors.Is(err, context.Canceled) {
			return nil
		}
		return err
	}
	return cmd
}

// logBoth prints the project's log and then the hub's, or follows both at once.
// A hub that is down, or that refuses, does not withhold the local one.
func (a *app) logBoth(ctx context.Context, own, shared logView) error {
	shared.read = a.retrying(shared)
	if own.follow {
		following := make(chan error, 2)
		go func() { following <- shared.run(ctx, a.printer()) }()
		go func() { following <- own.run(ctx, a.printer()) }()
		return <-following
	}
	if err := own.run(ctx, a.printer()); err != nil {
		return err
	}
	if err := shared.run(ctx, a.printer()); !hubIsAway(err) {
		return err
	}
	return nil
}

func hubIsAway(err error) bool {
	return fault.Is(err, hub.Unreachable) || fault.Is(err, member.Unauthenticated)
}

// retrying returns v's reader, made to warn when the hub is away, and to try again if v follows.
func (a *app) retrying(v logView) logReader {
	return func(ctx context.Context, filter state.Filter, wait time.Duration) ([]*chain.Event, error) {
		delay := backoff.Reconnect()
		for first := true; ; first = false {
			events, err := v.read(ctx, filter, wait)
			if hubIsAway(err) && first {
				a.note("ledger-mcp: the hub's events are missing: %s", verb.Refusal(err).Message)
			}
			if !hubIsAway(err) || !v.follow {
				return events, err
			}
			if err := backoff.Sleep(ctx, delay.Next()); err != nil {
				return nil, err
			}
		}
	}
}

const logBatch = 1000

func (v logView) run(ctx context.Context, p *printer) (err error) {
	filter := v.filter
	if filter.After, err = v.start(ctx); err != nil {
		return err
	}
	var wait time.Duration
	if v.follow {
		wait = time.Hour
	}
	for filter.Limit = logBatch; ; {
		events, err := v.read(ctx, filter, wait)
		v.printing.Lock()
		for _, e := range events {
			v.print(p, e)
			filter.After = e.Seq
		}
		err = cmp.Or(err, p.flush())
		v.printing.Unlock()
		if err != nil || len(events) == 0 && !v.follow {
			return err
		}
	}
}

// start returns the sequence number after which the last v.limit events lie.
func (v logView) start(ctx context.Context) (after int64, err error) {
	filter := v.filter
	filter.Newest, filter.Bodies = true, false
	for left := v.limit; left > 0; left -= uint(filter.Limit) {
		filter.Limit = int(min(left, logBatch))
		events, err := v.read(ctx, filter, 0)
		if err != nil || len(events) < filter.Limit {
			return 0, err
		}
		filter.Before = events[len(events)-1].Seq
		after = filter.Before - 1
	}
	return after, nil
}

func (v logView) print(p *printer, e *chain.Event) {
	if v.asJSON {
		_ = json.MarshalEncode(jsontext.NewEncoder(jsonEscaper{p.out}, jsontext.AllowInvalidUTF8(true)), e) // flush reports a failed write
		return
	}
	p.write(dim, "%5d  %s", e.Seq, e.At.Std().Local().Format(time.DateTime))
	p.write(plain, "  %-12s", activity.Who(e))
	p.write(bold, "  %-18s", e.Type)
	p.write(plain, "  %s", e.Correlation)
	if decision, channel := gate.Receipt(e); channel == gate.Relayed {
		p.write(yellow, "  %s relayed, with no proof of a person", cmp.Or(decision, "approval"))
	} else if channel != "" {
		p.write(cyan, "  %s by %s", cmp.Or(decision, "approved"), channel)
	}
	if e.Body != nil {
		p.write(plain, "  %s", frame.Clip(cmp.Or(e.Body.Title, e.Body.Text), 80))
	}
	p.line(plain, "")
}
