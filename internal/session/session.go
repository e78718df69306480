// Package session holds what one process has open: its project, the person's
// home, the journal and the link to a hub. Each is opened on first use, so
// starting touches no file.
package session

import (
	"crypto/rand"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/home"
	"ledger-mcp/internal/journal"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/workspace"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/wake"
)

// KeyTextVariable is the environment variable that gives [Config.KeyText].
const KeyTextVariable = home.KeyTextVariable

// Config is what a process was started with. Empty fields take their defaults.
type Config struct {
	Root, Store, Home string
	Agent, From, Key  string
	KeyText           string // a private key, which must never be written or shown
	Toolsets          string
	AgentApprovals    bool
	RequireTrusted    bool
	TrustProject      bool
	Wake              wake.Mode
	Version           string
	// Program is the path of ledger-mcp, and "" in a program that only imports it.
	Program string
	// Reviewer names the client, if this is the server of a headless reviewer.
	Reviewer string
	// Terminal is set if the command was typed at one, and Shells names the clients in whose shell it runs.
	Terminal bool
	Shells   []string
}

// Session is one process's view of one project. It is safe for concurrent use.
type Session struct {
	Config Config
	// ID tells this process's events and leases from those of others with the same agent.
	ID string
	// Enrolled and Online have the names that this process has put on a roster, and announced to the team.
	Enrolled, Online OncePerName
	// GitBranch holds the name and the git branch that this process last announced to the team.
	GitBranch atomic.Value

	events  []state.Reducer
	entries ledger.Cache
	index   ledger.Index
	hub     connection
	// trusted stands in for the allowance of the project's policy under [Config.TrustProject]. It is never saved.
	trusted    atomic.Pointer[home.Allowance]
	remembered sync.Once
	hidden     sync.Once
	origin     struct {
		sync.Mutex
		Origin
		ofProject bool
		keep      func(user string) // see [Session.RecallUser]
	}

	mu      sync.Mutex
	name    string // the agent's name, if it was chosen
	project *workspace.Project
	journal *journal.Journal
	// userLocks are those that [Session.NoteUser] has taken.
	userLocks []*filelock.Lock
}

// New checks config. Events are the types that the journal can apply.
func New(config Config, events []state.Reducer) (*Session, error) {
	if config.Agent != "" {
		if err := agent.Check(config.Agent); err != nil {
			return nil, err
		}
	}
	if err := config.Wake.Check(); err != nil {
		return nil, err
	}
	if config.Reviewer != "" {
		config.Agent = agent.Reviewer(config.Reviewer)
	}
	return &Session{Config: config, ID: "ses-" + strings.ToLower(rand.Text()[:16]), events: events, name: config.Agent}, nil
}

// Close releases the journal, and tells a hub that this process has ended.
func (s *Session) Close() error {
	s.hub.close()
	s.index.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, lock := range s.userLocks {
		lock.Release()
	}
	if s.journal == nil {
		return nil
	}
	return s.journal.Close()
}

// Project returns the project, or a no-project refusal if there is none or it has gone.
func (s *Session) Project() (*workspace.Project, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.project != nil {
		return s.project, s.project.Present()
	}
	var err error
	s.project, err = workspace.Find(s.Config.Root, s.Config.Store)
	return s.project, err
}

// InProject reports whether there is a project.
func (s *Session) InProject() bool {
	_, err := s.Project()
	return err == nil
}

// Adopt makes the project at dir the session's, if it has none and dir can be one.
func (s *Session) Adopt(dir string) {
	project, err := workspace.Find(dir, s.Config.Store)
	if err != nil || workspace.TooBroad(dir) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.project == nil {
		s.project = project
	}
}

// WorkTreeAt returns the project as seen from the work tree that holds dir. If
// that is no work tree of the project's repository, it returns the project as it is.
func (s *Session) WorkTreeAt(dir string) (*workspace.Project, error) {
	own, err := s.Project()
	if err != nil || !own.Git || dir == own.Root {
		return own, err
	}
	// A repository is known by its own store, which --store hides.
	repository := own.Store
	if s.Config.Store != "" {
		if plain, err := workspace.Find(own.Root, ""); err == nil {
			repository = plain.Store
		}
	}
	if other, err := workspace.Find(dir, ""); err == nil && other.Git && other.Store == repository {
		other.Store = own.Store
		return other, nil
	}
	return own, nil
}

// Home returns the person's folder, which may not exist yet.
func (s *Session) Home() (string, error) { return workspace.Home(s.Config.Home) }

// HomeID stands for the person's home in the journal.
func (s *Session) HomeID() string {
	home, _ := s.Home()
	return digest.Parts(home)
}

// ClientScope returns the place of the clients' settings: the project's, or the person's own.
func (s *Session) ClientScope(inProject bool) (clients.Scope, error) {
	if !inProject {
		return clients.Scope{}, nil
	}
	project, err := s.Project()
	if err != nil {
		return clients.Scope{}, err
	}
	return clients.Scope{Project: project.Root}, nil
}

// Journal returns the project's own journal.
func (s *Session) Journal() (*journal.Journal, error) {
	project, err := s.Project()
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.journal == nil {
		s.journal = journal.Open(project.Store, s.events)
	}
	return s.journal, nil
}

// Remember adds the project to those that the home knows. Only --all depends
// on that list, so a home that cannot be written is no error.
func (s *Session) Remember() {
	s.HideStore()
	s.remembered.Do(func() {
		project, projectErr := s.Project()
		home, homeErr := s.Home()
		if projectErr == nil && homeErr == nil {
			_ = project.Remember(home)
		}
	})
}

// ExistingStore returns the project's store, or "" if there is none yet.
func (s *Session) ExistingStore() string {
	project, err := s.Project()
	if err == nil {
		_, err = os.Stat(project.Store)
	}
	if err != nil {
		return ""
	}
	return project.Store
}

// ClaimFolder returns the folder in which to save what the home knows of the project.
func (s *Session) ClaimFolder() (string, error) {
	project, err := s.Project()
	if err != nil {
		return "", err
	}
	home, err := s.Home()
	if err != nil {
		return "", err
	}
	return project.Claim(home)
}

// HideStore makes git ignore a store that an earlier version left in the project's root.
func (s *Session) HideStore() {
	if project, err := s.Project(); err == nil {
		s.hidden.Do(project.HideStore)
	}
}

// AllProjects returns a session on each project that this home has written to.
func (s *Session) AllProjects() ([]*Session, error) {
	home, err := s.Home()
	if err != nil {
		return nil, err
	}
	projects, err := workspace.Known(home)
	var sessions []*Session
	for _, project := range projects {
		sessions = append(sessions, &Session{Config: s.Config, ID: s.ID, events: s.events, name: s.Config.Agent, project: project})
	}
	return sessions, err
}

// OncePerName runs a step once for each name. The zero value is ready.
type OncePerName struct {
	mu   sync.Mutex
	done map[string]bool
}

// Do runs step unless it has succeeded for name, or is running for it.
func (o *OncePerName) Do(name string, step func() error) {
	if !o.set(name, true) && step() != nil {
		o.set(name, false)
	}
}

// Names returns those for which the step has succeeded or is running, in order.
func (o *OncePerName) Names() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o.done)), func(name string) bool { return !o.done[name] })
}

func (o *OncePerName) set(name string, done bool) (was bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.done == nil {
		o.done = map[string]bool{}
	}
	was, o.done[name] = o.done[name], done
	return was
}
