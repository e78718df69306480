package tools

import (
	"cmp"
	"context"
	"slices"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/tools/admin"
	"ledger-mcp/tools/ask"
	"ledger-mcp/tools/handoff"
	"ledger-mcp/tools/ledger/landing"
	"ledger-mcp/tools/ledger/lists"
	"ledger-mcp/tools/team"
)

// Status returns the briefing from which an agent resumes.
var Status = verb.NewTool("status", verb.ReadOnly|verb.UsesTree, status)

// Briefing is the result of status. Each family fills in its own part.
type Briefing struct {
	Agent   string          `json:"agent"`
	Project ProjectBrief    `json:"project"`
	Hub     *admin.HubBrief `json:"hub,omitzero"`

	Ask     ask.Brief     `json:",embed"`
	Ledger  lists.Brief   `json:",embed"`
	Landing landing.Brief `json:",embed"`
	Handoff handoff.Brief `json:",embed"`
	Team    *team.Brief   `json:",embed"`

	Recent []admin.RecentEvent `json:"recent"`
	// Problems name the parts that could not be read.
	Problems []string `json:"problems,omitempty"`
}

// ProjectBrief says where the agent is working.
type ProjectBrief struct {
	Name  string `json:"name"`
	Root  string `json:"root"`
	Store string `json:"store"`
}

func status(ctx context.Context, c *verb.Call, _ verb.None) (*Briefing, error) {
	project, err := c.Project()
	if err != nil {
		return nil, err
	}
	b := &Briefing{Agent: c.Agent, Project: ProjectBrief{project.Name, project.Root, project.Store}}
	if b.Recent, err = admin.ReadRecent.Run(ctx, c, verb.None{}); err != nil {
		return nil, err
	}
	link, _ := c.Link() // the hub's part reports a failure
	c.Enroll(ctx, link)
	for _, part := range []struct {
		toolset string
		read    func(context.Context, *verb.Call) error
	}{{verb.Always, b.readHub}, {verb.Always, b.Landing.Read}, {"ledger", b.Ledger.Read}, {"ask", b.Ask.Read}, {"handoff", b.Handoff.Read}, {"team", b.readTeam}} {
		if c.Audience == verb.Agent && !c.Offers(part.toolset) {
			continue
		}
		if err := part.read(ctx, c); err != nil {
			b.Problems = slices.Compact(append(b.Problems, frame.Clip(verb.Refusal(err).Message, verb.BriefText)))
		}
	}
	if c.Budget != verb.Unlimited {
		// Each part keeps to its own bound, but with their longest rows they may not fit together.
		const okAndWaiting = 200
		tree := verb.Budget(len(verb.Marshal(project.Root)))
		verb.Shrink(verb.MaxResult-okAndWaiting-tree, b, slices.Concat(b.Ask.Lists(), b.Ledger.Lists(), b.Handoff.Lists())...)
	}
	return b, nil
}

func (b *Briefing) readHub(ctx context.Context, c *verb.Call) error {
	hub, recent, err := admin.ReadHub(ctx, c)
	b.Hub, b.Recent = hub, append(b.Recent, recent...)
	slices.SortStableFunc(b.Recent, func(x, y admin.RecentEvent) int { return cmp.Compare(y.At, x.At) })
	b.Recent = verb.First(b.Recent, admin.RecentEvents)
	return err
}

func (b *Briefing) readTeam(ctx context.Context, c *verb.Call) (err error) {
	b.Team, err = team.ReadBrief(ctx, c)
	return err
}
