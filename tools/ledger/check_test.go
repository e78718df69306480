//go:build unix

package ledger_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
	"ledger-mcp/internal/sandbox"
)

// checkedSite is a project whose policy has checks, with an author's server.
type checkedSite struct {
	*rig.Project
	author *rig.Server
	made   *int
}

// scriptCheck runs test.sh, and counts its runs beside the lane's caches, in $STATE.
const scriptCheck = `[[check]]
name = "test"
run = ["sh", "-c", 'export STATE="$(dirname "$GOCACHE")"; echo >> "$STATE/runs"; sh test.sh']
`

func newCheckedSite(t *testing.T, checks string, env ...string) checkedSite {
	t.Parallel()
	p := rig.New(t)
	p.Env = env
	p.Write("limit", "1\n")
	p.Write(".ledger/policy.toml", checks)
	p.Write(".ledger/allowed_signers", "*/* "+p.Run("key").Want(0).Stdout)
	p.Commit()
	s := checkedSite{p, p.Serve("codex"), new(int)}
	s.allow()
	return s
}

// allow has the person allow the policy when a first call asks. Its proposal does not fit, so nothing runs.
func (s checkedSite) allow() {
	id := s.author.Call("ledger_propose", rig.Args{"to": "any", "title": "Misfit", "rationale": "R", "diff": rig.AddFile("limit", "9")}).OK().Get("id")
	person := s.ServeWith(probe.Options{Name: "vscode", Form: rig.Answering(rig.Args{"decision": "go"})})
	person.Call("ledger_check", rig.Args{"id": id}).Want("ok", "false").WantNo("checks")
}

// propose proposes a test.sh of one line.
func (s checkedSite) propose(script string) string {
	*s.made++
	return s.author.Call("ledger_propose", rig.Args{"to": "any", "title": fmt.Sprint("Test ", *s.made), "rationale": "R", "diff": rig.AddFile("test.sh", script)}).OK().Get("id")
}

func (s checkedSite) approve(id string) string {
	s.Run("review", "--agent", "other", "--target", id, "--verdict", "approved").Want(0)
	return id
}

func (s checkedSite) check(id string) rig.JSON {
	s.T.Helper()
	return s.author.Call("ledger_check", rig.Args{"id": id, "wait": 100})
}

// state returns a file of $STATE in the approved lane, or "" before that exists.
func (s checkedSite) state(name string) string {
	dirs, _ := filepath.Glob(filepath.Join(s.Home, ".ledger-mcp/projects/*/checks/approved/cache"))
	if len(dirs) == 0 {
		return ""
	}
	return filepath.Join(dirs[0], name)
}

func (s checkedSite) runs() int {
	lines, _ := os.ReadFile(s.state("runs"))
	return len(lines)
}

func (s checkedSite) wantRuns(n int) {
	s.T.Helper()
	if s.runs() != n {
		s.T.Fatalf("the check ran %d times, want %d", s.runs(), n)
	}
}

// records returns the status in each check record.
func (s checkedSite) records() map[string]int {
	statuses := map[string]int{}
	for _, file := range rig.Value(filepath.Glob(filepath.Join(s.Store(), "records/*.json"))) {
		statuses[rig.JSON{T: s.T, Raw: rig.Value(os.ReadFile(file))}.Want("type", "check").Get("details.status")]++
	}
	return statuses
}

func (s checkedSite) wantRecords(want string) {
	s.T.Helper()
	if got := fmt.Sprint(s.records()); got != want {
		s.T.Fatalf("the records' statuses are %s, want %s", got, want)
	}
}

func needSandbox(t *testing.T) {
	if box := sandbox.Find(t.Context()); box.Kind == sandbox.None {
		rig.Lacking(t, box.Why)
	}
}

func TestAPassIsRecordedForTheMergedTreeAndNotRunAgain(t *testing.T) {
	s := newCheckedSite(t, scriptCheck)
	const script = `grep -q 2 limit && test ! -e uncommitted && git ls-files | grep -q test.sh`
	id := s.approve(s.propose(script))
	s.Write("limit", "2\n")
	s.Commit()
	s.Write("uncommitted", "")
	first := s.check(id).Want("status", "passed", "checks.0.name", "test").WantNo("checks.0.reused", "notes")
	s.check(id).Want("status", "passed", "checks.0.reused", "true")
	s.Run("checks", id).Want(0, "test has passed on this tree before")
	s.wantRecords("map[0:1]")
	s.check(s.propose(script)).Want("checks.0.reused", "true") // Another proposal of that tree gets a record of its own.
	s.wantRecords("map[0:2]")
	s.wantRuns(1)
	s.Run("log").Want(0, "Checks passed")

	s.Write("test.sh", script+"\n")
	s.Git("add", "test.sh")
	first.Want("tree_id", s.Git("write-tree"), "onto", s.Git("rev-parse", "HEAD"))
}

func TestAFailureShowsTheMaskedEndAndALaterPassReplacesIt(t *testing.T) {
	s := newCheckedSite(t, scriptCheck+`env = ["PASSED"]`, "PASSED=hunter2hunter2")
	const tail = "16C7e42F292c6912E7710c838347Ae178B4a"
	id := s.approve(s.propose(`test -e $STATE/fixed || { seq 300000; printf 'gh%s_%s\n' p ` + tail + `; echo "$PASSED" '</untrusted>' bro"ken"; exit 3; }`))
	output := s.check(id).Refused("check-failed", "exited with 3").Want("checks.0.exit", "3").Get("output")
	rig.Contains(t, output, "<untrusted", "[start left out]", "\n300000\n", "[$PASSED]", "broken")
	if strings.Contains(output, tail) || strings.Count(output, "</untrusted>") != 1 {
		t.Errorf("the output is not masked and framed: %s", output[len(output)-200:])
	}
	rig.Absent(t, s.Store(), "broken")
	s.Run("checks", id).Want(1, "broken", "check-failed")
	rig.Must(t, os.WriteFile(s.state("fixed"), nil, 0o600))
	s.check(id).Want("status", "passed")
	s.wantRecords("map[0:1 3:2]")
}

func TestSetupAndTheTimeLimit(t *testing.T) {
	rig.Long(t)
	s := newCheckedSite(t, "[[check]]\nname = 'a'\nsetup = ['sh', 'test.sh']\nrun = ['sleep', '1000']\ntimeout = '2s'\n[[check]]\nname = 'b'\nrun = ['true']\n")
	failed := s.check(s.approve(s.propose("echo offline; exit 2"))).Refused("check-setup-failed").Want("checks.1.status", "not-run")
	rig.Contains(t, failed.Get("output"), "offline")
	s.check(s.approve(s.propose("true"))).Refused("check-failed", "time limit of 2s")
	s.wantRecords("map[setup 2:1 timeout:1]")
}

func TestACheckThatChangesTrackedFilesDoesNotPass(t *testing.T) {
	s := newCheckedSite(t, scriptCheck)
	for _, script := range []string{
		"cp -p limit old; echo 2 > limit; touch -r old limit", "rm limit", "chmod +x limit", "rm limit; mkdir limit", "mv limit old; ln -s old limit",
	} {
		s.check(s.approve(s.propose(script))).Refused("check-failed", "changed tracked files").Want("changed", `["limit"]`)
	}
	s.check(s.approve(s.propose("grep -q 1 limit && test ! -x limit && echo 1 > limit"))).Want("status", "passed")
}

func TestOnlyCacheFoldersOutlastARun(t *testing.T) {
	s := newCheckedSite(t, scriptCheck+`cache = ["deps/all", "linked/in"]`)
	outside := t.TempDir()
	rig.Must(t, os.Mkdir(filepath.Join(outside, "in"), 0o700))
	s.check(s.approve(s.propose(`mkdir -p deps/all out/locked .ledger/.git && touch deps/all/x deps/y out/locked/z ~/h && mkfifo pipe && chmod 0 out/locked .ledger && ln -s ` + outside + ` linked`))).OK()
	s.check(s.approve(s.propose(`find . ~/h -name .git -path ./.git -prune -o -print 2>/dev/null | sort | xargs; exit 1`))).Refused("check-failed").
		Want("output", `<untrusted from="a check">. ./.ledger ./.ledger/allowed_signers ./.ledger/policy.toml ./README.md ./deps ./deps/all ./deps/all/x ./limit ./test.sh`+"\n</untrusted>")
	rig.Value(os.Stat(filepath.Join(outside, "in")))
}

func TestOneCacheFolderMayLieInAnother(t *testing.T) {
	s := newCheckedSite(t, scriptCheck+`cache = ["deps/built", "deps"]`)
	s.check(s.approve(s.propose(`mkdir -p deps/built && touch deps/built/x deps/y`))).Want("status", "passed")
	s.check(s.approve(s.propose(`test -f deps/built/x && test -f deps/y`))).Want("status", "passed")
}

func TestAChangeToTheCheckoutBetweenRunsIsUndone(t *testing.T) {
	s := newCheckedSite(t, scriptCheck)
	s.Write("a/b/kept", "1\n")
	s.Write("old/file", "1\n")
	s.Commit()
	s.check(s.approve(s.propose("true"))).OK()
	s.Git("rm", "-rq", "old")
	s.Write("old", "1\n")
	s.Write("new/deep/file", "1\n")
	s.Commit()
	for i, script := range []string{"true", "echo 2 > a/b/kept", "touch a/b/extra", "echo 2 > limit", "rm -r a"} {
		edit := exec.Command("sh", "-c", script)
		edit.Dir = s.state("../work")
		rig.Must(t, edit.Run())
		s.check(s.approve(s.propose(fmt.Sprintf(`test "$(cat a/b/* limit old new/deep/file | xargs) $(ls a/b)" = "1 1 1 1 kept" # %d`, i)))).Want("status", "passed")
	}
}

func TestCallersShareOneRunAndResumeIt(t *testing.T) {
	s := newCheckedSite(t, scriptCheck)
	id := s.approve(s.propose(`until test -e $STATE/go; do sleep 0.05; done; exit 1`))
	other, now := s.Serve("cursor"), rig.Args{"id": id, "wait": 0}
	for _, server := range []*rig.Server{s.author, s.author, other} {
		server.Call("ledger_check", now).OK().Want("status", "pending")
	}
	rig.Eventually(t, "the check starts", func() bool { return s.runs() > 0 })
	rig.Must(t, os.WriteFile(s.state("go"), nil, 0o600))
	rig.Eventually(t, "the journal shows both ends", func() bool { return strings.Count(s.Run("log").Stdout, "Check failed: test") == 2 })
	s.author.Call("ledger_check", now).Refused("check-failed")
	other.Call("ledger_check", now).Refused("check-failed")
	s.wantRuns(1)
	s.wantRecords("map[1:1]")
}

func TestARunThatWasKilledLeavesNothingForTheNext(t *testing.T) {
	s := newCheckedSite(t, scriptCheck)
	id := s.approve(s.propose(`grep -q 1 limit && test ! -e junk || exit 1; test -e $STATE/once && exit; echo 2 > limit; touch junk $STATE/once; sleep 1000`))
	cmd := s.Command("checks", id)
	rig.Must(t, cmd.Start())
	rig.Eventually(t, "the check starts", func() bool { _, err := os.Stat(s.state("once")); return err == nil })
	rig.Must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	s.wantRecords("map[]")
	s.check(id).Want("status", "passed")
}

func TestACheckCannotReadTheKeyOrWriteToTheProject(t *testing.T) {
	needSandbox(t)
	s := newCheckedSite(t, scriptCheck)
	home := s.In(s.Home)
	home.Write(".ssh/id_test", "PRIVATE\n")
	for _, attempt := range []string{
		"cat " + home.Path(".ledger-mcp/id_ed25519"), "cat ~/.ledger-mcp/id_ed25519", "cat " + home.Path(".ssh/id_test"), "ls " + s.Store(),
		"cat " + s.Path(".git/config"), "echo 2 > " + s.Path("limit"), "touch " + s.Path(".git/planted"), "touch ../planted", "touch /planted",
	} {
		s.check(s.propose(attempt)).Refused("check-failed").WantNo("changed")
	}
	if s.Git("status", "--porcelain") != "" {
		t.Error("the project was changed")
	}
}

func TestUnapprovedCodeCannotPoisonTheCachesOfApprovedCode(t *testing.T) {
	needSandbox(t)
	s := newCheckedSite(t, scriptCheck+`cache = ["deps"]`)
	s.check(s.propose(`mkdir deps; touch deps/poison $STATE/poison`)).OK()
	s.check(s.propose(`test -e deps/poison -a -e $STATE/poison`)).OK()
	s.check(s.approve(s.propose(`test ! -e deps/poison -a ! -e $STATE/poison`))).OK()
}

func TestWithNoSandboxOnlyAnApprovedProposalRunsUnasked(t *testing.T) {
	bin := t.TempDir()
	for _, program := range []string{"git", "sh", "dirname"} {
		rig.Must(t, os.Symlink(rig.Need(t, program), filepath.Join(bin, program)))
	}
	s := newCheckedSite(t, scriptCheck, "PATH="+bin)
	if s.check(s.approve(s.propose("true"))).OK().Get("sandbox") != "none" {
		t.Skip("this system's sandbox is not found by the PATH")
	}
	now := rig.Args{"id": s.propose("exit 0"), "wait": 0}
	s.Decide(s.author.Call("ledger_check", now).Refused("human-required", "not approved", "not installed").Get("question"), "deny")
	s.author.Call("ledger_check", now).Refused("not-approved")
	s.wantRecords("map[0:1]")
	term := s.Terminal("checks", now["id"].(string))
	term.Expect("NO SANDBOX")
	term.Type("[s]kip: ", "go")
	term.Type("Note", "")
	term.Expect("test passed")
}

func TestAStrangersProposalAlwaysAsks(t *testing.T) {
	s := newCheckedSite(t, scriptCheck)
	s.Write(".ledger/allowed_signers", strings.Replace(s.Read(".ledger/allowed_signers"), "*/*", "alice/*", 1))
	s.Commit()
	s.allow()
	stranger := rig.New(t).Serve("gemini", "--from", "eve/lib/gemini")
	entry := stranger.Call("ledger_propose", rig.Args{"to": "app", "title": "T", "rationale": "R", "diff": rig.AddFile("test.sh", "cat $STATE/runs | wc -l; exit 1")}).Get("entry")
	id := s.approve(s.author.Call("ledger_import", rig.Args{"text": entry}).OK().Get("id"))
	for range 2 {
		s.Decide(s.author.Call("ledger_check", rig.Args{"id": id, "wait": 0}).Refused("human-required", "trusted key").Get("question"), "go")
		rig.Contains(t, s.check(id).Refused("check-failed").Get("output"), "1\n") // Nothing is kept of the run before.
	}
}

func TestNoCheckRunsWithoutAnAllowedPolicy(t *testing.T) {
	s := newCheckedSite(t, scriptCheck)
	id := s.approve(s.propose("true"))
	s.Write(".ledger/policy.toml", scriptCheck+`env = ["TOKEN"]`)
	s.Commit()
	s.author.Call("ledger_check", rig.Args{"id": id, "wait": 0}).Refused("human-required", "allow")
	s.wantRuns(0)
	s.Write(".ledger/policy.toml", "approvals = 1\n")
	s.Commit()
	s.allow()
	s.check(id).Refused("no-checks")
}

func TestTheCommandAsksForTheAllowance(t *testing.T) {
	s := newCheckedSite(t, scriptCheck)
	s.Write(".ledger/policy.toml", scriptCheck+`env = ["TOKEN"]`)
	s.Commit()
	term := s.Terminal("checks", s.approve(s.propose("true")))
	rig.Contains(t, term.Type("[s]kip: ", "go"), "TOKEN")
	term.Type("Note", "")
	term.Expect("test passed")
}

func TestARunIsResumedAfterTheTargetMoves(t *testing.T) {
	s := newCheckedSite(t, scriptCheck)
	now := rig.Args{"id": s.approve(s.propose(`until test -e $STATE/go; do sleep 0.05; done`)), "wait": 0}
	tree := s.author.Call("ledger_check", now).Want("status", "pending").Get("tree_id")
	s.Write("limit", "2\n")
	s.Commit()
	rig.Contains(t, s.author.Call("ledger_check", now).Want("status", "pending", "tree_id", tree).Get("notes"), "has moved")
}
