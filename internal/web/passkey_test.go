package web_test

import (
	"encoding/base64"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/dev/softkey"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/policy"
	"ledger-mcp/tools/audit"
)

// signoffProject returns a project whose policy asks for a signoff of every change.
func signoffProject(t *testing.T) *rig.Project {
	p := rig.New(t)
	p.Write(policy.File, "[[rule]]\npaths = [\"**\"]\nsignoff = true\n")
	p.Write(policy.SignersFile, "alice/* "+p.Run("key").Stdout)
	p.Commit()
	return p
}

// listSigner commits a line of allowed_signers, which must not look like a secret to whoever proposes it.
func listSigner(p *rig.Project, line string) {
	p.Write(policy.SignersFile, p.Read(policy.SignersFile)+line+"\n")
	p.Run("propose", "--to", "any", "--title", "List a passkey", "--rationale", "Mine.", "--git-diff", "worktree", "--dry-run").Want(0)
	p.Commit()
}

// proposeReadme proposes a new text for the README, and leaves the work tree clean.
func proposeReadme(p *rig.Project, text string) rig.JSON {
	p.Write("README.md", text+"\n")
	proposal := p.Run("propose", "--agent", "codex", "--to", "any", "--title", text, "--rationale", "Clearer.", "--git-diff", "worktree").Want(0).JSON()
	p.Git("checkout", "README.md")
	return proposal
}

func TestPasskeyRoutes(t *testing.T) {
	t.Parallel()
	p, phone := signoffProject(t), softkey.Passkey{Name: "phone"}
	in := startInbox(t, p)
	project, origin := in.get("/model").Get("projects.0.id"), "http://localhost:"+in.port
	act := func(name string, status int, body []byte) rig.JSON {
		t.Helper()
		return in.call(status, "POST", "/act/"+project+"/"+name, string(body), nil)
	}
	answer := func(challenge, origin string) audit.Answer {
		return audit.Answer{Assertion: phone.Assert(rig.Value(base64.StdEncoding.DecodeString(challenge)), origin)}
	}
	trial := in.get("/view/" + project + "/passkeys").Get("trial")
	enrol := func(status int, origin string) rig.JSON {
		return act("enrol-passkey", status, verb.Marshal(audit.EnrolArgs{Answer: answer(trial, origin), PublicKey: phone.PublicKey()}))
	}
	enrol(503, "http://localhost:1").Refused(audit.NotSigned, "another page")

	digest, other := proposeReadme(p, "One").Get("digest"), proposeReadme(p, "Two").Get("digest")
	act("begin-signoff", 503, verb.Marshal(digest)).Refused(audit.NoSignoffKey)
	listSigner(p, enrol(200, origin).Get("line"))
	act("begin-signoff", 404, verb.Marshal(digest[:len(digest)-8]+"00000000"))
	begun := act("begin-signoff", 200, verb.Marshal(digest))
	finish := func(status int, digest, origin string) rig.JSON {
		args := audit.FinishArgs{Answer: answer(begun.Get("challenge"), origin), Digest: digest}
		rig.Must(t, args.At.UnmarshalText([]byte(begun.Get("at"))))
		return act("finish-signoff", status, verb.Marshal(args))
	}
	finish(503, digest, "http://localhost:1").Refused(audit.NotSigned, "another page")
	finish(503, other, origin).Refused(audit.NotSigned, "something else")
	finish(200, digest, origin).Want("from", "alice/project/human", "proposal", kernel.IDOf(digest))
	p.Run("log", "--actor", "human").Want(0, "signoff of "+kernel.IDOf(digest))
}

func TestAPortIsTakenIfLocalhostCouldMeanAnotherProgram(t *testing.T) {
	t.Parallel()
	other, err := net.Listen("tcp6", "[::1]:0")
	if err != nil {
		t.Skip("without IPv6, localhost has one address")
	}
	defer other.Close()
	_, port, _ := net.SplitHostPort(other.Addr().String())
	rig.New(t).Run("ui", "--port", port).Want(1, "port-in-use")
}

func TestAPersonIsGivenTheAddressThatAllowsPasskeys(t *testing.T) {
	t.Parallel()
	rig.New(t).Terminal("ui", "--port", "0").Expect("http://localhost:")
}

// addAuthenticator gives the tab a device that keeps passkeys. The function that it returns sets whether that recognises its owner.
func (b *browser) addAuthenticator() (recognise func(bool)) {
	rig.Value(chromedp.Call(b.ctx, webauthn.Enable, webauthn.EnableParams{}))
	device := rig.Value(chromedp.Call(b.ctx, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{Options: &webauthn.VirtualAuthenticatorOptions{
		Protocol: webauthn.AuthenticatorProtocolCtap2, Transport: webauthn.AuthenticatorTransportInternal,
		HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
	}}))
	return func(owner bool) {
		rig.Value(chromedp.Call(b.ctx, webauthn.SetUserVerified, webauthn.SetUserVerifiedParams{AuthenticatorID: device.AuthenticatorID, IsUserVerified: owner}))
	}
}

func TestPasskeySignoffInABrowser(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	p := signoffProject(t)
	in := startInbox(t, p)
	b := browse(t, in.url+"#passkey")
	b.sees(".passkeys", "lists no passkey for alice/project/human", "Continue on localhost")
	b.shoot("passkey-elsewhere")
	rig.Value(chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS(".passkeys .passkey-button"))))
	b.sees(".passkeys .passkey-button", "Enrol a passkey")
	recognise := b.addAuthenticator()
	b.click(".passkeys .passkey-button")
	b.sees(".signer-line", `alice/* namespaces="ledger-mcp-signoff" sk-ecdsa-sha2-nistp256@openssh.com `)
	b.shoot("passkey-enrolled")
	listSigner(p, b.eval("$('.signer-line').textContent"))
	b.do(chromedp.Reload())
	b.sees(".passkeys", "Listed", "passkey of 20")
	start := p.Git("rev-parse", "HEAD")
	allow := p.Terminal("allow")
	allow.Type("[y/N]: ", "y")
	allow.Wait()

	id := proposeReadme(p, "Say what it is").Get("id")
	verdict := p.Serve("codex", "--agent", "codex").Go("ledger_show", rig.Args{"id": id, "wait": 100})
	b.eval("location.hash = '#proposals/" + id + "'")
	b.sees(".readiness", "signoff")
	b.click(".open-review")
	b.press("Reads well.")
	recognise(false)
	b.click(".signoff .decide")
	b.sees(".dialog .problem", "Nothing was signed")
	b.shoot("passkey-refused")
	recognise(true)
	b.click(".signoff .decide")
	verdict().Want("resolution", "approved", "reviews.0.from", "alice/project/human")
	p.Run("land", id, "--commit").Want(0)
	signoff := p.Run("audit", start+"..", "--json").Want(0).JSON().Want("commits.0.status", "passed").Get("commits.0.proposals.0.signoffs.0.id")
	b.sees(".activity", "Signed off", "a person's security key or passkey", "Reads well.")
	b.shoot("passkey-signed-off")
	holdsForNothingElse(p, filepath.Join(p.Store(), "records", signoff+".json"))
}

// holdsForNothingElse checks that OpenSSH accepts the signoff in a file, and that neither it nor the audit does so for another proposal.
func holdsForNothingElse(p *rig.Project, file string) {
	record, report := kernel.VerifyRecord(rig.Value(os.ReadFile(file)), kernel.Trust{})
	rig.Must(p.T, report.Err())
	other := proposeReadme(p, "Something else")
	draft := kernel.RecordDraft{Type: kernel.Signoff, Proposal: other.Get("digest")}
	moved := rig.Value(kernel.NewRecord(draft, kernel.Author{From: record.From, Key: softkey.Key{}}, rig.Value(time.Parse(time.RFC3339, record.CreatedAt))))
	moved.Signature = record.Signature

	p.In(p.Home).Write("signature", record.Signature)
	for digest, holds := range map[string]bool{record.Digest: true, moved.Digest: false} {
		verify := p.Program(rig.Need(p.T, "ssh-keygen"), "-Y", "verify", "-f", policy.SignersFile, "-I", record.From, "-n", kernel.SignoffNamespace, "-s", filepath.Join(p.Home, "signature"))
		verify.Stdin = strings.NewReader(digest + "\n")
		if said, err := verify.CombinedOutput(); (err == nil) != holds {
			p.T.Errorf("ssh-keygen: %v: %s", err, said)
		}
	}
	p.In(filepath.Dir(file)).Write(moved.ID+".json", string(rig.Value(moved.Encode())))
	p.Write("README.md", "Something else\n")
	p.Git("commit", "-qam", "Something else\n\nLedger-Proposal: "+other.Get("digest"))
	p.Run("audit", "HEAD^..").Want(1, "a person's signoff")
}
