package ledger

import (
	"fmt"
	"slices"
	"strings"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/policy"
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

// otherKeysHint says how to sign for an author whom other keys are listed for. If the
// policy lists them, trust in the home is no fix: neither a landing nor an audit counts it.
func (l Ledger) otherKeysHint(author string) string {
	if grants := l.Trust.GrantsFor(author); len(grants) > 0 && grants[0].Fallback {
		return policy.SignersFile + " lists other keys for that author. Sign with one (--key), or have a line for this one committed there: " +
			"the name, then what `ledger-mcp key` prints."
	}
	return "Other keys are listed for that author. Sign with one (--key), or a person adds this one: `ledger-mcp key | ledger-mcp trust add NAME`."
}

func isPlain(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.+@"
	return name != "" && len(name) <= 64 && name[0] != '-' && strings.Trim(name, allowed) == ""
}
