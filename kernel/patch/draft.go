package patch

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paths"
)

// maxReworked bounds the time that a series of changes to one large file can take.
const maxReworked = 2 * MaxContent

// draft is a tree with some sections applied, in memory. Nil is no file.
type draft struct {
	read    Reader
	disk    map[string]*File // as read
	buried  map[string]bool  // names below a file or link on disk
	written map[string]*File
	base    map[string]*File // what the current commit has overwritten; copies start from it
	sources map[string]string
	tried   map[string]bool // names that a section has started from
	isBase  bool            // the files are those that the diff was made from
	undoing bool
	copies  []Change // when undoing: what the source of each copy must turn out to be
	room    int      // bytes that deltas and copies may still produce

	// repair, if set, gives the section to apply in place of one that starts from old.
	repair func(s *section, old *File) (*section, error)

	// reworked counts the bytes of files that were patched again, each time in full.
	reworked int

	drift  []string
	unsafe error // the first drift that is a link where a file or folder was expected
	err    error // the first failure to read
}

func newDraft(read Reader) *draft {
	return &draft{
		read: read, disk: map[string]*File{}, buried: map[string]bool{}, room: 2 * MaxContent,
		written: map[string]*File{}, base: map[string]*File{}, sources: map[string]string{}, tried: map[string]bool{},
	}
}

func (d *draft) run(sections []*section) error {
	for i, s := range sections {
		if err := d.apply(s); err != nil {
			d.drift = append(d.drift, fmt.Sprintf("%s (%v)", Label(s.name()), err))
		}
		if d.room < 0 {
			return tooLarge()
		}
		if d.reworked > maxReworked {
			return fault.New(fault.TooLarge, "the diff changes the same files over and over, more than %d MiB of them in all", maxReworked>>20).
				WithHint("Ask the author for one diff from the first commit to the last.")
		}
		if d.err != nil {
			return d.err
		}
		if i+1 == len(sections) || sections[i+1].commit != s.commit {
			d.endCommit()
		}
	}
	return d.err
}

func (d *draft) endCommit() {
	for _, c := range d.copies {
		if source := d.get(c.Name); source == nil || source.Data != c.New.Data {
			d.drift = append(d.drift, c.Name)
		}
	}
	d.copies, d.base = nil, map[string]*File{}
}

func (d *draft) get(name string) *File {
	if file, ok := d.written[name]; ok {
		return file
	}
	return d.load(name)
}

// load goes down from the top, so that nothing is read through a file or link.
func (d *draft) load(name string) *File {
	if file, ok := d.disk[name]; ok {
		return file
	}
	d.disk[name] = nil
	if dir := path.Dir(name); dir != "." && (d.load(dir) != nil || d.buried[dir]) {
		d.buried[name] = true
		return nil
	}
	file, err := d.read(name)
	if d.err == nil {
		d.err = err
	}
	d.disk[name] = file
	return file
}

func (d *draft) set(name string, file *File) {
	if _, ok := d.base[name]; !ok {
		d.base[name] = d.get(name)
	}
	d.written[name] = file
}

// above returns the file or link, if any, that stands where name needs a folder.
func (d *draft) above(name string) (string, *File) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if file := d.get(dir); file != nil {
			return dir, file
		}
	}
	return "", nil
}

func (d *draft) apply(s *section) error {
	old, err := d.source(s)
	if err != nil {
		return err
	}
	if d.repair != nil {
		if s, err = d.repair(s, old); err != nil {
			return err
		}
	}
	if old == d.written[s.oldName] || d.tried[s.oldName] {
		d.reworked += len(old.Data)
	}
	d.tried[s.oldName] = true
	data, err := d.patchData(old.Data, s)
	if err != nil {
		return err
	}
	result := &File{Data: data, Mode: old.Mode}
	if s.newMode != 0 && s.newMode != s.oldMode {
		result.Mode = s.newMode
	}
	switch {
	case s.newName == "" && data != "":
		return errors.New("holds more than the diff deletes")
	case s.newName == "":
		d.set(s.oldName, nil)
		return nil
	case s.copied && d.undoing:
		d.set(s.oldName, nil)
		d.copies = append(d.copies, Change{Name: s.newName, New: result})
		return nil
	case s.newName != s.oldName:
		if err := d.claimNewName(s, old); err != nil {
			return err
		}
	}
	d.set(s.newName, result)
	return nil
}

// source returns the file that s starts from; an empty one if it makes a new file.
func (d *draft) source(s *section) (*File, error) {
	if s.oldName == "" {
		return &File{Mode: Regular}, nil
	}
	old := d.get(s.oldName)
	if before, ok := d.base[s.oldName]; ok && s.copied && !d.undoing {
		old = before
	}
	edits := len(s.written) > 0 || s.forward != nil || s.oldMode != 0 || s.newMode != 0 || s.newName == ""
	switch {
	case old == nil && s.optionalOld:
		return &File{Mode: Regular}, nil
	case old == nil:
		if dir, file := d.above(s.oldName); file != nil && file.Mode == Link {
			return nil, d.refuseLink(s.oldName, dir)
		}
		if s.newName != "" && s.newName != s.oldName {
			return nil, fmt.Errorf("its source %s does not exist", Label(s.oldName))
		}
		return nil, errors.New("does not exist")
	case old.Mode == Link && s.oldMode != Link && edits:
		return nil, d.refuseLink(s.oldName, s.oldName)
	case old.Mode != Link && (s.oldMode == Link || s.newMode == Link):
		return nil, errors.New("is not a symbolic link")
	case d.undoing && old.Mode != 0 && s.oldMode != 0 && s.oldMode != s.newMode && old.Mode != s.oldMode:
		return nil, errors.New("has another mode")
	}
	return old, nil
}

func (d *draft) refuseLink(name, link string) error {
	if d.unsafe == nil {
		d.unsafe = fault.New(paths.Unsafe, "the diff would write %q through the symbolic link %q", name, link).
			WithHint("No approval allows this. Ask the author for a diff that names the file by its real path.")
	}
	return d.unsafe
}

// claimNewName checks that the new name of s is free, and removes a renamed file.
func (d *draft) claimNewName(s *section, old *File) error {
	if there := d.get(s.newName); there != nil {
		// Where names ignore case, a change of case finds the file itself there.
		if s.copied || *there != *old || paths.Fold(s.oldName) != paths.Fold(s.newName) {
			return errors.New("already exists")
		}
		d.disk[s.newName] = nil
	}
	if s.oldName == "" {
		return nil
	}
	d.sources[s.newName] = s.oldName
	if s.copied {
		d.room -= len(old.Data)
	} else {
		d.set(s.oldName, nil)
	}
	return nil
}

func (d *draft) patchData(data string, s *section) (string, error) {
	switch {
	case len(s.written) > 0:
		return patchText(data, s.split(), d.isBase)
	case s.forward == nil && s.reverse == nil:
		return data, nil
	case s.oldName != "" && !HasID(data, s.oldID):
		return "", errors.New("is not the binary file that the diff was made from")
	case s.newName == "":
		return "", nil
	case s.forward == nil: // Undoing a patch that has no reverse: the id is all there is to check.
		return data, nil
	}
	data, ok := s.forward.apply(data, MaxContent)
	d.room -= len(data)
	if !ok || !HasID(data, s.newID) {
		return "", errors.New("the binary patch does not give the content that its header names")
	}
	return data, nil
}

func (d *draft) changes() ([]Change, error) {
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(d.written)) {
		c := Change{Name: name, Old: d.disk[name], New: d.written[name], Source: d.sources[name]}
		if c.Old == c.New || c.Old != nil && c.New != nil && *c.Old == *c.New {
			continue
		}
		if c.New != nil && paths.GitRefuses(name, c.New.Mode == Link) {
			return nil, fault.New(paths.Unsafe, "with %q, git could not check the tree out or would call it damaged", name).
				WithHint("No approval allows this. Git needs .gitmodules and .gitattributes to be files.")
		}
		if dir, file := d.above(name); c.New != nil && file != nil {
			if file.Mode == Link {
				return nil, d.refuseLink(name, dir)
			}
			d.drift = append(d.drift, fmt.Sprintf("%s (%s is a file, not a folder)", Label(name), Label(dir)))
		}
		changes = append(changes, c)
	}
	if len(d.drift) > 0 {
		return nil, Drift(d.drift)
	}
	return changes, d.err
}
