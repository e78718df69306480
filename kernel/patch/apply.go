package patch

import (
	"slices"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gitobject"
)

// Mode is the kind of a file, in git's numbers. Zero is a regular file on a
// system that has no execute bit.
type Mode = gitobject.Mode

// The modes that a file can have.
const (
	Regular    = gitobject.Regular
	Executable = gitobject.Executable
	Link       = gitobject.Link
	submodule  = gitobject.Submodule
)

// File is a file's content, or a link's target.
type File = gitobject.File

// Reader returns the file or link of a name, or nil if there is none or it is
// a folder.
type Reader func(name string) (*File, error)

// Change turns the file Name from Old into New. Nil means no file.
type Change struct {
	Name     string
	Old, New *File
	Source   string // the file that New was renamed or copied from, if any
}

// Apply returns the changes that p makes to the files that read gives, sorted
// by name. It returns none if the files already are as p would leave them.
//
// The files may have changed since p was made, so a hunk must fit exactly one
// place, unless its file has the blob id that p says it started from.
func (p *Patch) Apply(read Reader) ([]Change, error) {
	if err := p.Landable(); err != nil {
		return nil, err
	}
	forward := newDraft(read)
	if err := forward.run(p.sections); err != nil {
		return nil, err
	}
	if len(forward.drift) == 0 {
		return forward.changes()
	}

	// The patch is already there if all of it can be taken back.
	backward := newDraft(read)
	backward.undoing, backward.disk, backward.buried = true, forward.disk, forward.buried
	undo := make([]*section, 0, len(p.sections))
	for _, s := range slices.Backward(p.sections) {
		undo = append(undo, s.reversed())
	}
	if backward.run(undo) == nil && len(backward.drift) == 0 {
		return nil, nil
	}
	if forward.unsafe != nil {
		return nil, forward.unsafe
	}
	return nil, Drift(forward.drift)
}

// ApplyToBase is [Patch.Apply] for the files that p was made from: each hunk
// goes at its stated line, and any that does not match there is drift.
func (p *Patch) ApplyToBase(read Reader) ([]Change, error) {
	if err := p.Landable(); err != nil {
		return nil, err
	}
	d := newDraft(read)
	d.isBase = true
	if err := d.run(p.sections); err != nil {
		return nil, err
	}
	if len(d.drift) > 0 {
		return nil, Drift(d.drift)
	}
	return d.changes()
}

// MadeFrom reports whether every file that p starts from has the blob id and
// mode that p gives for it.
func (p *Patch) MadeFrom(read Reader) bool {
	for _, s := range p.sections {
		if s.oldName == "" {
			continue
		}
		file, err := read(s.oldName)
		if err != nil || file == nil || !HasID(file.Data, s.oldID) || file.Mode != 0 && file.Mode != s.oldMode {
			return false
		}
	}
	return true
}

// Drift returns the refusal for files that are not as a diff expects. Each
// item names one file and says how.
func Drift(items []string) error {
	return fault.New(Drifted, "nothing was changed, because files differ from what the diff expects: %s", frame.Summary(items)).
		WithHint("Ask the author for a revision (ledger_propose with revises) against the current files, or read it with ledger_show and make the change by hand.")
}
