package web_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/home"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
)

// reviewer calls the routes of the Proposals view in an inbox's first project.
type reviewer struct {
	*inbox
	project string
}

func startReviewer(t *testing.T, p *rig.Project, flags ...string) reviewer {
	in := startInbox(t, p, flags...)
	return reviewer{in, in.get("/model").Get("projects.0.id")}
}

func (r reviewer) list(args rig.Args) rig.JSON {
	r.t.Helper()
	return r.get("/view/" + r.project + "/proposals?args=" + url.QueryEscape(string(verb.Marshal(args))))
}

func (r reviewer) proposal(id string) rig.JSON {
	r.t.Helper()
	return r.get("/view/" + r.project + "/proposal?args=%22" + id + "%22")
}

func (r reviewer) act(status int, name string, args rig.Args) rig.JSON {
	r.t.Helper()
	return r.call(status, "POST", "/act/"+r.project+"/"+name, string(verb.Marshal(args)), nil)
}

// damage changes a word in an entry's file.
func damage(t *testing.T, p *rig.Project, id, word string) {
	file := filepath.Join(p.Store(), "ledger", id+".json")
	content, err := os.ReadFile(file)
	rig.Must(t, err)
	rig.Must(t, os.WriteFile(file, []byte(strings.Replace(string(content), word, word+"!", 1)), 0o600))
}

// saveMany puts n proposals for codex in the project's ledger, with no sync for each.
func saveMany(t *testing.T, p *rig.Project, n int) {
	key, err := home.Home{Dir: filepath.Join(p.Home, ".ledger-mcp")}.Signer()
	rig.Must(t, err)
	for i := range n {
		entry, err := kernel.Seal(proposal(fmt.Sprint("Routine change ", i), "Tidy.", ""), time.Now(), key)
		rig.Must(t, err, os.WriteFile(filepath.Join(ledger.Ledger{Store: p.Store()}.Dir(), entry.ID+".json"), verb.Marshal(entry), 0o600))
	}
}

// claudeWindow returns the project as Claude Code's processes see it, with this process playing that.
func claudeWindow(p *rig.Project) *rig.Project {
	window := p.In(p.Dir)
	window.Env = []string{"CLAUDECODE=1", "CLAUDE_CODE_SESSION_ATTENDED=1", fmt.Sprint("CLAUDE_PID=", os.Getpid()), "CLAUDE_PROJECT_DIR=" + p.Dir}
	return window
}

// awaitWake runs an idle window's hook until that has news.
func awaitWake(window *rig.Project) rig.Output {
	return window.Pipe(string(verb.Marshal(rig.Args{"hook_event_name": "Stop", "session_id": "idle", "cwd": window.Dir})), "hook", "claude", "--wait")
}

func TestAReviewInTheInboxIsThePersons(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	window := claudeWindow(p)
	r, author := startReviewer(t, p, "--from", "someone/else"), window.Serve("claude-code")
	propose := func(line string, more rig.Args) string {
		more["rationale"], more["diff"] = "Needed.", rig.AddFile("a.txt", line)
		return author.Call("ledger_propose", more).OK().Get("id")
	}
	first := propose("one", rig.Args{"to": "alice", "title": "Add a"})
	r.list(nil).Want("proposals.0.attention", "addressed", "counts.yours", "1")
	r.call(401, "POST", "/act/"+r.project+"/review", `{"target":"`+first+`","verdict":"approved"}`, noToken)
	r.act(400, "review", rig.Args{"target": first, "verdict": "rejected", "findings": []string{"a.txt:2: no such line"}})
	rejection := r.act(200, "review", rig.Args{"target": first, "verdict": "rejected", "findings": []string{"a.txt:1: say two"}})
	rejection.Want("entry.from", "alice/project/human")
	awaitWake(window).Want(2, first)
	r.list(nil).Want("proposals.0.status", "rejected").WantNo("proposals.0.attention")
	p.Run("show", first).Want(0, "signer trusted", "by alice/project/human · signer your own key, which is no proof of a person")
	p.Run("review", "--from", "mallory/app/codex", "--target", first, "--verdict", "approved").Want(0)
	p.Run("show", first).Want(0, "by mallory/app/codex · signer your own key, under another name")

	second := propose("two", rig.Args{"revises": first})
	r.list(nil).WantLen("proposals", 1).Want("proposals.0.attention", "revised", "proposals.0.revision", "2")
	r.proposal(second).Want("rounds.0.reviewed", "true", "rounds.1.reviewed", "false", "earlier_reviews.0.stands", "true")
	// An agent's approval does not turn it green while the person's rejection stands.
	p.Run("review", "--agent", "codex", "--target", second, "--verdict", "approved").Want(0)
	r.proposal(second).Want("resolution", "approved", "status", "contested")
	r.act(200, "dismiss", rig.Args{"ID": rejection.Get("id"), "Reason": "Done."})
	r.proposal(second).Want("status", "approved", "needs", "[]", "records.0.from", "alice/project/human", "records.0.details.reason", "Done.")
	r.act(200, "land", rig.Args{"id": second}).Want("outcome.ok", "true")
	r.list(rig.Args{"filter": "landed"}).Want("proposals.0.id", second, "counts.landed", "1", "counts.superseded", "1", "counts.all", "2")
	r.list(rig.Args{"filter": "all", "search": first}).WantLen("proposals", 1).Want("counts.all", "1", "counts.superseded", "1")
	rig.Contains(t, p.Read("a.txt"), "two")
}

func TestAnInboxFromAnAgentsShellSignsNothingAsThePerson(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	id := save(t, p, proposal("Add a", "Needed.", rig.AddFile("a.txt", "one")))
	p.Env = append(p.Env, "CLAUDECODE=1")
	r := startReviewer(t, p)
	r.act(503, "review", rig.Args{"target": id, "verdict": "approved"}).Refused("human-required", "claude-code's shell")
	r.act(503, "land", rig.Args{"id": id}).Refused("human-required")
	r.proposal(id).Want("status", "pending").WantNo("reviews")
}

func TestWhatNeedsThePersonIsListedFirst(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	disputed := save(t, p, proposal("The oldest", "Why.", rig.AddFile("a.txt", "one")))
	save(t, p, review(disputed, kernel.Approve))
	objection := review(disputed, kernel.Reject, "It loses data.")
	objection.From = "alice/storefront/cursor"
	rejection := save(t, p, objection)
	saveMany(t, p, 203)
	r := startReviewer(t, p)
	r.list(nil).WantLen("proposals", 50).Want("proposals.0.id", disputed, "proposals.0.attention", "contested", "counts.open", "204", "counts.pending", "203")
	r.list(rig.Args{"search": "202 ROUTINE change"}).Want("proposals.0.status", "pending").WantNo("counts.contested")
	r.list(rig.Args{"filter": "pending", "limit": 500}).WantLen("proposals", 203)
	r.call(400, "GET", "/view/"+r.project+"/proposals?args="+url.QueryEscape(`{"filter":"green"}`), "", nil)

	damage(t, p, rejection, "loses") // too old a file for the index to look at by itself
	r.list(nil).Want("proposals.0.id", disputed, "proposals.0.attention", "damaged", "counts.held", "204", "failed", "1").WantNo("counts.approved")
	r.proposal(disputed).Want("status", "held", "held_by.0.code", "ledger-digest-mismatch")
	p.Run("show", disputed).Want(0, rejection+".json, which fails to verify")
}

func TestAProposalsPageNoticesAnOldRejectionThatWasWrittenOver(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	id := save(t, p, proposal("The oldest", "Why.", rig.AddFile("a.txt", "one")))
	rejection := save(t, p, review(id, kernel.Reject, "It loses data."))
	saveMany(t, p, 130)
	r := startReviewer(t, p)
	r.proposal(id).Want("status", "rejected")
	damage(t, p, rejection, "loses")
	r.proposal(id).Want("status", "held")
}
