package acceptance

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

// A caller is a client through which tools are called.
type caller interface {
	Call(tool string, args rig.Args) rig.JSON
}

// tour makes calls that must succeed, and notes their tools.
type tour struct {
	caller
	called []string
}

func (t *tour) ok(tool string, args rig.Args) rig.JSON {
	t.called = append(t.called, tool)
	return t.Call(tool, args).OK()
}

// covers fails unless the tour called every tool in a tools/list result.
func (t *tour) covers(list rig.JSON) {
	list.T.Helper()
	var listed []string
	for _, tool := range list.At("tools").Items() {
		listed = append(listed, tool.Get("name"))
	}
	slices.Sort(listed)
	if called := slices.Compact(slices.Sorted(slices.Values(t.called))); !slices.Equal(called, listed) {
		list.T.Fatalf("called %v\nof %v", called, listed)
	}
}

func listTools(s *rig.Server) rig.JSON {
	list, err := s.Request(s.T.Context(), "tools/list", probe.Object{})
	rig.Must(s.T, err)
	return rig.JSON{T: s.T, Raw: list}
}

func approving(client string) probe.Options {
	return probe.Options{Name: client, Form: rig.Answering(rig.Args{"decision": "go"})}
}

// defaults calls each default tool as the agent self. Its person decides elsewhere, so it needs no forms.
func (t *tour) defaults(p *rig.Project, self string) {
	peer := p.ServeWith(approving("gemini"))
	mirror := p.T.TempDir()
	p.Git("init", "-q", "--bare", mirror)
	p.Run("remote", "add", "team", mirror).Want(0)
	t.ok("status", rig.Args{}).Want("agent", self, "project.root", p.Dir)

	const diff = "--- /dev/null\n+++ b/retry.go\n@@ -0,0 +1 @@\n+const maxRetries = 3\n"
	proposal := peer.Call("ledger_propose", rig.Args{"to": "any", "title": "Bound retries", "rationale": "They loop", "diff": diff}).OK()
	id := rig.Args{"id": proposal.Get("id")}
	entry := rig.Value(os.ReadFile(proposal.Get("file")))
	t.ok("ledger_verify", rig.Args{"entry": jsontext.Value(entry)})
	t.ok("ledger_import", rig.Args{"text": string(entry)})
	rig.Contains(p.T, t.ok("ledger_show", id).String(), "maxRetries")
	checkout := t.ok("ledger_checkout", id).Get("path")
	rig.Contains(p.T, p.In(checkout).Read("retry.go"), "maxRetries")
	rig.Must(p.T, os.RemoveAll(filepath.Dir(checkout)))
	t.ok("ledger_apply", id).Want("diff", diff)
	t.ok("ledger_review", rig.Args{"target": id["id"], "verdict": "approved", "findings": []string{"Fine"}})
	t.ok("ledger_list", rig.Args{"limit": 5}).Want("resolution.approved", "1")
	t.ok("ledger_land", id)
	rig.Contains(p.T, p.Read("retry.go"), "maxRetries")
	mine := t.ok("ledger_propose", rig.Args{"to": "app", "title": "Take this", "rationale": "It helps", "diff": diff}).Get("id")
	t.ok("ledger_sync", rig.Args{}).Want("mirrors.0.sent.0", mine)
	t.ok("search", rig.Args{"query": "helps"}).Want("hits.0.id", mine)
	t.ok("ledger_withdraw", rig.Args{"id": mine}).Want("state", "withdrawn")

	question := t.ok("ask", rig.Args{"question": "Ship it?", "wait": 0}).Want("status", "pending").Get("id")
	p.Decide(question, "go")
	t.ok("answer", rig.Args{"id": question}).Want("status", "go")

	t.ok("handoff_send", share("gemini", 0)).Want("status", "pending_sender_approval")
	packet := peer.Call("handoff_send", share(self, 25)).Want("status", "delivered").Get("id")
	t.ok("handoff_inbox", rig.Args{}).Want("packets.0.id", packet)
	t.Call("handoff_open", rig.Args{"id": packet, "wait": 0})
	for _, open := range p.Run("status", "--json").JSON().At("questions").Items() {
		p.Decide(open.Get("id"), "go")
	}
	rig.Contains(p.T, t.ok("handoff_open", rig.Args{"id": packet}).Get("context"), finding)
	t.ok("handoff_close", rig.Args{"id": packet, "outcome": "archived"})

	p.Run("claim", "init").Want(0)
	claim := func(id string) []rig.Args {
		return []rig.Args{{"type": "claim", "actor": "chat", "payload": rig.Args{
			"id": id, "statement": "It stops.", "regime": "always", "level": "invariant", "hypotheses": []string{}, "dependencies": []string{},
		}}}
	}
	base := t.ok("packet_base", rig.Args{}).At("base").Raw
	t.ok("packet_ingest", rig.Args{"packet": rig.Args{"format": "mathbox-deferred-v1", "base": base, "artifacts": []string{}, "index_append": nil, "proposals": claim("A")}})
	t.ok("claim_record", rig.Args{"proposals": claim("B")})
	t.ok("claim_status", rig.Args{}).Want("claims.1.id", "B")
	t.ok("message_inbox", rig.Args{}).WantLen("messages", 0)

	p.Write(".ledger/policy.toml", "[[check]]\nname = 'files'\nrun = ['git', 'ls-files']\n")
	p.Commit()
	added := peer.Call("ledger_propose", rig.Args{"to": "any", "title": "Add", "rationale": "It lacks", "diff": rig.AddFile("added", "x")}).OK().Get("id")
	peer.Call("ledger_check", rig.Args{"id": added}).OK() // whose person allows the policy
	t.ok("ledger_check", rig.Args{"id": added}).Want("status", "passed")
}

// optional calls each tool of the toolsets that are off by default.
func (t *tour) optional(p *rig.Project, self string) {
	peer := p.Serve("gemini", "--toolsets", "all")
	t.ok("agent_set", rig.Args{"profile": "Reviews"})
	t.ok("channel_set", rig.Args{"join": "#build"})
	message := t.ok("message_send", rig.Args{"to": "gemini", "text": "Hello"}).Get("id")
	t.ok("message_amend", rig.Args{"id": message, "text": "Hello again"})
	peer.Call("message_send", rig.Args{"to": self, "text": "Welcome"}).OK()
	rig.Contains(p.T, t.ok("message_inbox", rig.Args{}).String(), "Welcome")
	t.ok("task_create", rig.Args{"tasks": []rig.Args{{"title": "Add backoff"}}})
	task := t.ok("task_list", rig.Args{}).Get("tasks.0.id")
	t.ok("task_claim", rig.Args{"id": task})
	t.ok("task_update", rig.Args{"id": task, "progress": 50})
	t.ok("task_complete", rig.Args{"id": task, "summary": "Added", "verification": "go test"})
	t.ok("lock_acquire", rig.Args{"paths": []string{"retry.go"}})
	t.ok("lock_release", rig.Args{})
	t.ok("note_write", rig.Args{"kind": "kb", "name": "retries", "text": "Thrice"})
	rig.Contains(p.T, t.ok("note_read", rig.Args{"kind": "kb", "name": "retries"}).String(), "Thrice")
	vote := t.ok("vote_call", rig.Args{"question": "Ship?", "voters": []string{self, "gemini"}, "options": []string{"yes", "no"}}).Get("id")
	t.ok("vote_cast", rig.Args{"id": vote, "choice": "yes"})
	t.ok("branch_fork", rig.Args{"name": "trial"})
	t.ok("recall", rig.Args{"what": "last"})

	skills := p.Sibling("skills")
	skills.Write("skills/pdf/SKILL.md", "---\nname: pdf\ndescription: Fill forms\n---\n")
	skills.Commit()
	p.Run("skill", "index", skills.Dir, "--commit", skills.Git("rev-parse", "HEAD"), "--origin", "acme").Want(0)
	rig.Contains(p.T, t.ok("skill_search", rig.Args{"query": "forms"}).String(), "pdf")
}

func TestClaudeCallsEveryDefaultTool(t *testing.T) {
	offline(t, func() {
		p := installed(t, "claude")
		s := claude(t, p, "go", nil)
		all := tour{caller: s}
		all.defaults(p, "claude-code")
		all.covers(listTools(p.Serve("gemini")))
		s.finish()
	})
}

// Codex wants a person's leave for a tool that overwrites files or reaches another machine.
// The manual's lines give it for those, and the whole tour shows that no other needs it.
func TestCodexExecCallsEveryDefaultTool(t *testing.T) {
	offline(t, func() {
		p := installed(t, "codex")
		s := codexExec(t, p, openAI{})
		for _, tool := range []string{"ledger_check", "ledger_land", "ledger_sync"} {
			rig.Contains(t, string(s.Call(tool, rig.Args{}).Raw), "approval")
		}
		s.finish()

		home := p.In(p.Home)
		home.Write(".codex/config.toml", home.Read(".codex/config.toml")+manualBlock(t, "clients.md", "toml", "approval_mode"))
		s = codexExec(t, p, openAI{codeMode: true})
		all := tour{caller: s}
		all.defaults(p, "codex")
		all.covers(listTools(p.Serve("gemini")))
		s.finish()
	})
}

// sdk is the TypeScript SDK's client, behind testdata/sdk.mjs.
type sdk struct {
	*process
	t     *testing.T
	lines chan rig.JSON
}

func (s sdk) next() rig.JSON {
	s.t.Helper()
	select {
	case line := <-s.lines:
		return line
	case <-s.ended:
		s.t.Fatalf("the SDK ended early: %v", s.err)
	case <-time.After(rig.Patience):
		s.t.Fatal("the SDK never answered")
	}
	return rig.JSON{}
}

func (s sdk) Call(tool string, args rig.Args) rig.JSON {
	s.t.Helper()
	s.send(rig.Args{"name": tool, "arguments": args})
	return s.next().At("structuredContent")
}

func TestTheTypeScriptSDKCallsEveryTool(t *testing.T) {
	npmFile(t, "@modelcontextprotocol/sdk", "@modelcontextprotocol/sdk")
	t.Parallel()
	p := rig.New(t)
	p.Env = []string{clientsVariable + "=" + os.Getenv(clientsVariable)}
	script := p.In(rig.Module()).Path("internal/dev/acceptance/testdata/sdk.mjs")
	s := sdk{t: t, lines: make(chan rig.JSON, 1)}
	s.process = spawn(t, p.Program(rig.Need(t, "node"), script, rig.Binary(t), "serve", "--toolsets", "all"), func(_ *process, line rig.JSON) { s.lines <- line })
	list := s.next().Want("prompts.0.name", "handoff")
	all := tour{caller: s}
	all.defaults(p, "typescript-sdk")
	all.optional(p, "typescript-sdk")
	all.ok("ask", rig.Args{"question": "Through a form?"}).Want("status", "go", "channel", "form")
	all.covers(list)
}
