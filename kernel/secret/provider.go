package secret

import (
	"regexp"
	"strings"
	"sync"
)

// A shape says how a provider's leads relate to its token.
type shape int

const (
	prefixed shape = iota // the token starts with a lead
	named                 // a lead is part of the name that the token is given
	marked                // a lead lies in or near the token
)

// markReach is how far a marked token may lie from its lead.
const markReach = 512

// A provider describes one service's token.
type provider struct {
	id       string
	shape    shape
	leads    string
	shortest int // the least length of a token
	longest  int // the greatest length of a match
	pattern  string
}

func (p *provider) rule() rule {
	m := &matcher{provider: p}
	return rule{id: p.id, leads: p.leads, at: func(s *source, i int) span { return m.at(s.text, i) }}
}

// A matcher compiles its provider's pattern on first need.
type matcher struct {
	*provider
	once sync.Once
	re   *regexp.Regexp
}

func (m *matcher) regexp() *regexp.Regexp {
	m.once.Do(func() {
		if m.shape == marked {
			m.re = regexp.MustCompile(m.pattern)
		} else {
			m.re = regexp.MustCompile(`^(?:` + m.pattern + `)`)
		}
	})
	return m.re
}

func (m *matcher) at(text string, i int) span {
	from, window := m.window(text, i)
	if window == "" {
		return span{}
	}
	groups := m.regexp().FindStringSubmatchIndex(window)
	if groups == nil {
		return span{}
	}
	s := m.token(groups)
	s.start, s.end = from+s.start, from+s.end
	// Many patterns stop at a token's least length; the rest of the token must be hidden too.
	s.end = skip(text, s.end, maxValue, isName)
	if !m.credible(text, s) {
		return span{}
	}
	return s
}

// window returns the stretch of text to match for the lead at i, and where it
// starts. The stretch is empty when no token of this provider fits in it.
func (p *provider) window(text string, i int) (int, string) {
	if p.shape == prefixed {
		if !startsWord(text, i) && !p.distinctive() || skip(text, i, p.shortest, inToken)-i < p.shortest {
			return 0, ""
		}
		return i, ahead(text, i, p.longest+1)
	}
	window := ahead(text, i, p.longest+1)
	if p.shape == marked {
		reach := min(p.longest, markReach)
		from := skipBack(text, i, reach, inToken)
		i, window = from, text[from:min(len(text), skip(text, i, reach, inToken)+reach)]
	}
	if !hasRun(window, p.shortest, inToken) {
		return 0, ""
	}
	return i, window
}

// inToken reports whether c can be part of any provider's token.
func inToken(c byte) bool {
	return isToken(c) || c == ':' || c == '%' || c == '|' || c == '@' || c == '\\'
}

// distinctive reports whether the token counts even in the middle of a word,
// as one does whose prefix is like ghp_ and whose pattern asks for no boundary.
func (p *provider) distinctive() bool {
	first, _, _ := strings.Cut(p.leads, " ")
	return strings.ContainsAny(first, "_-") && !strings.HasPrefix(strings.TrimPrefix(p.pattern, "(?i)"), `\b`)
}

// token picks the token from a match: its widest group that is long enough, or else all of it.
func (p *provider) token(groups []int) span {
	best := span{}
	for g := 2; g < len(groups); g += 2 {
		if n := groups[g+1] - groups[g]; n >= p.shortest && n > best.end-best.start {
			best = span{groups[g], groups[g+1]}
		}
	}
	if best == (span{}) {
		return span{groups[0], groups[1]}
	}
	return best
}

// credible reports whether a match is a token, and not an example of one, a
// name in code or a slice of encoded data.
func (p *provider) credible(text string, s span) bool {
	v := text[s.start:s.end]
	if isExample(v) || isSurelyWords(p.withoutLead(v)) {
		return false
	}
	if p.shape == prefixed && strings.ContainsAny(v[:min(len(v), 11)], "_-") {
		return true
	}
	return entropy(v) > 1.9 && (p.shape != prefixed || !inEncodedData(text, s))
}

// isSurelyWords reports whether s is words beyond doubt, as at most one random token in 4,000 is.
// Digits and hex speak for a token, since some formats have words between their random parts.
func isSurelyWords(s string) bool {
	return 8*count(s, isDigit) < len(s) && !hasRun(s, 12, isHex) && wordiness(s) >= 12
}

// withoutLead returns the part of a token that is not the same in all of them.
func (p *provider) withoutLead(token string) string {
	for lead := range strings.SplitSeq(p.leads, " ") {
		if hasPrefixFold(token, lead) {
			return token[len(lead):]
		}
	}
	return token
}

// inEncodedData reports whether s is part of a longer stretch of base64.
func inEncodedData(text string, s span) bool {
	const margin = 24
	inBlob := func(c byte) bool { return isAlnum(c) || c == '+' || c == '/' }
	before := text[skipBack(text, s.start, margin, inBlob):s.start]
	zeros := strings.Contains(ahead(text, s.start, 10), "AAAAA")
	return zeros || len(before) >= 8 && some(before, isUpper) && some(before, isLower) && !isWordy(before)
}
