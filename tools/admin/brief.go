package admin

import (
	"context"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/member"
	"ledger-mcp/kernel/state"
)

// HubBrief says who the caller is on the project's hub.
type HubBrief struct {
	URL     string `json:"url"`
	Member  string `json:"member"`
	Project string `json:"project,omitzero"`
	Admin   bool   `json:"admin,omitzero"`
	// AdminBodyAccess warns that the hub's admins can read every body.
	AdminBodyAccess bool `json:"admin_body_access,omitzero"`
}

func describeHub(tx *state.Tx) HubBrief {
	return HubBrief{Member: tx.Actor.Member, Project: tx.Actor.Project, Admin: tx.Actor.Admin, AdminBodyAccess: member.AdminsReadBodies(tx)}
}

// RecentEvents is how many of an agent's last events status shows.
const RecentEvents = 5

// RecentEvent is something that the agent did.
type RecentEvent struct {
	Type  string     `json:"type"`
	At    chain.Time `json:"at"`
	ID    string     `json:"id,omitzero"`
	Title string     `json:"title,omitzero"`
}

// ReadRecent returns the actor's last events, newest first, less those that only say that its server runs.
var ReadRecent = verb.Reads(func(tx *state.Tx, _ verb.None) ([]RecentEvent, error) {
	events, err := state.Titles(tx, state.Filter{Member: tx.Actor.Member, Agent: tx.Actor.Agent, Newest: true, Limit: 4 * RecentEvents})
	var recent []RecentEvent
	for _, e := range events {
		if e.Type == "agent.status_updated" || e.Type == "wake.attached" {
			continue
		}
		row := RecentEvent{Type: e.Type, At: e.At, ID: string(e.Correlation)}
		if e.Body != nil {
			row.Title = frame.Clip(frame.Defuse(e.Body.Title), verb.BriefText/2)
		}
		recent = append(recent, row)
	}
	return verb.First(recent, RecentEvents), err
})

type hubStatus struct {
	Brief  HubBrief      `json:"brief"`
	Recent []RecentEvent `json:"deeds"`
}

var readHubStatus = verb.Share("status", verb.Reads(func(tx *state.Tx, _ verb.None) (hubStatus, error) {
	recent, err := ReadRecent.Rule(tx, verb.None{})
	return hubStatus{describeHub(tx), recent}, err
}))

// ReadHub asks the project's hub who the caller is there, and what it last did.
// The brief is nil with no hub, and names the hub even if that is down.
func ReadHub(ctx context.Context, c *verb.Call) (*HubBrief, []RecentEvent, error) {
	l, err := c.Link()
	if l == nil {
		return nil, nil, err
	}
	found, err := readHubStatus.Run(ctx, c, verb.None{})
	found.Brief.URL, found.Brief.Member = l.URL, l.Member
	return &found.Brief, found.Recent, err
}
