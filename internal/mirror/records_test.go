package mirror_test

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/mirror"
	"ledger-mcp/kernel"
)

func record(l ledger.Ledger, proposal string) string {
	key := rig.Value(ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))))
	draft := kernel.RecordDraft{Type: "of-a-later-version", Proposal: rig.Value(l.Find(proposal)).Digest}
	entry := rig.Value(kernel.NewRecord(draft, kernel.Author{From: "someone", Key: key}, time.Now()))
	_, _, err := l.Save(entry, ledger.Leaves, nil)
	return rig.Value(entry.ID, err)
}

func TestRecordsGoWithTheirProposalsAndCannotBeTakenBack(t *testing.T) {
	w := newWorld(t)
	url := w.mirror()
	author, reader := w.project(url), w.project(url)
	sent := propose(author, "them", "sent")
	id := record(author, sent)
	record(author, propose(author, "here", "private"))
	if r := w.sync(author)[0]; !same(r.Sent, sent) || r.RecordsSent != 1 || !same(w.held(url), sent, "records/"+id) {
		t.Fatalf("%+v; the mirror holds %v", r, w.held(url))
	}
	w.edit(url, func(dir string) {
		rig.Value(0, os.WriteFile(filepath.Join(ledger.RecordsBeside(dir), "unrelated.json"), []byte("[]"), 0o600))
	})
	if r := w.sync(reader)[0]; !same(r.Received, sent) || r.RecordsReceived != 1 || len(r.Invalid) > 0 {
		t.Fatalf("%+v", r)
	}

	// A version that knows only entries leaves the store so, having synced past the record.
	folder := filepath.Dir(reader.MirrorDir("a"))
	rig.Value(0, os.RemoveAll(filepath.Join(folder, "records")))
	rig.Value(0, os.Remove(filepath.Join(folder, "seen-records.json")))
	if r := w.sync(reader)[0]; r.RecordsReceived != 1 {
		t.Fatalf("after an earlier version: %+v", r)
	}

	w.edit(url, func(dir string) { rig.Value(0, os.RemoveAll(ledger.RecordsBeside(dir))) })
	if r := w.sync(reader)[0]; !r.NewlyLost || !same(r.Dropped, id) || len(rig.Value(reader.Inbox()).Records) != 1 {
		t.Fatalf("after a loss: %+v", r)
	}
	if r := rig.Value(mirror.Refill(t.Context(), reader, mirror.Repo{}, "a")).Mirrors[0]; len(r.Dropped) > 0 || !same(w.held(url), sent, "records/"+id) {
		t.Fatalf("after a refill: %+v", r)
	}
	kept := rig.Value(mirror.Remove(t.Context(), reader, "a"))
	rig.Value(os.Stat(filepath.Join(ledger.RecordsBeside(kept), id+".json")))
}
