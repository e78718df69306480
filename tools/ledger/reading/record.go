package reading

import (
	"context"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
)

// ShownRecord is a verified record.
type ShownRecord struct {
	ID        string            `json:"id"`
	Type      kernel.RecordType `json:"type"`
	Proposal  string            `json:"proposal"` // its id
	From      string            `json:"from"`
	CreatedAt string            `json:"createdAt"`
	Signer    kernel.Signer     `json:"signer"`
	Details   map[string]string `json:"details"`
}

// ShowRecord returns the record with the given id, or the start of it.
var ShowRecord = verb.ForPerson("show record", func(_ context.Context, c *verb.Call, id string) (*ShownRecord, error) {
	l, err := c.Ledger()
	if err != nil {
		return nil, err
	}
	r, err := l.FindRecord(id)
	if err != nil {
		return nil, err
	}
	return recordOf(&r), nil
})

func recordOf(r *kernel.Report) *ShownRecord {
	return &ShownRecord{r.ID, r.Type, kernel.IDOf(r.Proposal), r.From, r.CreatedAt, r.Signer, r.Details.Map()}
}
