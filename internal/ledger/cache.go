package ledger

import (
	"crypto/sha256"
	"sync"

	"ledger-mcp/kernel"
)

// A Cache remembers what inspecting some bytes gave. Files are still read and
// hashed every time, and trust is still applied, so it cannot hide a change.
// The zero Cache is ready, and safe for concurrent use.
type Cache struct {
	mu      sync.RWMutex
	reports map[inspected]*kernel.Report
	changes map[string]string // change ids, by the proposal's digest
}

// inspected names some bytes, and whether they were read as a record.
type inspected struct {
	sum    [sha256.Size]byte
	record bool
}

// maxCached bounds the memory of a server that is shown folder after folder.
const maxCached = 250_000

// Inspect is [kernel.Inspect], or [kernel.InspectRecord] for a file among records. A nil Cache remembers nothing.
func (c *Cache) Inspect(data []byte, record bool) kernel.Report {
	inspect := kernel.Inspect
	if record {
		inspect = kernel.InspectRecord
	}
	if c == nil {
		return inspect(data)
	}
	key := inspected{sha256.Sum256(data), record}
	c.mu.RLock()
	known := c.reports[key]
	c.mu.RUnlock()
	if known != nil {
		return *known
	}
	report := inspect(data)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reports == nil || len(c.reports) >= maxCached {
		c.reports = map[inspected]*kernel.Report{}
	}
	c.reports[key] = &report
	return report
}

func (c *Cache) changeID(digest string) (id string, known bool) {
	if c == nil {
		return "", false
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	id, known = c.changes[digest]
	return id, known
}

func (c *Cache) setChangeID(digest, id string) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.changes == nil || len(c.changes) >= maxCached {
		c.changes = map[string]string{}
	}
	c.changes[digest] = id
}
