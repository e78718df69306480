package stress

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

const mib = 1 << 20

// capped prepares the program to die if it takes more memory than that, or a minute of processor time.
func capped(p *rig.Project, memory int, args ...string) *exec.Cmd {
	if rig.Racing() {
		p.T.Skip("the race detector takes many times the memory")
	}
	script := fmt.Sprintf(`ulimit -d %d && ulimit -t 60 && exec "$0" "$@"`, memory/1024)
	cmd := p.Program("sh", append([]string{"-c", script, rig.Binary(p.T)}, args...)...)
	cmd.Env = append(cmd.Env, "GOMAXPROCS=2") // the stacks of threads count too
	return cmd
}

func serveCapped(p *rig.Project, memory int) *rig.Server {
	return rig.Attach(p.T, capped(p, memory, "serve", "--toolsets", "all"), probe.Options{Name: "codex"})
}

func text(size int) string { return strings.Repeat("a b ", size/4+1)[:size] }

// list returns a JSON array of n items, in which # stands for the position.
func list(n int, item string) string {
	if !strings.Contains(item, "#") {
		return "[" + strings.Repeat(item+",", n-1) + item + "]"
	}
	return "[" + strings.TrimSuffix(numbered(n, item+","), ",") + "]"
}

func numbered(n int, part string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(part, "#", fmt.Sprint(i)))
	}
	return all.String()
}

func claimsProject(t *testing.T) *rig.Project {
	p := rig.New(t)
	p.Run("claim", "init").Want(0)
	return p
}

// sparse makes a file of zeros that takes no room.
func sparse(p *rig.Project, name string, size int64) {
	p.Write(name, "")
	rig.Must(p.T, os.Truncate(p.Path(name), size))
}

func TestPastEachLimitACallIsRefused(t *testing.T) {
	rig.Long(t)
	p := claimsProject(t)
	sparse(p, "huge", 4096*mib)
	s := serveCapped(p, 768*mib)
	task := s.CallRaw("task_create", `{"tasks":[{"title":"t"}]}`).OK().Get("ids.0")
	s.Call("task_claim", rig.Args{"id": task}).OK()
	p.Write("big", "a\n"+text(4*mib))
	landing := func(diff string) string {
		id := s.Call("ledger_propose", rig.Args{"to": "b", "title": "t", "rationale": "r", "diff": diff}).OK().Get("id")
		return `"id":"` + id + `","wait":0`
	}
	edit := func(name, from, to string) string {
		return fmt.Sprintf("--- a/%s\n+++ b/%[1]s\n@@ -1 +1 @@\n-%s\n+%s\n", name, from, to)
	}
	const (
		large, invalid = "too-large", "invalid-argument"
		share          = `"type":"share","to":"any","title":"t","summary":"s","wait":0,`
		done           = `"summary":"s","verification":"v",`
	)
	for _, c := range []struct{ tool, members, code, says string }{
		{"search", `"query":` + strings.Repeat("[", 64) + strings.Repeat("]", 64), large, "64 levels"},
		{"task_create", `"tasks":"` + strings.Repeat("[", 64) + strings.Repeat("]", 64) + `"`, large, "64 levels"},
		{"lock_acquire", `"paths":` + list(1_000_000, `"a"`), large, "200000 values"},
		{"task_create", `"tasks":"` + list(3_000_000, `{}`) + `"`, large, "200000 values"},
		{"claim_record", `"proposals":[{"` + text(mib) + `":` + list(20_000, `"a"`) + `}]`, large, "1024 bytes"},
		{"claim_record", `"proposals":` + list(100_001, `{}`), large, "100000 proposals"},
		{"packet_ingest", `"text":"` + list(1_000_000, `0`) + `"`, large, "1000000 values"},
		{"packet_ingest", `"file":"huge"`, large, "huge"},
		{"ledger_verify", `"file":"huge"`, "ledger-bad-json", "64 MiB"},
		{"ledger_propose", `"to":"b","title":"t","rationale":"r","diff_file":"huge"`, large, "huge"},
		{"ledger_land", landing(edit("huge", "a", "b")), large, "huge"},
		{"ledger_land", landing(edit(strings.Repeat("d/", 101)+"f", "a", "b")), large, "100 folders"},
		{"ledger_land", landing(strings.Repeat(edit("big", "a", "b")+edit("big", "b", "a"), 10_000)), large, "256 MiB"},
		{"ledger_land", landing(strings.Repeat(edit("big", "x", "y"), 20_000)), large, "256 MiB"},
		{"ledger_list", `"dirs":` + list(17, `"d#"`), invalid, "16"},
		{"search", `"query":"` + text(1001) + `"`, invalid, "1000"},
		{"ask", `"question":"` + text(2001) + `"`, invalid, "2000"},
		{"ask", `"question":"q","context":"` + text(200_001) + `"`, invalid, "200000"},
		{"ask", `"question":"q","options":` + list(13, `"o#"`), invalid, "12"},
		{"handoff_send", share + `"finding":"` + text(257<<10) + `"`, large, "256 KB"},
		{"handoff_send", share + `"finding":"f","evidence":` + list(101, `{"kind":"human_note","excerpt":"e"}`), invalid, "100"},
		{"message_send", `"to":"cli","text":"` + text(100_001) + `"`, large, "100000"},
		{"note_write", `"kind":"kb","name":"n","text":"` + text(100_001) + `"`, large, "100000"},
		{"note_write", `"kind":"kb","text":"t","name":"` + text(501) + `"`, large, "500"},
		{"agent_set", `"profile":"` + text(1001) + `"`, large, "1000"},
		{"task_create", `"tasks":` + list(101, `{"title":"t#"}`), invalid, "100"},
		{"task_create", `"tasks":[{"title":"t","depends_on":` + list(101, `"d#"`) + `}]`, large, "100"},
		{"task_update", `"id":"` + task + `","note":"` + text(1501) + `"`, large, "1500"},
		{"task_update", `"id":"` + task + `","ttl":"25h"`, invalid, "ttl"},
		{"task_complete", `"id":"` + task + `","verification":"v","summary":"` + text(2501) + `"`, large, "2500"},
		{"task_complete", `"id":"` + task + `",` + done + `"files":` + list(41, `"README.md"`), invalid, "40"},
		{"task_complete", `"id":"` + task + `",` + done + `"files":["huge"]`, large, "huge"},
		{"lock_acquire", `"paths":` + list(101, `"f#"`), large, "100 paths"},
		{"lock_acquire", `"paths":["` + text(501) + `"]`, large, "500"},
		{"lock_acquire", `"paths":["` + strings.Repeat("{a,b}", 99) + `"]`, large, "100 paths"},
		{"vote_call", `"question":"q","voters":` + list(51, `"v#"`), invalid, "50"},
		{"vote_call", `"question":"q","voters":["cli"],"options":` + list(13, `"o#"`), invalid, "12"},
	} {
		t.Run(c.tool, func(t *testing.T) {
			s := rig.Server{Client: s.Client, T: t}
			s.CallRaw(c.tool, "{"+c.members+"}").Refused(c.code, c.says)
			s.Call("status", nil).OK()
		})
	}
	p.Run("check").Want(0)
}

func TestLargeInputCostsInProportion(t *testing.T) {
	rig.Long(t)
	const propose = `"to":"b","title":"t","rationale":"r","diff":"`
	const newFile = `--- /dev/null\n+++ b/f#\n@@ -0,0 +1 @@\n+x\n`
	for name, use := range map[string]func(s *rig.Server){
		"arguments over 64 MiB": func(s *rig.Server) {
			s.CallRaw("search", `{"query":"`+text(64*mib)+`"}`).Refused("too-large", "64 MiB")
		},
		"a diff of 60 MiB": func(s *rig.Server) {
			s.CallRaw("ledger_propose", `{`+propose+`--- /dev/null\n+++ b/f\n@@ -0,0 +1,1048576 @@\n`+strings.Repeat("+"+text(57)+`\n`, mib)+`"}`).OK()
		},
		"a diff of 100,000 files": func(s *rig.Server) {
			id := s.CallRaw("ledger_propose", `{`+propose+numbered(100_000, newFile)+`"}`).OK().Get("id")
			s.Call("ledger_land", rig.Args{"id": id, "dry_run": true}).OK()
		},
		"a fault in every item": func(s *rig.Server) {
			s.CallRaw("task_create", `{"tasks":`+list(199_000, `{}`)+`}`).Refused("invalid-argument", "title")
		},
		"globs full of stars": func(s *rig.Server) {
			s.CallRaw("lock_acquire", `{"paths":`+list(16, `"`+strings.Repeat("*a", 240)+`#b"`)+`}`).OK()
			s.CallRaw("lock_acquire", `{"paths":`+list(16, `"`+strings.Repeat("**/*a*a*a*a*a*a/", 15)+`#c"`)+`}`).OK()
			s.CallRaw("lock_acquire", `{"paths":`+list(16, `"`+strings.Repeat("[a-c]*", 80)+`#d"`)+`}`).OK()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := serveCapped(rig.New(t), 1280*mib)
			use(s)
			s.Call("status", nil).OK()
		})
	}
}

func TestADiffOf59MiBLandsInAGiBOfMemory(t *testing.T) {
	rig.Long(t)
	p, files := rig.New(t), 59
	content := func(side string, i int) string {
		return numbered(8000, fmt.Sprintf("%s %2d # %s\n", side, i, text(51)))
	}
	write := func(side string) {
		for i := range files {
			p.Write(fmt.Sprint("f", i), content(side, i))
		}
	}
	write("old")
	p.Commit()
	write("new")
	s := serveCapped(p, 1024*mib)
	proposed := s.Call("ledger_propose", rig.Args{"to": "any", "title": "t", "rationale": "r", "git_diff": "worktree"}).OK()
	if size := rig.Value(os.Stat(proposed.Get("file"))).Size(); size < 59*mib {
		t.Fatalf("the entry has only %d bytes", size)
	}
	p.Git("checkout", ".")
	p.Run("review", "--agent", "ben", "--target", proposed.Get("id"), "--verdict", "approved").Want(0)
	s.Call("ledger_land", rig.Args{"id": proposed.Get("id"), "commit": true}).OK()
	for i := range files {
		if p.Read(fmt.Sprint("f", i)) != content("new", i) {
			t.Errorf("f%d is not as proposed", i)
		}
	}
}

// endless is input with no end and no line break.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("x", len(p))), nil }

func TestAnEndlessLineIsRefusedWhileItLasts(t *testing.T) {
	const memory = 512 * mib
	cmd := capped(rig.New(t), memory, "serve")
	in, err := cmd.StdinPipe()
	rig.Must(t, err)
	out, err := cmd.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, cmd.Start())
	replies := bufio.NewScanner(out)

	_, err = io.CopyN(in, endless{}, 2*memory)
	rig.Must(t, err)
	replies.Scan()
	rig.Contains(t, replies.Text(), "too-large")
	fmt.Fprintln(in, "\n"+`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"status"}}`)
	replies.Scan()
	rig.Contains(t, replies.Text(), `"ok":true`)
	rig.Must(t, errors.Join(in.Close(), cmd.Wait()))
}

func TestTooManyCallsAreRefused(t *testing.T) {
	s := serveCapped(rig.New(t), 768*mib)
	id := s.Call("ask", rig.Args{"question": "Go on?", "wait": 0}).OK().Get("id")
	const most = 1024
	ended := make(chan error, most+1)
	for range most + 1 {
		go func() {
			_, err := s.Client.Call(t.Context(), "ask", probe.Encode(rig.Args{"id": id, "wait": rig.Patience.Seconds()}))
			ended <- err
		}()
	}
	rig.Contains(t, fmt.Sprint(<-ended), "busy")
	_, err := s.Request(t.Context(), "tools/list", nil)
	rig.Must(t, err)
}

func TestCommandsRefuseEndlessInput(t *testing.T) {
	rig.Long(t)
	p := claimsProject(t)
	sparse(p, "huge", 4096*mib)
	for _, command := range []string{
		"verify -", "verify huge", "import -", "show -", "apply -", "land -", "ingest -", "ingest huge", "claim record -", "call search -",
		"propose --to b --title t --rationale r --diff-file huge",
	} {
		cmd := capped(p, 512*mib, strings.Fields(command)...)
		cmd.Stdin = endless{}
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), "too-large") {
			t.Errorf("%s: %v\n%.500s", command, cmd.ProcessState, out)
		}
	}
}

func TestAHubRefusesALargeRequest(t *testing.T) {
	p := rig.New(t)
	p.StartHub()
	s := serveCapped(p, 768*mib)
	s.CallRaw("task_create", `{"tasks":`+list(50, `{"title":"t#","description":"`+text(100_000)+`"}`)+`}`).Refused("too-large", "4 MiB")
	s.CallRaw("task_create", `{"tasks":[{"title":"t"}]}`).OK()
}
