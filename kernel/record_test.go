package kernel_test

import (
	"bytes"
	"strings"
	"testing"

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
