package main

import (
	"fmt"
	"strings"
	"sync"

	"ledger-mcp/internal/dev/rig"
)

// A backlog is a repository with a branch of commits, most of which are up for review.
type backlog struct {
	*rig.Project
	unproposed []string // commits
	unreviewed []string // ids, or for git-appraise commits
}

func take(from *[]string) (first string) {
	first, *from = (*from)[0], (*from)[1:]
	return first
}

// newBacklog has propose put n commits up for review, and leaves spare more.
func (s *scene) newBacklog(n, spare int, propose func(p *rig.Project, commit string) string) *backlog {
	b := &backlog{Project: rig.New(s)}
	changes, before := s.distinctChanges(n + spare)
	s.landOn(b.Project, "work", before, changes, list(len(changes), s.words("titles").title))
	b.unproposed = strings.Fields(b.Git("rev-list", "--reverse", "--min-parents=1", "work"))
	b.Git("reset", "-q", "--hard", b.unproposed[0]+"^")
	for range n {
		b.unreviewed = append(b.unreviewed, propose(b.Project, take(&b.unproposed)))
	}
	return b
}

func reviewRows(s *scene) {
	n, rounds, w := s.size(1000, 12), s.size(30, 2), s.words("reviews")
	proposal := func(commit string) rig.Args {
		return rig.Args{"to": "ben", "title": w.title(), "rationale": w.text(30), "git_diff": commit + "^!"}
	}
	var author, reviewer server
	ours := sync.OnceValue(func() *backlog {
		return s.newBacklog(n, 4*rounds, func(p *rig.Project, commit string) string {
			if author == (server{}) {
				author, reviewer = s.serve(p, "ana"), s.serve(p, "ben")
			}
			return author.call("ledger_propose", proposal(commit)).Get("id")
		})
	})
	appraise := func(p *rig.Project, args ...string) reply { return s.exec(command(p, s.appraise, args...)) }
	request := func(p *rig.Project, commit string) reply {
		return appraise(p, "request", "-m", w.title(), "-source", "refs/heads/work", "-target", "refs/heads/main", commit).says(commit)
	}
	theirs := sync.OnceValue(func() *backlog {
		return s.newBacklog(n, 4*rounds, func(p *rig.Project, commit string) string {
			request(p, commit)
			return commit
		})
	})
	run := func(b *backlog, args ...string) reply { return s.exec(s.ours(b.Project, args...)) }
	for _, job := range []struct {
		name, tool          string
		toolGoal            float64
		command, call, peer func(*backlog) reply
	}{
		{
			"list", "ledger_list", 4,
			func(b *backlog) reply { return run(b, "list").want("allOk", "true") },
			func(*backlog) reply { return reviewer.call("ledger_list", nil).want("allOk", "true") },
			func(b *backlog) reply { return appraise(b.Project, "list").says(fmt.Sprint("Loaded ", n)) },
		}, {
			"propose --git-diff C^!", "ledger_propose", 2,
			func(b *backlog) reply {
				return run(b, "propose", "--to", "ben", "--title", w.title(), "--rationale", w.text(30), "--git-diff", take(&b.unproposed)+"^!").has("suggestedDiff")
			},
			func(b *backlog) reply { return author.call("ledger_propose", proposal(take(&b.unproposed))).has("id") },
			func(b *backlog) reply { return request(b.Project, take(&b.unproposed)) },
		}, {
			"show", "ledger_show", 2,
			func(b *backlog) reply { return run(b, "show", w.pick(b.unreviewed...)).says("@@") },
			func(b *backlog) reply {
				return reviewer.call("ledger_show", rig.Args{"id": w.pick(b.unreviewed...)}).has("diff")
			},
			func(b *backlog) reply { return appraise(b.Project, "show", w.pick(b.unreviewed...)).says("[pending]") },
		}, {
			"review", "ledger_review", 2,
			func(b *backlog) reply {
				return run(b, "review", "--agent", "ben", "--target", take(&b.unreviewed), "--verdict", "approved").has("id")
			},
			func(b *backlog) reply {
				return reviewer.call("ledger_review", rig.Args{"target": take(&b.unreviewed), "verdict": "approved"}).has("id")
			},
			func(b *backlog) reply { return appraise(b.Project, "accept", "-m", "Fine.", take(&b.unreviewed)) },
		},
	} {
		versus := func(step func(*backlog) reply) func() score {
			return func() score {
				b := ours()
				return s.race(rounds, timed("", func() reply { return step(b) }), beside(s.appraise, func() side {
					other := theirs()
					return timed("git-appraise", func() reply { return job.peer(other) })
				}))
			}
		}
		s.row("CLI `"+job.name+"`, "+count(n)+" open", ms, better(1), versus(job.command))
		s.row("`"+job.tool+"`, "+count(n)+" open", ms, better(job.toolGoal), versus(job.call))
	}
	s.row("one round in 8 calls, size of the results beyond the diffs", kb, bound(12), func() score { return score{ours: float64(s.oneRound())} })
}

// oneRound has two agents take a change of three files through a rejection and a revision to
// a commit. Each call takes what it needs from earlier results. It returns their bytes, less the diffs.
func (s *scene) oneRound() (size int) {
	c, w := s.newCounter(3), s.words("round")
	author, reviewer := s.serve(c.Project, "ana"), s.serve(c.Project, "ben")
	call := func(by server, tool string, args rig.Args) reply {
		r := by.call(tool, args)
		size += len(r.Raw)
		return r
	}
	propose := func(args rig.Args) string {
		c.round++
		c.write()
		args["rationale"], args["git_diff"] = w.text(30), "worktree"
		return call(author, "ledger_propose", args).Get("id")
	}
	read := func(args rig.Args) { size -= len(call(reviewer, "ledger_show", args).has("diff").Get("diff")) }

	first := propose(rig.Args{"to": "ben", "title": w.title()})
	read(rig.Args{"id": first})
	findings := []string{"src/0/0.go:1: " + w.text(20), "src/0/1.go:1: " + w.text(20)}
	call(reviewer, "ledger_review", rig.Args{"target": first, "verdict": "rejected", "findings": findings})
	call(author, "ledger_show", rig.Args{"id": first}).says(findings[0][len("src/0/0.go:1: "):])
	second := propose(rig.Args{"revises": first})
	read(rig.Args{"id": second, "since": first})
	call(reviewer, "ledger_review", rig.Args{"target": second, "verdict": "approved"})
	call(author, "ledger_land", rig.Args{"id": second, "commit": true}).has("commit")
	c.wantCommitted()
	return size
}
