package team

import (
	"context"
	"path/filepath"
	"strings"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/team/lock"
)

var checkEdit = verb.Share("lock.check", verb.Reads(lock.CheckEdit))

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
	if refusal, _ := checkEdit.Try(ctx, c, inside); refusal != nil {
		return refusal
	}
	return nil
}
