package handoff

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/handoff"
)

// SendArgs are those of handoff_send that are no part of the packet's content.
type SendArgs struct {
	ID        string `json:"id"`
	ExpiresIn string `json:"expires_in"`
	RecheckBy string `json:"recheck_by"`
	// Work is nil to keep a draft's work, and empty to take it out.
	Work     *string  `json:"work"`
	NewFiles []string `json:"new_files"`
	Timeout  string   `json:"timeout"`
	Wait     *float64 `json:"wait"`
	Key      string   `json:"key"`

	Content map[string]jsontext.Value `json:",embed"`
}

func (a SendArgs) changesPacket() bool {
	return len(a.Content) > 0 || a.ExpiresIn+a.RecheckBy != "" || a.Work != nil || len(a.NewFiles) > 0
}

// Sent is the result of handoff_send.
type Sent struct {
	// LeftOut comes first, so that a sender cannot miss what the work lacks.
	LeftOut []string `json:"left_out,omitempty"`

	ID     string         `json:"id"`
	Status handoff.Status `json:"status"`
	Digest string         `json:"digest"`
	To     string         `json:"to"`
	// Recipients is where a delivered packet stands with each, if it has several.
	Recipients []handoff.Copy `json:"recipients,omitempty"`
	Work       *SentWork      `json:"work,omitzero"`
	// Approval is the question put to the sender's person, and Note what they said.
	Approval string   `json:"approval,omitzero"`
	Note     string   `json:"note,omitzero"`
	Warnings []string `json:"warnings,omitempty"`
	Next     string   `json:"next,omitzero"`
}

// SentWork says how much work a packet carries.
type SentWork struct {
	Base    string   `json:"base,omitzero"`
	Commits []string `json:"commits,omitempty"`
	Files   int      `json:"files"`
}

func send(ctx context.Context, c *verb.Call, args SendArgs) (*Sent, error) {
	timeout, err := verb.ParseDuration("timeout", args.Timeout)
	if err != nil {
		return nil, err
	}
	life, err := verb.ParseDuration("expires_in", args.ExpiresIn)
	if err != nil {
		return nil, err
	}
	flushOutbox(ctx, c) // the result says so if this packet stays there
	id, err := saveDraft(ctx, c, args, handoff.Composition{Life: life, Timeout: timeout, Member: memberOf(c)})
	if err != nil {
		return nil, err
	}
	stored, err := readDraft.Run(ctx, c, id)
	if err != nil {
		return nil, err
	}
	return verb.AwaitAnswer(ctx, c, stored.Approval, verb.Seconds(args.Wait, verb.PersonWait), func(ctx context.Context, _ gate.Question) (*Sent, error) {
		return outcomeOfSend(ctx, c, id)
	})
}

// saveDraft returns the id of the packet that the call writes, changes or resumes, with its approval asked for.
func saveDraft(ctx context.Context, c *verb.Call, args SendArgs, draft handoff.Composition) (id string, err error) {
	// A retry must not be prepared again: its first try may have made the same move illegal.
	if id, err = verb.FirstResult[string](ctx, c); id != "" || err != nil {
		return id, err
	}
	if args.ID != "" {
		if id, draft.Packet, err = revision(ctx, c, args.ID); err != nil {
			return "", err
		}
		// What was delivered needs no screening, and has no ID here.
		if !args.changesPacket() && (draft.ID == "" || checkForHub(c, &draft.Packet) == nil) {
			return submitDraft.Run(ctx, c, handoff.Submission{ID: id, Timeout: draft.Timeout, Member: draft.Member})
		}
	}
	if err := prepare(ctx, c, &draft.Packet, args); err != nil {
		return "", err
	}
	return composeDraft.Run(ctx, c, draft)
}

// revision returns the packet that an id stands for, and the one that new
// content would make of it: the same draft, or an amendment of one that has left.
func revision(ctx context.Context, c *verb.Call, id string) (string, handoff.Packet, error) {
	d, err := readDraft.Run(ctx, c, id)
	switch {
	case err != nil:
		return "", handoff.Packet{}, err
	case d.Amendment != "":
		return revision(ctx, c, d.Amendment)
	case d.Delivered():
		p := handoff.Packet{Content: d.Packet.Content, Supersedes: id, RecheckBy: d.Packet.RecheckBy, Work: d.Packet.Work}
		if !c.OnHub() || strings.Contains(p.To, ",") {
			p.To = "" // it goes to the one who took the first
		}
		return id, p, nil
	}
	return id, *d.Packet, nil
}

// prepare lays the given fields over p, pins its excerpts, captures its work, and checks all of it.
func prepare(ctx context.Context, c *verb.Call, p *handoff.Packet, args SendArgs) (err error) {
	if err := json.Unmarshal(verb.Marshal(args.Content), &p.Content); err != nil {
		return err
	}
	if args.RecheckBy != "" {
		if p.RecheckBy, err = verb.ParseDeadline("recheck_by", args.RecheckBy); err != nil {
			return err
		}
	}
	if args.Content["evidence"] != nil {
		if err := pin(c, p.Evidence); err != nil {
			return err
		}
	}
	p.Complete()
	if err := route(ctx, c, p); err != nil {
		return err
	}
	switch {
	case args.Work != nil && *args.Work != "":
		p.Work, err = captureWork(ctx, c, *args.Work, args.NewFiles)
	case len(args.NewFiles) > 0:
		err = fault.Invalid("Add work worktree.", "new_files needs work")
	case args.Work != nil:
		p.Work = nil
	}
	if err != nil {
		return err
	}
	if p.Project, err = checkout(ctx, c); err != nil {
		return err
	}
	return screen(ctx, c, p)
}

// route checks p's content and its recipients, and spells those as they will get it.
// Drafting works offline: the hub then checks them on delivery.
func route(ctx context.Context, c *verb.Call, p *handoff.Packet) error {
	if err := p.Check(); err != nil {
		return err
	}
	if p.Address() == (handoff.Address{Type: p.Type, To: agent.Any}) {
		return nil // It stays as it is, since a hub would give a name for it.
	}
	switch to, err := routePacket.Run(ctx, c, p.Address()); {
	case err == nil:
		p.To = to
	case !fault.Is(err, hub.Unreachable):
		return err
	case p.To == "":
		return verb.Refusal(err).WithHint("Give to as well: the packet can then be drafted and approved without the hub.")
	default:
		p.To = handoff.Parties(p.To)
	}
	return nil
}

// pin reads the lines that file excerpts name, in place of any that the agent typed.
func pin(c *verb.Call, evidence []handoff.Evidence) error {
	for i, e := range evidence {
		span, pinned := e.Span()
		if !pinned {
			continue
		}
		argument := fmt.Sprintf("evidence/%d/source", i)
		file, err := c.ReadProjectText(argument, span.Path)
		if err != nil {
			return err
		}
		span.Path, _ = c.ProjectPath(argument, span.Path) // it has just been read by that name
		if evidence[i].Excerpt, err = span.Cut(file); err != nil {
			return fmt.Errorf("%s: %w", argument, err)
		}
		evidence[i].Source = span.String()
	}
	return nil
}

func outcomeOfSend(ctx context.Context, c *verb.Call, id string) (*Sent, error) {
	stuck := flushOutboxFor(ctx, c, id)
	d, err := readDraft.Run(ctx, c, id)
	if err != nil {
		return nil, err
	}
	sent := &Sent{ID: id, Status: d.Row.Status, Digest: d.Row.Digest, To: d.Row.To, Approval: d.Approval.ID, Note: verb.NoteOf(d.Approval), Warnings: d.Packet.Warnings()}
	if work := d.Packet.Work; work != nil {
		show := func(lines []string) []string {
			return verb.Present(c.Budget.Share(4), lines, func(line string) string { return frame.Clip(frame.Line(line), 2*verb.MaxLabel) })
		}
		sent.LeftOut = show(work.LeftOut)
		sent.Work = &SentWork{Base: work.Base, Commits: show(work.Commits), Files: strings.Count(work.Diff, "\ndiff --git ") + 1}
	}
	switch sent.Status {
	case handoff.Delivered:
		if row, err := peekPacket.Run(ctx, c, id); err == nil {
			sent.Recipients = row.Copies
			if row.Copies == nil {
				sent.Status = row.Status
			}
		}
		sent.Next = "An answer, or word that it was closed, comes to handoff_inbox."
	case handoff.PendingSenderApproval:
		sent.Next = verb.WhereToAnswer(d.Approval.ID) + " On go it is delivered, whether or not you wait; handoff_send with this id resumes the wait."
	case handoff.Sent:
		sent.Next = "It is approved and kept, and will be delivered once when the hub answers."
		if stuck != nil && !fault.Is(stuck, hub.Unreachable) {
			return sent, stuck
		}
	case handoff.Drafted:
		sent.Next = cmp.Or(d.Row.Reason, "Nobody answered in time") + ". It was not sent; handoff_send with this id asks again."
	case handoff.Declined:
		sent.Next = "Your person said no. Do not pass it on another way."
	}
	return sent, nil
}
