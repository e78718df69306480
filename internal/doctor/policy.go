package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ledger-mcp/internal/repopolicy"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/policy"
)

// A Target is a place to land, and how its policy stands with the person.
type Target struct {
	*repopolicy.Target
	// Changed is set if they allowed only an earlier version.
	Allowed, Changed bool
}

func (s Setup) policy(ctx context.Context) []Check {
	const name = "policy"
	t, err := s.Policy(ctx)
	if err != nil {
		return refused(name, Fail, err, "Fix the policy, and commit it.")
	}
	drafted, err := s.draftPolicy()
	switch {
	case err != nil:
		return finding(name, Warn, "Fix the file before you commit it.", "in the work tree, %v", err)
	case t.Policy == nil && drafted:
		return finding(name, Warn, "Commit "+policy.Dir+" on the target branch.", "%s has no effect yet", policy.File)
	case t.Policy == nil:
		return passed(name, "none; `ledger-mcp init` writes one")
	case t.Changed:
		return finding(name, Warn, "Run `ledger-mcp allow`.", "that of %s has changed since you allowed it, so nothing lands", t.Source)
	case !t.Allowed:
		return finding(name, Warn, "Run `ledger-mcp allow`.", "that of %s is not allowed, so nothing lands", t.Source)
	}
	urls, _ := repopolicy.RemoteURLs(ctx, s.Project.Root, t.Policy.Mirror) // Reading the policy has just run the same.
	if t.Policy.Mirror != "" && len(urls) == 0 {
		return finding(name, Warn, "Run `git remote add "+shellWord(t.Policy.Mirror)+" URL`.", "its mirror %s is no remote of this clone, so no evidence is published", t.Policy.Mirror)
	}
	if why, fix := s.unlisted(ctx, t.Policy.Trust.Grants); why != "" {
		return finding(name, Warn, fix, "%s of %s %s, so your approvals and checks do not count", policy.SignersFile, t.Source, why)
	}
	return passed(name, "that of %s is allowed; checks: %d, signers: %d", t.Source, len(t.Policy.Checks), len(t.Policy.Trust.Grants))
}

// unlisted says why none of the grants covers what the person signs, and how to fix that. Both are "" if one does.
func (s Setup) unlisted(ctx context.Context, grants []kernel.Grant) (why, fix string) {
	own, _ := s.Home.Trust() // The check of the key reports a failure.
	if len(own.Own) == 0 {
		return "", ""
	}
	label := func(agent string) string { return s.Label(ctx, agent) }
	var listed []string
	for _, g := range grants {
		if !g.Valid || !slices.Contains(own.Own, g.Key) {
			continue
		}
		// A line may be for one agent alone, whose name then ends its pattern.
		if slices.ContainsFunc(g.Names, func(pattern string) bool { return kernel.MatchList(g.Names, label(path.Base(pattern))) }) {
			return "", ""
		}
		listed = append(listed, g.Names...)
	}
	user, _, _ := strings.Cut(label("*"), "/")
	line := "a line committed there: " + kernel.PatternFor(user) + "/*, then what `ledger-mcp key` prints."
	if listed == nil {
		return "does not list your key as valid", "Have " + line
	}
	return "lists your key for " + frame.Summary(listed) + ", but you now sign as " + label("*"),
		"Your name is git's user.email before the @. Set that back, or have " + line
}

// draftPolicy reports whether the work tree has a policy, and what is wrong with it. That one governs nothing.
func (s Setup) draftPolicy() (bool, error) {
	var files [2][]byte
	for i, name := range []string{policy.File, policy.SignersFile} {
		file := filepath.Join(s.Project.Root, filepath.FromSlash(name))
		info, err := os.Lstat(file)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if files[i], err = os.ReadFile(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return true, err
		}
	}
	if files[0] == nil {
		return false, nil
	}
	_, err := policy.Parse(files[0], files[1], time.Now())
	return true, err
}
