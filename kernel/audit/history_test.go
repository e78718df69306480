package audit_test

import (
	"crypto/ed25519"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/audit"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/policy"
)

// files maps names to contents. A content is its own blob id, and "" is no file.
type files = map[string]string

// A history is an [audit.Repo] in memory, with the evidence about it. Alice proposes, and only she and Bob are listed.
type history struct {
	t        *testing.T
	commits  []*audit.Commit
	trees    map[string]files // by commit
	evidence []audit.File
	remerged string // the tree that any merge gives
	now      time.Time
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func signerFor(name string) kernel.Author {
	seed := fmt.Sprintf("%*s", ed25519.SeedSize, name)
	return kernel.Author{From: name + "/app/agent", Key: must(ssh.NewSignerFromKey(ed25519.NewKeyFromSeed([]byte(seed))))}
}

// newHistory returns a history and its first commit, whose policy asks for one approval.
func newHistory(t *testing.T) (*history, string) {
	h := &history{t: t, trees: map[string]files{}, now: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)}
	var signers strings.Builder
	for _, name := range []string{"alice", "bob"} {
		signers.WriteString(name + "/* " + string(ssh.MarshalAuthorizedKey(signerFor(name).Key.PublicKey())))
	}
	return h, h.commit(files{policy.File: oneApproval, policy.SignersFile: signers.String()}, nil, "")
}

// commit adds a commit that makes some edits to its first parent, and names some proposals. A root's parent is "".
func (h *history) commit(edits files, named []*kernel.Entry, parents ...string) string {
	id, first, tree := fmt.Sprintf("%040x", len(h.commits)+1), parents[0], files{}
	maps.Copy(tree, h.trees[first])
	maps.Copy(tree, edits)
	maps.DeleteFunc(tree, func(_, content string) bool { return content == "" })
	lines := []string{"author A", "", "Change", ""}
	for _, p := range named {
		lines = append(lines, "Ledger-Proposal: "+p.Digest)
	}
	c := audit.NewCommit(id, fmt.Sprint(tree), slices.DeleteFunc(parents, func(id string) bool { return id == "" }), []byte(strings.Join(lines, "\n")))
	h.commits, h.trees[id] = append(h.commits, c), tree
	c.Changes = must(h.Changes(id, first))
	return id
}

func (h *history) publish(entry *kernel.Entry, _ []string, err error) *kernel.Entry {
	h.evidence, h.now = append(h.evidence, audit.File{Data: must(must(entry, err).Encode()), Published: true}), h.now.Add(time.Second)
	return entry
}

// propose seals a new file that holds "x", and has someone approve it.
func (h *history) propose(name, approver string) *kernel.Entry {
	diff := "--- /dev/null\n+++ b/" + name + "\n@@ -0,0 +1 @@\n+x\n"
	p := h.publish(kernel.NewProposal(kernel.ProposalDraft{To: "bob", Title: "Add", Rationale: "Needed", Diff: diff}, signerFor("alice"), h.now))
	h.publish(kernel.NewReview(kernel.ReviewDraft{Proposal: p, Verdict: kernel.Approve}, signerFor(approver), h.now))
	return p
}

// want audits all that came after a commit. A finding is its status, then the kinds of what it lacks, as in "failed:content".
func (h *history) want(from string, want ...string) []audit.Finding {
	h.t.Helper()
	commits := h.commits[h.position(from)+1:]
	findings := must(audit.Run(audit.Range{
		From: from, To: commits[len(commits)-1].ID, Commits: commits,
		Policy: must(h.Policy(from)), Now: h.now, Evidence: audit.NewEvidence(h.evidence), Repo: h,
	}))
	got := make([]string, len(findings))
	for i, f := range findings {
		words := []string{string(f.Status)}
		for _, need := range f.Missing {
			words = append(words, string(need.Kind))
		}
		got[i] = strings.Join(words, ":")
	}
	if !slices.Equal(got, want) {
		h.t.Errorf("got %v, want %v\n%+v", got, want, findings)
	}
	return findings
}

func (h *history) position(commit string) int {
	return slices.IndexFunc(h.commits, func(c *audit.Commit) bool { return c.ID == commit })
}

func (h *history) Policy(commit string) (audit.PolicyFiles, error) {
	tree := h.trees[commit]
	if tree[policy.File] == "" {
		return audit.PolicyFiles{}, nil
	}
	return audit.PolicyFiles{Policy: []byte(tree[policy.File]), Signers: []byte(tree[policy.SignersFile])}, nil
}

func (*history) Blobs(ids []string) (blobs [][]byte, _ error) {
	for _, id := range ids {
		blobs = append(blobs, []byte(id))
	}
	return blobs, nil
}

// Trees gives every commit a tree of one file, which is well formed.
func (*history) Trees(ids []string) ([][]byte, error) {
	return slices.Repeat([][]byte{[]byte("100644 a\x00" + strings.Repeat("i", 20))}, len(ids)), nil
}

func (h *history) Changes(commit, parent string) (changes []audit.Change, _ error) {
	before, after, all := h.trees[parent], h.trees[commit], files{}
	maps.Copy(all, before)
	maps.Copy(all, after)
	version := func(content string) audit.Version {
		if content == "" {
			return audit.Version{}
		}
		return audit.Version{Mode: 0o100644, Blob: content}
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if before[name] != after[name] {
			changes = append(changes, audit.Change{Name: name, Old: version(before[name]), New: version(after[name])})
		}
	}
	return changes, nil
}

// Merge places nothing, so only what the audit replays in memory fits.
func (*history) Merge(string, *patch.Patch) (audit.Merged, error) { return audit.Merged{}, nil }

func (h *history) Remerge([]string) (string, error) { return h.remerged, nil }

func (h *history) IsAncestor(commit, of string) (bool, error) {
	i := h.position(of)
	return i >= 0 && (commit == of || slices.ContainsFunc(h.commits[i].Parents, func(parent string) bool { return must(h.IsAncestor(commit, parent)) })), nil
}

func (h *history) Earlier(start string, bases map[string]bool) ([]*audit.Commit, error) {
	return slices.DeleteFunc(slices.Clone(h.commits), func(c *audit.Commit) bool {
		lacks := func(tip string) bool { return !must(h.IsAncestor(c.ID, tip)) }
		return lacks(start) || !slices.ContainsFunc(slices.Collect(maps.Keys(bases)), lacks)
	}), nil
}
