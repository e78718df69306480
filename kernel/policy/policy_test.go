package policy_test

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/crypto/ssh"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/policy"
)

const example = `
target = "main"
mirror = "origin"
exempt = ["dana"]
[[check]]
name = "test"
setup = ["npm", "ci"]
run = ["npm", "test"]
env = ["CI"]
cache = ["node_modules/"]
[[rule]]
paths = ["migrations/**"]
approvals = 2
reviewers = ["bob/*"]
signoff = true
[[rule]]
paths = ["**/*.lock", "/docs/", ".ledger"]
approvals = 0
`

// publicKey returns a key's line. That of "token" is a security key's.
func publicKey(name string) ssh.PublicKey {
	seed := sha256.Sum256([]byte(name))
	raw := ed25519.NewKeyFromSeed(seed[:]).Public().(ed25519.PublicKey)
	wire := ssh.Marshal(struct{ Type, Key string }{ssh.KeyAlgoED25519, string(raw)})
	if name == "token" {
		wire = ssh.Marshal(struct{ Type, Key, Application string }{ssh.KeyAlgoSKED25519, string(raw), "ssh:"})
	}
	key, err := ssh.ParsePublicKey(wire)
	if err != nil {
		panic(err)
	}
	return key
}

func line(start, key string) string {
	return start + " " + string(ssh.MarshalAuthorizedKey(publicKey(key)))
}

var (
	team        = line("alice/*", "alice") + line("bob/*", "bob") + line("carol/*", "carol")
	withSignoff = team + line(`alice/* namespaces="ledger-mcp-signoff"`, "token") + line(`bob/* namespaces="ledger-mcp-signoff"`, "bob")
)

func parse(t *testing.T, signers string) *policy.Policy {
	t.Helper()
	p, err := policy.Parse([]byte("\ufeff"+strings.ReplaceAll(example, "\n", "\r\n")), []byte(signers), time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestDefaultsAreFilledIn(t *testing.T) {
	p := parse(t, withSignoff)
	check := p.Checks[0]
	if p.Approvals != 1 || check.Timeout.Duration != 10*time.Minute || check.Cache[0] != "node_modules" || check.Command() != `["npm","ci"] && ["npm","test"]` {
		t.Errorf("read %+v", p)
	}
	if len(p.Trust.Grants) != 3 || len(p.Trust.SignoffKeys) != 1 {
		t.Errorf("read the signers %+v", p.Trust)
	}
}

func TestAMistakeIsAnErrorThatSaysWhere(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"signoff =", "sign_off =", `line 15: there is no key "rule.sign_off"`},
		{"[[check]]", "[[checks]]", `line 5: there is no key "checks"`},
		{"approvals = 2", `approvals = "two"`, "line 13: "},
		{"approvals = 2", "approvals = -1", "rule 1: approvals is negative"},
		{`run = ["npm", "test"]`, "", "check 1: run is missing"},
		{`name = "test"`, "", "check 1: name is missing"},
		{`env = ["CI"]`, `timeout = "soon"`, "line 9: timeout is not a time"},
		{`"CI"`, `"CI=1"`, "check 1: env takes"},
		{"node_modules/", "../cache", "check 1: cache: "},
		{"migrations/**", "migrations/[", "rule 1: "},
		{`"origin"`, `"--upload-pack=x"`, "cannot start with a dash"},
		{"[[rule]]", "[[check]]\nname = 'test'\n[[rule]]", `two checks are named "test"`},
	} {
		_, err := policy.Parse([]byte(strings.Replace(example, c.old, c.new, 1)), nil, time.Time{})
		if !fault.Is(err, policy.Invalid) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gives %v, want %s", c.new, err, c.want)
		}
	}
	if _, err := policy.Parse(nil, []byte("alice"), time.Time{}); !fault.Is(err, kernel.BadSigners) {
		t.Errorf("a bad signer gives %v", err)
	}
}

func TestAChangeNeedsWhatItsStrictestFileDoes(t *testing.T) {
	for _, c := range []struct{ signers, files, want string }{
		{team, "main.go", "{1 [] false false}"},
		{team, "yarn.lock web/yarn.lock docs/a.md", "{0 [] false false}"},
		{team, "yarn.lock main.go", "{1 [] false false}"},
		{team, "web/x.lock/main_test.go", "{1 [] false false}"},
		{team, "Docs/main.go", "{1 [] false false}"},
		{team, "Migrations/1.sql", "{2 [[bob/*]] true false}"},
		{team, "migrations/db.lock", "{2 [[bob/*]] true false}"},
		{team, ".ledger/policy.toml", "{1 [] false true}"},
		{team, ".github/ISSUE_TEMPLATE.md", "{1 [] false false}"},
		{withSignoff, ".github/workflows/ci.yml", "{1 [] true true}"},
	} {
		if got := fmt.Sprint(parse(t, c.signers).Requires(strings.Fields(c.files))); got != c.want {
			t.Errorf("%s needs %s, want %s", c.files, got, c.want)
		}
	}
}

// signed returns a report by "USER/AGENT", with USER's key unless the name is followed by another.
func signed(n int, writer string, h kernel.Header) *kernel.Report {
	name, key, _ := strings.Cut(writer, " ")
	user, _, _ := strings.Cut(name, "/")
	h.From, h.CreatedAt, h.Digest = name, strconv.Itoa(n), digest.Of(strconv.Itoa(n))
	h.ID = kernel.IDOf(h.Digest)
	// Trusted is what another reader made of it.
	return &kernel.Report{Header: h, Signer: kernel.Signer{Status: kernel.Trusted, Key: ssh.FingerprintSHA256(publicKey(cmp.Or(key, user)))}}
}

func TestJudge(t *testing.T) {
	p := parse(t, withSignoff)
	proposal := signed(0, "alice/claude", kernel.Header{Kind: kernel.Proposal})
	record := func(what kernel.RecordType, details map[string]string) kernel.Header {
		encoded, _ := json.Marshal(details)
		return kernel.Header{Kind: kernel.Record, Type: what, Target: proposal.ID, Proposal: proposal.Digest, Details: kernel.Details(encoded)}
	}
	run := func(tree, command, status string) kernel.Header {
		return record(kernel.CheckRun, policy.Run{Name: "test", Tree: tree, Command: command, Status: status}.Draft("").Details)
	}
	command := p.Checks[0].Command()
	acts := map[string]kernel.Header{
		"approves":  {Kind: kernel.Review, Target: proposal.ID, TargetDigest: proposal.Digest, Verdict: kernel.Approve},
		"rejects":   {Kind: kernel.Review, Target: proposal.ID, Verdict: kernel.Reject},
		"revises":   {Kind: kernel.Proposal, Trailers: kernel.Trailers{Revises: proposal.Digest}},
		"withdraws": record(kernel.Withdrawal, nil), "signs off": record(kernel.Signoff, nil),
		"passes": run("t", command, "0"), "fails": run("t", command, "1"), "passes elsewhere": run("u", command, "0"), "runs true": run("t", `["true"]`, "0"),
	}
	const ready = "alice/codex:approves,alice/claude:passes"
	for _, c := range []struct{ file, story, want string }{
		{"a.go", ready, ""},
		{"a.go", "alice/claude:approves,eve/x:approves,bob/x eve:approves,eve/x:passes,bob/x:runs true", "approval check"},
		{"a.lock", "bob/x:passes elsewhere", ""},
		{"a.lock", "bob/x:passes elsewhere,bob/x:fails", "check"},
		{"a.lock", "bob/x:fails,bob/x:passes,bob/x:fails", ""},
		{"a.go", ready + ",eve/x:rejects,eve/x:revises", ""},
		{"a.go", ready + ",bob/x:rejects", "rejection"},
		{"a.go", ready + ",alice/claude:revises", "proposal"},
		{"a.go", ready + ",alice/claude:withdraws", "proposal"},
		{"migrations/1", ready + ",alice/cursor:approves", "approval reviewer signoff"},
		{"migrations/1", ready + ",carol/x:approves,bob/human:signs off,bob/human token:signs off", "reviewer signoff"},
		{"migrations/1", "bob/x:passes,alice/human:approves,alice/human token:signs off", "approval reviewer"},
		{"migrations/1", "bob/x:passes,bob/x:approves,alice/human token:signs off", ""},
	} {
		e := policy.Evidence{Proposal: *proposal, Files: []string{c.file}, Tree: "t", ChangeID: func(*kernel.Report) string { return "" }}
		for i, step := range strings.Split(c.story, ",") {
			writer, act, _ := strings.Cut(step, ":")
			e.Reports = append(e.Reports, signed(i+1, writer, acts[act]))
		}
		var kinds []string
		for _, need := range p.Judge(e).Needs {
			kinds = append(kinds, string(need.Kind))
		}
		if got := strings.Join(kinds, " "); got != c.want {
			t.Errorf("%s after %s needs %q, want %q", c.file, c.story, got, c.want)
		}
	}
	forged := p.Judge(policy.Evidence{Proposal: *signed(0, "alice/claude eve", proposal.Header)})
	if len(forged.Needs) != 1 || forged.Needs[0].Kind != policy.NeedProposal {
		t.Errorf("a proposal in another's name needs %v", forged.Needs)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(example, "migrations/1.sql")
	f.Fuzz(func(t *testing.T, text, file string) {
		p, err := policy.Parse([]byte(text), nil, time.Time{})
		if err != nil && !fault.Is(err, policy.Invalid) {
			t.Errorf("an error with no code: %v", err)
		}
		if err == nil && p.Requires([]string{file}).Approvals < 0 {
			t.Error("it needs fewer than no approvals")
		}
	})
}

// A landing must refuse a policy that an audit could not read.
func TestTheKeysOfExemptSignersAreReadWithThePolicy(t *testing.T) {
	signers := []byte(team + line(`dana cert-authority,namespaces="git"`, "dana"))
	if _, err := policy.Parse([]byte(`exempt = ["dana"]`), signers, time.Time{}); !fault.Is(err, kernel.BadSigners) {
		t.Errorf("with an exempt signer: %v", err)
	}
	if _, err := policy.Parse(nil, signers, time.Time{}); err != nil {
		t.Errorf("with none: %v", err)
	}
}
