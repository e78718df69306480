package demo_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

// spectator has settings that would each break the demo if it used them.
func spectator(t *testing.T) (p *rig.Project, wantNoTrace func()) {
	t.Parallel()
	p, temp := rig.New(t), t.TempDir()
	p.In(p.Home).Write(".gitconfig", "[commit]\ngpgsign = true\n[gpg]\nprogram = false\n")
	p.Env = []string{"TMPDIR=" + temp, "TMP=" + temp, "LEDGER_MCP_ROOT=" + p.Dir, "LEDGER_MCP_AGENT_APPROVALS=true", "GIT_DIR=" + p.Path(".git"),
		"CLAUDE_PROJECT_DIR=" + p.Dir, "CLAUDECODE=1"}
	return p, func() {
		t.Helper()
		for _, pattern := range []string{filepath.Join(temp, "*"), filepath.Join(p.Home, ".ledger-mcp"), p.Store()} {
			if left, _ := filepath.Glob(pattern); left != nil {
				t.Errorf("the demo left %v", left)
			}
		}
	}
}

func TestDemo(t *testing.T) {
	p, wantNoTrace := spectator(t)
	p.Run("demo").Want(0, "only what changed", "main is at", "check bounded passed", "amended back in", "after the sale", "is delivered", "now stale", "Every step was run")
	wantNoTrace()
}

func TestAStepThatGoesWrongEndsTheStory(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("this test uses a shell script")
	}
	p, wantNoTrace := spectator(t)
	p.Write("bin/git", "#!/bin/sh\ncase \" $* \" in *' push '*) exit 0;; esac\nexec '"+rig.Need(t, "git")+"' \"$@\"\n")
	rig.Must(t, os.Chmod(p.Path("bin/git"), 0o755))
	p.Env = append(p.Env, "PATH="+p.Path("bin")+":"+os.Getenv("PATH"))
	if out := p.Run("demo").Want(1, "ledger_propose", "ledger_land", "[demo-failed]"); strings.Contains(out.Stdout, "finds who") {
		t.Errorf("it told of a commit that git never sent:\n%s", out.Stdout)
	}
	wantNoTrace()
}

func TestAReaderThatLeavesEarly(t *testing.T) {
	p, wantNoTrace := spectator(t)
	cmd := p.Command("demo")
	out, err := cmd.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, cmd.Start())
	rig.Must(t, out.Close())
	rig.Must(t, cmd.Wait())
	wantNoTrace()
}
