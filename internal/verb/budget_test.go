package verb_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
)

func TestPagesHoldEveryItemOnce(t *testing.T) {
	items := []string{"a", "bb", strings.Repeat("long", 10), "c", "d", "e"}
	for _, c := range []struct {
		budget verb.Budget
		limit  int
		want   []int // items on each page
	}{{verb.Unlimited, 0, []int{6}}, {verb.Unlimited, 4, []int{4, 2}}, {12, 0, []int{2, 1, 3}}, {-1, 0, []int{1, 1, 1, 1, 1, 1}}} {
		var all []string
		var sizes []int
		for cursor := ""; sizes == nil || cursor != ""; {
			page, next, err := verb.Page(c.budget, items, cursor, c.limit, strings.Clone)
			if err != nil {
				t.Fatal(err)
			}
			all, sizes, cursor = append(all, page...), append(sizes, len(page)), next
		}
		if !slices.Equal(all, items) || !slices.Equal(sizes, c.want) {
			t.Errorf("budget %d, limit %d: pages of %v hold %q", c.budget, c.limit, sizes, all)
		}
	}
}

func TestATextIsCutAtALineEndAndByItsSizeAsJSON(t *testing.T) {
	for _, c := range []struct{ text, page, next string }{
		{"short\n", "short\n", ""},
		{"one two\nthree four\n", "one two\n", "8"},
		{"a\nbcdefghijklmnop", "a\nbcdefghij", "11"},
		{`""""""""`, `""""""`, "6"},
		{"ééééééé", "éééééé", "12"},
	} {
		if page, next, err := verb.TextPage(12, c.text, ""); page != c.page || next != c.next || err != nil {
			t.Errorf("%q gives %q, cursor %q, %v", c.text, page, next, err)
		}
	}
}

func TestCursorsThatNoResultGaveAreRefused(t *testing.T) {
	for _, cursor := range []string{"x", "-1", "4", "1+1"} {
		if _, _, err := verb.TextPage(12, "abc", cursor); !fault.Is(err, fault.InvalidArgument) {
			t.Errorf("%q gives %v", cursor, err)
		}
	}
	var first, second string
	if err := verb.ReadCursor(verb.Cursor("d", "12:30 x"), &first, &second); err != nil || first != "d" || second != "12:30 x" {
		t.Errorf("read %q and %q, %v", first, second, err)
	}
	if err := verb.ReadCursor("d", &first, &second); !fault.Is(err, fault.InvalidArgument) {
		t.Errorf("one place of two gives %v", err)
	}
}

func TestShrinkDropsFromTheLargestList(t *testing.T) {
	result := struct{ A, B []string }{[]string{"1", "2"}, []string{"three", "four", "five"}}
	dropped := ""
	verb.Shrink(29, &result, verb.ListOf(&result.A, func() { dropped += "A" }), verb.ListOf(&result.B, func() { dropped += "B" }))
	if got := string(verb.Marshal(result)); got != `{"A":["1","2"],"B":["three"]}` || dropped != "BB" {
		t.Errorf("left %s after dropping from %s", got, dropped)
	}
}

func TestAnAgentCannotRunAPersonsVerb(t *testing.T) {
	echo := verb.ForPerson("echo", func(_ context.Context, _ *verb.Call, word string) (*string, error) { return &word, nil })
	if _, err := echo.Run(t.Context(), &verb.Call{Audience: verb.Agent}, "hello"); !fault.Is(err, gate.HumanRequired) {
		t.Errorf("an agent gets %v", err)
	}
	if word, err := echo.Run(t.Context(), &verb.Call{Audience: verb.Person}, "hello"); err != nil || *word != "hello" {
		t.Errorf("a person gets %v", err)
	}
}
