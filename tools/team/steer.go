package team

import (
	"context"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/secret"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/lock"
	"ledger-mcp/kernel/team/talk"
	"ledger-mcp/kernel/team/task"
)

// personOp shares a rule that runs under the person's name. Agents trust that name,
// so a hub wants the member's signature: a stolen token is not enough.
func personOp[C, R any](name string, rule func(*state.Tx, C) (R, error)) verb.SharedOp[C, R] {
	return verb.SignedWhole(name, verb.Share(name, verb.Writes(team.AsPerson(rule))))
}

var (
	tellOp   = personOp("person.tell", talk.Send)
	manageOp = personOp("person.manage", task.Manage)
	unlockOp = personOp("person.unlock", func(tx *state.Tx, held lock.Held) (verb.None, error) {
		if err := lock.Take(tx, held); err != nil {
			return verb.None{}, err
		}
		notifyUnlocked(tx, held.Holder)
		return verb.None{}, nil
	})
)

// The verbs by which a person steers the team, under their own name.
var (
	// Tell sends a message. A secret in it is masked, as in the note of an answer.
	Tell = verb.ForPerson("tell", func(ctx context.Context, c *verb.Call, args talk.SendArgs) (*talk.Receipt, error) {
		args.Text = secret.Mask(args.Text)
		return relay(tellOp)(ctx, c, args)
	})
	// ManageTask reassigns or cancels a task, whoever holds it.
	ManageTask = verb.ForPerson("manage task", func(ctx context.Context, c *verb.Call, args task.ManageArgs) (*task.Updated, error) {
		return verb.Succeeded(manageOp.Run(ctx, c, args))
	})
	// FreeLock frees one lock, if the holder that the person saw still has it.
	FreeLock = verb.ForPerson("free lock", func(ctx context.Context, c *verb.Call, held lock.Held) (*verb.None, error) {
		return verb.Succeeded(unlockOp.Run(ctx, c, held))
	})
)
