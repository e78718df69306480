package demo

import (
	"path/filepath"
	"strings"
)

// This file is the main story: a change goes from an agent's work tree to an audited commit.

// policy has a check that needs only git, which the demo knows to be there.
const policy = `target = "main"
mirror = "origin"

[[check]]
name = "bounded"
run = ["git", "grep", "--quiet", "--extended-regexp", "maxRetries = [0-9]+"]
`

// openShop gives Alice a project with a policy, and returns her and the repository that she pushes to.
func (s *stage) openShop() (alice *person, origin string) {
	alice, origin = s.newPerson("Alice"), filepath.Join(s.dir, "origin.git")
	alice.write(file, before)
	alice.git("init", "--quiet")
	alice.write(".ledger/policy.toml", policy)
	alice.write(".ledger/allowed_signers", "alice/* "+alice.run("key"))
	alice.git("add", ".")
	alice.git("commit", "--quiet", "--message", "Open the shop")
	alice.git("clone", "--quiet", "--bare", ".", origin)
	alice.git("remote", "add", "origin", origin)
	return alice, origin
}

// review takes a change through two rounds, and returns the id of the revision that is approved.
func review(author, reviewer *agent) string {
	const finding = file + ":3: So many retries would flood the payment service."
	author.chapter(`1. Alice types one request: "Retry failed checkouts, get it reviewed by Codex, and land it."`,
		"The demo plays both models. Each diff is taken from git and signed, so it never passes through one.")
	author.write(file, strings.Replace(after, "3", "3000", 1))
	first := author.call("ledger_propose", args{"to": "codex", "title": "Retry failed checkouts", "rationale": "Checkout drops one request in fifty.", "git_diff": "worktree"})
	author.tell(author.title, "ledger_propose", reviewer.call("ledger_show", args{"id": first.ID}).has("+const maxRetries = 3000"), "%s, for Codex", first.ID)
	author.quote("-const maxRetries = 1\n+const maxRetries = 3000")
	reviewer.call("ledger_review", args{"target": first.ID, "verdict": "rejected", "findings": []string{finding}})
	early := author.try("ledger_land", args{"id": first.ID, "commit": true, "dry_run": true})
	reviewer.tell(reviewer.title, "ledger_review", early.Code == "policy-unmet", "rejected, so it cannot land")
	reviewer.quote(finding)
	author.tell(author.title, "its hook", strings.Contains(author.run("hook", "claude"), "1 review"), "tells it of the verdict, so Alice need not")

	author.write(file, after)
	second := author.call("ledger_propose", args{"revises": first.ID, "rationale": "Checkout drops one request in fifty. Three tries are enough.", "git_diff": "worktree"})
	author.tell(author.title, "ledger_propose", author.call("ledger_show", args{"id": first.ID}).has(`"state":"superseded"`), "%s, which replaces the first", second.ID)
	since := reviewer.call("ledger_show", args{"id": second.ID, "since": "previous"})
	reviewer.tell(reviewer.title, "ledger_show", since.has(`-const maxRetries = 3000\n+const maxRetries = 3\n`), "only what changed since its review")
	reviewer.quote("-const maxRetries = 3000\n+const maxRetries = 3")
	reviewer.call("ledger_review", args{"target": second.ID, "verdict": "approved"})
	reviewer.tell(reviewer.title, "ledger_review", author.call("ledger_show", args{"id": second.ID}).has(`"resolution":"approved"`), "approved")
	return second.ID
}

func land(author *agent, id string) {
	author.chapter("2. It lands as a commit that has passed the project's checks",
		"The checks are in a committed policy. Nothing in it runs until Alice has allowed that, once.")
	author.answer = map[string]string{"decision": "go"}
	landed := author.call("ledger_land", args{"id": id, "commit": true, "wait": 60})
	author.tell(author.name, "in the form", strings.Contains(author.shown, "maxRetries"), "reads what will run, and allows it")
	author.tell(author.title, "ledger_land", landed.Commit != "" && landed.has(`"status":"passed"`), "the check passes on the merged tree: main is at %.12s", landed.Commit)
	author.git("push", "--quiet", "origin", "main")
	author.tell(author.title, "ledger_sync", author.call("ledger_sync", args{}).has(id), "publishes the evidence, on a branch beside main")
}

// audit has Bob clone the project and check its last commit, and returns him.
func (s *stage) audit(origin string) (bob *person) {
	s.chapter("3. Anyone can prove it", "Bob has a fresh clone and no key, as CI would.")
	bob = s.newPerson("Bob")
	bob.git("clone", "--quiet", origin, ".")
	report := bob.run("audit", "main~..main")
	s.tell(bob.name, "audit", strings.Contains(report, "approved by alice/shop/codex"), "finds who proposed, approved and checked the commit")
	s.quote(strings.TrimSpace(report))
	bob.write(file, strings.Replace(after, "3", "3000", 1))
	bob.git("commit", "--quiet", "--all", "--amend", "--no-edit")
	amended, err := bob.command("audit", "main~..main").Output()
	s.tell(bob.name, "audit", err != nil && strings.Contains(string(amended), "1 failed"), "fails once 3000 is amended back in, trailers and all")
	bob.git("reset", "--quiet", "--hard", "origin/main")
	return bob
}
