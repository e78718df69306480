package ledger

import (
	"context"
	"math"
	"strings"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/state"
)

// These start lines of our own at the head of a landing's question, which ends with the work tree.
// They tell the person, and later [isNeeded], what the question was asked for.
const (
	askedForFile   = "  * it changes "
	askedAfterLand = "It has already landed once, here or in another tree."
	askedForTree   = "Work tree: "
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

// closeLandQuestions closes each landing's open question that a person need no longer
// answer. LandedHere is the id of a proposal that the caller's work tree is now known to have, or "".
// A failure only leaves a question open until it expires, so none is reported.
func closeLandQuestions(ctx context.Context, c *verb.Call, landedHere string) {
	ctx = context.WithoutCancel(ctx)
	open, _ := openQuestions.Run(ctx, c, verb.None{})
	for _, q := range open {
		if q.Action != actionLand {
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
	head, rest, _ := strings.Cut(q.Context, "\n"+askedForTree)
	if q.Subject == landedHere {
		if tree, err := c.WorkTree(); err != nil || strings.HasPrefix(rest, frame.Line(tree.Root)+"\n") {
			return false, err
		}
	}
	_, change, err := heldChange(c, q.Subject)
	switch {
	case err != nil:
		return true, err
	case !change.MayLand(), change.Landing != nil && !strings.Contains(head, "\n"+askedAfterLand):
		return false, nil
	}
	return len(objections(change)) > 0 || strings.Contains(head, "\n"+askedForFile), nil
}
