package stress

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"ledger-mcp/internal/dev/rig"
)

var (
	loopFor  = flag.Duration("loop", 10*time.Second, "how long the simulation of the whole loop runs")
	loopSeed = flag.Uint64("loop-seed", 1, "the seed of its choices")
)

// loopPolicy fails a tree in which any change has a bug, and lets people commit their notes by hand.
const loopPolicy = `target = "main"
mirror = "origin"

[[check]]
name = "test"
run = ["sh", "-c", "! grep -rq BUG alice bob"]

[[rule]]
paths = ["notes/**"]
approvals = 0
`

// A simulation is two people with a clone each of one repository, in which two agents work.
type simulation struct {
	*testing.T
	origin *rig.Project
	start  string // the commit that added the policy
	clones [2]*clone
	end    time.Time
}

// A clone is one person's, with main checked out.
type clone struct {
	*rig.Project
	user   string
	agents [2]*loopAgent
	typed  map[string][]string // the lines that the person added, by file

	mu      sync.Mutex
	entries []string        // that a server said were stored
	commits []string        // that a server said were made
	private map[string]bool // the titles of revisions that may leave only if they are committed
	counts  map[string]int
}

func TestTheWholeLoop(t *testing.T) {
	rig.Long(t)
	s := newSimulation(t)
	var streams uint64
	var working sync.WaitGroup
	repeat := func(step func(*rand.Rand)) {
		streams++
		random := rand.New(rand.NewPCG(*loopSeed, streams))
		working.Go(func() {
			for s.goesOn() {
				step(random)
			}
		})
	}
	for i, c := range s.clones {
		for j, a := range c.agents {
			repeat(func(r *rand.Rand) { a.makeChange(r, c.agents[1-j], s.clones[1-i].agents[j]) })
		}
		repeat(c.killAnAgent)
		repeat(c.workByHand)
	}
	repeat(s.disturbMirror)
	working.Wait()

	for _, c := range s.clones {
		c.finish()
		t.Logf("%s: %v", c.user, c.counts)
	}
	s.wantAudited()
	s.wantNothingPrivateOnMirror()
	s.wantNothingLeft()
}

// goesOn reports whether there is time left. On a slow machine it lasts until each clone has had some commits.
func (s *simulation) goesOn() bool {
	busy := time.Now().Before(s.end)
	for _, c := range s.clones {
		c.note(func() { busy = busy || len(c.commits) < 3 && time.Since(s.end) < 3*rig.Patience })
	}
	return busy && !s.Failed()
}

func newSimulation(t *testing.T) *simulation {
	first := rig.New(t)
	s := &simulation{T: t, origin: first.In(filepath.Join(first.Home, "origin.git"))}
	var signers strings.Builder
	for i, user := range []string{"alice", "bob"} {
		s.clones[i] = &clone{Project: rig.New(t), user: user, typed: map[string][]string{}, private: map[string]bool{}, counts: map[string]int{}}
		signers.WriteString(user + "/* " + s.clones[i].Run("key").Want(0).Stdout)
		first.Write(user+"/shared", strings.Join(sharedLines(), ""))
		first.Write("notes/"+user, "")
	}
	first.Write(".ledger/policy.toml", loopPolicy)
	first.Write(".ledger/allowed_signers", signers.String())
	first.Commit()
	first.Git("clone", "-q", "--bare", ".", s.origin.Dir)
	s.start = first.Git("rev-parse", "HEAD")
	for _, c := range s.clones {
		c.Git("config", "user.email", c.user+"@example.com")
		c.Git("remote", "add", "origin", s.origin.Dir)
		c.Git("fetch", "-q")
		c.Git("reset", "-q", "--hard", "origin/main")
		person := c.Terminal("allow")
		person.Type("[y/N]: ", "y")
		person.Expect("Allowed")
		person.Wait()
		for j, client := range []string{"claude-code", "codex"} {
			tree := c.In(filepath.Join(filepath.Dir(c.Dir), fmt.Sprint("tree", j)))
			c.Git("worktree", "add", "-q", "--detach", tree.Dir)
			c.agents[j] = &loopAgent{Project: tree, clone: c, client: client}
		}
	}
	s.end = time.Now().Add(*loopFor)
	return s
}

// note changes or reads what the clone's agents have been told.
func (c *clone) note(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

func (c *clone) count(what string) { c.note(func() { c.counts[what]++ }) }

// pause waits for up to most, and longer where the race detector slows all else.
func pause(r *rand.Rand, most time.Duration) {
	if rig.Racing() {
		most *= 5
	}
	time.Sleep(time.Duration(r.Int64N(int64(most))))
}

func (c *clone) killAnAgent(r *rand.Rand) {
	pause(r, 3*time.Second)
	c.agents[r.IntN(2)].kill()
	c.count("kills")
}

// workByHand adds a line to the person's notes or to the file that the agents change, and may commit the notes.
func (c *clone) workByHand(r *rand.Rand) {
	pause(r, time.Second)
	name, line := []string{"notes/" + c.user, c.user + "/shared"}[r.IntN(2)], fmt.Sprintf("by hand %d\n", r.Uint64())
	file := rig.Value(os.OpenFile(c.Path(name), os.O_WRONLY|os.O_APPEND, 0))
	rig.Value(file.WriteString(line))
	rig.Must(c.T, file.Close())
	c.typed[name] = append(c.typed[name], line)
	// Git refuses while a landing has locked the branch.
	if r.IntN(2) == 0 && c.Program("git", "commit", "-q", "-m", "Notes", "notes").Run() == nil {
		c.count("commits by hand")
	}
}

// disturbMirror takes the mirror away for a while, or drops its last commit of evidence.
func (s *simulation) disturbMirror(r *rand.Rand) {
	pause(r, 4*time.Second)
	if r.IntN(2) == 0 {
		_ = s.origin.Program("git", "update-ref", "refs/heads/ledger-mcp", "ledger-mcp^").Run() // There may be none yet.
		return
	}
	// Without HEAD it is no repository. Moving the whole folder would strand the locks of a push that is under way.
	head := s.origin.Path("HEAD")
	rig.Must(s, os.Rename(head, head+".down"))
	pause(r, time.Second)
	rig.Must(s, os.Rename(head+".down", head))
}

// finish stops the agents, holds the clone to what was acknowledged and typed, and publishes it.
func (c *clone) finish() {
	for _, a := range c.agents {
		a.kill()
	}
	c.Run("check").Want(0)
	listed := c.Run("list").Want(0).Stdout
	rig.Contains(c.T, listed, c.entries...)
	rig.Contains(c.T, c.Git("rev-list", "main"), c.commits...)
	for name, lines := range c.typed {
		rig.Contains(c.T, c.Read(name), lines...)
	}
	if len(c.commits) == 0 {
		c.T.Errorf("nothing landed in %s's clone", c.user)
	}
	c.Git("reset", "-q", "--hard")
	c.Git("pull", "-q", "--no-rebase", "--no-edit", "origin", "main")
	c.Git("push", "-q", "origin", "main")
	c.Run("sync") // It reports what the mirror lost.
	c.Run("remote", "refill", "@origin").Want(0)
	c.Run("sync").Want(0)
}

// wantAudited audits main in a fresh clone, and runs the check on every commit.
func (s *simulation) wantAudited() {
	fresh := rig.New(s)
	fresh.Git("clone", "-q", s.origin.Dir, "fresh")
	fresh = fresh.In(fresh.Path("fresh"))
	fresh.Run("audit", s.start+"..main").Want(0)
	if buggy := fresh.Git("log", "--oneline", "-GBUG", s.start+"..main"); buggy != "" {
		s.Errorf("these commits fail the check:\n%s", buggy)
	}
}

func (s *simulation) wantNothingPrivateOnMirror() {
	everything := s.origin.Git("cat-file", "--batch-all-objects", "--batch")
	committed := s.origin.Git("log", "--format=%s", "main")
	for _, c := range s.clones {
		for title := range c.private {
			if strings.Contains(everything, title) && !strings.Contains(committed, title) {
				s.Errorf("%s was never committed, but is on the mirror", title)
			}
		}
	}
}

func (s *simulation) wantNothingLeft() {
	top := filepath.Dir(s.origin.Home) // It holds all of the test's folders.
	if left := rig.Value(filepath.Glob(filepath.Join(top, "*", "ledger-mcp-checkout-*"))); left != nil {
		s.Errorf("checkouts are left: %q", left)
	}
	rig.Eventually(s, "no process is left", func() bool {
		for _, process := range rig.Value(filepath.Glob("/proc/[0-9]*")) {
			dir, _ := os.Readlink(process + "/cwd")
			args, _ := os.ReadFile(process + "/cmdline")
			if strings.Contains(dir+string(args), top) {
				return false
			}
		}
		return true
	})
}
