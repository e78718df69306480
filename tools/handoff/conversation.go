package handoff

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/idle"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/secret"
)

// conversation is what the hooks keep of one, in case its agent runs out. At a rate
// limit Claude Code gives the API's error as the last message, so it is kept at each stop.
// It is no history, so it lies in a small file of the store, for a week, as an idle mark does.
type conversation struct {
	Agent   string    `json:"agent"`
	Dir     string    `json:"dir"`
	At      time.Time `json:"at"`
	Message string    `json:"message,omitzero"`
	Summary string    `json:"summary,omitzero"`
}

const (
	conversationsFolder = "conversations"
	maxConversations    = 50
	// These keep a recap within the size of a packet, however its text is escaped.
	maxMessage, maxSummary = 24 << 10, 80 << 10
)

// Observe keeps what a hook's event says of its conversation. At a rate limit it drafts the agent's handoff.
func Observe(ctx context.Context, c *verb.Call, e clients.Event) error {
	if e.Conversation == "" || e.Message+e.Summary == "" && e.Moment != clients.AtLimit || !c.Offers("handoff") {
		return nil
	}
	project, err := c.Project()
	if err != nil {
		return err
	}
	folder := filepath.Join(project.Store, conversationsFolder)
	file := idle.In(folder, e.Conversation)
	last, _ := readConversation(file)
	if time.Since(last.At) > time.Hour { // it is new, or resumed: sweeping at every turn would double the cost
		defer idle.Sweep(folder, maxConversations)
	}
	keep := func(text string, limit int) string {
		return frame.Clip(secret.Mask(frame.Visible(strings.TrimSpace(text))), limit)
	}
	last.Agent, last.Dir, last.At = c.Agent, cmp.Or(e.Dir, project.Root), time.Now()
	last.Message, last.Summary = cmp.Or(keep(e.Message, maxMessage), last.Message), cmp.Or(keep(e.Summary, maxSummary), last.Summary)
	err = file.Set(string(verb.Marshal(last)))
	if e.Moment != clients.AtLimit {
		return err
	}
	c.Enter(last.Dir)
	_, draftErr := draftRecap(ctx, c, last, RecapArgs{To: agent.Any})
	return cmp.Or(draftErr, err)
}

func readConversation(file idle.Mark) (last conversation, found bool) {
	text, _ := file.Get()
	return last, json.Unmarshal([]byte(text), &last) == nil
}

// lastConversation returns the latest in the call's work tree, or the zero one. With --agent
// it is that agent's. Otherwise it is the recipient's only if no other agent has had one.
func lastConversation(c *verb.Call, to string) (last conversation, _ error) {
	project, err := c.Project()
	if err != nil {
		return last, err
	}
	folder := filepath.Join(project.Store, conversationsFolder)
	files, _ := os.ReadDir(folder) // there is none before the first hook
	var all []conversation
	for _, file := range files {
		if one, found := readConversation(idle.Mark(filepath.Join(folder, file.Name()))); found && (c.Config.Agent == "" || one.Agent == c.Agent) {
			all = append(all, one)
		}
	}
	slices.SortFunc(all, func(a, b conversation) int { return b.At.Compare(a.At) })
	for _, one := range all {
		if tree, err := c.WorkTreeAt(one.Dir); err != nil || tree.Root != project.Root || !exists(one.Dir) {
			continue
		}
		if one.Agent != to && c.ClientOf(one.Agent) != to {
			return one, nil
		}
		last = cmp.Or(last, one)
	}
	return last, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// text returns the agent's own words, as a packet's finding.
func (c conversation) text() string {
	var parts []string
	if c.Message != "" {
		parts = append(parts, "Its last message, from the end of its last whole turn:\n"+c.Message)
	}
	if c.Summary != "" {
		parts = append(parts, "Its last compaction summary:\n"+c.Summary)
	}
	return cmp.Or(strings.Join(parts, "\n\n"), "No message of the agent's was kept.")
}
