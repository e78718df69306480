package audit_test

import (
	"encoding/hex"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/kernel/policy"
)

// These tests audit objects that git reads, but would not write itself.

// store writes an object as it is, and returns its id.
func (r *repo) store(kind, object string) string {
	cmd := r.Program("git", "hash-object", "-w", "--literally", "-t", kind, "--stdin")
	cmd.Stdin = strings.NewReader(object)
	return strings.TrimSpace(string(rig.Value(cmd.Output())))
}

// rewriteHead replaces HEAD by a commit whose object has edited in the place of old.
func (r *repo) rewriteHead(old, edited string) {
	object := string(rig.Value(r.Program("git", "cat-file", "commit", "HEAD").Output()))
	rig.Contains(r.T, object, old)
	r.Git("update-ref", "HEAD", r.store("commit", strings.Replace(object, old, edited, 1)))
}

func TestAParentInCapitalsIsAudited(t *testing.T) {
	r := newRepo(t)
	r.landEdit("a", 1)
	r.edit("a", 20)
	unreviewed := r.commit()
	r.Git("switch", "-q", "-c", "side", r.start)
	r.landEdit("b", 1)
	r.Git("merge", "-q", "--no-edit", unreviewed)
	r.rewriteHead(unreviewed, strings.ToUpper(unreviewed))
	r.audit("passed", "passed", "no proposal", "no merge")

	r.Git("switch", "-q", "main")
	r.commit()
	r.rewriteHead(unreviewed, strings.ToUpper(unreviewed))
	r.audit("passed", "no proposal", "empty")
}

func TestAParentThatGitDoesNotReadIsNone(t *testing.T) {
	r := newRepo(t)
	r.Write("c", "not reviewed\n")
	elsewhere := r.commit()
	root := r.store("commit", "tree "+r.Git("write-tree")+"\nparent "+elsewhere) // with no line end
	r.Git("reset", "-q", "--hard", r.start)
	r.Git("merge", "-q", "--no-edit", "--allow-unrelated-histories", root)
	r.audit("no proposal", "no merge")
}

func TestATreeInCapitalsKeepsItsFailedCheck(t *testing.T) {
	r := newRepo(t)
	r.edit("a", 1)
	p := r.propose()
	r.review(p, "bob", "APPROVED")
	r.record(policy.Run{Name: "test", Tree: r.Git("rev-parse", "HEAD^{tree}"), Command: `["true"]`, Status: policy.Passed}.Draft(p.Digest), agentOf("alice"))
	r.check(p, "1")
	r.commit(p)
	tree := r.Git("write-tree")
	r.rewriteHead(tree, strings.ToUpper(tree))
	r.audit("no check")
}

func TestATreeThatListsAFileTwiceFails(t *testing.T) {
	r := newRepo(t)
	r.Write("c", "reviewed\n")
	r.land(r.propose())
	tree := string(rig.Value(r.Program("git", "cat-file", "tree", "HEAD^{tree}").Output()))
	const entry = "100644 c\x00"
	other := entry + string(rig.Value(hex.DecodeString(r.store("blob", "not reviewed\n"))))
	r.rewriteHead(r.Git("write-tree"), r.store("tree", strings.Replace(tree, entry, other+entry, 1)))
	rig.Contains(t, r.Git("show", "HEAD:c"), "not reviewed")
	r.audit("no content")
}

func TestASignatureThatHidesTheParentExemptsNothing(t *testing.T) {
	rig.Need(t, "ssh-keygen")
	r := newRepo(t)
	r.edit("a", 1)
	r.commitSignedBy("dana")
	signed := r.head()
	headers, message, _ := strings.Cut(r.Git("cat-file", "commit", signed)+"\n", "\n\n")
	tree, rest, _ := strings.Cut(headers, "\n")
	rest, signature, _ := strings.Cut(rest, "\ngpgsig ")
	root := r.store("commit", tree+"\ngpgsig "+signature+"\n"+rest+"\n\n"+message)
	r.Git("merge", "-q", "--no-edit", "--allow-unrelated-histories", root)
	r.auditFrom(signed, "no proposal", "no merge")
}

func TestNeitherASubjectNorTheLogNeedBeUTF8(t *testing.T) {
	r := newRepo(t)
	r.commit()
	r.rewriteHead("Change", "Caf\xe9")
	r.Git("config", "i18n.logOutputEncoding", "UTF-16")
	rig.Contains(t, r.audit("empty").Get("commits.0.subject"), "Caf\uFFFD")
}
