package main

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/handoff"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team/note"
	"ledger-mcp/kernel/team/talk"
	"ledger-mcp/kernel/team/task"
	"ledger-mcp/kernel/team/vote"
	"ledger-mcp/tools/admin"
	"ledger-mcp/tools/ask"
	"ledger-mcp/tools/audit"
	handoffs "ledger-mcp/tools/handoff"
	"ledger-mcp/tools/ledger/reading"
	"ledger-mcp/tools/team"
)

// A lookUp reads what an id names. It returns the function that prints that, or prints why it could not be read.
type lookUp func(ctx context.Context, c *verb.Call, id string) (output func() error, err error)

// lookUpWith makes a [lookUp] of a verb, its arguments for an id, and its printer.
func lookUpWith[A, R any](a *app, run verb.Handler[A, R], args func(id string) A, show func(*printer, *R)) lookUp {
	return func(ctx context.Context, c *verb.Call, id string) (func() error, error) {
		result, err := run(ctx, c, args(id))
		return func() error { return report(a, result, err, paging(show)) }, err
	}
}

// lookUps has one for each kind of id but an entry's, by what the id starts with.
func (a *app) lookUps() map[string]lookUp {
	whole := func(id string) string { return id }
	events := lookUpWith(a, readTrail, whole, printTrail)
	return map[string]lookUp{
		"evt": events, "cmd": events, "ses": events, "session": events, "pkt": events,
		"ldg":  lookUpWith(a, reading.ShowRecord.Run, whole, printRecord),
		"ask":  lookUpWith(a, a.readQuestion, whole, printQuestion),
		"task": lookUpWith(a, team.ListTasks.Run, func(id string) task.ListArgs { return task.ListArgs{ID: id} }, printTasks),
		"flow": lookUpWith(a, team.ListTasks.Run, func(id string) task.ListArgs { return task.ListArgs{Workflow: id} }, printTasks),
		"note": lookUpWith(a, team.ReadNotes.Run, func(id string) note.ReadArgs { return note.ReadArgs{ID: id} }, printNotes),
		"vote": lookUpWith(a, team.CastVote.Run, func(id string) team.VoteCastArgs { return team.VoteCastArgs{CastArgs: vote.CastArgs{ID: id}} }, printVote),
		"msg":  lookUpWith(a, team.ReadMessages.Run, func(id string) team.MessageInboxArgs { return team.MessageInboxArgs{ReadArgs: talk.ReadArgs{ID: id}} }, printMessages),
	}
}

// lookUpOther returns what a word names and the function that prints it, which is nil if the word is to be taken for an entry or a file.
func (a *app) lookUpOther(ctx context.Context, word string) (what string, output func() error) {
	if _, err := os.Lstat(word); err == nil || word == "" || word == "-" {
		return "", nil
	}
	c, id := a.runner.PersonCall(), word
	if start, ok := kernel.IDPrefix(word); ok {
		id = start
	}
	kind, _, isID := strings.Cut(id, "-")
	if find := a.lookUps()[kind]; isID && find != nil {
		var err error
		output, err = find(ctx, c, id)
		if kind == "ldg" && !namesRecord(c, id, err) {
			output = nil
		} else if err == nil && id == word {
			return word, output
		}
	}
	if !audit.NamesCommit(ctx, c, word) { // which a branch with a name such as task-12 does
		return word, output
	}
	return "a commit", func() error {
		story, err := audit.Story.Run(ctx, c, word)
		return report(a, story, err, printStory)
	}
}

// namesRecord reports whether an id, whose look-up as a record gave err, is best taken for one.
// Every other command knows only entries, so the start of an id is an entry's if it can be.
func namesRecord(c *verb.Call, id string, err error) bool {
	if missing := fault.Is(err, fault.NotFound); missing || kernel.IsID(id) {
		return !missing
	}
	_, _, err = c.Entry(id)
	return fault.Is(err, fault.NotFound)
}

func printRecord(p *printer, r *reading.ShownRecord) {
	p.line(bold, "%s of %s", r.Type, r.Proposal)
	p.line(dim, "record %s · %s", r.ID, r.CreatedAt)
	p.write(plain, "From %s · ", r.From)
	p.signer(r.From, r.Signer)
	for _, name := range slices.Sorted(maps.Keys(r.Details)) {
		p.line(dim, "%s", name)
		p.block(r.Details[name])
	}
}

// readQuestion leaves out what an approval covers unless a person is reading. That may be a secret, or a packet that no agent may see yet.
func (a *app) readQuestion(ctx context.Context, c *verb.Call, id string) (*gate.Question, error) {
	q, err := ask.Show.Run(ctx, c, id)
	if err == nil && q.Action != "" && !a.personReads(a.out) {
		q.Context = ""
	}
	return q, err
}

func printQuestion(p *printer, q *gate.Question) {
	p.write(bold, "%s", q.ID)
	p.line(dim, "  %s asked %s", q.AskedBy, relative(q.AskedAt))
	p.block(strings.TrimSpace(q.Question + "\n\n" + q.Context))
	for i, option := range q.Options {
		p.line(plain, "  %d. %s", i+1, option)
	}
	if q.Status == gate.Pending {
		p.line(yellow, "Open; it expires %s. Answer with: ledger-mcp answer %s", relative(q.ExpiryAt), q.ID)
		return
	}
	p.write(plain, "Answer: ")
	p.decision(*q)
}

// A trail is the first events that have an id or concern it. A handoff's also has its row, for a party to it.
type trail struct {
	ID     string         `json:"id"`
	Packet *handoff.Row   `json:"packet,omitzero"`
	Events []*chain.Event `json:"events"`
}

func readTrail(ctx context.Context, c *verb.Call, id string) (_ *trail, err error) {
	found := &trail{ID: id}
	if found.isHandoff() {
		if found.Packet, err = handoffs.Describe.Run(ctx, c, id); err != nil && !fault.Is(err, fault.NotFound) {
			return nil, err
		}
	}
	filter := state.Filter{Correlation: id, Limit: logBatch, Bodies: !found.isHandoff()}
	for _, onHub := range slices.Compact([]bool{false, c.OnHub()}) {
		events, err := admin.Log.Run(ctx, c, admin.LogArgs{Filter: filter, Hub: onHub})
		if err != nil {
			return nil, err
		}
		found.Events = append(found.Events, *events...)
	}
	if found.Packet == nil && len(found.Events) == 0 {
		return nil, fault.New(fault.NotFound, "nothing in the log has the id %.40q", id).WithHint("Give it whole, as `ledger-mcp status` or `log --json` prints it.")
	}
	slices.SortStableFunc(found.Events, func(a, b *chain.Event) int { return a.At.Std().Compare(b.At.Std()) })
	return found, nil
}

func (t *trail) isHandoff() bool { return strings.HasPrefix(t.ID, "pkt-") }

func printTrail(p *printer, t *trail) {
	if t.Packet != nil {
		printPacket(p, t.Packet)
	}
	for _, e := range t.Events {
		logView{}.print(p, e)
		if e.ID == t.ID {
			p.line(dim, "Command %s of %s", e.Command, e.Session)
			p.block(string(e.Payload))
		}
	}
	if t.isHandoff() {
		p.line(plain, "Its text needs an approval: ledger-mcp handoff open %s --agent RECIPIENT", t.ID)
	} else if len(t.Events) >= logBatch {
		p.line(plain, "For the rest: ledger-mcp log --id %s --limit 0", t.ID)
	}
}

func printTasks(p *printer, list *team.Tasks) {
	if w := list.Workflow; w != nil {
		p.write(bold, "%s  %s", w.ID, w.Name)
		p.line(dim, "  %s, with %d of %d tasks left", w.Status, w.Left, w.Tasks)
	}
	for _, t := range list.Tasks {
		p.task(t.Task)
	}
	p.endOfPage(len(list.Tasks), list.Next, "No tasks.")
}

func printMessages(p *printer, inbox *team.Messages) {
	for _, m := range inbox.Messages {
		p.message(m.Message)
	}
	p.endOfPage(len(inbox.Messages), inbox.Next, "No messages.")
}

func printNotes(p *printer, list *team.Notes) {
	for _, n := range list.Notes {
		p.write(bold, "%s  %s", n.ID, n.Name)
		p.line(dim, "  %s, version %d by %s, %s", n.Kind, n.Version, n.By, relative(n.At))
		p.block(n.Text)
	}
}

func printVote(p *printer, v *vote.Vote) {
	p.write(bold, "%s", v.ID)
	p.write(dim, "  called by %s", v.CalledBy)
	p.line(cyan, "  %s %s", v.Status, v.Outcome)
	p.block(v.Question)
	for _, count := range v.Tally {
		p.write(plain, "  %d  %s", count.Votes, count.Option)
		p.line(dim, "  %s", strings.Join(count.Voters, ", "))
	}
	if len(v.Silent) > 0 {
		p.line(dim, "No ballot from %s", strings.Join(v.Silent, ", "))
	}
}
