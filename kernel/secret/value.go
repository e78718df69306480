package secret

import (
	"strings"
	"sync"
)

// This file tells a secret from the other things that stand in its place.

func isUUID(s string) bool {
	return len(s) == 36 && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-' &&
		all(s, func(c byte) bool { return isHex(c) || c == '-' })
}

// listed reports whether a list of words, with a space around each, holds word.
func listed(list, word string) bool { return strings.Contains(list, " "+strings.ToLower(word)+" ") }

// One of these words makes a value an example.
const exampleWords = " example your placeholder dummy fake sample redacted hidden masked changeme changeit changethis replace todo insert mock "

// A value that is made of these words alone describes a secret, and is none.
const plainWords = " a an the my some any new old no not is in of to it me here goes change enter set this that other another " +
	"secret secrets password passwords passwd pass pwd passphrase token tokens key keys api apikey auth oauth access refresh " +
	"bearer credential credentials client user username name value string str text env var id private db app x basic " +
	"test testing foo bar baz abc xyz valid invalid wrong bad good empty missing expired default unknown " +
	"true false null none nil undefined required optional enabled disabled inherit include omit same origin boolean number " +
	"read write github gh git pat personal " +
	// What services and their images set by default is known to all.
	"postgres postgresql mysql mariadb mongo mongodb redis rabbitmq minio minioadmin elastic root admin guest "

// isExample reports whether s is marked as an example, or blanked out.
func isExample(s string) bool {
	if containsAny(strings.ToLower(s), "xxxxxx", "000000000000", "example", "placeholder", "redacted", "changeme", "replaceme", "yourpass", "yoursecret") {
		return true
	}
	// Only a whole word counts, or a long random token would hold one by chance.
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return r > 127 || !isLetter(byte(r)) }) {
		if len(word) >= 4 && isPlainWord(word) && listed(exampleWords, word) {
			return true
		}
	}
	return false
}

// isPlaceholder reports whether s stands for a secret that is kept elsewhere.
func isPlaceholder(s string) bool {
	if containsAny(s, "***", "...", "…", "•••") || strings.Trim(s, s[:1]) == "" || isHash(s) || isValidation(s) || isExample(s) {
		return true
	}
	first, last := s[0], s[len(s)-1]
	variable := first == '$' && all(s[1:], func(c byte) bool { return isWord(c) || among(c, ":./") })
	template := containsAny(s, "${", "{$", "$(", "{{", "#{", "%(", "<%")
	if isGenerated(s) { // It may hold any mark by chance, but hardly a pair of them around a name.
		oneCase := !some(s, isLower) || !some(s, isUpper)
		return (variable || template) && oneCase || template && hasBracedName(s) ||
			listed(" <> {} $} $) ", string([]byte{first, last}))
	}
	if variable || template || containsAny(s, "%s", "%v", "%q") || among(first, "<{[(") || first == last && among(first, "%@_") {
		return true
	}
	if open := strings.IndexAny(s, "<{"); open >= 0 && among(last, ">}") && isWordy(s[open:]) {
		return true
	}
	// The name of an environment variable.
	if strings.Contains(s, "_") && !some(s, isLower) && all(s, isWord) && isWordy(s) {
		return true
	}
	for p := range pieces(s) {
		if !isPlainWord(p) {
			return false
		}
	}
	return true
}

// hasBracedName reports whether s holds a name in braces, as "user${id}" does.
func hasBracedName(s string) bool {
	_, inside, _ := strings.Cut(s, "{")
	name, _, closed := strings.Cut(inside, "}")
	return closed && all(strings.TrimLeft(name, "{$"), func(c byte) bool { return isWord(c) || c == '.' })
}

// isValidation reports whether s is a form's rules for a field, such as required|min:8.
func isValidation(s string) bool {
	rule, _, more := strings.Cut(s, "|")
	return more && listed(" required nullable sometimes string filled ", rule)
}

// isHash reports whether s is a password's hash, in the forms of crypt and of Django.
func isHash(s string) bool {
	method, rest, _ := strings.Cut(strings.TrimPrefix(s, "$"), "$")
	return strings.Contains(rest, "$") && listed(" 2a 2b 2y 5 6 apr1 argon2 argon2i argon2id pbkdf2_sha256 scrypt ", method)
}

// plainWordSet has the plain words and those of examples, for looking up each piece of each value.
var plainWordSet = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(plainWords + exampleWords) {
		set[word] = true
	}
	return set
})

func isPlainWord(word string) bool {
	word = strings.ToLower(word)
	return plainWordSet()[word] || plainWordSet()[strings.TrimPrefix(word, "my")] || plainWordSet()[strings.TrimPrefix(word, "your")]
}

// isStandIn reports whether s is a token as tests and manuals make them up: a
// few plain words and some counting, such as token123. No service issues one.
func isStandIn(s string) bool {
	const counting = "01234567890"
	for p := range pieces(s) {
		if !isPlainWord(p) && !strings.Contains(counting, p) && !listed(" ghp gho ghs ghu sk def ", p) {
			return false
		}
	}
	return true
}

// isLocation reports whether s is a path or URL, which says where a secret is kept.
func isLocation(s string) bool {
	for _, prefix := range []string{"./", "../", "~/", "arn:", "env:", "file:", "vault:", "ENC["} {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return strings.Contains(s, "://") || s[0] == '/' && !isRandom(s) && (!isGenerated(s) || all(s, isToken) && !some(s, isUpper))
}

// isVersion reports whether s is a version or a range of them, as a lock file gives a package named password.
func isVersion(s string) bool {
	release, _, _ := strings.Cut(strings.TrimLeft(s, "^~>=v"), "-")
	return strings.Count(release, ".") == 2 && all(release, func(c byte) bool { return isDigit(c) || c == '.' })
}

// isCall reports whether s starts with a call or an index, such as os.getenv(.
func isCall(s string) bool {
	s = strings.TrimLeft(s, "&*!$@")
	end := skip(s, 0, len(s), func(c byte) bool { return isWord(c) || among(c, ".:?") })
	return end < len(s) && among(s[end], "([{<") && (!isRandom(s[:end]) || s[end] == '(' && strings.Contains(s[:end], "."))
}

// isSelector reports whether s is names joined by dots, such as cfg.DB.Pwd.
func isSelector(s string) bool {
	return strings.Contains(s, ".") && all(s, func(c byte) bool { return isLetter(c) || c == '_' || c == '.' })
}

// isExpression reports whether a value without quotes is code.
func isExpression(s string) bool {
	if isCall(s) || among(s[0], "&*!") && all(s[1:], isName) {
		return true
	}
	s = strings.TrimRight(s, ")]}:!?")
	selector := all(s, func(c byte) bool { return isWord(c) || among(c, ".?&*:->") }) && strings.ContainsAny(s, ".:>")
	return selector && !isDigit(s[0]) && (!isRandom(s) || len(s) < 40)
}
