package patch

import (
	"path"
	"strings"
)

// The marks of the format that Codex's apply_patch tool takes.
const (
	codexBegin  = "*** Begin Patch"
	codexEnd    = "*** End Patch"
	codexAdd    = "*** Add File: "
	codexDelete = "*** Delete File: "
	codexUpdate = "*** Update File: "
	codexMove   = "*** Move to: "
	codexEOF    = "*** End of File"
)

func (c cursor) atMark(mark string) bool {
	return c.has(mark) && strings.TrimSpace(c.raw()) == mark
}

// codexPatch reads from "*** Begin Patch" to "*** End Patch", and has both lines dropped.
func (p *parser) codexPatch() error {
	for p.dropLine(); !p.atMark(codexEnd); {
		if p.has("\n") || p.has("*** Environment ID:") {
			p.dropLine()
			continue
		}
		from := p.pos
		s, err := p.codexSection()
		if err != nil {
			return err
		}
		s.from, s.to = from, p.pos
		p.patch.sections = append(p.patch.sections, s)
	}
	p.dropLine()
	return nil
}

func (p *parser) dropLine() {
	p.edits = append(p.edits, edit{p.pos, p.next().pos, ""})
	p.advance()
}

// codexName reads a line that starts with mark and names a file.
func (p *parser) codexName(mark string) string {
	name, _ := p.belowRoot(strings.TrimSpace(strings.TrimPrefix(p.line(), mark)))
	p.advance()
	return path.Clean(name)
}

func (p *parser) codexSection() (*section, error) {
	start, s := p.cursor, &section{style: codex}
	switch {
	case p.has(codexAdd):
		s.newName = p.codexName(codexAdd)
	case p.has(codexDelete):
		s.oldName = p.codexName(codexDelete)
		return s, nil
	case p.has(codexUpdate):
		s.oldName = p.codexName(codexUpdate)
		s.newName = s.oldName
		if p.has(codexMove) {
			s.newName = p.codexName(codexMove)
		}
	case p.done():
		return nil, p.malformed("%q is missing; the patch may be cut off", codexEnd)
	default:
		return nil, p.malformed("this line starts with none of space, +, - and @@, and names no file to add, delete or update")
	}
	for p.skipBlanks().has("@@") || p.skipBlanks().inBody() { // The first hunk needs no "@@".
		if err := p.unnumberedHunk(s); err != nil {
			return nil, err
		}
	}
	if len(s.written) == 0 && s.oldName == s.newName {
		return nil, start.malformed("no hunk follows the header of %.200q", s.name())
	}
	return s, start.checkSides(s)
}

// unnumberedHunk reads a hunk whose header has no line numbers. It may have several headers, or in Codex's format none.
func (p *parser) unnumberedHunk(s *section) error {
	if p.skipBlanks().has("@@") {
		p.cursor = p.skipBlanks()
	}
	top := p.cursor
	var within []string
	for ; p.has("@@"); p.advance() {
		if name := blockName(p.line(), s.style); name != "" {
			within = append(within, name)
		}
	}
	end, _ := p.byShape()
	after := end.skipBlanks()
	if end == p.cursor && len(s.written) > 0 && within == nil && (after.atNextPart() || after.atClosing() || after.has("*** ") && !after.atMark(codexEOF)) {
		s.style = max(s.style, unnumbered) // Models close a hunk with "@@" too.
		return nil
	}
	h := writtenHunk{body: p.body(s, end), within: within}
	if !isSoundBody(h.body) {
		return top.malformed(badBody)
	}
	switch {
	case s.style == codex && after.atMark(codexEOF):
		h.endsFile, end = true, after.next()
	case s.style != codex && !after.atNextPart() && !after.atEnd():
		return after.malformed("this line starts with none of space, + and -")
	}
	s.written, s.style, p.cursor = append(s.written, h), max(s.style, unnumbered), end
	return nil
}

// blockName returns the line that a header without numbers quotes, as "@@ def f():" and "@@ ... @@ def f():" do.
func blockName(header string, style style) string {
	name := strings.TrimSpace(header[len("@@"):])
	if style == codex && name != "@@" && !strings.HasSuffix(name, " @@") && !strings.Contains(name, " @@ ") {
		return name
	}
	if _, heading, closed := strings.Cut(name, "@@"); closed {
		return strings.TrimSpace(heading)
	}
	if strings.Trim(name, "-+,.…? 0123456789") == "" {
		return ""
	}
	return name
}
