package kernel_test

import (
	"crypto/ed25519"
	"fmt"
	"log"
	"time"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/secret"
)

// newAuthor makes up a key. A real program loads one with ssh.ParsePrivateKey.
func newAuthor(from string) kernel.Author {
	_, private, err := ed25519.GenerateKey(nil)
	check(err)
	key, err := ssh.NewSignerFromKey(private)
	check(err)
	return kernel.Author{From: from, Key: key}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Alice proposes a change, Bob verifies and approves it, and anyone who has
// both files can see where it stands.
func Example() {
	alice, bob := newAuthor("alice/lib"), newAuthor("bob/app")
	signers := fmt.Appendf(nil, "alice/* %sbob/* %s", ssh.MarshalAuthorizedKey(alice.Key.PublicKey()), ssh.MarshalAuthorizedKey(bob.Key.PublicKey()))
	grants, err := kernel.ParseSigners(signers, time.Now())
	check(err)
	trust := kernel.Trust{Grants: grants, Require: true}

	proposal, _, err := kernel.NewProposal(kernel.ProposalDraft{
		To: "bob/app", Title: "Retry three times", Rationale: "The network drops requests.",
		Diff: "--- a/limit\n+++ b/limit\n@@ -1 +1 @@\n-1\n+3\n",
	}, alice, time.Now())
	check(err)
	proposalFile, err := proposal.Encode()
	check(err)

	received, report := kernel.Verify(proposalFile, trust)
	check(report.Err())
	review, _, err := kernel.NewReview(kernel.ReviewDraft{Proposal: received, Verdict: kernel.Approve}, bob, time.Now())
	check(err)
	reviewFile, err := review.Encode()
	check(err)

	var reports []*kernel.Report
	for _, file := range [][]byte{proposalFile, reviewFile} {
		reports = append(reports, new(trust.Judge(kernel.Inspect(file))))
	}
	standing, _ := kernel.Resolve(reports, trust).Find(proposal.ID)
	fmt.Println(standing.Title, "is", standing.Resolution)
	// Output: Retry three times is approved
}

// The diff's hunk header miscounts its lines, as one written by a model often does.
func ExampleNewProposal() {
	proposal, notes, err := kernel.NewProposal(kernel.ProposalDraft{
		To: "app", Title: "Retry three times", Rationale: "The network drops requests.",
		Diff: "--- a/retry.conf\n+++ b/retry.conf\n@@ -1 +1 @@\n-limit 1\n+limit 3\n+pause 2s\n",
		Base: "5f1c0d9a7be24c3e8a6d41b09c7f2e35d8a4b6c1",
	}, newAuthor("lib"), time.Now())
	check(err)
	fmt.Println(proposal.TargetFiles, notes)
	fmt.Println(proposal.Rationale)
	// Output:
	// [retry.conf] [Corrected hunk line counts in retry.conf.]
	// The network drops requests.
	//
	// Base: 5f1c0d9a7be24c3e8a6d41b09c7f2e35d8a4b6c1
}

func ExampleNewReview() {
	proposal, _, err := kernel.NewProposal(kernel.ProposalDraft{To: "app", Title: "Retry forever", Rationale: "It may work."}, newAuthor("lib"), time.Now())
	check(err)
	review, _, err := kernel.NewReview(kernel.ReviewDraft{
		Proposal: proposal, Verdict: kernel.Reject, Findings: []string{"Set a limit."},
	}, newAuthor("app"), time.Now())
	check(err)
	fmt.Println(review.To, review.Verdict, review.TargetDigest == proposal.Digest)
	// Output: lib REJECTED true
}

// A draft with a secret is refused, unless the author's hook lets the finding pass.
func ExampleAuthor_allowSecrets() {
	draft := kernel.ProposalDraft{To: "app", Title: "Add a fixture", Rationale: "The tests set DB_PASSWORD=" + "k9Tq2vLx7m"}
	author := newAuthor("lib")
	_, _, err := kernel.NewProposal(draft, author, time.Now())
	fmt.Println(fault.Is(err, secret.Detected))

	author.AllowSecrets = func(_ []secret.Field, findings []secret.Finding) error {
		fmt.Println("a person looks at", findings[0].Place())
		return nil // or secret.Refusal(findings)
	}
	_, _, err = kernel.NewProposal(draft, author, time.Now())
	fmt.Println(err)
	// Output:
	// true
	// a person looks at rationale, line 1
	// <nil>
}
