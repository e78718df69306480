package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"ledger-mcp/internal/dev/rig"
)

func commitRows(s *scene) {
	const work = "`ledger_land` with `commit`, no checks, 10 files"
	s.row(work, ms, within(2), func() score {
		return s.race(30, s.landingCommits(), timed("git apply and commit", s.committing(nil)))
	})
	s.row(work+", beside git that syncs", ms, within(2), func() score {
		return s.race(30, s.landingCommits(), timed("the same with `core.fsync=all`, and `sync` of the files", s.committing([]string{"-c", "core.fsync=all"})))
	})
}

func (s *scene) landingCommits() side {
	ours := s.tenFiles()
	c, w := s.serve(ours.Project, "ana"), s.words("commits")
	return timed("", func() reply {
		id := c.call("ledger_propose", rig.Args{"to": "any", "title": w.title(), "rationale": w.text(30), "diff": ours.nextDiff()}).Get("id")
		s.exec(s.ours(ours.Project, "review", "--agent", "ben", "--target", id, "--verdict", "approved"))
		defer ours.wantCommitted()
		return c.call("ledger_land", rig.Args{"id": id, "commit": true}).has("commit")
	})
}

// committing returns a step that has git commit the next round. With settings that make it sync, the files are synced too.
func (s *scene) committing(syncing []string) func() reply {
	theirs := s.tenFiles()
	git := func(args ...string) reply { return s.exec(theirs.Program("git", append(syncing, args...)...)) }
	return func() reply {
		theirs.Write(".git/diff", theirs.nextDiff())
		defer theirs.wantCommitted()
		r := git("apply", "--3way", "--index", ".git/diff")
		r.took += git("commit", "-q", "-m", "Next").took
		if syncing != nil {
			r.took += s.exec(theirs.Program("sync", append(rig.Value(filepath.Glob(theirs.Path("src/*"))), "src")...)).took
		}
		return r
	}
}

// A counter is a repository of ten files that each change gives a new first line.
type counter struct {
	*rig.Project
	rest  string
	round int
}

func (s *scene) tenFiles() *counter {
	c := &counter{Project: rig.New(s), rest: s.words("ten files").code(40)}
	c.write()
	c.Commit()
	return c
}

func (c *counter) write() {
	for i := range 10 {
		c.Write(fmt.Sprintf("src/%d.go", i), fmt.Sprintf("// file %d, round %d\n%s", i, c.round, c.rest))
	}
}

// nextDiff returns the diff to the next round, and leaves the work tree clean.
func (c *counter) nextDiff() string {
	c.round++
	c.write()
	diff, err := c.Program("git", "diff").Output()
	rig.Must(c.T, err)
	c.Git("reset", "-q", "--hard")
	return string(diff)
}

func (c *counter) wantCommitted() {
	if status := c.Git("status", "--porcelain"); status != "" || !strings.Contains(c.Git("show", "HEAD:src/9.go"), fmt.Sprintf("round %d\n", c.round)) {
		c.T.Fatalf("round %d is not committed; the status is %q", c.round, status)
	}
}
