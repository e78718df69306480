package audit_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

// listing names every file under dir, with its size. Git may renew the time of a pack that it borrows from.
func listing(t *testing.T, dir string) string {
	var list strings.Builder
	rig.Must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			fmt.Fprintln(&list, path, info.Size())
		}
		return err
	}))
	return list.String()
}

func TestAFreshCloneIsEnough(t *testing.T) {
	r := newRepo(t)
	r.Git("switch", "-q", "-c", "topic")
	r.landEdit("a", 10)
	r.Git("switch", "-q", "main")
	r.landEdit("a", 8)
	r.Git("cherry-pick", "topic") // which takes a three-way merge to replay
	clone := r.clone("--origin", "upstream")
	before := listing(t, clone.Dir)
	clone.Run("audit", r.start+"..HEAD").Want(0, "proposed by alice/app/agent", "approved by bob/app/agent", "check test passed", "2 passed")
	if listing(t, clone.Dir) != before {
		t.Error("the audit wrote to the clone or the home")
	}
}

func TestIncompleteClones(t *testing.T) {
	r := newRepo(t)
	r.landEdit("a", 1)
	r.Git("config", "uploadpack.allowFilter", "true")
	for _, option := range []string{"--depth=2", "--filter=blob:none"} {
		r.clone(option).Run("audit", "HEAD^..HEAD", "--json").JSON().Refused("audit-incomplete-clone")
	}
	r.clone("--single-branch").Run("audit", "HEAD^..HEAD").Want(1, "has no whole copy", "If evidence is missing, try: git fetch origin ledger-mcp")
}

func TestShowACommit(t *testing.T) {
	r := newRepo(t)
	p := r.landEdit("a", 1)
	landed := r.head()
	r.edit("a", 2)
	r.commit()
	r.publish()
	for _, word := range []string{landed, landed[:10], "main^"} {
		r.Run("show", word).Want(0, "passed", p.ID, "approved by bob/app/agent")
	}
	r.Run("show", "HEAD", "--json").Want(0).JSON().WantLen("commits", 1).Want("commits.0.status", "failed")
	r.Run("show", r.start+"^").Want(1, "no-policy")
	r.Run("show", "HEAD", "--since", "previous").Want(2, "not for a commit")

	r.Pipe(string(rig.Value(p.Encode())), "import").Want(0)
	r.Git("branch", p.ID[4:10])
	r.Run("show", p.ID[4:10], "--json").Want(0).JSON().Want("id", p.ID)
}

func TestBadRanges(t *testing.T) {
	r := newRepo(t)
	for _, word := range []string{"HEAD", "..HEAD", "HEAD^...HEAD"} {
		r.Run("audit", word).Want(2, "is not a range")
	}
	r.Run("audit", "nowhere..HEAD", "--json").JSON().Refused("not-found")
	r.Run("audit", "HEAD..", "--evidence=--all", "--json").JSON().Refused("not-found")
	r.Run("audit", "HEAD^..HEAD", "--json").JSON().Refused("no-policy")
	r.Run("audit", "HEAD..HEAD").Want(0, "no commits")
	r.Commit()
	r.Run("audit", "HEAD..HEAD^").Want(2, "has no commits", "older commit first")
}

func TestReplaceRefsAreIgnored(t *testing.T) {
	r := newRepo(t)
	r.landEdit("a", 1)
	good := r.head()
	r.edit("a", 30)
	r.Git("commit", "-q", "-a", "--amend", "--no-edit")
	r.Git("replace", "HEAD", good)
	r.audit("no content")
}

func TestDeletedAndDamagedEvidence(t *testing.T) {
	r := newRepo(t)
	p := r.landEdit("a", 1)
	name := "ledger/" + p.ID + ".json"
	whole := r.pending[name]
	r.pending[name] = strings.Replace(whole, "edited", "forged", 1)
	r.pending["ledger/junk.json"], r.pending["records/cut.json"] = "\xff[", whole[:100]
	r.audit("no proposal")
	r.pending[name] = whole
	r.audit("passed")
	r.pending["ledger"], r.pending["records"] = "", ""
	r.audit("passed")
}

func TestUnpublishedEvidence(t *testing.T) {
	r := newRepo(t)
	r.landEdit("a", 1)
	r.publish()
	r.landEdit("b", 1)
	for name, text := range r.pending {
		r.Write(".git/ledger-mcp/"+name, text)
	}
	r.Run("audit", r.start+"..", "--json").Want(0).JSON().Want("unpublished", "1", "commits.1.unpublished", "true")
	r.Run("audit", r.start+"..").Want(0, "not published yet")
	r.Run("audit", r.start+"..", "--evidence", "origin/ledger-mcp").Want(1, "1 passed, 1 failed")
	r.audit("passed", "passed").Want("unpublished", "0")
}

// Git prefers a tag to a remote's branch, and whoever can push a branch can often push a tag.
func TestANameWithTwoMeaningsIsRefused(t *testing.T) {
	r := newRepo(t)
	r.Git("switch", "-q", "-c", "topic")
	r.landEdit("a", 1)
	r.edit("a", 20)
	r.commit()
	r.Git("tag", "origin/main")
	clone := r.clone()
	for _, from := range []string{"origin/main", "origin/main~0"} {
		clone.Run("audit", from+"..HEAD").Want(2, "refs/tags/")
	}
	for _, from := range []string{"refs/remotes/origin/main", r.start} {
		clone.Run("audit", from+"..HEAD").Want(1, "1 failed")
	}
}
