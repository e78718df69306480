package ledger_test

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/chain"
)

var (
	otherKey = rig.Value(ssh.NewSignerFromKey(ed25519.NewKeyFromSeed([]byte(strings.Repeat("1", ed25519.SeedSize)))))
	longAgo  = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
)

func sealed(h kernel.Header, key ssh.Signer) *kernel.Entry {
	return rig.Value(kernel.Seal(kernel.Entry{Header: h, Rationale: "Needed"}, longAgo, key))
}

func proposal(from, to string, key ssh.Signer) *kernel.Entry {
	return sealed(kernel.Header{Kind: kernel.Proposal, From: from, To: to, Title: "Change"}, key)
}

func reportOf(e *kernel.Entry) kernel.Report { return kernel.Inspect(rig.Value(e.Encode())) }

// drop puts an entry's file in the ledger with no receipt, as an earlier version did.
func drop(l ledger.Ledger, name string, e *kernel.Entry) { write(l.Dir(), name, rig.Value(e.Encode())) }

func save(t *testing.T, l ledger.Ledger, e *kernel.Entry, route ledger.Route, by *agent.Identity) {
	t.Helper()
	_, _, err := l.Save(e, route, by)
	rig.Must(t, err)
}

func grant(names string, key ssh.Signer, retired time.Time) kernel.Trust {
	return kernel.Trust{Grants: []kernel.Grant{{Names: []string{names}, Key: ssh.FingerprintSHA256(key.PublicKey()), Valid: retired.IsZero(), Retired: retired}}}
}

func event(seq int64, kind, by string, e *kernel.Entry) *chain.Event {
	payload := fmt.Sprintf(`{"name": %q}`, by)
	if e != nil {
		payload = fmt.Sprintf(`{"digest": %q, "from": %q}`, e.Digest, e.From)
	}
	return &chain.Event{Seq: seq, Type: kind, Agent: by, Session: chain.Optional("ses-" + by), At: "2020-01-02T00:00:00.000Z", Payload: []byte(payload)}
}

func journal(origin string, events ...*chain.Event) func() (*ledger.History, error) {
	history := ledger.NewHistory(origin)
	history.Add(events...)
	return func() (*ledger.History, error) { return history, nil }
}

func TestTheFirstDecisionStands(t *testing.T) {
	l := ledger.Ledger{Store: t.TempDir()}
	unsigned, signed := proposal("me", "app", nil), proposal("me", "app", key)
	save(t, l, unsigned, ledger.Stays, new(agent.ForServer("codex", "codex")))

	file := filepath.Join(l.Store, "receipts", signed.ID[4:6])
	torn := string(rig.Value(os.ReadFile(file))) + "\n" + signed.ID + ` {"digest":"sha`
	rig.Must(t, os.WriteFile(file, []byte(torn), 0o600))
	save(t, l, signed, ledger.Leaves, nil)
	if r := rig.Value(l.Receipt(reportOf(signed))); r.Route != ledger.Stays || r.By.Names[0] != "codex" || r.At.IsZero() {
		t.Errorf("%+v", r)
	}
	rig.Must(t, l.Reroute(ledger.Leaves, signed.ID))
	if r := rig.Value(l.Receipt(reportOf(signed))); r.Route != ledger.Leaves || r.By.Names[0] != "codex" {
		t.Errorf("after a person's decision: %+v", r)
	}
}

func TestNoEntryIsSavedWithoutItsReceipt(t *testing.T) {
	l := ledger.Ledger{Store: t.TempDir()}
	write(l.Store, "receipts", nil)
	if _, _, err := l.Save(proposal("me", "app", key), ledger.Leaves, nil); err == nil || len(rig.Value(l.Inbox()).Rows) > 0 {
		t.Errorf("saved, with the error %v", err)
	}
}

func TestEntriesWithNoReceiptAreDecidedFromTheJournal(t *testing.T) {
	const minted, imported, unrecorded = activity.Minted, activity.Imported, "other"
	for name, c := range map[string]struct {
		from, to, how string
		want          ledger.Route
		byCodex       bool
	}{
		"another project":              {"me/old/codex", "app", minted, ledger.Leaves, true},
		"another person":               {"me/old/codex", "bob/app/codex", minted, ledger.Leaves, true},
		"a client":                     {"me/old/codex", "Cursor", minted, ledger.Stays, true},
		"an agent that had joined":     {"me/old/codex", "Helper", minted, ledger.Stays, true},
		"an agent that joined later":   {"me/old/codex", "late", minted, ledger.InDoubt, true},
		"the project's name then":      {"me/old/codex", "me/old/cursor", minted, ledger.Stays, true},
		"the project's name now":       {"me/old/codex", "you/new/cursor", minted, ledger.InDoubt, true},
		"a label that hides that name": {"lib", "me/old/cursor", minted, ledger.InDoubt, true},
		"imported for a past name":     {"me/lib/codex", "me/old/cursor", imported, ledger.InDoubt, false},
		"imported for this project":    {"me/lib/codex", "you/new", imported, ledger.Stays, false},
		"imported for another":         {"me/lib/codex", "app", imported, ledger.Leaves, false},
		"not in the journal":           {"me/old/codex", "app", unrecorded, ledger.InDoubt, true},
	} {
		entry := proposal(c.from, c.to, key)
		l := ledger.Ledger{Store: t.TempDir(), Trust: kernel.Trust{Own: []string{reportOf(entry).Signer.Key}}}
		drop(l, entry.ID+".json", entry)
		l.History = journal("you/new", event(1, "agent.registered", "helper", nil), event(2, c.how, "codex", entry), event(3, "agent.registered", "late", nil))
		rig.Value(l.Receipts(rig.Value(l.Inbox())))

		l.History = nil // it is decided once
		r := rig.Value(l.Receipt(reportOf(entry)))
		if byCodex := r.By != nil && agent.ForServer("codex", "codex").MayBe(*r.By); r.Route != c.want || byCodex != c.byCodex {
			t.Errorf("%s: %s, by %+v", name, r.Route, r.By)
		}
	}
}

func TestAnUnreadableJournalDecidesNothing(t *testing.T) {
	entry := proposal("me/lib/codex", "app", key)
	l := ledger.Ledger{Store: t.TempDir(), History: func() (*ledger.History, error) { return nil, errors.New("damaged") }}
	drop(l, entry.ID+".json", entry)
	save(t, l, proposal("me/lib/codex", "app", otherKey), ledger.Leaves, nil)
	if route := rig.Value(l.Route(reportOf(entry))); route != ledger.InDoubt {
		t.Errorf("while it is damaged: %s", route)
	}
	l.History = journal("me/lib", event(1, activity.Minted, "codex", entry))
	if route := rig.Value(l.Route(reportOf(entry))); route != ledger.Leaves {
		t.Errorf("once it is restored: %s", route)
	}
}

func TestARetiredKeyVouchesOnlyForWhatTheStoreHad(t *testing.T) {
	l := ledger.Ledger{Store: t.TempDir()}
	old, early, late, signedLate := proposal("bob", "old", key), proposal("bob", "early", key), proposal("bob", "late", key), proposal("bob", "x", key)
	drop(l, old.ID+".json", old)
	l.History = journal("me/app", event(1, activity.Imported, "codex", old))
	save(t, l, early, ledger.Stays, nil)
	save(t, l, proposal("bob", "x", nil), ledger.Stays, nil)
	retired := time.Now()
	for !time.Now().After(retired) {
		time.Sleep(time.Millisecond)
	}
	save(t, l, late, ledger.Stays, nil)
	save(t, l, signedLate, ledger.Stays, nil)

	copied := ledger.Ledger{Store: t.TempDir(), Trust: grant("bob", key, retired)}
	rig.Must(t, os.CopyFS(copied.Store, os.DirFS(l.Store)))
	for entry, want := range map[*kernel.Entry]bool{old: true, early: true, late: false, signedLate: false} {
		if row := rig.Value(copied.Find(entry.ID)); row.OK() != want {
			t.Errorf("the entry to %s: %+v", entry.To, row.Failure)
		}
	}
	copied.Trust = grant("bob", key, longAgo.AddDate(0, 1, 0))
	if !rig.Value(copied.Find(old.ID)).OK() || rig.Value(copied.Find(early.ID)).OK() {
		t.Error("the time must be the journal's, and never createdAt")
	}
}

func TestWhatBlocksALanding(t *testing.T) {
	mine, other := proposal("me", "app", key), proposal("me", "lib", key)
	review := func(target *kernel.Entry, key ssh.Signer) []byte {
		return rig.Value(sealed(kernel.Header{Kind: kernel.Review, From: "bob", To: "me", Target: target.ID, Verdict: kernel.Reject}, key).Encode())
	}
	damaged := func(data []byte) []byte { return []byte(strings.Replace(string(data), "bob", "rob", 1)) }
	for name, c := range map[string]struct {
		files map[string][]byte
		want  []string
	}{
		"damaged, named like an entry": {map[string][]byte{other.ID + ".json": nil, "LDG-x.2.JSON": nil}, []string{"LDG-x.2.JSON", other.ID + ".json"}},
		"other names":                  {map[string][]byte{"._" + mine.ID + ".json": nil, "index.json": []byte("[]"), "r.json": damaged(review(other, key))}, nil},
		"a damaged review of it":       {map[string][]byte{"r.json": damaged(review(mine, key))}, []string{"r.json"}},
		"a stranger's review of it":    {map[string][]byte{"ldg-r.json": review(mine, otherKey)}, []string{"ldg-r.json"}},
		"a stranger's of another":      {map[string][]byte{"ldg-r.json": review(other, otherKey)}, nil},
		"a stranger's copy":            {map[string][]byte{"ldg-r.json": review(mine, otherKey), "ldg-r.2.json": review(mine, key)}, nil},
		"twins of another id":          {map[string][]byte{"ldg-a.json": vector("collision/limit-3"), "ldg-b.json": vector("collision/limit-9")}, nil},
	} {
		l := ledger.Ledger{Store: t.TempDir(), Trust: grant("bob", key, time.Time{})}
		for file, data := range c.files {
			write(l.Dir(), file, data)
		}
		var got []string
		for _, row := range rig.Value(l.Inbox()).Blocking(reportOf(mine)) {
			got = append(got, row.File)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: blocked by %v", name, got)
		}
	}
}

func TestTheOfferedTrustCommand(t *testing.T) {
	public := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(otherKey.PublicKey())))
	for _, c := range []struct {
		from string
		key  ssh.Signer
		want string
	}{
		{"bob/app/codex", otherKey, `ledger-mcp trust add "bob/*" "` + public + `"`},
		{"lib", otherKey, `ledger-mcp trust add "lib" "` + public + `"`},
		{"me/laptop/codex", otherKey, `ledger-mcp key | ledger-mcp trust add "me/*" && ledger-mcp trust add "me/*" "` + public + `"`},
		{"bob/app/codex", key, ""}, // retired
		{"bob/app/codex", nil, ""},
		{"*/app", otherKey, ""}, {"a,b", otherKey, ""}, {"a$(x)b", otherKey, ""}, {"--home", otherKey, ""},
	} {
		l := ledger.Ledger{Store: t.TempDir(), Trust: grant("bob/*", key, longAgo)}
		drop(l, "e.json", proposal(c.from, "me", c.key))
		if got := l.TrustCommand(rig.Value(l.Inbox()).Rows[0], "me"); got != c.want {
			t.Errorf("%s: %s", c.from, got)
		}
	}
}
