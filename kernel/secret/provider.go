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
	shortest int     // the least length of a token
	longest  int     // the greatest length of a match
	entropy  float64 // a token has more bits a byte than this
	pattern  string
}

// ownProviders are the tokens that gitleaks does not know.
var ownProviders = []provider{
	{"ledger-mcp-token", prefixed, "lmcp_tok_", 52, 52, 0, `lmcp_tok_[\w-]{43}`},
	{"ledger-mcp-invite", prefixed, "lmcp_inv_", 52, 52, 0, `lmcp_inv_[\w-]{43}`},
	{"anthropic-oauth-token", prefixed, "sk-ant-oat01-", 33, 33, 0, `sk-ant-oat01-[\w-]{20}`},
	{"anthropic-refresh-token", prefixed, "sk-ant-ort01-", 33, 33, 0, `sk-ant-ort01-[\w-]{20}`},
	// Upstream fixes the length of these, which their providers do not promise.
	{"anthropic-api-key", prefixed, "sk-ant-api", 33, 33, 0, `sk-ant-api\d\d-[\w-]{20}`},
	{"openai-api-key", prefixed, "sk-proj- sk-svcacct- sk-admin-", 40, 43, 0, `\bsk-(?:proj|svcacct|admin)-[\w-]{32}`},
}

func (p *provider) rule() rule {
	m := &matcher{provider: p}
	return rule{id: p.id, leads: p.leads, at: m.at}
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
	if isExample(v) {
		return false
	}
	if p.shape == prefixed && strings.ContainsAny(v[:min(len(v), 11)], "_-") {
		return wordShare(v) < 0.85
	}
	if p.shape == prefixed && inEncodedData(text, s) {
		return false
	}
	return entropy(v) > p.entropy && !isWordy(v)
}

// inEncodedData reports whether s is part of a longer stretch of base64.
func inEncodedData(text string, s span) bool {
	const margin = 24
	inBlob := func(c byte) bool { return isAlnum(c) || c == '+' || c == '/' }
	before := text[skipBack(text, s.start, margin, inBlob):s.start]
	zeros := strings.Contains(ahead(text, s.start, 10), "AAAAA")
	return zeros || len(before) >= 8 && some(before, isUpper) && some(before, isLower) && wordShare(before) < 0.5
}
