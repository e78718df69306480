package main

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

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
type lookUp func(ctx context.Context, c *verb.Call, id string) (output func(asJSON bool) error, err error)

// lookUpWith makes a [lookUp] of a verb, its arguments for an id, and its printer.
func lookUpWith[A, R any](a *app, run verb.Handler[A, R], args func(id string) A, show func(*printer, *R)) lookUp {
	return func(ctx context.Context, c *verb.Call, id string) (func(bool) error, error) {
		result, err := run(ctx, c, args(id))
		return func(asJSON bool) error { return report(a, asJSON, result, err, paging(show)) }, err
	}
}

// lookUps has one for each kind of id but an entry's, by what the id starts with.
func (a *app) lookUps() map[string]lookUp {
	whole := func(id string) string { return id }
	return map[string]lookUp{
		"ldg":  lookUpWith(a, reading.ShowRecord.Run, whole, printRecord),
		"ask":  lookUpWith(a, a.readQuestion, whole, printQuestion),
		"pkt":  lookUpWith(a, readReceipts, whole, printReceipts),
		"task": lookUpWith(a, team.ListTasks.Run, func(id string) task.ListArgs { return task.ListArgs{ID: id} }, printTasks),
		"flow": lookUpWith(a, team.ListTasks.Run, func(id string) task.ListArgs { return task.ListArgs{Workflow: id} }, printTasks),
		"note": lookUpWith(a, team.ReadNotes.Run, func(id string) note.ReadArgs { return note.ReadArgs{ID: id} }, printNotes),
		"vote": lookUpWith(a, team.CastVote.Run, func(id string) team.VoteCastArgs { return team.VoteCastArgs{CastArgs: vote.CastArgs{ID: id}} }, printVote),
		"msg":  lookUpWith(a, team.ReadMessages.Run, func(id string) team.MessageInboxArgs { return team.MessageInboxArgs{ReadArgs: talk.ReadArgs{ID: id}} }, printMessages),
	}
}

// orOtherID has the command show take every other id that the program prints, and a digest for its id.
func (a *app) orOtherID(show *cobra.Command) *cobra.Command {
	showEntry := show.RunE
	show.RunE = func(cmd *cobra.Command, words []string) error {
		word, call := strings.Join(words, ""), a.runner.PersonCall()
		if kernel.IsDigest(word) {
			word = kernel.IDOf(word)
			words = []string{word}
		}
		kind, _, isID := strings.Cut(word, "-")
		find := a.lookUps()[kind]
		if _, err := os.Lstat(word); err == nil || !isID || find == nil {
			return showEntry(cmd, words)
		}
		output, err := find(cmd.Context(), call, word)
		if err != nil && (kind == "ldg" && fault.Is(err, fault.NotFound) || audit.NamesCommit(cmd.Context(), call, word)) {
			return showEntry(cmd, words) // an entry, or a branch with a name such as task-12
		}
		if err := refuseEntryFlags(cmd, word); err != nil {
			return err
		}
		asJSON, _ := cmd.Flags().GetBool("json")
		return output(asJSON)
	}
	return show
}

// refuseEntryFlags fails if show was given a flag that only an entry has a use for.
func refuseEntryFlags(cmd *cobra.Command, what string) error {
	for _, name := range []string{"id", "file", "since", "path", "wait"} {
		if cmd.Flags().Changed(name) {
			return fault.Invalid("Leave it out, or name an entry.", "--%s is not for %.40s", name, what)
		}
	}
	return nil
}

func printRecord(p *printer, r *reading.ShownRecord) {
	p.line(bold, "%s of %s", r.Type, r.Proposal)
	p.line(dim, "record %s · %s", r.ID, r.CreatedAt)
	p.write(plain, "From %s · ", r.From)
	p.signer(r.Signer)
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

// receipts are what has happened to a handoff, without its text. Only a party to it gets its row.
type receipts struct {
	ID     string         `json:"id"`
	Packet *handoff.Row   `json:"packet,omitzero"`
	Events []*chain.Event `json:"events"`
}

func readReceipts(ctx context.Context, c *verb.Call, id string) (*receipts, error) {
	row, err := handoffs.Describe.Run(ctx, c, id)
	if err != nil && !fault.Is(err, fault.NotFound) {
		return nil, err
	}
	found := &receipts{ID: id, Packet: row}
	for _, onHub := range slices.Compact([]bool{false, c.OnHub()}) {
		events, err := admin.Log.Run(ctx, c, admin.LogArgs{Filter: state.Filter{Correlation: id, Limit: logBatch}, Hub: onHub})
		if err != nil {
			return nil, err
		}
		found.Events = append(found.Events, *events...)
	}
	if row == nil && len(found.Events) == 0 {
		return nil, fault.New(fault.NotFound, "no handoff has the id %.40q", id).WithHint("`ledger-mcp status` lists those that wait.")
	}
	slices.SortStableFunc(found.Events, func(a, b *chain.Event) int { return a.At.Std().Compare(b.At.Std()) })
	return found, nil
}

func printReceipts(p *printer, r *receipts) {
	if r.Packet != nil {
		printPacket(p, r.Packet)
	}
	for _, e := range r.Events {
		logView{}.print(p, e)
	}
	p.line(plain, "Its text needs an approval: ledger-mcp handoff open %s --agent RECIPIENT", r.ID)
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
