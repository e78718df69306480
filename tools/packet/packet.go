// Package packet has the verbs of the claims ledger: they take work from a chat model that cannot write, and say which claims still hold.
package packet

import (
	"context"
	_ "embed" // for the guide
	"strings"

	"ledger-mcp/internal/mathbox"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/claims"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/state"
)

// The family's tools. The read-only ones write only to finish an ingest that was interrupted.
var (
	Base        = verb.NewTool("packet_base", verb.ReadOnly|verb.UsesTree, packetBase)
	Ingest      = verb.NewTool("packet_ingest", verb.Idempotent|verb.ScreensItself|verb.UsesTree, packetIngest)
	RecordClaim = verb.NewTool("claim_record", verb.ScreensItself|verb.UsesTree, claimRecord)
	ClaimStatus = verb.NewTool("claim_status", verb.ReadOnly|verb.UsesTree, claimStatus)
)

// Init makes the claims ledger. It is no tool, since where packets may write is for a person to say.
var Init = verb.ForPerson("claim init", func(_ context.Context, c *verb.Call, policy claims.Policy) (*claims.Policy, error) {
	project, err := c.Project()
	if err != nil {
		return nil, err
	}
	return verb.Succeeded(mathbox.Init(project.Root, policy))
})

// Family returns the toolset packet.
func Family() verb.Family {
	return verb.Family{Toolset: "packet", Tools: []verb.AnyTool{Base, Ingest, RecordClaim, ClaimStatus}}
}

//go:embed guide.txt
var packetGuide string

// Recovery says what became of an ingest that was interrupted.
type Recovery = mathbox.Recovery

// ClaimsHead is the head of a claims ledger, as a packet names it. Both are nil if it has no events.
type ClaimsHead struct {
	EventID     *string `json:"event_id"`
	EventSHA256 *string `json:"event_sha256"`
}

func baseOf(head claims.Head) ClaimsHead {
	if head.Count == 0 {
		return ClaimsHead{}
	}
	return ClaimsHead{new(head.ID()), &head.SHA256}
}

// Basis is the result of packet_base.
type Basis struct {
	Format    string            `json:"format"`
	Base      ClaimsHead        `json:"base"`
	Policy    claims.Policy     `json:"policy"`
	Indexes   []IndexTail       `json:"indexes"`
	Claims    []string          `json:"claims"`
	Next      string            `json:"next_cursor,omitzero"`
	Guide     string            `json:"guide,omitzero"`
	Recovered *mathbox.Recovery `json:"recovered,omitzero"`
}

// IndexTail is the last line of an index file, or why no line can be added to it.
type IndexTail struct {
	Path    string  `json:"path"`
	Tail    *string `json:"tail,omitzero"`
	Problem string  `json:"problem,omitzero"`
}

// BaseArgs are the arguments of packet_base.
type BaseArgs struct {
	Cursor string `json:"cursor"`
}

func packetBase(ctx context.Context, c *verb.Call, args BaseArgs) (*Basis, error) {
	box, err := openClaims(ctx, c)
	if err != nil {
		return nil, err
	}
	defer box.Close()
	ledger, err := box.Read()
	if err != nil {
		return nil, err
	}
	r := &Basis{Format: claims.Format, Base: baseOf(ledger.Head()), Policy: box.Policy, Recovered: box.Recovered}
	for _, index := range box.Policy.IndexFiles {
		if tail, err := box.Tail(index); err != nil {
			r.Indexes = append(r.Indexes, IndexTail{Path: index, Problem: err.Error()})
		} else if verb.After(verb.After(c.Budget.Share(2), r.Indexes), tail) < 0 {
			r.Indexes = append(r.Indexes, IndexTail{Path: index, Problem: "its last line does not fit in this result; read it in the file"})
		} else {
			r.Indexes = append(r.Indexes, IndexTail{Path: index, Tail: &tail})
		}
	}
	if args.Cursor == "" {
		r.Guide = packetGuide
	}
	r.Claims, r.Next, err = verb.Page(verb.After(c.Budget, r), ledger.ClaimIDs(), args.Cursor, 0, func(id string) string { return id })
	return verb.Succeeded(*r, err)
}

var (
	// journalIsWritable is asked before an ingest, which could not be taken back for want of its record.
	journalIsWritable = verb.Writes(func(*state.Tx, verb.None) (verb.None, error) { return verb.None{}, nil })
	recordIngest      = verb.Creates(activity.Record)
)

// openClaims opens the project's claims ledger. Each ingest that completes in
// it goes into the journal, under a key, since a recovery may report it again.
func openClaims(ctx context.Context, c *verb.Call) (*mathbox.Box, error) {
	project, err := c.Project()
	if err != nil {
		return nil, err
	}
	return mathbox.Open(ctx, project.Root, func(r mathbox.Receipt) error {
		work := activity.Work{
			Type: activity.Ingested, Kind: "claim", ID: r.Last, Digest: digest.Prefix + r.SHA256, From: r.Agent, Files: r.Artifacts,
			Title: r.Gists[0], Text: frame.Clip(strings.Join(r.Gists, "\n"), 64<<10),
		}
		if r.IsPacket {
			work.Kind = "packet"
		}
		if r.Index != "" {
			work.Files = append(work.Files, r.Index)
		}
		_, err := recordIngest.RunOnce(context.WithoutCancel(ctx), c, "ingest-"+r.SHA256, r.SHA256, work)
		return err
	})
}
