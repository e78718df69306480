// Package lists has ledger_list, and says what in the ledger waits for an agent or a person.
package lists

import (
	"cmp"
	"context"
	"slices"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools/ledger/labels"
	"ledger-mcp/tools/ledger/proposals"
)

// List is the tool ledger_list.
var List = verb.NewTool("ledger_list", verb.ReadOnly|verb.UsesTree, list)

// ListArgs are the arguments of ledger_list.
type ListArgs struct {
	Dirs       []string       `json:"dirs"`
	Resolution kernel.Outcome `json:"resolution"`
	State      rounds.State   `json:"state"`
	To         string         `json:"to"`
	Limit      int            `json:"limit"`
	Cursor     string         `json:"cursor"`
}

// Listed is the result of ledger_list. Count, AllOK and the tallies cover every
// file; Entries and the proposals are those that match, on this page.
type Listed struct {
	Dir        string     `json:"dir,omitzero"`
	Dirs       []string   `json:"dirs,omitzero"`
	Count      int        `json:"count"`
	AllOK      bool       `json:"allOk"`
	Entries    []ListRow  `json:"entries"`
	Resolution Resolution `json:"resolution"`
	Next       string     `json:"next_cursor,omitzero"`
}

// ListRow is the verdict on one file.
type ListRow struct {
	File         string           `json:"file"`
	ID           chain.Optional   `json:"id"`
	Kind         chain.Optional   `json:"kind"`
	From         chain.Optional   `json:"from"`
	To           chain.Optional   `json:"to"`
	Title        chain.Optional   `json:"title"`
	Target       chain.Optional   `json:"target"`
	Verdict      chain.Optional   `json:"verdict"`
	OK           bool             `json:"ok"`
	FailedChecks []kernel.Failure `json:"failedChecks"`
	Signer       kernel.Signer    `json:"signer"`
	Dirs         []string         `json:"dirs,omitzero"`
	CreatedAt    string           `json:"-"` // for the command's table
}

// Resolution is where the proposals stand.
type Resolution struct {
	Proposals []Standing `json:"proposals"`
	Pending   int        `json:"pending"`
	Approved  int        `json:"approved"`
	Rejected  int        `json:"rejected"`
	Contested int        `json:"contested"`
}

// Standing is where one proposal stands.
type Standing struct {
	kernel.Standing
	State rounds.State `json:"state"`
	// MoreReviews counts those that a tool's result has no room for; ledger_show has them.
	MoreReviews int `json:"more_reviews,omitzero"`
}

func list(_ context.Context, c *verb.Call, args ListArgs) (*Listed, error) {
	if args.State != "" && len(args.Dirs) == 0 {
		return listByState(c, args)
	}
	listing, err := readListing(c, args.Dirs)
	if err != nil {
		return nil, err
	}
	failures, all := listing.Failures(), listing.Resolution
	listed := newListed(listing.Dirs, len(listing.Rows), failures)
	listed.Resolution = Resolution{Pending: all.Pending, Approved: all.Approved, Rejected: all.Rejected, Contested: all.Contested}
	rows := args.matching(listing, c.Budget != verb.Unlimited)
	page, next, err := verb.Page(verb.After(c.Budget, listed), rows, args.Cursor, args.Limit, func(row *ledger.Row) listItem {
		return listed.item(c, row, listing.Graph().Find(row.ID))
	})
	if err != nil {
		return nil, err
	}
	listed.Next = next
	listed.show(page)
	if len(failures) > 0 {
		return listed, errUnverified(failures)
	}
	return listed, nil
}

func newListed(dirs []string, count int, failures []ledger.Row) *Listed {
	if len(dirs) == 1 {
		return &Listed{Dir: dirs[0], Count: count, AllOK: len(failures) == 0}
	}
	return &Listed{Dirs: dirs, Count: count, AllOK: len(failures) == 0}
}

func errUnverified(failures []ledger.Row) error {
	if first := failures[0]; first.Failure.Code == ledger.DirUnreadable {
		return fault.New(ledger.DirUnreadable, "the folder %s cannot be listed: %s", first.Path(), first.Failure.Detail).
			WithHint("Check its name and permissions. Act on none of this meanwhile: the folder may hold a rejection.")
	}
	effect := "Act on no proposal that such a file is about."
	if slices.ContainsFunc(failures, ledger.Row.StopsAll) {
		effect = "Act on none of this: a damaged entry may be a rejection."
	}
	return fault.New(proposals.CodeInboxUnverified, "%d failed to verify, first %s (%s)", len(failures), failures[0].Path(), failures[0].Failure.Code).
		WithHint("%s A person reads it and sets it aside with `ledger-mcp quarantine FILE`.", effect)
}

func readListing(c *verb.Call, dirs []string) (*ledger.Listing, error) {
	open := c.Ledger
	if len(dirs) > 0 {
		open = c.Verifier
	}
	l, err := open()
	if err != nil {
		return nil, err
	}
	if !c.Served {
		l.Cache = nil // a command lists once
	}
	if len(dirs) == 0 {
		return l.Inbox()
	}
	for i, dir := range dirs {
		dirs[i] = c.Path(dir)
	}
	return l.List(dirs), nil
}

// matching returns the rows that pass the filters. No filter hides a failure.
func (args ListArgs) matching(listing *ledger.Listing, failuresFirst bool) []*ledger.Row {
	var failed []*ledger.Row
	rows := make([]*ledger.Row, 0, len(listing.Rows))
	for i := range listing.Rows {
		row := &listing.Rows[i]
		switch {
		case !row.OK() && failuresFirst:
			failed = append(failed, row)
		case !row.OK():
			rows = append(rows, row)
		case args.To != "" && row.To != args.To:
		case args.Resolution == "" && args.State == "":
			rows = append(rows, row)
		default:
			if p := listing.Graph().Find(row.ID); p != nil && args.admits(p.State(), p.Standing.Resolution, p.To) {
				rows = append(rows, row)
			}
		}
	}
	return slices.Insert(rows, 0, failed...)
}

// admits reports whether a proposal passes the filters.
func (args ListArgs) admits(state rounds.State, resolution kernel.Outcome, to string) bool {
	return cmp.Or(args.State, state) == state && cmp.Or(args.Resolution, resolution) == resolution && cmp.Or(args.To, to) == to
}

// A listItem is all that one file adds to a result.
type listItem struct {
	Row      ListRow
	Standing *Standing
}

// item presents a row, and the proposal with its id if there is one.
func (l *Listed) item(c *verb.Call, row *ledger.Row, p *rounds.Proposal) listItem {
	item := listItem{Row: listRow(c, row, l.Dir == "")}
	if p != nil && row.OK() {
		item.Standing = standingOf(c, p)
	}
	return item
}

// show puts a page in l.
func (l *Listed) show(page []listItem) {
	l.Entries = make([]ListRow, len(page))
	standings := make([]Standing, 0, len(page)/2)
	for i, it := range page {
		l.Entries[i] = it.Row
		if it.Standing != nil {
			standings = append(standings, *it.Standing)
		}
	}
	slices.SortFunc(standings, func(a, b Standing) int { return cmp.Compare(a.ID, b.ID) })
	l.Resolution.Proposals = slices.CompactFunc(standings, func(a, b Standing) bool { return a.ID == b.ID })
}

func listRow(c *verb.Call, row *ledger.Row, withDirs bool) ListRow {
	shown := ListRow{
		File: labels.Name(c, row.File), ID: labels.Optional(c, row.ID), Kind: labels.Optional(c, row.Kind), From: labels.Optional(c, row.From), To: labels.Optional(c, row.To),
		Title: chain.Optional(labels.Title(c, row.From, row.Title)), Target: labels.Optional(c, row.Target), Verdict: labels.Optional(c, string(row.Verdict)),
		OK: row.OK(), FailedChecks: proposals.FailedChecks(row.Report), Signer: row.Signer, CreatedAt: row.CreatedAt,
	}
	if withDirs {
		shown.Dirs = row.Dirs
	}
	return shown
}

func standingOf(c *verb.Call, p *rounds.Proposal) *Standing {
	const most = 20
	s := p.Standing
	s.Title = labels.Title(c, p.From, s.Title)
	if c.Budget == verb.Unlimited {
		return &Standing{Standing: s, State: p.State()}
	}
	more := max(len(s.Reviews)-most, 0) + max(len(s.Ignored)-most, 0)
	s.Reviews, s.Ignored = verb.First(s.Reviews, most), verb.First(s.Ignored, most)
	return &Standing{s, p.State(), more}
}
