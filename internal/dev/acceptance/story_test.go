package acceptance

import (
	"testing"

	"ledger-mcp/internal/dev/rig"
)

// onePrompt takes a change from one prompt in the author's window to an audited commit.
// The person types nothing more. The test starts the headless reviewer for each revision.
func onePrompt(t *testing.T, open func(*testing.T, *rig.Project) *session, headless func(*rig.Project) *session) {
	p := withClients(t)
	home := p.In(p.Home)
	home.Write(".codex/config.toml", home.Read(".codex/config.toml")+manualBlock(t, "clients.md", "toml", "approval_mode"))
	p.Write(".ledger/policy.toml", "[[check]]\nname = \"enough\"\nrun = [\"sh\", \"-c\", \"sleep 2; grep 3 limit\"]\n")
	p.Write(".ledger/allowed_signers", "*/* "+p.Run("key").Want(0).Stdout)
	p.Commit()
	base := p.Git("rev-parse", "HEAD")
	allowing := p.Terminal("allow")
	allowing.Type("[y/N]: ", "y")
	allowing.Wait()

	author := open(t, p).enter("Get a limit reviewed, and land it").await()
	// reviewed has the author go idle, and wake at the verdict.
	reviewed := func(id string, verdict rig.Args) rig.JSON {
		author.goIdle(p, 1)
		reviewer := headless(p)
		reviewer.Call("ledger_show", rig.Args{"id": id}).OK()
		reviewer.Call("ledger_review", verdict).OK()
		reviewer.finish()
		rig.Contains(t, author.await().said(), "1 verdict (call ledger_show for "+id+")")
		return author.Call("ledger_show", rig.Args{"id": id}).OK()
	}
	id := author.propose("1", "")
	rig.Contains(t, reviewed(id, rejection(id)).String(), "Too few.")
	id = author.propose("3", id)
	reviewed(id, rig.Args{"target": id, "verdict": "approved"})

	landing := rig.Args{"id": id, "commit": true, "wait": 0}
	author.Call("ledger_land", landing).Want("status", "pending")
	author.rest()
	rig.Contains(t, author.await().said(), "1 landing result")
	author.Call("ledger_land", landing).OK()
	author.goIdle(p, 1)
	rig.Contains(t, p.Git("log", "--format=%s", base+"..main")+" "+p.Read("limit"), "Set the limit 3")
	p.Run("audit", base+"..main").Want(0)
}

func TestOnePromptToClaudeEndsInAnAuditedCommit(t *testing.T) {
	offline(t, func() {
		onePrompt(t, claudeWindow, func(p *rig.Project) *session { return codexExec(t, p, openAI{}) })
	})
}

func TestOnePromptToCodexEndsInAnAuditedCommit(t *testing.T) {
	offline(t, func() {
		onePrompt(t, codexWindow, func(p *rig.Project) *session { return claude(t, p, "go", nil) })
	})
}
