package ledger

import (
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
)

// WholeID returns the id of the one entry in the inbox whose id starts as given.
// A whole id is returned as it is, whether or not the inbox has it.
func (l Ledger) WholeID(start string) (string, error) { return l.wholeID(start, false) }

func (l Ledger) wholeID(start string, ofRecord bool) (string, error) {
	prefix, ok := kernel.IDPrefix(start)
	if !ok {
		return "", fault.Invalid("ledger_list gives the ids.", "id %.40q is not ldg- and 16 hex digits, or the first 4 or more of them", start)
	}
	if kernel.IsID(prefix) {
		return prefix, nil
	}
	var ids []string
	err := l.Peek(func(v *View) error {
		if v.db != nil {
			ids = v.db.IDsStarting(prefix, ofRecord)
		}
		return nil
	})
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0:
		return "", errNoEntry(prefix + "…")
	case len(ids) > 1:
		return "", fault.Invalid("Give more of the id.", "%s is the start of several ids: %s", start, frame.Summary(ids))
	}
	return ids[0], nil
}

func errNoEntry(id string) error {
	return fault.New(fault.NotFound, "no entry in this project has the id %s", id).
		WithHint("Fetch it with ledger_sync, or save a pasted one with ledger_import.")
}
