package acceptance

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

// installed returns a project whose person has linked the program into ~/bin and run install with args.
func installed(t *testing.T, args ...string) *rig.Project {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("this test uses a link")
	}
	p := rig.New(t)
	program := filepath.Join(p.Home, "bin", "ledger-mcp")
	rig.Must(t, os.Mkdir(filepath.Dir(program), 0o755))
	rig.Must(t, os.Symlink(rig.Binary(t), program))
	p.Env = append(p.Env, "PATH="+filepath.Dir(program)+string(os.PathListSeparator)+os.Getenv("PATH"))
	run(t, p, program, append([]string{"install"}, args...)...)
	return p
}

// run runs a program in the project, and returns what it printed.
func run(t *testing.T, p *rig.Project, program string, args ...string) string {
	t.Helper()
	out, err := p.Program(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return string(out)
}
