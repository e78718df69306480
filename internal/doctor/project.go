package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"ledger-mcp/internal/branch"
	"ledger-mcp/internal/git"
	"ledger-mcp/internal/home"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/mirror"
	"ledger-mcp/internal/progress"
	"ledger-mcp/internal/worktree"
)

func (s Setup) project(context.Context) []Check {
	if s.Project != nil {
		return passed("project", "%s", s.Project.Root)
	}
	status := Warn
	if s.RootGiven {
		status = Fail
	}
	return refused("project", status, s.NoProject, "Run in a repository.")
}

func (s Setup) git(ctx context.Context) []Check {
	version, err := git.Line(ctx, "", "version")
	if err == nil && s.Project != nil && s.Project.Git {
		// Finding the project took no git, which may yet refuse it, as for its owner.
		_, err = git.Run(ctx, s.Project.Root, "rev-parse", "--git-dir")
	}
	if err != nil {
		return refused("git", Fail, err, "Install git.")
	}
	return passed("git", "%s", version)
}

func (s Setup) keys(context.Context) []Check {
	var exposed []Check
	for _, private := range []struct {
		path string
		// others are the permissions that nobody else may have.
		others fs.FileMode
		chmod  string
	}{
		{s.Home.Dir, 0o077, "go-rwx"},
		{s.Home.KeyPath(), 0o077, "go-rwx"},
		{s.Home.SignersPath(), 0o022, "go-w"},
	} {
		if info, err := os.Stat(private.path); err == nil && hasModes && info.Mode()&private.others != 0 {
			fix := fmt.Sprintf("Run `chmod %s %s`.", private.chmod, shellWord(private.path))
			exposed = append(exposed, finding("key", Fail, fix, "%s is open to other users (mode %04o)", private.path, info.Mode().Perm())...)
		}
	}
	trust, err := s.Home.Trust()
	if err == nil {
		err = cmp.Or(s.Home.CheckKey(), canFill(s.Home.Dir))
	}
	switch {
	case err != nil:
		return append(exposed, refused("key", Fail, err, "Fix that, or choose another folder with --home.")...)
	case exposed != nil:
		return exposed
	case len(trust.Own) == 0:
		return passed("key", "none yet; the first entry makes one in %s", s.Home.Dir)
	}
	return passed("key", "%s; trusted signers: %d", trust.Own[0], len(trust.Grants))
}

func (s Setup) store(ctx context.Context) []Check {
	if err := canFill(s.Project.Store); err != nil {
		return refused("store", Fail, err, "Make it a folder that you can write to, or choose another with --store.")
	}
	if _, err := os.Stat(s.Project.Store); err != nil {
		return passed("store", "none yet; the first write makes %s", s.Project.Store)
	}
	if tracked, _ := s.Project.StoreTracked(ctx); tracked { // The check of git reports a failure.
		fix := fmt.Sprintf("Run `git rm -r --cached %s`, and do not push a commit that holds it.", shellWord(s.Project.Store))
		return finding("store", Fail, fix, "git has staged or committed files of %s", s.Project.Store)
	}
	return passed("store", "%s", s.Project.Store)
}

func (s Setup) landing(context.Context) []Check {
	if err := branch.Unfinished(worktree.Project{Root: s.Project.Root, Store: s.Project.Store}); err != nil {
		return refused("landing", Fail, err, "Fix the store.")
	}
	return passed("landing", "none was cut short")
}

// canFill finds out, without writing, whether files can be put in dir once that is made.
func canFill(dir string) error {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir:
		return canFill(filepath.Dir(dir))
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a folder", dir)
	}
	if err := writable(dir); err != nil {
		return fmt.Errorf("%s cannot be written: %w", dir, err)
	}
	return nil
}

func (s Setup) chain(ctx context.Context) []Check {
	events, err := s.Chain(ctx)
	if err != nil {
		return refused("journal", Fail, err, "Fix the store, or put a backup in the journal's place.")
	}
	return passed("journal", "the chain and its projections verify; events: %d", events)
}

func (s Setup) entries(context.Context) []Check {
	// The checks of the key and of the policy report a failure to read these.
	trust, _ := s.Home.Trust()
	allowances, _ := home.ReadAllowances(s.Project.Dir(s.Home.Dir))
	trust, _ = allowances.Policy().AddSigners(trust)
	inbox, err := ledger.Ledger{Store: s.Project.Store, Trust: trust}.Inbox()
	if err != nil {
		return refused("ledger", Fail, err, "Fix the store.")
	}
	failures := inbox.Failures()
	if len(failures) == 0 {
		return passed("ledger", "all verify; entries: %d", len(inbox.Rows))
	}
	first := failures[0]
	fix := fmt.Sprintf("A file that fails can hold up landings. `ledger-mcp list` names each; read it, then run `ledger-mcp quarantine %s`.", shellWord(first.Path()))
	return finding("ledger", Fail, fix, "%d of %d entries fail, first %s: %v", len(failures), len(inbox.Rows), first.File, first.Err())
}

func (s Setup) mirrors(ctx context.Context) []Check {
	store := ledger.Ledger{Store: s.Project.Store}
	repo := s.Repo(ctx)
	remotes, err := repo.Remotes(store)
	if err != nil {
		return refused("mirrors", Fail, err, "Fix the store.")
	} else if len(remotes) == 0 {
		return passed("mirrors", "none; entries stay on this machine")
	}
	return together(remotes, func(remote mirror.Remote) []Check {
		name := "mirror " + remote.Name
		defer progress.Step(ctx, "Reaching the %s", name)()
		if err := mirror.Reach(ctx, store, repo, remote); err != nil {
			fix := fmt.Sprintf("Make `git ls-remote %s` work without a prompt", shellWord(git.Redact(remote.URL)))
			if !remote.OfPolicy() {
				fix += fmt.Sprintf(", or run `ledger-mcp remote remove %s`", remote.Name)
			}
			return finding(name, Fail, fix+".", "%v", err)
		}
		return passed(name, "%s answers", git.Redact(remote.URL))
	})
}

func (s Setup) hub(ctx context.Context) []Check {
	who, err := s.Hub(ctx)
	if err != nil {
		return refused("hub", Fail, err, "Join again with a new invite, or run `ledger-mcp hub leave`.")
	} else if who == "" {
		return passed("hub", "none joined")
	}
	return passed("hub", "%s", who)
}
