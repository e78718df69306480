package ledger_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

// runScript runs shell commands with the program on the PATH, until one fails.
func runScript(p *rig.Project, script string) (string, error) {
	bin := p.T.TempDir()
	rig.Must(p.T, os.Symlink(rig.Binary(p.T), filepath.Join(bin, "ledger-mcp")))
	out, err := p.Program(rig.Need(p.T, "sh"), "-ec", `PATH="$0:$PATH"; `+script, bin).CombinedOutput()
	return string(out), err
}

func TestTheLedgerExample(t *testing.T) {
	t.Parallel()
	author, reviewer, mirror := rig.New(t), rig.New(t).Sibling("app"), t.TempDir()
	author.Git("init", "-q", "--bare", mirror)
	for _, p := range []*rig.Project{author, reviewer} {
		p.Write("limit", "1\n")
		p.Commit()
	}
	author.Write("limit", "3\n")
	author.Git("config", "--global", "push.gpgSign", "true") // which few servers take

	// The mirror's address and the proposal's id are the reader's own.
	script := regexp.MustCompile(`\S+\.git\n`).ReplaceAllLiteralString(rig.Example(t, "ledger.md", "sh"), "'"+mirror+"'\n")
	parts, id := strings.Split(script, "\n\n"), regexp.MustCompile(`ldg-[0-9a-f]{16}`)
	sent, err := runScript(author, parts[0]+"\n"+parts[1])
	if err != nil {
		t.Fatalf("%v: %s", err, sent)
	}
	landed, err := runScript(reviewer, parts[0]+"\n"+id.ReplaceAllString(parts[2], id.FindString(sent)))
	if err != nil || reviewer.Read("limit") != "3\n" {
		t.Fatalf("%v: %s", err, landed)
	}
	rig.Contains(t, landed, "received 1", "One is too few", "+3", "Landed")
}

func TestTheOpenSSHExample(t *testing.T) {
	t.Parallel()
	rig.Need(t, "ssh-keygen")
	rig.Need(t, "jq")
	p := rig.New(t)
	p.Pipe(p.Run("key").Stdout, "trust", "add", "alice/*").Want(0)
	proposal := p.Run("propose", "--to", "app", "--title", "T", "--rationale", "R").Want(0).JSON()
	review := p.Run("review", "--agent", "other", "--target", proposal.Get("id"), "--verdict", "rejected", "--findings", "a, b").Want(0).JSON().
		Want("findings", `["a","b"]`, "signature.targetDigest", proposal.Get("digest"))
	retargeted := strings.Replace(review.String(), proposal.Get("digest"), review.Get("digest"), 1)
	for entry, good := range map[string]bool{proposal.String(): true, review.String(): true, retargeted: false} {
		p.Write("entry.json", entry)
		if out, err := runScript(p, rig.Example(t, "formats/entry.md", "sh")); (err == nil) != good || strings.Contains(out, "Good") != good {
			t.Errorf("%s: %v: %s", entry, err, out)
		}
	}
}
