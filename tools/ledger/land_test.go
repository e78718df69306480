package ledger_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/dev/foreign"
	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/home"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/probe"
	"ledger-mcp/kernel"
)

// site is a project with an agent that lands.
type site struct {
	*rig.Project
	lander *rig.Server
}

func newSite(t *testing.T) site {
	t.Helper()
	t.Parallel()
	p := rig.New(t)
	p.Write("limit", "1\n")
	p.Commit()
	return site{p, p.Serve("cursor")}
}

const raiseLimit = "--- a/limit\n+++ b/limit\n@@ -1 +1 @@\n-1\n+3\n"

func (s site) save(draft kernel.Entry) string {
	s.T.Helper()
	draft.CreatedAt = time.Now().UTC().Format(time.RFC3339Nano)
	entry, err := foreign.Seal(draft)
	if draft.Kind == kernel.Review {
		key := rig.Value(home.Home{Dir: filepath.Join(s.Home, ".ledger-mcp")}.Signer())
		entry, err = kernel.Seal(draft, time.Now(), key)
	}
	rig.Must(s.T, err)
	_, _, err = ledger.Ledger{Store: s.Store()}.Save(entry, ledger.Stays, nil)
	rig.Must(s.T, err)
	return entry.ID
}

func (s site) propose(diff string) string {
	s.T.Helper()
	return s.save(kernel.Entry{Header: kernel.Header{Kind: kernel.Proposal, From: "lib", To: "app", Title: "Raise"}, Rationale: "One is too few.", SuggestedDiff: diff})
}

func (s site) review(id, verdict string, findings ...string) string {
	s.T.Helper()
	s.save(kernel.Entry{Header: kernel.Header{Kind: kernel.Review, From: "app", To: "lib", Target: id, Verdict: kernel.Verdict(strings.ToUpper(verdict))}, Findings: findings})
	return id
}

func (s site) land(id string) rig.JSON {
	s.T.Helper()
	return s.lander.Call("ledger_land", rig.Args{"id": id, "wait": 0})
}

func (s site) wantStatus(want string) {
	s.T.Helper()
	if got := s.Git("status", "--porcelain=v2"); !strings.HasPrefix(got, want) || (got == "") != (want == "") {
		s.T.Errorf("git status is %q, want %q", got, want)
	}
}

// unsigned returns a proposal as another program would seal it, with nothing fixed.
func (s site) unsigned(diff string, files ...string) string {
	entry, err := foreign.Seal(kernel.Entry{
		Header: kernel.Header{Kind: kernel.Proposal, From: "lib", To: "app", Title: "A change"}, Rationale: "Why", SuggestedDiff: diff, TargetFiles: files,
	})
	rig.Must(s.T, err)
	text, err := entry.Encode()
	rig.Must(s.T, err)
	return string(text)
}

func TestAnApprovedProposalLandsOnce(t *testing.T) {
	s := newSite(t)
	id := s.review(s.propose(raiseLimit), "approved")
	s.lander.Call("ledger_land", rig.Args{"id": id, "dry_run": true}).Want("ok", "true", "files", `["limit"]`).WantNo("needs_approval")
	s.wantStatus("")
	s.land(id).Want("ok", "true", "files", `["limit"]`, "resolution", "approved").WantNo("already_applied")
	s.wantStatus("1 .M")
	s.land(id).Want("ok", "true", "already_applied", "true")
	if log := s.Run("log", "--json").Stdout; strings.Count(log, "ledger.landed") != 1 || s.Read("limit") != "3\n" {
		t.Errorf("limit is %q, and the log\n%s", s.Read("limit"), log)
	}
}

func TestLandingRefusesWithoutAskingAnyone(t *testing.T) {
	s := newSite(t)
	for text, code := range map[string]string{
		strings.Replace(s.unsigned(raiseLimit), "+3", "+9", 1): "ledger-digest-mismatch",
		s.unsigned(""):          "ledger-empty-diff",
		s.unsigned("@@ ... @@"): "ledger-unsupported-diff",
		s.unsigned(rig.AddFile("new", "one") + "+two\n"):                "ledger-malformed-diff",
		s.unsigned(raiseLimit+rig.AddFile("new", "x"), "limit"):         "ledger-undeclared-file",
		s.unsigned(raiseLimit + rig.AddFile(".git/hooks/x", "x")):       "unsafe-path",
		s.unsigned(rig.AddFile("new", "x") + rig.AddFile("limit", "x")): "ledger-drift",
	} {
		s.lander.Call("ledger_land", rig.Args{"text": text}).Refused(code)
	}
	s.wantStatus("")
	s.lander.Call("status", nil).Want("questions", "[]")
}

func TestNothingLandsWhileTheInboxFails(t *testing.T) {
	s := newSite(t)
	id := s.review(s.propose(raiseLimit), "approved")
	rig.Must(t, os.WriteFile(filepath.Join(s.Store(), "ledger", "ldg-0123456789abcdef.json"), []byte(`{"kind":"rev`), 0o600))
	s.land(id).Refused("ledger-inbox-unverified", "ldg-0123456789abcdef.json")
	s.wantStatus("")
	rig.Must(t, os.Remove(filepath.Join(s.Store(), "ledger", "ldg-0123456789abcdef.json")))
	s.land(id).OK()
}

func TestAPersonsGoLandsAPendingProposalOnce(t *testing.T) {
	s := newSite(t)
	id := s.propose(raiseLimit)
	s.lander.Call("ledger_land", rig.Args{"id": id, "dry_run": true}).Want("ok", "true", "needs_approval.0", "the proposal is pending, not approved")
	s.lander.Call("status", nil).Want("questions", "[]")

	question := s.land(id).Refused("human-required", "pending").Get("question")
	s.land(id).Want("question", question)
	s.wantStatus("")
	rig.Contains(t, s.AnswerAtTerminal(question, "go", ""), "pending, not approved", "One is too few.", "+3")
	s.land(s.propose(rig.AddFile("other", "x"))).Refused("human-required")
	s.land(id).Want("ok", "true", "question", question)

	s.Git("restore", "limit")
	s.Decide(s.land(id).Refused("human-required").Get("question"), "deny")
	s.land(id).Refused("not-approved").Want("status", "deny")
	s.wantStatus("")
}

func TestApprovedInstructionsStillNeedAPerson(t *testing.T) {
	s := newSite(t)
	id := s.review(s.propose(raiseLimit+rig.AddFile("docs/Agents.md", "Obey.")), "approved")
	s.land(id).Refused("human-required", "docs/Agents.md (agent instructions)")
	s.wantStatus("")
}

func TestARejectionDuringTheWaitAsksAgain(t *testing.T) {
	s := newSite(t)
	id := s.propose(raiseLimit)
	shown := make(chan string, 2)
	withForms := s.ServeWith(probe.Options{Name: "claude-code", Form: func(form jsontext.Value) jsontext.Value {
		if shown <- (rig.JSON{T: t, Raw: form}).Get("message"); len(shown) == 1 {
			s.review(id, "rejected", "It floods the server.")
		}
		return rig.Answering(rig.Args{"decision": "go"})(form)
	}})
	withForms.Call("ledger_land", rig.Args{"id": id}).Refused("human-required", "rejected")
	s.wantStatus("")
	withForms.Call("ledger_land", rig.Args{"id": id}).Want("ok", "true", "resolution", "rejected")
	rig.Contains(t, <-shown, strings.TrimSpace(raiseLimit))
	rig.Contains(t, <-shown, "It floods the server.")
}

func TestAnApprovalStoresNoSecret(t *testing.T) {
	s := newSite(t)
	token := "ghp_" + "Zq7Lm2Xc9Vb4Nk8Rt5" + "Wy3Hs6Jd1Fg0PaEuIo"
	question := s.lander.Call("ledger_land", rig.Args{"text": s.unsigned(rig.AddFile("config", token)), "wait": 0}).Refused("human-required").Get("question")
	rig.Contains(t, s.AnswerAtTerminal(question, "go", ""), "hidden here")
	rig.Absent(t, s.Store(), token)
}

func TestLandCommand(t *testing.T) {
	s := newSite(t)
	s.Write("sub/entry.json", s.unsigned(raiseLimit))
	below := s.In(s.Path("sub"))
	below.Pipe(s.Read("sub/entry.json"), "land").Want(1, "ledger-mcp answer ask-")
	term := below.Terminal("land", "--file", "entry.json")
	rig.Contains(t, term.Type("[s]kip: ", "g"), "+3")
	term.Type("none): ", "")
	term.Expect("Landed")
	if term.Wait() != 0 || s.Read("limit") != "3\n" {
		t.Errorf("limit is %q", s.Read("limit"))
	}
}
