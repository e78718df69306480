// Package mathbox keeps a project's .mathbox claims ledger on disk, in the
// format of [claims], and applies packets to it whole or not at all.
//
// # Two locks
//
// Our processes take turns under a lock of the operating system, which a
// killed process gives up by dying. A writer also holds the folder
// .mathbox/write.lock, which is what the format's own helper respects. We make
// that folder with a mark, so whoever next has the turn can tell one that a
// dead process of ours left from another program's, which is never removed.
//
// # An ingest
//
// Each step is on disk before the next begins:
//
//  1. the intent record, which lists all that follows
//  2. each artifact, and then the index entry
//  3. each event; the first is the point of no return
//  4. the caller's record of the ingest
//  5. the removal of the intent record
//
// [Open] finds an intent record that was left, and undoes step 2 if the first
// event is not there or else finishes steps 3 to 5. Undoing removes only bytes
// that are still the ingest's own.
package mathbox

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/claims"
	"ledger-mcp/kernel/fault"
)

// Codes of this package's refusals, beside those of [claims].
const (
	NoLedger    = "claims-no-ledger"
	Exists      = "claims-ledger-exists"
	Locked      = "claims-locked"
	Interrupted = "claims-interrupted"
)

const maxConfigBytes = 1 << 20

// A Box is an open ledger. While it is open, no other process of ours uses the ledger.
type Box struct {
	Policy claims.Policy
	// Recovered is what Open did about an interrupted ingest, or nil if it found none.
	Recovered *Recovery

	root   string
	files  files
	steps  steps
	turn   *filelock.Lock
	record func(Receipt) error
}

// steps is every way in which a Box changes the disk. Each is atomic and durable.
type steps interface {
	Create(name string, data []byte, perm fs.FileMode) error
	Replace(name string, data []byte, perm fs.FileMode) error
	Mkdir(name string, perm fs.FileMode) error
	Remove(name string) error
}

// files gives the kernel its view of the project.
type files struct{ *tree.Tree }

func (f files) Digest(name string) (string, error) {
	file, err := f.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// Init makes a ledger with this policy in the project at root, and returns the
// policy as recorded. It changes no file that exists.
func Init(root string, policy claims.Policy) (claims.Policy, error) {
	policy, err := policy.Clean()
	if err != nil {
		return policy, err
	}
	config, err := policy.Config()
	if err != nil {
		return policy, err
	}
	project, err := tree.Open(root)
	if err != nil {
		return policy, err
	}
	defer project.Close()
	err = project.Create(claims.ConfigFile, config, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return policy, fault.New(Exists, "%s exists", claims.ConfigFile).WithHint("To change where packets may write, edit its deferred lists.")
	}
	if err == nil {
		err = project.Mkdir(claims.EventsDir, 0o777)
	}
	return policy, except(err, fs.ErrExist)
}

// Open waits for its turn at the ledger of the project at root, and settles
// any interrupted ingest. For each ingest that completes, here or in
// [Box.Apply], record is called at least once.
func Open(ctx context.Context, root string, record func(Receipt) error) (*Box, error) {
	return open(ctx, root, record, func(t *tree.Tree) steps { return t })
}

func open(ctx context.Context, root string, record func(Receipt) error, stepsOf func(*tree.Tree) steps) (*Box, error) {
	project, err := tree.Open(root)
	if err != nil {
		return nil, err
	}
	project.Scratch = pendingDir
	b := &Box{root: root, files: files{project}, steps: stepsOf(project), record: record}
	if err := b.start(ctx); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

func (b *Box) start(ctx context.Context) error {
	config, err := b.files.Read(claims.ConfigFile, maxConfigBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return fault.New(NoLedger, "this project has no claims ledger: there is no %s", claims.ConfigFile).
			WithHint("Its owner makes one with `ledger-mcp claim init --artifact-root DIR`.")
	}
	if err != nil {
		return err
	}
	if b.Policy, err = claims.ParseConfig(config); err != nil {
		return err
	}
	if b.turn, err = awaitTurn(ctx, b.root); err != nil {
		return err
	}
	return b.recover()
}

// Close gives up the turn.
func (b *Box) Close() error {
	defer b.turn.Release()
	return b.files.Close()
}

// Status reads the ledger and compares its pins with the project's files.
func (b *Box) Status() (claims.Head, []claims.ClaimStatus, []claims.StalePin, error) {
	ledger, err := b.Read()
	if err != nil {
		return claims.Head{}, nil, nil, err
	}
	statuses, stale := ledger.Status(b.files)
	return ledger.Head(), statuses, stale, nil
}

// Tail returns the last line of one of the policy's index files.
func (b *Box) Tail(index string) (string, error) {
	data, err := b.files.Read(index, claims.MaxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("the index does not exist; its owner must create it")
	}
	if err != nil {
		return "", err
	}
	return claims.Tail(data)
}

// except drops an error that is expected.
func except(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}
