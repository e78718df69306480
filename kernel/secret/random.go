package secret

import (
	"iter"
	"math"
)

// This file tells what a machine drew at random from what a person wrote.

const (
	minRandom    = 16 // the least length of a random key
	minGenerated = 10 // and of a random password
)

// pieces splits s into words and numbers, at punctuation and at the humps of camelCase.
func pieces(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 0; i < len(s); {
			end := skip(s, i, len(s), isDigit)
			if end == i {
				end = skip(s, i, len(s), isUpper)
				if end-i <= 1 {
					end = skip(s, end, len(s), isLower)
				} else if isLower(byteAt(s, end)) {
					end-- // the last capital of APIKey starts the next word
				}
			}
			if end > i && !yield(s[i:end]) {
				return
			}
			i = max(end, i+1)
		}
	}
}

// entropy returns the Shannon entropy of s, in bits a byte.
func entropy(s string) float64 {
	var counts [256]int32
	for i := range len(s) {
		counts[s[i]]++
	}
	bits := 0.0
	for _, n := range counts {
		if n > 0 {
			p := float64(n) / float64(len(s))
			bits -= p * math.Log2(p)
		}
	}
	return bits
}

// wordiness returns how many bits shorter s is to spell as words, numbers and
// punctuation than as random draws from its alphabet. Names in code and chosen passwords
// score about 1 a byte, and random text about -2. Of random texts, at most one in 2^n scores n.
func wordiness(s string) float64 {
	const perPiece, perDigit, perSeparator, perSymbol, perPlainWord = 1.5, 5, 3.5, 10, 9
	bits := 0.0
	for p := range pieces(s) {
		if isDigit(p[0]) {
			bits += perPiece + perDigit*float64(len(p))
			continue
		}
		if len(p) >= 4 && isPlainWord(p) {
			bits += perPlainWord
			continue
		}
		halves, before := 0, byte(0)
		for i := range len(p) {
			halves += int(letterCosts[before][p[i]&31])
			before = p[i] & 31
		}
		bits += perPiece + float64(halves+int(letterCosts[before][0]))/2
	}
	for i := range len(s) {
		if isSeparator(s[i]) {
			bits += perSeparator
		} else if !isAlnum(s[i]) {
			bits += perSymbol
		}
	}
	return float64(len(s))*math.Log2(alphabetSize(s)) - bits
}

func isSeparator(c byte) bool { return c == '_' || c == '-' || c == '.' || c == '/' || c == ' ' }

// alphabetSize guesses from how many characters s was drawn.
func alphabetSize(s string) float64 {
	if all(s, isHex) && some(s, isLetter) {
		return 16
	}
	size := 1.0
	for _, class := range []struct {
		has  func(byte) bool
		size float64
	}{{isLower, 26}, {isUpper, 26}, {isDigit, 10}, {isSeparator, 2}, {func(c byte) bool { return !isAlnum(c) && !isSeparator(c) }, 8}} {
		if some(s, class.has) {
			size += class.size
		}
	}
	return size
}

// isWordy reports whether s reads as words, as identifiers do, short ones included.
func isWordy(s string) bool { return wordiness(s) > -4 }

func isMixed(s string) bool { return some(s, isLetter) && some(s, isDigit) }

func isVisible(c byte) bool { return ' ' < c && c < 127 }

// isRandom reports whether s looks like a key that a machine made, perhaps with words for a prefix.
func isRandom(s string) bool {
	varied := isMixed(s) || some(s, isLower) && some(s, isUpper)
	return len(s) >= minRandom && varied && hasRun(s, 8, isAlnum) && entropy(s) >= 2.7 && isGenerated(s)
}

// isGenerated reports whether s looks like a password that a machine made, or holds a long stretch that does.
func isGenerated(s string) bool {
	if len(s) < minGenerated || !all(s, isVisible) || !some(s, isLetter) {
		return false
	}
	for i := 0; i < len(s); i++ {
		start := i
		if i = skip(s, i, len(s), isAlnum); i-start >= minRandom && i-start < len(s) && isGenerated(s[start:i]) {
			return true
		}
	}
	return !isWordy(s) && !isCounting(s)
}

// isCounting reports whether much of s is runs such as 123, abc and aaa, as people type them.
func isCounting(s string) bool {
	inRuns := 0
	for i := 2; i < len(s); i++ {
		if step := s[i] - s[i-1]; step <= 1 && step == s[i-1]-s[i-2] {
			inRuns++
		}
	}
	return 10*inRuns >= 3*len(s)
}
