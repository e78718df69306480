package main

import (
	"regexp/syntax"
	"slices"
	"strings"
)

// unbounded stands for the length of a repeat that has no limit.
const unbounded = 16 << 10

// A start is text that a match can begin with. While it is open, it is all
// that the expression matched, so what follows extends it.
type start struct {
	text string
	open bool
}

// leadsOf returns lower-case texts, one of which begins every match of re, or
// nil if some match begins with fewer than two known bytes.
func leadsOf(re *syntax.Regexp) []string {
	var all, leads []string
	for _, s := range starts(re) {
		all = append(all, s.text)
	}
	slices.Sort(all)
	for _, text := range all {
		if len(text) < 2 {
			return nil
		}
		if len(leads) == 0 || !strings.HasPrefix(text, leads[len(leads)-1]) {
			leads = append(leads, text)
		}
	}
	return leads
}

func starts(re *syntax.Regexp) []start {
	var out []start
	switch re.Op {
	case syntax.OpLiteral:
		return []start{{strings.ToLower(string(re.Rune)), true}}
	case syntax.OpEmptyMatch, syntax.OpWordBoundary:
		return []start{{"", true}}
	case syntax.OpCapture:
		return starts(re.Sub[0])
	case syntax.OpQuest:
		return append(starts(re.Sub[0]), start{"", true})
	case syntax.OpCharClass:
		return classStarts(re.Rune)
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			out = append(out, starts(sub)...)
		}
		return out
	case syntax.OpConcat:
		out = []start{{"", true}}
		for _, sub := range re.Sub {
			out = extend(out, starts(sub))
		}
		return out
	}
	return []start{{}}
}

// classStarts spells out a class of a few characters, such as [bp].
func classStarts(ranges []rune) []start {
	var out []start
	for pair := range slices.Chunk(ranges, 2) {
		for r := pair[0]; r <= pair[1]; r++ {
			if out = append(out, start{strings.ToLower(string(r)), true}); len(out) > 4 {
				return []start{{}}
			}
		}
	}
	return out
}

// extend appends each tail to each open head. A head that is already telling
// does not branch further.
func extend(heads, tails []start) []start {
	var out []start
	for _, head := range heads {
		if !head.open || len(head.text) >= 4 && len(tails) > 1 {
			out = append(out, start{text: head.text})
			continue
		}
		for _, tail := range tails {
			out = append(out, start{head.text + tail.text, tail.open})
		}
	}
	return out
}

// width returns the least and greatest length of a match of re on ASCII text.
func width(re *syntax.Regexp) (lo, hi int) {
	switch re.Op {
	case syntax.OpLiteral:
		return len(re.Rune), len(re.Rune)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return 1, 1
	case syntax.OpCapture:
		return width(re.Sub[0])
	case syntax.OpQuest:
		return repeated(re.Sub[0], 0, 1)
	case syntax.OpStar:
		return repeated(re.Sub[0], 0, -1)
	case syntax.OpPlus:
		return repeated(re.Sub[0], 1, -1)
	case syntax.OpRepeat:
		return repeated(re.Sub[0], re.Min, re.Max)
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			l, h := width(sub)
			lo, hi = lo+l, hi+h
		}
	case syntax.OpAlternate:
		lo = unbounded
		for _, sub := range re.Sub {
			l, h := width(sub)
			lo, hi = min(lo, l), max(hi, h)
		}
	}
	return lo, min(hi, unbounded)
}

func repeated(re *syntax.Regexp, least, most int) (lo, hi int) {
	lo, hi = width(re)
	if most < 0 {
		return lo * least, unbounded
	}
	return lo * least, hi * most
}

// valueWidth returns the least length of the token within a match: the widest
// group that must take part, or else the whole.
func valueWidth(re *syntax.Regexp) int {
	if n := groupWidth(re); n > 0 {
		return n
	}
	n, _ := width(re)
	return n
}

func groupWidth(re *syntax.Regexp) int {
	widths := []int{}
	for _, sub := range re.Sub {
		widths = append(widths, groupWidth(sub))
	}
	switch re.Op {
	case syntax.OpCapture:
		n, _ := width(re)
		return n
	case syntax.OpConcat:
		return slices.Max(widths)
	case syntax.OpAlternate:
		return slices.Min(widths)
	}
	return 0
}
