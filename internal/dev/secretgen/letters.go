package main

import (
	"fmt"
	"math"
	"strings"
)

// letterCosts returns the source of a table of how unlikely each letter is after
// another in words, in half bits. Index 0 is the edge of a word, and 1 to 26 are a to z.
func letterCosts(words []string) string {
	const symbols, unseen = 27, 0.3 // a pair that never occurs counts as a part of one
	var pairs [symbols][symbols]float64
	for word := range strings.FieldsFuncSeq(strings.Join(words, " "), func(r rune) bool { return r < 'a' || r > 'z' }) {
		before := byte(0)
		for _, c := range []byte(word + " ") {
			pairs[before][c&31]++
			before = c & 31
		}
	}
	var out strings.Builder
	out.WriteString("// letterCosts[a][b] is how unlikely b is after a in a word, in half bits. 0 is a word's edge, and 1 to 26 are its letters.\n")
	out.WriteString("var letterCosts = [27][27]uint8{\n")
	for _, row := range pairs {
		total := symbols * unseen
		for _, n := range row {
			total += n
		}
		out.WriteString("{")
		for _, n := range row {
			fmt.Fprintf(&out, "%.0f,", -2*math.Log2((n+unseen)/total))
		}
		out.WriteString("},\n")
	}
	return out.String() + "}\n"
}
