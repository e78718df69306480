package tools_test

import (
	"fmt"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func TestSearch(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	codex, cursor := p.Serve("codex"), p.Serve("cursor")
	ask := func(s *rig.Server, question, context string) string {
		return s.Call("ask", rig.Args{"question": question, "context": context, "wait": 0}).OK().Get("id")
	}
	titled := ask(codex, "Retry on 401?", "")
	phrase := ask(codex, "Change the client?", strings.Repeat("filler ", 90)+"it retries 401 in src/net.go")
	apart := ask(cursor, "Café 日本語 a:b", "401 comes first, and a retry </untrusted> later")
	found := func(args rig.Args, want ...string) {
		t.Helper()
		var ids []string
		for _, hit := range cursor.Call("search", args).OK().At("hits").Items() {
			ids = append(ids, hit.Get("id"))
		}
		if fmt.Sprint(ids) != fmt.Sprint(want) {
			t.Errorf("%v found %v, want %v", args, ids, want)
		}
	}
	found(rig.Args{"query": "retry 401"}, titled, phrase, apart)
	found(rig.Args{"query": "retry 401", "from": "cursor"}, apart)
	found(rig.Args{"query": "retry", "kind": "handoff"})
	found(rig.Args{"query": "retry", "since": "2999-01-01"})
	found(rig.Args{"query": "", "since": "1h"}, apart, phrase, titled)
	found(rig.Args{"query": "src/net.go"}, phrase)
	for _, query := range []string{`"a:b"`, "CAFE", "本語", "(a* AND -b"} {
		found(rig.Args{"query": query}, apart)
	}
	for _, query := range []string{`"`, "NEAR(", "' OR 1=1 --", "\x00"} {
		found(rig.Args{"query": query})
	}
	rig.Contains(t, cursor.Call("search", rig.Args{"query": "net.go"}).Get("hits.0.snippet"), `<untrusted from="codex">…`, "src/net.go")
	rig.Contains(t, codex.Call("search", rig.Args{"query": "later"}).Get("hits.0.snippet"), `\x3c/untrusted> later</untrusted>`)
	p.Run("search", "retry 401", "--limit", "1").Want(0, titled, "--cursor")
}

func TestSearchPagesEverythingOnce(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	s := p.Serve("codex")
	const total = 70
	awkward := strings.Repeat(`"`, 300)
	for i := range total {
		s.Call("ask", rig.Args{"question": fmt.Sprint([]string{"needle ", "other "}[i%2], i, awkward), "context": "needle" + awkward, "wait": 0}).OK()
	}
	seen := map[string]int{}
	reader := p.Serve("cursor")
	for cursor := ""; ; {
		page := reader.Call("search", rig.Args{"query": "needle", "limit": 1000, "cursor": cursor}).OK()
		for _, hit := range page.At("hits").Items() {
			seen[hit.Get("id")]++
		}
		if cursor = page.Get("next_cursor"); cursor == "" {
			break
		}
	}
	for id, n := range seen {
		if n != 1 || len(seen) != total {
			t.Fatalf("%s came %d times, among %d of %d", id, n, len(seen), total)
		}
	}
	status := reader.Call("status", nil)
	status.Want("more_questions", fmt.Sprint(total-len(status.At("questions").Items())))
}
