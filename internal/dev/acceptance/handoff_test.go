package acceptance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func TestWorkGoesFromClaudesWorktreeToCodexs(t *testing.T) {
	offline(t, func() {
		p := installed(t, "claude", "codex")
		p.CommitBase()
		from, to := p.WorkTree("a"), p.WorkTree("b")
		args := share("codex", 25)
		args["work"], args["new_files"] = "worktree", from.HalfFinish()
		to.MoveBase()
		var person reader
		sender, recipient := claude(t, from, "go", person.approve), codex(t, to, person.approve)

		sender.Call("handoff_send", args).Want("status", "delivered")
		rig.Contains(t, person.forms(), "covers both ends", "rename to lib/greet.sh")
		id := recipient.Call("handoff_inbox", rig.Args{}).Get("packets.0.id")
		recipient.Call("handoff_open", rig.Args{"id": id, "apply": true}).Want("work.applied", "true")
		if more := person.forms(); more != "" {
			t.Errorf("a second approval: %s", more)
		}
		to.WantWork()
		sender.finish()
		recipient.finish()
	})
}

// awaitKept waits until our hook has kept a part of the conversation, and meanwhile has the model end each turn.
func (s *session) awaitKept(p *rig.Project, part string) {
	s.t.Helper()
	rig.Eventually(s.t, "the hook has kept the "+part, func() bool {
		select {
		case <-s.requests:
			s.rest()
		default:
		}
		files, _ := filepath.Glob(filepath.Join(p.Store(), "conversations", "[0-9a-f]*"))
		return len(files) == 1 && rig.JSON{T: s.t, Raw: rig.Value(os.ReadFile(files[0]))}.Get(part) != ""
	})
}

func TestARateLimitInClaudeLeavesADraftThatCodexResumes(t *testing.T) {
	offline(t, func() {
		p := installed(t, "claude", "codex")
		p.CommitBase()
		to := p.WorkTree("b")
		to.MoveBase()
		s := claudeWindow(t, p)
		proposal := s.enter("Greet the world").await().propose("3", "")
		s.rest()
		s.awaitKept(p, "message")
		s.enter("/compact").awaitKept(p, "summary")
		s.enter("Go on").await()
		p.HalfFinish()
		s.limited.Store(true)
		s.moves <- move{"last", "status", "{}"}

		var question string
		rig.Eventually(t, "a draft waits for the person", func() bool {
			question = p.Run("status", "--json").JSON().Get("questions.0.id")
			return question != ""
		})
		p.AnswerAtTerminal(question, "go", "")
		var person reader
		next := codex(t, to, person.approve)
		id := next.Call("handoff_inbox", rig.Args{}).Want("packets.0.sender", "claude-code").Get("packets.0.id")
		context := next.Call("handoff_open", rig.Args{"id": id, "apply": true}).Want("work.applied", "true").Get("context")
		rig.Contains(t, context, "last whole turn:\n  Done.", "compaction summary:\n  Done.", proposal)
		if strings.Contains(context, "API Error") {
			t.Errorf("the error passes for the agent's message:\n%s", context)
		}
		to.WantWork()
		next.finish()
	})
}
