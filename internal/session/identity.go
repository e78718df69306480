package session

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/git"
	"ledger-mcp/internal/idle"
	"ledger-mcp/internal/workspace"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/digest"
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
	return cached.Origin
}

// maxUsers is how many agents' users a store remembers.
const maxUsers = 200

// userMark is where the project's store keeps the user under which an agent of this home last signed.
func (s *Session) userMark(project *workspace.Project, name string) idle.Mark {
	return idle.In(filepath.Join(project.Store, "users"), digest.Parts(s.HomeID(), project.Root, name))
}

// NoteUser remembers, while this process runs, that the named agent has signed as its user. If that fails, its hooks ask git.
func (s *Session) NoteUser(ctx context.Context, name string) {
	project, err := s.Project()
	if err != nil {
		return
	}
	mark, user := s.userMark(project, name), s.Origin(ctx).User
	folder, err := mark.Folder()
	if err != nil {
		return
	}
	lock, err := filelock.Try(lockOf(mark))
	if err != nil { // This process or another has noted its user already.
		return
	}
	if noted, _ := mark.Get(); noted != user {
		if mark.Set(user) != nil {
			lock.Release()
			return
		}
		idle.Sweep(folder, 2*maxUsers) // Each has a lock too.
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.userLocks = append(s.userLocks, lock)
}

// lockOf returns the file that is locked while the process that set a user's mark runs.
func lockOf(mark idle.Mark) string { return string(mark) + ".lock" }

// RecallUser has [Session.Origin] give the user under which a running process has signed for the named agent, if one has.
// A hook then runs no git, and agrees with that server even if git's setting has changed since. The next server will ask git.
func (s *Session) RecallUser(name string) {
	project, err := s.Project()
	if err != nil {
		return
	}
	mark := s.userMark(project, name)
	if running, _ := filelock.Held(lockOf(mark)); !running {
		return
	}
	if user, _ := mark.Get(); user != "" {
		s.origin.Lock()
		defer s.origin.Unlock()
		s.origin.Origin, s.origin.ofProject = Origin{user, project.Name}, true
	}
}
