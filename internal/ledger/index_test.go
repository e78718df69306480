package ledger_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/rounds"
)

var seeds = flag.Uint64("seeds", 4, "how many random histories to hold the index to")

// A store is a ledger with an index, whose entries are all signed by its owner's key.
type store struct {
	ledger.Ledger
	now time.Time
}

func newStore(t *testing.T) *store {
	s := &store{Ledger: ledger.Ledger{
		Store: t.TempDir(), Cache: new(ledger.Cache), Index: new(ledger.Index),
		Trust: kernel.Trust{Own: []string{ssh.FingerprintSHA256(key.PublicKey())}},
	}}
	t.Cleanup(s.Index.Close)
	return s
}

func (s *store) tick() time.Time {
	s.now = s.now.Add(time.Second)
	return s.now.AddDate(2025, 0, 0)
}

func (s *store) proposal(from, line, trailer string) *kernel.Entry {
	diff := "diff --git a/f b/f\nnew file mode 100644\n--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+" + line + "\n"
	draft := kernel.Entry{Header: kernel.Header{Kind: kernel.Proposal, From: from, To: "any", Title: line}, Rationale: "why\n\n" + trailer, SuggestedDiff: diff}
	_, draft.Trailers = kernel.SplitRationale(draft.Rationale)
	return rig.Value(kernel.Seal(draft, s.tick(), key))
}

func (s *store) review(from string, of *kernel.Entry, verdict kernel.Verdict) *kernel.Entry {
	header := kernel.Header{Kind: kernel.Review, From: from, To: of.From, Target: of.ID, Verdict: verdict}
	return rig.Value(kernel.Seal(kernel.Entry{Header: header}, s.tick(), key))
}

func (s *store) record(from string, of *kernel.Entry, kind kernel.RecordType) *kernel.Entry {
	return rig.Value(kernel.NewRecord(kernel.RecordDraft{Type: kind, Proposal: of.Digest}, kernel.Author{From: from, Key: key}, s.tick()))
}

func (s *store) save(e *kernel.Entry) *kernel.Entry {
	_, _, err := s.Save(e, ledger.Stays, nil)
	return rig.Value(e, err)
}

func (s *store) report(e *kernel.Entry) kernel.Report {
	return s.Trust.Judge(kernel.Inspect(rig.Value(e.Encode())))
}

// place puts an entry in or beside a folder of entries as another program would, and returns its file.
func place(dir string, e *kernel.Entry) string {
	if e.Kind == kernel.Record {
		dir = ledger.RecordsBeside(dir)
	}
	write(dir, e.ID+".json", rig.Value(e.Encode()))
	return filepath.Join(dir, e.ID+".json")
}

func size(l ledger.Ledger, list string) int {
	return ledger.Size(slices.DeleteFunc(slices.Clone(rig.Value(l.Groups())), func(g ledger.Group) bool { return g.List != list }))
}

// contents describes all that an index has: its groups with their members, and the failures.
func contents(l ledger.Ledger) map[string]string {
	all := map[string]string{}
	rig.Value(0, l.View(func(v *ledger.View) error {
		clear(all)
		for _, g := range v.Groups() {
			all[fmt.Sprintf("%q", g.Key)] = fmt.Sprint(g.Size, v.Oldest([]ledger.Group{g}, 0))
		}
		for _, row := range v.Failures() {
			all[row.Path()] = row.Failure.Code
		}
		return nil
	}))
	return all
}

func idsOf(reports []*kernel.Report) []string {
	var ids []string
	for _, r := range reports {
		ids = append(ids, r.ID)
	}
	return slices.Sorted(slices.Values(ids))
}

func TestIndexKeepsUpWithAnyHistory(t *testing.T) {
	for seed := range *seeds {
		s, random := newStore(t), rand.New(rand.NewPCG(seed, 0))
		proposals, files := []*kernel.Entry{s.save(s.proposal("ana", "0", ""))}, []string{}
		name := func() string { return []string{"ana", "ben", "chen"}[random.IntN(3)] }
		for step := range 60 {
			of := proposals[random.IntN(len(proposals))]
			e := []*kernel.Entry{
				s.proposal(name(), fmt.Sprint(random.IntN(8)), ""), s.proposal(of.From, fmt.Sprint(step), "Revises: "+of.Digest),
				s.review(name(), of, kernel.Approve), s.review(name(), of, kernel.Reject), s.review(name(), of, kernel.Reject),
				s.record(name(), of, []kernel.RecordType{kernel.Landing, kernel.Withdrawal, "future"}[random.IntN(3)]), of,
			}[random.IntN(7)]
			if e.Kind == kernel.Proposal {
				proposals = append(proposals, e)
			}
			switch how := random.IntN(10); {
			case how < 4:
				s.save(e)
			case how < 7 || len(files) == 0:
				files = append(files, place([]string{s.Dir(), s.MirrorDir("m")}[how%2], e))
			case how == 7:
				_ = os.Remove(files[random.IntN(len(files))])
			case how == 8:
				rig.Value(0, os.WriteFile(files[random.IntN(len(files))], []byte("{"), 0o600))
			default:
				rig.Value(0, s.MarkRead(of.From, rig.Value(s.Change(of, s.report(of))).Proposal))
			}
			if random.IntN(2) == 0 {
				rig.Value(s.Groups())
			}
			if step%10 != 9 {
				continue
			}
			fresh := s.Ledger
			fresh.Index, fresh.Trust.Own = nil, append([]string{fmt.Sprint(step)}, s.Trust.Own...)
			kept := contents(s.Ledger)
			if want := contents(fresh); !maps.Equal(kept, want) {
				t.Fatalf("seed %d, step %d: the index has\n%v\nand a new one\n%v", seed, step, kept, want)
			}
			inbox := rig.Value(fresh.Inbox())
			open := slices.DeleteFunc(slices.Clone(inbox.Graph().Proposals), func(p *rounds.Proposal) bool { return p.State() != rounds.Open })
			if got := size(s.Ledger, string(rounds.Open)); got != len(open) {
				t.Fatalf("seed %d, step %d: %d are open, want %d", seed, step, got, len(open))
			}
			for _, p := range proposals {
				got, want := rig.Value(s.Change(p, s.report(p))), rig.Value(inbox.Change(p, s.report(p)))
				if got.Status() != want.Status() || !slices.Equal(idsOf(got.Rejections), idsOf(want.Rejections)) {
					t.Fatalf("seed %d, step %d: %s is %s with %v, want %s with %v", seed, step, p.ID, got.Status(), idsOf(got.Rejections), want.Status(), idsOf(want.Rejections))
				}
			}
		}
	}
}

func TestDamagedIndexIsMadeAgain(t *testing.T) {
	s := newStore(t)
	s.save(s.review("ben", s.save(s.proposal("ana", "a", "")), kernel.Reject))
	want := contents(s.Ledger)
	dir := filepath.Join(s.Store, "index")
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":     func([]byte) []byte { return nil },
		"cut":         func(data []byte) []byte { return data[:len(data)/2] },
		"overwritten": func(data []byte) []byte { return bytes.Repeat([]byte("x"), len(data)) },
		"zeroed":      func(data []byte) []byte { clear(data[8192:]); return data },
	} {
		s.Index.Close()
		file := rig.Value(filepath.Glob(filepath.Join(dir, "*.db")))[0]
		rig.Value(0, os.WriteFile(file, damage(rig.Value(os.ReadFile(file))), 0o600))
		if got := contents(s.Ledger); !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
	s.Index.Close()
	rig.Value(0, os.RemoveAll(dir))
	write(s.Store, "index", nil) // so no index can be written, as in a read-only store
	if got := contents(s.Ledger); !maps.Equal(got, want) {
		t.Errorf("in memory: got %v, want %v", got, want)
	}
	s.save(s.proposal("ana", "b", ""))
	if got := size(s.Ledger, ledger.Pending); got != 1 {
		t.Errorf("in memory, %d are pending", got)
	}
}

func TestIndexFollowsTrust(t *testing.T) {
	s := newStore(t)
	s.save(s.review("ben", s.save(s.proposal("ana", "a", "")), kernel.Approve))
	wary := s.Ledger
	wary.Trust.Own = nil
	if got := fmt.Sprint(size(s.Ledger, ledger.Approved), size(wary, ledger.Approved), size(s.Ledger, ledger.Approved)); got != "1 0 1" {
		t.Errorf("approved with the key, without it, and with it again: %s", got)
	}
}

// Writing over an old file shows only that the index did not read it again.
func TestSavingReadsNoOldFileAndAFullListingDoes(t *testing.T) {
	s := newStore(t)
	old := place(s.Dir(), s.proposal("ana", "old", ""))
	rig.Value(s.Groups())
	rig.Value(0, os.WriteFile(old, []byte("{"), 0o600))
	var group sync.WaitGroup
	for i := range 4 {
		e := s.proposal("ana", fmt.Sprint(i), "")
		group.Go(func() { s.save(e) })
	}
	group.Wait()
	if got := size(s.Ledger, ledger.Pending); got != 5 {
		t.Errorf("after saving, %d are pending", got)
	}
	if failures := rig.Value(s.Inbox()).Failures(); len(failures) != 1 || size(s.Ledger, ledger.Pending) != 4 {
		t.Errorf("a full listing found %s, and left %d pending", summary(failures), size(s.Ledger, ledger.Pending))
	}
}

func TestVerdictIsNewsOnceAndOnlyToItsAuthor(t *testing.T) {
	s := newStore(t)
	first := s.proposal("ana", "a", "")
	place(s.Dir(), first)
	place(s.Dir(), s.review("ben", first, kernel.Approve))
	want := func(when string, n int) {
		t.Helper()
		if got := size(s.Ledger, ledger.Unread); got != n {
			t.Errorf("%s: %d unread, want %d", when, got, n)
		}
	}
	read := func(reader string, e *kernel.Entry) {
		rig.Value(0, s.MarkRead(reader, rig.Value(s.Change(e, s.report(e))).Graph.Proposals...))
	}
	s.save(s.review("chen", first, kernel.Reject))
	want("one from before the upgrade, and one since", 1)
	read("chen", first)
	want("shown to its reviewer", 1)
	read("ana", first)
	s.Index.Close()
	rig.Value(0, os.RemoveAll(filepath.Join(s.Store, "index")))
	want("shown to its author", 0)
	second := s.save(s.proposal("ana", "b", "Revises: "+first.Digest))
	place(s.MirrorDir("m"), s.review("dee", first, kernel.Reject))
	want("a late rejection of the earlier revision", 1)
	read("ana", second)
	want("shown with the revision", 0)
}

func TestChangeCarriesRejectionsToRevisionsAndTwins(t *testing.T) {
	s := newStore(t)
	first := s.save(s.proposal("ana", "a", ""))
	rejection := s.save(s.review("ben", first, kernel.Reject))
	second := s.save(s.proposal("ana", "b", "Revises: "+first.Digest))
	twin := s.proposal("chen", "b", "") // never stored
	change := rig.Value(s.Change(twin, s.report(twin)))
	if got := idsOf(change.Rejections); !slices.Equal(got, []string{rejection.ID}) || rig.Value(change.Open(change.Rejections[0])).Digest != rejection.Digest {
		t.Errorf("the twin's rejections are %v", got)
	}
	above := s.proposal("ana", "c", "Depends-On: "+first.Digest)
	if latest := rig.Value(s.Change(above, s.report(above))).Graph.Find(first.ID).Latest(); len(latest) != 1 || latest[0].ID != second.ID {
		t.Errorf("the dependency's latest revisions are %v", latest)
	}

	// Dee must sign with another key, so this rejection fails, and holds up all that follow from the first.
	place(s.Dir(), s.review("dee", first, kernel.Reject))
	s.Trust.Grants = []kernel.Grant{{Names: []string{"dee"}, Key: "SHA256:other", Valid: true}}
	inbox := rig.Value(s.Inbox())
	for e, want := range map[*kernel.Entry]int{second: 1, twin: 1, above: 0} {
		if got := inbox.Blocking(s.report(e), rig.Value(inbox.Change(e, s.report(e))).Forerunners...); len(got) != want {
			t.Errorf("%s is held up by %q", e.Title, summary(got))
		}
	}
}

func TestRecordIsARowOnlyIfItFails(t *testing.T) {
	s := newStore(t)
	p := s.save(s.proposal("ana", "a", ""))
	landing := s.save(s.record("ben", p, kernel.Landing))
	inbox := rig.Value(s.Inbox())
	if len(inbox.Rows) != 1 || len(inbox.Records) != 1 || inbox.Graph().Find(p.ID).State() != rounds.Landed {
		t.Errorf("rows %s, records %s", summary(inbox.Rows), summary(inbox.Records))
	}
	s.Trust.Grants = []kernel.Grant{{Names: []string{"ben"}, Key: "SHA256:other", Valid: true}}
	if inbox = rig.Value(s.Inbox()); len(inbox.Failures()) != 1 || len(inbox.Blocking(s.report(p))) != 0 || inbox.Graph().Find(p.ID).State() != rounds.Open {
		t.Errorf("an untrusted landing: %s", summary(inbox.Rows))
	}
	write(s.RecordsDir(), landing.ID+".json", []byte("{"))
	if blocking := rig.Value(s.Inbox()).Blocking(s.report(p)); len(blocking) != 1 || !blocking[0].StopsAll() {
		t.Errorf("a damaged record: %s", summary(blocking))
	}
}

func TestIDMayBeShortened(t *testing.T) {
	s := newStore(t)
	var a, b *kernel.Entry
	for seen := map[string]*kernel.Entry{}; a == nil; seen[b.ID[:8]] = b {
		b = s.proposal("ana", "a", "")
		a = seen[b.ID[:8]]
	}
	s.save(a)
	for _, start := range []string{a.ID[:8], a.ID[4:8], a.ID[4:]} {
		if row := rig.Value(s.Find(start)); row.ID != a.ID {
			t.Errorf("%s found %s", start, row.ID)
		}
	}
	s.save(b)
	if _, err := s.Find(a.ID[:8]); !fault.Is(err, fault.InvalidArgument) || !strings.Contains(err.Error(), a.ID) || !strings.Contains(err.Error(), b.ID) {
		t.Errorf("an ambiguous start: %v", err)
	}
	for start, code := range map[string]string{a.ID[:7]: fault.InvalidArgument, "ldg-xyzw": fault.InvalidArgument, "000000000": fault.NotFound} {
		if _, err := s.Find(start); !fault.Is(err, code) {
			t.Errorf("%s: %v, want %s", start, err, code)
		}
	}
}
