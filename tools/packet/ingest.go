package packet

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/mathbox"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/claims"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/paste"
	"ledger-mcp/kernel/secret"
)

// Outcome is the result of packet_ingest and of claim_record. A refusal has only Faults.
type Outcome struct {
	*Ingested
	Faults        []claims.Fault    `json:"faults,omitempty"`
	FaultsOmitted int               `json:"faults_omitted,omitzero"`
	Recovered     *mathbox.Recovery `json:"recovered,omitzero"`
}

// Ingested is what was written, or in a dry run would be.
type Ingested struct {
	DryRun            bool            `json:"dry_run"`
	Events            []IngestedEvent `json:"events"`
	EventsOmitted     int             `json:"events_omitted,omitzero"`
	Artifacts         []string        `json:"artifacts"`
	ArtifactsOmitted  int             `json:"artifacts_omitted,omitzero"`
	Index             *string         `json:"index"`
	Unverified        []string        `json:"unverified_existing_pins"`
	UnverifiedOmitted int             `json:"unverified_existing_pins_omitted,omitzero"`
	// Base is that of the next packet. A dry run has none, since a hash covers the time of writing.
	Base *ClaimsHead `json:"base,omitzero"`
}

// IngestedEvent is a new event. Only a command gets the Rest of its fields.
type IngestedEvent struct {
	ID      string         `json:"event_id"`
	Type    string         `json:"type"`
	Subject string         `json:"subject"`
	Alias   string         `json:"alias,omitzero"`
	Rest    jsontext.Value `json:",embed"`
}

// IngestArgs are the arguments of packet_ingest.
type IngestArgs struct {
	Packet jsontext.Value `json:"packet"`
	Text   string         `json:"text"`
	File   string         `json:"file"`
	DryRun bool           `json:"dry_run"`
}

func packetIngest(ctx context.Context, c *verb.Call, args IngestArgs) (*Outcome, error) {
	packet, err := packetOf(c, args)
	if err != nil {
		return nil, err
	}
	return ingest(ctx, c, packet, mathbox.Request{Packet: packet, DryRun: args.DryRun})
}

func packetOf(c *verb.Call, args IngestArgs) (jsontext.Value, error) {
	switch {
	case verb.HowMany(args.Packet != nil, args.Text != "", args.File != "") != 1:
		return nil, fault.Invalid("Give the object as packet, a pasted reply as text, or a path as file.", "exactly one of packet, text and file is needed")
	case args.Packet != nil:
		return args.Packet, nil
	case args.Text != "":
		return paste.JSON([]byte(args.Text))
	}
	data, err := c.ReadProjectFile("file", args.File)
	if err != nil {
		return nil, err
	}
	return paste.JSON(data)
}

// RecordArgs are the arguments of claim_record.
type RecordArgs struct {
	Proposals jsontext.Value `json:"proposals"`
	DryRun    bool           `json:"dry_run,omitzero"`
}

func claimRecord(ctx context.Context, c *verb.Call, args RecordArgs) (*Outcome, error) {
	return ingest(ctx, c, verb.Marshal(RecordArgs{Proposals: args.Proposals}), mathbox.Request{Proposals: args.Proposals, DryRun: args.DryRun})
}

// ingest screens content and applies the request. The screen comes first, since faults quote the packet.
func ingest(ctx context.Context, c *verb.Call, content jsontext.Value, req mathbox.Request) (*Outcome, error) {
	texts, err := claims.Texts(content)
	if err == nil {
		err = secret.Screen(c.AllowSecrets(ctx, req.DryRun), texts...)
	}
	if err != nil {
		return nil, err
	}
	box, err := openClaims(ctx, c)
	if err != nil {
		return nil, err
	}
	defer box.Close()
	req.Agent, req.Ready = c.Agent, func() error {
		_, err := journalIsWritable.Run(ctx, c, verb.None{})
		return err
	}
	plan, err := box.Apply(req, time.Now())
	r := &Outcome{Recovered: box.Recovered}
	if refusal, ok := errors.AsType[*claims.Refusal](err); ok {
		for i, f := range refusal.Faults {
			refusal.Faults[i].Pointer, refusal.Faults[i].Message = frame.Clip(frame.Defuse(f.Pointer), 500), frame.Clip(frame.Defuse(f.Message), 1000)
		}
		r.Faults = verb.Fit(c.Budget, refusal.Faults)
		r.FaultsOmitted = len(refusal.Faults) - len(r.Faults)
		return r, err
	}
	if err != nil {
		return nil, err
	}
	r.Ingested, err = ingested(c, plan, req.DryRun)
	return r, err
}

func ingested(c *verb.Call, plan *claims.Plan, dryRun bool) (*Ingested, error) {
	r := &Ingested{DryRun: dryRun}
	for _, artifact := range plan.Artifacts {
		r.Artifacts = append(r.Artifacts, artifact.Path)
	}
	r.Artifacts, r.ArtifactsOmitted = abridgePaths(c, r.Artifacts)
	r.Unverified, r.UnverifiedOmitted = abridgePaths(c, plan.Unverified)
	if plan.Index != nil {
		r.Index = &plan.Index.Path
	}
	if last := plan.Events[len(plan.Events)-1]; !dryRun {
		r.Base = &ClaimsHead{&last.ID, &last.SHA256}
	}
	var events []claims.Planned
	events, r.EventsOmitted = verb.Abridge(c.Budget, plan.Events)
	for _, e := range events {
		event := IngestedEvent{ID: e.ID, Type: e.Type, Subject: e.Subject(), Alias: e.Alias}
		if c.Budget == verb.Unlimited {
			if err := json.Unmarshal([]byte(e.File.Content), &event); err != nil {
				return nil, err
			}
		}
		r.Events = append(r.Events, event)
	}
	return r, nil
}

// abridgePaths is [verb.Abridge] for items that may each be long.
func abridgePaths(c *verb.Call, paths []string) (shown []string, omitted int) {
	shown, _ = verb.Abridge(c.Budget, paths)
	shown = verb.Fit(c.Budget.Share(4), shown)
	return shown, len(paths) - len(shown)
}
