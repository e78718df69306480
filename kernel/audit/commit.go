package audit

import (
	"slices"
	"strings"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/patch"
)

// trailer starts a line of a commit's message that names its proposal.
const trailer = "Ledger-Proposal:"

// submodule is the mode of a tree's entry for a commit of another repository.
const submodule patch.Mode = 0o160000

// A Version is a file as a tree lists it. The zero Version is no file.
type Version struct {
	Mode patch.Mode
	Blob string
}

// A Change is a file that differs between two trees.
type Change struct {
	Name     string
	Old, New Version
}

func (ch Change) adds() bool { return ch.Old == Version{} }

func (ch Change) deletes() bool { return ch.New == Version{} }

func (ch Change) isOfSubmodule() bool { return ch.Old.Mode == submodule || ch.New.Mode == submodule }

// A Commit is a git commit, and what it changes.
type Commit struct {
	ID, Tree string
	Parents  []string
	// Changes are from its first parent, or from nothing.
	Changes []Change
	// Folders are the ids of the trees below its root that are new or changed.
	Folders []string

	object  []byte
	subject string
	named   []string // the digests in its trailers, each once
}

// NewCommit reads the message in a commit's object, as `git cat-file commit` prints it.
// The tree and the parents must come from git: an object can spell them in ways that it
// never writes, and an audit that read those otherwise would judge another history.
func NewCommit(id, tree string, parents []string, object []byte) *Commit {
	_, message, _ := strings.Cut(string(object), "\n\n")
	subject, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return &Commit{ID: id, Tree: tree, Parents: parents, object: object, subject: subject, named: NamedIn(message)}
}

// NamedIn returns the digests in the trailers of a commit's message, each once. A squash leaves those all over it, perhaps indented.
func NamedIn(message string) (named []string) {
	for line := range strings.Lines(message) {
		value, ok := strings.CutPrefix(strings.TrimSpace(line), trailer)
		if digest := strings.TrimSpace(value); ok && kernel.IsDigest(digest) {
			named = append(slices.DeleteFunc(named, func(d string) bool { return d == digest }), digest)
		}
	}
	return named
}

// parent returns the first parent, or "" for a root commit.
func (c *Commit) parent() string {
	if len(c.Parents) == 0 {
		return ""
	}
	return c.Parents[0]
}

func (c *Commit) isMerge() bool { return len(c.Parents) > 1 }

func (c *Commit) files() []string {
	names := make([]string, len(c.Changes))
	for i, change := range c.Changes {
		names[i] = change.Name
	}
	return names
}

func (c *Commit) changesSubmodule() bool { return slices.ContainsFunc(c.Changes, Change.isOfSubmodule) }
