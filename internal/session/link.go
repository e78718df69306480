package session

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/detach"
	"ledger-mcp/internal/home"
	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/workspace"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/member"
)

// NoHub is the code of a verb that needs a hub and has none.
const NoHub = "no-hub"

// A Link is a home's membership of a hub, as used from one clone.
type Link struct {
	*hub.Profile
	Home  string
	Clone member.Clone
}

// Link returns the link to the project's hub, or nil if it has joined none. The
// files are read each time, so a running server follows a join, a leave or a rotation.
func (s *Session) Link() (*Link, error) {
	project, err := s.Project()
	if err != nil {
		return nil, err
	}
	dir, err := s.Home()
	if err != nil {
		return nil, nil //nolint:nilerr // without a home, nothing was joined
	}
	joined, err := hub.LoadJoined(dir, project)
	if joined == nil {
		return nil, err
	}
	profile, err := hub.LoadProfile(dir, joined.Profile)
	return &Link{profile, dir, joined.Clone}, err
}

// OnHub reports whether the project has joined a hub.
func (s *Session) OnHub() bool {
	l, _ := s.Link()
	return l != nil
}

// HubName tells one hub from another, and is empty with none.
func (s *Session) HubName() string {
	if l, _ := s.Link(); l != nil {
		return l.Name
	}
	return ""
}

// CatchUpLater starts `hub catch-up` for the project, which waits for the hub so that this
// process need not. It ends within seconds. If it cannot start, the next status does its work.
func (s *Session) CatchUpLater(ctx context.Context) {
	l, _ := s.Link()
	project, err := s.Project()
	if l == nil || err != nil {
		return
	}
	cmd := exec.CommandContext(context.WithoutCancel(ctx), s.Config.Program, "hub", "catch-up", "--root="+project.Root, "--store="+project.Store, "--home="+l.Home)
	detach.Command(cmd)
	if cmd.Start() == nil {
		go func() { _ = cmd.Wait() }()
	}
}

// AnyLink returns the link to the project's hub, or else to the only one that the home is a member of.
func (s *Session) AnyLink() (*Link, error) {
	if l, err := s.Link(); l != nil || err != nil && !fault.Is(err, workspace.NoProject) {
		return l, err
	}
	return s.FindLink(func(*hub.Profile) bool { return true })
}

// FindLink returns the home's one membership that is wanted, or a [NoHub] refusal.
func (s *Session) FindLink(wanted func(*hub.Profile) bool) (*Link, error) {
	home, err := s.Home()
	if err != nil {
		return nil, err
	}
	profiles, err := hub.Profiles(home)
	if err != nil {
		return nil, err
	}
	profiles = slices.DeleteFunc(profiles, func(p *hub.Profile) bool { return !wanted(p) })
	if len(profiles) == 0 {
		return nil, fault.New(NoHub, "this home has not joined the hub").
			WithHint("Run `ledger-mcp hub join LINK` with an invite, or `ledger-mcp hub start`.")
	} else if len(profiles) > 1 {
		return nil, fault.New(NoHub, "this home is a member of several hubs, and this project has joined none").
			WithHint("Run `ledger-mcp hub join URL` here first.")
	}
	return &Link{profiles[0], home, member.Clone{Name: "-"}}, nil
}

// hubKey returns the key that goes with a token.
func (s *Session) hubKey(l *Link, secrets hub.Secrets) (ssh.Signer, error) {
	keys := home.Home{Dir: l.Home, KeyFile: s.Config.Key, KeyText: s.Config.KeyText}
	if secrets.KeyDir != "" {
		keys = home.Home{Dir: filepath.Join(l.Dir(l.Home), secrets.KeyDir)}
	}
	return keys.Signer()
}

// Credentials returns what a hub keeps of secrets: the token's hash and the public key.
func (s *Session) Credentials(l *Link, secrets hub.Secrets) (member.Credentials, error) {
	key, err := s.hubKey(l, secrets)
	if err != nil {
		return member.Credentials{}, err
	}
	return member.Credentials{TokenHash: member.Hash(secrets.Token), Key: strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key.PublicKey())))}, nil
}

// ReplaceSecrets saves next beside the current secrets, has register tell the
// hub of it, and only then drops the old ones. If the hub's answer is lost both
// are kept, and [Session.CallHub] finds out which the hub has.
func (s *Session) ReplaceSecrets(l *Link, next hub.Secrets, register func(member.Credentials) error) error {
	credentials, err := s.Credentials(l, next)
	if err != nil {
		return err
	}
	l.Next = &next
	if err := l.Save(l.Home); err != nil {
		return err
	}
	switch err = register(credentials); {
	case err == nil:
		l.Secrets = next
	case !fault.Is(err, member.BadInvite) && !fault.Is(err, member.BadSignature):
		return err
	}
	l.Next = nil
	if saveErr := l.Save(l.Home); saveErr != nil {
		return saveErr
	}
	return err
}
