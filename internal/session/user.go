package session

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/idle"
	"ledger-mcp/internal/workspace"
	"ledger-mcp/kernel/digest"
)

// maxUsers is how many agents' users a store remembers.
const maxUsers = 200

// userMark is where the project's store keeps the user under which an agent of this home last signed, or for no name what git said.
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

// RecallUser spares a hook from asking git in [Session.Origin]. That then gives the user under which a running process has signed
// for the named agent, so that the two agree even if git's setting has changed since; or else the user that git last gave a hook.
func (s *Session) RecallUser(name string) {
	project, err := s.Project()
	if err != nil {
		return
	}
	s.origin.Lock()
	defer s.origin.Unlock()
	signed := s.userMark(project, name)
	user, _ := signed.Get()
	if running, _ := filelock.Held(lockOf(signed)); !running {
		asked, stamp := s.userMark(project, ""), configStamp(project)
		note, _ := asked.Get()
		var current bool
		if user, current = strings.CutPrefix(note, stamp); !current {
			s.origin.keep = func(user string) { _ = asked.Set(stamp + user) } // The next hook can ask again.
			return
		}
	}
	if user != "" {
		s.origin.Origin, s.origin.ofProject = Origin{user, project.Name}, true
	}
}

// configStamp changes with the files that "git config" writes, and with each hour, since those may include others.
func configStamp(project *workspace.Project) string {
	home, _ := os.UserHomeDir()
	parts := []string{time.Now().Format("2006-01-02 15")}
	for _, file := range []string{
		filepath.Join(project.GitDir, "config"), filepath.Join(home, ".gitconfig"),
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "config"),
	} {
		if info, err := os.Stat(file); err == nil {
			parts = append(parts, fmt.Sprint(file, info.Size(), info.ModTime().UnixNano()))
		}
	}
	return digest.Parts(parts...)
}
