package team

import (
	"context"
	"slices"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/lock"
	"ledger-mcp/kernel/team/talk"
	"ledger-mcp/kernel/team/task"
)

// ForceArgs are the arguments of [ForceUnlock].
type ForceArgs struct {
	Paths  []string `json:"paths"`
	Tasks  []string `json:"tasks"`
	Branch string   `json:"branch"`
}

// ForceUnlock frees locks and tasks, whoever holds them.
var ForceUnlock = verb.ForPerson("unlock --force", func(ctx context.Context, c *verb.Call, args ForceArgs) (*Released, error) {
	if len(args.Paths)+len(args.Tasks) == 0 {
		return nil, fault.Invalid("Name paths or tasks, as `ledger-mcp team` lists them. The project's folder stands for every lock.", "--force needs something to free")
	}
	command, err := lockCommand(c, lock.Args{Paths: args.Paths})
	if err != nil {
		return nil, err
	}
	args.Paths = command.Args.Paths
	return verb.Succeeded(forceLeases.Run(ctx, c, args))
}).AtTerminal()

var forceLeases = verb.Share("lease.force", verb.Writes(func(tx *state.Tx, args ForceArgs) (Released, error) {
	v, err := team.Open(tx, args.Branch)
	if err != nil {
		return Released{}, err
	}
	freed, err := task.Force(tx, v, args.Tasks)
	if err != nil {
		return Released{}, err
	}
	locks, err := lock.Force(tx, args.Paths)
	var told []string
	for _, l := range locks {
		freed = append(freed, l.Path)
		if !slices.Contains(told, l.Holder) {
			told = append(told, l.Holder)
			notifyUnlocked(tx, l.Holder)
		}
	}
	return Released{Released: freed}, err
}))

func notifyUnlocked(tx *state.Tx, holder string) {
	talk.Notify(tx, tx.Branch(team.BranchOf(tx, holder)), holder, "locks", "A person freed locks of yours. Call status to see which you still hold.")
}
