package audit

import (
	"bytes"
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

// A Commit is a git commit, and what it changes.
type Commit struct {
	ID, Tree string
	Parents  []string
	// Changes are from its first parent, or from nothing.
	Changes []Change

	object  []byte
	subject string
	named   []string // the digests in its trailers, each once
}

// NewCommit reads the message in a commit's object, as `git cat-file commit` prints it.
// The tree and the parents must come from git: an object can spell them in ways that it
// never writes, and an audit that read those otherwise would judge another history.
func NewCommit(id, tree string, parents []string, object []byte) *Commit {
	c := &Commit{ID: id, Tree: tree, Parents: parents, object: object}
	_, message, _ := strings.Cut(string(object), "\n\n")
	c.subject, _, _ = strings.Cut(strings.TrimSpace(message), "\n")
	// A squash leaves the trailers of its commits all over its message, perhaps indented.
	for line := range strings.Lines(message) {
		value, ok := strings.CutPrefix(strings.TrimSpace(line), trailer)
		if digest := strings.TrimSpace(value); ok && kernel.IsDigest(digest) {
			c.named = append(slices.DeleteFunc(c.named, func(d string) bool { return d == digest }), digest)
		}
	}
	return c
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

// repeatsAFile reports whether c changes one name twice, as when its tree has two
// entries of that name. Git's commands do not agree on which of them is the file.
func (c *Commit) repeatsAFile() bool {
	names := c.files()
	slices.Sort(names)
	return len(slices.Compact(names)) < len(c.Changes)
}

func (c *Commit) changesSubmodule() bool {
	return slices.ContainsFunc(c.Changes, func(ch Change) bool { return ch.Old.Mode == submodule || ch.New.Mode == submodule })
}

// signer returns the fingerprint of the SSH key that signed c, or "" if none did.
func (c *Commit) signer() string {
	const sha1Digits = 40
	name := []byte("gpgsig ")
	if len(c.ID) > sha1Digits {
		name = []byte("gpgsig-sha256 ")
	}
	headers, message, _ := bytes.Cut(c.object, []byte("\n\n"))
	var unsigned, signature []byte
	inSignature := false
	for line := range bytes.Lines(slices.Concat(headers, []byte("\n"))) {
		if start, ok := bytes.CutPrefix(line, name); ok {
			signature, inSignature = append(signature, start...), true
		} else if inSignature && line[0] == ' ' {
			signature = append(signature, line[1:]...)
		} else {
			unsigned, inSignature = append(unsigned, line...), false
		}
	}
	// A signature that is moved above a parent still verifies, but hides that parent from git.
	start := strings.Join(append([]string{"tree " + c.Tree}, c.Parents...), "\nparent ") + "\nauthor "
	if !bytes.HasPrefix(unsigned, []byte(start)) {
		return ""
	}
	key, _ := kernel.CommitSigner(slices.Concat(unsigned, []byte("\n"), message), signature)
	return key
}
