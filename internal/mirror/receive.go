package mirror

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"ledger-mcp/internal/git"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/paste"
)

const (
	entriesFolder, entriesSeen = "ledger", "seen.json"
	// What was seen of records is kept apart, since a version that knows only entries may sync the same store.
	recordsFolder, recordsSeen = "records", "seen-records.json"
	// batchBytes is about how much is read from git, or sent in one commit, at a time.
	batchBytes = 32 << 20
	// writers lets the disk serve many small syncs at once.
	writers = 16
)

// A part is a mirror's entries, or its records.
type part struct {
	folder, seenName string
	dir              string // of our copies
	copies           *tree.Tree
	seen             seen
	files            []git.File // at seen.Commit
}

// seen is what a mirror has held. It is saved after the copies that it names.
type seen struct {
	Commit string     `json:"commit"`
	Files  []sighting `json:"files"`
}

// A sighting is a file that a mirror holds, or an entry that it once held.
type sighting struct {
	Name string `json:"name"` // in the mirror, made fit for any file system
	Blob string `json:"blob"`
	Copy string `json:"copy"` // our file, unless a person has set it aside

	// These are empty unless the file is a whole entry.
	ID        string `json:"id,omitzero"`
	Digest    string `json:"digest,omitzero"`
	Signature string `json:"signature,omitzero"` // the key and what it signed beside the digest
	Lost      string `json:"lost,omitzero"`      // dropped or altered
}

const (
	dropped = "dropped"
	altered = "altered"
)

func (s *session) load(part *part) error {
	data, err := s.folder.Read(part.seenName, math.MaxInt32)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &part.seen); err != nil {
		return fmt.Errorf("%s of the mirror is damaged; remove the mirror and add it again: %w", part.seenName, err)
	}
	return nil
}

// receive copies what is new at commit, and notes what is gone.
func (s *session) receive(ctx context.Context, commit string) error {
	files, err := s.clone.files(ctx, commit)
	if err != nil {
		return err
	}
	for _, part := range s.parts() {
		part.files = files[part.folder]
		if commit == part.seen.Commit || part == &s.records && len(part.files)+len(part.seen.Files) == 0 {
			continue
		}
		if err := s.receivePart(ctx, part, commit); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) receivePart(ctx context.Context, part *part, commit string) error {
	known := make(map[string]bool, len(part.seen.Files))
	for _, f := range part.seen.Files {
		known[f.Blob] = true
	}
	var batch []git.File
	size := 0
	for i, f := range part.files {
		if !known[f.Object] {
			known[f.Object] = true
			batch, size = append(batch, f), size+f.Size
		}
		if len(batch) > 0 && (size > batchBytes || i == len(part.files)-1) {
			if err := s.copyBatch(ctx, part, batch); err != nil {
				return err
			}
			batch, size = nil, 0
		}
	}
	if err := s.noteLosses(part); err != nil {
		return err
	}
	part.seen.Commit = commit
	data, err := json.Marshal(part.seen)
	if err != nil {
		return err
	}
	return s.folder.Replace(part.seenName, data, 0o600)
}

func (s *session) copyBatch(ctx context.Context, part *part, files []git.File) error {
	unreadable := func(f git.File) bool { return !f.Regular || f.Size > paste.MaxBytes }
	contents, err := s.clone.contents(ctx, slices.DeleteFunc(slices.Clone(files), unreadable))
	if err != nil {
		return err
	}
	sightings, reports := make([]sighting, len(files)), make([]kernel.Report, len(files))
	var group errgroup.Group
	group.SetLimit(writers)
	for i, f := range files {
		// A stand-in fails the inbox just as the file would, and no link is ever made.
		data := fmt.Appendf(nil, "The mirror's object %s is a link, a folder or over the size limit.\n", f.Object)
		if !unreadable(f) {
			data, contents = contents[0], contents[1:]
		}
		group.Go(func() (err error) {
			reports[i] = s.ledger.Cache.Inspect(data, part == &s.records)
			sightings[i], err = copyFile(part.copies, f, data, reports[i])
			return errors.Join(err, ctx.Err())
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := s.ledger.NoteArrival(reports); err != nil {
		return err
	}
	part.seen.Files = append(part.seen.Files, sightings...)
	trust := s.ledger.Judge()
	for i, f := range sightings {
		row := part.copyOf(f, trust.Judge(reports[i]))
		if row.Untrusted() {
			s.result.untrusted = append(s.result.untrusted, row)
		}
		switch {
		case f.ID == "":
			s.result.Invalid = append(s.result.Invalid, f.Copy)
		case s.plan.holds[f.ID]:
		case part == &s.records:
			s.result.RecordsReceived++
		default:
			s.result.Received, s.result.arrived = append(s.result.Received, f.ID), append(s.result.arrived, row)
		}
	}
	return nil
}

// copyOf returns the row of our copy of a file.
func (p *part) copyOf(f sighting, r kernel.Report) ledger.Row {
	return ledger.Row{Report: r, File: f.Copy, Dirs: []string{p.dir}, Record: p.folder == recordsFolder}
}

// copyFile saves our copy of a mirror's file, which r describes.
func copyFile(copies *tree.Tree, f git.File, data []byte, r kernel.Report) (s sighting, err error) {
	s = sighting{Name: plainName(f.Path), Blob: f.Object}
	stem := s.Name[:max(len(s.Name)-len(".json"), 0)]
	if r.OK() {
		s.ID, s.Digest, s.Signature, stem = r.ID, r.Digest, ledger.SignatureOf(r), r.ID
	} else if !kernel.IsID(stem) {
		stem = ledger.CopyPrefix + stem
	}
	s.Copy, err = ledger.Put(copies, stem, data)
	return s, err
}

// plainName shortens a name that a stranger chose, and keeps only safe characters.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '.' || r == '-' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z' {
			return r
		}
		return '_'
	}, name[max(len(name)-100, 0):])
}

// noteLosses marks the entries that the mirror no longer holds in any file or
// layout, and forgets the bad files that it no longer holds.
func (s *session) noteLosses(part *part) error {
	blobs, names, entries, inUse := map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, f := range part.files {
		blobs[f.Object], names[plainName(f.Path)] = true, true
	}
	for _, f := range part.seen.Files {
		if blobs[f.Blob] {
			entries[f.Digest+f.Signature] = true
		}
		inUse[f.Copy] = inUse[f.Copy] || blobs[f.Blob] || f.ID != ""
	}
	var kept []sighting
	for _, f := range part.seen.Files {
		wasLost := f.Lost != ""
		switch {
		case blobs[f.Blob], f.ID != "" && entries[f.Digest+f.Signature]:
			f.Lost = ""
		case f.ID == "":
			// Once a bad copy was set aside, another file may have taken its name.
			if !inUse[f.Copy] {
				if err := part.copies.Remove(f.Copy); err != nil && !errors.Is(err, fs.ErrNotExist) {
					return err
				}
			}
			continue
		case names[f.Name]:
			f.Lost = altered
		default:
			f.Lost = dropped
		}
		s.result.NewlyLost = s.result.NewlyLost || f.Lost != "" && !wasLost
		kept = append(kept, f)
	}
	part.seen.Files = kept
	return nil
}
