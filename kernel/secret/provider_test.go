package secret

import (
	"flag"
	"math/rand/v2"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"
)

var long = flag.Bool("long", false, "try 10,000 values for each rule")

// generate returns printable ASCII text that re matches.
func generate(r *rand.Rand, re *syntax.Regexp) string {
	var out strings.Builder
	times := 1
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 && r.IntN(2) == 0 {
			return strings.ToLower(string(re.Rune))
		}
		return string(re.Rune)
	case syntax.OpAnyCharNotNL:
		return "."
	case syntax.OpCharClass:
		for {
			c := rune(' ' + r.IntN(95))
			for pair := range slices.Chunk(re.Rune, 2) {
				if pair[0] <= c && c <= pair[1] {
					return string(c)
				}
			}
		}
	case syntax.OpAlternate:
		return generate(r, re.Sub[r.IntN(len(re.Sub))])
	case syntax.OpQuest, syntax.OpStar:
		times = r.IntN(2)
	case syntax.OpPlus:
		times = 12
	case syntax.OpRepeat:
		times = re.Min + r.IntN(max(re.Max-re.Min, 0)+1)
	}
	for range times {
		for _, sub := range re.Sub {
			out.WriteString(generate(r, sub))
		}
	}
	return out.String()
}

// The leads and lengths in the table must not keep a pattern from its own matches.
func TestEveryProviderFindsItsTokens(t *testing.T) {
	tries := 100
	if *long {
		tries = 10_000
	}
	for _, p := range slices.Concat(ownProviders, gitleaksProviders) {
		re, err := syntax.Parse(p.pattern, syntax.Perl)
		if err != nil {
			t.Fatalf("%s: %v", p.id, err)
		}
		r, found := rand.New(rand.NewPCG(3, 4)), 0
		for range tries {
			text := "note\n" + generate(r, re) + "\nend"
			if p.id == "facebook-access-token" {
				text = "facebook " + text
			}
			if Scan(Field{Text: text}) != nil {
				found++
			}
		}
		if 1000*found < 999*tries {
			t.Errorf("%s: found %d of %d", p.id, found, tries)
		}
	}
}
