package patch

import (
	"fmt"
	"slices"
	"strings"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
)

// cursor is a place in a diff, at the start of a line.
type cursor struct {
	text string
	pos  int
}

func (c cursor) done() bool { return c.pos == len(c.text) }

func (c cursor) has(prefix string) bool { return strings.HasPrefix(c.text[c.pos:], prefix) }

// raw returns the current line with its newline.
func (c cursor) raw() string {
	rest := c.text[c.pos:]
	return rest[:strings.IndexByte(rest, '\n')+1]
}

// line returns the current line without its line ending.
func (c cursor) line() string { return strings.TrimRight(c.raw(), "\r\n") }

func (c cursor) next() cursor { return cursor{c.text, c.pos + len(c.raw())} }

func (c cursor) skipBlanks() cursor {
	for c.has("\n") {
		c.pos++
	}
	return c
}

func (c cursor) atNames() bool { return c.has("--- ") && c.next().has("+++ ") }

func (c cursor) atPlainHeader() bool { return c.atNames() && c.next().next().has("@@") }

// atSignature reports whether the footer of "git format-patch" starts here.
func (c cursor) atSignature() bool {
	return c.has("-- \n") && !c.next().done() && !strings.ContainsAny(c.next().raw()[:1], " +-\\@\n") && !c.next().has("diff ")
}

// atMessage reports whether a commit of a patch series starts here.
func (c cursor) atMessage() bool {
	return c.has("From ") && strings.HasSuffix(c.line(), " Mon Sep 17 00:00:00 2001")
}

func (c cursor) malformed(format string, args ...any) *fault.Error {
	return fault.New(Malformed, "line %d of the diff: %s", 1+strings.Count(c.text[:c.pos], "\n"), fmt.Sprintf(format, args...)).
		WithHint("Make the diff again with git, or propose with git_diff, which never needs fixing.")
}

// edit replaces text[from:to].
type edit struct {
	from, to int
	with     string
}

type parser struct {
	cursor
	patch   Patch
	fixing  bool     // correct wrong counts rather than refuse them
	rough   bool     // also read what only the files can make a diff of
	root    string   // for a rough diff: the folder to drop from absolute names
	wasMail bool     // the text is what a mail was decoded to
	cutOff  error    // for a rough diff: the refusal of its last hunk, unless the files show it to be miscounted
	edits   []edit   // the corrections, in order
	recount []string // the names of files with corrected counts
	notes   []string
	blocks  []*block
	decoded int // bytes of binary data so far
}

// newParser undoes what saving or quoting a diff does to all of it.
func newParser(diff string) *parser {
	p := &parser{}
	if rest, ok := strings.CutPrefix(diff, bom); ok {
		diff, p.notes = rest, append(p.notes, "Removed a byte-order mark from the diff.")
	}
	if plain := withoutCRLF(diff); len(plain) < len(diff) {
		diff = plain
		p.notes = append(p.notes, "The whole diff had CRLF line endings, headers too; changed them to LF.")
	}
	if unterminated(diff) {
		diff, p.notes = diff+"\n", append(p.notes, "Added the diff's missing last newline.")
	}
	p.text, p.patch.text = diff, diff
	return p
}

// withoutCRLF changes text's line endings to LF if all of them are CRLF.
func withoutCRLF(text string) string {
	if strings.Count(text, "\r\n") != strings.Count(text, "\n") {
		return text
	}
	return strings.ReplaceAll(text, "\r\n", "\n")
}

// newFixer is [newParser] for a diff that is not sealed yet.
func newFixer(diff string) (*parser, error) {
	p := newParser(diff)
	p.fixing = true
	var mail mailReader
	for range maxNesting { // What a mail is decoded to may hold another.
		plain, err := mail.unwrap(p.text)
		if err != nil {
			return nil, err
		}
		if plain == p.text {
			break
		}
		p.text, p.patch.text, p.wasMail = plain, plain, true
	}
	if p.wasMail {
		p.notes = append(p.notes, "Took the mail apart, and kept its messages and patches as plain text.")
	}
	if mail.replies > 0 {
		p.notes = append(p.notes, fmt.Sprintf("Left out the mailbox's replies (%d), with any diffs in them. To propose one, send it alone.", mail.replies))
	}
	// The indentation of a closing quote looks like one more line of context.
	if rest := strings.TrimRight(strings.TrimSuffix(p.text, "\n"), " \t"); strings.HasSuffix(rest, "\n") && len(p.text)-len(rest) > len(" \n") {
		if asItIs, err := Parse(p.text); err != nil || len(asItIs.sections) == 0 {
			p.text, p.patch.text, p.notes = rest, rest, append(p.notes, "Removed a last line of white space.")
		}
	}
	return p, nil
}

func (p *parser) advance() { p.cursor = p.next() }

func (p *parser) parse() error {
	var (
		prose  = true // in a commit message, where a line may start with "-"
		commit int
		orphan *cursor // a hunk that belongs to no file
		fenced bool    // in a Markdown code block
		closes bool    // the last section is in that block
		ended  bool    // the author has marked the end of the last section
	)
	for !p.done() {
		switch here := p.cursor; {
		case p.has("diff --git "), p.atNames():
			s, err := p.section()
			if err != nil {
				return err
			}
			s.commit, s.from, s.to, prose = commit, here.pos, p.pos, false
			p.patch.sections, closes, ended = append(p.patch.sections, s), fenced, false
			continue
		case p.rough && p.atMark(codexBegin) && !p.next().has("diff --git ") && !p.next().atNames():
			if err := p.codexPatch(); err != nil {
				return err
			}
			prose, ended = false, true
			continue
		case p.atMessage():
			commit, prose = commit+1, true
		case p.atSignature(), p.atMark(codexEnd):
			ended = true
		case p.has("```"):
			fenced, ended = !fenced, ended || closes
		case p.fixing && !prose && ended && !fenced && p.atBullet():
			p.starBullet()
		case p.has("@@") && !prose:
			return p.malformed(orphanHunk)
		case p.has("@@") && orphan == nil:
			orphan = &here
		case p.atBinaryNotice():
			p.obstruct("says that binary files differ but holds no data for them")
		case !prose && (p.has("+") || p.has("-")):
			return p.malformed("this change lies outside any hunk; every line of a hunk starts with a space, + or -")
		}
		p.advance()
	}
	if orphan != nil && len(p.patch.sections) > 0 {
		return orphan.malformed(orphanHunk)
	}
	return nil
}

const orphanHunk = "this hunk does not follow a file header or another hunk"

// atBullet reports whether this line is an item of a Markdown list, or a rule, that is written with dashes.
func (c cursor) atBullet() bool {
	return c.line() == "---" || c.has("- ") && !c.has("-  ") && !c.next().has("+")
}

// starBullet writes a bullet with stars, so that no reader of the sealed diff takes it for a removed line.
func (p *parser) starBullet() {
	const note = "Kept the list below the diff as text, with * for -."
	dashes := len(p.raw()) - len(strings.TrimLeft(p.raw(), "-"))
	p.edits = append(p.edits, edit{p.pos, p.pos + dashes, strings.Repeat("*", dashes)})
	if !slices.Contains(p.notes, note) {
		p.notes = append(p.notes, note)
	}
}

func (c cursor) atBinaryNotice() bool {
	return c.has("Binary files ") && strings.HasSuffix(c.line(), " differ")
}

func (p *parser) obstruct(format string, args ...any) {
	if p.patch.obstacle == "" {
		p.patch.obstacle = fmt.Sprintf(format, args...)
	}
}

func (p *parser) section() (*section, error) {
	start, fromGit := p.cursor, p.has("diff --git ")
	header := p.plainHeader
	if fromGit {
		header = p.gitHeader
	}
	s, err := header()
	if err != nil {
		return nil, err
	}
	if s.oldMode == submodule || s.newMode == submodule {
		p.obstruct("changes the submodule %q", s.name())
	}
	switch {
	case fromGit && p.line() == binaryHeading:
		return s, p.binary(s)
	case fromGit && p.atBinaryNotice():
		p.obstruct("holds no data for the binary file %q (git diff needs --binary)", s.name())
		p.advance()
		return s, nil
	}
	if first := p.skipBlanks(); p.rough && (!fromGit || !s.needsNoHunk()) && first.inBody() && !first.atNames() && !first.atSignature() {
		if err := p.unnumberedHunk(s); err != nil { // It has no header at all.
			return nil, err
		}
	}
	for p.skipBlanks().has("@@") {
		p.cursor = p.skipBlanks()
		if err := p.hunk(s, fromGit); err != nil {
			return nil, err
		}
	}
	if len(s.written) == 0 && (!fromGit || !s.needsNoHunk()) {
		return nil, start.malformed("no hunk follows the header of %.200q; the diff may be cut off", s.name())
	}
	s.optionalOld = s.style < unnumbered && s.oldID == "" && s.oldName == s.newName && len(s.written) == 1 && s.written[0].oldAt == 0 && s.written[0].split().old == ""
	return s, start.checkSides(s)
}

// checkSides refuses the section that starts here if it has lines of a file that does not exist.
func (c cursor) checkSides(s *section) error {
	if s.oldName != "" && s.newName != "" {
		return nil
	}
	for _, h := range s.split().hunks {
		if s.oldName == "" && h.old != "" || s.newName == "" && h.new != "" {
			return c.malformed("%.200q is new or deleted, but a hunk has lines on the side where there is no file", s.name())
		}
	}
	return nil
}

func (s *section) name() string {
	if s.newName != "" {
		return s.newName
	}
	return s.oldName
}

// needsNoHunk reports whether the header alone is a whole change.
func (s *section) needsNoHunk() bool {
	switch {
	case s.oldName == "":
		return s.newID == "" || HasID("", s.newID)
	case s.newName == "":
		return s.oldID == "" || HasID("", s.oldID)
	}
	return s.oldID == s.newID && (s.oldName != s.newName || s.oldMode != s.newMode)
}

// fixed returns the text with its corrections, and a note on each kind.
func (p *parser) fixed() (string, []string) {
	if len(p.edits) == 0 {
		return p.text, p.notes
	}
	var out strings.Builder
	from := 0
	for _, e := range p.edits {
		out.WriteString(p.text[from:e.from])
		out.WriteString(e.with)
		from = e.to
	}
	out.WriteString(p.text[from:])
	if len(p.recount) > 0 {
		p.notes = append(p.notes, "Corrected hunk line counts in "+frame.Summary(p.recount)+".")
	}
	return out.String(), p.notes
}
