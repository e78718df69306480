package secret

import (
	"path"
	"slices"
	"strings"
)

// This file holds what a file's name says about the values in it.

// A source is a text, with what is known of the file that it is from.
type source struct {
	text string
	name string // the file's last name, in lower case
	kind kind
	// program is set for a language in which a word without quotes is a name, and no string.
	program bool
}

type kind int

const (
	plain       kind = iota
	sample           // a test or an example, whose passwords are made up
	translation      // where "password" is followed by that word in another language
)

const (
	programs = " go py js jsx mjs cjs ts tsx vue svelte rb php java kt kts scala cs swift m rs c h cc cpp hpp dart ex exs lua "

	sampleFolders = " test tests testing spec specs e2e cypress playwright fixtures testdata mocks factories examples samples "
	sampleWords   = " test tests spec fixture fixtures mock conftest stories example sample "
	sampleEndings = " example sample template dist "

	translationFolders = " locale locales lang langs language languages i18n l10n intl translation translations localization "
	translationEndings = " po pot xlf xliff arb strings xcstrings ftl resx "
	languages          = " ar bg ca cs da de el en es et eu fa fi fr gl he hi hr hu it ja ko lt lv nb nl pl pt ro ru sk sl sr sv th tr uk vi zh "
)

func sourceOf(f Field) *source {
	s := &source{text: f.Text}
	if f.File == "" {
		return s
	}
	s.name = strings.ToLower(path.Base(f.File))
	ending := strings.TrimPrefix(path.Ext(s.name), ".")
	s.program = listed(programs, ending)
	folders := strings.Split(strings.ReplaceAll(path.Dir(f.File), "__", ""), "/")
	switch {
	case listed(sampleEndings, ending):
		s.kind = sample
	case ending == "env", s.isNetrc(), s.isPgpass():
		// These hold real values wherever they lie.
	case anyListed(translationFolders, folders), listed(translationEndings, ending), s.name == "strings.xml", s.isNamedForLanguage():
		s.kind = translation
	case anyListed(sampleFolders, folders), anyListed(sampleWords, slices.Collect(pieces(path.Base(f.File)))):
		s.kind = sample
	}
	return s
}

func anyListed(list string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return listed(list, word) })
}

// isNamedForLanguage reports whether the file is called de.json, pt-BR.yml, messages_fr.properties or the like.
func (s *source) isNamedForLanguage() bool {
	stem := strings.TrimLeft(strings.TrimPrefix(strings.TrimSuffix(s.name, path.Ext(s.name)), "messages"), "._")
	return (len(stem) == 2 || len(stem) == 5 && among(stem[2], "-_")) && listed(languages, stem[:2])
}

func (s *source) isNetrc() bool  { return strings.HasSuffix(s.name, "netrc") || s.name == ".authinfo" }
func (s *source) isPgpass() bool { return strings.Contains(s.name, "pgpass") && !s.program }

// mayBeReal reports whether a value that no provider's rule knows could be a real secret in this kind of file.
func (s *source) mayBeReal(value string) bool {
	switch s.kind {
	case sample:
		return isGenerated(value) && !containsAny(strings.ToLower(value), "pass", "p@ss", "pa$$", "p4ss", "s3cr", "secr3t")
	case translation: // Words of other languages look random too, but have no digits, and few capitals.
		return isGenerated(value) && (some(value, isDigit) || count(value, isUpper) > 2)
	}
	return true
}

// wholeLines returns the secrets that only the file's name gives away: the passwords of
// a .pgpass, and a random line in a file such as master.key or db_password.txt.
func (s *source) wholeLines(diff bool) []match {
	rule, at := "pgpass-password", pgpassPasswordAt
	if !s.isPgpass() {
		if roleOf(strings.TrimSuffix(s.name, ".txt")) < token {
			return nil
		}
		rule, at = "secret-file", loneValueAt
	}
	var matches []match
	i := 0
	for line := range strings.Lines(s.text) {
		start := i
		if i += len(line); diff {
			if !among(line[0], " +-") || strings.HasPrefix(line, "+++ ") || strings.HasPrefix(line, "--- ") {
				continue
			}
			start++
		}
		if v := at(s.text, start); v != (span{}) && s.mayBeReal(s.text[v.start:v.end]) {
			matches = append(matches, match{v, rule, true})
		}
	}
	return matches
}

// loneValueAt finds a random value that is all of the line that starts at i.
func loneValueAt(text string, i int) span {
	end := skip(text, i, maxValue, isVisible)
	if v := text[i:end]; isGenerated(v) && !isPlaceholder(v) && endsLine(text, end) {
		return span{i, end}
	}
	return span{}
}
