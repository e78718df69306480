package export

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/note"
	"ledger-mcp/kernel/team/talk"
	"ledger-mcp/kernel/team/task"
	"ledger-mcp/kernel/team/vote"
)

// Branch is a branch of the conversation with all that it holds.
type Branch struct {
	team.Branch
	Conversation talk.Conversation
	Channels     []string
	Messages     []talk.Message
	Tasks        []task.Task
	Workflows    []task.Workflow
	Notes        []note.Note
	Votes        []vote.Vote
	Sessions     []team.Session
}

func (b Branch) page(path, kind, projection, title string) *page {
	return newPage("branches/"+fileName(b.Name)+"/"+path, kind, projection, b.Name, title)
}

// pages returns the branch's pages, the one that leads to the others first.
func (b Branch) pages() []*page {
	source, at := "initial", ""
	if b.Parent != "" {
		source, at = "fork", strconv.FormatInt(b.At, 10)
	}
	metadata := b.page("metadata.md", "branch-metadata", "branch", "Branch "+b.Name).text("branch_parent", b.Parent).text("branch_source", source)
	metadata.facts("Forked from", b.Parent, "At event", at, "By", b.CreatedBy, "On", string(b.CreatedAt),
		"Mode", b.Conversation.Mode, "Manager", b.Conversation.Manager, "Floor", b.Conversation.Floor, "Phase", b.Conversation.Phase)
	all := []*page{metadata}
	for _, part := range []struct {
		label string
		pages []*page
	}{
		{"Conversations", b.conversations()}, {"Tasks", []*page{b.tasks()}}, {"Plan status", []*page{b.planStatus()}},
		{"Plan report", []*page{b.planReport()}}, {"Evidence", []*page{b.evidence()}}, {"Decisions", []*page{b.decisions()}},
		{"Workspaces", b.workspaces()}, {"Sessions", b.sessions()},
	} {
		metadata.link(part.label, part.pages[0])
		all = append(all, part.pages...)
	}
	return all
}

func (b Branch) conversations() []*page {
	byName := map[string][]talk.Message{talk.General: nil}
	for _, name := range b.Channels {
		byName[name] = nil
	}
	for _, m := range b.Messages {
		byName[m.Conversation()] = append(byName[m.Conversation()], m)
	}
	index := b.page("conversations/index.md", "conversation-index", "messages", "Conversations")
	index.count("channel_count", len(byName)).count("message_count", len(b.Messages))
	all := []*page{index}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		channel, isChannel := strings.CutPrefix(name, "#")
		path := "conversations/direct/" + fileName(name) + ".md"
		if isChannel {
			path = "conversations/channels/" + fileName(channel) + ".md"
		}
		p := b.page(path, "conversation-transcript", "messages", name).text("channel", channel).count("message_count", len(byName[name]))
		for _, m := range byName[name] {
			p.message(m)
		}
		index.link(name, p)
		all = append(all, p)
	}
	return all
}

func (p *page) message(m talk.Message) {
	amended := ""
	switch {
	case m.Redacted:
		amended = "redacted"
	case m.Corrected:
		amended = "corrected"
	}
	p.heading(m.ID + " from " + m.From)
	p.facts("At", string(m.At), "Reply to", m.ReplyTo, "Amended", amended)
	p.block(m.Text)
}

func (b Branch) tasks() *page {
	p := b.page("tasks/index.md", "task-index", "tasks", "Tasks").count("task_count", len(b.Tasks))
	for _, t := range b.Tasks {
		progress := ""
		if t.Progress > 0 {
			progress = strconv.Itoa(t.Progress) + "%"
		}
		p.heading(t.Title)
		p.facts("Id", t.ID, "Status", t.Status, "Created by", t.CreatedBy, "Assignee", t.Assignee, "Holder", t.Holder, "Progress", progress,
			"Workflow", t.Workflow, "Depends on", strings.Join(t.DependsOn, ", "), "Proposal", t.Proposal, "Review", t.Review)
		p.block(t.Description)
		if t.Note != nil {
			p.paragraph("Last note, from " + t.Note.By + ":")
			p.block(t.Note.Text)
		}
	}
	return p
}

// plan starts a page on all the workflows, which names one only if there is no other.
func (b Branch) plan(name, title string) *page {
	var only task.Workflow
	if len(b.Workflows) == 1 {
		only = b.Workflows[0]
	}
	return b.page("plans/"+name+".md", "plan-"+name, "workflows", title).text("workflow_id", only.ID).text("workflow_status", only.Status)
}

func (b Branch) planStatus() *page {
	p := b.plan("status", "Plan status")
	for _, w := range b.Workflows {
		p.heading(w.Name)
		p.facts("Id", w.ID, "Status", w.Status, "Created by", w.CreatedBy, "Tasks", strconv.Itoa(w.Tasks), "Unfinished", strconv.Itoa(w.Left))
	}
	return p
}

func (b Branch) planReport() *page {
	steps := map[string][]string{}
	for _, t := range b.Tasks {
		outcome := t.Title + " (" + t.Status + ")"
		if t.Evidence != nil {
			outcome += ": " + t.Evidence.Summary
		}
		steps[t.Workflow] = append(steps[t.Workflow], t.ID, outcome)
	}
	p := b.plan("report", "Plan report")
	for _, w := range b.Workflows {
		p.heading(w.Name + " (" + w.Status + ")")
		p.facts(steps[w.ID]...)
	}
	return p
}

func (b Branch) evidence() *page {
	p, n := b.page("evidence/index.md", "evidence-index", "evidence", "Evidence"), 0
	for _, t := range b.Tasks {
		if t.Evidence == nil {
			continue
		}
		facts := []string{"Task", t.ID, "By", t.Evidence.By, "At", string(t.Evidence.At), "Proposal", t.Evidence.Proposal, "Commit", t.Evidence.Commit}
		for _, pin := range t.Evidence.Files {
			facts = append(facts, "File "+pin.Path, "SHA-256 "+pin.SHA256)
		}
		p.heading(t.Title)
		p.facts(facts...)
		p.block(t.Evidence.Summary)
		p.paragraph("How it was verified:")
		p.block(t.Evidence.Verification)
		n++
	}
	return p.count("evidence_count", n)
}

func (b Branch) decisions() *page {
	p, n := b.page("decisions/index.md", "decision-index", "decisions", "Decisions"), 0
	for _, decision := range b.Notes {
		if decision.Kind == note.Decision {
			p.note(decision, "")
			n++
		}
	}
	return p.count("decision_count", n)
}

func (b Branch) workspaces() []*page {
	byOwner := map[string][]note.Note{}
	for _, n := range b.Notes {
		if n.Kind == note.Workspace {
			byOwner[n.Owner] = append(byOwner[n.Owner], n)
		}
	}
	all := []*page{b.page("workspaces/index.md", "workspace-index", "workspaces", "Workspaces").count("agent_count", len(byOwner))}
	for _, owner := range slices.Sorted(maps.Keys(byOwner)) {
		p := b.page("workspaces/agents/"+fileName(owner)+".md", "workspace-agent", "workspaces", "Workspace of "+owner)
		p.text("agent", owner).count("key_count", len(byOwner[owner]))
		for _, n := range byOwner[owner] {
			p.note(n, "")
		}
		all[0].link(owner, p)
		all = append(all, p)
	}
	return all
}

func (b Branch) sessions() []*page {
	all := []*page{b.page("sessions/index.md", "session-index", "sessions", "Sessions").count("session_count", len(b.Sessions))}
	for _, s := range b.Sessions {
		p := b.page("sessions/"+fileName(s.ID)+".md", "session-detail", "sessions", "Session of "+s.Agent)
		p.text("session_id", s.ID).text("session_state", s.State)
		p.facts("State", s.State, "Started", string(s.StartedAt), "Changed", string(s.ChangedAt))
		all[0].link(s.Agent, p)
		all = append(all, p)
	}
	return all
}
