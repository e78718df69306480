package ledger

import (
	"context"
	"fmt"
	"strings"
	"time"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/kernel/wake"
	"ledger-mcp/tools/ledger/headless"
	"ledger-mcp/tools/ledger/proposals"
	"ledger-mcp/tools/ledger/readiness"
	"ledger-mcp/tools/ledger/reading"
)

// ReviewerTime is a headless reviewer's usual time limit.
const ReviewerTime = 15 * time.Minute

// ReviewWithArgs are the arguments of [ReviewWith].
type ReviewWithArgs struct {
	ID, Client string
	Limit      time.Duration
}

// ReviewWith returns a headless reviewer's review of a proposal, after waiting for it if there is none yet.
var ReviewWith = verb.ForPerson("review --with", func(ctx context.Context, c *verb.Call, args ReviewWithArgs) (*reading.Shown, error) {
	entry, change, err := proposals.HeldChange(c, args.ID)
	if err != nil {
		return nil, err
	}
	isDue := headless.LastVerdict(ctx, c, args.Client, change.Proposal) == nil
	if isDue && !change.MayLand() {
		return nil, fault.Invalid("Name a proposal that can still land.", "%s %s", entry.ID, readiness.WhyClosed(change.Proposal))
	}
	return readiness.WithReviewer(ctx, c, args.Client, func(ctx context.Context) (*reading.Shown, error) {
		run := reviewerRun{headless.Run{Call: c, ID: entry.ID}}
		if isDue {
			if _, err := checkCaps(ctx, c, change.Proposal, true); err != nil {
				return nil, err
			}
		}
		lock, err := run.Begin(ctx, args.Client)
		if err != nil {
			return nil, err
		}
		defer lock.Release()
		verdict, err := run.review(ctx, args.Client, args.Limit)
		if err != nil {
			return nil, err
		}
		return reading.Show.Run(ctx, c, reading.ShowArgs{EntrySource: proposals.EntrySource{ID: verdict.ID}})
	})
})

// proposeForReview is ledger_propose: it proposes, and then starts the headless reviewers that are due.
func proposeForReview(ctx context.Context, c *verb.Call, args ProposeArgs) (*Minted, error) {
	then := func(ctx context.Context) (*Minted, error) {
		minted, err := propose(ctx, c, args)
		if err == nil && !args.DryRun && args.StartReviewer+args.Revises != "" && c.Config.Program != "" {
			minted.Notes = append(minted.Notes, startReviewers(ctx, c, minted.ID, args.StartReviewer)...)
		}
		return minted, err
	}
	if args.StartReviewer == "" || args.DryRun {
		return then(ctx)
	}
	return readiness.WithReviewer(ctx, c, args.StartReviewer, then)
}

// startReviewers starts the client that was asked for, if any, and those that reviewed an earlier revision.
// A server goes on with them after the call, and a command waits. It returns notes for the author.
func startReviewers(ctx context.Context, c *verb.Call, id, asked string) (notes []string) {
	failed := func(err error) []string { return append(notes, "No reviewer was started: "+verb.Refusal(err).Message) }
	_, change, err := proposals.HeldChange(c, id)
	if err != nil {
		return failed(err)
	}
	var due []string
	isNew := false // whether a client is due that has not seen an earlier revision
	for _, client := range clients.Reviewers() {
		if headless.LastVerdict(ctx, c, client, change.Earlier()...) == nil {
			if client != asked {
				continue
			}
			isNew = true
		}
		if allowed, _ := readiness.MayStartReviewer(c, client); allowed {
			due = append(due, client)
		} else {
			notes = append(notes, fmt.Sprintf("It does not go back to %s, since your person has not run `ledger-mcp allow --reviewer %[1]s`.", client))
		}
	}
	if due == nil {
		return notes
	}
	run := reviewerRun{headless.Run{Call: c.CallAs(c.Agent), ID: id}}
	run.Served = c.Served
	if project, err := c.Project(); err == nil {
		run.Enter(project.Root)
	}
	if held, err := checkCaps(ctx, c, change.Proposal, isNew); err != nil {
		next := verb.Refusal(err).Hint
		switch {
		case held.Status != gate.Pending:
		case c.Served:
			go run.startAfterApproval(context.WithoutCancel(ctx), held.ID, asked)
			next += " Once they approve, the reviewer starts by itself."
		default:
			next += " Once they approve, run `ledger-mcp review " + id + " --with " + due[0] + "`."
		}
		return append(notes, "No reviewer was started: "+verb.Refusal(err).Message+". "+next)
	}
	lock, err := run.Begin(ctx, due...)
	if err != nil {
		return failed(err)
	}
	if !c.Served {
		defer lock.Release()
		return append(notes, run.reviewAll(ctx, due)...)
	}
	go func() {
		defer lock.Release()
		run.reviewAll(context.WithoutCancel(ctx), due)
	}()
	return append(notes, "Starting a headless reviewer: "+strings.Join(due, ", then ")+". Its verdict or failure wakes you; or call ledger_show with wait.")
}

// checkCaps refuses an agent's review of a change that is past the cap on revisions, and then also returns the question
// that holds it back. It does the same for too many reviews that do not follow a verdict, which it counts if counted is set.
func checkCaps(ctx context.Context, c *verb.Call, p *rounds.Proposal, counted bool) (held gate.Question, err error) {
	if c.Identity().Kind == agent.Person {
		return held, nil
	}
	question, reason := "", "this change is past the cap on revisions"
	if earlier := p.Earlier(); len(earlier) > 0 {
		// Every revision counts, so that revising the same proposal over and over is no way round.
		first := earlier[len(earlier)-1]
		question, err = verb.Writes(wake.Hold).Run(ctx, c, wake.Item{ID: p.ID, Change: first.ID, Revision: len(first.Later()) - 1})
	}
	if question == "" && err == nil && counted {
		reason = fmt.Sprintf("you have started %d reviews with no approval", wake.MaxWakes)
		question, err = verb.Writes(wake.StartReview).Run(ctx, c, p.ID)
	}
	if question == "" || err != nil {
		return held, err
	}
	if held, err = c.Question(ctx, question, 0); err != nil {
		return held, err
	}
	if held.Status == gate.Deny {
		return held, fault.New(gate.HumanRequired, "%s, and your person did not allow more (%s)", reason, held.ID).
			WithHint("Only they can start its reviewer now, with `ledger-mcp review %s --with CLIENT` in a terminal.", p.ID)
	}
	return held, fault.New(gate.HumanRequired, "%s, and your person has yet to allow more (%s)", reason, held.ID).WithHint("%s", verb.WhereToAnswer(held.ID))
}

// startAfterApproval waits for the person to raise the cap, and then starts the reviewers, unless the proposal has been revised or closed meanwhile.
func (r reviewerRun) startAfterApproval(ctx context.Context, question, asked string) {
	if q, err := r.Question(ctx, question, wake.QuestionTimeout); err != nil || q.Status != gate.Go {
		return
	}
	if _, change, err := proposals.HeldChange(r.Call, r.ID); err == nil && change.MayLand() {
		startReviewers(ctx, r.Call, r.ID, asked)
	}
}
