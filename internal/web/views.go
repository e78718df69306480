package web

import (
	"context"
	"net/http"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/tools/admin"
	"ledger-mcp/tools/ledger"
	"ledger-mcp/tools/ledger/checking"
	"ledger-mcp/tools/ledger/landing"
	"ledger-mcp/tools/ledger/lists"
	"ledger-mcp/tools/ledger/proposals"
	"ledger-mcp/tools/ledger/readiness"
	"ledger-mcp/tools/ledger/reading"
	"ledger-mcp/tools/team"
)

// The page reads through a [view], and changes something through an [action].
const reads, acts = "GET /view/{project}/", "POST /act/{project}/"

// addViews routes what the page reads, and what it does, to a verb each.
func (s *Server) addViews(mux *http.ServeMux) {
	mux.Handle(reads+"log", view(s, admin.BrowseLog.Run))

	mux.Handle(reads+"team", view(s, team.Oversee.Run))
	mux.Handle(acts+"tell", action(s, inPerson(team.Tell.Run)))
	mux.Handle(acts+"manage-task", action(s, inPerson(team.ManageTask.Run)))
	mux.Handle(acts+"free-lock", action(s, inPerson(team.FreeLock.Run)))

	mux.Handle(reads+"proposals", view(s, lists.ShowOverview.Run))
	mux.Handle(reads+"proposal", view(s, reading.ShowForReview.Run))
	mux.Handle(reads+"changes", view(s, reading.ShowChanges.Run))
	mux.Handle(reads+"file", view(s, reading.ShowFile.Run))
	mux.Handle(acts+"review", action(s, inPerson(ledger.Review.Run)))
	mux.Handle(acts+"dismiss", action(s, inPerson(ledger.Dismiss.Run)))
	mux.Handle(acts+"check", action(s, inPerson(attempting(checking.Check.Run))))
	mux.Handle(acts+"land", action(s, inPerson(attempting(land))))
	mux.Handle(acts+"retract", action(s, inPerson(proposals.Retract.Run)))

	mux.Handle(reads+"{name}", view(s, func(context.Context, *verb.Call, verb.None) (*verb.None, error) {
		return nil, fault.New(fault.NotFound, "the inbox has no such part").WithHint(reloadHint)
	}))
}

// inPerson runs a verb as the person, so that what it signs is in their name.
func inPerson[A, R any](run verb.Handler[A, R]) verb.Handler[A, R] {
	return func(ctx context.Context, c *verb.Call, args A) (*R, error) {
		if err := c.ActInPerson(); err != nil {
			return nil, err
		}
		return run(ctx, c, args)
	}
}

// An attempt is how a verb ended whose refusals come with a result, such as a failed check's output.
type attempt struct {
	Outcome verb.Outcome `json:"outcome"`
	// Allowance is the question that asks the person to allow the policy, if the verb stopped at that.
	Allowance string `json:"allowance,omitzero"`
}

func attempting[A, R any](run verb.Handler[A, R]) verb.Handler[A, attempt] {
	return func(ctx context.Context, c *verb.Call, args A) (*attempt, error) {
		result, err := run(ctx, c, args)
		return &attempt{verb.OutcomeOf(result, err), readiness.PendingAllowance(err)}, nil
	}
}

type landArgs struct {
	ID     string `json:"id"`
	Commit bool   `json:"commit"`
	DryRun bool   `json:"dry_run"`
}

// land waits for no answer: the page shows the question, and lands again once the person has approved.
func land(ctx context.Context, c *verb.Call, args landArgs) (*landing.Landed, error) {
	return landing.Land.Run(ctx, c, landing.LandArgs{EntrySource: proposals.EntrySource{ID: args.ID}, Commit: args.Commit, DryRun: args.DryRun, Wait: new(0.0)})
}
