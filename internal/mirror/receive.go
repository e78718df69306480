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
	seenName = "seen.json"
	// batchBytes is about how much is read from git, or sent in one commit, at a time.
	batchBytes = 32 << 20
	// writers lets the disk serve many small syncs at once.
	writers = 16
)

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

func (s *session) load() error {
	data, err := s.folder.Read(seenName, math.MaxInt32)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &s.seen); err != nil {
		return fmt.Errorf("%s of the mirror is damaged; remove the mirror and add it again: %w", seenName, err)
	}
	return nil
}

// receive copies what is new at commit, and notes what is gone.
func (s *session) receive(ctx context.Context, commit string) (err error) {
	if s.files, err = s.clone.files(ctx, commit); err != nil || commit == s.seen.Commit {
		return err
	}
	known := make(map[string]bool, len(s.seen.Files))
	for _, f := range s.seen.Files {
		known[f.Blob] = true
	}
	var batch []git.File
	size := 0
	for i, f := range s.files {
		if !known[f.Object] {
			known[f.Object] = true
			batch, size = append(batch, f), size+f.Size
		}
		if len(batch) > 0 && (size > batchBytes || i == len(s.files)-1) {
			if err := s.copyBatch(ctx, batch); err != nil {
				return err
			}
			batch, size = nil, 0
		}
	}
	if err := s.noteLosses(); err != nil {
		return err
	}
	s.seen.Commit = commit
	data, err := json.Marshal(s.seen)
	if err != nil {
		return err
	}
	return s.folder.Replace(seenName, data, 0o600)
}

func (s *session) copyBatch(ctx context.Context, files []git.File) error {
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
			reports[i] = kernel.Inspect(data)
			sightings[i], err = copyFile(s.copies, f, data, reports[i])
			return errors.Join(err, ctx.Err())
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := s.ledger.NoteArrival(reports); err != nil {
		return err
	}
	s.seen.Files = append(s.seen.Files, sightings...)
	trust := s.ledger.Judge()
	for i, f := range sightings {
		if row := s.copyOf(f, trust.Judge(reports[i])); row.Untrusted() {
			s.result.untrusted = append(s.result.untrusted, row)
		}
		if f.ID == "" {
			s.result.Invalid = append(s.result.Invalid, f.Copy)
		} else if !s.plan.holds[f.ID] {
			s.result.Received = append(s.result.Received, f.ID)
		}
	}
	return nil
}

// copyOf returns the row of our copy of a file.
func (s *session) copyOf(f sighting, r kernel.Report) ledger.Row {
	return ledger.Row{Report: r, File: f.Copy, Dirs: []string{s.ledger.MirrorDir(s.name)}}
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
func (s *session) noteLosses() error {
	blobs, names, entries, inUse := map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, f := range s.files {
		blobs[f.Object], names[plainName(f.Path)] = true, true
	}
	for _, f := range s.seen.Files {
		if blobs[f.Blob] {
			entries[f.Digest+f.Signature] = true
		}
		inUse[f.Copy] = inUse[f.Copy] || blobs[f.Blob] || f.ID != ""
	}
	var kept []sighting
	for _, f := range s.seen.Files {
		wasLost := f.Lost != ""
		switch {
		case blobs[f.Blob], f.ID != "" && entries[f.Digest+f.Signature]:
			f.Lost = ""
		case f.ID == "":
			// Once a bad copy was set aside, another file may have taken its name.
			if !inUse[f.Copy] {
				if err := s.copies.Remove(f.Copy); err != nil && !errors.Is(err, fs.ErrNotExist) {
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
	s.seen.Files = kept
	return nil
}
