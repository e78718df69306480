package tools

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"ledger-mcp/internal/export"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/lock"
	"ledger-mcp/kernel/team/note"
	"ledger-mcp/kernel/team/talk"
	"ledger-mcp/kernel/team/task"
	"ledger-mcp/kernel/team/vote"
)

// exportDir is where the export goes by default, under the project's root.
const exportDir = ".ledger-mcp-markdown"

// exportPlace is where in a branch's list an export has got to.
type exportPlace struct {
	Branch string `json:"branch"`
	Cursor string `json:"cursor"`
}

// exportList shares a list that an export reads whole, a page at a time.
func exportList[T any](name string, list func(*state.Tx, state.View, team.Paging) team.Page[T]) sharedOp[exportPlace, team.Page[T]] {
	return sharedOp[exportPlace, team.Page[T]]{name: "export." + name, op: reads(func(tx *state.Tx, at exportPlace) (team.Page[T], error) {
		v, err := team.Open(tx, at.Branch)
		if err != nil {
			return team.Page[T]{}, err
		}
		return list(tx, v, team.Paging{Limit: team.MaxLimit, Cursor: at.Cursor}), nil
	})}
}

var (
	exportForks     = exportList("branches", team.Forks)
	exportAgents    = exportList("agents", team.Agents)
	exportLocks     = exportList("locks", lock.All)
	exportSessions  = exportList("sessions", team.Sessions)
	exportChannels  = exportList("channels", talk.Channels)
	exportMessages  = exportList("messages", talk.All)
	exportTasks     = exportList("tasks", task.All)
	exportWorkflows = exportList("workflows", task.Workflows)
	exportNotes     = exportList("notes", note.All)
	exportVotes     = exportList("votes", vote.All)
	exportQuestions = reads(func(tx *state.Tx, _ none) ([]gate.Question, error) { return gate.All(tx), nil })
)

func exportOps() []hubOp {
	return []hubOp{
		exportForks, exportAgents, exportLocks, exportSessions, exportChannels,
		exportMessages, exportTasks, exportWorkflows, exportNotes, exportVotes,
	}
}

// exporter reads for an export. After its first error it reads nothing more.
type exporter struct {
	*call
	err error
}

func readWhole[T any](ctx context.Context, e *exporter, list sharedOp[exportPlace, team.Page[T]], branch string) (all []T) {
	for at := (exportPlace{Branch: branch}); e.err == nil; {
		var page team.Page[T]
		page, e.err = list.run(ctx, e.call, at)
		if all, at.Cursor = append(all, page.Items...), page.Next; page.Next == "" {
			break
		}
	}
	return all
}

func (e *exporter) branch(ctx context.Context, b team.Branch) export.Branch {
	var board Board
	if e.err == nil {
		board, e.err = readBoard.run(ctx, e.call, b.Name)
	}
	return export.Branch{
		Branch: b, Conversation: board.Conversation,
		Channels: readWhole(ctx, e, exportChannels, b.Name), Messages: readWhole(ctx, e, exportMessages, b.Name),
		Tasks: readWhole(ctx, e, exportTasks, b.Name), Workflows: readWhole(ctx, e, exportWorkflows, b.Name),
		Notes: readWhole(ctx, e, exportNotes, b.Name), Votes: readWhole(ctx, e, exportVotes, b.Name),
		Sessions: readWhole(ctx, e, exportSessions, b.Name),
	}
}

// Export writes the Markdown pages to dir, or by default to a folder of the
// project that git ignores. Any agent can read those files, so they hold only
// what the command's agent may read.
func (s *Session) Export(ctx context.Context, dir string) (*export.Report, error) {
	project, err := s.Project()
	if err != nil {
		return nil, err
	}
	e, all := &exporter{call: s.command()}, export.Project{Name: project.Name, Now: chain.At(time.Now())}
	all.Sequence, e.err = awaitHead.run(ctx, e.call, -1)
	all.Agents, all.Locks = readWhole(ctx, e, exportAgents, team.Main), readWhole(ctx, e, exportLocks, team.Main)
	for _, b := range append([]team.Branch{{Name: team.Main}}, readWhole(ctx, e, exportForks, team.Main)...) {
		all.Branches = append(all.Branches, e.branch(ctx, b))
	}
	if e.err != nil {
		return nil, e.err
	}
	if all.Questions, err = exportQuestions.run(ctx, e.call, none{}); err != nil {
		return nil, err
	}
	if all.Proposals, err = e.proposals(); err != nil {
		return nil, err
	}
	if dir == "" {
		dir, err = filepath.Join(project.Root, exportDir), ignoreExport(project.Root)
	}
	if err != nil {
		return nil, err
	}
	return export.Write(dir, all)
}

// ignoreExport keeps the default folder out of git, and refuses a link in its place.
func ignoreExport(root string) error {
	files, err := tree.Open(root)
	if err != nil {
		return err
	}
	defer files.Close()
	if err := files.Mkdir(exportDir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := files.Create(exportDir+"/.gitignore", []byte("*\n"), 0o644); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// proposals returns those of the inbox that verify.
func (e *exporter) proposals() ([]export.Proposal, error) {
	l, err := e.Ledger()
	if err != nil {
		return nil, err
	}
	inbox, err := l.Inbox()
	if err != nil {
		return nil, err
	}
	var proposals []export.Proposal
	for _, row := range inbox.Rows {
		if standing, found := inbox.Resolution.Find(row.ID); found && row.OK() {
			proposals = append(proposals, export.Proposal{ID: row.ID, Title: row.Title, From: row.From, Status: string(standing.Resolution)})
		}
	}
	return proposals, nil
}
