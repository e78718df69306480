package proposals

import (
	"context"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/rounds"
)

// A Person is whoever reads the web inbox, as entries name them.
type Person struct {
	// Label is on the reviews that they make there, and User starts their agents' labels too.
	Label string `json:"label"`
	User  string `json:"user"`
	// Keys are the fingerprints of their home's keys. Their agents sign with the same, so these prove no person.
	Keys []string `json:"keys"`
}

// PersonOf returns the person of the call's project, whose trust l has.
func PersonOf(ctx context.Context, c *verb.Call, l ledger.Ledger) Person {
	origin := c.Origin(ctx)
	return Person{origin.String() + "/" + agent.Human, origin.User, l.Trust.Own}
}

// Wrote reports whether an entry is in the person's name, and from a key that may speak for it.
func (p Person) Wrote(r *kernel.Report) bool {
	return r.From == p.Label && r.Signer.Status == kernel.Trusted
}

// A FailedFile is a file of the inbox that does not verify.
type FailedFile struct {
	kernel.Failure
	File string `json:"file"`
}

// FailedFiles describes the first few of some failing rows.
func FailedFiles(rows []ledger.Row) []FailedFile {
	var files []FailedFile
	for _, row := range verb.First(rows, verb.ShortList) {
		files = append(files, FailedFile{*row.Failure, row.Path()})
	}
	return files
}

// Asked returns the id of an agent's open question for each subject that has one, such as a proposal that waits to land.
func Asked(ctx context.Context, c *verb.Call) (map[string]string, error) {
	open, err := openQuestions.Run(ctx, c, verb.None{})
	asked := map[string]string{}
	for _, q := range open {
		if q.AskedBy != agent.Human {
			asked[q.Subject] = q.ID
		}
	}
	return asked, err
}

// Retract closes the question with an id, which the person's own landing or check asked before they gave it up.
var Retract = verb.ForPerson("retract", func(ctx context.Context, c *verb.Call, id string) (*verb.None, error) {
	q, err := c.ShowQuestion(ctx, id)
	if err != nil {
		return nil, err
	}
	if q.AskedBy != agent.Human {
		return nil, fault.Invalid("Answer it with No instead.", "%s is an agent's question", q.ID)
	}
	return verb.Succeeded(closeQuestion.Run(ctx, c, id))
})

// HeldUp is the status of an open proposal while a file that could be its rejection fails to verify.
const HeldUp = "held"

// Status sums a proposal up in one word for a person: its resolution while it is open, and then its state.
// It is never "approved" while the proposal is held up, or while one of the rejections stands against it.
func Status(p *rounds.Proposal, rejections []*kernel.Report, heldUp bool) string {
	switch {
	case p.State() != rounds.Open:
	case heldUp:
		return HeldUp
	case p.Standing.Resolution == kernel.Approved && len(rejections) > 0:
		return string(kernel.Contested)
	}
	return p.Status()
}
