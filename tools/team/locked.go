package team

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/idle"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team/lock"
)

// editCheck is the verdict on an edit. A hub adds the locks to go by if it does not answer next time.
type editCheck struct {
	Refusal *fault.Error `json:"refusal,omitzero"`
	Known   lock.Known   `json:"known,omitzero"`
}

var checkEdit = verb.Share("lock.check", verb.Reads(func(tx *state.Tx, files []string) (check editCheck, err error) {
	check.Refusal, err = lock.CheckEdit(tx, files)
	if tx.Actor.Member != "" {
		check.Known = lock.Remember(tx)
	}
	return check, err
}))

// refuseLocked implements [verb.Family.Locked]. It writes no event. Locks are advisory, so a
// journal that cannot be read stops no work, and for a hub that does not answer its last word counts.
func refuseLocked(ctx context.Context, c *verb.Call, files []string) error {
	var inside []string
	for _, file := range files {
		if !filepath.IsAbs(file) {
			inside = append(inside, file)
		} else if name, err := lockPath(c, file); err == nil { // nobody can lock a file outside the project
			inside = append(inside, strings.TrimSuffix(name, "/"))
		}
	}
	if len(inside) == 0 {
		return nil
	}
	check, err := checkEdit.Try(ctx, c, inside)
	if file := knownLocksFile(c); file != "" && err == nil {
		saveKnownLocks(file, check.Known)
	} else if fault.Is(err, hub.Unreachable) {
		var last knownLocks
		if text, found := file.Get(); found && json.Unmarshal([]byte(text), &last) == nil {
			check.Refusal = last.Locks.CheckEdit(inside, last.Heard, chain.At(time.Now()))
		}
	}
	if check.Refusal != nil {
		return check.Refusal
	}
	return nil
}

// knownLocks is a hub's last word to one agent. It is a cache, so it lies in a small file of the store.
type knownLocks struct {
	Heard chain.Time `json:"heard"`
	Locks lock.Known `json:"locks"`
}

// knownLocksFile returns the place of the caller's [knownLocks], or "" without a hub.
func knownLocksFile(c *verb.Call) idle.Mark {
	name := c.HubName()
	project, err := c.Project()
	if name == "" || err != nil {
		return ""
	}
	return idle.Mark(filepath.Join(project.Store, "hub-locks", digest.Hex([]byte(name + "/" + c.Agent))[:32]))
}

func saveKnownLocks(file idle.Mark, locks lock.Known) {
	if len(locks) == 0 {
		file.Clear()
		return
	}
	_ = file.Set(string(verb.Marshal(knownLocks{chain.At(time.Now()), locks}))) // the check itself has succeeded
}
