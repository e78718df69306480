package patch

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
)

// Rough is a diff as a person or a model wrote it. Beyond what [Fix] reads, its
// hunks may lack line numbers, and it may be in the format of Codex's apply_patch.
type Rough struct {
	given  string
	parser *parser
}

// ReadRough reads a diff that is not sealed yet. Outside git's format, a name may be
// an absolute path below root, which has forward slashes.
func ReadRough(diff, root string) (*Rough, error) {
	p, err := newFixer(diff)
	if err != nil {
		return nil, err
	}
	p.rough, p.root = true, root
	if err := p.parse(); err != nil {
		return nil, err
	}
	return &Rough{diff, p}, nil
}

// Names returns the files that [Rough.Repair] needs. There are none if r can land nowhere.
func (r *Rough) Names() []string {
	if r.parser.patch.Landable() != nil {
		return nil
	}
	return r.parser.patch.Names()
}

// Repaired is a diff for [Fix], which has nothing left to fix if it can land.
type Repaired struct {
	Diff    string
	Notes   []string // what was repaired, and why it would not land on the files
	Changes []Change // what it does to the files that it fits
	// FromCommit is set if it is plainly a change to the committed files: each hunk is at its stated line, and could be nowhere else.
	FromCommit bool
}

// Repair makes r a well-formed diff of a project's files, as they are committed or else as
// they are edited. Committed is nil if there is no commit. What lands as it is stays as it is.
//
// It never chooses between two places. A diff that it cannot place is refused with [Drifted] if
// it has no line numbers or could land in a wrong place, and otherwise it only gets a note.
func (r *Rough) Repair(committed, edited Reader) (Repaired, error) {
	unsealable := slices.ContainsFunc(r.parser.patch.sections, func(s *section) bool { return s.style >= unnumbered })
	if err := r.parser.patch.Landable(); err != nil && unsealable {
		return Repaired{}, err
	} else if err != nil {
		return Repaired{Diff: r.given}, nil //nolint:nilerr // It can be sealed for reading, and Fix says so.
	}
	f := r.choose(committed, edited)
	if r.parser.cutOff != nil && (f.problem != "" || f.endsAsGitWrote(r.parser.patch.sections)) {
		return Repaired{}, r.parser.cutOff
	}
	if f.problem == "" {
		return f.Repaired, nil
	}
	if unsealable || f.misleads {
		return Repaired{}, fault.New(Drifted, "the diff has no certain place in this project's files: %s", f.problem).
			WithHint("Give each hunk the file's exact lines, with enough context to occur once. Or edit the files and use git_diff.")
	}
	diff, notes := r.parser.fixed()
	return Repaired{Diff: diff, Notes: append(slices.Clone(notes), "It cannot land on this project's files as they are: "+f.problem+
		". Unless it is for other files, revise it with more context or with git_diff.")}, nil
}

// choose fits r to the version of the files that its author had in mind. An author who
// has edited the files may have made this very change already, so the commit comes first.
func (r *Rough) choose(committed, edited Reader) *fitting {
	if committed == nil {
		return r.fit(edited, false)
	}
	c := r.fit(committed, true)
	if c.problem == "" && len(c.rewritten) == 0 {
		return c
	}
	e := r.fit(edited, false)
	switch {
	case e.problem == "" && len(e.rewritten) == 0 && !c.misleads:
	case c.ambiguous: // The one place left in the edited file may be the twin of one that was changed.
		return c
	case c.problem == "" && !e.ambiguous && (e.problem != "" || c.agreesWith(e)):
		return c
	case c.problem == "" && c.byNumber && e.problem == "":
		e.problem = "its line numbers mean one place in the last commit, and another in the edited files"
	}
	if e.problem == "" {
		e.Notes = append(e.Notes, "It fits the files with their uncommitted edits, and may not land without those.")
	}
	return e
}

// fitting is a rough diff, fitted to one version of its files.
type fitting struct {
	Repaired
	draft     *draft
	committed bool
	patch     *Patch            // Diff, parsed
	rewritten map[*section]edit // the sections that were written anew
	reasons   map[string]bool   // what was wrong with them
	byNumber  bool              // a hunk had only its line number to go by
	offLine   bool              // a hunk that stays as it is lands elsewhere than its header says

	problem   string // why it does not fit, if it does not
	ambiguous bool   // a hunk has several places
	misleads  bool   // as it is written, it would land in one of them
}

func (r *Rough) fit(read Reader, committed bool) *fitting {
	f := &fitting{draft: newDraft(read), committed: committed, rewritten: map[*section]edit{}, reasons: map[string]bool{}}
	f.draft.repair = f.section
	err := f.draft.run(r.parser.patch.sections)
	if err == nil && len(f.draft.drift) == 0 {
		f.Changes, err = f.draft.changes()
	}
	if err == nil && len(f.Changes) > 0 {
		f.Diff, f.Notes = f.text(*r.parser)
		f.patch, err = Parse(f.Diff)
	}
	switch {
	case len(f.draft.drift) > 0:
		f.problem = frame.Summary(f.draft.drift)
	case err != nil:
		f.problem = fault.From(err).Message
	case len(f.Changes) == 0:
		f.problem = "it changes nothing"
	default:
		f.FromCommit = committed && !f.offLine
	}
	return f
}

// endsAsGitWrote reports whether the last section is from git, which does not miscount: it is in a mail, or has its file's true id.
func (f *fitting) endsAsGitWrote(sections []*section) bool {
	s := sections[len(sections)-1]
	old := f.draft.disk[s.oldName]
	return s.commit > 0 || s.oldID != "" && old != nil && HasID(old.Data, s.oldID)
}

// agreesWith reports whether landing f on the files of other gives what other does.
func (f *fitting) agreesWith(other *fitting) bool {
	changes, _ := f.patch.Apply(other.draft.read) // It has no changes if it does not land.
	return sameResults(changes, other.Changes)
}

func sameResults(a, b []Change) bool {
	return slices.EqualFunc(a, b, func(x, y Change) bool {
		return x.Name == y.Name && (x.New == y.New || x.New != nil && y.New != nil && x.New.Data == y.New.Data)
	})
}

// text returns p's diff with the rewritten sections in their places, and its notes.
func (f *fitting) text(p parser) (string, []string) {
	var edits []edit
	var names []string
	fixes := p.edits
	for _, s := range p.patch.sections {
		whole, ok := f.rewritten[s]
		for ; len(fixes) > 0 && fixes[0].from < s.to; fixes = fixes[1:] {
			if !ok || fixes[0].from < s.from {
				edits = append(edits, fixes[0])
			}
		}
		if ok {
			edits, names = append(edits, whole), append(names, Label(s.name()))
		}
	}
	p.edits, p.notes = slices.Concat(edits, fixes), slices.Clone(p.notes)
	diff, notes := p.fixed()
	if len(names) > 0 {
		notes = append(notes, "Rewrote the diff from the files ("+strings.Join(slices.Sorted(maps.Keys(f.reasons)), "; ")+"): "+frame.Summary(slices.Compact(names))+".")
	}
	return diff, notes
}

// section returns s if it lands on old as its author meant, and otherwise a section that does.
func (f *fitting) section(given *section, old *File) (*section, error) {
	if given.style != codex && len(given.written) == 0 {
		return given, nil
	}
	s := given.split()
	_, plain := s.view(old.Data)
	file := newLines(plain)
	var lands []int // where the hunks would go as they are
	asItIs := func() (*section, error) {
		f.offLine = f.offLine || !slices.EqualFunc(lands, s.hunks, func(line int, h hunk) bool { return line == h.oldAt })
		return given, nil
	}
	if s.style < unnumbered {
		var certain bool
		if lands, certain = file.placeAsWritten(s); certain {
			return asItIs()
		}
	}
	_, changed := f.draft.written[s.oldName]
	l := locator{splitSection: s, file: newLines(terminated(plain)), open: unterminated(plain), edited: !f.committed, shifted: changed}
	at, err := l.locate()
	if errors.Is(err, errSeveral) {
		f.ambiguous, f.misleads = true, f.misleads || lands != nil
	}
	switch {
	case lands != nil && (slices.Equal(at, lands) || err != nil && !errors.Is(err, errSeveral)):
		return asItIs()
	case err != nil:
		return nil, err
	}
	text, err := l.rewrite(file, old, at)
	if err != nil {
		return nil, err
	}
	written, err := Parse(text)
	if err != nil {
		return nil, errors.New("cannot be written as a diff")
	}
	f.rewritten[given], f.reasons[l.reason(at)] = edit{s.from, s.to, text}, true
	f.byNumber = f.byNumber || s.style < unnumbered && slices.ContainsFunc(s.hunks, func(h hunk) bool { return h.old == "" })
	return written.sections[0], nil
}

// placeAsWritten returns the lines at which the hunks of s would land, or nil, and whether that is surely what was
// meant. A hunk that ends in added lines goes to the end of the file, as git has it, but a model may have
// just left out the context. And an unmarked hunk never matches a last line that has no newline.
func (l *lines) placeAsWritten(s splitSection) (at []int, certain bool) {
	stated, statedErr := l.stated(s.hunks)
	if statedErr == nil && l.isOldSide(s, stated) {
		return stated, true
	}
	at, err := l.place(s)
	if err != nil {
		return nil, false
	}
	if statedErr == nil {
		return at, slices.Equal(at, stated)
	}
	return at, s.style == numbered && !unterminated(l.text)
}

// reason says why the section, whose hunks go at these lines, had to be rewritten.
func (l *locator) reason(at []int) string {
	reason := map[style]string{codex: "it was in Codex's format", unnumbered: "a hunk had no line numbers"}[l.style]
	for i, h := range l.hunks {
		switch {
		case l.open && !h.marked() && at[i]+len(h.oldMarks) == l.file.count():
			return strings.TrimPrefix(reason+`; a last line had no "No newline" mark`, "; ")
		case i > 0 && at[i] < at[i-1]+len(l.hunks[i-1].oldMarks):
			reason = cmp.Or(reason, "hunks were out of order or shared lines")
		}
	}
	return cmp.Or(reason, "a hunk had too little context")
}
