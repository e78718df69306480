// Package repopolicy reads a repository's policy from its commits, never from
// a work tree or a proposal, and works out which one governs a landing.
package repopolicy

import (
	"bytes"
	"context"
	"sync/atomic"
	"time"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/policy"
)

// EvidenceBranch is the branch of the policy's mirror whose folders ledger/ and
// records/ hold the evidence. A fresh clone has it as refs/remotes/REMOTE/ledger-mcp.
// Until a sync, the evidence of a clone's own landings is only in its store.
const EvidenceBranch = "ledger-mcp"

// maxFile is the size of the largest policy or list of signers.
const maxFile = 1 << 20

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

// At returns the policy of a commit or tree of the repository at dir, or nil if
// it has none. A policy with no file of signers lists nobody.
func At(ctx context.Context, dir, commit string) (*Policy, error) {
	p, err := readFiles(ctx, dir, commit)
	if err != nil {
		return nil, err
	}
	return p.parsed()
}

// lastRead spares a server from asking git again while its branch stays at one commit.
var lastRead atomic.Pointer[Policy]

// atID is [At] for a commit's whole id, which always stands for the same files.
func atID(ctx context.Context, dir, id string) (*Policy, error) {
	if p := lastRead.Load(); p != nil && p.Commit == id {
		return p.parsed()
	}
	p, err := readFiles(ctx, dir, id)
	if err != nil {
		return nil, err
	}
	lastRead.Store(&p)
	return p.parsed()
}

// readFiles returns a policy that is not parsed yet. It has no Text if the commit has none.
func readFiles(ctx context.Context, dir, commit string) (Policy, error) {
	p := Policy{Commit: commit}
	listed, err := gitIn(dir).Files(ctx, "--full-tree", "-t", "--end-of-options", commit, policy.Dir, policy.File, policy.SignersFile)
	if err != nil {
		return p, err
	}
	var files []git.File
	for _, file := range listed {
		switch {
		case file.Path != policy.Dir && file.Path != policy.File && file.Path != policy.SignersFile:
		case file.Path == policy.Dir && file.Folder:
		case file.Path == policy.Dir && file.Regular:
			return p, nil // some other program's file
		case !file.Regular:
			return p, fault.New(policy.Invalid, "%s in %.12s is a link, a submodule or a folder", file.Path, commit).
				WithHint("Commit the policy as plain files.")
		case file.Size > maxFile:
			return p, fault.New(policy.Invalid, "%s in %.12s is larger than %d bytes", file.Path, commit, maxFile).WithHint("Shorten it, and commit it.")
		default:
			files = append(files, file)
		}
	}
	contents, err := gitIn(dir).Contents(ctx, files)
	if err != nil {
		return p, err
	}
	for i, file := range files {
		if file.Path == policy.File {
			p.Text = contents[i]
		} else {
			p.Signers = contents[i]
		}
	}
	return p, nil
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

// same reports whether two policies, either of which may be nil, have the same files.
func same(a, b *Policy) bool {
	if a == nil || b == nil {
		return a == b
	}
	return bytes.Equal(a.Text, b.Text) && bytes.Equal(a.Signers, b.Signers)
}
