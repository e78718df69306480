package audit_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/dev/softkey"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/policy"
)

const (
	evidenceRef = "refs/remotes/origin/ledger-mcp"
	rules       = `mirror = "origin"
exempt = ["dana"]
[[check]]
name = "test"
run = ["true"]
[[rule]]
paths = ["*.lock"]
approvals = 0
[[rule]]
paths = ["migrations"]
approvals = 2
`
)

var token = softkey.Key{Name: "token"}

func privateKey(name string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte(name))
	return ed25519.NewKeyFromSeed(seed[:])
}

func agentOf(name string) kernel.Author {
	return kernel.Author{From: name + "/app/agent", Key: rig.Value(ssh.NewSignerFromKey(privateKey(name)))}
}

func keyLine(start string, key ssh.Signer) string {
	return start + " " + string(ssh.MarshalAuthorizedKey(key.PublicKey()))
}

func signers(names ...string) (file string) {
	for _, name := range names {
		file += keyLine(name+"/*", agentOf(name).Key)
	}
	return file + keyLine("dana", agentOf("dana").Key)
}

var signoffLine = keyLine(`alice/* namespaces="ledger-mcp-signoff"`, token)

// A repo is a clone whose history and evidence are built with the kernel and git.
type repo struct {
	*rig.Project
	start   string
	clock   time.Time
	pending map[string]string // evidence that the next audit publishes first; "" deletes a file
}

// newRepo returns one with a policy, and files of 40 numbered lines.
func newRepo(t *testing.T, moreSigners ...string) *repo {
	t.Parallel()
	r := &repo{Project: rig.New(t), clock: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), pending: map[string]string{}}
	r.Write(policy.File, rules)
	r.Write(policy.SignersFile, signers("alice", "bob", "carol")+strings.Join(moreSigners, ""))
	for _, name := range []string{"a", "b"} {
		var text strings.Builder
		for i := range 40 {
			fmt.Fprintf(&text, "%s line %d.\n", name, i)
		}
		r.Write(name, text.String())
	}
	r.Commit()
	r.start = r.head()
	return r
}

func (r *repo) head() string { return r.Git("rev-parse", "HEAD") }

func (r *repo) now() time.Time {
	r.clock = r.clock.Add(time.Minute)
	return r.clock
}

// edit changes one line of the file a or b.
func (r *repo) edit(name string, line int) {
	r.Write(name, strings.Replace(r.Read(name), fmt.Sprintf("line %d.", line), fmt.Sprintf("line %d, edited.", line), 1))
}

func (r *repo) keep(e *kernel.Entry) *kernel.Entry {
	dir := map[bool]string{false: "ledger/", true: "records/"}[e.Kind == kernel.Record]
	r.pending[dir+e.ID+".json"] = string(rig.Value(e.Encode()))
	return e
}

// propose seals the work tree's edits as alice's, and leaves them staged.
func (r *repo) propose(adjust ...func(*kernel.ProposalDraft)) *kernel.Entry {
	r.Git("add", "-A")
	diff := rig.Value(r.Program("git", "diff", "--cached", "--binary", "--full-index", "-M").Output())
	draft := kernel.ProposalDraft{To: "any", Title: "Change", Rationale: "Why.", Diff: string(diff), Base: r.head()}
	for _, change := range adjust {
		change(&draft)
	}
	e, _, err := kernel.NewProposal(draft, agentOf("alice"), r.now())
	rig.Must(r.T, err)
	return r.keep(e)
}

func noBase(d *kernel.ProposalDraft) { d.Base = "" }

func (r *repo) review(p *kernel.Entry, by string, verdict kernel.Verdict) *kernel.Entry {
	e, _, err := kernel.NewReview(kernel.ReviewDraft{Proposal: p, Verdict: verdict}, agentOf(by), r.now())
	rig.Must(r.T, err)
	return r.keep(e)
}

func (r *repo) record(draft kernel.RecordDraft, by kernel.Author) {
	r.keep(rig.Value(kernel.NewRecord(draft, by, r.now())))
}

// check records a run on the staged tree.
func (r *repo) check(p *kernel.Entry, status string) {
	r.record(policy.Run{Name: "test", Tree: r.Git("write-tree"), Command: `["true"]`, Status: status}.Draft(p.Digest), agentOf("alice"))
}

// recordLanding records that a proposal has landed as the staged tree.
func (r *repo) recordLanding(p *kernel.Entry) {
	r.record(kernel.RecordDraft{Type: kernel.Landing, Proposal: p.Digest, Details: map[string]string{"tree": r.Git("write-tree")}}, agentOf("alice"))
}

// commit commits the work tree, with a trailer for each proposal.
func (r *repo) commit(named ...*kernel.Entry) string {
	message := []string{"Change " + r.now().String(), ""}
	for _, p := range named {
		message = append(message, "Ledger-Proposal: "+p.Digest)
	}
	r.Git("add", "-A")
	r.Git("commit", "-q", "--allow-empty", "-m", strings.Join(message, "\n"))
	return r.head()
}

// land has bob approve a proposal that is staged, and checks and commits it.
func (r *repo) land(p *kernel.Entry) *kernel.Entry {
	r.review(p, "bob", kernel.Approve)
	r.check(p, policy.Passed)
	r.commit(p)
	return p
}

// landEdit lands a change to one line.
func (r *repo) landEdit(name string, line int) *kernel.Entry {
	r.edit(name, line)
	return r.land(r.propose())
}

// publish commits the pending evidence.
func (r *repo) publish() {
	if len(r.pending) == 0 {
		return
	}
	var stream bytes.Buffer
	fmt.Fprintf(&stream, "commit %s\ncommitter test <> 0 +0000\ndata 0\n", evidenceRef)
	if r.Git("for-each-ref", evidenceRef) != "" {
		fmt.Fprintf(&stream, "from %s^0\n", evidenceRef)
	}
	for name, text := range r.pending {
		if text == "" {
			fmt.Fprintf(&stream, "D %s\n", name)
		} else {
			fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", name, len(text), text)
		}
	}
	clear(r.pending)
	cmd := r.Program("git", "fast-import", "--quiet")
	cmd.Stdin = &stream
	rig.Must(r.T, cmd.Run())
}

// clone returns a fresh clone, whose user has no home.
func (r *repo) clone(options ...string) *rig.Project {
	r.publish()
	r.Git("branch", "-f", "ledger-mcp", evidenceRef)
	clone := r.In(filepath.Join(r.T.TempDir(), "clone"))
	clone.Home = filepath.Join(clone.Dir, "no-home")
	r.Git(slices.Concat([]string{"clone", "-q"}, options, []string{"file://" + filepath.ToSlash(r.Dir), clone.Dir})...)
	return clone
}

// audit audits from the start, as [repo.auditFrom] does.
func (r *repo) audit(want ...string) rig.JSON {
	r.T.Helper()
	return r.auditFrom(r.start, want...)
}

// auditFrom audits up to HEAD, and wants for each commit its status, or else the kinds of what it is missing.
func (r *repo) auditFrom(from string, want ...string) rig.JSON {
	r.T.Helper()
	r.publish()
	out := r.Run("audit", from+"..HEAD", "--json")
	var got []string
	failed := 0
	for _, c := range out.JSON().At("commits").Items() {
		summary := c.Get("status")
		if summary == "failed" {
			failed, summary = failed+1, "no"
			for _, need := range c.At("missing").Items() {
				summary += " " + need.Get("kind")
			}
		}
		got = append(got, summary)
	}
	if !slices.Equal(got, want) {
		r.T.Fatalf("got %q, want %q\n%s%s", got, want, out.Stdout, out.Stderr)
	}
	return out.Want(min(failed, 1)).JSON().Want("failed", strconv.Itoa(failed))
}
