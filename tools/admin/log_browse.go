package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/state"
)

// BrowseArgs select events for [BrowseLog]. Zero fields select everything.
type BrowseArgs struct {
	Hub     bool   `json:"hub"` // the hub's log, not the project's
	Before  int64  `json:"before"`
	Type    string `json:"type"` // or a family, such as "task"
	Subject string `json:"subject"`
	Who     string `json:"who"`
	// Search holds words that must all be in a row, in any letter case.
	Search string `json:"search"`
}

// LogPage is some events of one journal, newest first.
type LogPage struct {
	Rows []LogRow `json:"rows"`
	// Older is the Before of the next page, or zero if there is none.
	Older int64 `json:"older,omitzero"`
	OnHub bool  `json:"on_hub"` // whether there is a hub's log to see too
}

// LogRow is an event in a line.
type LogRow struct {
	activity.Story
	Seq     int64      `json:"seq"`
	At      chain.Time `json:"at"`
	Type    string     `json:"type"`
	Branch  string     `json:"branch,omitzero"`
	Subject string     `json:"subject,omitzero"`
	// Topic is the title of what the event concerns, if a nearby event gave it. Text is the event's own.
	Topic string `json:"topic,omitzero"`
	Text  string `json:"text,omitzero"`
}

var readTitledLog = verb.Reads(state.Titles)

// BrowseLog returns a page of the audit trail in plain words. One call looks through
// a bounded number of events, so a search's page may be short and still have an older one.
var BrowseLog = verb.ForPerson("browse log", func(ctx context.Context, c *verb.Call, args BrowseArgs) (*LogPage, error) {
	const pageRows, batch, mostBatches, shownText = 100, 250, 20, 300
	filter := state.Filter{Newest: true, Limit: batch, Before: args.Before, Type: args.Type, Correlation: args.Subject, Bodies: args.Hub}
	page := &LogPage{OnHub: c.OnHub()}
	for range mostBatches {
		events, err := readNewest(ctx, c, args.Hub, filter)
		if err != nil || len(events) == 0 {
			return verb.Succeeded(*page, err)
		}
		for _, row := range rowsOf(events) {
			if !args.selects(row) {
				continue
			}
			if len(page.Rows) == pageRows {
				page.Older = row.Seq + 1
				return page, nil
			}
			row.What, row.Topic, row.Text = frame.Clip(row.What, shownText), frame.Clip(row.Topic, shownText), frame.Clip(row.Text, shownText)
			page.Rows = append(page.Rows, row)
		}
		filter.Before = events[len(events)-1].Seq
	}
	page.Older = filter.Before
	return page, nil
})

func readNewest(ctx context.Context, c *verb.Call, fromHub bool, filter state.Filter) ([]*chain.Event, error) {
	if fromHub {
		return hubLog(ctx, c, filter, 0)
	}
	return readTitledLog.AsPerson(ctx, c, filter, 0)
}

// rowsOf describes events, which come newest first.
func rowsOf(events []*chain.Event) []LogRow {
	rows, topics := make([]LogRow, len(events)), map[string]string{}
	for i, e := range slices.Backward(events) {
		body := cmp.Or(e.Body, &chain.Body{})
		row := LogRow{Story: activity.Tell(e), Seq: e.Seq, At: e.At, Type: e.Type, Branch: string(e.Branch), Subject: string(e.Correlation), Text: cmp.Or(body.Title, body.Text)}
		switch {
		case e.Type == "question.asked":
			topics[row.Question] = body.Title
		case introduces(e.Type) && row.What != activity.RanChecks: // whose title is their result
			topics[row.Subject] = body.Title
		default:
			row.Topic = cmp.Or(topics[row.Question], topics[row.Subject])
		}
		if row.Topic == row.Text {
			row.Topic = ""
		}
		rows[i] = row
	}
	return rows
}

// introduces reports whether the title of such an event is that of its subject.
func introduces(eventType string) bool {
	return slices.Contains([]string{
		"task.created", "workflow.created", "vote.called", "handoff.drafted", "handoff.submitted", "handoff.delivered", activity.Minted, activity.Imported,
	}, eventType)
}

func (args BrowseArgs) selects(row LogRow) bool {
	all := strings.ToLower(strings.Join([]string{row.Who, row.What, row.Type, row.Subject, row.Question, row.Topic, row.Text}, "\n"))
	isMissing := func(word string) bool { return !strings.Contains(all, word) }
	return row.Who == cmp.Or(args.Who, row.Who) && !slices.ContainsFunc(strings.Fields(strings.ToLower(args.Search)), isMissing)
}
