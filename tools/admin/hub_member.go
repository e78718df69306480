package admin

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/hubhost"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/member"
	"ledger-mcp/kernel/state"
)

// Members is the result of [ListMembers].
type Members struct {
	Members []member.Member `json:"members"`
}

// Aliases is the result of [ListAliases].
type Aliases struct {
	Aliases []member.Alias `json:"aliases"`
}

var (
	enterProject = verb.Share("project.enter", verb.Writes(func(tx *state.Tx, clone string) (HubBrief, error) {
		return describeHub(tx), member.RegisterClone(tx, clone)
	}))
	listMembers  = verb.Share("member.list", verb.Reads(func(tx *state.Tx, _ verb.None) ([]member.Member, error) { return member.List(tx), nil }))
	listAliases  = verb.Share("alias.list", verb.Reads(func(tx *state.Tx, _ verb.None) ([]member.Alias, error) { return member.Aliases(tx), nil }))
	inviteMember = verb.SignedWhole("invite", verb.Share("member.invite", verb.Writes(member.Invite)))
	revokeMember = verb.Share("member.revoke", verb.Writes(member.Revoke))
	rotateMember = verb.SignedWhole("rotate", verb.Share("member.rotate", verb.Writes(member.Rotate)))
	setAlias     = verb.Share("alias.set", verb.Writes(member.SetAlias))
	setSetting   = verb.SignedWhole("set", verb.Share("setting.set", verb.Writes(member.Set)))
)

// onHub returns a handler that runs an op which exists only on a hub.
func onHub[C, R any](op verb.SharedOp[C, R]) verb.Handler[C, R] {
	return func(ctx context.Context, c *verb.Call, command C) (*R, error) {
		l, err := c.AnyLink()
		if err != nil {
			return nil, err
		}
		return verb.Succeeded(op.Remote(ctx, c, l, command, 0))
	}
}

// The verbs that manage a hub.
var (
	// Invite returns a link that makes its first user the member of that name.
	Invite = verb.ForPerson("hub invite", invite)
	// ListMembers returns the hub's members.
	ListMembers = verb.ForPerson("hub members", func(ctx context.Context, c *verb.Call, _ verb.None) (*Members, error) {
		members, err := onHub(listMembers)(ctx, c, verb.None{})
		if err != nil {
			return nil, err
		}
		return &Members{*members}, nil
	})
	// Revoke ends the named membership at once.
	Revoke = verb.ForPerson("hub revoke", onHub(revokeMember))
	// Rotate replaces this home's token, and if asked its key for this hub too.
	Rotate = verb.ForPerson("hub rotate", rotate)
	// SetAlias maps a clone's name to a project.
	SetAlias = verb.ForPerson("hub alias set", onHub(setAlias))
	// ListAliases returns the hub's aliases.
	ListAliases = verb.ForPerson("hub alias list", func(ctx context.Context, c *verb.Call, _ verb.None) (*Aliases, error) {
		aliases, err := onHub(listAliases)(ctx, c, verb.None{})
		if err != nil {
			return nil, err
		}
		return &Aliases{*aliases}, nil
	})
	// SetHubSetting changes a setting of the hub.
	SetHubSetting = verb.ForPerson("hub set", onHub(setSetting))
)

// Invited is the result of [Invite].
type Invited struct {
	Name string `json:"name"`
	Link string `json:"link"`
}

func invite(ctx context.Context, c *verb.Call, invitation member.Invitation) (*Invited, error) {
	public, err := onHub(hubhost.Ping)(ctx, c, verb.None{})
	if err != nil {
		return nil, err
	}
	secret := hub.NewInvite()
	invitation.Hash = member.Hash(secret)
	_, err = onHub(inviteMember)(ctx, c, invitation)
	return verb.Succeeded(Invited{invitation.Name, hub.Link{Address: *public, Invite: secret}.String()}, err)
}

// RotateArgs are the arguments of [Rotate].
type RotateArgs struct{ NewKey bool }

func rotate(ctx context.Context, c *verb.Call, args RotateArgs) (*verb.None, error) {
	l, err := c.AnyLink()
	if err != nil {
		return nil, err
	}
	// Any call settles an earlier rotation whose answer was lost, before its secrets are overwritten.
	if _, err := listAliases.Remote(ctx, c, l, verb.None{}, 0); err != nil {
		return nil, err
	}
	if err := beforeRotation(ctx, c, l); err != nil {
		return nil, err
	}
	next := hub.Secrets{Token: hub.NewToken(), KeyDir: l.KeyDir}
	if args.NewKey {
		next.KeyDir = "key-" + strings.ToLower(rand.Text()[:8])
	}
	return verb.Succeeded(verb.None{}, c.ReplaceSecrets(l, next, func(credentials member.Credentials) error {
		if !args.NewKey {
			credentials.Key = ""
		}
		_, err := rotateMember.Remote(ctx, c, l, credentials, 0)
		return err
	}))
}

// beforeRotation is [beforeHubChange] for every project of this home that has joined l's hub.
func beforeRotation(ctx context.Context, c *verb.Call, l *session.Link) error {
	const reason = "Your credentials for the hub were rotated after this was approved"
	projects, err := c.AllProjects()
	for _, other := range projects {
		if other.HubName() == l.Name {
			err = errors.Join(err, beforeHubChange(ctx, other.PersonCall(), reason), other.Close())
		}
	}
	return err
}
