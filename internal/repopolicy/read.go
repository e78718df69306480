// Package repopolicy reads a repository's policy from its commits, never from
// a work tree or a proposal, and works out which one governs a landing.
package repopolicy

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gitobject"
	"ledger-mcp/kernel/policy"
)

// EvidenceBranch is the branch of the policy's mirror whose folders ledger/ and
// records/ hold the evidence. A fresh clone has it as refs/remotes/REMOTE/ledger-mcp.
// Until a sync, the evidence of a clone's own landings is only in its store.
const EvidenceBranch = "ledger-mcp"

// A Policy is a policy as one commit has it.
type Policy struct {
	*policy.Policy
	// Commit is the commit that it was read from, as that was given to [At].
	Commit string
	// Text and Signers are its two files.
	Text, Signers []byte
}

// gitIn runs git on the objects themselves: a replace ref could put any policy in a commit's place.
func gitIn(dir string) git.Command {
	return git.Command{Dir: dir, Env: []string{"GIT_NO_REPLACE_OBJECTS=1"}}
}

// At returns the policy of a commit of the repository at dir, or nil if
// it has none. A policy with no file of signers lists nobody.
func At(ctx context.Context, dir, commit string) (*Policy, error) {
	objects := gitIn(dir).Reader()
	defer objects.Close()
	p, err := readFiles(ctx, objects, commit)
	if err != nil {
		return nil, err
	}
	return p.parsed()
}

// lastRead spares a server from asking git again while its branch stays at one commit.
var lastRead atomic.Pointer[Policy]

// atID is [At] for a commit's whole id, which always stands for the same files.
func atID(ctx context.Context, objects *git.Reader, id string) (*Policy, error) {
	if p := lastRead.Load(); p != nil && p.Commit == id {
		return p.parsed()
	}
	p, err := readFiles(ctx, objects, id)
	if err != nil {
		return nil, err
	}
	lastRead.Store(&p)
	return p.parsed()
}

// readFiles returns a policy that is not parsed yet. It has no Text if the commit has none.
func readFiles(ctx context.Context, objects *git.Reader, commit string) (p Policy, err error) {
	p.Commit = commit
	if p.Text, err = readFile(ctx, objects, commit, policy.File); err == nil {
		p.Signers, err = readFile(ctx, objects, commit, policy.SignersFile)
	}
	return p, err
}

// readFile returns one of the policy's files, or nil if the commit lacks it.
func readFile(ctx context.Context, objects *git.Reader, commit, name string) ([]byte, error) {
	found, err := objects.Find(ctx, commit, []string{name}, policy.MaxFile)
	if fault.Is(err, fault.TooLarge) {
		return nil, fault.New(policy.Invalid, "%s in %.12s is larger than %d bytes", name, commit, policy.MaxFile).WithHint("Shorten it, and commit it.")
	}
	file, exists := found[name]
	switch dir := found[policy.Dir].Mode; { // If that is a plain file, it is some other program's.
	case dir == gitobject.Link || dir == gitobject.Submodule:
		name = policy.Dir
	case !exists:
		return nil, err
	case file.Mode == gitobject.Regular || file.Mode == gitobject.Executable:
		return []byte(file.Data), nil
	}
	return nil, fault.New(policy.Invalid, "%s in %.12s is a link, a submodule or a folder", name, commit).WithHint("Commit the policy as plain files.")
}

// parsed returns the policy as it stands now, since keys expire, or nil if it has no Text.
func (p Policy) parsed() (_ *Policy, err error) {
	if p.Text == nil {
		return nil, nil
	}
	if p.Policy, err = policy.Parse(p.Text, p.Signers, time.Now()); err != nil {
		return nil, err
	}
	return &p, nil
}

// isWithin reports whether p has the text of another policy, which may be nil, and no signer that it lacks.
func (p *Policy) isWithin(other *Policy) bool {
	if other == nil || !bytes.Equal(p.Text, other.Text) {
		return false
	}
	listed := other.SignerLines()
	return !slices.ContainsFunc(p.SignerLines(), func(line string) bool { return !slices.Contains(listed, line) })
}
