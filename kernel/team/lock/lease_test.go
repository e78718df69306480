package lock_test

import (
	"strings"
	"testing"
	"time"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
	"ledger-mcp/kernel/team/lock"
)

func TestADeadServersLocksGoToTheNextAgentAfterAMinute(t *testing.T) {
	j, _, cursor := setUp(t)
	codex := j.Server("codex")
	acquire(codex, "src", "docs").OK()
	running := acquire(cursor, "src/a.go")
	st.Equal(t, running.Recheck, "2030-01-01T09:01:00.000Z")
	st.Equal(t, strings.Contains(running.OK().Refusal.Hint, "team unlock --force './src'"), true)

	j.Advance(5 * time.Minute)
	codex.Exit()
	j.Advance(59 * time.Second)
	early := acquire(cursor, "src/a.go")
	st.Equal(t, early.OK().Until, "2030-01-01T09:06:00.000Z")
	st.Equal(t, early.Recheck, "2030-01-01T09:06:00.000Z")
	st.Equal(t, strings.Contains(early.OK().Refusal.Hint, "Its server has ended"), true)

	j.Advance(time.Second)
	st.Equal(t, held(cursor), nil)
	st.Equal(t, acquire(cursor, "src/a.go", "src/b.go").Emitted, []string{"lock.released", "lock.acquired"})
	events := j.Events()
	st.Equal(t, events[len(events)-2].Body.Title, "Freed, since the server of codex has ended: src")
}

func TestLeasesOfCommandsAndUnreachableMachinesKeepTheirTTL(t *testing.T) {
	j, command, cursor := setUp(t)
	remote := j.Server("gemini")
	acquire(command, "a.go").OK()
	acquire(remote, "b.go").OK()
	command.Exit()
	remote.Vanish()
	j.Advance(29 * time.Minute)
	st.Equal(t, len(acquire(cursor, "a.go", "b.go").OK().Conflicts), 2)
}

func TestAServerThatRestartsInTimeKeepsItsLocks(t *testing.T) {
	for pause, conflicts := range map[time.Duration]int{30 * time.Second: 1, time.Minute: 0} {
		j, _, cursor := setUp(t)
		codex := j.Server("codex")
		acquire(codex, "a.go").OK()
		codex.Exit()
		j.Advance(pause)
		st.Do(j.Server("codex"), func(tx *state.Tx) error { lock.Resume(tx); return nil }).OK()
		j.Advance(10 * time.Minute)
		st.Equal(t, len(acquire(cursor, "a.go").OK().Conflicts), conflicts)
	}
}

func TestForceFreesWhatOverlaps(t *testing.T) {
	j, codex, _ := setUp(t)
	acquire(codex, "src/**", "docs").OK()
	st.Equal(t, len(st.Write(j.Person(), lock.Force, []string{"src/a.go", "src/b.go"}).OK()), 1)
	st.Equal(t, held(codex), []lock.Lock{{Path: "docs", Holder: "codex", Until: "2030-01-01T09:30:00.000Z"}})
}

func TestOnlyAnotherLiveAgentsLockStopsAnEdit(t *testing.T) {
	j, _, cursor := setUp(t)
	codex, command := j.Server("codex"), j.Agent("cli")
	refused := func(p *st.Process, files ...string) bool { return st.Read(p, lock.CheckEdit, files).OK() != nil }
	st.Equal(t, refused(cursor, "src/a.go"), false)
	acquire(codex, "src/**").OK()
	acquire(command, "go.mod").OK()
	command.Exit()
	st.Equal(t, st.Read(cursor, lock.CheckEdit, []string{"free.go", "src/a.go"}).OK().Message, "src/a.go is locked: codex holds src/** until 2030-01-01T09:30:00.000Z")
	st.Equal(t, refused(cursor, "free.go"), false)
	st.Equal(t, refused(j.Agent("codex"), "src/a.go"), false)
	codex.Exit()
	st.Equal(t, refused(cursor, "src/a.go"), false)
	st.Equal(t, refused(cursor, "go.mod"), true)
}

func TestKnownLocksCountUntilTheyExpireAndHalfAnHourAtMost(t *testing.T) {
	_, codex, cursor := setUp(t)
	for path, lasts := range map[string]time.Duration{"src/": 24 * time.Hour, "*.md": time.Minute} {
		st.Write(codex, lock.Acquire, lock.Command{Args: lock.Args{Paths: []string{path}}, Millis: lasts.Milliseconds()}).OK()
	}
	acquire(cursor, "own.go").OK()
	known := st.Read(cursor, func(tx *state.Tx, _ struct{}) (lock.Known, error) { return lock.Remember(tx), nil }, struct{}{}).OK()
	heard := chain.Time("2030-01-01T09:00:00.000Z")
	refused := func(file string, after time.Duration) bool {
		return known.CheckEdit([]string{"free.go", file}, heard, heard.Add(after)) != nil
	}
	st.Equal(t, []bool{refused("own.go", 0), refused("a.md", 0), refused("a.md", time.Minute)}, []bool{false, true, false})
	st.Equal(t, []bool{refused("SRC/a/b.go", 29*time.Minute), refused("src/a/b.go", 30*time.Minute)}, []bool{true, false})
}

func TestAPersonTakesOneLockFromTheHolderThatTheySaw(t *testing.T) {
	j, codex, cursor := setUp(t)
	acquire(codex, "src/**", "src/a.go").OK()
	take := func(tx *state.Tx, held lock.Held) (struct{}, error) { return struct{}{}, lock.Take(tx, held) }
	st.Write(j.Person(), take, lock.Held{Path: "src/**", Holder: "cursor"}).Refused("lock-not-held")
	st.Write(j.Person(), take, lock.Held{Path: "src/**", Holder: "codex"}).OK()
	st.Equal(t, acquire(cursor, "src/b.go").OK().Holder, "cursor")
	st.Equal(t, acquire(cursor, "src/a.go").OK().Holder, "codex")
}
