//go:build unix

package tools_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/probe"
)

// standIn is a client that says how it was started, and then runs until the file ~/run is gone.
// Its child holds ~/alive open for as long.
const standIn = `#!/bin/sh
if [ -e ~/signed-out ]; then printf '%0500d\nRetrying\nRetrying\r\nNot logged in\n' 0; exit 1; fi
{ pwd; printf '%s\n' "$@"; env; } > ~/starting
mv ~/starting ~/run
(exec 3> ~/alive; while [ -e ~/run ]; do sleep 0.05; done) &
wait
`

// withStandIns returns a project whose PATH has only what the stand-ins need, and those of the given clients.
func withStandIns(t *testing.T, clients ...string) *rig.Project {
	t.Parallel()
	p := rig.New(t)
	bin := p.In(filepath.Join(p.Home, "bin"))
	rig.Must(t, os.Mkdir(bin.Dir, 0o755))
	for _, name := range []string{"git", "env", "mv", "sleep"} {
		rig.Must(t, os.Symlink(rig.Need(t, name), bin.Path(name)))
	}
	for _, name := range clients {
		bin.Write(name, standIn)
		rig.Must(t, os.Chmod(bin.Path(name), 0o755))
	}
	p.Env = []string{"PATH=" + bin.Dir, "TMPDIR=" + t.TempDir()}
	return p
}

func allowReviewer(p *rig.Project, client string) {
	term := p.Terminal("allow", "--reviewer", client)
	term.Type("[y/N]: ", "y")
	term.Expect("Allowed")
	term.Wait()
}

// A headless is a running stand-in, with the server that it was told to start.
type headless struct {
	*rig.Server
	dir, started string
}

func awaitHeadless(p *rig.Project) (h headless) {
	p.T.Helper()
	rig.Eventually(p.T, "the client starts", func() bool {
		started, _ := os.ReadFile(filepath.Join(p.Home, "run"))
		h.started = string(started)
		return h.started != ""
	})
	h.dir, _, _ = strings.Cut(h.started, "\n")
	var args []string
	rig.Must(p.T, json.Unmarshal([]byte(regexp.MustCompile(`\["serve".*?\]`).FindString(h.started)), &args))
	h.Server = rig.Attach(p.T, p.In(h.dir).Command(args...), probe.Options{Name: "codex"})
	return h
}

func (h headless) end(p *rig.Project) {
	rig.Must(p.T, h.Close(), os.Remove(filepath.Join(p.Home, "run")))
	rig.Eventually(p.T, "the checkout is gone", func() bool {
		_, err := os.Stat(h.dir)
		return err != nil
	})
}

func limitOf(content string, more rig.Args) rig.Args {
	args := rig.Args{"to": "any", "title": "Quokka", "rationale": "Quokka", "diff": rig.AddFile("limit", content)}
	maps.Copy(args, more)
	return args
}

func TestHeadlessReviewerFollowsAChange(t *testing.T) {
	p := withStandIns(t, "codex")
	rig.Must(t, os.Symlink(p.Home, p.Path("out")))
	p.Commit()
	p.Env = append(p.Env, "CODEX_THREAD_ID=author", "LEDGER_MCP_AGENT=codex")
	author, start := p.Serve("codex"), rig.Args{"start_reviewer": "codex"}
	refusal := author.Call("ledger_propose", limitOf("1", start)).Refused("human-required", "nothing was done")
	p.Decide(regexp.MustCompile(`ask-\w+`).FindString(refusal.Get("message")), "go")
	other := author.ProposeTo("any", "Another").Get("id")
	first := author.Call("ledger_propose", limitOf("1", start)).OK().Get("id")

	h := awaitHeadless(p)
	if leak := regexp.MustCompile(`Quokka|CODEX_THREAD_ID|LEDGER_MCP_`).FindString(h.started); leak != "" {
		t.Errorf("the client was given %s:\n%s", leak, h.started)
	}
	rig.Contains(t, author.Call("ledger_show", rig.Args{"id": first}).Get("notes"), "reviewer+codex is at work")
	rig.JSON{T: t, Raw: rig.Value(h.Request(t.Context(), "tools/list", nil))}.WantLen("tools", 3)
	for _, args := range []rig.Args{{"id": other}, {"id": first, "since": other}, {"file": p.Path("README.md")}} {
		h.Call("ledger_show", args).Refused("forbidden")
	}
	h.Call("ledger_review", rig.Args{"target": other, "verdict": "approved"}).Refused("forbidden")
	rig.Contains(t, h.Call("ledger_read", rig.Args{"path": "limit"}).Get("text"), "1\t1\n")
	rig.Contains(t, h.Call("ledger_read", nil).Get("text"), "README.md")
	h.Call("ledger_read", rig.Args{"path": "out/run"}).Refused("not-found")
	for _, path := range []string{"../project.log", p.Path("README.md")} {
		h.Call("ledger_read", rig.Args{"path": path}).Want("ok", "false")
	}
	h.Call("ledger_review", rig.Args{"target": first, "verdict": "rejected", "findings": []string{"limit:1: Too few."}}).OK()
	h.Call("ledger_review", rig.Args{"target": first, "verdict": "approved"}).Refused("forbidden", "final")
	h.end(p)
	p.Run("review", first, "--with", "codex").Want(0, "REJECTED", "alice/project/reviewer+codex", "Too few.")

	same := author.Call("ledger_propose", limitOf("1", rig.Args{"revises": first})).OK().Get("id")
	rig.Contains(t, author.Call("ledger_show", rig.Args{"id": same, "wait": 100}).Get("notes"), "has rejected this very change")

	// A command in Codex's own shell revises nothing but its indentation, and waits.
	revising := p.Command("call", "ledger_propose", string(probe.Encode(limitOf("  1", rig.Args{"revises": same}))))
	var printed strings.Builder
	revising.Stdout = &printed
	rig.Must(t, revising.Start())
	h = awaitHeadless(p)
	rig.Contains(t, h.started, `since "`+first+`"`)
	last := regexp.MustCompile(`--proposal=([\w-]+)`).FindStringSubmatch(h.started)[1]
	rig.Contains(t, h.Call("ledger_show", rig.Args{"id": last, "since": first}).OK().Get("diff"), "-1\n+  1")
	h.Call("ledger_review", rig.Args{"target": last, "verdict": "approved"}).OK().WantNo("ignored")
	h.end(p)
	rig.Must(t, revising.Wait())
	rig.Contains(t, printed.String(), "reviewer+codex: APPROVED")
	author.Call("ledger_show", rig.Args{"id": last}).Want("resolution", "approved")

	p.Run("allow", "revoke", "reviewer").Want(0)
	rig.Contains(t, author.Call("ledger_propose", limitOf("4", rig.Args{"revises": last})).OK().Get("notes"), "does not go back to codex")
	p.Run("serve", "--agent", "reviewer+codex").Want(2)
}

func TestAnAllowanceAnswersAllWhoAskedForIt(t *testing.T) {
	p := withStandIns(t, "claude", "codex")
	first, second := p.Serve("cursor"), claudeWindow(p)
	ask := func(agent *rig.Server, client string) string {
		refusal := agent.Call("ledger_propose", limitOf("1", rig.Args{"start_reviewer": client})).Refused("human-required")
		return regexp.MustCompile(`ask-\w+`).FindString(refusal.Get("message"))
	}
	ask(first, "codex")
	waited, other := ask(second.Server, "codex"), ask(first, "claude")
	allowReviewer(p, "codex")
	first.Call("status", nil).WantLen("questions", 1).Want("questions.0.id", other)
	rig.Contains(t, second.Pipe(second.event("Stop", nil), "hook", "claude").Stdout, waited)
	second.Call("ask", rig.Args{"id": waited}).Want("status", "go", "channel", "terminal")

	p.Run("allow", "revoke", "reviewer").Want(0)
	again, twin := ask(first, "codex"), ask(second.Server, "codex")
	p.Decide(again, "go")
	second.Call("ask", rig.Args{"id": twin, "wait": 0}).Want("status", "go")
}

func TestAllowTakesEitherSpellingAndAsksAgainIfUnclear(t *testing.T) {
	p := withStandIns(t, "codex")
	for _, c := range []struct{ word, says string }{{"", "Not allowed"}, {"d", "Not allowed"}, {"G", "Allowed"}} {
		term := p.Terminal("allow", "--reviewer", "codex")
		term.Type("[y/N]: ", "sure")
		term.Type("[y/N]: ", c.word)
		term.Expect(c.says)
		term.Wait()
	}
}

func TestFailedReviewerIsReportedAndApprovesNothing(t *testing.T) {
	p := withStandIns(t, "claude")
	allowReviewer(p, "claude")
	allowReviewer(p, "codex")
	w := claudeWindow(p)
	woken := func(id, reason string) {
		t.Helper()
		rig.Eventually(t, "the author is told", func() bool {
			return strings.Contains(w.Pipe(w.event("Stop", nil), "hook", "claude").Stdout, "1 failed review (call ledger_show for "+id)
		})
		rig.Eventually(t, "the reason is shown", func() bool {
			return strings.Contains(w.Call("ledger_show", rig.Args{"id": id}).Want("resolution", "pending").Get("notes"), reason)
		})
	}
	propose := func(content, client string) string {
		return w.Call("ledger_propose", limitOf(content, rig.Args{"start_reviewer": client})).OK().Get("id")
	}
	woken(propose("1", "codex"), "could not be started")
	id := propose("2", "claude")
	awaitHeadless(p).end(p)
	woken(id, "ended without one")
	p.Run("review", id, "--with", "claude", "--timeout", "200ms").Want(1, "out of time", "no-verdict")
	p.In(p.Home).Write("signed-out", "")
	woken(propose("3", "claude"), "It printed: Retrying | Not logged in")
	later := w.Call("ledger_propose", limitOf("4", rig.Args{"revises": id})).OK().Get("id")
	p.Run("review", id, "--with", "claude").Want(2, "superseded", later, "can still land")
}

func TestAMissingOrBrokenReviewerIsToldAsSuch(t *testing.T) {
	p := withStandIns(t)
	author := p.Serve("claude-code")
	id := author.Call("ledger_propose", limitOf("1", nil)).OK().Get("id")
	author.Call("ledger_propose", limitOf("2", rig.Args{"start_reviewer": "codex"})).Refused("no-client", "nothing was done: codex is not on the PATH")
	p.Run("review", id, "--with", "codex").Want(1, "no-client")
	author.Call("status", nil).WantLen("questions", 0)

	term := p.Terminal("allow", "--reviewer", "codex")
	rig.Contains(t, term.Type("[y/N]: ", "y"), "codex is not on the PATH")
	term.Wait()
	p.Run("doctor").Want(0, "reviewer codex", "it is allowed, but codex is not on the PATH")

	bin := p.In(filepath.Join(p.Home, "bin"))
	for script, says := range map[string]string{
		"#!/bin/sh\nexit 126": "installed again", "#!/bin/sh\nexit 127": "installed again", "#!/no/shell": "installed again", "#!/bin/sh\nexit 1": "signed out",
	} {
		bin.Write("codex", script+"\n")
		rig.Must(t, os.Chmod(bin.Path("codex"), 0o755))
		p.Run("review", id, "--with", "codex").Want(1, "no-verdict", says)
	}
	p.Run("doctor").Want(0, "allowed; "+bin.Path("codex"))
}

func TestReviewersStopAtTheCapOnRevisions(t *testing.T) {
	p := withStandIns(t, "codex")
	allowReviewer(p, "codex")
	p.In(p.Home).Write("signed-out", "") // so that each run ends at once
	author, revisions := p.Serve("claude-code"), 0
	first := author.Call("ledger_propose", limitOf("0", nil)).OK().Get("id")
	revise := func(parent, note string) rig.JSON {
		t.Helper()
		revisions++
		result := author.Call("ledger_propose", limitOf(strconv.Itoa(revisions), rig.Args{"revises": parent, "start_reviewer": "codex"})).OK()
		rig.Contains(t, result.Get("notes"), note)
		return result
	}
	question := func(result rig.JSON) string { return regexp.MustCompile(`ask-\w+`).FindString(result.Get("notes")) }
	ran := func(id string) bool {
		return strings.Contains(author.Call("ledger_show", rig.Args{"id": id}).Get("notes"), "reviewer+codex")
	}
	last := first
	for range 5 {
		last = revise(last, "Starting").Get("id")
	}
	sixth := revise(last, "No reviewer was started: this change is past the cap")
	seventh := revise(sixth.Get("id"), question(sixth)).Get("id")
	shell := *p
	shell.Env = append(slices.Clone(p.Env), "CLAUDECODE=1")
	shell.Run("review", seventh, "--with", "codex").Want(1, "human-required", question(sixth))
	if ran(seventh) {
		t.Error("a reviewer ran past the cap")
	}

	p.Decide(question(sixth), "go")
	rig.Eventually(t, "the latest revision is reviewed", func() bool { return ran(seventh) })
	for range 3 {
		revise(first, "Starting") // counts, though it is no step further from the first
	}
	p.Decide(question(revise(first, "has yet to allow more")), "deny")
	last = revise(first, "did not allow more").Get("id")
	if ran(sixth.Get("id")) || ran(last) {
		t.Error("a superseded or denied revision was reviewed")
	}
	p.Terminal("review", last, "--with", "codex").Expect("Not logged in")
}

func TestProposingAfreshIsNoWayRoundTheCap(t *testing.T) {
	p := withStandIns(t, "codex")
	allowReviewer(p, "codex")
	p.In(p.Home).Write("signed-out", "")
	author := p.Serve("claude-code")
	propose := func(n int) rig.JSON {
		return author.Call("ledger_propose", limitOf(strconv.Itoa(n), rig.Args{"start_reviewer": "codex"})).OK()
	}
	for n := range 10 {
		rig.Contains(t, propose(n).Get("notes"), "Starting")
	}
	held := propose(10)
	rig.Contains(t, held.Get("notes"), "No reviewer was started: you have started 10 reviews with no approval")
	p.Env = append(p.Env, "CLAUDECODE=1")
	p.Run("review", held.Get("id"), "--with", "codex", "--agent", "claude-code").Want(1, "human-required")
}

func TestReviewerEndsWithItsServer(t *testing.T) {
	p := withStandIns(t, "claude")
	allowReviewer(p, "claude")
	alive := filepath.Join(p.Home, "alive")
	rig.Must(t, exec.Command(rig.Need(t, "mkfifo"), alive).Run())
	author := p.Serve("codex")
	id := author.Call("ledger_propose", limitOf("1", rig.Args{"start_reviewer": "claude"})).OK().Get("id")
	pipe := rig.Value(os.Open(alive))
	defer pipe.Close()
	if !rig.Value(filelock.Held(filepath.Join(p.Store(), "reviewers", id+".lock"))) {
		t.Error("a second reviewer could start")
	}
	author.Kill()
	_, _ = pipe.Read(make([]byte, 1)) // returns once the client's child has died
	p.Run("show", id).Want(0, "the process that started it ended first")
}
