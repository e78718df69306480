package secret

import "strings"

// This file holds the rules that know a secret by the syntax around it.

const (
	keyLine    = 40       // base64 bytes in a row that show a key's body
	keyHeaders = 400      // room for the PEM or OpenPGP headers before the body
	maxKey     = 32 << 10 // longer than any armoured key

	minURLToken = 36 // longer than the public key in a Sentry address
)

// privateKeyAt finds the body of an armoured private key. Either of its
// armour lines will do, since a diff or a cut-off paste may show only one.
func privateKeyAt(text string, i int) span {
	label, _, closed := strings.Cut(ahead(text, i+5, 80), "-----")
	if !closed || !strings.Contains(label, "PRIVATE KEY") {
		return span{}
	}
	if strings.HasPrefix(label, "END") {
		start := bodyStart(text, i)
		if !hasKeyLine(text[max(start, i-keyHeaders):i]) {
			return span{}
		}
		return span{start, i}
	}
	start := i + 5 + len(label) + 5
	if opening, _, _ := strings.Cut(ahead(text, start, keyHeaders), "-----"); !hasKeyLine(opening) {
		return span{}
	}
	body := ahead(text, start, maxKey)
	if end := strings.Index(body, "-----"); end >= 0 {
		return span{start, start + end}
	}
	end := 0
	for line := range strings.Lines(body) {
		if end > keyHeaders && !hasKeyLine(line) {
			return span{start, start + end + len(strings.TrimRight(line, "\r\n"))}
		}
		end += len(line)
	}
	return span{start, start + end}
}

func hasKeyLine(s string) bool {
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return r > 127 || !isBase64(byte(r)) }) {
		if len(run) >= keyLine && !isExample(run) && !isWordy(run) && some(run, isUpper) {
			return true
		}
	}
	return false
}

// bodyStart returns where the lines of base64 that end at the armour line at i begin.
func bodyStart(text string, i int) int {
	start := i
	for n := 0; start > 0 && i-start < maxKey; n++ {
		from := skipBack(text, start-1, keyHeaders, func(c byte) bool { return c != '\n' })
		line := text[from:start]
		// The armour's own line, and the body's last, may be short.
		if strings.Contains(line, "-----") || n > 1 && !hasKeyLine(line) {
			break
		}
		start = from
	}
	return start
}

// urlPasswordAt finds the password in scheme://user:password@host, or a token in the place of both.
func urlPasswordAt(text string, i int) span {
	start := i + len("://")
	authority := text[start:skip(text, start, 512, func(c byte) bool { return isBare(c) && !among(c, `/\,`) })]
	at := strings.LastIndexByte(authority, '@')
	if at < 0 {
		return unescapedPasswordAt(text, start)
	}
	user, password, ok := strings.Cut(authority[:at], ":")
	if !ok && len(user) >= minURLToken && all(user, isAlnum) && isRandom(user) && !isExample(user) {
		return span{start, start + at}
	}
	if !ok || strings.ContainsAny(user, "?#[") || password == user || !isPassword(password) {
		return span{}
	}
	// host:8080?to=a@b.org has a port, and no password.
	if port := skip(password, 0, 5, isDigit); port > 0 && among(byteAt(password, port), "?#") {
		return span{}
	}
	return span{start + len(user) + 1, start + at}
}

// unescapedPasswordAt finds a random password in the user:password@host at i that holds a slash or a comma.
func unescapedPasswordAt(text string, i int) span {
	colon := skip(text, i, maxName, isName)
	if byteAt(text, colon) != ':' {
		return span{}
	}
	start, end := colon+1, skip(text, colon+1, 33, isBare)
	v := text[start : start+max(0, strings.LastIndexByte(text[start:end], '@'))]
	if port := skip(v, 0, 5, isDigit); port > 1 && among(byteAt(v, port), "/,") || !isGenerated(v) || isPlaceholder(v) || strings.HasSuffix(v, "/") {
		return span{}
	}
	return span{start, start + len(v)}
}

// dsnPasswordAt finds the password in user:password@tcp(host), as Go's MySQL driver takes it.
func dsnPasswordAt(text string, i int) span {
	start := skipBack(text, i, maxJudged, isBare)
	if _, password, _ := strings.Cut(text[start:i], ":"); isPassword(password) {
		return span{i - len(password), i}
	}
	return span{}
}

// isPassword judges what stands in a place that only a password can take.
func isPassword(v string) bool { return len(v) >= 3 && !isPlaceholder(v) }

// authorizationAt finds the credentials of an Authorization header, and a
// token after the word Bearer anywhere.
func authorizationAt(text string, i int) span {
	header := hasPrefixFold(text[i:], "authorization")
	if header {
		i = skip(text, i+len("authorization"), 12, func(c byte) bool { return isBlank(c) || isQuote(c) || among(c, `:=,\[]>`) })
	}
	end := skip(text, i, 8, isLetter)
	switch strings.ToLower(text[i:end]) {
	case "bearer", "basic", "token", "apikey":
	default:
		return span{}
	}
	start := skip(text, end, 4, isBlank)
	v := strings.TrimRight(text[start:skip(text, start, maxToken, isToken)], ".")
	if start == end || len(v) < minToken || isPlaceholder(v) || isStandIn(v) {
		return span{}
	}
	if isRandom(v) || (header || len(v) >= minRandom) && isMixed(v) && !isWordy(v) || header && strings.HasSuffix(v, "=") {
		return span{start, start + len(v)}
	}
	return span{}
}
