package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"ledger-mcp/internal/journal"
	"ledger-mcp/internal/session"
	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/handoff"
	"ledger-mcp/kernel/roster"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/lock"
	"ledger-mcp/kernel/team/note"
	"ledger-mcp/kernel/team/talk"
	"ledger-mcp/kernel/team/task"
	"ledger-mcp/kernel/team/vote"
	"ledger-mcp/tools"
)

var agents = []string{"ana", "ben", "chen", "dev"}

// A history fills a journal through the real rules, with many commands to a
// transaction. Its methods are episodes of a team's work.
type history struct {
	*scene
	w  words
	tx *state.Tx
}

// fill plays episodes into the journal in dir for as long as more says so.
func (s *scene) fill(dir string, w words, more func(history) bool) {
	const batch = 2000 // events
	runner, err := tools.Open(session.Config{Root: s.TempDir(), Home: s.TempDir(), Store: dir})
	s.must(err)
	defer runner.Close()
	j, err := runner.Journal()
	s.must(err)
	op := journal.Op[struct{}, bool]{Writes: true, Rule: func(tx *state.Tx, _ struct{}) (unfinished bool, _ error) {
		h := history{s, w, tx}
		for _, name := range agents {
			roster.Enroll(h.as(name))
		}
		for end := tx.Head().Seq + batch; tx.Head().Seq < end; {
			if !more(h) {
				return false, nil
			}
		}
		return true, nil
	}}
	for unfinished := true; unfinished; s.must(err) {
		unfinished, err = op.Run(s.ctx, j, journal.Request{}, struct{}{})
	}
}

// store returns the folder of a journal with a mixed history of that many
// events. Handoffs expire, so one that was kept serves only for its day.
func (s *scene) store(events int) string {
	dir := filepath.Join(s.keep, fmt.Sprintf("journal-%s-%d-%d", time.Now().Format(time.DateOnly), s.seed, events))
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		s.must(err)
		return dir
	}
	unfinished := dir + ".partial"
	s.must(os.RemoveAll(unfinished))
	s.fill(unfinished, s.words("history"), func(h history) bool {
		h.episode()
		return h.tx.Head().Seq < int64(events)
	})
	s.must(os.Rename(unfinished, dir))
	return dir
}

func (h history) as(name string) *state.Tx {
	h.tx.Actor = state.Actor{Agent: name, Session: "history-" + name, Person: name == agent.Human}
	return h.tx
}

// did returns the result of a rule that an agent runs.
func did[C, R any](h history, name string, rule func(*state.Tx, C) (R, error), command C) R {
	result, err := rule(h.as(name), command)
	h.must(err)
	return result
}

// teamDid is [did] for a rule of the team toolset.
func teamDid[A, R any](h history, name string, rule func(*state.Tx, team.Command[A]) (R, error), args A) R {
	return did(h, name, rule, team.Command[A]{Args: args})
}

// episode is one piece of work between two agents. One in five is left unfinished.
func (h history) episode() {
	pair, finish := h.w.Perm(len(agents)), h.w.IntN(5) > 0
	from, to := agents[pair[0]], agents[pair[1]]
	switch n := h.w.IntN(100); {
	case n < 50:
		if id := h.message(from, to, h.w.text(30)); finish {
			teamDid(h, to, talk.Acknowledge, talk.ReadArgs{Ack: []string{id}})
		}
	case n < 68:
		h.task(from, to, finish)
	case n < 76:
		paths := lock.Args{Paths: list(h.w.around(2), h.w.path)}
		teamDid(h, from, lock.Acquire, paths)
		teamDid(h, from, lock.Release, paths)
	case n < 82:
		teamDid(h, from, note.Write, note.WriteArgs{Kind: h.w.pick("kb", "decision", "workspace"), Name: h.tx.NewID("note"), Text: h.w.text(80)})
	case n < 88:
		id := did(h, from, gate.Ask, gate.Request{Question: h.w.title() + "?", Context: h.w.text(40)})
		h.decide(id)
		did(h, from, gate.MarkRead, id)
	case n < 93:
		did(h, from, activity.Record, activity.Work{
			Type: activity.Minted, Kind: "proposal", ID: h.tx.NewID("ldg"), Files: list(h.w.around(3), h.w.path), Title: h.w.title(), Text: h.w.text(30),
		})
	case n < 98:
		if id := h.handoff(from, h.w.share(to, 1)); finish {
			did(h, to, handoff.Close, handoff.Closure{ID: id, Outcome: "archived"})
		}
	default:
		id := teamDid(h, from, vote.Call, vote.CallArgs{Question: h.w.title(), Options: []string{"yes", "no"}, Voters: []string{to}}).ID
		teamDid(h, to, vote.Cast, vote.CastArgs{ID: id, Choice: h.w.pick("yes", "no")})
	}
}

func (h history) message(from, to, text string) string {
	return teamDid(h, from, talk.Send, talk.SendArgs{To: to, Text: text}).ID
}

func (h history) task(from, to string, finish bool) {
	id := teamDid(h, from, task.Create, task.CreateArgs{Tasks: []task.Draft{{Title: h.w.title(), Description: h.w.text(40)}}}).IDs[0]
	if finish {
		teamDid(h, to, task.Claim, task.ClaimArgs{ID: id})
		did(h, to, task.Complete, task.CompleteCommand{Args: task.CompleteArgs{ID: id, Summary: h.w.text(20), Verification: h.w.text(8)}})
	}
}

func (h history) decide(id string) gate.Question {
	return did(h, agent.Human, gate.Decide, gate.Answer{ID: id, Decision: gate.Go, Channel: gate.Terminal})
}
