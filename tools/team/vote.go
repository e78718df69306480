package team

import (
	"context"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/vote"
)

var (
	callVote = toolOp("vote_call", verb.Creates(vote.Call))
	castVote = toolOp("vote_cast", verb.Writes(vote.Cast))
	readVote = toolOp("vote_cast.read", verb.Reads(vote.Get))
)

func voteCall(ctx context.Context, c *verb.Call, args vote.CallArgs) (*vote.Called, error) {
	command, err := withDuration(args, "deadline", args.Deadline)
	if err != nil {
		return nil, err
	}
	return verb.Succeeded(callVote.Run(ctx, c, command))
}

// VoteCastArgs are the arguments of vote_cast.
type VoteCastArgs struct {
	vote.CastArgs
	Wait *float64 `json:"wait"`
}

func voteCast(ctx context.Context, c *verb.Call, args VoteCastArgs) (*vote.Vote, error) {
	command := team.Command[vote.CastArgs]{Args: args.CastArgs}
	if args.Choice != "" {
		if _, err := castVote.Run(ctx, c, command); err != nil {
			return nil, err
		}
	}
	v, err := readVote.Wait(ctx, c, command, verb.Seconds(args.Wait, 0))
	p := presenterFor(c)
	v.Question, v.Winner = p.quote(v.CalledBy, v.Question), p.quote(v.CalledBy, v.Winner)
	for i, count := range v.Tally {
		v.Tally[i].Option = p.quote(v.CalledBy, count.Option)
	}
	return verb.Succeeded(v, err)
}
