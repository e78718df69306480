package kernel_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
)

func public(name string) string { return string(ssh.MarshalAuthorizedKey(keyOf(name).PublicKey())) }

var signers = "# the team\r\n\n" +
	"alice/*,!alice/*/bot " + public("laptop") +
	"alice/*\t" + public("desktop") +
	`"Bob B?" namespaces="git,ledger-*",valid-after="20270101Z" ` + public("bob") +
	`carol valid-before="202701020859" ` + public("carol") +
	`dave namespaces="git" ` + public("dave")

func TestWhoIsTrusted(t *testing.T) {
	trust := kernel.Trust{Grants: must(kernel.ParseSigners([]byte(signers), now)), Own: []string{ssh.FingerprintSHA256(keyOf("own").PublicKey())}}
	strict := trust
	strict.Require = true
	for _, c := range []struct{ from, key, want string }{
		{"alice/lib/codex", "laptop", kernel.Trusted},
		{"alice/lib/codex", "desktop", kernel.Trusted},
		{"alice/lib/bot", "laptop", kernel.UntrustedSigner},
		{"alice/lib/codex", "bob", kernel.UntrustedSigner},
		{"alice/lib/codex", "own", kernel.UntrustedSigner},
		{"alice/lib/codex", "", kernel.UntrustedSigner},
		{"Bob B.", "bob", kernel.Trusted},
		{"carol", "carol", kernel.UntrustedSigner},
		{"dave", "dave", kernel.Unknown},
		{"erin", "own", kernel.Trusted},
		{"erin", "laptop", kernel.Unknown},
		{"erin", "", kernel.Unsigned},
	} {
		var key ssh.Signer
		if c.key != "" {
			key = keyOf(c.key)
		}
		data := seal(kernel.Header{Kind: kernel.Proposal, From: c.from}, key)
		_, r := kernel.Verify(data, trust)
		got := code(r)
		if r.OK() {
			got = r.Signer.Status
		}
		if got != c.want {
			t.Errorf("%s signed by %q: got %s, want %s", c.from, c.key, got, c.want)
		}
		if _, r := kernel.Verify(data, strict); r.OK() != (c.want == kernel.Trusted) {
			t.Errorf("%s signed by %q, trust required: ok is %v", c.from, c.key, r.OK())
		}
	}
}

func TestARetiredKeyVouchesForWhatWasHeldByThen(t *testing.T) {
	file := `carol valid-before="20261231Z" ` + public("carol") + `dave valid-after="20990101Z",valid-before="20261231Z" ` + public("dave")
	limit := time.Date(2026, 12, 31, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		author     string
		since      time.Time
		held, want bool
	}{
		"held in time":      {"carol", limit, true, true},
		"held too late":     {"carol", limit.Add(time.Second), true, false},
		"not held":          {"carol", time.Time{}, false, false},
		"a key never valid": {"dave", limit, true, false},
	} {
		trust := kernel.Trust{Grants: must(kernel.ParseSigners([]byte(file), now))}
		trust.HeldSince = func(kernel.Report) (time.Time, bool) { return c.since, c.held }
		entry, r := kernel.Verify(seal(kernel.Header{Kind: kernel.Proposal, From: c.author}, keyOf(c.author)), trust)
		if r.OK() != c.want || c.want && (r.Signer.Status != kernel.Trusted || entry.PublicKey()+"\n" != public(c.author)) {
			t.Errorf("%s: %+v", name, r)
		}
	}
}

func TestABadSignersLineIsNamed(t *testing.T) {
	for _, line := range []string{"alice", public("a"), `"alice ` + public("a"), "a cert-authority " + public("a"), `a valid-after="soon" ` + public("a")} {
		_, err := kernel.ParseSigners([]byte("#\n"+line), now)
		if !fault.Is(err, kernel.BadSigners) || !strings.HasPrefix(err.Error(), "line 2") {
			t.Errorf("%q: %v", line, err)
		}
	}
}

func FuzzParseSigners(f *testing.F) {
	f.Add(signers)
	f.Fuzz(func(t *testing.T, file string) {
		grants, _ := kernel.ParseSigners([]byte(file), now)
		if slices.ContainsFunc(grants, func(g kernel.Grant) bool { return g.Key == "" || len(g.Names) == 0 }) {
			t.Errorf("a grant without a key or a name: %+v", grants)
		}
	})
}

func TestResolution(t *testing.T) {
	proposal := seal(kernel.Header{Kind: kernel.Proposal, From: "lib"}, nil)
	target := kernel.Inspect(proposal)
	other := target.Digest[:len(target.Digest)-48] + strings.Repeat("0", 48)
	review := func(from string, verdict kernel.Verdict, targetDigest string) []byte {
		return seal(kernel.Header{Kind: kernel.Review, From: from, Target: target.ID, Verdict: verdict, TargetDigest: targetDigest}, keyOf(from))
	}
	yes, no := review("app", kernel.Approve, target.Digest), review("qa", kernel.Reject, "")
	team := kernel.Trust{Grants: must(kernel.ParseSigners([]byte("app "+public("app")), now))}
	for name, c := range map[string]struct {
		trust   kernel.Trust
		files   [][]byte
		want    kernel.Outcome
		ignored string
		counted int
	}{
		"no review":         {want: kernel.Pending},
		"copies":            {files: [][]byte{yes, proposal, yes}, want: kernel.Approved, counted: 1},
		"disagreement":      {files: [][]byte{yes, no, review("ci", kernel.Approve, "")}, want: kernel.Contested, counted: 3},
		"tampered":          {files: [][]byte{[]byte(strings.Replace(string(no), "REJECTED", "APPROVED", 1))}, want: kernel.Pending},
		"own approval":      {files: [][]byte{review("lib", kernel.Approve, "")}, want: kernel.Pending, ignored: kernel.SelfApproval},
		"own rejection":     {files: [][]byte{review("lib", kernel.Reject, "")}, want: kernel.Rejected, counted: 1},
		"another proposal":  {files: [][]byte{review("app", kernel.Approve, other)}, want: kernel.Pending, ignored: kernel.OtherProposal},
		"signed again":      {files: [][]byte{no, review("qa", kernel.Reject, other)}, want: kernel.Rejected, counted: 1},
		"trusted approval":  {trust: team, files: [][]byte{yes}, want: kernel.Approved, counted: 1},
		"stranger approves": {trust: team, files: [][]byte{review("qa", kernel.Approve, "")}, want: kernel.Pending, ignored: kernel.UntrustedApproval},
		"stranger rejects":  {trust: team, files: [][]byte{no}, want: kernel.Rejected, counted: 1},
	} {
		reports := []*kernel.Report{new(target)}
		for _, data := range c.files {
			reports = append(reports, new(c.trust.Judge(kernel.Inspect(data))))
		}
		all := kernel.Resolve(reports, c.trust)
		got, _ := all.Find(target.ID)
		ignored := ""
		if len(got.Ignored) > 0 {
			ignored = got.Ignored[0].Reason
		}
		tally := map[kernel.Outcome]int{kernel.Pending: all.Pending, kernel.Approved: all.Approved, kernel.Rejected: all.Rejected, kernel.Contested: all.Contested}
		if got.Resolution != c.want || ignored != c.ignored || len(got.Reviews) != c.counted || got.TrustedApproval != (name == "trusted approval") || tally[c.want] != 1 {
			t.Errorf("%s: %+v", name, all)
		}
	}
}
