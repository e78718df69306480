package mirror_test

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/git"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/mirror"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
)

// A world has a user whose git settings would spoil a sync that used porcelain.
type world struct{ *testing.T }

func newWorld(t *testing.T) world {
	config := filepath.Join(t.TempDir(), "gitconfig")
	rig.Value(0, os.WriteFile(config, []byte("[core]\nautocrlf=true\n[commit]\ngpgsign=true\n[init]\ndefaultBranch=mine\n[user]\nuseConfigOnly=true\n"), 0o600))
	t.Setenv("GIT_CONFIG_GLOBAL", config)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return world{t}
}

func (w world) git(dir string, args ...string) string {
	plain := []string{"-c", "user.name=t", "-c", "user.email=t@invalid", "-c", "commit.gpgsign=false", "-c", "core.autocrlf=false"}
	return rig.Value(git.Line(w.Context(), dir, append(plain, args...)...))
}

func (w world) mirror() string {
	dir := w.TempDir()
	w.git(dir, "init", "--bare", "--initial-branch=trunk")
	return dir
}

// edit changes the mirror's ledger folder as a person with git would.
func (w world) edit(url string, change func(dir string)) {
	dir := w.TempDir()
	w.git(dir, "clone", url, ".")
	change(filepath.Join(dir, "ledger"))
	w.git(dir, "add", "-A")
	w.git(dir, "commit", "-m", "edit")
	w.git(dir, "push", "origin", "HEAD")
}

func (w world) project(urls ...string) ledger.Ledger {
	l := ledger.Ledger{Store: w.TempDir()}
	for i, url := range urls {
		rig.Value(mirror.Add(l, string(rune('a'+i)), url))
	}
	return l
}

func (w world) sync(l ledger.Ledger) []mirror.Result {
	return rig.Value(mirror.Sync(w.Context(), l, mirror.Repo{})).Mirrors
}

func (w world) held(url string) []string {
	return strings.Fields(strings.NewReplacer("ledger/", "", ".json", "").Replace(w.git(url, "ls-tree", "-r", "--name-only", "HEAD")))
}

// mint saves an entry, which stays if it is to "here", and is in doubt if it is to "maybe".
func mint(l ledger.Ledger, h kernel.Header) string {
	entry := rig.Value(kernel.Seal(kernel.Entry{Header: h}, time.Now(), nil))
	route := map[string]ledger.Route{"here": ledger.Stays, "maybe": ledger.InDoubt}[h.To]
	_, _, err := l.Save(entry, cmp.Or(route, ledger.Leaves), nil)
	return rig.Value(entry.ID, err)
}

func propose(l ledger.Ledger, to, title string) string {
	return mint(l, kernel.Header{Kind: kernel.Proposal, From: l.Store, To: to, Title: title})
}

func reject(l ledger.Ledger, to, target string) string {
	return mint(l, kernel.Header{Kind: kernel.Review, From: "reviewer", To: to, Target: target, Verdict: kernel.Reject})
}

func same(got []string, want ...string) bool {
	return slices.Equal(got, slices.Sorted(slices.Values(want)))
}

func TestEightClonesAtOnceConverge(t *testing.T) {
	rig.Long(t)
	w := newWorld(t)
	url := w.mirror()
	var clones []ledger.Ledger
	var all []string
	for range 8 {
		l := w.project(url)
		clones, all = append(clones, l), append(all, propose(l, "them", "one"), propose(l, "them", "two"))
	}
	for range 2 {
		var group sync.WaitGroup
		for _, l := range append(clones, clones[0]) { // two processes may share a store, too
			group.Go(func() {
				if r := w.sync(l)[0]; r.Err != nil || len(r.Unsent) > 0 || r.NewlyLost {
					t.Errorf("%+v", r)
				}
			})
		}
		group.Wait()
	}
	if held, commits := w.held(url), w.git(url, "rev-list", "--count", "trunk"); !same(held, all...) || commits != "8" {
		t.Errorf("the mirror holds %v in %s commits", held, commits)
	}
	for _, l := range clones {
		if inbox := rig.Value(l.Inbox()); inbox.Resolution.Pending != 16 || len(inbox.Rows) != 16 {
			t.Errorf("a clone has %d rows", len(inbox.Rows))
		}
	}
}

func TestWhatGoesWhere(t *testing.T) {
	w := newWorld(t)
	a, b := w.mirror(), w.mirror()
	other := w.project(a)
	theirs := propose(other, "us", "only on a")
	w.sync(other)

	l := w.project(a, b, filepath.Join(w.TempDir(), "down"))
	private, public := propose(l, "here", "private"), propose(l, "them", "public")
	reject(l, "them", private)
	follows, pull := reject(l, "here", public), reject(l, "them", "repo#7")
	if r := w.sync(l); !same(r[0].Received, theirs) || !same(r[1].Sent, public, follows, pull) || r[2].Err == nil || !same(r[2].Unsent, public, follows, pull) {
		t.Errorf("%+v", r)
	}
	answer := reject(l, "them", theirs)
	w.sync(l)
	if !same(w.held(a), theirs, answer, public, follows, pull) || !same(w.held(b), public, follows, pull) {
		t.Errorf("a holds %v, b holds %v", w.held(a), w.held(b))
	}
}

func TestWhatIsInDoubtStaysUntilAPersonSendsIt(t *testing.T) {
	w := newWorld(t)
	url := w.mirror()
	l := w.project(url)
	doubtful, orphan := propose(l, "maybe", "one"), propose(l, "maybe", "two")
	review := reject(l, "them", doubtful)
	if r := rig.Value(mirror.Sync(t.Context(), l, mirror.Repo{})); !same(r.Kept, doubtful, orphan) || len(r.Mirrors[0].Sent)+len(r.Unsent) > 0 {
		t.Errorf("%+v", r)
	}
	if err := l.Reroute(ledger.Leaves, orphan, review); !fault.Is(err, fault.InvalidArgument) {
		t.Errorf("sending a review without its proposal: %v", err)
	}
	rig.Must(t, l.Reroute(ledger.Leaves, doubtful))
	if r := rig.Value(mirror.Sync(t.Context(), l, mirror.Repo{})); !same(r.Kept, orphan) || !same(w.held(url), doubtful, review) {
		t.Errorf("%+v", r)
	}

	lost := propose(l, "them", "three")
	rig.Must(t, os.RemoveAll(filepath.Join(l.Store, "receipts")))
	if r := rig.Value(mirror.Sync(t.Context(), l, mirror.Repo{})); !same(r.Kept, orphan, lost) || !same(w.held(url), doubtful, review) {
		t.Errorf("with no receipts: %+v", r)
	}
}

func TestARecreatedMirrorIsRefilledWithWhatItHeld(t *testing.T) {
	w := newWorld(t)
	url, other := w.mirror(), w.mirror()
	teammate, stranger, l := w.project(url), w.project(other), w.project(url, other)
	theirs, ours := propose(teammate, "us", "one"), propose(l, "them", "two")
	propose(l, "here", "private")
	propose(stranger, "us", "on another mirror")
	w.sync(teammate)
	w.sync(stranger)
	w.sync(l)

	rig.Must(t, os.RemoveAll(url), os.Mkdir(url, 0o700))
	w.git(url, "init", "--bare", "--initial-branch=trunk")
	if r := w.sync(l)[0]; !r.NewlyLost || !same(r.Dropped, theirs, ours) || len(r.Sent) > 0 {
		t.Errorf("%+v", r)
	}
	if _, err := mirror.Refill(t.Context(), l, mirror.Repo{}, "absent"); !fault.Is(err, fault.NotFound) {
		t.Errorf("an unknown mirror: %v", err)
	}
	if r := rig.Value(mirror.Refill(t.Context(), l, mirror.Repo{}, "a")).Mirrors[0]; r.Err != nil || r.NewlyLost || len(r.Dropped) > 0 || !same(w.held(url), theirs, ours) {
		t.Errorf("%+v", r)
	}
	if r := w.sync(teammate)[0]; r.NewlyLost || !same(r.Received, ours) {
		t.Errorf("the teammate: %+v", r)
	}
}

func TestOurCopyOutlivesADropOrAnEdit(t *testing.T) {
	w := newWorld(t)
	url := w.mirror()
	author, reader := w.project(url), w.project(url)
	first, second := propose(author, "them", "one"), propose(author, "them", "two")
	deleted, flipped := reject(author, "them", first), reject(author, "them", second)
	w.sync(author)
	w.sync(reader)
	w.edit(url, func(dir string) {
		rewrite := func(id, old, with string) {
			file := filepath.Join(dir, id+".json")
			rig.Value(0, os.WriteFile(file, bytes.ReplaceAll(rig.Value(os.ReadFile(file)), []byte(old), []byte(with)), 0o600))
		}
		rig.Value(0, os.Remove(filepath.Join(dir, deleted+".json")))
		rewrite(flipped, string(kernel.Reject), string(kernel.Approve))
		rewrite(first, "\n", "\r\n") // the same entry still
	})
	for _, l := range []ledger.Ledger{reader, author} {
		r := w.sync(l)[0]
		if r.Err != nil || !r.NewlyLost || !same(r.Dropped, deleted) || !same(r.Altered, flipped) || len(r.Invalid) != 1 || len(r.Sent) > 0 {
			t.Errorf("%+v", r)
		}
		if inbox := rig.Value(l.Inbox()); inbox.Resolution.Rejected != 2 || len(inbox.Failures()) != 1 {
			t.Errorf("%+v", inbox.Rows)
		}
	}

	rig.Value(reader.Quarantine(flipped + ".2.json"))
	propose(reader, "them", "moves the mirror on")
	if r := w.sync(reader)[0]; r.NewlyLost || !same(r.Dropped, deleted) || len(rig.Value(reader.Inbox()).Failures()) > 0 {
		t.Errorf("after the quarantine: %+v", r)
	}
	w.git(url, "update-ref", "HEAD", "HEAD~2")
	if r := w.sync(author)[0]; len(r.Dropped)+len(r.Altered) > 0 || len(rig.Value(author.Inbox()).Failures()) > 0 {
		t.Errorf("after the mirror was mended: %+v", r)
	}
}

func TestStrangeFilesInAMirrorFailTheInboxAndBlockNoEntry(t *testing.T) {
	w := newWorld(t)
	url := w.mirror()
	l := w.project(url)
	id := propose(l, "them", "one")
	w.edit(url, func(dir string) {
		rig.Value(0, os.MkdirAll(filepath.Join(dir, "folder.json"), 0o700))
		for _, name := range []string{id + ".json", "folder.json/x", "README.md", "é $(x).json", id + ".7.json", "._" + id + ".json", "file-" + id + ".json"} {
			rig.Value(0, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o600))
		}
	})
	r := w.sync(l)[0]
	if r.Err != nil || !same(r.Sent, id) || len(r.Invalid) != 6 {
		t.Errorf("%+v", r)
	}
	var stopping []string
	for _, row := range rig.Value(l.Inbox()).Failures() {
		if row.StopsAll() {
			stopping = append(stopping, row.File)
		}
	}
	if !same(stopping, id+".json", "file-"+id+".7.json") {
		t.Errorf("all landings are stopped by %v", stopping)
	}
	if squatter := w.git(url, "show", "HEAD:ledger/"+id+".json"); squatter != id+".json" {
		t.Errorf("a file of the mirror was overwritten with %s", squatter)
	}
	if r := w.sync(w.project(url))[0]; !same(r.Received, id) {
		t.Errorf("%+v", r)
	}
}

func TestARefusedPushIsReportedAndKeepsTheEntryDue(t *testing.T) {
	w := newWorld(t)
	url := w.mirror()
	w.git(url, "config", "receive.hideRefs", "refs/heads")
	l := w.project(url)
	id := propose(l, "them", "one")
	if r := w.sync(l)[0]; !fault.Is(r.Err, git.Failed) || !same(r.Unsent, id) || len(r.Sent) > 0 {
		t.Errorf("%+v", r)
	}
	w.git(url, "config", "--unset", "receive.hideRefs")
	if r := w.sync(l)[0]; r.Err != nil || !same(r.Sent, id) {
		t.Errorf("%+v", r)
	}
}

func TestRemotes(t *testing.T) {
	l := ledger.Ledger{Store: t.TempDir()}
	rig.Value(mirror.Add(l, "team", "git@example.invalid:team/ledger.git"))
	if local := rig.Value(mirror.Add(l, "near", "../ledger.git")); !filepath.IsAbs(local.URL) {
		t.Errorf("%s would depend on the working directory", local.URL)
	}
	for _, bad := range [][2]string{{"team", "other"}, {"..", "x"}, {"a/b", "x"}, {"x", "--upload-pack=x"}, {"x", "https://me:" + "k9Xw2" + "pQ7z@git.internal/l.git"}} {
		if _, err := mirror.Add(l, bad[0], bad[1]); !fault.Is(err, fault.InvalidArgument) {
			t.Errorf("%v: %v", bad, err)
		}
	}
	rig.Value(mirror.Remove(t.Context(), l, "near"))
	if got := rig.Value(mirror.Remotes(l)); len(got) != 1 || got[0].URL != "git@example.invalid:team/ledger.git" {
		t.Errorf("%v", got)
	}
}

func TestWhatArrivesIsReportedOnceIfItVerifies(t *testing.T) {
	w := newWorld(t)
	a, b := w.mirror(), w.mirror()
	author := w.project(a, b)
	id := propose(author, "them", "one")
	rejection := reject(author, "them", id)
	w.sync(author)

	l := w.project(a, b)
	l.Trust.Grants = []kernel.Grant{{Names: []string{"reviewer"}, Key: "SHA256:other", Valid: true}}
	report := rig.Value(mirror.Sync(w.Context(), l, mirror.Repo{}))
	if !same(report.Mirrors[0].Received, id, rejection) || len(report.Arrived) != 1 {
		t.Fatalf("%+v", report)
	}
	if entry, _ := l.Open(report.Arrived[0]); entry == nil || entry.ID != id {
		t.Errorf("the row %+v opens as %v", report.Arrived[0], entry)
	}
	if again := rig.Value(mirror.Sync(w.Context(), l, mirror.Repo{})); len(again.Arrived) > 0 {
		t.Errorf("%v arrived again", again.Arrived)
	}
}
