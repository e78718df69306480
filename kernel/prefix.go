package kernel

import "strings"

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
