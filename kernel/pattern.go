package kernel

import (
	"slices"
	"strings"
)

// MatchList applies an OpenSSH pattern list: one pattern must match, and none that starts with "!".
func MatchList(patterns []string, name string) bool {
	excluded := slices.ContainsFunc(patterns, func(p string) bool { return strings.HasPrefix(p, "!") && match(p[1:], name) })
	return !excluded && slices.ContainsFunc(patterns, func(p string) bool { return !strings.HasPrefix(p, "!") && match(p, name) })
}

// match applies an OpenSSH pattern, in which "*" is any run of bytes, "/"
// included, and "?" is any one. Only the latest star is ever retried.
func match(pattern, name string) bool {
	p, n, star, resume := 0, 0, -1, 0
	for n < len(name) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			star, resume = p, n
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == name[n]):
			p++
			n++
		case star >= 0:
			resume++
			p, n = star, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// PatternFor returns a pattern that matches name and can start a line of allowed_signers.
// What a pattern cannot hold is matched by "?", which stands for one byte.
func PatternFor(name string) string {
	pattern := []byte(name)
	for i, c := range pattern {
		if c <= ' ' || strings.IndexByte(`"#,*!`, c) >= 0 {
			pattern[i] = '?'
		}
	}
	return string(pattern)
}
