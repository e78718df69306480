package main

import (
	"cmp"
	"slices"
	"strings"

	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/lock"
	"ledger-mcp/kernel/team/talk"
	"ledger-mcp/kernel/team/task"
	teams "ledger-mcp/tools/team"
)

func (p *printer) message(m talk.Message) {
	p.write(bold, "%s", m.ID)
	p.write(plain, "  %s to %s", m.From, m.To)
	p.write(dim, "  %s", relative(m.At))
	if m.ReplyTo != "" {
		p.write(dim, ", in reply to %s", m.ReplyTo)
	}
	if len(m.AckedBy) > 0 {
		p.write(dim, ", acknowledged by %s", strings.Join(m.AckedBy, ", "))
	}
	if m.Redacted {
		p.write(yellow, "  redacted")
	} else if m.Corrected {
		p.write(yellow, "  corrected")
	}
	p.line(plain, "")
	p.block(m.Text)
}

func (p *printer) task(t task.Task) {
	p.write(plain, "  %-10s ", t.ID)
	p.write(map[string]style{task.Ready: cyan, task.Claimed: yellow, task.Done: green}[t.Status], "%-9s", t.Status)
	p.write(plain, " %s", t.Title)
	if who := cmp.Or(t.Holder, t.Assignee); who != "" {
		p.write(dim, "  %s", who)
	}
	switch t.Status {
	case task.Claimed:
		p.write(dim, ", %d%%, expires %s", t.Progress, relative(t.Until))
	case task.Blocked:
		p.write(dim, "  after %s", strings.Join(t.BlockedBy, ", "))
	}
	p.line(plain, "")
	p.block(t.Description)
	for _, f := range t.BuildsOn {
		p.line(dim, "  builds on %s: %s", f.Task, strings.TrimSpace(f.Proposal+" "+f.Commit))
	}
	if t.Note != nil {
		p.line(dim, "  %s noted, %s:", t.Note.By, relative(t.Note.At))
		p.block(t.Note.Text)
	}
	if e := t.Evidence; e != nil {
		p.line(dim, "  %s completed it, %s:", e.By, relative(e.At))
		p.block(e.Summary)
		p.line(dim, "  and verified it so:")
		p.block(e.Verification)
		if code := strings.TrimSpace(e.Proposal + " " + e.Commit); code != "" {
			p.line(dim, "  Its code: %s", code)
		}
		for _, pin := range e.Files {
			p.line(dim, "  %.12s  %s", pin.SHA256, pin.Path)
		}
	}
}

func (p *printer) lock(l lock.Lock) {
	p.write(plain, "  %s", l.Path)
	p.line(dim, "  %s, expires %s", l.Holder, relative(l.Until))
}

// work writes the sections of tasks and locks.
func (p *printer) work(tasks []task.Task, moreTasks bool, locks []lock.Lock, moreLocks bool) {
	p.heading(len(tasks), "Tasks")
	for _, t := range tasks {
		p.task(t)
	}
	if moreTasks {
		p.line(dim, "  and more: ledger-mcp team tasks")
	}
	p.heading(len(locks), "Locks")
	for _, l := range locks {
		p.lock(l)
	}
	if moreLocks {
		p.line(dim, "  and more")
	}
}

func printBoard(p *printer, board *teams.Board) {
	const shownMessages = 10
	p.write(bold, "Branch %s", board.Branch)
	p.write(plain, ", %s mode", board.Conversation.Mode)
	if c := board.Conversation; c.Mode == talk.Managed {
		p.write(plain, " under %s; %s has the floor. %s", c.Manager, c.Floor, c.Phase)
	}
	p.line(plain, "")
	p.heading(len(board.Agents), "Agents")
	for _, a := range board.Agents {
		p.write(plain, "  %s", a.Name)
		if a.Online {
			p.write(green, "  online")
		}
		if a.GitBranch != "" {
			p.write(plain, "  git branch %s", a.GitBranch)
		}
		p.line(dim, "  on %s  %s", a.Branch, a.Profile)
	}
	p.work(board.Tasks, board.MoreTasks, board.Locks, board.MoreLocks)
	p.heading(len(board.Messages), "Last messages")
	for _, m := range board.Messages[max(len(board.Messages)-shownMessages, 0):] {
		p.message(m)
	}
}

func printTeam(p *printer, brief *teams.Brief) {
	if brief == nil {
		return
	}
	if brief.Branch != team.Main {
		p.line(plain, "On branch %s of the conversation", brief.Branch)
	}
	p.work(brief.Tasks, slices.Contains(brief.Partial, "tasks"), brief.Locks, slices.Contains(brief.Partial, "locks"))
	p.heading(len(brief.Rules), "Rules")
	for _, rule := range brief.Rules {
		p.line(plain, "  %s  %s", rule.ID, rule.Text)
	}
	p.heading(len(brief.Votes), "Votes")
	for _, vote := range brief.Votes {
		p.write(plain, "  %s  %s: %s", vote.ID, vote.By, vote.Question)
		p.line(dim, "  closes %s", relative(vote.Deadline))
	}
}
