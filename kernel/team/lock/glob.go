package lock

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"ledger-mcp/kernel/paths"
)

// pattern is a folded path or glob, split at its slashes.
type pattern []string

func parse(glob string) pattern { return strings.Split(paths.Fold(glob), "/") }

// base returns the parts before the first that may have a wildcard. Stored lists are named after it.
func (p pattern) base() pattern {
	if i := slices.IndexFunc(p, func(part string) bool { return strings.ContainsAny(part, "*?[") }); i >= 0 {
		return p[:i]
	}
	return p
}

// overlaps reports whether some file could match both patterns.
func (p pattern) overlaps(q pattern) bool {
	return p.contains(q) || q.contains(p) || intersect(p, q, "**", func(a, b string) bool {
		for _, x := range readings(a) {
			if slices.ContainsFunc(readings(b), func(y []string) bool { return intersect(x, y, "*", sameCharacter) }) {
				return true
			}
		}
		return false
	})
}

// contains reports whether q lies inside p, taking p as a folder, which need not exist yet.
func (p pattern) contains(q pattern) bool {
	return len(p) <= len(q) && slices.Equal(p, q[:len(p)]) && !slices.ContainsFunc(p, isGlob)
}

// intersect reports whether two patterns can match the same sequence. Star stands for
// any run of elements, and meet reports whether two other elements can match.
func intersect(a, b []string, star string, meet func(a, b string) bool) bool {
	// After round i, row[j] says whether a[i:] and b[j:] can.
	row, below := make([]bool, len(b)+1), make([]bool, len(b)+1)
	for i := len(a); i >= 0; i-- {
		row, below = below, row
		for j := len(b); j >= 0; j-- {
			moreA, moreB := i < len(a), j < len(b)
			switch {
			case moreA && a[i] == star, moreB && b[j] == star:
				row[j] = moreA && below[j] || moreB && row[j+1]
			case moreA && moreB:
				row[j] = below[j+1] && meet(a[i], b[j])
			default:
				row[j] = !moreA && !moreB
			}
		}
	}
	return row[0]
}

// isGlob reports whether one part of a path has a wildcard. Web frameworks name
// files and folders [id] or [...slug], so brackets alone are a wildcard only
// around ranges, such as [a-z0-9], or after ! or ^.
func isGlob(part string) bool {
	return strings.ContainsAny(part, "*?") || slices.ContainsFunc(tokens(part), func(token string) bool {
		return isClass(token) && (negated(token) || onlyRanges([]rune(token[1:len(token)-1])))
	})
}

func onlyRanges(class []rune) bool {
	for span := range slices.Chunk(class, len("a-z")) {
		if len(span) != len("a-z") || span[1] != '-' {
			return false
		}
	}
	return true
}

// readings returns the ways to split one part of a path into what matches a
// character: with brackets as plain text, and in a glob also as classes.
func readings(part string) [][]string {
	plain := strings.Split(part, "")
	if strings.Contains(part, "[") && isGlob(part) {
		return [][]string{plain, tokens(part)}
	}
	return [][]string{plain}
}

// tokens splits one part of a pattern into characters and [classes].
func tokens(part string) []string {
	var all []string
	for part != "" {
		_, size := utf8.DecodeRuneInString(part)
		if end := strings.IndexByte(part, ']'); part[0] == '[' && end > 1 {
			size = end + 1
		}
		all, part = append(all, part[:size]), part[size:]
	}
	return all
}

func isClass(token string) bool { return len(token) > 2 && token[0] == '[' }

func negated(class string) bool { return class[1] == '!' || class[1] == '^' }

// sameCharacter reports whether one character could match both tokens. In doubt it
// says yes, since a false conflict is safer than a missed one.
func sameCharacter(a, b string) bool {
	if a == b || a == "?" || b == "?" {
		return true
	}
	if !isClass(a) {
		a, b = b, a
	}
	if !isClass(b) {
		return isClass(a) && inClass(a, b)
	}
	// Ranges that overlap share an end of one of them.
	return negated(a) || negated(b) || strings.ContainsFunc(a+b, func(r rune) bool { return inClass(a, string(r)) && inClass(b, string(r)) })
}

func inClass(class, character string) bool {
	if class[1] == '!' {
		class = "[^" + class[2:]
	}
	matches, err := path.Match(class, character)
	return matches || err != nil
}

// expand returns what a glob with {a,b} stands for, or nil if that is more than limit globs.
func expand(glob string, limit int) []string {
	var done []string
	for todo := []string{glob}; len(todo) > 0; todo = todo[1:] {
		if len(done)+len(todo) > limit {
			return nil
		}
		before, choices, after := firstChoice(todo[0])
		if choices == nil {
			done = append(done, todo[0])
		}
		for _, choice := range choices {
			todo = append(todo, before+choice+after)
		}
	}
	return done
}

// firstChoice cuts a glob around its first innermost pair of braces with a comma between them.
func firstChoice(glob string) (before string, choices []string, after string) {
	open := -1
	for i, r := range glob {
		switch {
		case r == '{':
			open = i
		case r == '}' && open >= 0 && strings.Contains(glob[open:i], ","):
			return glob[:open], strings.Split(glob[open+1:i], ","), glob[i+1:]
		case r == '}':
			open = -1
		}
	}
	return glob, nil, ""
}
