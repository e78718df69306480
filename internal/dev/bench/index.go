package main

import (
	"os"
	"path/filepath"
	"sync"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/kernel"
)

// An indexed project has a full ledger, a server for the agent that reads it, and one that adds to it.
type indexed struct {
	*rig.Project
	reader, writer server
	words          words
	latest         string // a proposal's id
}

// addProposal imports a proposal for the reader.
func (x *indexed) addProposal(s *scene) reply {
	draft := x.words.proposal(x.words.change(usualDiff))
	draft.To = "codex"
	e, encoded := s.seal(draft, s.key(x.Project))
	x.latest = e.ID
	return x.writer.call("ledger_import", rig.Args{"text": string(encoded)})
}

func (s *scene) indexed(n int) *indexed {
	x := &indexed{Project: rig.New(s), words: s.words("index", n)}
	x.reader, x.writer = s.serve(x.Project, "codex"), s.serve(x.Project, "ana")
	dir := filepath.Join(x.reader.call("status", nil).Get("project.store"), "ledger")
	x.addProposal(s)
	s.must(os.MkdirAll(dir, 0o700))
	s.fillLedger(dir, n, s.key(x.Project))
	s.exec(s.ours(x.Project, "status")) // which brings the index up to date
	return x
}

// indexRows times what the ledger's index keeps flat, in a large ledger and a small one.
func indexRows(s *scene) {
	large, small := s.size(50_000, 60), s.size(100, 20)
	projects := sync.OnceValue(func() [2]*indexed { return [2]*indexed{s.indexed(large), s.indexed(small)} })
	flat := func(work string, step func(*indexed) reply) {
		s.row(work+", "+count(large)+" entries", ms, within(2), func() score {
			both := projects()
			return s.race(20, timed("", func() reply { return step(both[0]) }), timed(count(small), func() reply { return step(both[1]) }))
		})
	}
	for _, read := range []struct {
		work string
		step func(*indexed) reply
	}{
		{"`hook`", func(x *indexed) reply { return s.exec(s.ours(x.Project, "hook", "codex")).says("proposal") }},
		{"`status`", func(x *indexed) reply { return x.reader.call("status", nil).has("proposals").lacks("problems") }},
		{"`ledger_show`", func(x *indexed) reply {
			return x.reader.call("ledger_show", rig.Args{"id": x.latest[:14]}).want("id", x.latest, "resolution", string(kernel.Pending))
		}},
		{"a page of `ledger_list` with a `state`", func(x *indexed) reply {
			return x.reader.call("ledger_list", rig.Args{"state": "open"}).want("allOk", "true").says(x.latest)
		}},
	} {
		flat(read.work, read.step)
		flat(read.work+" after a new entry", func(x *indexed) reply {
			x.addProposal(s)
			return read.step(x)
		})
	}
	flat("`ledger_import`", func(x *indexed) reply { return x.addProposal(s).has("id") })
	hookRows(s, count(large)+" entries", func() *indexed { return projects()[0] })
	landing := func(work string, land func(x *indexed, id string) reply) {
		s.row(work+", "+count(large)+" entries", ms, goal{}, func() score {
			step := func(x *indexed) func() reply {
				return func() reply {
					id := s.approvedDiff(x.writer, x.Project, x.words, rig.AddFile(unique(), "new"))
					return land(x, id).has("commit")
				}
			}
			return s.race(5, timed("", step(projects()[0])), timed(count(small), step(projects()[1])))
		})
	}
	landing("CLI `land --commit`", func(x *indexed, id string) reply { return s.exec(s.ours(x.Project, "land", id, "--commit", "--json")) })
	landing("`ledger_land` with `commit`", func(x *indexed, id string) reply {
		return x.writer.call("ledger_land", rig.Args{"id": id, "commit": true})
	})
}
