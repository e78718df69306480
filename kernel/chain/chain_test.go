package chain

import (
	"bytes"
	"reflect"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel/fault"
)

func sample(t *testing.T) (before Head, e *Event) {
	before = Head{Seq: 6, Hash: "abc"}
	e = &Event{
		ID: "evt-1", Stream: Branch, Branch: "main", Type: "message.sent", At: "2027-01-02T09:00:00.000Z", SchemaVersion: 1,
		Agent: "codex", Session: "s", Command: "c", Causation: "e", Correlation: "m", Member: "bob", Project: "p",
		Readers: []string{"alice"}, Payload: []byte(`{"to":"alice","n":3}`), Body: &Body{Title: "ab", Text: "cd", Salt: "salt"},
	}
	if _, err := Link(before, e); err != nil {
		t.Fatal(err)
	}
	return before, e
}

func TestEveryByteIsCovered(t *testing.T) {
	before, e := sample(t)
	encoded, _ := json.Marshal(e)
	tried := 0
	for i := range encoded {
		changed := bytes.Clone(encoded)
		changed[i] ^= 1
		var other Event
		if json.Unmarshal(changed, &other, json.RejectUnknownMembers(true)) != nil || reflect.DeepEqual(&other, e) {
			continue
		}
		tried++
		if _, err := Verify(before, &other); !fault.Is(err, Broken) {
			t.Errorf("byte %d went unnoticed: %s", i, changed)
		}
	}
	if tried < 200 {
		t.Fatalf("only %d changes were still events", tried)
	}
}

func TestABodyCanBeErasedButNotRecut(t *testing.T) {
	before, e := sample(t)
	e.Body.Title, e.Body.Text = "abc", "d"
	if _, err := Verify(before, e); err == nil {
		t.Error("text was moved into the title unnoticed")
	}
	e.Body = nil
	if head, err := Verify(before, e); err != nil || head.Seq != 7 {
		t.Errorf("erased: %v, %v", head, err)
	}
}

func TestVerifyNamesWhatIsWrong(t *testing.T) {
	before, e := sample(t)
	for want, head := range map[string]Head{
		"event 6 is missing: event 7 follows event 5":                              {Seq: 5, Hash: before.Hash},
		"event 7 (evt-1) is out of place: it does not link to the event before it": {Seq: 6, Hash: "other"},
	} {
		if _, err := Verify(head, e); !fault.Is(err, "journal-broken") || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// The expected values come from Python's hashlib and json, following docs/journal.md.
func TestHashesAreThoseOfTheManual(t *testing.T) {
	_, e := sample(t)
	if e.BodyDigest != "8abe74c212fb827a752933a7d711a216fbee20a5f00fbc6246bcdc817666f8c7" {
		t.Errorf("body_digest is %s", e.BodyDigest)
	}
	if e.Hash != "04eacd548d771208a7d0838b852298eb84b6310a7677c01747d5d325f1e0c9b1" {
		t.Errorf("hash is %s", e.Hash)
	}
}

func TestAnAuthorOnAHubHasTheMembersName(t *testing.T) {
	if local, hub := (&Event{Agent: "codex"}).Actor(), (&Event{Member: "bob", Agent: "codex"}).Actor(); local != "codex" || hub != "bob/codex" {
		t.Errorf("got %q and %q", local, hub)
	}
}

func TestTimeIsUTCToTheMillisecond(t *testing.T) {
	at := At(time.Date(2030, 1, 1, 0, 30, 0, 1_999_999, time.FixedZone("", 3600)))
	if later := at.Add(time.Hour); at != "2029-12-31T23:30:00.001Z" || later != "2030-01-01T00:30:00.001Z" || !Time("").Std().IsZero() {
		t.Errorf("got %s, and an hour later %s", at, later)
	}
}
