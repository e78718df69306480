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
	r.insertBefore("100644 c\x00", entry("100644", "c", r.store("blob", "not reviewed\n")))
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

// entry spells an entry of a tree.
func entry(mode, name, id string) string {
	return mode + " " + name + "\x00" + string(rig.Value(hex.DecodeString(id)))
}

// insertBefore rewrites HEAD so that its tree has a further entry before the one that starts so.
func (r *repo) insertBefore(start, added string) {
	id := r.Git("rev-parse", "HEAD^{tree}")
	tree := string(rig.Value(r.Program("git", "cat-file", "tree", id).Output()))
	rig.Contains(r.T, tree, start)
	r.rewriteHead(id, r.store("tree", strings.Replace(tree, start, added+start, 1)))
}

// Git's diff shows each of these as a new file that the policy frees, or as nothing.
func TestATreeThatGitWouldNotWriteFails(t *testing.T) {
	r := newRepo(t)
	r.Write(policy.File, rules+"[[rule]]\npaths = ['**/*.lock']\napprovals = 0\n")
	r.start = r.commit()
	blob, empty := r.store("blob", "not reviewed\n"), r.store("tree", "")
	folder := r.store("tree", entry("100644", "x.lock", blob))
	for name, c := range map[string]struct{ before, added string }{
		"a folder over a file": {"100644 b\x00", entry("40000", "a", folder)},
		"an empty folder":      {"100644 b\x00", entry("40000", "aa", empty)},
		"a nested empty one":   {"100644 b\x00", entry("40000", "aa", r.store("tree", entry("40000", "c", empty)))},
		"a slash in a name":    {"100644 b\x00", entry("100644", "a/x.lock", blob)},
		"the parent folder":    {"40000 .ledger\x00", entry("40000", "..", folder)},
		"git's own folder":     {"40000 .ledger\x00", entry("40000", ".Git", folder)},
	} {
		t.Log(name)
		r.Git("update-ref", "HEAD", r.start)
		r.commit()
		r.insertBefore(c.before, c.added)
		r.audit("no content")
	}
}

func TestRespellingASignatureAppliesNoChangeAgain(t *testing.T) {
	rig.Need(t, "ssh-keygen")
	r := newRepo(t)
	r.edit("a", 1)
	r.commitSignedBy("dana")
	signed := r.head()
	r.Git("revert", "-n", "HEAD")
	r.land(r.propose())
	reverted := r.head()
	r.Git("switch", "-q", "--detach", signed)
	r.rewriteHead("\n U1NI", "\n U1NI\n ")
	twin := r.head()
	r.audit("unreviewed")
	r.Git("switch", "-q", "main")
	r.Git("merge", "-q", "--no-edit", twin)
	rig.Contains(t, r.Read("a"), "edited")
	r.audit("unreviewed", "passed", "no proposal unused", "no merge")
	rig.Contains(t, r.auditFrom(reverted, "no proposal unused", "no merge").Get("commits.0.missing.1.text"), signed[:12])
}
