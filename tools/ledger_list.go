package tools

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
)

type listArgs struct {
	Dirs       []string       `json:"dirs"`
	Resolution kernel.Outcome `json:"resolution"`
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
	// MoreReviews counts those that a tool's result has no room for; ledger_show has them.
	MoreReviews int `json:"more_reviews,omitzero"`
}

func list(_ context.Context, c *call, args listArgs) (*Listed, error) {
	listing, err := c.listing(args.Dirs)
	if err != nil {
		return nil, err
	}
	failures, all := listing.Failures(), listing.Resolution
	listed := &Listed{
		Dirs: listing.Dirs, Count: len(listing.Rows), AllOK: len(failures) == 0,
		Resolution: Resolution{Pending: all.Pending, Approved: all.Approved, Rejected: all.Rejected, Contested: all.Contested},
	}
	if len(listing.Dirs) == 1 {
		listed.Dir, listed.Dirs = listing.Dirs[0], nil
	}
	rows := args.matching(listing, c.bounded)
	start, err := offset(args.Cursor, len(rows))
	if err != nil {
		return nil, err
	}
	if end := start + c.fill(listed, all, rows[start:], args.Limit); end < len(rows) {
		listed.Next = strconv.Itoa(end)
	}
	if len(failures) > 0 {
		return listed, errUnverified(failures)
	}
	return listed, nil
}

func errUnverified(failures []ledger.Row) error {
	if first := failures[0]; first.Failure.Code == ledger.DirUnreadable {
		return fault.New(ledger.DirUnreadable, "the folder %s cannot be listed: %s", first.Path(), first.Failure.Detail).
			WithHint("Check its name and permissions. Act on none of this meanwhile: the folder may hold a rejection.")
	}
	return fault.New(codeInboxUnverified, "%d failed to verify, first %s (%s)", len(failures), failures[0].Path(), failures[0].Failure.Code).
		WithHint("Act on none of this: a bad file may be a rejection. A person reads it and sets it aside with `ledger-mcp quarantine FILE`.")
}

func (c *call) listing(dirs []string) (*ledger.Listing, error) {
	open := c.Ledger
	if len(dirs) > 0 {
		open = c.reader
	}
	l, err := open()
	if err != nil {
		return nil, err
	}
	if !c.bounded {
		l.Cache = nil // a command lists once
	}
	if len(dirs) == 0 {
		return l.Inbox()
	}
	for i, dir := range dirs {
		dirs[i] = c.fromRoot(dir)
	}
	return l.List(dirs), nil
}

// matching returns the rows that pass the filters. No filter hides a failure.
func (args listArgs) matching(listing *ledger.Listing, failuresFirst bool) []*ledger.Row {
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
		case args.Resolution == "":
			rows = append(rows, row)
		default:
			if standing, _ := listing.Resolution.Find(row.ID); standing.Resolution == args.Resolution {
				rows = append(rows, row)
			}
		}
	}
	return slices.Insert(rows, 0, failed...)
}

// fill adds rows and their standings to a page, and returns how many it took.
func (c *call) fill(page *Listed, all kernel.Resolution, rows []*ledger.Row, limit int) int {
	if limit > 0 {
		rows = rows[:min(len(rows), limit)]
	}
	budget := pageBytes - len(marshal(page))
	if !c.bounded {
		page.Entries, page.Resolution.Proposals = make([]ListRow, 0, len(rows)), make([]Standing, 0, len(all.Proposals))
	}
	for _, row := range rows {
		shown := c.listRow(row, page.Dir == "")
		standing, isProposal := c.standing(all, row)
		if c.bounded {
			if budget -= len(marshal(shown)) + len(marshal(standing)); budget < 0 && len(page.Entries) > 0 {
				break
			}
		}
		if page.Entries = append(page.Entries, shown); isProposal {
			page.Resolution.Proposals = append(page.Resolution.Proposals, standing)
		}
	}
	slices.SortFunc(page.Resolution.Proposals, func(a, b Standing) int { return cmp.Compare(a.ID, b.ID) })
	page.Resolution.Proposals = slices.CompactFunc(page.Resolution.Proposals, func(a, b Standing) bool { return a.ID == b.ID })
	return len(page.Entries)
}

func (c *call) listRow(row *ledger.Row, withDirs bool) ListRow {
	shown := ListRow{
		File: c.label(row.File), ID: c.optional(row.ID), Kind: c.optional(row.Kind), From: c.optional(row.From), To: c.optional(row.To),
		Title: chain.Optional(c.authored(row.From, row.Title)), Target: c.optional(row.Target), Verdict: c.optional(string(row.Verdict)),
		OK: row.OK(), FailedChecks: failedChecks(row.Report), Signer: row.Signer,
	}
	if withDirs {
		shown.Dirs = row.Dirs
	}
	return shown
}

func (c *call) standing(all kernel.Resolution, row *ledger.Row) (Standing, bool) {
	const most = 20
	if !row.OK() || row.Kind != kernel.Proposal {
		return Standing{}, false
	}
	s, found := all.Find(row.ID)
	if !c.bounded {
		return Standing{Standing: s}, found
	}
	more := max(len(s.Reviews)-most, 0) + max(len(s.Ignored)-most, 0)
	s.Title, s.Reviews, s.Ignored = c.authored(row.From, s.Title), s.Reviews[:min(len(s.Reviews), most)], s.Ignored[:min(len(s.Ignored), most)]
	return Standing{s, more}, found
}

// Proposal is a proposal that waits for review.
type Proposal struct {
	ID        string `json:"id"`
	From      string `json:"from"`
	To        string `json:"to"`
	Title     string `json:"title"`
	CreatedAt string `json:"createdAt"`
	Signer    string `json:"signer"`
}

// pendingProposals returns the verified proposals that no review has decided, oldest first.
func (s *Session) pendingProposals() ([]Proposal, error) {
	inbox, err := s.verifiedInbox()
	if err != nil {
		return nil, err
	}
	var pending []Proposal
	for _, row := range (listArgs{Resolution: kernel.Pending}).matching(inbox, false) {
		if row.OK() {
			pending = append(pending, Proposal{row.ID, row.From, row.To, row.Title, row.CreatedAt, row.Signer.Status})
		}
	}
	slices.SortFunc(pending, func(a, b Proposal) int { return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	if failures := inbox.Failures(); len(failures) > 0 {
		err = errUnverified(failures)
	}
	return slices.Compact(pending), err
}

// briefProposals gives an agent the proposals addressed to it, and a person all that others wrote.
func briefProposals(ctx context.Context, c *call, status *Status) error {
	pending, err := c.pendingProposals()
	for _, p := range pending {
		if p.From == c.author(ctx) || c.bounded && !c.isForMe(ctx, p.To) {
			continue
		}
		if len(status.Proposals) == briefRows/2 {
			status.MoreProposals++
			continue
		}
		p.Title, p.From, p.To, p.CreatedAt = c.authored(p.From, p.Title), c.label(p.From), c.label(p.To), c.label(p.CreatedAt)
		status.Proposals = append(status.Proposals, p)
	}
	return err
}
