package team

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/team/lock"
)

var checkEdit = verb.Share("lock.check", verb.Reads(lock.CheckEdit))

// hubPatience is how long a hub may hold up an edit or a landing.
const hubPatience = 2 * time.Second

// refuseLocked implements [verb.Family.Locked]. It writes nothing. Locks are
// advisory, so a journal or a hub that cannot be read stops no work.
func refuseLocked(ctx context.Context, c *verb.Call, files []string) error {
	var inside []string
	for _, file := range files {
		if !filepath.IsAbs(file) {
			inside = append(inside, file)
		} else if name, err := lockPath(c, file); err == nil { // nobody can lock a file outside the project
			inside = append(inside, strings.TrimSuffix(name, "/"))
		}
	}
	check := checkEdit.Local.Run
	if l, _ := c.Link(); l != nil {
		check = func(ctx context.Context, c *verb.Call, files []string) (*fault.Error, error) {
			ctx, cancel := context.WithTimeout(ctx, hubPatience)
			defer cancel()
			return checkEdit.Remote(ctx, c, l, files, 0)
		}
	}
	if refusal, _ := check(ctx, c, inside); refusal != nil {
		return refusal
	}
	return nil
}
