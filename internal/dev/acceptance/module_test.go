package acceptance

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func TestAnotherModuleImportsTheKernel(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	entry := p.Run("propose", "--to", "app", "--title", "Retry", "--rationale", "It drops").Want(0).Stdout
	p.Write("entry.json", entry)
	p.Write("altered.json", strings.Replace(entry, "It drops", "It works", 1))
	ours := p.In(rig.Module())
	p.Write("main.go", ours.Read("internal/dev/acceptance/testdata/verifier.go"))
	// With our sums, and -mod=mod in place of the manual's `go mod tidy`, the module cache has all that is needed.
	p.Write("go.sum", ours.Read("go.sum"))
	for _, args := range [][]string{
		{"mod", "init", "example.com/verifier"},
		{"mod", "edit", "-require=ledger-mcp@v0.0.0", "-replace=ledger-mcp=" + ours.Dir},
		{"build", "-mod=mod", "-o", "verifier.exe", "."},
	} {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = p.Dir, append(os.Environ(), "GOWORK=off")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %v: %v\n%s", args, err, out)
		}
	}
	rig.Contains(t, run(t, p, p.Path("verifier.exe"), "entry.json"), "Retry unknown")
	refusal, _ := p.Program(p.Path("verifier.exe"), "altered.json").CombinedOutput()
	rig.Contains(t, string(refusal), "ledger-digest-mismatch")
}
