package secret

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// A span is the value text[start:end]. The zero span means that none was found.
type span struct{ start, end int }

// A match is a value that a rule found.
type match struct {
	span
	rule string
	// A generic rule's name is replaced by that of a provider that found the same value.
	generic bool
}

// covers reports whether position i lies in m and rule r can be skipped there.
func (m match) covers(i int, r *rule) bool {
	return m.start <= i && i < m.end && (r.generic || !m.generic)
}

// A rule looks for a value around each place where one of its leads occurs.
// A lead is a short fixed string, such as "ghp_" or "password".
type rule struct {
	id      string
	leads   string // lower case, separated by spaces, two bytes or more each
	generic bool
	at      func(s *source, i int) span
}

// anywhere makes a rule's function of one that is the same for every kind of file.
func anywhere(at func(text string, i int) span) func(*source, int) span {
	return func(s *source, i int) span { return at(s.text, i) }
}

// An index finds the leads that may begin at a place by its next three bytes.
type index struct {
	first [1 << 15]uint16 // by trigram: a position in leads, or 0
	leads []lead
}

type lead struct {
	text string
	rule *rule
	next uint16 // the next lead with the same trigram, or 0
}

// trigram shifts c into the key of the bytes before it. Five bits of each byte
// count, which makes the key blind to letter case.
func trigram(key uint16, c byte) uint16 { return (key<<5 | uint16(c&31)) & (1<<15 - 1) }

var ruleIndex = sync.OnceValue(func() *index {
	rules := []rule{
		{"private-key", "-----begin -----end", false, anywhere(privateKeyAt)},
		{"url-password", "://", true, anywhere(urlPasswordAt)},
		{"url-password", "@tcp(", true, anywhere(dsnPasswordAt)},
		{"authorization-header", "bearer authorization", true, anywhere(authorizationAt)},
		{"curl-password", "curl", true, anywhere(commandPasswordAt)},
		{"command-password", "mysql mariadb sshpass redis-cli mongo sqlcmd login", true, anywhere(commandPasswordAt)},
		{"sql-password", "password identified", true, anywhere(sqlPasswordAt)},
		{"netrc-password", "password", true, netrcPasswordAt},
		{"config-password", "pass masterauth", true, directivePasswordAt},
		{"pgpass-password", ":5432:", true, anywhere(pgpassPasswordAt)},
		{"secret-assignment", "key secret token pass pwd credential auth _pat _pw", true, assignmentAt},
	}
	rules = slices.Grow(rules, len(ownProviders)+len(gitleaksProviders))
	for _, table := range [][]provider{ownProviders, gitleaksProviders} {
		for i := range table {
			rules = append(rules, table[i].rule())
		}
	}
	x := &index{leads: make([]lead, 1, 2*len(rules))}
	for i := range slices.Backward(rules) {
		for text := range strings.SplitSeq(rules[i].leads, " ") {
			x.add(text, &rules[i])
		}
	}
	return x
})

func (x *index) add(text string, r *rule) {
	lo, hi := byte(0), byte(31) // any byte may follow a lead of two
	if len(text) > 2 {
		lo, hi = text[2], text[2]
	}
	for third := lo; third <= hi; third++ {
		key := trigram(trigram(trigram(0, text[0]), text[1]), third)
		x.leads = append(x.leads, lead{text, r, x.first[key]})
		x.first[key] = uint16(len(x.leads) - 1)
	}
}

// find returns the values in a field, in order and without overlap.
func find(field Field) []match {
	x, text, from := ruleIndex(), field.Text, sourceOf(field)
	matches := from.wholeLines(field.Diff)
	var key uint16
	var last match
	for end := range len(text) {
		key = trigram(key, text[end])
		for n := x.first[key]; n != 0; n = x.leads[n].next {
			l, i := &x.leads[n], end-2
			if i < 0 || !hasPrefixFold(text[i:], l.text) || last.covers(i, l.rule) {
				continue
			}
			if s := l.rule.at(from, i); s != (span{}) && (!l.rule.generic || from.mayBeReal(text[s.start:s.end])) {
				last = match{s, l.rule.id, l.rule.generic}
				matches = append(matches, last)
			}
		}
	}
	return merge(matches)
}

// merge joins matches that overlap, so that masking leaves no part of either.
func merge(matches []match) []match {
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.start, b.start) })
	merged := matches[:0]
	for _, m := range matches {
		if len(merged) == 0 || m.start >= merged[len(merged)-1].end {
			merged = append(merged, m)
			continue
		}
		last := &merged[len(merged)-1]
		last.end = max(last.end, m.end)
		if last.generic && !m.generic {
			last.rule, last.generic = m.rule, false
		}
	}
	return merged
}
