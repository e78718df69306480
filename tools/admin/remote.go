package admin

import (
	"context"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/mirror"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
)

// A Remote is a mirror's name and address.
type Remote = mirror.Remote

// Remotes is the result of [ListRemotes].
type Remotes struct {
	Remotes []Remote `json:"remotes"`
}

// RemovedRemote says where the entries of a removed mirror are kept, if it had any.
type RemovedRemote struct {
	Kept string `json:"kept,omitzero"`
}

// The verbs that name the project's mirrors.
var (
	// AddRemote names a mirror, without contacting it.
	AddRemote = on("remote add", (*session.Session).Ledger, func(_ context.Context, l ledger.Ledger, r Remote) (Remote, error) {
		return mirror.Add(l, r.Name, r.URL)
	})
	// ListRemotes lists the mirrors.
	ListRemotes = on("remote list", (*session.Session).Ledger, func(_ context.Context, l ledger.Ledger, _ verb.None) (Remotes, error) {
		remotes, err := mirror.Remotes(l)
		return Remotes{remotes}, err
	})
	// RemoveRemote forgets the mirror with the given name, and so the rejections that only it brought.
	RemoveRemote = on("remote remove", (*session.Session).Ledger, func(ctx context.Context, l ledger.Ledger, name string) (RemovedRemote, error) {
		kept, err := mirror.Remove(ctx, l, name)
		return RemovedRemote{kept}, err
	}).OutsideAgentShells()
)

// Quarantined says where files were set aside.
type Quarantined struct {
	Moved []string `json:"moved"`
}

// Quarantine sets aside files that fail to verify. One may be a damaged rejection.
var Quarantine = on("quarantine", (*session.Session).Ledger, func(_ context.Context, l ledger.Ledger, files []string) (Quarantined, error) {
	moved, err := l.Quarantine(files...)
	return Quarantined{moved}, err
}).OutsideAgentShells()
