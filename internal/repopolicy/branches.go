package repopolicy

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
)

// branches is what a clone's refs say, read with one process.
type branches struct {
	local map[string]string // commits, by branch name
	// aliases has what each symbolic branch names: another branch, or the whole name of a ref that is none.
	aliases map[string]string
	// tracked has the commits of remote-tracking branches. Of two remotes, origin wins, or else the first.
	tracked map[string]string
	// remoteRefs has the names of the remote-tracking branches, as in origin/main.
	remoteRefs map[string]bool
	// defaults are the branches that the remotes' HEADs name, origin's first.
	defaults []string
	// current is the branch that is checked out, and head its commit. HEAD
	// has no branch if it is detached, and no commit in a new repository.
	current, head string
}

func readBranches(ctx context.Context, dir string) (*branches, error) {
	out, err := gitIn(dir).Run(ctx, "for-each-ref", "--format=%(objectname) %(refname) %(symref) %(HEAD)", "refs/heads", "refs/remotes")
	if err != nil {
		return nil, err
	}
	b := &branches{local: map[string]string{}, aliases: map[string]string{}, tracked: map[string]string{}, remoteRefs: map[string]bool{}}
	for line := range strings.Lines(string(out)) {
		if fields := strings.SplitN(line, " ", 4); len(fields) == 4 {
			b.add(fields[0], fields[1], fields[2], fields[3][0] == '*')
		}
	}
	if b.current != "" {
		return b, nil
	}
	// Both commands exit with 1 if there is no such thing.
	if b.head, err = git.Line(ctx, dir, "rev-parse", "--quiet", "--verify", "HEAD"); git.ExitCode(err) == 1 {
		b.current, err = git.Line(ctx, dir, "symbolic-ref", "--quiet", "--short", "HEAD")
	}
	return b, err
}

func (b *branches) add(commit, ref, symref string, checkedOut bool) {
	if name, isLocal := strings.CutPrefix(ref, "refs/heads/"); isLocal {
		b.local[name], b.aliases[name] = commit, strings.TrimPrefix(symref, "refs/heads/")
		if checkedOut {
			b.current, b.head = name, commit
		}
		return
	}
	ref = strings.TrimPrefix(ref, "refs/remotes/")
	b.remoteRefs[ref] = true
	remote, name, _ := strings.Cut(ref, "/")
	named := strings.TrimPrefix(symref, "refs/remotes/"+remote+"/")
	switch {
	case name == "HEAD" && remote == "origin":
		b.defaults = append([]string{named}, b.defaults...)
	case name == "HEAD":
		b.defaults = append(b.defaults, named)
	case remote == "origin" || b.tracked[name] == "":
		b.tracked[name] = commit
	}
}

// unalias returns the branch that a name stands for. Git moves that one, so it is that one's checkout which must follow.
func (b *branches) unalias(name string) string { return cmp.Or(b.aliases[name], name) }

// tip returns the commit of a local branch, or else of a remote's, or else "".
func (b *branches) tip(name string) string { return cmp.Or(b.local[name], b.tracked[name]) }

// mainLines lists the branches that are a project's main one by convention, the likeliest first.
func (b *branches) mainLines() []string {
	names := slices.Concat(b.defaults, []string{"main", "master"})
	for i, name := range names {
		names[i] = b.unalias(name)
	}
	return names
}

// likelyTargets lists the branches that may have the project's policy, the likeliest first.
func (b *branches) likelyTargets() []string { return append(b.mainLines(), b.unalias(b.current)) }

// checkName refuses what cannot be the name of a branch to land on.
func (b *branches) checkName(ctx context.Context, dir, name string) error {
	const hint = "Give a branch's plain name, such as main."
	switch {
	case name == EvidenceBranch:
		return fault.Invalid(hint, "the branch %s is kept for evidence", name)
	case b.local[name] != "":
		return nil
	case b.remoteRefs[name] || name == "HEAD" || name == "@" || strings.HasPrefix(name, "refs/") || strings.HasPrefix(name, "-") || strings.ContainsRune(name, 0):
		return fault.Invalid(hint, "%q cannot be the name of a local branch", name)
	}
	for other := range b.local {
		if strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/") {
			return fault.Invalid("Choose another name.", "git cannot have a branch %q beside the branch %q", name, other)
		}
	}
	_, err := git.Run(ctx, dir, "check-ref-format", "refs/heads/"+name)
	if git.ExitCode(err) == 1 {
		return fault.Invalid(hint, "%q cannot be the name of a branch", name)
	}
	return err
}
