package packet

import (
	"context"
	"slices"
	"strconv"

	"ledger-mcp/internal/mathbox"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/claims"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
)

// ClaimReport is the result of claim_status. Stale and Counts cover every page.
type ClaimReport struct {
	Base      ClaimsHead        `json:"base"`
	Stale     bool              `json:"stale"`  // whether any claim or pin is
	Counts    map[string]int    `json:"counts"` // of claims, by status
	Claims    []ClaimRow        `json:"claims"`
	StalePins []claims.StalePin `json:"stale_pins"`
	Next      string            `json:"next_cursor,omitzero"`
	Recovered *mathbox.Recovery `json:"recovered,omitzero"`
}

// ClaimRow is a claim's status, with the number of ids that its lists leave out.
type ClaimRow struct {
	claims.ClaimStatus
	Omitted int `json:"omitted,omitzero"`
}

// StatusArgs are the arguments of claim_status.
type StatusArgs struct {
	Claim  string `json:"claim"`
	Limit  int    `json:"limit"`
	Cursor string `json:"cursor"`
}

func claimStatus(ctx context.Context, c *verb.Call, args StatusArgs) (*ClaimReport, error) {
	box, err := openClaims(ctx, c)
	if err != nil {
		return nil, err
	}
	defer box.Close()
	head, statuses, pins, err := box.Status()
	if err != nil {
		return nil, err
	}
	if args.Claim != "" {
		statuses = slices.DeleteFunc(statuses, func(s claims.ClaimStatus) bool { return s.ID != args.Claim })
		pins = slices.DeleteFunc(pins, func(p claims.StalePin) bool { return p.Claim != args.Claim })
		if len(statuses) == 0 {
			return nil, fault.New(fault.NotFound, "claim: there is no claim %.80q", args.Claim).WithHint("Leave it out to list them all.")
		}
	}
	r := &ClaimReport{Base: baseOf(head), Counts: map[string]int{}, Recovered: box.Recovered}
	for _, s := range statuses {
		r.Counts[s.Status]++
	}
	r.Stale = r.Counts[claims.Stale]+len(pins) > 0
	return pageClaims(c, r, statuses, pins, args)
}

// pageClaims pages the two lists side by side: a cursor is a position in each.
func pageClaims(c *verb.Call, r *ClaimReport, statuses []claims.ClaimStatus, pins []claims.StalePin, args StatusArgs) (*ClaimReport, error) {
	var claimCursor, pinCursor string
	if err := verb.ReadCursor(args.Cursor, &claimCursor, &pinCursor); err != nil {
		return nil, err
	}
	claimAt, err := verb.Offset(claimCursor, len(statuses))
	if err != nil {
		return nil, err
	}
	pinAt, err := verb.Offset(pinCursor, len(pins))
	if err != nil {
		return nil, err
	}
	r.StalePins = verb.Fit(c.Budget.Share(3), verb.First(pins[pinAt:], args.Limit))
	r.Claims = verb.Present(verb.After(c.Budget, r.StalePins), verb.First(statuses[claimAt:], args.Limit), func(s claims.ClaimStatus) ClaimRow { return claimRow(c, s) })
	claimAt, pinAt = claimAt+len(r.Claims), pinAt+len(r.StalePins)
	if claimAt < len(statuses) || pinAt < len(pins) {
		r.Next = verb.Cursor(strconv.Itoa(claimAt), strconv.Itoa(pinAt))
	}
	return r, nil
}

func claimRow(c *verb.Call, s claims.ClaimStatus) ClaimRow {
	row := ClaimRow{ClaimStatus: s}
	for _, ids := range []*[]string{&row.BlockedBy, &row.Live, &row.Stale} {
		shown, omitted := verb.Abridge(c.Budget, *ids)
		*ids, row.Omitted = shown, row.Omitted+omitted
	}
	if c.Budget != verb.Unlimited {
		row.Statement = frame.Clip(row.Statement, 600)
	}
	// A proposal names its own actor, so every statement counts as someone else's.
	row.Statement = c.Quote(claims.Dir, row.Statement)
	return row
}
