//go:build unix

package ledger_test

import (
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"ledger-mcp/internal/dev/rig"
)

var (
	killRounds = flag.Int("kills", 3, "how many landings TestKillsLoseNoUsersByte kills")
	killSeed   = flag.Uint64("kill-seed", 1, "the seed of TestKillsLoseNoUsersByte")
)

// userAction is what a person does after a kill, given a sample of the landing's
// files. It returns the files that are now theirs, whatever they hold.
type userAction struct {
	name string
	do   func(w *bigLanding, sample []string) (theirs []string)
}

var userActions = []userAction{
	{"reset", func(w *bigLanding, _ []string) []string {
		w.reset()
		return w.names
	}},
	{"reset and write the same bytes", func(w *bigLanding, sample []string) []string {
		w.reset()
		w.become(w.after, sample)
		return w.names
	}},
	{"commit all", func(w *bigLanding, _ []string) []string {
		w.Commit()
		return w.names
	}},
	{"commit some", func(w *bigLanding, sample []string) []string {
		staged := w.stage(sample)
		w.Git("commit", "-q", "--allow-empty", "-m", "some")
		return staged
	}},
	{"stage some", (*bigLanding).stage},
	{"edit in place", func(w *bigLanding, sample []string) []string {
		for _, name := range sample {
			text, _ := os.ReadFile(w.Path(name))
			w.Write(name, string(text)+"edited afterwards\n")
		}
		return sample
	}},
	{"edit by rename", func(w *bigLanding, sample []string) []string {
		for _, name := range sample {
			w.Write(name+"~", "saved afterwards\n")
			rig.Must(w.T, os.Rename(w.Path(name+"~"), w.Path(name)))
		}
		return sample
	}},
	{"move", func(w *bigLanding, _ []string) []string {
		w.move()
		return nil
	}},
}

// stage stages the files, and returns those whose entries that changed.
func (w *bigLanding) stage(names []string) []string {
	w.Git(append([]string{"update-index", "--add", "--remove", "--"}, names...)...)
	return strings.Fields(w.Git("diff", "--cached", "--name-only", "--no-renames"))
}

// Each round starts from uncommitted work in files that the landing changes. After
// the kill, the user's action and a recovery, each file must be exactly as the user
// left it or, if they did nothing to it, as it was before a landing that is not whole.
func TestKillsLoseNoUsersByte(t *testing.T) {
	rig.Long(t)
	w := newBigLanding(t, 2000)
	random := rand.New(rand.NewPCG(*killSeed, 0))
	base, landed, outcomes := w.Git("rev-parse", "HEAD"), 0, map[string]int{}
	for round := range *killRounds {
		before, after := maps.Clone(w.before), maps.Clone(w.after)
		for range 5 {
			if name := w.names[random.IntN(len(w.names))]; before[name] != "" && after[name] != "" {
				before[name], after[name] = before[name]+"uncommitted\n", after[name]+"uncommitted\n"
				w.Write(name, before[name])
			}
		}
		w.killAtRandom(random)
		killed := w.files()
		whole, state := maps.Equal(killed, after), "partly written"
		if whole {
			landed, state = landed+1, "all written"
		} else if maps.Equal(killed, before) {
			state = "nothing written"
		}
		for name, text := range killed {
			if text != before[name] && text != after[name] {
				t.Fatalf("round %d: the kill left %q in %s", round, text, name)
			}
		}

		action, sample := userActions[random.IntN(len(userActions))], slices.Clone(w.names)
		random.Shuffle(len(sample), func(i, j int) { sample[i], sample[j] = sample[j], sample[i] })
		theirs := action.do(w, sample[:100])
		acted, known := w.files(), w.Git("ls-files", "--stage")+w.Git("rev-parse", "HEAD")
		want := before
		if whole {
			want = after
		}
		for _, name := range theirs {
			want[name] = acted[name]
		}
		maps.DeleteFunc(want, func(_, text string) bool { return text == "" })

		w.Run("check").Want(0)
		t.Logf("round %d: %s, then %s", round, state, action.name)
		w.wantFiles(want)
		if w.Git("ls-files", "--stage")+w.Git("rev-parse", "HEAD") != known {
			t.Fatalf("round %d: recovery changed the index or HEAD", round)
		}
		w.wantLandings(landed)
		outcomes[state]++
		w.Git("reset", "-q", base)
		w.reset()
	}
	t.Logf("killed with: %v", outcomes)
}

// killAtRandom kills a landing while it prepares, at any file that it writes, or as it ends.
func (w *bigLanding) killAtRandom(random *rand.Rand) {
	cmd, ended := w.start("land", w.id)
	pause := time.Duration(random.IntN(400_000)) * time.Microsecond
	switch random.IntN(5) {
	case 0:
		time.Sleep(pause)
	case 1:
		w.await(w.names[len(w.names)-1], ended)
		time.Sleep(pause / 4)
	default:
		w.await(w.names[random.IntN(len(w.names))], ended)
	}
	_ = cmd.Process.Kill() // It may have ended.
	<-ended
}
