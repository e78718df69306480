package ledger_test

import (
	"regexp"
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

// editBeside commits a password, and returns the arguments that propose a change to the line below it.
func editBeside(p *rig.Project, to string) []string {
	p.Write("compose.yml", "password: "+madeUpPassword+"\nport: 1\n")
	p.Commit()
	p.Write("compose.yml", "password: "+madeUpPassword+"\nport: 2\n")
	return []string{"propose", "--title", "T", "--rationale", "R", "--git-diff", "worktree", "--to", to}
}

func TestACommittedSecretPassesWhileItStays(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	propose := editBeside(p, "codex")
	id := p.Run(propose...).Want(0).JSON().Get("id")
	p.Run(append(propose[:len(propose)-1:len(propose)-1], "bob/lib")...).Want(1, "secret-detected", "compose.yml, line 1")
	p.Run("remote", "send", id).Want(1, "secret-detected", "compose.yml, line 1")
	p.Write("compose.yml", "password: "+madeUpPassword+"\nsecret: x"+madeUpPassword+"\n")
	p.Run(propose...).Want(1, "compose.yml, line 2", "1 found in all")
}

func TestACommittedSecretGoesToItsOwnRemoteAlone(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	p, origin := governed(t)
	propose := editBeside(p, "alice/other")      // a listed signer, in another project
	p.Run(propose...).Want(1, "secret-detected") // The remote does not have it yet.
	p.Git("push", "-q", "origin", "main")
	id := p.Run(propose...).Want(0).JSON().Get("id")

	other := newMirror("other", p)
	p.Run("sync").Want(0)
	rig.Contains(t, origin.Git("ls-tree", "-r", "ledger-mcp"), id)
	if refs := other.Git("for-each-ref"); refs != "" {
		t.Errorf("another mirror was sent %s", other.Git("ls-tree", "-r", "main"))
	}
	p.Run(propose...).Want(1, "secret-detected")

	refusal := p.Run("remote", "send", id).Want(1, "secret-detected")
	p.Decide(regexp.MustCompile(`ask-\w+`).FindString(refusal.Stderr), "go")
	p.Run("remote", "send", id).Want(0)
	rig.Contains(t, other.Git("ls-tree", "-r", "main"), id)
}

func TestACardHidesWhatOnlyAFilesNameGivesAway(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	p := rig.New(t)
	p.Write(".pgpass", "db:6432:shop:build:"+madeUpPassword+"\n")
	p.Commit()
	p.Write(".pgpass", "db:6433:shop:build:"+madeUpPassword+"\n")
	id := p.Run("propose", "--title", "T", "--rationale", "R", "--git-diff", "worktree", "--to", "codex").Want(0).JSON().Get("id")
	p.Git("checkout", ".")
	question := p.Serve("codex").Call("ledger_land", rig.Args{"id": id, "wait": 0}).Get("question")
	rig.Contains(t, p.AnswerAtTerminal(question, "deny", ""), "-db:6432:shop:build:[hidden]", "+db:6433:shop:build:[hidden]")
}

func TestAFolderOfNewFilesIsScreenedAndListed(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	propose := []string{"propose", "--to", "any", "--title", "T", "--rationale", "R", "--git-diff", "worktree", "--new-files", "ex"}
	p.Write("ex/main.go", "package main\n")
	p.Write("ex/.env", "DB_PASSWORD="+"k9Qz7vLw2Xp4\n")
	p.Run(propose...).Want(1, "secret-detected", "ex/.env")
	p.Write(".gitignore", ".env\n")
	p.Run(propose...).Want(0, "taken from folders (1): ex/main.go").JSON().Want("targetFiles", `["ex/main.go"]`)
}
