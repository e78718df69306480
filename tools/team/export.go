package team

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"ledger-mcp/internal/export"
	"ledger-mcp/internal/tree"
	"ledger-mcp/internal/verb"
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
func exportList[T any](name string, list func(*state.Tx, state.View, team.Paging) team.Page[T]) verb.SharedOp[exportPlace, team.Page[T]] {
	return verb.Share("export."+name, verb.Reads(func(tx *state.Tx, at exportPlace) (team.Page[T], error) {
		v, err := team.Open(tx, at.Branch)
		if err != nil {
			return team.Page[T]{}, err
		}
		return list(tx, v, team.Paging{Limit: team.MaxLimit, Cursor: at.Cursor}), nil
	}))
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
	exportQuestions = verb.Reads(func(tx *state.Tx, _ verb.None) ([]gate.Question, error) { return gate.All(tx), nil })
)

func exportOps() []verb.HubOp {
	return []verb.HubOp{
		exportForks, exportAgents, exportLocks, exportSessions, exportChannels,
		exportMessages, exportTasks, exportWorkflows, exportNotes, exportVotes,
	}
}

// exporter reads for an export. After its first error it reads nothing more.
type exporter struct {
	*verb.Call
	err error
}

func readWhole[T any](ctx context.Context, e *exporter, list verb.SharedOp[exportPlace, team.Page[T]], branch string) (all []T) {
	for at := (exportPlace{Branch: branch}); e.err == nil; {
		var page team.Page[T]
		page, e.err = list.Run(ctx, e.Call, at)
		all, at.Cursor = append(all, page.Items...), page.Next
		if page.Next == "" {
			break
		}
	}
	return all
}

func (e *exporter) branch(ctx context.Context, b team.Branch) export.Branch {
	var board Board
	if e.err == nil {
		board, e.err = readBoard.Run(ctx, e.Call, b.Name)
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
var Export = verb.ForPerson("export", exportPages)

func exportPages(ctx context.Context, c *verb.Call, dir string) (*export.Report, error) {
	project, err := c.Project()
	if err != nil {
		return nil, err
	}
	e, all := &exporter{Call: c}, export.Project{Name: project.Name, Now: chain.At(time.Now())}
	all.Sequence, e.err = verb.AwaitHead.Run(ctx, e.Call, -1)
	all.Agents, all.Locks = readWhole(ctx, e, exportAgents, team.Main), readWhole(ctx, e, exportLocks, team.Main)
	for _, b := range append([]team.Branch{{Name: team.Main}}, readWhole(ctx, e, exportForks, team.Main)...) {
		all.Branches = append(all.Branches, e.branch(ctx, b))
	}
	if e.err != nil {
		return nil, e.err
	}
	if all.Questions, err = exportQuestions.Run(ctx, e.Call, verb.None{}); err != nil {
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
	inbox, err := e.Inbox()
	if err != nil {
		return nil, err
	}
	var proposals []export.Proposal
	for _, row := range inbox.Rows {
		if p := inbox.Graph().Find(row.ID); p != nil && row.OK() {
			proposals = append(proposals, export.Proposal{ID: row.ID, Title: row.Title, From: row.From, Status: p.Status()})
		}
	}
	return proposals, nil
}
