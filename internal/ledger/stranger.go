package ledger

import (
	"fmt"
	"slices"
	"strings"

	"ledger-mcp/kernel"
)

// TrustCommand returns the command that makes the key of a whole entry trusted for
// its author. User is the reader's own. There is none if the entry is unsigned, if
// the person has put a time limit on that key, or if the author's name is not plain
// enough to be a pattern on a command line: the entry's sender chose it.
func (l Ledger) TrustCommand(row Row, user string) string {
	grants := l.Trust.GrantsFor(row.From)
	if !row.Whole() || slices.ContainsFunc(grants, func(g kernel.Grant) bool { return g.Key == row.Signer.Key }) {
		return ""
	}
	row.Failure = nil
	entry, _ := Ledger{}.Open(row)
	names, _, hasAgents := strings.Cut(row.From, "/")
	if entry == nil || entry.Signature == "" || !isPlain(names) {
		return ""
	}
	isMine := names == user
	if hasAgents {
		names += "/*"
	}
	command := fmt.Sprintf(`ledger-mcp trust add "%s" "%s"`, names, entry.PublicKey())
	if isMine && hasAgents && (len(grants) == 0 || grants[0].Fallback) {
		// Once a name has a key, the reader's own no longer speaks for it unless it is listed too.
		command = fmt.Sprintf(`ledger-mcp key | ledger-mcp trust add "%s" && %s`, names, command)
	}
	return command
}

func isPlain(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.+@"
	return name != "" && len(name) <= 64 && name[0] != '-' && strings.Trim(name, allowed) == ""
}
