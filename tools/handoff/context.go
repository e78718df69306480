package handoff

import (
	"context"
	"slices"
	"strings"
	"time"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/handoff"
)

// reading is one call's reading of a packet that the person has approved.
type reading struct {
	*verb.Call
	args   OpenArgs
	row    handoff.Row
	packet *handoff.Packet
	work   *incoming // nil if it has none
	opened Opened
}

// hydrate returns a page of a packet that the person has approved with q. Before the first page it applies the work, if asked to.
func hydrate(ctx context.Context, c *verb.Call, id string, q gate.Question, args OpenArgs) (*Opened, error) {
	hydrated, err := hydratePacket.Run(ctx, c, handoff.Ticket{ID: id, Digest: q.Digest})
	if err != nil {
		return nil, err
	}
	r := &reading{Call: c, args: args, row: hydrated.Row, opened: openedOf(hydrated.Row, q)}
	r.opened.Receipt = hydrated.Receipt
	// This holds a hub to the text that the person approved.
	if r.packet, err = handoff.Parse(hydrated.Body, q.Digest); err != nil {
		return nil, err
	}
	if r.packet.Work != nil {
		if r.work, err = newIncoming(c, r.row, r.packet.Work); err != nil {
			return nil, err
		}
	}
	if r.work == nil || !args.Apply || args.Cursor != "" {
		return r.page(ctx, nil)
	}
	guard, err := r.work.apply(ctx)
	if guard.ID == "" || guard.Status == gate.Go {
		return r.page(ctx, err)
	}
	return verb.AwaitAnswer(ctx, c, guard, verb.Seconds(args.Wait, verb.PersonWait), func(ctx context.Context, guard gate.Question) (*Opened, error) {
		err := r.work.undecided(guard)
		if err == nil {
			_, err = r.work.apply(ctx)
		}
		return r.page(ctx, err)
	})
}

// page returns the page at the call's cursor, together with the refusal to apply the work if there was one.
func (r *reading) page(ctx context.Context, refusal error) (*Opened, error) {
	opened, text, budget := &r.opened, r.packet.Text(), r.Budget
	if r.args.Cursor == "" {
		if err := r.compare(ctx); err != nil {
			return nil, err
		}
	}
	if refusal != nil {
		budget = verb.After(budget, fault.From(refusal))
	}
	budget = verb.After(budget, opened)
	// Work that is in the tree is read there, unless the text takes several pages, whose cursors count in all of it.
	if r.work != nil && (!r.work.result.Applied || budget.Cut(text) != text) {
		text += handoff.DiffText(r.work.patch)
	}
	page, next, err := verb.TextPage(budget, text, r.args.Cursor)
	if err != nil {
		return nil, err
	}
	opened.Context += frame.Wrap(r.row.Sender, page)
	opened.Cursor = next
	if refusal == nil {
		opened.Next = r.next()
	}
	return opened, refusal
}

// compare fills in what only the first page has: where the packet came from, and how it fits this checkout as it is now.
func (r *reading) compare(ctx context.Context) error {
	here, err := checkout(ctx, r.Call)
	if err != nil {
		return err
	}
	opened := &r.opened
	opened.RecheckBy = r.packet.RecheckBy
	opened.Warnings = slices.Concat(r.packet.Drift(here), r.packet.Cautions(chain.At(time.Now())))
	if r.work != nil {
		opened.Work = r.work.result
		if opened.Work.Base != here.Commit {
			opened.Warnings = append(opened.Warnings, r.work.missingBase(ctx)...)
		}
	}
	opened.Evidence = r.packet.Compare(func(path string) (string, bool) {
		file, err := r.ReadProjectText("source", path)
		return file, err == nil
	})
	opened.Context = r.packet.Provenance(r.row, opened.Evidence, opened.Warnings)
	if verb.After(r.Budget.Share(2), opened) < 0 {
		opened.Evidence = nil // the provenance says the same
	}
	return nil
}

// next says what the agent should do with the packet.
func (r *reading) next() string {
	var steps []string
	switch work := r.opened.Work; {
	case work == nil:
	case work.Applied:
		steps = append(steps, "The work is in your tree, uncommitted and unreviewed.")
	default:
		steps = append(steps, "Its work was not applied, and the evidence was judged without it: call again with apply.")
	}
	switch {
	case r.opened.Cursor != "":
	case r.packet.Type == handoff.Ask:
		steps = append(steps, "Answer with handoff_send: type reply, and this id as parent.")
	case r.packet.Type == handoff.Clarification:
		steps = append(steps, "Answer by amending your packet: handoff_send with the id "+r.packet.Parent+" and the fields to change.")
	}
	return strings.Join(steps, " ")
}
