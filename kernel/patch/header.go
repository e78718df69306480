package patch

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	noFile = "/dev/null"
	// maxHeader holds two names of the greatest length with every byte escaped.
	maxHeader = 40 << 10
)

// plainHeader reads the "---" and "+++" lines of a diff that git did not make.
// Like patch(1), it takes two different names for two versions of one file.
func (p *parser) plainHeader() (*section, error) {
	oldName, hasOld := sideName(p.line())
	newName, hasNew := sideName(p.next().line())
	oldName, newName = dropPrefixes(oldName, newName)
	name := newName
	if !hasNew || hasOld && strings.HasPrefix(newName, oldName) {
		name = oldName
	}
	if name == "" || !hasOld && !hasNew {
		return nil, p.malformed("the header names no file")
	}
	name, absolute := p.belowRoot(name)
	from, s := p.pos, &section{}
	p.cursor = p.next().next()
	if hasOld {
		s.oldName = name
	}
	if hasNew {
		s.newName = name
	}
	if absolute {
		p.edits = append(p.edits, edit{from, p.pos, "--- " + sideOf("a/", s.oldName) + "\n+++ " + sideOf("b/", s.newName) + "\n"})
		p.notes = slices.Compact(append(p.notes, "Made absolute file names relative to the project's root."))
	}
	return s, nil
}

// belowRoot returns name from the project's root on, if it is an absolute path below that.
func (p *parser) belowRoot(name string) (_ string, absolute bool) {
	if p.root == "" {
		return name, false
	}
	return strings.CutPrefix(name, p.root+"/")
}

// sideName returns the name on a "---" or "+++" line, and whether the file
// exists on that side. "diff -N" dates an absent file to 1970.
func sideName(line string) (name string, exists bool) {
	name, stamp, _ := strings.Cut(line[len("--- "):], "\t")
	when, err := time.Parse("2006-01-02 15:04:05 -0700", stamp)
	return unquote(name), name != noFile && (err != nil || when.Unix() != 0)
}

// unquote undoes git's C-style quoting, where there is any.
func unquote(name string) string {
	if strings.HasPrefix(name, `"`) {
		if plain, err := strconv.Unquote(name); err == nil {
			return plain
		}
	}
	return name
}

// dropPrefixes removes the first folders of a pair of names where they only
// tell the sides apart, as a/ and b/ or old/ and new/ do.
func dropPrefixes(oldName, newName string) (string, string) {
	oldTop, oldRest, oldNested := strings.Cut(oldName, "/")
	newTop, newRest, newNested := strings.Cut(newName, "/")
	switch {
	case oldName == noFile:
		newName = strings.TrimPrefix(newName, "b/")
	case newName == noFile:
		oldName = strings.TrimPrefix(oldName, "a/")
	case !oldNested || !newNested || oldTop == newTop || oldTop == "" || newTop == "":
	case oldRest == newRest, oldTop == "a" && newTop == "b":
		oldName, newName = oldRest, newRest
	}
	return strings.TrimPrefix(oldName, "./"), strings.TrimPrefix(newName, "./")
}

// gitName returns the one file that a "diff --git" line names twice, or "".
func gitName(pair string) string {
	for i := range len(pair) {
		if pair[i] != ' ' {
			continue
		}
		if oldName, newName := dropPrefixes(unquote(pair[:i]), unquote(pair[i+1:])); oldName == newName {
			return oldName
		}
	}
	return ""
}

// spells reports whether written is name, with or without a prefix.
func spells(written, name string) bool {
	_, rest, _ := strings.Cut(written, "/")
	return written == name || rest == name
}

// namesPair reports whether a "diff --git" line names the two files.
func namesPair(pair, oldName, newName string) bool {
	for i := range len(pair) {
		if pair[i] == ' ' && spells(unquote(pair[:i]), oldName) && spells(unquote(pair[i+1:]), newName) {
			return true
		}
	}
	return false
}

// gitHeader reads from "diff --git" up to the first hunk. A name may be given
// three times there, and all must agree: a reviewer may have read any of them.
func (p *parser) gitHeader() (*section, error) {
	start, pair := p.cursor, strings.TrimPrefix(p.line(), "diff --git ")
	if len(pair) > maxHeader || strings.Count(pair, " ") > 200 {
		return nil, p.malformed("the file names are too long")
	}
	h := gitFields{}
	for p.advance(); ; p.advance() {
		known, valid := h.read(p.line())
		if !known {
			break
		}
		if !valid {
			return nil, p.malformed("%.100q is not a valid header line", p.line())
		}
	}
	s := &h.section
	switch {
	case s.oldName == "" && s.newName == "":
		s.oldName = gitName(pair)
		s.newName = s.oldName
	case h.created || h.deleted || s.oldName == s.newName || !namesPair(pair, s.oldName, s.newName):
		return nil, start.malformed("the rename or copy lines disagree with this header")
	}
	if s.oldName == "" || s.newName == "" {
		return nil, start.malformed("the header must name one file twice, or be followed by rename or copy lines")
	}
	if err := p.gitSides(&h); err != nil {
		return nil, err
	}
	switch {
	case h.created && h.deleted:
		return nil, start.malformed("the file is both new and deleted")
	case h.created:
		s.oldName = ""
	case h.deleted:
		s.newName = ""
	case s.oldMode != 0 && s.newMode != 0 && (s.oldMode == Link) != (s.newMode == Link):
		return nil, start.malformed("a change of mode cannot turn a file into a link or back")
	}
	return s, nil
}

// gitSides reads the "---" and "+++" lines, if there are any.
func (p *parser) gitSides(h *gitFields) error {
	if !p.atNames() {
		return nil
	}
	oldName, hasOld := sideName(p.line())
	newName, hasNew := sideName(p.next().line())
	if hasOld && (h.created || !spells(oldName, h.oldName)) || hasNew && (h.deleted || !spells(newName, h.newName)) ||
		h.oldName != h.newName && (!hasOld || !hasNew) {
		return p.malformed(`the "---" and "+++" lines disagree with the header above them`)
	}
	h.created, h.deleted = h.created || !hasOld, h.deleted || !hasNew
	p.cursor = p.next().next()
	if !p.skipBlanks().has("@@") && p.line() != binaryHeading && h.oldName != h.newName {
		return p.malformed("a hunk should start here; the diff may be cut off")
	}
	return nil
}

// gitFields collects git's extended header lines.
type gitFields struct {
	section
	created, deleted bool
}

func (h *gitFields) read(line string) (known, valid bool) {
	var value string
	is := func(key string) (ok bool) {
		value, ok = strings.CutPrefix(line, key)
		return ok
	}
	switch {
	case is("old mode "):
		h.oldMode, valid = parseMode(value)
	case is("new mode "):
		h.newMode, valid = parseMode(value)
	case is("deleted file mode "):
		h.deleted = true
		h.oldMode, valid = parseMode(value)
	case is("new file mode "):
		h.created = true
		h.newMode, valid = parseMode(value)
	case is("rename from "), is("rename old "), is("copy from "):
		valid = h.oldName == ""
		h.oldName, h.copied = unquote(value), line[0] == 'c'
	case is("rename to "), is("rename new "), is("copy to "):
		valid = h.newName == "" && h.copied == (line[0] == 'c')
		h.newName = unquote(value)
	case is("index "):
		valid = h.readIndex(value)
	case is("similarity index "), is("dissimilarity index "):
		valid = true
	default:
		return false, false
	}
	return true, valid
}

func (h *gitFields) readIndex(value string) bool {
	ids, text, hasMode := strings.Cut(value, " ")
	h.oldID, h.newID, _ = strings.Cut(ids, "..")
	if !hasMode {
		return true
	}
	mode, valid := parseMode(text)
	if h.oldMode == 0 && h.newMode == 0 {
		h.oldMode, h.newMode = mode, mode
	}
	return valid
}

// parseMode keeps of a mode what git keeps: the kind, and whether the owner
// may execute. Set-id and world-writable bits never reach the disk.
func parseMode(text string) (Mode, bool) {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 8, 32)
	mode := Mode(n)
	switch {
	case err != nil:
		return 0, false
	case mode&^0o7777 != 0o100000:
		return mode, mode == Link || mode == submodule
	case mode&0o100 != 0:
		return Executable, true
	}
	return Regular, true
}
