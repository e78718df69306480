package project_test

import (
	"context"
	"fmt"
	"os"

	"ledger-mcp/kernel"
	"ledger-mcp/project"
)

// One program proposes a change, and another approves it. A real one leaves
// Dir and Home out, to use the repository that it runs in and the user's key.
func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)

	author := must(project.Open(project.Options{Agent: "update-bot", Dir: dir, Home: dir + "/home"}))
	defer author.Close()
	proposed := must(author.Propose(ctx, project.Proposal{
		To: "review-bot", Title: "Retry three times", Rationale: "One is too few",
		Diff: "--- a/retry.txt\n+++ b/retry.txt\n@@ -1 +1 @@\n-limit 1\n+limit 3\n",
	}))

	reviewer := must(project.Open(project.Options{Agent: "review-bot", Dir: dir, Home: dir + "/home"}))
	defer reviewer.Close()
	must(reviewer.Review(ctx, project.Review{Target: proposed.Entry.ID, Verdict: kernel.Approve}))

	for _, proposal := range must(author.List(ctx)) {
		fmt.Println(proposal.Title, "is", proposal.Resolution)
	}
	// Output: Retry three times is approved
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
