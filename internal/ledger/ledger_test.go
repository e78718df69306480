package ledger_test

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
)

var key = rig.Value(ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))))

const vectorID = "ldg-36456dfb18aedbdd"

func vector(name string) []byte {
	return rig.Value(os.ReadFile("../../testdata/vectors/" + name + ".json"))
}

func entryOf(name string) *kernel.Entry {
	entry, _ := kernel.Verify(vector(name), kernel.Trust{})
	return entry
}

func write(dir, name string, data []byte) {
	rig.Value(0, os.MkdirAll(dir, 0o700))
	rig.Value(0, os.WriteFile(filepath.Join(dir, name), data, 0o600))
}

func summary(rows []ledger.Row) string {
	var parts []string
	for _, r := range rows {
		verdict := r.Signer.Status
		if !r.OK() {
			verdict = r.Failure.Code
		}
		parts = append(parts, fmt.Sprint(filepath.Base(r.File), " ", verdict, " ", len(r.Dirs)))
	}
	return strings.Join(parts, "; ")
}

func TestCopiesCollapseAndEachFailureKeepsItsRow(t *testing.T) {
	a, b := t.TempDir(), t.TempDir()
	for _, dir := range []string{a, b} {
		write(dir, "p.json", vector("valid/proposal"))
		write(dir, "bad.json", vector("invalid/ledger-digest-mismatch.title"))
		write(dir, "README.md", nil)
	}
	write(a, "c3.json", vector("collision/limit-3"))
	write(b, "c9.json", vector("collision/limit-9"))
	write(b, "r.JSON", vector("valid/review"))
	rig.Value(0, os.Mkdir(filepath.Join(a, "folder.json"), 0o700))

	listing := ledger.Ledger{}.List([]string{a, b, filepath.Join(a, "absent")})
	want := "absent ledger-dir-unreadable 1; bad.json ledger-digest-mismatch 1; bad.json ledger-digest-mismatch 1; " +
		"c3.json ledger-id-collision 1; c9.json ledger-id-collision 1; folder.json ledger-entry-not-regular 1; p.json unsigned 2; r.JSON unsigned 1"
	if got := summary(listing.Rows); got != want || listing.Resolution.Approved != 1 || len(listing.Resolution.Proposals) != 1 {
		t.Errorf("got  %s\nwant %s\n%+v", got, want, listing.Resolution)
	}
}

func TestALinkIsNotFollowed(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(rig.Value(filepath.Abs("../../testdata/vectors/valid/proposal.json")), filepath.Join(dir, "link.json")); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	if got := summary(ledger.Ledger{}.List([]string{dir}).Rows); got != "link.json ledger-entry-not-regular 1" {
		t.Error(got)
	}
}

func TestTheCacheHidesNoChangeOfFileOrTrust(t *testing.T) {
	l := ledger.Ledger{Store: t.TempDir(), Cache: &ledger.Cache{}}
	file, _, err := l.Save(entryOf("valid/proposal"), ledger.Stays, nil)
	if err != nil || !rig.Value(l.Inbox()).Rows[0].OK() {
		t.Fatal(err)
	}
	strict := l
	strict.Trust.Require = true
	if rig.Value(strict.Inbox()).Rows[0].OK() {
		t.Error("a verdict outlived the trust that gave it")
	}
	stamp := rig.Value(os.Stat(file)).ModTime()
	write(l.Dir(), filepath.Base(file), bytes.Replace(vector("valid/proposal"), []byte("limit 3"), []byte("limit 9"), 1))
	rig.Value(0, os.Chtimes(file, stamp, stamp))
	if rig.Value(l.Inbox()).Rows[0].OK() {
		t.Error("an edit that kept the size and time went unseen")
	}
}

func TestSaveKeepsTheBestCopyAndRefusesACollision(t *testing.T) {
	l := ledger.Ledger{Store: t.TempDir()}
	unsigned := entryOf("valid/proposal")
	signed := rig.Value(kernel.Seal(*unsigned, rig.Value(time.Parse(time.RFC3339, unsigned.CreatedAt)), key))
	for i, step := range []struct {
		entry *kernel.Entry
		added bool
	}{{unsigned, true}, {unsigned, false}, {signed, true}, {signed, false}, {unsigned, false}, {entryOf("collision/limit-3"), true}} {
		if _, added, err := l.Save(step.entry, ledger.Stays, nil); err != nil || added != step.added {
			t.Errorf("step %d: added %v, %v", i, added, err)
		}
	}
	if entry, _ := l.Open(rig.Value(l.Find(vectorID))); entry.Signature != signed.Signature {
		t.Error("the unsigned copy was preferred")
	}
	twin := entryOf("collision/limit-9")
	if _, _, err := l.Save(twin, ledger.Stays, nil); !fault.Is(err, kernel.IDCollision) {
		t.Errorf("saving a twin: %v", err)
	}
	write(l.MirrorDir("m"), twin.ID+".json", vector("collision/limit-9"))
	if entry, report := l.Open(rig.Value(l.Find(twin.ID))); entry != nil || report.Failure.Code != kernel.IDCollision {
		t.Errorf("finding a twin: %+v", report)
	}
}

func TestAnEntryIsFoundUnderAnyNameAndSpelling(t *testing.T) {
	l := ledger.Ledger{Store: t.TempDir()}
	write(l.Dir(), "from-powershell.json", rig.Value(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(vector("valid/proposal"))))
	write(l.MirrorDir("m"), "r.json", bytes.ReplaceAll(vector("valid/review"), []byte("ldg-"), []byte(`\u006cdg-`)))
	row := rig.Value(l.Find(vectorID))
	if standing := rig.Value(l.Change(entryOf("valid/proposal"), row.Report)).Standing; standing.Resolution != kernel.Approved {
		t.Errorf("%+v", standing)
	}
	if _, err := l.Find("ldg-0000000000000000"); !fault.Is(err, fault.NotFound) {
		t.Errorf("an absent id: %v", err)
	}
	if _, err := l.Find("../x"); !fault.Is(err, fault.InvalidArgument) {
		t.Errorf("a path for an id: %v", err)
	}
}

func TestOnlyAFailingFileOfTheInboxIsSetAside(t *testing.T) {
	l := ledger.Ledger{Store: t.TempDir()}
	outside := t.TempDir()
	write(l.Dir(), "x.json", vector("valid/review"))
	write(l.MirrorDir("m"), "x.json", []byte("{"))
	write(outside, "x.json", []byte("{"))
	if _, err := l.Quarantine(filepath.Join(outside, "x.json")); !fault.Is(err, fault.NotFound) {
		t.Errorf("a file outside: %v", err)
	}
	if _, err := l.Quarantine(filepath.Join(l.Dir(), "x.json")); !fault.Is(err, fault.Forbidden) {
		t.Errorf("a valid review: %v", err)
	}
	write(l.Dir(), "y.json", []byte("["))
	if moved, err := l.Quarantine("y.json", "absent.json"); moved != nil || !fault.Is(err, fault.NotFound) {
		t.Errorf("one bad name among several: moved %v, %v", moved, err)
	}
	moved := rig.Value(l.Quarantine("y.json", "x.json", "x.json"))
	if got := summary(rig.Value(l.Inbox()).Rows); got != "x.json unsigned 1" || len(moved) != 2 || string(rig.Value(os.ReadFile(moved[1]))) != "{" {
		t.Errorf("left %s, moved %v", got, moved)
	}
}

// fill writes n proposals, half of them with a 2 KB diff, and returns the last one's id.
func fill(dir string, n int, key ssh.Signer) (id string) {
	for i := range n {
		draft := kernel.Entry{Header: kernel.Header{Kind: kernel.Proposal, From: "lib", To: "app", Title: strconv.Itoa(i)}}
		draft.SuggestedDiff = strings.Repeat("+\tif err := step(ctx); err != nil {\n", i%2*56)
		entry := rig.Value(kernel.Seal(draft, time.Unix(0, 0), key))
		id = entry.ID
		write(dir, id+".json", rig.Value(entry.Encode()))
	}
	return id
}

func BenchmarkLedger(b *testing.B) {
	for _, size := range []struct {
		name string
		n    int
		key  ssh.Signer
	}{{"10k", 10_000, nil}, {"10k-signed", 10_000, key}, {"100k", 100_000, nil}} {
		b.Run(size.name, func(b *testing.B) {
			l := ledger.Ledger{Store: b.TempDir()}
			id := fill(l.Dir(), size.n, size.key)
			cached := ledger.Ledger{Store: l.Store, Cache: &ledger.Cache{}, Index: &ledger.Index{}}
			defer cached.Index.Close()
			rig.Value(cached.Groups())
			rig.Value(cached.Inbox())
			for _, work := range []struct {
				name string
				run  func() bool
			}{
				{"list", func() bool { return rig.Value(l.Inbox()).Resolution.Pending == size.n }},
				{"list-again", func() bool { return rig.Value(cached.Inbox()).Resolution.Pending == size.n }},
				{"count", func() bool { return len(rig.Value(cached.Groups())) > 0 }},
				{"find", func() bool { return rig.Value(l.Find(id)).OK() }},
				{"reviews", func() bool { return rig.Value(cached.Change(cached.Open(rig.Value(l.Find(id))))).ID == id }},
			} {
				b.Run(work.name, func(b *testing.B) {
					for b.Loop() {
						if !work.run() {
							b.Fatal("wrong result")
						}
					}
				})
			}
		})
	}
}
