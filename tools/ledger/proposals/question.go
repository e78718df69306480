package proposals

import (
	"context"
	"math"
	"strings"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/state"
)

// ActionLand is the action of a landing's question.
const ActionLand = "land"

// These start lines of our own at the head of a landing's question, which ends with the work tree.
// They tell the person, and later [isNeeded], what the question was asked for.
const (
	AskedForFile   = "  * it changes "
	AskedAfterLand = "It has already landed once, here or in another tree."
	AskedForTree   = "Work tree: "
)

var (
	openQuestions = verb.Reads(func(tx *state.Tx, _ verb.None) ([]gate.Question, error) {
		open, _ := gate.Open(tx, math.MaxInt)
		return open, nil
	})
	closeQuestion = verb.Writes(func(tx *state.Tx, id string) (verb.None, error) {
		gate.Close(tx, id)
		return verb.None{}, nil
	})
)

// CloseLandQuestions closes each landing's open question that a person need no longer
// answer. LandedHere is the id of a proposal that the caller's work tree is now known to have, or "".
// A failure only leaves a question open until it expires, so none is reported.
func CloseLandQuestions(ctx context.Context, c *verb.Call, landedHere string) {
	ctx = context.WithoutCancel(ctx)
	open, _ := openQuestions.Run(ctx, c, verb.None{})
	for _, q := range open {
		if q.Action != ActionLand {
			continue
		}
		if needed, err := isNeeded(ctx, c, q.ID, landedHere); err == nil && !needed {
			_, _ = closeQuestion.Run(ctx, c, q.ID)
		}
	}
}

// isNeeded reports whether a landing still waits for the answer to its question.
func isNeeded(ctx context.Context, c *verb.Call, question, landedHere string) (bool, error) {
	q, err := c.ShowQuestion(ctx, question)
	if err != nil {
		return true, err
	}
	head, rest, _ := strings.Cut(q.Context, "\n"+AskedForTree)
	if q.Subject == landedHere {
		if tree, err := c.WorkTree(); err != nil || strings.HasPrefix(rest, frame.Line(tree.Root)+"\n") {
			return false, err
		}
	}
	_, change, err := HeldChange(c, q.Subject)
	switch {
	case err != nil:
		return true, err
	case !change.MayLand(), change.Landing != nil && !strings.Contains(head, "\n"+AskedAfterLand):
		return false, nil
	}
	return len(Objections(change)) > 0 || strings.Contains(head, "\n"+AskedForFile), nil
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
