package lock_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/lock"
)

func setUp(t *testing.T) (j *st.Journal, codex, cursor *st.Process) {
	j = st.New(t, lock.Events())
	return j, j.Agent("codex"), j.Agent("cursor")
}

func acquire(p *st.Process, paths ...string) st.Result[lock.Outcome] {
	return st.Write(p, lock.Acquire, lock.Command{Args: lock.Args{Paths: paths}})
}

func release(p *st.Process, paths ...string) st.Result[[]string] {
	return st.Write(p, lock.Release, lock.Command{Args: lock.Args{Paths: paths}})
}

func held(p *st.Process) []lock.Lock {
	return st.Query(p, func(tx *state.Tx) []lock.Lock { return lock.All(tx, tx.Project(), team.Paging{}).Items })
}

func TestTwoLocksConflictIfSomeFileCouldMatchBoth(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"src/a.go", "./SRC//A.go", true},
		{"src/a.go", "src/b.go", false},
		{"src/", "src/deep/er/a.go", true},
		{"src", "src2/a.go", false},
		{"src/**/*.go", "src/deep/a.go", true},
		{"**/*.go", "src/deep/a.go", true},
		{"**/*.go", "docs/a.md", false},
		{"src/{a,b}.go", "src/b.go", true},
		{"src/{a,b}.go", "src/c.go", false},
	} {
		for _, order := range [][2]string{{c.a, c.b}, {c.b, c.a}} {
			_, codex, cursor := setUp(t)
			acquire(codex, order[0]).OK()
			if got := acquire(cursor, order[1]).OK().Refusal != nil; got != c.want {
				t.Errorf("%s after %s: conflict is %v", order[1], order[0], got)
			}
		}
	}
}

func TestARequestTakesAllOfItsPathsOrNoneAndWaitsForTheExpiry(t *testing.T) {
	j, codex, cursor := setUp(t)
	st.Equal(t, acquire(codex, "src/", "src").OK(), lock.Outcome{Paths: []string{"src"}, Holder: "codex", Until: "2030-01-01T09:30:00.000Z"})

	result := acquire(cursor, "docs", "src/a.go", "src/b.go")
	refused := result.OK()
	st.Equal(t, refused.Refusal.Code, "lock-conflict")
	st.Equal(t, refused.Refusal.Message, "src/a.go overlaps src, which codex holds until 2030-01-01T09:30:00.000Z; nothing was locked")
	st.Equal(t, refused.Conflicts, []lock.Lock{{Path: "src", Holder: "codex", Until: "2030-01-01T09:30:00.000Z"}})
	st.Equal(t, result.Emitted, nil)
	st.Equal(t, result.Unsettled, true)
	st.Equal(t, result.Recheck, "2030-01-01T09:30:00.000Z")

	j.Advance(30 * time.Minute)
	st.Equal(t, held(cursor), nil)
	st.Equal(t, acquire(cursor, "docs", "src/a.go").OK().Paths, []string{"docs", "src/a.go"})
}

func TestTheHolderRenewsByAskingAgain(t *testing.T) {
	j, codex, _ := setUp(t)
	acquire(codex, "a.go").OK()
	j.Advance(20 * time.Minute)
	st.Write(codex, lock.Acquire, lock.Command{Args: lock.Args{Paths: []string{"a.go"}}, Millis: time.Hour.Milliseconds()}).OK()
	st.Equal(t, held(codex), []lock.Lock{{Path: "a.go", Holder: "codex", Until: "2030-01-01T10:20:00.000Z"}})
}

func TestOnlyAProcessOfTheSameNameTakesOverFromOneThatEnded(t *testing.T) {
	j, codex, cursor := setUp(t)
	second, third := j.Agent("codex"), j.Agent("codex")
	acquire(codex, "src").OK()
	st.Equal(t, acquire(second, "src/a.go").OK().Refusal.Code, "lock-conflict")
	release(second, "src").Refused("lock-not-held")

	codex.Exit()
	j.Advance(time.Minute)
	st.Equal(t, acquire(cursor, "src/a.go").OK().Refusal.Code, "lock-conflict")
	st.Equal(t, acquire(second, "src/a.go").OK().Refusal, nil)
	// The wider lock came along, with its old expiry, so a third process gets no part of it.
	st.Equal(t, acquire(third, "src/b.go").OK().Conflicts, []lock.Lock{{Path: "src", Holder: "codex", Until: "2030-01-01T09:30:00.000Z"}})
}

func TestRelease(t *testing.T) {
	_, codex, cursor := setUp(t)
	acquire(codex, "src/a.go", "src/b.go", "docs", "lib/x.go", "README.md").OK()
	acquire(cursor, "src/c.go").OK()

	release(codex, "README.md", "src/c.go").Refused("lock-not-held")
	release(codex, "docs/a.md").Refused("lock-not-held")
	release(codex, "../a").Refused("unsafe-path")
	st.Equal(t, release(codex, "free.go").OK(), nil)
	st.Equal(t, release(codex, "src").OK(), []string{"src/a.go", "src/b.go"})
	st.Equal(t, release(codex, "lib/**").OK(), []string{"lib/x.go"})
	st.Equal(t, st.Query(codex, func(tx *state.Tx) int { return len(lock.Mine(tx, team.Paging{}).Items) }), 2)

	codex.Actor.Agent = "builder"
	st.Equal(t, release(codex).OK(), []string{"README.md", "docs"})
	st.Equal(t, held(codex), []lock.Lock{{Path: "src/c.go", Holder: "cursor", Until: "2030-01-01T09:30:00.000Z"}})
}

func TestLimitsOfARequest(t *testing.T) {
	_, codex, cursor := setUp(t)
	numbered := func(n int, suffix string) (paths []string) {
		for i := range n {
			paths = append(paths, fmt.Sprintf("src/%d%s", i, suffix))
		}
		return paths
	}
	acquire(codex).Refused("invalid-argument")
	acquire(codex, " ").Refused("invalid-argument")
	acquire(codex, ".git/config").Refused("unsafe-path")
	for _, paths := range [][]string{
		numbered(101, ""), numbered(20, strings.Repeat("x", 400)),
		{strings.Repeat("x", 501)}, {strings.Repeat("a/", 33)}, {strings.Repeat("{a,b}", 7)},
	} {
		acquire(codex, paths...).Refused("too-large")
	}
	st.Equal(t, len(acquire(codex, numbered(100, "")...).OK().Paths), 100)
	st.Equal(t, len(acquire(cursor, "src").OK().Conflicts), 10)
}
