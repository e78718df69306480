package search

import (
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"ledger-mcp/kernel/chain"
)

// Doc is something that can be found.
type Doc struct {
	// ID may end in "#" and a tag, for a second document about one thing. A hit has the ID without it.
	Kind, ID    string
	From        string
	Title, Text string
	// Unquoted is text by which it is found, and which no hit shows.
	Unquoted string
	Files    []string
	// Source and At are the sequence number and time of the event whose body
	// holds the text. Erasing that body removes the document.
	Source int64
	At     chain.Time
	// Erasable must be set if the body of this document, or of one that it replaces, can be erased.
	Erasable bool
	// Readers may find it; with none, everyone in its scope may.
	Readers []string
}

// The first letter of a term says where its word stands.
const (
	anywhere = "w"
	inTitle  = "t"
	tagged   = "f"
)

// Terms returns, sorted, all that d is found by: its words, its kind, sender
// and files, and the given tags. A term holds only letters and digits.
func (d Doc) Terms(tags []string) []string {
	terms := append(slices.Clone(tags), Tag("kind", d.Kind))
	terms = append(terms, Tag("from", d.From))
	for part := range strings.SplitSeq(d.From, "/") {
		terms = append(terms, Tag("from", part))
	}
	for _, file := range d.Files {
		for name := path.Clean(file); name != path.Dir(name); name = path.Dir(name) {
			terms = append(terms, Tag("file", name))
		}
	}
	terms = append(terms, prefixed(inTitle, d.Title)...)
	terms = append(terms, prefixed(anywhere, strings.Join(append([]string{d.Title, d.Text, d.Unquoted}, d.Files...), " "))...)
	slices.Sort(terms)
	return slices.Compact(terms)
}

// Tag returns the term that stands for a fact about a document.
func Tag(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return tagged + hex.EncodeToString(sum[:12])
}

// prefixed returns the distinct words of text as terms with the given first letter.
func prefixed(prefix, text string) []string {
	var terms []string
	for _, word := range Words(text) {
		terms = append(terms, prefix+word)
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// Words yields text's words, folded, each with its offset. A word is a run of
// letters and digits, or one character of a script written without spaces.
func Words(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start := -1
		for i, r := range text + " " {
			alone := r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
			inWord := unicode.IsLetter(r) || unicode.IsDigit(r) || start >= 0 && r >= utf8.RuneSelf && unicode.IsMark(r)
			if start >= 0 && (alone || !inWord) {
				if !yield(start, fold(text[start:i])) {
					return
				}
				start = -1
			}
			if alone && !yield(i, string(r)) {
				return
			}
			if start < 0 && inWord && !alone {
				start = i
			}
		}
	}
}

// fold drops what should not keep a word from matching: case, accents, and an English plural.
func fold(word string) string {
	const maxWord = 64
	word = strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(word))
	switch {
	case len(word) > maxWord:
		return strings.ToValidUTF8(word[:maxWord], "")
	case len(word) > 4 && strings.HasSuffix(word, "ies"):
		return word[:len(word)-3] + "y"
	case len(word) > 3 && !strings.HasSuffix(word, "ss"):
		return strings.TrimSuffix(word, "s")
	}
	return word
}
