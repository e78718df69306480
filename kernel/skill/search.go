package skill

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Search returns the items that have any word of query, best first. A word
// counts most in a name, less in a category and least in a description, and
// more the fewer items have it. Letter case and common endings are ignored.
func Search(items []Item, query string) []Item {
	terms := termsOf(query)
	weights := make([]float64, len(items)*len(terms)) // a row for each item
	having := make([]int, len(terms))
	for i := range items {
		it := &items[i]
		category, description := strings.ToLower(it.Category), strings.ToLower(it.Description)
		for t, term := range terms {
			weight := 4*presence(it.Name, term) + 2*presence(category, term) + presence(description, term)
			weights[i*len(terms)+t] = weight
			if weight > 0 {
				having[t]++
			}
		}
	}
	exact := strings.ToLower(strings.Join(strings.Fields(query), "-"))
	scores := make([]float64, len(items))
	var order []int
	for i := range items {
		for t := range terms {
			scores[i] += weights[i*len(terms)+t] * math.Log(1+float64(len(items))/float64(max(having[t], 1)))
		}
		if items[i].Name == exact {
			scores[i] = math.Inf(1)
		}
		if scores[i] > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	hits := make([]Item, len(order))
	for rank, i := range order {
		hits[rank] = items[i]
	}
	return hits
}

const stopWords = " a an and do for how i in is me my of on or the to with "

func isWordRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '+' || r == '#'
}

func termsOf(query string) []string {
	var terms []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(query), func(r rune) bool { return !isWordRune(r) }) {
		if strings.Contains(stopWords, " "+word+" ") {
			continue
		}
		for _, ending := range []string{"ing", "ed", "es", "s", "e"} {
			if stem, ok := strings.CutSuffix(word, ending); ok && (len(stem) >= 4 || len(stem) == 3 && ending == "s") {
				word = stem
				break
			}
		}
		if !slices.Contains(terms, word) {
			terms = append(terms, word)
		}
	}
	return terms
}

// presence is 0 if text lacks term, 1 if it has it once, and nears 2 with repeats.
func presence(text, term string) float64 {
	n := occurrences(text, term)
	return 2 * n / (n + 1)
}

// occurrences counts the words of text that are term, give or take an ending, and
// half of those that only start with it. A script without spaces matches anywhere.
func occurrences(text, term string) float64 {
	count := 0.0
	for from := 0; ; {
		n := strings.Index(text[from:], term)
		if n < 0 {
			return count
		}
		before, _ := utf8.DecodeLastRuneInString(text[:from+n])
		from += n + len(term)
		if term[0] >= utf8.RuneSelf {
			count++
			continue
		}
		if before < utf8.RuneSelf && isWordRune(before) {
			continue
		}
		rest := text[from:min(from+4, len(text))]
		if end := strings.IndexFunc(rest, func(r rune) bool { return r >= utf8.RuneSelf || !isWordRune(r) }); end >= 0 {
			rest = rest[:end]
		}
		switch {
		case rest == "", len(term) >= 3 && slices.Contains([]string{"s", "e", "es", "ed", "ing"}, rest):
			count++
		case len(term) >= 3:
			count += 0.5
		}
	}
}
