package wake

import "ledger-mcp/kernel/state"

// This file bounds the headless reviews that the cap on revisions does not see: those
// of new changes, and retries. Each counts as a wake of a window that stands for the agent's reviewers.

func reviewersWindow(tx *state.Tx) string { return "reviewers of " + tx.Actor.Name() }

// StartReview counts a headless review that the actor is about to start, and returns "". If the actor
// has started [MaxWakes] with no approval and no prompt, it returns the question that holds it back.
func StartReview(tx *state.Tx, proposal string) (question string, err error) {
	window := reviewersWindow(tx)
	count, question := nextCount(tx, window)
	switch {
	case count > 0:
		sentEvent.Emit(tx.Global(), sent{Window: window, Count: count}, state.About{Subject: proposal, Title: "a headless reviewer"})
	case question == "":
		return paused{Window: window, Proposal: proposal}.ask(tx)
	}
	return question, nil
}

// Approved starts that count again, since one of the actor's reviewers has agreed.
func Approved(tx *state.Tx, _ struct{}) (struct{}, error) {
	resetCount(tx, reviewersWindow(tx))
	return struct{}{}, nil
}
