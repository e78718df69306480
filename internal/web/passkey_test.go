package web_test

import (
	"encoding/base64"
	"net"
	"testing"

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

func listSigner(p *rig.Project, line string) {
	p.Write(policy.SignersFile, p.Read(policy.SignersFile)+line+"\n")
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
	p.Run("log").Want(0, "signoff of "+kernel.IDOf(digest))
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
	b.addAuthenticator()
	b.click(".passkeys .passkey-button")
	b.sees(".signer-line", `alice/* namespaces="ledger-mcp-signoff" sk-ecdsa-sha2-nistp256@openssh.com `)
	b.shoot("passkey-enrolled")
	listSigner(p, b.eval("$('.signer-line').textContent"))
	b.do(chromedp.Reload())
	b.sees(".passkeys", "Listed", "passkey of 20")
}
