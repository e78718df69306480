package handoff

import (
	"slices"
	"strconv"
	"strings"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/state"
)

// A packet for several recipients is one draft, with one digest and one approval to
// send. It is delivered as a copy for each, whose id is the packet's with .1, .2 and
// so on. A copy has its own gate and status, and is answered and amended by itself.

const maxRecipients = 20

// Recipients returns the names in a packet's To, which has commas between them, each once.
func Recipients(to string) (names []string) {
	for name := range strings.SplitSeq(to, ",") {
		if name = strings.TrimSpace(name); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Parties returns to with each name once, and without what follows a member's name, as in alice/codex.
func Parties(to string) string {
	names := Recipients(to)
	for i, name := range names {
		names[i], _, _ = strings.Cut(name, "/")
	}
	return strings.Join(Recipients(strings.Join(names, ",")), ",")
}

func checkRecipients(a Address) error {
	switch names := Recipients(a.To); {
	case len(names) <= 1:
	case len(names) > maxRecipients:
		return invalid("to: more than %d recipients", maxRecipients)
	case slices.Contains(names, agent.Any):
		return invalid("to: any cannot be one of several recipients")
	case a.Parent != "" || a.Supersedes != "":
		return invalid("to: a packet that answers or amends another has one recipient")
	}
	return nil
}

func copyID(id string, index int) string { return id + "." + strconv.Itoa(index+1) }

// originalID returns the id of the packet of which id is a copy, or else id itself.
func originalID(id string) string {
	original, _, _ := strings.Cut(id, ".")
	return original
}

// deliveredAs returns the packet with an id, or else its copies.
func deliveredAs(tx *state.Tx, id string) (all []record) {
	if r, found := packets.Get(tx.Global(), id); found {
		return []record{r}
	}
	for {
		r, found := packets.Get(tx.Global(), copyID(id, len(all)))
		if !found {
			return all
		}
		all = append(all, r)
	}
}

// visibleAs is [deliveredAs] as [find] gives it: all copies to their sender, and to a recipient its own.
func visibleAs(tx *state.Tx, id string) (visible []record, _ error) {
	for _, r := range deliveredAs(tx, id) {
		if r, _, err := find(tx, r.ID); err == nil {
			visible = append(visible, r)
		}
	}
	if visible == nil {
		return nil, notFound(id)
	}
	return visible, nil
}

// A Copy is where a packet for several recipients stands with one of them.
type Copy struct {
	ID     string `json:"id"`
	To     string `json:"to"`
	Status Status `json:"status"`
}
