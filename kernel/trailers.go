package kernel

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/kernel/fault"
)

// Trailers are what a reviewer approves along with a proposal's diff. They are
// stored as git-style lines in the last paragraph of the rationale, so the
// digest covers them and a reader that knows nothing of them sees plain text.
type Trailers struct {
	Base      string  // the whole id of the commit that the diff was made against
	Revises   string  // the digest of the proposal that this one replaces
	DependsOn Digests // the proposals that must land first
}

// Digests is a list of digests with a space between them. It is a string so
// that a [Header] can be compared with ==.
type Digests string

// List returns the digests in order.
func (d Digests) List() []string { return strings.Fields(string(d)) }

const (
	keyBase      = "Base"
	keyRevises   = "Revises"
	keyDependsOn = "Depends-On"

	// blankLine ends a paragraph.
	blankLine = "\n\n"
)

// Prose returns a proposal's rationale as its author wrote it, without the [Trailers].
func (e *Entry) Prose() string {
	prose, _ := SplitRationale(e.Rationale)
	return prose
}

// SplitRationale separates a sealed rationale into the author's text and the
// trailers. It cannot fail: a line that is not a valid trailer stays in the text.
func SplitRationale(rationale string) (prose string, trailers Trailers) {
	if prose, ok := strings.CutSuffix(rationale, blankLine); ok && resemblesTrailers(prose) {
		return prose, Trailers{}
	}
	return cutTrailers(rationale)
}

// joinRationale is the inverse of [SplitRationale]. The trailers get a
// paragraph of their own, so that nothing in prose is read as one. If there are
// none, that paragraph is left out, or left empty where prose resembles it.
func joinRationale(prose, base, revises string, dependsOn []string) (string, error) {
	const wholeDigest = "Give the proposal's whole digest, as ledger_show does, and not its id."
	var lines []string
	if base != "" {
		if !IsCommit(base) {
			return "", fault.Invalid("Give the whole id, as `git rev-parse` prints it.", "base: a commit id is 40 or 64 lower-case hex digits")
		}
		lines = append(lines, keyBase+": "+base)
	}
	if revises != "" {
		if !IsDigest(revises) {
			return "", fault.Invalid(wholeDigest, "revises: a digest is sha256: and 64 lower-case hex digits")
		}
		lines = append(lines, keyRevises+": "+revises)
	}
	for _, digest := range unique(dependsOn) {
		if !IsDigest(digest) {
			return "", fault.Invalid(wholeDigest, "depends_on: a digest is sha256: and 64 lower-case hex digits")
		}
		lines = append(lines, keyDependsOn+": "+digest)
	}
	if prose != "" && (len(lines) > 0 || resemblesTrailers(prose)) {
		prose += blankLine
	}
	return prose + strings.Join(lines, "\n"), nil
}

// resemblesTrailers reports whether the last text in prose would be read as trailers.
func resemblesTrailers(prose string) bool {
	_, trailers := cutTrailers(strings.TrimRight(prose, "\r\n"))
	return trailers != Trailers{}
}

// cutTrailers takes our trailers out of the last paragraph of text, provided
// that every line there has the form "Key: value".
func cutTrailers(text string) (rest string, t Trailers) {
	before, paragraph := lastParagraph(text)
	var bases, revised, dependsOn []string
	for line := range strings.Lines(paragraph) {
		key, value, ok := cutKey(line)
		switch {
		case !ok:
			return text, Trailers{}
		case key == keyBase && IsCommit(value):
			bases = append(bases, value)
		case key == keyRevises && IsDigest(value):
			revised = append(revised, value)
		case key == keyDependsOn && IsDigest(value):
			dependsOn = append(dependsOn, value)
		}
	}
	t = Trailers{Base: agreed(bases), Revises: agreed(revised), DependsOn: Digests(strings.Join(unique(dependsOn), " "))}
	if t == (Trailers{}) {
		return text, t
	}
	var others strings.Builder
	for line := range strings.Lines(paragraph) {
		if !t.includes(line) {
			others.WriteString(line)
		}
	}
	if others.Len() == 0 {
		return before, t
	}
	return text[:len(text)-len(paragraph)] + strings.TrimRight(others.String(), "\r\n"), t
}

// includes reports whether t took its value from a line of the paragraph that it was read from.
func (t Trailers) includes(line string) bool {
	key, value, _ := cutKey(line)
	return value != "" && (key == keyBase && value == t.Base || key == keyRevises && value == t.Revises || key == keyDependsOn && IsDigest(value))
}

// lastParagraph splits text around its last empty line, which may end in LF or CRLF.
func lastParagraph(text string) (before, paragraph string) {
	for end := len(text); ; {
		end = strings.LastIndexByte(text[:end], '\n')
		switch {
		case end < 0:
			return "", text
		case strings.HasSuffix(text[:end], "\n"):
			return text[:end-1], text[end+1:]
		case strings.HasSuffix(text[:end], "\n\r"):
			return strings.TrimSuffix(text[:end-2], "\r"), text[end+1:]
		}
	}
}

// cutKey reads a line of the form "Key: value". As in git, a key is made of letters, digits and hyphens.
func cutKey(line string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(line, ":")
	foreign := func(r rune) bool {
		return r != '-' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
	}
	return key, strings.Trim(value, " \t\r\n"), ok && key != "" && !strings.ContainsFunc(key, foreign)
}

// agreed returns the value that all of values share. Lines that contradict each other give none.
func agreed(values []string) string {
	if values = slices.Compact(values); len(values) != 1 {
		return ""
	}
	return values[0]
}

// unique returns the first of each item, in order.
func unique(items []string) []string {
	var kept []string
	seen := map[string]bool{}
	for _, item := range items {
		if !seen[item] {
			kept, seen[item] = append(kept, item), true
		}
	}
	return kept
}

// trailersIn reads the trailers of a rationale that is still JSON. A listing
// does this for every proposal, so it decodes only the last paragraph, and only
// if a trailer could be there. The result keeps none of the text.
func trailersIn(rationale jsontext.Value) Trailers {
	if rationale.Kind() != '"' || bytes.IndexByte(rationale, ':') < 0 && isCanonical(rationale) { // \u could spell the colon
		return Trailers{}
	}
	quoted := append(append(make([]byte, 0, 256), '"'), fromLastBlankLine(rationale[1:])...)
	_, t := cutTrailers(string(unquote(quoted)))
	return Trailers{strings.Clone(t.Base), strings.Clone(t.Revises), Digests(strings.Clone(string(t.DependsOn)))}
}

// fromLastBlankLine returns an end of a JSON string's content that holds its
// whole last paragraph. It may return more, as it does for CRLF.
func fromLastBlankLine(escaped []byte) []byte {
	for i := len(escaped) - len(`\n\n`); i > 0; i-- {
		// After another backslash, this one might not start an escape.
		if escaped[i] == '\\' && string(escaped[i:i+4]) == `\n\n` && escaped[i-1] != '\\' {
			return escaped[i:]
		}
	}
	return escaped
}
