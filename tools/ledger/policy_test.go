package ledger_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/policy"
)

// governed returns a project that has run init and pushed its policy, and its origin.
func governed(t *testing.T) (p *rig.Project, origin *rig.Project) {
	p = rig.New(t)
	origin = p.In(t.TempDir())
	origin.Git("init", "-q", "--bare", "-b", "main")
	p.Git("remote", "add", "origin", origin.Dir)
	p.Run("init").Want(0, "Wrote .ledger/policy.toml", origin.Dir, "ledger-mcp audit origin/main..HEAD")
	p.Commit()
	p.Git("push", "-q", "origin", "main")
	return p, origin
}

// teammate returns a clone of origin in another person's home.
func teammate(origin *rig.Project, user string) *rig.Project {
	p := rig.New(origin.T).In(filepath.Join(origin.T.TempDir(), "project"))
	origin.Git("clone", "-q", origin.Dir, p.Dir)
	p.Git("config", "user.email", user+"@example.com")
	p.Git("config", "user.name", user)
	return p
}

func allowAtTerminal(p *rig.Project) string {
	p.T.Helper()
	term := p.Terminal("allow")
	shown := term.Type("[y/N]: ", "y")
	term.Expect("Allowed")
	term.Wait()
	return shown
}

func proposeNewFile(p *rig.Project, file string, flags ...string) rig.JSON {
	p.T.Helper()
	p.Write(file, file+"\n")
	defer os.Remove(p.Path(file))
	if !slices.Contains(flags, "--to") && !slices.Contains(flags, "--revises") {
		flags = append(flags, "--to", "any")
	}
	return p.Run(append([]string{"propose", "--title", file, "--rationale", "R", "--git-diff", "worktree", "--new-files", file}, flags...)...).Want(0).JSON()
}

func wantSigner(p *rig.Project, entry rig.JSON, status string, flags ...string) {
	p.T.Helper()
	p.Pipe(entry.String(), append([]string{"verify", "--json"}, flags...)...).JSON().Want("signer.status", status)
}

func TestAClonedPolicyGrantsNothingUntilItIsAllowed(t *testing.T) {
	t.Parallel()
	alice, origin := governed(t)
	bob := teammate(origin, "bob")
	entry := proposeNewFile(alice, "a", "--to", "alice/laptop")
	alice.Run("sync").Want(0, "@origin: sent 1")
	wantSigner(bob, entry, "unknown")
	bob.Run("doctor").Want(0, "not allowed")
	bob.Run("allow").Want(1, "needs a person")
	shell := bob.In(bob.Dir)
	shell.Env = []string{"CLAUDECODE=1"}
	shell.Terminal("allow").Expect("needs a person")

	agent := bob.Serve("claude-code")
	agent.Call("ledger_sync", nil).Refused("human-required", "policy (ask-")
	shown := bob.AnswerAtTerminal(agent.Call("status", nil).Get("questions.0.id"), "go", "")
	rig.Contains(t, shown, "as alice/*", origin.Dir)
	agent.Call("ledger_sync", nil).Want("mirrors.0.received.0", entry.Get("id"))
	wantSigner(bob, entry, "trusted")
	wantSigner(bob.Sibling("other"), entry, "unknown")

	moved := bob.In(bob.Dir + "-moved")
	rig.Must(t, os.Rename(bob.Dir, moved.Dir))
	wantSigner(moved, entry, "trusted")
	moved.Pipe(moved.Run("key").Stdout, "trust", "add", "alice/*").Want(0)
	moved.Pipe(entry.String(), "verify", "--json").Want(1, kernel.UntrustedSigner) // the home wins
	moved.Run("trust", "remove", "alice/*").Want(0)
	moved.Run("allow", "list").Want(0, "policy main")
	moved.Run("allow", "revoke").Want(0)
	wantSigner(moved, entry, "unknown")
}

func TestAllowingAPolicyEndsTheWaitForIt(t *testing.T) {
	t.Parallel()
	_, origin := governed(t)
	bob := teammate(origin, "bob")
	id := proposeNewFile(bob, "a").Get("id")
	waiting := bob.Command("call", "ledger_land", `{"id": "`+id+`", "wait": 600}`)
	var printed strings.Builder
	waiting.Stdout = &printed
	bob.Run("review", id, "--agent", "other", "--verdict", "approved").Want(0)
	rig.Must(t, waiting.Start())
	rig.Eventually(t, "it asks", func() bool { return strings.Contains(bob.Run("status").Stdout, "Allow the policy") })
	allowAtTerminal(bob)
	bob.Run("status", "--json").JSON().WantLen("questions", 0)
	_ = waiting.Wait() // The policy does not list bob.
	rig.Contains(t, printed.String(), "policy-unmet")
}

func TestOnlyAChangeToWhatAPolicyGrantsAsksAgain(t *testing.T) {
	t.Parallel()
	p, origin := governed(t)
	bob := teammate(origin, "bob")
	appendTo := func(file, text string) {
		p.Write(file, p.Read(file)+text)
		p.Commit()
	}
	appendTo(policy.File, "[[rule]]\npaths = ['a']\napprovals = 2\n")
	appendTo(policy.SignersFile, "# a comment\n")
	p.Run("sync").Want(0)

	appendTo(policy.File, "[[check]]\nname = 'test'\nrun = ['true']\nenv = ['CI']\n")
	p.Run("sync").Want(1, "yet to allow")
	rig.Contains(t, allowAtTerminal(p), `test: ["true"]`, "variables CI")

	p.Git("config", "url."+bob.Dir+".pushInsteadOf", origin.Dir)
	p.Run("sync").Want(1, "yet to allow")
	p.Git("config", "--remove-section", "url."+bob.Dir)

	entry := proposeNewFile(bob, "b", "--to", "alice")
	appendTo(policy.SignersFile, "bob/* "+bob.Run("key").Stdout)
	const changed = "has changed since you allowed it"
	p.Run("sync").Want(1, "yet to allow this repository's policy, which has changed since it was allowed")
	p.Run("status").Want(0, changed)
	p.Run("doctor").Want(0, changed)
	wantSigner(p, entry, "unknown")
	rig.Contains(t, allowAtTerminal(p), changed)
	wantSigner(p, entry, "trusted")

	p.Git("revert", "--no-edit", "HEAD")
	p.Git("switch", "-qc", "topic", "HEAD~") // which still lists bob
	p.Run("sync").Want(1, "yet to allow")
	wantSigner(p, entry, "unknown")

	p.Git("switch", "-q", "main")
	appendTo(policy.File, "tiemout = '1m'\n")
	p.Run("doctor").Want(1, "line 20", "tiemout")
}

func TestACloudAgentNeedsOnlyAVariableAndAFlag(t *testing.T) {
	t.Parallel()
	alice, origin := governed(t)
	key := alice.In(alice.Home).Read(".ledger-mcp/id_ed25519")
	cloud := teammate(origin, "alice")
	// The program that git runs for the remote shows what our children inherit.
	cloud.Git("config", "remote.origin.uploadpack", "env > .git/inherited; git-upload-pack")
	cloud.Env = []string{"LEDGER_MCP_KEY_TEXT=" + strings.ReplaceAll(key, "\n", `\n`)}
	entry := proposeNewFile(cloud, "a", "--to", "alice/laptop", "--trust-project")
	wantSigner(alice, entry, "trusted")
	cloud.Run("sync", "--trust-project").Want(0, "sent 1")
	rig.Contains(t, cloud.Read(".git/inherited"), "HOME=")
	for _, dir := range []string{cloud.Home, cloud.Dir} {
		rig.Absent(t, dir, strings.Split(key, "\n")[3])
	}
	cloud.Env = nil
	wantSigner(cloud, entry, "trusted", "--trust-project")
	wantSigner(cloud, entry, "unknown")
}

func TestAKeyThatThePolicyLacksIsToldWhereToBeListed(t *testing.T) {
	t.Parallel()
	alice, origin := governed(t)
	laptop := teammate(origin, "alice")
	allowAtTerminal(laptop)
	laptop.Write("a", "a\n")
	propose := []string{"propose", "--to", "any", "--title", "T", "--rationale", "R", "--git-diff", "worktree", "--new-files", "a"}
	laptop.Run(propose...).Want(1, kernel.UntrustedSigner, policy.SignersFile+" lists other keys")
	laptop.Run("doctor").Want(0, "does not list your key")
	alice.Run("doctor").Want(0, "that of main is allowed")
	laptop.Pipe(alice.Run("key").Stdout, "trust", "add", "alice/*").Want(0)
	laptop.Run(propose...).Want(1, kernel.UntrustedSigner, "trust add NAME")
}

func TestAProposalThatLandedOnTheRemoteMakesNoSecondCommit(t *testing.T) {
	t.Parallel()
	p, _ := governed(t)
	approved := func(file string) string {
		id := proposeNewFile(p, file).Get("id")
		p.Run("review", "--agent", "codex", "--target", id, "--verdict", "approved").Want(0)
		return id
	}
	id := approved("a")
	p.Run("land", "--commit", id).Want(0)
	p.Git("push", "-q", "origin", "main")
	p.Git("reset", "-q", "--hard", "HEAD~") // as in a teammate's clone after a fetch
	for _, onto := range []string{"main", "topic"} {
		p.Run("land", "--onto", onto, id).Want(1, "policy-unmet", p.Git("rev-parse", "origin/main")[:12], "git pull")
	}
	p.Run("land", "--onto", "topic/b", approved("b")).Want(0)
	for _, onto := range []string{"topic", "topic/b/c"} {
		p.Run("land", "--dry-run", "--onto", onto, id).Want(2, `beside the branch "topic/b"`)
	}
	p.Git("merge", "-q", "origin/main")
	p.Run("land", "--commit", "--json", id).Want(0).JSON().Want("already_applied", "true")
}

func TestOnlyTheEvidenceOfCommittedChangesIsPublished(t *testing.T) {
	t.Parallel()
	p, origin := governed(t)
	other := p.In(t.TempDir())
	other.Git("init", "-q", "--bare")
	p.Run("remote", "add", "team", other.Dir).Want(0)
	review := func(proposal rig.JSON, reviewer, verdict string) string {
		return p.Run("review", "--agent", reviewer, "--target", proposal.Get("id"), "--verdict", verdict, "--findings", "F").Want(0).JSON().Get("id")
	}
	p.Run("allow", "revoke").Want(0)
	p.Git("checkout", "-q", "HEAD^")
	early := proposeNewFile(p, "early") // before the policy
	p.Git("checkout", "-q", "main")
	first := proposeNewFile(p, "first") // before the allowance
	allowAtTerminal(p)

	rejection := review(first, "codex", "rejected")
	review(first, "cursor", "approved")
	second := proposeNewFile(p, "second", "--revises", first.Get("id"))
	answer := review(second, "codex", "approved")
	last := proposeNewFile(p, "last", "--revises", second.Get("id"))
	approval := review(last, "cursor", "approved")
	review(proposeNewFile(p, "uncommitted"), "codex", "rejected")
	proposeNewFile(p, "mistyped", "--to", "claude")
	p.Run("sync").Want(0, "@origin: sent 0")

	p.Run("land", "--commit", last.Get("id")).Want(0)
	p.Git("push", "-q", "origin", "main")
	review(early, "codex", "approved")
	p.Run("land", "--onto", "topic", early.Get("id")).Want(0)
	p.Run("audit", "HEAD~..topic").Want(0)
	p.Run("sync", "--json").Want(0).JSON().WantLen("kept", 1).Want("kept.0", early.Get("id"))
	want := []string{last.Get("id") + ".json", approval + ".json", rejection + ".json", answer + ".json"}
	slices.Sort(want)
	if got := strings.Fields(origin.Git("ls-tree", "--name-only", "ledger-mcp:ledger")); !slices.Equal(got, want) {
		t.Errorf("the mirror has %v, want %v", got, want)
	}
	if records := strings.Fields(origin.Git("ls-tree", "--name-only", "ledger-mcp:records")); len(records) != 1 {
		t.Errorf("the mirror has the records %v", records)
	}
	if refs := other.Git("for-each-ref"); refs != "" || origin.Git("rev-parse", "main") != p.Git("rev-parse", "main") {
		t.Errorf("something else was pushed: %s", refs)
	}
	teammate(origin, "ci").Run("audit", "HEAD~..HEAD").Want(0, "cursor")
	p.Run("remote", "keep", early.Get("id")).Want(0)
	p.Run("sync", "--json").Want(0).JSON().WantNo("kept")
}

func wantPublished(origin *rig.Project, ids ...string) {
	origin.T.Helper()
	got := strings.Fields(strings.ReplaceAll(origin.Git("ls-tree", "--name-only", "ledger-mcp:ledger"), ".json", ""))
	if slices.Sort(ids); !slices.Equal(got, ids) {
		origin.T.Errorf("the mirror has %v, want %v", got, ids)
	}
}

func reviewAsCodex(p *rig.Project, id, verdict string) string {
	p.T.Helper()
	return p.Run("review", "--agent", "codex", "--target", id, "--verdict", verdict, "--findings", "F").Want(0).JSON().Get("id")
}

func TestAMirrorThatIsAddedLaterGetsTheEvidenceOfTheTargetsCommits(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.Run("init").Want(0)
	p.Commit()
	start := p.Git("rev-parse", "HEAD")
	land := func(file string, flags ...string) string {
		id := proposeNewFile(p, file).Get("id")
		reviewAsCodex(p, id, "approved")
		p.Run(append([]string{"land", id}, flags...)...).Want(0)
		return id
	}
	first := proposeNewFile(p, "first").Get("id")
	rejection := reviewAsCodex(p, first, "rejected")
	second := proposeNewFile(p, "second", "--revises", first).Get("id")
	approval := reviewAsCodex(p, second, "approved")
	p.Run("land", "--commit", second).Want(0)
	p.Run("remote", "keep", land("withheld", "--commit")).Want(0)
	onTopic := land("topic", "--onto", "topic")
	reviewAsCodex(p, proposeNewFile(p, "uncommitted").Get("id"), "approved")
	advice := p.Run("sync", "--json").Want(0).JSON().Get("notes")
	if !strings.Contains(advice, policy.File) || strings.Contains(advice, "remote add") {
		t.Errorf("the advice is %s", advice)
	}

	origin, other := p.In(t.TempDir()), p.In(t.TempDir())
	origin.Git("init", "-q", "--bare", "-b", "main")
	other.Git("init", "-q", "--bare")
	p.Write(policy.File, "mirror = \"origin\"\n")
	p.Commit()
	p.Run("sync").Want(0, "git remote add")
	p.Git("remote", "add", "origin", origin.Dir)
	p.Run("remote", "add", "team", other.Dir).Want(0)
	p.Run("sync").Want(1, "human-required")
	if refs := origin.Git("for-each-ref"); refs != "" {
		t.Errorf("before the allowance, a sync pushed %s", refs)
	}
	allowAtTerminal(p)
	p.Run("sync", "--json").Want(0).JSON().Want("kept", `["`+onTopic+`"]`)
	wantPublished(origin, second, approval, rejection)
	p.Git("push", "-q", "origin", "main")
	teammate(origin, "ci").Run("audit", start+"..HEAD~2").Want(0, "codex")

	proposeNewFile(p, "third", "--revises", second)
	p.Run("sync").Want(0, "@origin: sent 0")
	if refs := other.Git("for-each-ref"); refs != "" {
		t.Errorf("another mirror got %s", refs)
	}
}

func TestRemovingTextFromAPrivateBranchDoesNotPublishIt(t *testing.T) {
	t.Parallel()
	p, origin := governed(t)
	p.Git("checkout", "-q", "-b", "spike")
	p.Write("customers", "private\n")
	p.Commit()
	p.Git("rm", "-q", "customers")
	id := p.Run("propose", "--to", "codex", "--title", "t", "--rationale", "r", "--git-diff", "staged").Want(0).JSON().Get("id")
	p.Git("reset", "-q", "--hard")
	reviewAsCodex(p, id, "approved")
	p.Run("land", id).Want(0)
	p.Run("sync", "--json").Want(0).JSON().Want("kept", `["`+id+`"]`)
	if refs := origin.Git("for-each-ref", "refs/heads/ledger-mcp"); refs != "" {
		t.Errorf("the sync pushed %s", refs)
	}
}

func TestACommitThatWasUndoneIsNotPublished(t *testing.T) {
	t.Parallel()
	p, origin := governed(t)
	land := func(file, onto string) (id, approval string) {
		id = proposeNewFile(p, file).Get("id")
		approval = reviewAsCodex(p, id, "approved")
		p.Run("land", id, "--onto", onto).Want(0)
		return id, approval
	}
	land("reset", "main")
	p.Git("reset", "-q", "--hard", "HEAD~")
	land("deleted", "wip")
	p.Git("branch", "-qD", "wip")
	land("amended", "main")
	p.Git("rm", "-q", "amended")
	p.Git("commit", "-q", "--amend", "--no-edit", "--allow-empty")
	rebased, first := land("rebased", "topic")
	pushed, second := land("pushed", "gone")
	p.Git("push", "-q", "origin", "gone")
	p.Git("branch", "-qD", "gone")
	p.Git("rebase", "-q", "--onto", "main~", "main", "topic")
	p.Run("sync", "--json").Want(0).JSON().WantLen("kept", 3)
	wantPublished(origin, rebased, first, pushed, second)
}

// landTree has the work tree's change approved and landed on a branch, and returns the proposal and its approval.
func landTree(p *rig.Project, source, onto, rationale string) []string {
	p.T.Helper()
	id := p.Run("propose", "--to", "any", "--title", "T", "--rationale", rationale, "--git-diff", source).Want(0).JSON().Get("id")
	approval := reviewAsCodex(p, id, "approved")
	p.Run("land", id, "--onto", onto).Want(0)
	return []string{id, approval}
}

func TestTextThatWasTakenOutOfHistoryIsNotPublished(t *testing.T) {
	t.Parallel()
	p, origin := governed(t)
	p.Write("README.md", "Public.\n")
	landTree(p, "worktree", "main", "A private reason.")
	p.Git("reset", "-q", "HEAD~")
	redone := landTree(p, "worktree", "main", "A public reason.")

	p.Write("README.md", "A private draft.\n")
	p.Commit()
	p.Write("README.md", "Final.\n")
	landTree(p, "worktree", "main", "R")
	message := p.Git("log", "-1", "--format=%B")
	p.Git("reset", "-q", "--soft", "HEAD~2")
	p.Git("commit", "-q", "-m", message)
	p.Run("sync", "--json").Want(0).JSON().WantLen("kept", 2)
	wantPublished(origin, redone...)
}

func TestTheEvidenceOfAPullRequestIsPublished(t *testing.T) {
	t.Parallel()
	p, origin := governed(t)
	p.Git("checkout", "-q", "-b", "squashed")
	p.Write("README.md", "First.\n")
	first := landTree(p, "worktree", "squashed", "R")
	p.Write("README.md", "Second.\n")
	second := landTree(p, "worktree", "squashed", "R")
	messages := p.Git("log", "--format=%B", "main..")
	p.Git("reset", "-q", "--soft", "main")
	p.Git("commit", "-q", "-m", messages)
	p.Write("by-hand", "x\n")
	p.Commit()
	byHand := landTree(p, "HEAD^!", "squashed", "R")
	p.Run("sync", "--json").Want(0).JSON().WantNo("kept")
	wantPublished(origin, slices.Concat(first, second, byHand)...)
	p.Git("push", "-q", "origin", "squashed")
	teammate(origin, "ci").Run("audit", "main..origin/squashed").Want(0, "2 passed")
}

func TestARevisionReachesTheTeammateWhoMustReviewIt(t *testing.T) {
	t.Parallel()
	alice, origin := governed(t)
	bob, other := teammate(origin, "bob"), alice.In(t.TempDir())
	other.Git("init", "-q", "--bare")
	alice.Run("remote", "add", "team", other.Dir).Want(0)
	alice.Write(policy.File, alice.Read(policy.File)+"[[rule]]\npaths = [\"doc\"]\nreviewers = [\"bob/*\"]\n")
	alice.Write(policy.SignersFile, alice.Read(policy.SignersFile)+"bob/* "+bob.Run("key").Want(0).Stdout)
	alice.Commit()
	alice.Git("push", "-q", "origin", "main")
	bob.Git("pull", "-q")
	allowAtTerminal(alice)
	allowAtTerminal(bob)

	first := proposeNewFile(alice, "doc").Get("id")
	rejection := reviewAsCodex(alice, first, "rejected")
	alice.Run("land", "--commit", first).Want(1, "an approval by bob/*", "No teammate can read it yet")
	alice.Run("withdraw", proposeNewFile(alice, "other", "--revises", proposeNewFile(alice, "other").Get("id"), "--to", "bob").Get("id")).Want(0)
	mistyped := proposeNewFile(alice, "doc", "--revises", first, "--to", "bbo").Get("id")
	second := proposeNewFile(alice, "doc", "--revises", mistyped, "--to", "bob").Get("id")
	alice.Run("sync").Want(0, "@origin: sent 0") // Bob would not see the rejection.
	answer := reviewAsCodex(alice, second, "approved")
	alice.Run("sync").Want(0)
	wantPublished(origin, second, answer)
	bob.Run("sync").Want(0)
	bobs := reviewAsCodex(bob, second, "approved")
	bob.Run("sync").Want(0)
	alice.Run("sync").Want(0)
	alice.Run("land", second).Want(0)
	alice.Run("sync").Want(0)
	wantPublished(origin, second, answer, bobs)
	alice.Run("land", "--commit", second).Want(0)
	alice.Run("sync").Want(0)
	wantPublished(origin, second, bobs, rejection, answer)
	if refs := other.Git("for-each-ref"); refs != "" {
		t.Errorf("another mirror got %s", refs)
	}
}

func TestAnApprovalUnderAnUnlistedNameIsExplained(t *testing.T) {
	t.Parallel()
	p, _ := governed(t)
	p.Git("config", "user.email", "adoe@example.com")
	id := proposeNewFile(p, "a").Get("id")
	reviewAsCodex(p, id, "approved")
	p.Run("show", id).Want(0, "only for alice/*")
	p.Run("land", "--commit", id).Want(1, "policy-unmet", "The approval by adoe/", "only for alice/*", "user.email")
}

func TestTheEvidenceOfALandingThatIsCommittedByHandIsPublished(t *testing.T) {
	t.Parallel()
	p, origin := governed(t)
	id := proposeNewFile(p, "a").Get("id")
	approval := reviewAsCodex(p, id, "approved")
	p.Run("land", id).Want(0)
	p.Run("sync").Want(0, "@origin: sent 0")
	p.Commit()
	p.Run("sync", "--json").Want(0).JSON().WantNo("kept")
	wantPublished(origin, id, approval)
	p.Git("push", "-q", "origin", "main")
	teammate(origin, "ci").Run("audit", "HEAD~..HEAD").Want(0, "codex")
}

func TestEveryMirrorIsReachedByTheRepositorysSettings(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	headers := make(chan []string, 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		headers <- r.Header.Values("X-Team")
		http.NotFound(w, r)
	}))
	defer server.Close()
	p.Git("config", "--global", "http.extraHeader", "X-Team: person")
	p.Git("config", "http.extraHeader", "X-Team: project")
	p.Run("remote", "add", "web", server.URL).Want(0)

	p.Git("init", "-q", "--bare", "../aliased.git")
	p.Git("config", "url."+filepath.Dir(p.Dir)+"/.insteadOf", "file:///alias/")
	p.Run("remote", "add", "aliased", "file:///alias/aliased.git").Want(0)

	// This stand-in for ssh runs the remote command here.
	p.Git("init", "-q", "--bare", "../ssh.git")
	p.Git("config", "core.sshCommand", `sh -c 'eval "$2"' -`)
	p.Git("config", "ssh.variant", "simple")
	p.Run("remote", "add", "ssh", "localhost:"+p.Path("../ssh.git")).Want(0)

	proposeNewFile(p, "a", "--to", "bob")
	p.Run("sync").Want(1, "aliased: sent 1", "ssh: sent 1")
	if got := <-headers; !slices.Equal(got, []string{"person", "project"}) {
		t.Errorf("the server got the headers %q", got)
	}
}

func TestInitProvesTheCheckThatItFinds(t *testing.T) {
	t.Parallel()
	rig.Need(t, "make")
	for recipe, exit := range map[string]int{"test -f README.md": 0, "test -f uncommitted": 1} {
		p := rig.New(t)
		p.Write("Makefile", "test:\n\t"+recipe+"\n")
		p.Commit()
		p.Write("uncommitted", "")
		p.Run("init").Want(exit, []string{"test passed", "before you commit it"}[exit])
		rig.Contains(t, p.Read(policy.File), `run = ["make", "test"]`)
	}
}

func TestInitOverwritesNothing(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.Write(policy.SignersFile, "# mine\n")
	p.Run("init", "--json").Want(1, "policy-exists")
	if p.Read(policy.SignersFile) != "# mine\n" {
		t.Error("the signers were overwritten")
	}
	rig.Must(t, os.Remove(p.Path(policy.SignersFile)))
	p.Env = []string{"CLAUDECODE=1"}
	p.Run("init").Want(0, "a person has yet to run", "No test command")
	p.Run("allow", "list").Want(0, "nothing")
}
