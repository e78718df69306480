// These examples were published with the first release, and programs were
// written from them. They must compile and pass unedited.

package kernel_test

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"log"
	"time"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/kernel"
)

func ExampleVerify() {
	pasted := []byte(`{
	  "kind": "review", "schemaVersion": 1, "from": "app", "to": "lib",
	  "target": "ldg-36456dfb18aedbdd", "verdict": "APPROVED",
	  "findings": ["tests pass", "small change"],
	  "createdAt": "2027-01-02T09:33:35.641Z", "id": "ldg-2aaecb136354803c",
	  "digest": "sha256:2aaecb136354803cfacf4c7be69c70df428140237fede9bd07901085af259656"
	}`)
	entry, report := kernel.Verify(pasted, kernel.Trust{})
	fmt.Println(report.OK(), report.Signer.Status, entry.Verdict)

	entry, report = kernel.Verify(bytes.Replace(pasted, []byte("APPROVED"), []byte("REJECTED"), 1), kernel.Trust{})
	fmt.Println(report.OK(), report.Failure.Code, entry == nil)
	// Output:
	// true unsigned APPROVED
	// false ledger-digest-mismatch true
}

// The author seals and signs. The reader lists her key and accepts no other.
func ExampleSeal() {
	now := time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC)
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		log.Fatal(err)
	}
	key, err := ssh.NewSignerFromKey(private)
	if err != nil {
		log.Fatal(err)
	}
	draft := kernel.Entry{
		Header:    kernel.Header{Kind: kernel.Proposal, From: "alice/lib/codex", To: "app", Title: "Retry three times"},
		Rationale: "The network drops requests",
	}
	sealed, err := kernel.Seal(draft, now, key)
	if err != nil {
		log.Fatal(err)
	}
	file, err := sealed.Encode()
	if err != nil {
		log.Fatal(err)
	}

	allowedSigners := append([]byte("alice/* "), ssh.MarshalAuthorizedKey(key.PublicKey())...)
	grants, err := kernel.ParseSigners(allowedSigners, now)
	if err != nil {
		log.Fatal(err)
	}
	entry, report := kernel.Verify(file, kernel.Trust{Grants: grants, Require: true})
	fmt.Println(entry.Title, "-", report.Signer.Status)
	// Output: Retry three times - trusted
}

func ExampleResolve() {
	var reports []*kernel.Report
	add := func(h kernel.Header) string {
		sealed, err := kernel.Seal(kernel.Entry{Header: h}, time.Unix(0, 0), nil)
		if err != nil {
			log.Fatal(err)
		}
		file, err := sealed.Encode()
		if err != nil {
			log.Fatal(err)
		}
		_, report := kernel.Verify(file, kernel.Trust{})
		reports = append(reports, &report)
		return sealed.ID
	}
	id := add(kernel.Header{Kind: kernel.Proposal, From: "lib", To: "app", Title: "Retry three times"})
	add(kernel.Header{Kind: kernel.Review, From: "lib", To: "lib", Target: id, Verdict: kernel.Approve})
	add(kernel.Header{Kind: kernel.Review, From: "app", To: "lib", Target: id, Verdict: kernel.Reject})

	standing, _ := kernel.Resolve(reports, kernel.Trust{}).Find(id)
	fmt.Println(standing.Resolution, len(standing.Reviews), standing.Ignored[0].Reason)
	// Output: rejected 1 self-approval
}
