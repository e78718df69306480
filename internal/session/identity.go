package session

import (
	"cmp"
	"context"
	"os"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/state"
)

// AgentName returns the name under which the given client's calls act.
func (s *Session) AgentName(client string) string {
	s.mu.Lock()
	name := s.name
	s.mu.Unlock()
	if name != "" {
		return name
	}
	return s.defaultName(client)
}

func (s *Session) defaultName(client string) string { return agent.Default(client, s.worktreeName()) }

// worktreeName returns git's name for the linked worktree in which the process started, or "".
func (s *Session) worktreeName() string {
	if project, err := s.Project(); err == nil {
		return project.Worktree
	}
	return ""
}

// ClientOf returns the client whose work also reaches the named agent of this
// process, or "". A name that was chosen has none, whatever it starts with.
func (s *Session) ClientOf(name string) string {
	s.mu.Lock()
	chosen := s.name == name
	s.mu.Unlock()
	if chosen {
		return ""
	}
	return agent.ClientOf(name, s.worktreeName())
}

// Identity returns who runs this process: a server for the given client, or else a command.
func (s *Session) Identity(client string, served bool) agent.Identity {
	if s.Config.Reviewer != "" { // It shares nothing with an author, not even with one of the same client.
		return agent.Identity{Kind: agent.Server, Names: []string{s.Config.Agent}}
	}
	flagged := cmp.Or(s.Config.Agent, s.Config.From)
	id := agent.ForCommand(flagged, s.Config.Shells, s.Config.Terminal)
	if served {
		id = agent.ForServer(client, cmp.Or(flagged, s.defaultName(client)))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.name != "" {
		id = id.Alias(s.name)
	}
	return id
}

// Rename has every later call act under name. The process keeps its [Session.Identity].
func (s *Session) Rename(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.name = name
}

// Person returns the actor for what a person does at a terminal, in a form or in the web inbox.
func (s *Session) Person() state.Actor {
	return state.Actor{Agent: agent.Human, Session: s.ID, Person: true}
}

// Origin is the USER/PROJECT that starts the labels on this project's entries.
type Origin struct{ User, Project string }

func (o Origin) String() string { return o.User + "/" + o.Project }

// Origin asks git for the user once, and again if the process has gained a project since.
func (s *Session) Origin(ctx context.Context) Origin {
	cached := &s.origin
	cached.Lock()
	defer cached.Unlock()
	if cached.ofProject {
		return cached.Origin
	}
	dir, name := ".", "no-project"
	if project, err := s.Project(); err == nil {
		dir, name, cached.ofProject = project.Root, project.Name, true
	} else if cached.User != "" {
		return cached.Origin
	}
	email, _ := git.Line(context.WithoutCancel(ctx), dir, "config", "user.email")
	user, _, _ := strings.Cut(email, "@")
	cached.Origin = Origin{cmp.Or(user, os.Getenv("USER"), os.Getenv("USERNAME"), "user"), name}
	if cached.keep != nil {
		cached.keep(cached.User)
	}
	return cached.Origin
}
