package journal

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/roster"
	"ledger-mcp/kernel/state"
)

// Op is the commit part of a verb: a kernel rule that takes a command C and
// gives a result R, both plain data.
type Op[C, R any] struct {
	Rule func(*state.Tx, C) (R, error)
	// Writes is set if the rule may emit events.
	Writes bool
	// Keyed is set if a request's key applies. R is then stored to answer
	// retries, so it must hold references and no free text.
	Keyed bool
}

// Request says who runs an Op, and how.
type Request struct {
	Actor state.Actor
	// Admit, if set, runs first in each transaction. It sets the actor, or refuses.
	Admit func(*state.Tx) error
	// Wait is how long to wait for a settled result; see [state.Tx.Unsettled].
	Wait time.Duration
	// Key makes a retry return the first result, if its Fingerprint is the same.
	Key, Fingerprint string
}

// Run runs the op in one transaction, and again on each change while its
// result is unsettled and the request's wait lasts.
func (op Op[C, R]) Run(ctx context.Context, j *Journal, request Request, command C) (R, error) {
	deadline := time.Now().Add(request.Wait)
	if request.Wait > 0 {
		j.feed.waiters.Add(1)
		defer j.feed.waiters.Add(-1)
	}
	for listening := false; ; listening = true {
		upcoming := j.feed.upcoming()
		result, tx, read, err := op.once(ctx, j, request, command)
		if err != nil {
			return result, err
		}
		unsettled, recheck := tx.Outlook()
		if !unsettled || !time.Now().Before(deadline) {
			return result, nil
		}
		fresh, err := j.engine.listen(ctx, !listening)
		if err != nil {
			return result, j.explain(err)
		}
		if fresh {
			continue // a commit may have come before we could hear it
		}
		until := deadline
		if recheck != "" && recheck.Std().Before(until) {
			until = recheck.Std()
		}
		if err := upcoming.await(ctx, read, until); err != nil {
			return result, err
		}
	}
}

func (op Op[C, R]) once(ctx context.Context, j *Journal, request Request, command C) (result R, tx *state.Tx, read topics, err error) {
	err = j.transact(ctx, op.Writes, func(t *txn) (err error) {
		defer func() { read = t.read }()
		tx = state.Begin(t, request.Actor, chain.At(time.Now()), rand.Text())
		if request.Admit != nil {
			if err := request.Admit(tx); err != nil {
				return err
			}
			request.Actor = tx.Actor
		}
		keyed := op.Keyed && request.Key != ""
		if keyed {
			if reply, err := t.reply(request); err != nil {
				return err
			} else if reply != nil {
				return json.Unmarshal(reply, &result)
			}
		}
		if result, err = op.Rule(tx, command); err != nil || !op.Writes || tx.Last() == nil && !keyed {
			return err
		}
		unsettled, _ := tx.Outlook()
		final := !unsettled || tx.Last() != nil
		roster.Enroll(tx)
		if keyed && final {
			reply, err := json.Marshal(result)
			t.saveReply(request, reply)
			return err
		}
		return nil
	})
	if err != nil {
		var none R
		return none, nil, nil, err
	}
	return result, tx, read, nil
}

// replyKey is a key as one actor's own.
func (r Request) replyKey() string { return digest.Parts(r.Actor.Project, r.Actor.Name(), r.Key) }

// reply returns the first result of a request, or nil if it is the first.
func (t *txn) reply(request Request) (jsontext.Value, error) {
	var fingerprint string
	var reply []byte
	if t.row(`SELECT fingerprint, reply FROM replies WHERE key = $1`, []any{request.replyKey()}, &fingerprint, &reply) &&
		fingerprint != request.Fingerprint {
		return nil, fault.New(KeyConflict, "key %q was used before with other arguments", request.Key).
			WithHint("Use a new key for a new request, and the same arguments for a retry.")
	}
	return reply, nil
}

func (t *txn) saveReply(request Request, reply jsontext.Value) {
	t.change(`INSERT INTO replies VALUES ($1, $2, $3)`, request.replyKey(), request.Fingerprint, string(reply))
}
