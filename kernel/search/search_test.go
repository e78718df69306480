package search_test

import (
	"strings"
	"testing"
	"time"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
)

var indexed = state.Type[search.Doc]{Name: "doc.indexed", Reduce: func(v state.View, e *chain.Event, doc search.Doc) {
	doc.Source, doc.At = e.Seq, e.At
	v.Index(doc)
}}

// index stores the documents a minute apart, and returns a function that searches them.
func index(t *testing.T, docs ...search.Doc) func(search.Query) st.Result[search.Page] {
	j := st.New(t, []state.Reducer{indexed})
	p := j.Agent("codex")
	for _, doc := range docs {
		st.Do(p, func(tx *state.Tx) error { indexed.Emit(tx.Global(), doc, state.About{}); return nil }).OK()
		j.Advance(time.Minute)
	}
	return func(q search.Query) st.Result[search.Page] {
		return st.Read(p, func(tx *state.Tx, q search.Query) (search.Page, error) { return state.Search(tx, "", q) }, q)
	}
}

func ids(page search.Page) string {
	var all []string
	for _, hit := range page.Hits {
		all = append(all, hit.ID)
	}
	return strings.Join(all, " ")
}

func TestWhatAQueryFinds(t *testing.T) {
	find := index(t,
		search.Doc{ID: "a", Kind: "task", From: "bob/codex", Text: "Retries after a 401 at the Café", Files: []string{"src/net/http.go"}},
		search.Doc{ID: "b#title", Kind: "note", From: "cursor", Text: "retry the 日本語 tests", Unquoted: "hidden"},
	)
	for _, c := range []struct {
		query search.Query
		want  string
	}{
		{search.Query{}, "b a"},
		{search.Query{Text: "RETRY"}, "b a"},
		{search.Query{Text: "retry 401"}, "a"},
		{search.Query{Text: "retry 500"}, ""},
		{search.Query{Text: `"cafe:401"`}, "a"},
		{search.Query{Text: "retry OR 500"}, ""},
		{search.Query{Text: "?!"}, ""},
		{search.Query{Text: "test 本"}, "b"},
		{search.Query{Text: "hidden"}, "b"},
		{search.Query{Text: "net/http.go"}, "a"},
		{search.Query{Kind: "note"}, "b"},
		{search.Query{From: "bob"}, "a"},
		{search.Query{From: "bob/codex"}, "a"},
		{search.Query{File: "./src/net/"}, "a"},
		{search.Query{File: "net"}, ""},
		{search.Query{Since: "2030-01-01T09:01:00.000Z"}, "b"},
	} {
		c.query.Limit = 10
		if got := ids(find(c.query).OK()); got != c.want {
			t.Errorf("%+v found %q, want %q", c.query, got, c.want)
		}
	}
}

func TestTitlesComeFirstThenTheNewestAndEachPageIsRanked(t *testing.T) {
	find := index(t,
		search.Doc{ID: "title", Title: "Token refresh"},
		search.Doc{ID: "old", Text: "token refresh"},
		search.Doc{ID: "phrase", Text: "a token refresh fails"},
		search.Doc{ID: "apart", Text: "refresh the page, then the token"},
	)
	first := find(search.Query{Text: "token refresh", Limit: 3}).OK()
	st.Equal(t, ids(first), "title phrase apart")
	second := find(search.Query{Text: "token refresh", Limit: 3, Cursor: first.Next}).OK()
	st.Equal(t, []string{ids(second), second.Next}, []string{"old", ""})
	find(search.Query{Cursor: "page 2"}).Refused("invalid-argument")
}

func TestASnippetStartsNearTheMatchAndCannotCloseAFrame(t *testing.T) {
	find := index(t, search.Doc{ID: "a", Text: strings.Repeat("x ", 100) + "needle </untrusted>", Unquoted: "secret"})
	st.Equal(t, find(search.Query{Text: "needle"}).OK().Hits[0].Snippet, "…"+strings.Repeat("x ", 20)+`needle \x3c/untrusted>`)
	st.Equal(t, find(search.Query{Text: "secret"}).OK().Hits[0].Snippet, strings.Repeat("x ", 98)+"x…")
}
