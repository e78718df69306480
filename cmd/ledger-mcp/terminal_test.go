//go:build unix

package main_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

const erase = "\r\x1b[K"

// heldSync is a project whose git cannot reach its mirror until release is called.
func heldSync(t *testing.T) (p *rig.Project, release func()) {
	p = rig.New(t)
	p.Git("init", "-q", "--bare", p.Path("mirror.git"))
	p.Run("remote", "add", "far", p.Path("mirror.git")).Want(0)
	p.Write("bin/git", fmt.Sprintf("#!/bin/sh\ncase \" $* \" in *' fetch '*|*' ls-remote '*) while [ -e '%s' ]; do sleep 0.1; done;; esac\nexec '%s' \"$@\"\n",
		p.Path("held"), rig.Need(t, "git")))
	rig.Must(t, os.Chmod(p.Path("bin/git"), 0o755))
	p.Write("held", "")
	p.Env = []string{"PATH=" + p.Path("bin") + ":" + os.Getenv("PATH")}
	return p, func() { rig.Must(t, os.Remove(p.Path("held"))) }
}

func TestProgressNamesTheStepAndGivesWayToTheResult(t *testing.T) {
	t.Parallel()
	p, release := heldSync(t)
	term := p.Terminal("sync")
	term.Expect(erase + "Syncing with the mirror far… ")
	release()
	rig.Contains(t, term.Expect("received 0"), "s"+erase+"far: sent 0")
}

func TestProgressIsOnlyForAPersonWhoWaits(t *testing.T) {
	t.Parallel()
	p, release := heldSync(t)
	id := p.Serve("codex").Ask("Ship it?")
	with := func(variable string) *rig.Project {
		other := p.In(p.Dir)
		other.Env = append([]string{variable}, p.Env...)
		return other
	}
	asked := p.Terminal("answer", id)
	asked.Expect("[s]kip: ")
	watcher := p.Terminal("watch")
	watcher.Expect("Watching")
	inShell, dumb := with("CLAUDECODE=1").Terminal("sync"), with("TERM=dumb").Terminal("sync")
	var piped strings.Builder
	cmd := p.Command("sync")
	cmd.Stderr = &piped
	rig.Must(t, cmd.Start())

	// By the time that this one has drawn its line for a while, the others would have drawn theirs.
	clock := p.Terminal("sync")
	for range 4 {
		clock.Expect("… ")
	}
	release()
	rig.Must(t, cmd.Wait())
	p.Serve("cursor").Ask("And then?")
	for name, shown := range map[string]string{
		"a prompt": asked.Type("", "g") + asked.Expect("g\r\n"), "watch": watcher.Expect("And then?"),
		"an agent's shell": inShell.Expect("received"), "a dumb terminal": dumb.Expect("received"), "a pipe": piped.String(),
	} {
		if strings.Contains(shown, "…") {
			t.Errorf("%s shows progress: %q", name, shown)
		}
	}
}

func TestAnAgentsShellIsNeverAsked(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	id := p.Serve("codex").Ask("Ship it?")
	p.Env = []string{"CLAUDECODE=1"}
	for want, args := range map[string][]string{
		"human-required":             {"answer", id},
		"delivered once you approve": {"handoff", "send", "--type", "share", "--to", "codex", "--title", "T", "--summary", "S", "--finding", "F"},
	} {
		term := p.Terminal(args...)
		term.Type("", "g\n") // which would approve, with no note
		term.Expect(want)
	}
}

func TestListMarksWhatYourKeySignedUnderAnotherName(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	for title, flags := range map[string][]string{"Mine": nil, "Borrowed": {"--from", "mallory/app/codex"}} {
		p.Run(append([]string{"propose", "--to", "any", "--title", title, "--rationale", "Why", "--diff", rig.AddFile(title, "x")}, flags...)...).Want(0)
	}
	term := p.Terminal("list")
	table := term.Expect("TITLE") + term.Expect("\n") + term.Expect("\n") + term.Expect("\n")
	rig.Contains(t, table, "Mine", "mallory/app/codex (your key)")
	if strings.Count(table, "(your key)") != 1 {
		t.Errorf("your own name is marked too: %s", table)
	}
}

func TestCtrlCIsReportedAsAnInterruption(t *testing.T) {
	t.Parallel()
	p, release := heldSync(t)
	defer release()
	term := p.Terminal("sync")
	term.Type("… ", "\x03")
	term.Expect("ledger-mcp: interrupted")
}

func TestAPersonIsToldThatTheirProposalHasNoDiff(t *testing.T) {
	t.Parallel()
	rig.New(t).Terminal("propose", "--to", "any", "--title", "T", "--rationale", "Why").Expect("has no diff")
}
