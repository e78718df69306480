package secret

import (
	"slices"
	"strings"
)

func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isWord(c byte) bool   { return isAlnum(c) || c == '_' }
func isName(c byte) bool   { return isWord(c) || c == '-' }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isQuote(c byte) bool  { return c == '"' || c == '\'' || c == '`' }
func isHex(c byte) bool    { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
func isBase64(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }

// isToken reports whether c can be part of a bearer token (RFC 6750).
func isToken(c byte) bool { return isBase64(c) || c == '_' || c == '-' || c == '.' || c == '~' }

// isBare reports whether c can be part of a value that has no quotes.
func isBare(c byte) bool { return c > ' ' && !isQuote(c) }

func among(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// byteAt returns text[i], and a line end for any place outside text.
func byteAt(text string, i int) byte {
	if i < 0 || i >= len(text) {
		return '\n'
	}
	return text[i]
}

// skip returns the end of the run of at most limit bytes of a class that starts at i.
func skip(text string, i, limit int, class func(byte) bool) int {
	for end := min(len(text), i+limit); i < end && class(text[i]); {
		i++
	}
	return i
}

// skipBack returns the start of the run of at most limit bytes of a class that ends at i.
func skipBack(text string, i, limit int, class func(byte) bool) int {
	for start := max(0, i-limit); i > start && class(text[i-1]); {
		i--
	}
	return i
}

// ahead returns at most n bytes of text from i on.
func ahead(text string, i, n int) string { return text[min(i, len(text)):min(i+n, len(text))] }

func all(s string, class func(byte) bool) bool { return skip(s, 0, len(s), class) == len(s) }

func some(s string, class func(byte) bool) bool {
	return !all(s, func(c byte) bool { return !class(c) })
}

func count(s string, class func(byte) bool) (n int) {
	for i := range len(s) {
		if class(s[i]) {
			n++
		}
	}
	return n
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// hasRun reports whether s holds n bytes of a class in a row.
func hasRun(s string, n int, class func(byte) bool) bool {
	for i := 0; i+n <= len(s); i++ {
		end := skip(s, i, n, class)
		if end-i == n {
			return true
		}
		i = end
	}
	return false
}

// hasPrefixFold reports whether s begins with lower, in any ASCII letter case.
func hasPrefixFold(s, lower string) bool {
	if len(s) < len(lower) {
		return false
	}
	for i := range len(lower) {
		if c := s[i]; c != lower[i] && (!isUpper(c) || c|0x20 != lower[i]) {
			return false
		}
	}
	return true
}

// startsWord reports whether a word can begin at i. It can after an escape
// such as \n or %3D, which is how logs and URLs quote a token.
func startsWord(text string, i int) bool {
	return !isAlnum(byteAt(text, i-1)) || byteAt(text, i-2) == '\\' || byteAt(text, i-3) == '%'
}
