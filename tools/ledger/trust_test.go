package ledger_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"ledger-mcp/internal/dev/rig"
)

// newBob returns a project of another person, with a key of his own.
func newBob(t *testing.T) *rig.Project {
	p := rig.New(t)
	p.Git("config", "user.email", "bob@example.com")
	return p
}

// renamed moves the project's folder.
func renamed(p *rig.Project) *rig.Project {
	rig.Must(p.T, os.Rename(p.Dir, p.Dir+"-renamed"))
	return p.In(p.Dir + "-renamed")
}

// withEnv returns the project as a shell with one more variable sees it.
func withEnv(p *rig.Project, variable string) *rig.Project {
	marked := p.In(p.Dir)
	marked.Env = []string{variable}
	return marked
}

// withoutReceipts leaves the store as a version without receipts would have.
func withoutReceipts(p *rig.Project) {
	rig.Must(p.T, os.RemoveAll(filepath.Join(p.Store(), "receipts")))
}

// proposeFile has the command propose a new file, and returns the proposal's id.
func proposeFile(p *rig.Project, name, to string, flags ...string) string {
	p.T.Helper()
	return p.Run(append([]string{"propose", "--to", to, "--title", name, "--rationale", "Needed", "--diff", rig.AddFile(name, "text")}, flags...)...).Want(0).JSON().Get("id")
}

func approval(id string, flags ...string) []string {
	return append([]string{"review", "--target", id, "--verdict", "approved"}, flags...)
}

func wantResolution(p *rig.Project, id, want string) {
	p.T.Helper()
	p.Run("show", id, "--json").Want(0).JSON().Want("resolution", want)
}

// runOffered runs the `trust add` command that text offers.
func runOffered(p *rig.Project, text string) {
	p.T.Helper()
	words := regexp.MustCompile(`ledger-mcp trust add "([^"]+)" "([^"]+)"`).FindStringSubmatch(text)
	if words == nil {
		p.T.Fatalf("no command is offered in:\n%s", text)
	}
	p.Run("trust", "add", words[1], words[2]).Want(0)
}

func TestAStrangersApprovalNeedsAPerson(t *testing.T) {
	t.Parallel()
	me, bob := rig.New(t), newBob(t)
	newMirror("team", me, bob)
	id := proposeFile(bob, "a.txt", "app", "--agent", "author")
	bob.Run(approval(id, "--agent", "reviewer")...).Want(0)
	bob.Run("sync").Want(0)
	me.Run("sync").Want(0)

	me.Run("list").Want(0).JSON().Want("resolution.approved", "1")
	question := me.Run("land", id, "--json").Want(1).JSON().Refused("human-required", "trusted").Get("question")
	shown := me.AnswerAtTerminal(question, "deny", "")
	rig.Contains(t, shown, "bob/project/reviewer", bob.Run("key", "--json").JSON().Get("fingerprint"))
	runOffered(me, shown)
	me.Run("land", id).Want(0)
}

func TestAnAuthorIsNotItsOwnReviewer(t *testing.T) {
	t.Parallel()
	byServer := func(s *rig.Server, id string) {
		s.T.Helper()
		rig.Contains(s.T, s.Call("ledger_review", rig.Args{"target": id, "verdict": "approved"}).Want("ignored", "self-approval").Get("notes.0"), "does not count")
	}
	ways := map[string]func(p *rig.Project, id string) *rig.Project{
		"agent_set": func(p *rig.Project, id string) *rig.Project {
			s := p.ServeAll("claude-code")
			s.Call("agent_set", rig.Args{"name": "other"}).OK()
			byServer(s, id)
			return p
		},
		"a renamed folder and another email": func(p *rig.Project, id string) *rig.Project {
			p = renamed(p)
			p.Git("config", "user.email", "other@example.com")
			byServer(p.Serve("claude-code"), id)
			return p
		},
		"a command in another worktree": func(p *rig.Project, id string) *rig.Project {
			p.Git("worktree", "add", "-q", "--detach", p.Dir+"-fix")
			p.In(p.Dir+"-fix").Run(approval(id)...).Want(0, "does not count")
			return p
		},
		"flags and a terminal in its shell": func(p *rig.Project, id string) *rig.Project {
			withEnv(p, "CLAUDECODE=1").Terminal(approval(id, "--agent", "reviewer", "--from", "qa")...).Expect("does not count")
			return p
		},
	}
	for name, approve := range ways {
		for _, version := range []string{"with a receipt", "without"} {
			t.Run(name+" "+version, func(t *testing.T) {
				t.Parallel()
				p := rig.New(t)
				author := p.Serve("claude-code")
				id := author.ProposeTo("any", "Mine").Get("id")
				rig.Must(t, author.Close())
				if version == "without" {
					withoutReceipts(p)
				}
				p = approve(p, id)
				// A reader with no store sees the same.
				p.Run("list", "--dir", filepath.Join(p.Store(), "ledger")).Want(0).JSON().
					Want("resolution.pending", "1", "resolution.proposals.0.ignored.0.reason", "self-approval")
				p.Run("land", id).Want(1, "human-required")
			})
		}
	}
}

func TestANameTakenBeforeProposingHidesNoAuthor(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	author := p.ServeAll("cursor")
	author.Call("agent_set", rig.Args{"name": "window-1"}).OK()
	approve := rig.Args{"target": author.ProposeTo("any", "Mine").Get("id"), "verdict": "approved"}
	restarted := p.Serve("cursor")
	restarted.Call("ledger_review", approve).Want("ignored", "self-approval")
	withoutReceipts(p)
	restarted.Call("ledger_review", approve).Want("ignored", "self-approval")
}

func TestWhoElseCounts(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	claude := p.Serve("claude-code")
	counts := func(id string) { t.Helper(); wantResolution(p, id, "approved") }

	id := claude.ProposeTo("any", "A named command in another client's shell").Get("id")
	withEnv(p, "CODEX_THREAD_ID=7").Run(approval(id, "--agent", "reviewer")...).Want(0)
	counts(id)

	id = proposeFile(p, "labels", "app", "--from", "lib")
	p.Run(approval(id, "--from", "app")...).Want(0)
	counts(id)

	id = proposeFile(p, "a-person-after-a-script", "any")
	p.Terminal(approval(id)...).Expect("stays in this project")
	counts(id)

	typed := p.Terminal("propose", "--to", "any", "--title", "Typed", "--rationale", "Needed").Expect("stays in this project")
	id = regexp.MustCompile(`ldg-[0-9a-f]{16}`).FindString(typed)
	p.Terminal(approval(id)...).Expect("does not count")

	fromLib := p.Sibling("lib").Serve("claude-code")
	for _, upgraded := range []bool{false, true} {
		id = claude.Call("ledger_import", rig.Args{"text": fromLib.ProposeTo("project", "From lib").Get("entry")}).OK().Get("id")
		if upgraded {
			withoutReceipts(p)
		}
		claude.Call("ledger_review", rig.Args{"target": id, "verdict": "approved"}).OK().WantNo("ignored")
		counts(id)
	}
}

func mirrored(mirror *rig.Project) string { return mirror.Git("rev-list", "--all", "--objects") }

func TestWhatLeavesIsDecidedOnce(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"with receipts", "without"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			p := rig.New(t)
			mirror := newMirror("team", p)
			p.Run("--agent", "helper", "call", "status", "{}").Want(0)
			private := []string{proposeFile(p, "a", "alice/project/codex"), proposeFile(p, "b", "Helper")}
			private = append(private, p.Run(approval(private[0], "--agent", "qa", "--to", "bob")...).Want(0).JSON().Get("id"))
			public, later := proposeFile(p, "c", "bob/app"), proposeFile(p, "d", "app")
			p.Run("--agent", "app", "call", "status", "{}").Want(0)
			if version == "without" {
				withoutReceipts(p)
			}
			p = renamed(p)
			p.Git("config", "user.email", "other@example.com")

			synced := p.Run("sync", "--json").Want(0).JSON()
			if version == "without" {
				synced.Want("kept", `["`+later+`"]`, "mirrors.0.sent", `["`+public+`"]`)
				withEnv(p, "GEMINI_CLI=1").Run("remote", "send", later).Want(1, "human-required")
				p.Run("sync").Want(0, later, "remote send")
				p.Run("remote", "send", later).Want(0, "sent 1")
			}
			rig.Contains(t, mirrored(mirror), public, later)
			for _, id := range private {
				if strings.Contains(mirrored(mirror), id) {
					t.Errorf("%s has left", id)
				}
			}
		})
	}
}

func TestWithADamagedJournalAnEntryStaysAndSaysSo(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	mirror := newMirror("team", p)
	p.Write(".git/ledger-mcp/journal.db", strings.Repeat("damaged ", 100))
	minted := p.Serve("codex").Call("ledger_propose", rig.Args{"to": "helper", "title": "T", "rationale": "R"})
	rig.Contains(t, minted.Get("notes"), "stays in this project", "remote send")
	rig.Must(t, os.Remove(filepath.Join(p.Store(), "journal.db")))
	p.Run("sync", "--json").Want(0).JSON().Want("kept.0", minted.Get("id"))
	p.Run("remote", "keep", minted.Get("id")).Want(0)
	p.Run("sync", "--json").Want(0).JSON().WantNo("kept")
	if got := mirrored(mirror); got != "" {
		t.Error(got)
	}
}

func TestAnUnexpectedKeyHoldsUpOneProposal(t *testing.T) {
	t.Parallel()
	me, bob, laptop := rig.New(t), newBob(t), newBob(t)
	newMirror("team", me, laptop)
	me.Run("trust", "add", "bob/*", strings.TrimSpace(bob.Run("key").Stdout)).Want(0)
	held, free := proposeFile(me, "held", "bob"), proposeFile(me, "free", "bob")
	for _, id := range []string{held, free} {
		me.Run(approval(id, "--agent", "reviewer")...).Want(0)
	}
	me.Run("sync").Want(0)
	laptop.Run("sync").Want(0)
	laptop.Run("review", "--target", held, "--verdict", "rejected").Want(0)
	laptop.Run("sync").Want(0)

	first := me.Run("sync").Want(0, "bob/project/cli", "trust add")
	me.Run("sync", "--json").Want(0).JSON().Want("untrusted.0.proposals", `["`+held+`"]`)
	me.Write(".git/ledger-mcp/ledger/._notes.json", "\x00\x05")
	me.Run("land", free).Want(0)
	me.Run("land", held).Want(1, "ledger-inbox-unverified", "trust add")
	runOffered(me, first.Stdout)
	wantResolution(me, held, "contested")

	me.Write(".git/ledger-mcp/ledger/"+free+".2.json", "{")
	me.Run("land", held).Want(1, "ledger-inbox-unverified", "nothing lands")
	me.Run("quarantine", "._notes.json", free+".2.json").Want(0)
	me.Run("list").Want(0)
}

func TestARetiredKeyVouchesForWhatCameBefore(t *testing.T) {
	t.Parallel()
	me, bob := rig.New(t), newBob(t)
	newMirror("team", me, bob)
	send := func(name string) (id string) {
		id = proposeFile(bob, name, "app")
		bob.Run(approval(id, "--agent", "reviewer")...).Want(0)
		bob.Run("sync").Want(0)
		me.Run("sync").Want(0)
		return id
	}
	before := send("before")
	limit := time.Now().UTC().Truncate(time.Second).Add(time.Second)
	time.Sleep(time.Until(limit))
	after := send("after")
	me.In(me.Home).Write(".ledger-mcp/allowed_signers", `bob/* valid-before="`+limit.Format("20060102150405Z")+`" `+bob.Run("key").Stdout)

	me.Run("verify", filepath.Join(me.Store(), "mirrors", "team", "ledger", before+".json")).Want(0).JSON().Want("signer.status", "trusted")
	me.Run("land", before).Want(0)
	me.Run("land", after).Want(1, "ledger-untrusted-signer")
	if out := me.Run("sync").Want(0, after).Stdout; strings.Contains(out, "trust add") {
		t.Errorf("a retired key is offered again:\n%s", out)
	}
}

func TestSyncTellsOfNoMirrorAndOfAnEmptiedOne(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	s := p.Serve("codex")
	rig.Contains(t, s.Call("ledger_sync", nil).OK().Get("notes"), "no mirror", "remote add")
	id := s.ProposeTo("bob", "Goes out").Get("id")
	s.Call("ledger_sync", nil).Refused("ledger-unsent", "no mirror")

	mirror := newMirror("backup", p)
	p.Run("sync").Want(0)
	rig.Must(t, os.RemoveAll(mirror.Dir), os.Mkdir(mirror.Dir, 0o700))
	mirror.Git("init", "-q", "--bare", "-b", "main")
	p.Run("sync").Want(1, "ledger-mirror-lost-entry", "ledger-mcp remote refill backup")
	p.Run("sync").Want(0, "ledger-mcp remote refill backup")
	p.Run("remote", "refill", "backup").Want(0, "sent 1")
	rig.Contains(t, mirrored(mirror), id)
	s.Call("ledger_sync", nil).OK().WantNo("notes", "mirrors.0.dropped")
}
