package audit_test

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/dev/softkey"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/policy"
)

// keyring is an ssh-agent that can hold security keys.
type keyring struct {
	agent.Agent
	keys []ssh.Signer
}

func (k keyring) List() (list []*agent.Key, _ error) {
	for _, key := range k.keys {
		list = append(list, &agent.Key{Format: key.PublicKey().Type(), Blob: key.PublicKey().Marshal()})
	}
	return list, nil
}

func (k keyring) Sign(public ssh.PublicKey, data []byte) (*ssh.Signature, error) {
	for _, key := range k.keys {
		if string(key.PublicKey().Marshal()) == string(public.Marshal()) {
			return key.Sign(nil, data)
		}
	}
	return nil, errors.New("no such key")
}

// useAgent serves keys on a scratch socket, to the commands that follow.
func (r *repo) useAgent(keys ...ssh.Signer) {
	dir := rig.Value(os.MkdirTemp("", "agent")) // a socket's path must be short
	listener := rig.Value(net.Listen("unix", filepath.Join(dir, "socket")))
	r.T.Cleanup(func() { rig.Must(r.T, listener.Close(), os.RemoveAll(dir)) })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = agent.ServeAgent(keyring{keys: keys}, conn)
			_ = conn.Close()
		}
	}()
	r.Env = []string{"SSH_AUTH_SOCK=" + listener.Addr().String()}
}

// policyChange lands a change that needs a signoff, and puts its proposal in the store.
func (r *repo) policyChange() *kernel.Entry {
	r.Write(policy.File, rules+"# a comment\n")
	p := r.land(r.propose())
	r.Pipe(string(rig.Value(p.Encode())), "import").Want(0)
	return p
}

func TestSignoff(t *testing.T) {
	r := newRepo(t, signoffLine)
	p := r.policyChange()
	r.audit("no signoff")
	r.useAgent(agentOf("alice").Key, softkey.Key{Name: "not listed"}, token)
	out := r.Run("signoff", p.ID, "--json").Want(0, "+# a comment", p.Digest, "Touch the key").JSON().Want("from", "alice/project/human")
	r.audit("passed").Want("commits.0.proposals.0.signoffs.0.id", out.Get("id"), "unpublished", "1")

	record, report := kernel.VerifyRecord(rig.Value(os.ReadFile(out.Get("file"))), kernel.Trust{})
	rig.Must(t, report.Err())
	r.Write("signature", record.Signature)
	verify := r.Program(rig.Need(t, "ssh-keygen"), "-Y", "verify", "-f", policy.SignersFile, "-I", record.From, "-n", kernel.SignoffNamespace, "-s", "signature")
	verify.Stdin = strings.NewReader(record.Digest + "\n")
	if said, err := verify.CombinedOutput(); err != nil {
		t.Errorf("ssh-keygen: %v: %s", err, said)
	}
}

func TestASignoffIsNewsForTheAuthorUntilItIsShown(t *testing.T) {
	r := newRepo(t, signoffLine)
	r.useAgent(token)
	r.Env = append(r.Env, "LEDGER_MCP_TRUST_PROJECT=1")
	r.Write(policy.File, rules+"# a comment\n")
	const author = "--from=erin/app/codex"
	id := r.Run("propose", author, "--to", "any", "--title", "Comment", "--rationale", "Why not").Want(0).JSON().Get("id")
	signoff := r.Run("signoff", id, "--json").Want(0).JSON().Get("id")
	r.Pipe(`{"hook_event_name": "Stop", "session_id": "one"}`, "hook", "codex", author).Want(0, "1 verdict (call ledger_show for "+id)
	r.Run("call", "status", author).JSON().Want("waiting.reviews", "1")
	r.Run("call", "ledger_show", `{"id": "`+id+`", "wait": 100}`, author).JSON().Want("signoffs.0", signoff)
	r.Run("call", "status", author).JSON().WantNo("waiting")
}

func TestSignoffAtATerminal(t *testing.T) {
	r := newRepo(t, keyLine(`erin/* namespaces="ledger-mcp-signoff"`, token))
	p := r.policyChange()
	r.useAgent(token)
	for _, c := range []struct{ answer, says, status string }{{"", "nothing was signed", "no signoff"}, {"y", "signed off by erin/human", "passed"}} {
		term := r.Terminal("signoff", p.ID)
		rig.Contains(t, term.Type("[y/N]: ", c.answer), "+# a comment")
		term.Expect(c.says)
		term.Wait()
		r.audit(c.status)
	}
}

func TestSignoffRefusals(t *testing.T) {
	r := newRepo(t, signoffLine, keyLine(`alice/* namespaces="ledger-mcp-signoff"`, agentOf("alice").Key))
	p := r.policyChange()
	signoff := func(args ...string) rig.JSON {
		return r.Run(append([]string{"signoff", p.ID, "--json"}, args...)...).Want(1).JSON()
	}
	signoff().Refused("signoff-no-key", "ssh-agent cannot be reached")
	r.useAgent(agentOf("alice").Key)
	signoff().Refused("signoff-no-key")
	r.useAgent(softkey.Key{Name: token.Name, Untouched: true})
	signoff().Refused("signoff-not-signed", "present")
	r.useAgent(token)
	signoff("--from", "bob/app/human").Refused("signoff-no-key", "bob/app/human")
	r.audit("no signoff")
}
