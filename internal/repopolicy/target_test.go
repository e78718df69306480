package repopolicy_test

import (
	"os"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/repopolicy"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/policy"
)

func commitPolicy(p *rig.Project, text string) {
	p.Write(policy.File, text)
	p.Commit()
}

// outcome is a target in short. Approvals is -1 with no policy, and tells the test's policies apart.
type outcome struct {
	branch, start   string
	approvals       int
	isNew, diverged bool
}

func wantTarget(t *testing.T, p *rig.Project, onto, remembered string, want outcome) {
	t.Helper()
	target, err := repopolicy.Resolve(t.Context(), repopolicy.Clone{Dir: p.Dir}, onto, remembered)
	rig.Must(t, err)
	got := outcome{target.Branch, target.Commit, -1, target.New, target.Diverged}
	if target.Policy != nil {
		got.approvals = target.Policy.Approvals
	}
	if want.start = p.Git("rev-parse", want.start); got != want {
		t.Errorf("onto %q: got %+v, want %+v", onto, got, want)
	}
}

func TestWithNoPolicyTheTargetIsTheCurrentBranch(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.Git("switch", "-qc", "topic")
	p.Commit()
	p.Write(policy.File, "approvals = 3") // not committed
	wantTarget(t, p, "", "", outcome{"topic", "topic", -1, false, false})
	wantTarget(t, p, "fresh", "", outcome{"fresh", "topic", -1, true, false})
	wantTarget(t, p, "main", "", outcome{"main", "main", -1, false, false})
	p.Git("switch", "-q", "--detach")
	wantTarget(t, p, "", "", outcome{"", "topic", -1, false, false})
}

func TestATopicBranchGainsNothingByItsOwnPolicy(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	commitPolicy(p, "target = 'main'\napprovals = 1")
	p.Git("branch", "old")
	commitPolicy(p, "target = 'main'\napprovals = 2")
	onMain := outcome{"main", "main", 2, false, false}

	p.Git("switch", "-qc", "topic")
	commitPolicy(p, "target = 'topic'\napprovals = 0")
	wantTarget(t, p, "", "", onMain)
	wantTarget(t, p, "topic", "", outcome{"topic", "topic", 0, false, true})
	wantTarget(t, p, "fresh", "", outcome{"fresh", "main", 2, true, false})
	wantTarget(t, p, "old", "", outcome{"old", "old", 1, false, true})

	p.Git("rm", "-qr", policy.Dir)
	p.Commit()
	wantTarget(t, p, "topic", "", outcome{"topic", "topic", 2, false, false})
	p.Git("replace", "main", "topic")
	p.Git("tag", "main", "topic")
	p.Git("switch", "-q", "--detach")
	onMain.start = "refs/heads/main"
	wantTarget(t, p, "", "", onMain)
}

func TestABranchWithFewerSignersHasTheProjectsTerms(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	key := p.Run("key").Want(0).Stdout
	list := func(lines string) {
		p.Write(policy.SignersFile, lines)
		commitPolicy(p, "target = 'main'")
	}
	list("ana/* " + key + "gone/* " + key)
	p.Git("branch", "more")
	list("ana/* " + key)
	p.Git("branch", "fewer")
	list("ana/* " + key + "new/* " + key)
	terms := func(onto string) (digest string, signers int) {
		target := rig.Value(repopolicy.Resolve(t.Context(), repopolicy.Clone{Dir: p.Dir}, onto, ""))
		return rig.Value(repopolicy.TermsOf(t.Context(), p.Dir, target)).Digest(), len(target.Policy.Trust.Grants)
	}
	project, _ := terms("main")
	if digest, signers := terms("fewer"); digest != project || signers != 1 {
		t.Errorf("with fewer signers, it is judged by %d, and has the project's terms: %v", signers, digest == project)
	}
	if digest, _ := terms("more"); digest == project {
		t.Error("a signer who was removed needs no allowance")
	}
}

func TestTheRememberedBranchComesFirst(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.Git("branch", "-m", "trunk")
	commitPolicy(p, "approvals = 2")
	p.Git("switch", "-qc", "main")
	commitPolicy(p, "target = 'main'\napprovals = 0")
	wantTarget(t, p, "", "trunk", outcome{"main", "main", 0, false, true})
	wantTarget(t, p, "fresh", "trunk", outcome{"fresh", "trunk", 2, true, false})
}

func TestATargetThatOnlyTheRemoteHas(t *testing.T) {
	t.Parallel()
	origin := rig.New(t)
	origin.Git("branch", "-m", "trunk")
	commitPolicy(origin, "target = 'trunk'\napprovals = 2")
	p := origin.In(t.TempDir())
	p.Git("clone", "-q", origin.Dir, ".")
	p.Git("switch", "-qc", "topic", "HEAD~")
	p.Git("branch", "-qD", "trunk")
	wantTarget(t, p, "", "", outcome{"trunk", "origin/trunk", 2, true, false})
	wantTarget(t, p, "pr/1", "", outcome{"pr/1", "origin/trunk", 2, true, false})
	for _, onto := range []string{"origin/trunk", "refs/heads/x", "-x", "a..b", "HEAD", "trunk~1", repopolicy.EvidenceBranch} {
		if _, err := repopolicy.Resolve(t.Context(), repopolicy.Clone{Dir: p.Dir}, onto, ""); !fault.Is(err, fault.InvalidArgument) {
			t.Errorf("onto %q: %v", onto, err)
		}
	}
}

func TestAPolicyThatIsNoPlainFileIsRefused(t *testing.T) {
	t.Parallel()
	for name, write := range map[string]func(*rig.Project){
		"a link":           func(p *rig.Project) { rig.Must(t, os.Symlink("../README.md", p.Path(policy.File))) },
		"linked signers":   func(p *rig.Project) { rig.Must(t, os.Symlink("../README.md", p.Path(policy.SignersFile))) },
		"a linked folder":  func(p *rig.Project) { rig.Must(t, os.Remove(p.Path(policy.Dir)), os.Symlink(".", p.Path(policy.Dir))) },
		"a folder":         func(p *rig.Project) { p.Write(policy.File+"/x", "") },
		"too large":        func(p *rig.Project) { p.Write(policy.File, strings.Repeat("\n", policy.MaxFile+1)) },
		"a missing target": func(p *rig.Project) { p.Write(policy.File, "target = 'gone'") },
	} {
		p := rig.New(t)
		rig.Must(t, os.Mkdir(p.Path(policy.Dir), 0o755))
		write(p)
		p.Commit()
		if _, err := repopolicy.Resolve(t.Context(), repopolicy.Clone{Dir: p.Dir}, "", ""); !fault.Is(err, policy.Invalid) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAnEmptyFileIsAPolicy(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	commitPolicy(p, "")
	wantTarget(t, p, "", "", outcome{"main", "main", 1, false, false})
}

func TestAnAliasIsTheBranchThatItNames(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.Git("symbolic-ref", "refs/heads/master", "refs/heads/main")
	p.Git("symbolic-ref", "refs/heads/trunk", "refs/heads/master")
	wantTarget(t, p, "master", "", outcome{"main", "main", -1, false, false})
	commitPolicy(p, "target = 'master'")
	p.Git("symbolic-ref", "HEAD", "refs/heads/master")
	for _, name := range []string{"", "master", "trunk"} {
		wantTarget(t, p, name, name, outcome{"main", "main", 1, false, false})
	}
	p.Git("tag", "v1")
	p.Git("symbolic-ref", "refs/heads/release", "refs/tags/v1")
	if _, err := repopolicy.Resolve(t.Context(), repopolicy.Clone{Dir: p.Dir}, "release", ""); !fault.Is(err, fault.InvalidArgument) {
		t.Errorf("onto an alias of a tag: %v", err)
	}
}
