package admin

import (
	"context"
	"errors"

	"ledger-mcp/internal/git"
	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/workspace"
	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/member"
)

// JoinArgs are the arguments of [JoinHub].
type JoinArgs struct {
	// Link is an invite, the URL of a hub that this home is a member of, or "" if it is a member of one.
	Link string
	// Install, if set, also adds this server to the clients.
	Install *SetupArgs
}

// Joined is the result of [JoinHub].
type Joined struct {
	HubBrief
	Installed *Edits `json:"installed,omitzero"`
}

// JoinHub joins the project to a hub.
var JoinHub = verb.ForPerson("hub join", func(ctx context.Context, c *verb.Call, args JoinArgs) (*Joined, error) {
	brief, err := joinHub(ctx, c, args.Link)
	if brief == nil {
		return nil, err
	}
	joined := &Joined{HubBrief: *brief}
	if err == nil && args.Install != nil {
		joined.Installed, err = Install.Run(ctx, c, *args.Install)
	}
	return joined, err
})

func joinHub(ctx context.Context, c *verb.Call, text string) (*HubBrief, error) {
	project, err := c.Project()
	if err != nil {
		return nil, err
	}
	l, invite, err := linkFor(c, text)
	if err != nil {
		return nil, err
	}
	l.Clone = cloneOf(ctx, project)
	brief, err := enterProject.Remote(ctx, c, l, project.Name, 0)
	if fault.Is(err, member.Unauthenticated) && invite != "" {
		if err = c.Redeem(ctx, l, invite); err == nil {
			brief, err = enterProject.Remote(ctx, c, l, project.Name, 0)
		}
	}
	if err != nil {
		return nil, err
	}
	brief.URL, l.Member = l.URL, brief.Member
	if before, _ := c.Link(); before == nil || before.Name != l.Name {
		if err := beforeHubChange(ctx, c, "The project joined a hub after this was approved"); err != nil {
			return nil, err
		}
	}
	if err := l.Save(l.Home); err != nil {
		return nil, err
	}
	if err := (hub.Joined{Profile: l.Name, Clone: l.Clone}).Save(l.Home, project); err != nil {
		return nil, err
	}
	return &brief, recordHubChange(ctx, c, l.URL)
}

// linkFor returns the membership that text stands for, and its invite if it has one.
// It offers a token only to what proves to be the hub that issued it: a
// server with the pinned key, or with a valid certificate for the same URL.
func linkFor(c *verb.Call, text string) (l *session.Link, invite string, err error) {
	if text == "" {
		l, err = c.AnyLink()
		return l, "", err
	}
	given, err := hub.ParseLink(text)
	if err != nil {
		return nil, "", err
	}
	l, err = c.FindLink(func(p *hub.Profile) bool { return p.ProfileName() == given.ProfileName() })
	if fault.Is(err, session.NoHub) && given.Invite == "" && given.Pin == "" {
		l, err = c.FindLink(func(p *hub.Profile) bool { return p.Pin != "" })
	}
	if fault.Is(err, session.NoHub) && given.Invite != "" {
		l = &session.Link{Profile: &hub.Profile{Name: given.ProfileName(), Address: given.Address}}
		l.Home, err = c.Home()
	}
	if err != nil {
		return nil, "", err
	}
	l.URL = given.URL
	return l, given.Invite, nil
}

func cloneOf(ctx context.Context, project *workspace.Project) member.Clone {
	clone := member.Clone{Name: project.Name}
	if project.Git {
		clone.Remote = git.RemoteFingerprint(ctx, project.Root)
	}
	return clone
}

// recordHubChange puts a join, or for "" a leave, in the project's own log, which wakes those who follow it.
func recordHubChange(ctx context.Context, c *verb.Call, url string) error {
	_, err := verb.Writes(activity.Join).AsPerson(ctx, c, url, 0)
	return err
}

// LeaveHub returns the project to its own journal. The membership stays.
var LeaveHub = verb.ForPerson("hub leave", func(ctx context.Context, c *verb.Call, _ verb.None) (*verb.None, error) {
	return verb.Succeeded(verb.None{}, leaveHub(ctx, c))
})

func leaveHub(ctx context.Context, c *verb.Call) error {
	project, err := c.Project()
	if err != nil {
		return err
	}
	l, err := c.Link()
	if l == nil && err == nil {
		err = fault.New(session.NoHub, "this project has joined no hub").WithHint("There is nothing to leave.")
	}
	if l == nil {
		return err
	}
	if err := beforeHubChange(ctx, c, "The project left its hub after this was approved"); err != nil {
		return err
	}
	if err := hub.Leave(l.Home, project); err != nil {
		return err
	}
	return recordHubChange(ctx, c, "")
}

// beforeHubChange lets each family take back what was decided for the hub, or the credentials, that are about to be replaced.
func beforeHubChange(ctx context.Context, c *verb.Call, reason string) (err error) {
	for _, f := range c.Table {
		if f.HubChanging != nil {
			err = errors.Join(err, f.HubChanging(ctx, c, reason))
		}
	}
	return err
}
