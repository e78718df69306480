// Package patch reads diffs and applies them to file contents.
//
// It reads git's format and plain unified diffs. Text before the first file,
// such as a commit message, is ignored. After it, a line that looks like a
// change but lies outside every hunk is an error, so that what a reviewer saw
// is what lands.
//
// [Fix] prepares a diff for sealing, and [Rough.Repair] does more where its files
// are at hand. [Check] vets a sealed one. [Parse] and [Patch.Apply] work out what
// landing would write, from contents passed in.
package patch

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/paths"
)

// Codes of this package's refusals, beside [paths.Unsafe] and [fault.TooLarge].
const (
	// Empty means that there is no diff.
	Empty = "ledger-empty-diff"
	// Malformed means that a diff contradicts itself or is cut off.
	Malformed = "ledger-malformed-diff"
	// Undeclared means that a diff touches a file that its proposal does not list.
	Undeclared = "ledger-undeclared-file"
	// Unsupported means that a diff is sound but lacks what landing needs.
	Unsupported = "ledger-unsupported-diff"
	// Drifted means that files are not as the diff expects, before or after.
	Drifted = "ledger-drift"
)

// MaxContent is the most bytes in a file that a patch changes, and in all of
// one patch's binary data once decoded.
const MaxContent = 128 << 20

// Patch is a parsed diff. A fragment without file headers touches no files.
type Patch struct {
	// Base is the commit that the author says the diff was made from, or "".
	// A diff does not hold it, so the caller of [Parse] fills it in.
	Base string

	text     string
	sections []*section
	obstacle string // the first thing in the diff that cannot land
}

// section is the part of a diff about one file.
type section struct {
	oldName, newName string // "" where there is no file
	oldMode, newMode Mode   // 0 where not stated
	oldID, newID     string // blob ids from the index line, perhaps abbreviated
	copied           bool
	undoes           bool // it is the reverse of a section of the diff
	optionalOld      bool // a plain diff from no lines: the file is empty or absent
	commit           int  // counts the messages of a patch series
	written          []writtenHunk
	forward, reverse *block
	from, to         int // where it lies in the diff's text
	style            style
}

// style says how far the hunk headers of a section can be trusted.
type style int

const (
	numbered   style = iota
	recounted        // a count was wrong, so the line numbers may be too
	unnumbered       // a hunk has no line numbers
	codex            // it is in Codex's format, which has none
)

// Parse reads a sealed diff. Hunk counts must agree with their bodies.
func Parse(diff string) (*Patch, error) {
	p := newParser(diff)
	if err := p.parse(); err != nil {
		return nil, err
	}
	if plain, err := new(mailReader).unwrap(p.text); err != nil || plain != p.text {
		p.obstruct("is a mail that was sealed without being taken apart")
	}
	return &p.patch, nil
}

// Files returns the sorted names of all files that p reads or writes. A name
// that is not UTF-8 is quoted.
func (p *Patch) Files() []string {
	names := map[string]bool{}
	for _, name := range p.Names() {
		names[Label(name)] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// Label returns name as [Patch.Files] lists it.
func Label(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	return strconv.Quote(name)
}

// Names returns the names of all files that p reads or writes, byte for byte
// and in the order of the diff.
func (p *Patch) Names() []string {
	var names []string
	for _, s := range p.sections {
		if s.oldName != "" {
			names = append(names, s.oldName)
		}
		if s.newName != "" && s.newName != s.oldName {
			names = append(names, s.newName)
		}
	}
	return names
}

// maxFolders bounds the depth of a name, since each folder above it is examined.
const maxFolders = 100

// Landable says why p could land on no tree at all, or returns nil.
func (p *Patch) Landable() error {
	for _, name := range p.Names() {
		if err := paths.Check(name); err != nil {
			return fault.From(err).WithHint("No approval allows this. Ask the author for a diff that stays inside the project and outside .git.")
		}
		if strings.Count(name, "/") > maxFolders {
			return fault.New(fault.TooLarge, "path %.200q is over %d folders deep", name, maxFolders).WithHint("Make the change by hand.")
		}
	}
	why := p.obstacle
	if why == "" && len(p.sections) == 0 {
		why = "has no file headers"
	}
	if why != "" {
		return fault.New(Unsupported, "the diff %s", why).
			WithHint("Make the change by hand, or ask the author to propose it again with git_diff.")
	}
	return nil
}

// Check vets a sealed diff: it is not empty, its counts agree with its hunks,
// and unless declared is empty it touches only the files named there.
func Check(diff string, declared []string) error {
	if strings.TrimSpace(diff) == "" {
		return fault.New(Empty, "the proposal has no diff").WithHint("Read its rationale and make the change by hand, or ask the author for a diff.")
	}
	p, err := Parse(diff)
	if err != nil || len(declared) == 0 {
		return err
	}
	listed := map[string]bool{}
	for _, name := range declared {
		listed[name], listed[path.Clean(name)] = true, true
	}
	if omitted := slices.DeleteFunc(p.Files(), func(name string) bool { return listed[name] }); len(omitted) > 0 {
		return fault.New(Undeclared, "the diff touches files that targetFiles omits: %s", frame.Summary(omitted)).
			WithHint("Ask the author to propose it again with every file listed.")
	}
	return nil
}

// Fixed is a diff ready to be sealed.
type Fixed struct {
	Diff  string
	Files []string // as [Patch.Files]
	Notes []string // what was fixed, and what would keep the diff from landing
}

// Fix returns a well-formed diff or a fragment byte for byte. In any other it
// corrects hunk counts, a missing last newline and what an editor added on saving,
// and takes mail apart. It refuses a last hunk that is shorter than its header says.
func Fix(diff string) (Fixed, error) {
	p, err := newFixer(diff)
	if err == nil {
		err = p.parse()
	}
	if err != nil {
		return Fixed{}, err
	}
	m := Fixed{Diff: diff, Files: p.patch.Files()}
	if len(p.patch.sections) > 0 || p.wasMail {
		m.Diff, m.Notes = p.fixed()
	}
	if err := p.patch.Landable(); err != nil && diff != "" {
		m.Notes = append(m.Notes, fmt.Sprintf("This can be read but not landed: %v.", err))
	}
	return m, nil
}
