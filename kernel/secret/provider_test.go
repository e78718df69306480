package secret

import (
	"math/rand/v2"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"
)

// sample returns printable ASCII text that re matches.
func sample(r *rand.Rand, re *syntax.Regexp) string {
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
		return sample(r, re.Sub[r.IntN(len(re.Sub))])
	case syntax.OpQuest, syntax.OpStar:
		times = r.IntN(2)
	case syntax.OpPlus:
		times = 12
	case syntax.OpRepeat:
		times = re.Min + r.IntN(max(re.Max-re.Min, 0)+1)
	}
	for range times {
		for _, sub := range re.Sub {
			out.WriteString(sample(r, sub))
		}
	}
	return out.String()
}

// The leads and lengths in the table must not keep a pattern from its own matches.
func TestEveryProviderFindsItsTokens(t *testing.T) {
	const tries = 100
	for _, p := range slices.Concat(ownProviders, gitleaksProviders) {
		re, err := syntax.Parse(p.pattern, syntax.Perl)
		if err != nil {
			t.Fatalf("%s: %v", p.id, err)
		}
		r, found := rand.New(rand.NewPCG(3, 4)), 0
		for range tries {
			text := "note\n" + sample(r, re) + "\nend"
			if p.id == "facebook-access-token" {
				text = "facebook " + text
			}
			if Scan(Field{Text: text}) != nil {
				found++
			}
		}
		// Upstream's entropy floor turns away some short random values.
		if least := map[bool]int{true: tries * 97 / 100, false: tries / 2}[p.shortest >= 32 && p.entropy <= 3]; found < least {
			t.Errorf("%s: found %d of %d", p.id, found, tries)
		}
	}
}
