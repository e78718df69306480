package patch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"ledger-mcp/kernel/gitobject"
)

// usualContext is how many lines git shows on each side of a change.
const usualContext = 3

// A replacement puts text in the place of a file's lines [from, to).
type replacement struct {
	from, to int
	text     string
	hunk     int // the one that it is from
}

// rewrite returns the section as git would write it, with its hunks at the given
// lines of file, which is its view of old, and the context that [Widen] gives.
func (l *locator) rewrite(file *lines, old *File, at []int) (string, error) {
	replacements, err := l.replacements(at)
	if err != nil {
		return "", err
	}
	w := widener{old: file, margin: usualContext}
	var starts []int
	shift := 0
	for _, r := range replacements {
		var body strings.Builder
		printLines(&body, "-", file.slice(r.from, r.to))
		printLines(&body, "+", r.text)
		h := writtenHunk{heading: "\n", body: body.String(), oldAt: r.from}.split()
		h.newAt = r.from + shift
		w.hunks, starts, shift = append(w.hunks, h), append(starts, r.from), shift+len(h.newMarks)-len(h.oldMarks)
	}
	w.new = newLines(file.splice(w.hunks, starts))
	var hunks strings.Builder
	for _, s := range w.spans() {
		w.print(&hunks, s)
	}
	if text := hunks.String(); !utf8.ValidString(text) || strings.Contains(text, "\x00") { // JSON cannot carry it.
		if l.newName != "" && file.text != old.Data {
			return "", errors.New("is not UTF-8")
		}
		return l.header(old.Mode, old.Data, w.new.text) + Binary([]byte(old.Data), []byte(w.new.text)), nil
	}
	header := l.header(old.Mode, file.text, w.new.text)
	if hunks.Len() == 0 {
		return header, nil
	}
	return header + "--- " + sideOf("a/", l.oldName) + "\n+++ " + sideOf("b/", l.newName) + "\n" + hunks.String(), nil
}

// replacements returns what the hunks do at the given lines, in the order of the file, with neighbours joined.
func (l *locator) replacements(at []int) ([]replacement, error) {
	end := l.file.count()
	if l.style == codex && l.newName == "" && end > 0 { // It deletes a file without quoting it.
		return []replacement{{to: end}}, nil
	}
	var all []replacement
	for i, h := range l.hunks {
		all = append(all, h.replacements(i, at[i])...)
	}
	slices.SortStableFunc(all, func(a, b replacement) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	var joined []replacement
	for i, r := range all {
		switch {
		case i > 0 && (r.from < all[i-1].to || r.to == all[i-1].from):
			return nil, fmt.Errorf("hunks %d and %d change the same place", all[i-1].hunk+1, r.hunk+1)
		case i > 0 && r.from == all[i-1].to:
			last := &joined[len(joined)-1]
			last.to, last.text, last.hunk = r.to, last.text+r.text, r.hunk
		default:
			joined = append(joined, r)
		}
	}
	if n := len(joined); n > 0 && joined[n-1].to == end {
		joined = l.withEnding(joined)
	}
	return joined, nil
}

// replacements returns h's runs of changed lines, given its number and the line at which it starts.
func (h hunk) replacements(number, line int) (all []replacement) {
	var added strings.Builder
	from := line
	endRun := func() {
		if line > from || added.Len() > 0 {
			all = append(all, replacement{from, line, added.String(), number})
		}
		added.Reset()
	}
	for written := range strings.Lines(h.body) {
		switch mark, text := cutMark(written); mark {
		case '+':
			added.WriteString(text)
		case '-':
			line++
		case ' ':
			endRun()
			line++
			from = line
		}
	}
	endRun()
	return all
}

// withEnding settles whether the file ends in a newline, given that the last replacement reaches its end. Where the
// hunk does not say, it ends as before, as with "git apply --inaccurate-eof", unless nothing else would change.
func (l *locator) withEnding(all []replacement) []replacement {
	n := len(all) - 1
	last := all[n]
	open := l.open && last.text != l.file.slice(last.from, last.to)
	if h := l.hunks[last.hunk]; h.marked() {
		open = unterminated(h.new)
	}
	if l.open && last.from == last.to { // The line above gains a newline.
		last.from--
		last.text = l.file.line(last.from) + last.text
		if n > 0 && all[n-1].to == last.from {
			n--
			last.from, last.text = all[n].from, all[n].text+last.text
		}
	}
	if text := strings.TrimSuffix(last.text, "\n"); open && unterminated(text) {
		last.text = text
	}
	return append(all[:n], last)
}

// header returns the lines from "diff --git" to "index" for a change to a file of the given mode.
func (s *section) header(mode Mode, before, after string) string {
	oldMode := cmp.Or(s.oldMode, mode, Regular)
	newMode := cmp.Or(s.newMode, oldMode)
	oldID, newID, sameMode := gitobject.SHA1.New(gitobject.Blob, before).ID, gitobject.SHA1.New(gitobject.Blob, after).ID, ""
	header := "diff --git " + quote("a/"+cmp.Or(s.oldName, s.newName)) + " " + quote("b/"+s.name()) + "\n"
	switch none := strings.Repeat("0", len(oldID)); {
	case s.oldName == "":
		header, oldID = header+fmt.Sprintf("new file mode %o\n", newMode), none
	case s.newName == "":
		header, newID = header+fmt.Sprintf("deleted file mode %o\n", oldMode), none
	case oldMode != newMode:
		header += fmt.Sprintf("old mode %o\nnew mode %o\n", oldMode, newMode)
	default:
		sameMode = fmt.Sprintf(" %o", oldMode)
	}
	if s.oldName != "" && s.newName != "" && s.oldName != s.newName {
		verb := "rename"
		if s.copied {
			verb = "copy"
		}
		header += verb + " from " + quote(s.oldName) + "\n" + verb + " to " + quote(s.newName) + "\n"
	}
	return header + "index " + oldID + ".." + newID + sameMode + "\n"
}

// sideOf returns name as a "---" or "+++" line has it.
func sideOf(prefix, name string) string {
	if name == "" {
		return noFile
	}
	return quote(prefix + name)
}

// quote gives name git's C-style quoting, if it needs any.
func quote(name string) string {
	var out []byte
	for _, c := range []byte(name) {
		if c < ' ' || c == '"' || c == '\\' || c >= utf8.RuneSelf && !utf8.ValidString(name) {
			out = fmt.Appendf(out, `\%03o`, c)
		} else {
			out = append(out, c)
		}
	}
	if len(out) == len(name) {
		return name
	}
	return `"` + string(out) + `"`
}
