package patch

import (
	"fmt"
	"strconv"
	"strings"
)

// counts is the size of a hunk on each side.
type counts struct{ old, new int }

func (n *counts) add(line string) {
	if line[0] != '+' && line[0] != '\\' {
		n.old++
	}
	if line[0] != '-' && line[0] != '\\' {
		n.new++
	}
}

// hunkHeader is "@@ -oldStart,old +newStart,new @@rest".
type hunkHeader struct {
	counts
	oldStart, newStart int
	rest               string
}

func parseHunkHeader(line string) (h hunkHeader, ok bool) {
	line, opened := strings.CutPrefix(line, "@@ -")
	ranges, rest, closed := strings.Cut(line, " @@")
	oldRange, newRange, _ := strings.Cut(ranges, " +")
	var oldOK, newOK bool
	h.oldStart, h.old, oldOK = parseRange(oldRange)
	h.newStart, h.new, newOK = parseRange(newRange)
	h.rest = rest
	return h, opened && closed && oldOK && newOK
}

func parseRange(text string) (start, count int, ok bool) {
	first, second, hasCount := strings.Cut(text, ",")
	if !hasCount {
		second = "1"
	}
	a, errA := strconv.ParseUint(first, 10, 30)
	b, errB := strconv.ParseUint(second, 10, 30)
	return int(a), int(b), errA == nil && errB == nil
}

func (h hunkHeader) String() string {
	return fmt.Sprintf("@@ -%d,%d +%d,%d @@%s", h.oldStart, h.old, h.newStart, h.new, h.rest)
}

// inBody reports whether this line could be part of a hunk. An empty line is
// context whose space an editor trimmed.
func (c cursor) inBody() bool {
	return !c.done() && (strings.IndexByte(" +-\\\n", c.text[c.pos]) >= 0 || c.has("\r\n"))
}

// pastBody reports whether a hunk that ends here leaves no line behind.
func (c cursor) pastBody() bool {
	c = c.skipBlanks()
	return !c.inBody() || c.atPlainHeader() || c.atSignature()
}

// atNextFile reports whether a header starts here that could not sensibly be
// read as one removed and one added line.
func (c cursor) atNextFile() bool {
	if !c.atPlainHeader() {
		return false
	}
	oldName, hasOld := sideName(c.line())
	newName, hasNew := sideName(c.next().line())
	oldName, newName = dropPrefixes(oldName, newName)
	return oldName == newName || !hasOld || !hasNew
}

// byCounts returns the end of the hunk that starts here, if want is its size.
func (c cursor) byCounts(want counts, fromGit bool) (cursor, bool) {
	var got counts
	for got != want || c.has(`\`) {
		if !c.inBody() || got.old > want.old || got.new > want.new || !fromGit && c.atNextFile() {
			return c, false
		}
		got.add(c.raw())
		c = c.next()
	}
	return c, c.pastBody()
}

// byShape returns the end and size of the hunk that starts here, going by how
// its lines look. Empty lines at its end only separate it from what follows.
func (c cursor) byShape() (end cursor, size counts) {
	var got counts
	for end = c; c.inBody() && !c.atPlainHeader() && !c.atSignature(); c = c.next() {
		got.add(c.raw())
		if !c.has("\n") {
			end, size = c.next(), got
		}
	}
	return end, size
}

func (p *parser) hunk(s *section, fromGit bool) error {
	top := p.cursor
	header, ok := parseHunkHeader(p.raw())
	if !ok && p.rough {
		return p.unnumberedHunk(s)
	} else if !ok {
		return p.malformed("%.100q is not a hunk header such as @@ -1,3 +1,4 @@", p.line())
	}
	p.advance()
	end, ok := p.byCounts(header.counts, fromGit)
	size := header.counts
	if !ok {
		end, size = p.byShape()
		if p.rough && s.oldName == "" && size.old > 0 { // See [parser.body].
			size.old = 0
			ok = size == header.counts
		}
	}
	if !ok {
		if err := p.checkRecount(top, end, header, size); err != nil {
			return err
		}
		header.counts, s.style = size, max(s.style, recounted)
		p.edits = append(p.edits, edit{top.pos, p.pos, header.String()})
		if name := Label(s.name()); len(p.recount) == 0 || p.recount[len(p.recount)-1] != name {
			p.recount = append(p.recount, name)
		}
	}
	h := writtenHunk{body: p.body(s, end), heading: header.rest, oldAt: header.oldStart, newStart: header.newStart}
	if !isSoundBody(h.body) {
		return top.malformed(badBody)
	}
	if header.old > 0 { // A side with no lines is numbered by the line before it.
		h.oldAt = max(0, h.oldAt-1)
	}
	s.written, p.cursor = append(s.written, h), end
	return nil
}

const badBody = `this hunk is empty, or has a misplaced "\ No newline at end of file"`

// atNextPart reports whether another hunk or file starts here.
func (c cursor) atNextPart() bool {
	return c.has("@@") || c.has("diff ") || c.has("Index: ") || c.atNames()
}

// atEnd reports whether the diff ends here.
func (c cursor) atEnd() bool { return c.done() || c.atSignature() || c.atClosing() }

// atClosing reports whether the diff's author marks its end here, so that it was not cut off.
func (c cursor) atClosing() bool { return c.has("```") || c.atMark(codexEnd) }

// body returns the hunk's lines from here to end. A new file has no context, so an empty line there has lost its "+".
func (p *parser) body(s *section, end cursor) string {
	body := p.text[p.pos:end.pos]
	for p.rough && s.oldName == "" && strings.Contains(body, "\n\n") {
		body, s.style = strings.ReplaceAll(body, "\n\n", "\n+\n"), max(s.style, unnumbered)
	}
	return body
}

// checkRecount says why the header at top may not be corrected to size, if so.
func (p *parser) checkRecount(top, end cursor, header hunkHeader, size counts) error {
	after := end.skipBlanks()
	disagreement := fmt.Sprintf("the hunk header counts %d old and %d new lines, but its body has %d and %d",
		header.old, header.new, size.old, size.new)
	switch {
	case !p.fixing:
		return top.malformed("%s", disagreement)
	case after.atNextPart(), after.atClosing():
		return nil
	case !after.atEnd():
		return after.malformed("this line starts with none of space, + and -, and %s", disagreement)
	case size.old <= header.old && size.new <= header.new:
		p.cutOff = top.malformed("%s; the diff may be cut off", disagreement).
			WithHint("Send the whole diff, or correct the last hunk's counts if it is whole. git_diff and diff_file avoid retyping it.")
		if !p.rough || !seemsWhole(p.text[p.pos:end.pos], counts{header.old - size.old, header.new - size.new}) {
			return p.cutOff
		}
		p.notes = append(p.notes, "The last hunk is shorter than its header said, and was taken as whole. If the diff was cut off, revise it.")
	}
	return nil
}

// seemsWhole reports whether a hunk that lacks some of its header's lines ends in context after a change,
// and those lines could all be context, or are too few to be another change with the usual context below it.
func seemsWhole(body string, missing counts) bool {
	h := writtenHunk{body: body}.split()
	return h.old != h.new && h.tail == run{} && (missing.old == missing.new || min(missing.old, missing.new) < usualContext)
}

// isSoundBody reports whether a hunk has lines, and has each "\ No newline" mark just after the last line of a side.
func isSoundBody(body string) bool {
	if !strings.Contains(body, "\n\\") {
		return body != "" && body[0] != '\\'
	}
	var oldEnded, newEnded bool
	last := byte('\\')
	for line := range strings.Lines(body) {
		mark, _ := cutMark(line)
		switch {
		case mark != '\\' && (mark != '+' && oldEnded || mark != '-' && newEnded), mark == '\\' && last == '\\':
			return false
		case mark == '\\':
			oldEnded, newEnded = oldEnded || last != '+', newEnded || last != '-'
		}
		last = mark
	}
	return true
}

// cutMark splits a line of a hunk into its mark and the file's line.
func cutMark(line string) (mark byte, text string) {
	if line[0] == '\n' || line[0] == '\r' {
		return ' ', line
	}
	return line[0], line[1:]
}

func countLines(text string) int {
	n := strings.Count(text, "\n")
	if unterminated(text) {
		n++
	}
	return n
}

func unterminated(text string) bool { return text != "" && text[len(text)-1] != '\n' }

// terminated gives text's last line a newline if it has none.
func terminated(text string) string {
	if unterminated(text) {
		return text + "\n"
	}
	return text
}
