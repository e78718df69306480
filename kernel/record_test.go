package kernel_test

import (
	"bytes"
	"maps"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/secret"
)

func withdrawal(details map[string]string) (*kernel.Entry, error) {
	return kernel.NewRecord(kernel.RecordDraft{Type: kernel.Withdrawal, Proposal: digestA, Details: details}, alice, now)
}

func TestARecordIsSealedLikeAnEntry(t *testing.T) {
	record := must(withdrawal(map[string]string{"reason": "Not needed: é <\"", "empty": ""}))
	data := must(record.Encode())
	sealed := `{"createdAt":"2027-01-02T09:00:00.000Z","details":{"reason":"Not needed: é <\""},"from":"` + alice.From +
		`","kind":"record","proposal":"` + digestA + `","schemaVersion":1,"type":"withdrawal"}`
	if record.Digest != digest.Of(sealed) || record.Target != "ldg-aaaaaaaaaaaaaaaa" {
		t.Errorf("the record is %s", data)
	}
	respelled := bytes.ReplaceAll(data, []byte("é"), []byte(`\u00e9`))
	read, report := kernel.VerifyRecord(respelled, kernel.Trust{})
	if !report.OK() || report.Signer.Key == "" || read.Header != record.Header || read.Details.Map()["reason"] != "Not needed: é <\"" {
		t.Errorf("read back %+v, %v", read, report.Err())
	}
	if got := code(kernel.Inspect(data)); got != kernel.UnknownKind {
		t.Errorf("as an entry, a record gives %q", got)
	}
	proposal, _ := propose(t, proposalDraft())
	if got := code(kernel.InspectRecord(must(proposal.Encode()))); got != kernel.UnknownKind {
		t.Errorf("as a record, a proposal gives %q", got)
	}
}

func TestAChangedRecordIsRefused(t *testing.T) {
	data := string(must(must(withdrawal(map[string]string{"reason": "Late"})).Encode()))
	for _, c := range []struct{ old, new, want string }{
		{"Late", "Early", kernel.DigestMismatch},
		{"withdrawal", "landing", kernel.DigestMismatch},
		{`"Late"`, "null", kernel.BadField},
		{`"withdrawal"`, `""`, kernel.BadField},
		{digestA, "ldg-aaaaaaaaaaaaaaaa", kernel.BadField},
		{`"type"`, `"to": "app", "type"`, kernel.UnknownField},
		{`"details"`, `"findings"`, kernel.MissingField},
	} {
		if got := code(kernel.InspectRecord([]byte(strings.Replace(data, c.old, c.new, 1)))); got != c.want {
			t.Errorf("%s for %s gives %q, want %s", c.new, c.old, got, c.want)
		}
	}
}

func TestARecordsDetailsAreBoundedAndScreened(t *testing.T) {
	for want, reason := range map[string]string{
		kernel.BadField: strings.Repeat("long ", 4000), secret.Detected: "postgres://app:" + "x7Kq2mZp9vRt4@db/app", fault.InvalidArgument: "\xff",
	} {
		if _, err := withdrawal(map[string]string{"reason": reason}); err == nil || fault.From(err).Code != want {
			t.Errorf("%.20q gives %v, want %s", reason, err, want)
		}
	}
}

func TestDetailsThatAreTooLongAreCalledSo(t *testing.T) {
	if _, err := withdrawal(map[string]string{"reason": strings.Repeat("long ", 4000)}); err == nil || !strings.Contains(err.Error(), "16384 bytes") {
		t.Errorf("the refusal is: %v", err)
	}
}

// FuzzRecord reads any bytes. What verifies has the digest that plain RFC 8785 gives, and is the same once it is written again.
func FuzzRecord(f *testing.F) {
	data := must(must(withdrawal(map[string]string{"reason": "Late: é <\"", "\U0001F600": "a", "\uFB33": "b"})).Encode())
	f.Add(data)
	f.Add(bytes.ReplaceAll(data, []byte("é"), []byte(`\u00e9`)))
	f.Add(bytes.Replace(data, []byte(`"reason"`), []byte(`"reason": "", "reason"`), 1))
	f.Add([]byte("```json\n" + string(data) + "```"))
	f.Fuzz(func(t *testing.T, data []byte) {
		record, report := kernel.VerifyRecord(data, kernel.Trust{})
		if (record != nil) != report.OK() || kernel.InspectRecord(data).OK() != report.OK() {
			t.Fatalf("the record is %+v, and the report %+v", record, report)
		}
		if record == nil {
			return
		}
		if kernel.Inspect(data).OK() {
			t.Error("it verifies as an entry too")
		}
		if want := plainDigest(record); record.Digest != want {
			t.Errorf("the digest is %s, want %s", record.Digest, want)
		}
		if claim, _ := kernel.Skim(data); claim != record.Header {
			t.Errorf("it claims %+v, and verifies as %+v", claim, record.Header)
		}
		if again := kernel.InspectRecord(must(record.Encode())); again != report {
			t.Errorf("written again it is %+v, want %+v", again, report)
		}
	})
}

// FuzzNewRecord seals any texts, which random bytes would never get past the digest.
func FuzzNewRecord(f *testing.F) {
	f.Add("withdrawal", "reason", "Late: é <\"\n", "tree")
	f.Add("signoff", "\U0001F600", "\u2028/\x00", "\uFB33")
	f.Add("", "", "\xff", "")
	f.Fuzz(func(t *testing.T, kind, name, text, otherName string) {
		details := map[string]string{otherName: "other", name: text}
		record, err := kernel.NewRecord(kernel.RecordDraft{Type: kernel.RecordType(kind), Proposal: digestA, Details: details}, alice, now)
		if err != nil {
			if fault.From(err).Code == fault.IO {
				t.Errorf("the refusal has no code: %v", err)
			}
			return
		}
		maps.DeleteFunc(details, func(_, text string) bool { return text == "" })
		if string(record.Type) != kind || !maps.Equal(record.Details.Map(), details) || record.Digest != plainDigest(record) {
			t.Errorf("%q with %q is sealed as %+v", kind, details, record.Header)
		}
		changed := *record
		changed.Type += "s"
		if got := code(kernel.InspectRecord(must(changed.Encode()))); got != kernel.DigestMismatch {
			t.Errorf("with another type it gives %q", got)
		}
	})
}

// plainDigest computes a record's digest with none of the kernel's shortcuts.
func plainDigest(r *kernel.Entry) string {
	sealed := jsontext.Value(must(json.Marshal(map[string]any{
		"kind": r.Kind, "schemaVersion": 1, "from": r.From, "createdAt": r.CreatedAt, "type": r.Type, "proposal": r.Proposal, "details": r.Details.Map(),
	})))
	if err := sealed.Canonicalize(); err != nil {
		panic(err)
	}
	return digest.Of(string(sealed))
}
