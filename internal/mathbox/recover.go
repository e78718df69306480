package mathbox

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel/claims"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
)

const (
	// pendingDir exists only during an ingest. It also takes the temporary
	// files, so that a kill leaves none among the events or the user's files.
	pendingDir = claims.Dir + "/ingest.pending"
	intentFile = pendingDir + "/intent.json"

	maxIntentBytes = 512 << 20
)

// An intent is all that an ingest is about to write.
type intent struct {
	Receipt   Receipt        `json:"receipt"`
	Folders   []string       `json:"new_folders"` // sorted, so each comes before those inside it
	Artifacts []claims.File  `json:"artifacts"`
	Index     *claims.Append `json:"index"`
	Before    int            `json:"events_before"`
	Events    []string       `json:"events"` // each one's file
}

func (in *intent) eventPath(i int) string {
	return path.Join(claims.EventsDir, claims.EventFile(in.Before+1+i))
}

// The outcomes of a recovery.
const (
	undone    = "undone"
	completed = "completed"
)

// A Recovery says what became of an interrupted ingest.
type Recovery struct {
	Outcome string `json:"outcome"` // undone or completed
	// Kept lists the files that were not undone, because someone had changed them since.
	Kept []string `json:"left_in_place,omitempty"`
}

// recover settles whatever a dead process of ours left.
func (b *Box) recover() error {
	if !b.lockIsOurs() && !b.exists(pendingDir) {
		return nil
	}
	err := b.lock()
	if err == nil {
		b.Recovered, err = b.settle()
	}
	return err
}

// settle completes or undoes the pending ingest, if there is one, and releases
// the writer's lock. If it cannot, the lock stays, so that no other program
// builds on half a packet.
func (b *Box) settle() (*Recovery, error) {
	data, err := b.files.Read(intentFile, maxIntentBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, b.clear()
	}
	in := new(intent)
	if err == nil {
		err = json.Unmarshal(data, in)
	}
	if err == nil && len(in.Events) == 0 {
		err = errors.New("it lists no events")
	}
	if err != nil {
		return nil, stuck("%s cannot be read: %v", intentFile, err)
	}
	first, err := b.files.Read(in.eventPath(0), claims.MaxFileBytes)
	if except(err, fs.ErrNotExist) != nil {
		return nil, interrupted("settled", err)
	}
	if err == nil && string(first) == in.Events[0] {
		if err := b.writeEvents(in); err != nil {
			return nil, interrupted(completed, err)
		}
		return &Recovery{Outcome: completed}, b.finish(in)
	}
	kept, err := b.undo(in)
	if err != nil {
		return nil, interrupted(undone, err)
	}
	return &Recovery{Outcome: undone, Kept: kept}, b.clear()
}

// writeEvents writes each event. One that is there already is written again,
// since a process that was cut short may not have synced it.
func (b *Box) writeEvents(in *intent) error {
	for i, content := range in.Events {
		name := in.eventPath(i)
		there, err := b.files.Read(name, claims.MaxFileBytes)
		if err == nil && string(there) != content {
			return stuck("another program wrote %s while the writer's lock should have kept it out", name)
		}
		if except(err, fs.ErrNotExist) != nil {
			return err
		}
		if err := b.steps.Replace(name, []byte(content), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// finish has a whole ingest recorded, and forgets its intent.
func (b *Box) finish(in *intent) error {
	err := b.record(in.Receipt)
	if err != nil {
		err = errors.Join(err, b.unlock())
	} else {
		err = b.clear()
	}
	if err != nil {
		return fault.New(Interrupted, "the events up to %s are applied, but the ingest could not be closed: %v", in.Receipt.Last, err).
			WithHint("Do not send them again. Fix the cause; the next packet or claim command closes the ingest.")
	}
	return nil
}

// undo takes back the artifacts and the index entry, and returns the files that it had to leave.
func (b *Box) undo(in *intent) (kept []string, err error) {
	for _, artifact := range in.Artifacts {
		switch sum, err := b.files.Digest(artifact.Path); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil || sum != digest.Hex(artifact.Content) || !b.Policy.Opens(artifact.Path):
			kept = append(kept, artifact.Path)
		default:
			if err := b.steps.Remove(artifact.Path); err != nil {
				return nil, err
			}
		}
	}
	for _, dir := range slices.Backward(in.Folders) {
		ours := slices.ContainsFunc(in.Artifacts, func(a claims.File) bool { return strings.HasPrefix(a.Path, dir+"/") && b.Policy.Opens(a.Path) })
		if entries, err := b.files.ReadDir(dir); err == nil && len(entries) == 0 && ours {
			if err := b.steps.Remove(dir); err != nil {
				return nil, err
			}
		}
	}
	if in.Index == nil {
		return kept, nil
	}
	index, err := b.files.Read(in.Index.Path, claims.MaxFileBytes)
	old, appended := bytes.CutSuffix(index, []byte(in.Index.Line))
	switch {
	case err != nil || digest.Hex(index) == in.Index.Before:
		return kept, except(err, fs.ErrNotExist)
	case appended && digest.Hex(old) == in.Index.Before && b.Policy.Opens(in.Index.Path):
		return kept, b.steps.Replace(in.Index.Path, old, 0o666)
	case bytes.Contains(index, []byte(in.Index.Line)):
		kept = append(kept, in.Index.Path)
	}
	return kept, nil
}

// clear removes the intent record, any temporary files and the writer's lock.
func (b *Box) clear() error {
	entries, err := b.files.ReadDir(pendingDir)
	if errors.Is(err, fs.ErrNotExist) {
		return b.unlock()
	}
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := b.steps.Remove(path.Join(pendingDir, entry.Name())); err != nil {
			return err
		}
	}
	if err := b.steps.Remove(pendingDir); err != nil {
		return err
	}
	return b.unlock()
}

func interrupted(outcome string, cause error) error {
	if fault.Is(cause, Interrupted) {
		return cause
	}
	return fault.New(Interrupted, "an interrupted ingest could not be %s: %v", outcome, cause).
		WithHint("Fix the cause; the next packet or claim command tries again.")
}

// stuck is an interrupted ingest that only a person can settle.
func stuck(format string, args ...any) error {
	return fault.New(Interrupted, "an interrupted ingest cannot be settled: %s", fmt.Sprintf(format, args...)).
		WithHint("Compare the project with %s, and then remove the folder %s.", intentFile, pendingDir)
}
