package ledger_test

import (
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/kernel/digest"
)

// madeUpPassword is generated, so that the source holds none.
var madeUpPassword = "Qz7" + digest.Parts("seed")[10:23]

func TestASecretsQuestionSaysWhereAndItsNoteComesBack(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	s := p.Serve("codex")
	args := rig.Args{"to": "cursor", "title": "Deploy it", "rationale": "R", "diff": rig.AddFile("deploy/production.env", "DB_PASSWORD="+madeUpPassword)}
	refusal := s.Call("ledger_propose", args).Refused("secret-detected", "deploy/production.env, line 1").Want("secrets.0.file", "deploy/production.env")
	shown := p.AnswerAtTerminal(refusal.Get("question"), "deny", "Read it from the vault")
	rig.Contains(t, shown, "“Deploy it”, to cursor", "deploy/production.env, line 1, rule secret-assignment", "+DB_PASSWORD=[hidden]")
	s.Call("ledger_propose", args).Refused("secret-detected", "Read it from the vault")
	rig.Absent(t, p.Store(), madeUpPassword)
}
