package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/tree"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/paste"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools/ledger/headless"
	"ledger-mcp/tools/ledger/proposals"
	"ledger-mcp/tools/ledger/reading"
)

// An Assignment is all that a headless reviewer's server can reach: one proposal, and its checkout.
type Assignment struct {
	Proposal, Checkout string

	reviewing sync.Mutex
}

// Tools returns the only tools of that server. Codex has none of its own to read files with.
func (a *Assignment) Tools(client string) []verb.AnyTool {
	tools := []verb.AnyTool{verb.NewTool(reading.Show.Name(), verb.ReadOnly, a.show), verb.NewTool(Review.Name(), verb.ScreensItself, a.review)}
	if client == clients.Codex {
		tools = append(tools, verb.NewTool("ledger_read", verb.ReadOnly, a.read))
	}
	return tools
}

// names reports whether what a model gave is an id, or the start of it.
func names(given, id string) bool {
	prefix, ok := kernel.IDPrefix(strings.TrimSpace(given))
	return ok && strings.HasPrefix(id, prefix)
}

func (a *Assignment) outside() error {
	return fault.New(fault.Forbidden, "this server is only for the review of %s", a.Proposal).WithHint("Give that id, and as since only an earlier revision of it.")
}

func (a *Assignment) show(ctx context.Context, c *verb.Call, args reading.ShowArgs) (*reading.Shown, error) {
	_, change, err := proposals.HeldChange(c, a.Proposal)
	if err != nil {
		return nil, err
	}
	isEarlier := slices.ContainsFunc(change.Forerunners, func(p *rounds.Proposal) bool { return names(args.Since, p.ID) })
	if !names(args.ID, a.Proposal) || !isEarlier && args.Since != "" && args.Since != "previous" {
		return nil, a.outside()
	}
	// On a copy of the call, so that the result does not point the reviewer at the project's own work tree.
	return reading.Show.Run(ctx, new(*c), reading.ShowArgs{EntrySource: proposals.EntrySource{ID: a.Proposal}, Since: args.Since, Path: args.Path, Cursor: args.Cursor})
}

func (a *Assignment) review(ctx context.Context, c *verb.Call, args ReviewArgs) (*Minted, error) {
	if !names(args.Target, a.Proposal) {
		return nil, a.outside()
	}
	a.reviewing.Lock()
	defer a.reviewing.Unlock()
	if given, err := (headless.Run{Call: c, ID: a.Proposal}).Verdict(ctx, c.Config.Reviewer); err != nil {
		return nil, err
	} else if given != nil {
		return nil, fault.New(fault.Forbidden, "your verdict on %s is given, and is final", a.Proposal).WithHint("You are done.")
	}
	return review(ctx, c, ReviewArgs{Target: a.Proposal, Verdict: args.Verdict, Findings: args.Findings})
}

type readArgs struct {
	Path   string `json:"path"`
	Cursor string `json:"cursor"`
}

type filePage struct {
	Text string `json:"text"`
	Next string `json:"next_cursor,omitzero"`
}

func (a *Assignment) read(_ context.Context, c *verb.Call, args readArgs) (*filePage, error) {
	text, err := a.textAt(path.Clean(args.Path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.NotFound, "path: there is no %.200q", args.Path).WithHint("Leave path out to list the project's root.")
	} else if err != nil {
		return nil, err
	}
	page, next, err := verb.TextPage(c.Budget, frame.Defuse(text), args.Cursor)
	return verb.Succeeded(filePage{frame.Wrap("the proposal", page), next}, err)
}

// textAt returns a folder's names, or a file's numbered lines.
func (a *Assignment) textAt(name string) (string, error) {
	files, err := tree.Open(a.Checkout)
	if err != nil {
		return "", err
	}
	defer files.Close()
	var text strings.Builder
	if entries, err := files.ReadDir(name); err == nil {
		for _, e := range entries {
			text.WriteString(strings.ToValidUTF8(fs.FormatDirEntry(e), "\uFFFD") + "\n")
		}
		return text.String(), nil
	}
	data, err := files.Read(name, paste.MaxBytes)
	if err == nil && !utf8.Valid(data) {
		return "", fault.Invalid("Judge it by the diff.", "path: %.200q is not text", name)
	}
	number := 0
	for line := range strings.Lines(string(data)) {
		number++
		fmt.Fprintf(&text, "%d\t%s", number, line)
	}
	return text.String(), err
}
