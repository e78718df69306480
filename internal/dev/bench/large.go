package main

import (
	"fmt"

	"ledger-mcp/internal/dev/rig"
)

func largeRows(s *scene) {
	n := s.size(10_000, 10)
	s.row("`ledger_land`, "+count(n)+" files", ms, within(2), func() score {
		return s.briefly(func() score { return s.race(3, s.landingFiles(n), s.applyingFiles(n)) })
	})

	size := s.size(59<<20, 1<<20)
	for _, tool := range []string{"ledger_propose", "ledger_show", "ledger_land"} {
		s.row(fmt.Sprintf("peak memory of `%s`, a diff of %d MiB", tool, size>>20), mib, bound(float64(5*size>>20)), func() score {
			return s.briefly(func() score { return score{ours: s.peakMemory(tool, size)} })
		})
	}
}

func (s *scene) landingFiles(n int) side {
	ours := s.newCounter(n)
	c, w := s.serve(ours.Project, "ana"), s.words("many files")
	return timed("", func() reply {
		id := s.approvedDiff(c, ours.Project, w, ours.nextDiff())
		s.syncDisk(ours.Project)
		defer ours.Commit()
		defer ours.wantWritten()
		return c.call("ledger_land", rig.Args{"id": id})
	})
}

func (s *scene) applyingFiles(n int) side {
	theirs := s.newCounter(n)
	return timed("`git apply` and `sync`", func() reply {
		theirs.Write(".git/diff", theirs.nextDiff())
		s.syncDisk(theirs.Project)
		defer theirs.Commit()
		defer theirs.wantWritten()
		r := s.exec(theirs.Program("git", "apply", ".git/diff"))
		r.took += s.syncDisk(theirs.Project).took
		return r
	})
}

// syncDisk syncs the project's file system. Before a timed step, it keeps that from paying for earlier writes.
func (s *scene) syncDisk(p *rig.Project) reply {
	return s.exec(p.Program("sync", "--file-system", "."))
}

// peakMemory takes a diff of the given size from proposal to landing, with a new
// server for each step, as far as tool. It returns the peak memory of that tool's server.
func (s *scene) peakMemory(tool string, size int) float64 {
	p, w := rig.New(s), s.words("large diff")
	edit := w.change(size)
	edit.prepare(p)
	p.Commit()
	for file, content := range edit.after {
		p.Write(file, content)
	}
	c := s.serve(p, "ana")
	id := c.call("ledger_propose", rig.Args{"to": "any", "title": w.title(), "rationale": w.text(30), "git_diff": "worktree"}).Get("id")
	switch tool {
	case "ledger_show":
		c = s.serve(p, "ben")
		c.call(tool, rig.Args{"id": id}).has("next_cursor")
	case "ledger_land":
		s.exec(s.ours(p, "review", "--agent", "ben", "--target", id, "--verdict", "approved"))
		c = s.serve(p, "ana")
		edit.lands(p, func() reply { return c.call(tool, rig.Args{"id": id}) })
	}
	return s.memory(c.PID(), peakResident)
}
