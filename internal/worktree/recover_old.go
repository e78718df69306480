package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/git"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/digest"
)

// oldRecord is an undo record that the first release left. That wrote each new
// file under a temporary name in the work tree, in order, and then renamed them.
// It kept no identities, but while its last temporary file is there, that file's
// date proves which others are its work. Without that proof nothing is undone.
type oldRecord struct {
	file  string
	steps []oldStep
}

type oldStep struct {
	Name, Temp []byte
	Old, New   *oldFile
}

// oldFile is a [tree.File] as the record spells it, with its content in base64.
type oldFile struct {
	Data []byte
	Mode fs.FileMode
}

func (f *oldFile) file() *tree.File {
	if f == nil {
		return nil
	}
	return &tree.File{Data: string(f.Data), Mode: f.Mode}
}

func (r *oldRecord) lockFile() string { return strings.TrimSuffix(r.file, ".undo") + ".lock" }

func (r *oldRecord) interruption() *Interruption {
	found := new(Interruption)
	for _, s := range r.steps {
		found.Names = append(found.Names, string(s.Name))
	}
	return found
}

// findOldRecord returns this work tree's, or nil. A record is named for the work
// tree's path, and after a move is known by its temporary files.
func (t *openTree) findOldRecord() (*oldRecord, error) {
	root, err := realPath(t.Root)
	if err != nil {
		return nil, err
	}
	files, _ := os.ReadDir(t.receiptDir())
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".undo" {
			continue
		}
		r := &oldRecord{file: filepath.Join(t.receiptDir(), file.Name())}
		ours := file.Name() == digest.Hex(root)[:16]+".undo"
		found, err := tree.LoadJSON(t.receiptDir(), file.Name(), &r.steps)
		if err != nil && ours {
			return nil, fmt.Errorf("the undo record %s: %w", r.file, err)
		}
		if found && (ours || slices.ContainsFunc(r.steps, t.hasTemp)) {
			return r, nil
		}
	}
	return nil, nil
}

func (t *openTree) hasTemp(s oldStep) bool {
	_, err := t.files.Lstat(string(s.Temp))
	return err == nil
}

func (t *openTree) recoverOld(ctx context.Context) (*Interruption, error) {
	r, err := t.findOldRecord()
	if r == nil {
		return nil, err
	}
	lock, err := filelock.Acquire(ctx, r.lockFile()) // That landing may still be running.
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	if _, err := os.Lstat(r.file); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	found := r.interruption()
	unclaimed, err := t.unclaimed(ctx, r)
	if err != nil {
		return nil, err
	}
	var back, temps []tree.Change
	prepared := t.prepared(r)
	for _, s := range r.steps {
		name := string(s.Name)
		if t.hasTemp(s) { // The step was not made.
			if info, err := t.files.Lstat(string(s.Temp)); err == nil && unclaimed(string(s.Temp), false) {
				temp, err := t.files.Load(string(s.Temp), info.Size())
				if err != nil {
					return nil, err
				}
				temps = append(temps, tree.Change{Name: string(s.Temp), Old: temp})
			}
			continue
		}
		switch {
		case !prepared.IsZero() && t.holds(name, s.New.file()) && t.writtenBy(name, prepared) && unclaimed(name, s.New == nil):
			back = append(back, tree.Change{Name: name, Old: s.New.file(), New: s.Old.file()})
		case !t.holds(name, s.Old.file()):
			found.Left = append(found.Left, name)
		}
	}
	if err := t.files.Apply(append(back, temps...)); err != nil {
		return nil, err
	}
	return found, os.Remove(r.file)
}

// prepared returns when the last temporary file was written, or zero if it is gone.
func (t *openTree) prepared(r *oldRecord) time.Time {
	for _, s := range slices.Backward(r.steps) {
		if s.New == nil {
			continue
		}
		if info, err := t.files.Lstat(string(s.Temp)); err == nil {
			return info.ModTime()
		}
		break
	}
	return time.Time{}
}

func (t *openTree) writtenBy(name string, limit time.Time) bool {
	info, err := t.files.Lstat(name)
	return errors.Is(err, fs.ErrNotExist) || err == nil && !info.ModTime().After(limit)
}

func (t *openTree) holds(name string, want *tree.File) bool {
	if want == nil {
		_, err := t.files.Lstat(name)
		return errors.Is(err, fs.ErrNotExist)
	}
	got, err := t.files.Load(name, int64(len(want.Data)))
	return err == nil && got != nil && got.IsLink() == want.IsLink() && got.Data == want.Data
}

// unclaimed returns a test for a file whose present state git has neither staged
// nor committed. A missing file that git does not know may have been either.
func (t *openTree) unclaimed(ctx context.Context, r *oldRecord) (func(name string, missing bool) bool, error) {
	if !t.isRepository(".") {
		return func(string, bool) bool { return true }, nil
	}
	var names []string
	for _, s := range r.steps {
		names = append(names, string(s.Name), string(s.Temp))
	}
	marks, err := t.marks(ctx, names, nil)
	if err != nil {
		return nil, err
	}
	out, err := git.Run(ctx, t.Root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
	unstaged := map[string]bool{}
	for line := range strings.SplitSeq(string(out), "\x00") {
		if len(line) > 3 && line[1] != ' ' {
			unstaged[line[3:]] = true
		}
	}
	return func(name string, missing bool) bool { return unstaged[name] || marks[name] == "" && !missing }, err
}
