package kernel_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"ledger-mcp/internal/dev/foreign"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
)

var (
	commitA, commitB          = strings.Repeat("a1", 20), strings.Repeat("b2", 32)
	digestA, digestB, digestC = "sha256:" + strings.Repeat("a", 64), "sha256:" + strings.Repeat("b", 64), "sha256:" + strings.Repeat("c", 64)

	expand = strings.NewReplacer("C1", commitA, "C2", commitB, "D1", digestA, "D2", digestB, "D3", digestC).Replace
)

// rationales are as another program might seal them. Without trailers, the prose is the whole text.
var rationales = []struct{ text, prose, base, revises, dependsOn string }{
	{"Why\n\nBase: C1\nRevises: D1\nDepends-On: D3\nDepends-On: D2", "Why", "C1", "D1", "D3 D2"},
	{"Why\n\nBase: C2\n", "Why", "C2", "", ""},
	{"Why\r\n\r\nBase: C1\r\nRevises: D1\r\n", "Why", "C1", "D1", ""},
	{"Why\n\nBase:\tC1 ", "Why", "C1", "", ""},
	{"Revises: D1", "", "", "D1", ""},
	{"Why\n\nSigned-off-by: A\nBase: C1\nFuture-Key: x", "Why\n\nSigned-off-by: A\nFuture-Key: x", "C1", "", ""},
	{"Why\n\nBase: C1\nBase: C1\nDepends-On: D1\nDepends-On: D2\nDepends-On: D1", "Why", "C1", "", "D1 D2"},
	{"Why\n\nBase: C1\nBase: C2\nRevises: D1", "Why\n\nBase: C1\nBase: C2", "", "D1", ""},
	{"Why\n\nBase: main\nRevises:\nDepends-On: #12\nDepends-On: D1", "Why\n\nBase: main\nRevises:\nDepends-On: #12", "", "", "D1"},
	{text: ""},
	{text: "Why\n\n"},
	{text: "Why\nBase: C1"},
	{text: "Why\n\nBase: C1\nis where it broke"},
	{text: "Why\n\nBase: C1\n\nMore"},
	{text: "Why\n\n Base: C1"},
	{text: "Why\n\nbase: C1"},
	{text: "Why\n\nBase: C1 or so"},
	{text: "Why\n\nBase: a1a1a1a"},
	{text: "Why\n\nBase: " + strings.ToUpper(commitA)},
	{text: "Why\n\nRevises: ldg-aaaaaaaaaaaaaaaa"},
	{text: "Why\n\nRevises: D1\nRevises: D2"},
	{text: `Why\n\nBase: C1`},
	{text: "Why\\n\nBase: C1"},
	{"Why\\\n\nBase: C1", "Why\\", "C1", "", ""},
}

func foreignProposal(rationale string) []byte {
	return must(must(foreign.Seal(kernel.Entry{Header: kernel.Header{Kind: kernel.Proposal}, Rationale: rationale})).Encode())
}

func TestTrailersOfEntriesFromElsewhere(t *testing.T) {
	for _, c := range rationales {
		want := kernel.Trailers{Base: expand(c.base), Revises: expand(c.revises), DependsOn: kernel.Digests(expand(c.dependsOn))}
		if want == (kernel.Trailers{}) {
			c.prose = c.text
		}
		data := foreignProposal(expand(c.text))
		entry, r := kernel.Verify(data, kernel.Trust{})
		if !r.OK() || entry.Trailers != want || entry.Prose() != expand(c.prose) || entry.Rationale != expand(c.text) {
			t.Errorf("%q gives %+v, %v", c.text, entry, r.Err())
		}
		// The same digest must mean the same trailers, however the JSON spells them.
		data = []byte(strings.NewReplacer("Base:", `\u0042ase\u003a`, `\nRevises:`, `\u000aRevises\u003a`).Replace(string(data)))
		if got := kernel.Inspect(data); got != r {
			t.Errorf("%q, escaped, gives %+v", c.text, got)
		}
	}
}

func TestTrailersAreWrittenInAParagraphOfTheirOwn(t *testing.T) {
	draft := proposalDraft()
	draft.Rationale = "Why\n\nSigned-off-by: A"
	draft.Base, draft.Revises, draft.DependsOn = commitA, digestA, []string{digestC, digestB, digestC}
	entry, _ := propose(t, draft)
	if want := expand("Why\n\nSigned-off-by: A\n\nBase: C1\nRevises: D1\nDepends-On: D3\nDepends-On: D2"); entry.Rationale != want {
		t.Errorf("the rationale is %q", entry.Rationale)
	}
	if got := entry.DependsOn.List(); !slices.Equal(got, []string{digestC, digestB}) {
		t.Errorf("it depends on %q", got)
	}
}

func TestMalformedTrailersAreNotWritten(t *testing.T) {
	for _, c := range []struct {
		field string
		draft kernel.ProposalDraft
	}{
		{"base", kernel.ProposalDraft{Base: "main"}},
		{"base", kernel.ProposalDraft{Base: commitA + "\nRevises: " + digestA}},
		{"revises", kernel.ProposalDraft{Revises: "ldg-aaaaaaaaaaaaaaaa"}},
		{"depends_on", kernel.ProposalDraft{DependsOn: []string{digestA, ""}}},
	} {
		c.draft.To, c.draft.Title, c.draft.Rationale = "app", "Retry", "Why"
		if _, _, err := kernel.NewProposal(c.draft, alice, now); !fault.Is(err, fault.InvalidArgument) || !strings.HasPrefix(err.Error(), c.field+":") {
			t.Errorf("%+v: %v", c.draft, err)
		}
	}
}

func TestSealWritesTheHeadersTrailersAndNoOthers(t *testing.T) {
	draft := kernel.Entry{Header: kernel.Header{Kind: kernel.Proposal, From: "lib", To: "app", Title: "Retry"}, Rationale: expand("Why\n\nRevises: D1")}
	for _, draft.Base = range []string{"", commitA} {
		sealed := must(kernel.Seal(draft, now, nil))
		if sealed.Trailers != draft.Trailers || sealed.Prose() != draft.Rationale {
			t.Errorf("sealed as %+v", sealed)
		}
		if again := must(kernel.Seal(*sealed, now, nil)); again.Digest != sealed.Digest {
			t.Errorf("sealed again, the rationale is %q", again.Rationale)
		}
	}
}

// Any text is read alike by Inspect and SplitRationale, and as prose it comes
// back byte for byte, with the given trailers and no others.
func FuzzTrailers(f *testing.F) {
	for _, c := range rationales {
		for _, end := range []string{"", "\r", "\n", "\n\n", "\r\n\r\n"} {
			f.Add(expand(c.text) + end)
		}
	}
	author := alice
	author.AllowSecrets = allowAll
	f.Fuzz(func(t *testing.T, text string) {
		_, trailers := kernel.SplitRationale(text)
		if !utf8.ValidString(text) || strings.TrimSpace(text) == "" {
			return
		}
		if r := kernel.Inspect(foreignProposal(text)); !r.OK() || r.Trailers != trailers {
			t.Errorf("Inspect gives %+v, and SplitRationale %+v", r, trailers)
		}
		for _, want := range []kernel.Trailers{{}, {Base: commitB}, trailers} {
			entry, _, err := kernel.NewProposal(kernel.ProposalDraft{
				To: "app", Title: "Retry", Rationale: text, Base: want.Base, Revises: want.Revises, DependsOn: want.DependsOn.List(),
			}, author, now)
			if err != nil || entry.Trailers != want || entry.Prose() != text {
				t.Errorf("with %+v: %+v, %v", want, entry, err)
			}
		}
	})
}
