package main

import (
	"fmt"
	"path/filepath"

	"ledger-mcp/internal/dev/rig"
)

func commitRows(s *scene) {
	for _, size := range []struct {
		name   string
		others int
	}{{"10 files of 10", 0}, {"10 files of 1,000", 990}, {"10 files of 10,000", 9_990}} {
		work, others := "`ledger_land` with `commit`, no checks, "+size.name, s.size(size.others, 1)
		s.row(work, ms, within(2), func() score {
			return s.race(30, s.landingCommits(others), timed("git apply and commit", s.committing(others, nil)))
		})
		if size.others == 0 {
			s.row(work+", beside git that syncs", ms, within(2), func() score {
				return s.race(30, s.landingCommits(others), timed("the same with `core.fsync=all`, and `sync` of the files", s.committing(others, []string{"-c", "core.fsync=all"})))
			})
		}
	}
}

// amongOthers returns a counter of ten files, in a packed repository that has other files too.
func (s *scene) amongOthers(others int) *counter {
	c, w := s.newCounter(10), s.words("others")
	for i := range others {
		c.Write(fmt.Sprintf("lib/%d/%d.txt", i/20, i), w.text(100))
	}
	if others > 0 {
		c.Commit()
		c.Git("repack", "-aq")
	}
	return c
}

func (s *scene) landingCommits(others int) side {
	ours := s.amongOthers(others)
	c, w := s.serve(ours.Project, "ana"), s.words("commits")
	return timed("", func() reply {
		id := s.approvedDiff(c, ours.Project, w, ours.nextDiff())
		defer ours.wantCommitted()
		return c.call("ledger_land", rig.Args{"id": id, "commit": true}).has("commit")
	})
}

// approvedDiff has c's agent propose a diff and another approve it, and returns the proposal's id.
func (s *scene) approvedDiff(c server, p *rig.Project, w words, diff string) string {
	id := c.call("ledger_propose", rig.Args{"to": "any", "title": w.title(), "rationale": w.text(30), "diff": diff}).Get("id")
	s.exec(s.ours(p, "review", "--agent", "ben", "--target", id, "--verdict", "approved"))
	return id
}

// committing returns a step that has git commit the next round. With settings that make it sync, the files are synced too.
func (s *scene) committing(others int, syncing []string) func() reply {
	theirs := s.amongOthers(others)
	git := func(args ...string) reply { return s.exec(theirs.Program("git", append(syncing, args...)...)) }
	return func() reply {
		theirs.Write(".git/diff", theirs.nextDiff())
		defer theirs.wantCommitted()
		r := git("apply", "--3way", "--index", ".git/diff")
		r.took += git("commit", "-q", "-m", "Next").took
		if syncing != nil {
			r.took += s.exec(theirs.Program("sync", append(rig.Value(filepath.Glob(theirs.Path("src/0/*"))), "src/0")...)).took
		}
		return r
	}
}

// A counter is a repository of files that each change gives a new first line.
type counter struct {
	*rig.Project
	rest         string
	files, round int
}

func (s *scene) newCounter(files int) *counter {
	c := &counter{Project: rig.New(s), rest: s.words("counter").code(40), files: files}
	c.Git("config", "gc.auto", "0")
	c.write()
	c.Commit()
	return c
}

func (c *counter) file(i int) (name, content string) {
	return fmt.Sprintf("src/%d/%d.go", i/20, i), fmt.Sprintf("// file %d, round %d\n%s", i, c.round, c.rest)
}

func (c *counter) write() {
	for i := range c.files {
		c.Write(c.file(i))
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

func (c *counter) wantWritten() {
	for i := range c.files {
		if name, content := c.file(i); c.Read(name) != content {
			c.T.Fatalf("%s is not at round %d", name, c.round)
		}
	}
}

func (c *counter) wantCommitted() {
	c.wantWritten()
	if status := c.Git("status", "--porcelain"); status != "" {
		c.T.Fatalf("round %d is not committed; the status is %q", c.round, status)
	}
}
