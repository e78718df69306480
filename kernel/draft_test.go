package kernel_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/foreign"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/secret"
)

const (
	raiseLimit = "--- a/limit\n+++ b/limit\n@@ -1 +1 @@\n-1\n+3\n"
	cutOff     = "--- a/limit\n+++ b/limit\n@@ -1,3 +1,3 @@\n-1\n+3\n"
	miscounted = raiseLimit + "+4\n"

	// token is in two parts so that no scanner takes this file for a leak.
	token = "ghp_" + "Zq8Lm2Xv9Rt4Bn7Kc1Wd5Hy3Js6Pf0Ga2Ue4"

	// binaryToken is git's patch for a new file that holds token and a zero byte.
	binaryToken = "diff --git a/key.bin b/key.bin\nnew file mode 100644\n" +
		"index 0000000000000000000000000000000000000000..c08bb89e335861309eb4f4e74a502046acc2d7b0\n" +
		"GIT binary patch\nliteral 41\nwcmYe#D2R_LwD8F_iYT)TDlu`&Gxtt53{Nrjs5JH}HVa5Ia8EP}O*LTv03XH-*#H0l\n\nliteral 0\nHcmV?d00001\n\n"
)

var (
	alice = kernel.Author{From: "alice/lib", Key: keyOf("alice")}
	bob   = kernel.Author{From: "bob/app", Key: keyOf("bob")}
)

func allowAll([]secret.Field, []secret.Finding) error { return nil }

func proposalDraft() kernel.ProposalDraft {
	return kernel.ProposalDraft{To: "app", Title: "Retry", Rationale: "Why", Diff: raiseLimit}
}

func propose(t *testing.T, draft kernel.ProposalDraft) (*kernel.Entry, []string) {
	t.Helper()
	entry, notes, err := kernel.NewProposal(draft, alice, now)
	if err != nil {
		t.Fatal(err)
	}
	return entry, notes
}

func wantRefusal(t *testing.T, entry *kernel.Entry, err error, code, message string) {
	t.Helper()
	if entry != nil || !fault.Is(err, code) || !strings.Contains(err.Error(), message) || strings.Contains(err.Error(), token[:20]) {
		t.Errorf("got %v, %v; want %s with %q", entry, err, code, message)
	}
}

func TestNewProposalCompletesADraft(t *testing.T) {
	draft := kernel.ProposalDraft{To: " app\n", Title: "Retry", Rationale: "Why", Diff: miscounted, Files: []string{"./notes", "notes"}}
	entry, notes := propose(t, draft)
	if entry.From != alice.From || entry.To != "app" || !slices.Equal(entry.TargetFiles, []string{"notes", "limit"}) || draft.Files[0] != "./notes" {
		t.Errorf("%+v from %+v", entry, draft)
	}
	if err := patch.Check(entry.SuggestedDiff, entry.TargetFiles); err != nil || !slices.Equal(notes, []string{"Corrected hunk line counts in limit."}) {
		t.Errorf("%v, with the notes %q", err, notes)
	}
	if r := kernel.Inspect(must(entry.Encode())); !r.OK() || r.Signer.Key == "" || r.Header != entry.Header {
		t.Errorf("read back as %+v", r)
	}
	draft.Diff = ""
	if entry, notes := propose(t, draft); entry.SuggestedDiff != "" || notes != nil {
		t.Errorf("without a diff: %+v, %q", entry, notes)
	}
}

func TestNewProposalRefuses(t *testing.T) {
	type input struct {
		kernel.ProposalDraft
		kernel.Author
	}
	for _, c := range []struct {
		change        func(*input)
		code, message string
	}{
		{func(in *input) { in.To = " " }, fault.InvalidArgument, "to is blank"},
		{func(in *input) { in.Title = "" }, fault.InvalidArgument, "title is blank"},
		{func(in *input) { in.Rationale, in.Base = "\n", commitA }, fault.InvalidArgument, "rationale is blank"},
		{func(in *input) { in.From = "" }, fault.InvalidArgument, "from is blank"},
		{func(in *input) { in.Key = nil }, fault.InvalidArgument, "no key"},
		{func(in *input) { in.Diff = cutOff }, patch.Malformed, "cut off"},
		{func(in *input) { in.Title = "caf\xe9" }, kernel.BadField, "UTF-8"},
		{func(in *input) { in.To = token }, secret.Detected, "to, line 1"},
		{func(in *input) { in.Title = token }, secret.Detected, "title, line 1"},
		{func(in *input) { in.Rationale = "Use\n" + token }, secret.Detected, "rationale, line 2"},
		{func(in *input) { in.Files = []string{token} }, secret.Detected, "files, line 1"},
		{func(in *input) { in.Diff += "+" + token + "\n" }, secret.Detected, ", line 2"},
		{func(in *input) { in.Diff = binaryToken }, secret.Detected, "key.bin, line 1"},
		{func(in *input) { in.From, in.AllowSecrets = token, allowAll }, secret.Detected, "the author's label"},
	} {
		in := input{proposalDraft(), alice}
		c.change(&in)
		entry, _, err := kernel.NewProposal(in.ProposalDraft, in.Author, now)
		wantRefusal(t, entry, err, c.code, c.message)
	}
}

func TestAllowSecretsDecidesOnceAndOnlyOnFindings(t *testing.T) {
	var asked [][]secret.Finding
	var answer error
	author := alice
	author.AllowSecrets = func(_ []secret.Field, findings []secret.Finding) error {
		asked = append(asked, findings)
		return answer
	}
	draft := proposalDraft()
	if _, _, err := kernel.NewProposal(draft, author, now); err != nil || asked != nil {
		t.Fatalf("a clean draft: %v, after asking about %v", err, asked)
	}
	draft.Title, draft.Rationale = "caf\xe9", token
	if _, _, err := kernel.NewProposal(draft, author, now); err == nil || asked != nil {
		t.Fatalf("a draft that cannot be sealed: %v, after asking about %v", err, asked)
	}
	draft.Title = "Retry"
	entry, _, err := kernel.NewProposal(draft, author, now)
	if err != nil || len(asked) != 1 || !slices.Equal(asked[0], []secret.Finding{{Field: "rationale", Line: 1, Rule: "github-pat"}}) {
		t.Fatalf("allowed: %v, after asking about %v", err, asked)
	}
	wantRefusal(t, nil, entry.Screen(nil), secret.Detected, "rationale, line 1")
	answer = errors.New("no")
	if entry, _, err := kernel.NewProposal(draft, author, now); entry != nil || !errors.Is(err, answer) {
		t.Errorf("denied: %v, %v", entry, err)
	}
}

func TestScreenHidesASecretInAFilesName(t *testing.T) {
	findings := []secret.Finding{{Field: "diff", File: token, Line: 1, Rule: "github-pat"}}
	wantRefusal(t, nil, secret.Refusal(findings), secret.Detected, "[hidden], line 1")
}

func TestNewReview(t *testing.T) {
	proposal, _ := propose(t, proposalDraft())
	for name, c := range map[string]struct {
		draft                    kernel.ReviewDraft
		author                   kernel.Author
		target, digest, to, note string
	}{
		"of a proposal":     {kernel.ReviewDraft{Proposal: proposal, Verdict: " approved "}, bob, proposal.ID, proposal.Digest, alice.From, ""},
		"to someone else":   {kernel.ReviewDraft{Proposal: proposal, Target: proposal.ID, To: " qa ", Verdict: kernel.Reject}, bob, proposal.ID, proposal.Digest, "qa", ""},
		"own approval":      {kernel.ReviewDraft{Proposal: proposal, Verdict: kernel.Approve}, alice, proposal.ID, proposal.Digest, alice.From, "does not count"},
		"own rejection":     {kernel.ReviewDraft{Proposal: proposal, Verdict: kernel.Reject}, alice, proposal.ID, proposal.Digest, alice.From, ""},
		"of an id":          {kernel.ReviewDraft{Target: proposal.ID + "\n", To: "lib", Verdict: kernel.Reject}, bob, proposal.ID, "", "lib", "bound to its id"},
		"of a pull request": {kernel.ReviewDraft{Target: "lib#12", To: "lib", Verdict: kernel.Approve}, bob, "lib#12", "", "lib", ""},
	} {
		entry, notes, err := kernel.NewReview(c.draft, c.author, now)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		noted := strings.Join(notes, " ")
		if entry.Target != c.target || entry.TargetDigest != c.digest || entry.To != c.to || !strings.Contains(noted, c.note) || (noted == "") != (c.note == "") {
			t.Errorf("%s: %+v, with the notes %q", name, entry.Header, notes)
		}
	}
}

func TestNewReviewRefuses(t *testing.T) {
	proposal, _ := propose(t, proposalDraft())
	review := must(foreign.Seal(kernel.Entry{Header: kernel.Header{Kind: kernel.Review, Verdict: kernel.Reject}}))
	for _, c := range []struct {
		draft         kernel.ReviewDraft
		code, message string
	}{
		{kernel.ReviewDraft{Proposal: proposal}, fault.InvalidArgument, "neither approved nor rejected"},
		{kernel.ReviewDraft{Proposal: proposal, Verdict: token}, fault.InvalidArgument, "neither approved nor rejected"},
		{kernel.ReviewDraft{Verdict: kernel.Approve, Target: " "}, fault.InvalidArgument, "target is blank"},
		{kernel.ReviewDraft{Verdict: kernel.Approve, Target: proposal.ID}, fault.InvalidArgument, "to: missing"},
		{kernel.ReviewDraft{Verdict: kernel.Approve, Target: proposal.ID[:12], To: "lib"}, fault.InvalidArgument, "16 lower-case hex"},
		{kernel.ReviewDraft{Verdict: kernel.Approve, Target: strings.ToUpper(proposal.ID), To: "lib"}, fault.InvalidArgument, "16 lower-case hex"},
		{kernel.ReviewDraft{Verdict: kernel.Approve, Proposal: proposal, Target: review.ID}, fault.InvalidArgument, "not the id of the given proposal"},
		{kernel.ReviewDraft{Verdict: kernel.Approve, Proposal: &kernel.Entry{}}, fault.InvalidArgument, "not sealed"},
		{kernel.ReviewDraft{Verdict: kernel.Approve, Proposal: review}, kernel.NotAProposal, review.ID},
		{kernel.ReviewDraft{Verdict: kernel.Approve, Target: token, To: "lib"}, secret.Detected, "target, line 1"},
		{kernel.ReviewDraft{Verdict: kernel.Reject, Proposal: proposal, Findings: []string{"Leaks", token}}, secret.Detected, "findings, line 2"},
	} {
		entry, _, err := kernel.NewReview(c.draft, bob, now)
		wantRefusal(t, entry, err, c.code, c.message)
	}
}

func TestSealRefuses(t *testing.T) {
	asReview := func(e *kernel.Entry) { e.Kind, e.Target, e.Verdict = kernel.Review, "lib#12", kernel.Approve }
	for _, c := range []struct {
		change        func(*kernel.Entry)
		code, message string
	}{
		{func(e *kernel.Entry) { *e = kernel.Entry{} }, kernel.UnknownKind, "kind"},
		{func(e *kernel.Entry) { e.From = "" }, fault.InvalidArgument, "from is blank"},
		{func(e *kernel.Entry) { e.To = "\t" }, fault.InvalidArgument, "to is blank"},
		{func(e *kernel.Entry) { e.Title = " " }, fault.InvalidArgument, "title is blank"},
		{func(e *kernel.Entry) { e.Title = "caf\xe9" }, kernel.BadField, "UTF-8"},
		{func(e *kernel.Entry) { e.SuggestedDiff = cutOff }, patch.Malformed, "line 3"},
		{func(e *kernel.Entry) { e.SuggestedDiff = miscounted }, patch.Malformed, "line 3"},
		{func(e *kernel.Entry) { e.Base = "main" }, fault.InvalidArgument, "base:"},
		{func(e *kernel.Entry) { e.Rationale = token }, secret.Detected, "rationale"},
		{func(e *kernel.Entry) { asReview(e); e.Verdict = "maybe" }, kernel.BadVerdict, "maybe"},
		{func(e *kernel.Entry) { asReview(e); e.Target = "" }, fault.InvalidArgument, "target is blank"},
		{func(e *kernel.Entry) { asReview(e); e.TargetDigest = digestA }, fault.InvalidArgument, "there is no key"},
	} {
		draft := kernel.Entry{Header: kernel.Header{Kind: kernel.Proposal, From: "lib", To: "app", Title: "Retry"}}
		c.change(&draft)
		entry, err := kernel.Seal(draft, now, nil)
		wantRefusal(t, entry, err, c.code, c.message)
	}
}
