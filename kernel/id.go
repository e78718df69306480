package kernel

import (
	"crypto/sha256"
	"strings"
)

const (
	digestPrefix = "sha256:"
	idPrefix     = "ldg-"
	idDigits     = 16
)

// IDOf returns the id of the entry with the given digest, or "" if that is no digest.
func IDOf(digest string) string {
	if !IsDigest(digest) {
		return ""
	}
	return idPrefix + digest[len(digestPrefix):][:idDigits]
}

// IsID reports whether s has the form of an entry's id.
func IsID(s string) bool { return isHex(s, idPrefix, idDigits) }

// IsDigest reports whether s has the form of an entry's digest.
func IsDigest(s string) bool { return isHex(s, digestPrefix, 2*sha256.Size) }

// IsCommit reports whether s is a whole commit id, of SHA-1 or SHA-256.
func IsCommit(s string) bool { return isHex(s, "", 40) || isHex(s, "", 64) }

// IDPrefix reads an id or the start of one, of at least four digits, with or
// without "ldg-". It returns that with "ldg-", and whether s has such a form.
func IDPrefix(s string) (prefix string, ok bool) {
	const leastDigits = 4
	digits := strings.TrimPrefix(s, idPrefix)
	if len(digits) < leastDigits || len(digits) > idDigits || !isHex(digits, "", len(digits)) {
		return "", false
	}
	return idPrefix + digits, true
}

func isHex(s, prefix string, digits int) bool {
	rest, ok := strings.CutPrefix(s, prefix)
	return ok && len(rest) == digits && strings.Trim(rest, "0123456789abcdef") == ""
}
