package activity_test

import (
	"testing"

	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
)

func TestWorkIsLoggedAndCanBeFound(t *testing.T) {
	j := st.New(t, activity.Events())
	codex := j.Agent("codex")
	st.Equal(t, st.Write(codex, activity.Record, activity.Work{
		Type: activity.Minted, Kind: "proposal", ID: "p1", Files: []string{"src/net.go"}, Title: "Retry", Text: "on 401",
	}).OK(), 1)
	st.Write(codex, activity.Record, activity.Work{Type: activity.Imported, Kind: "review", ID: "r1", From: "bob", Title: "Retry is fine"}).OK()
	st.Write(codex, activity.Record, activity.Work{Type: activity.Landed, Kind: "landing", ID: "p1"}).OK()

	minted := j.Events()[0]
	st.Equal(t, []string{minted.Type, string(minted.Correlation), string(minted.Payload)},
		[]string{"ledger.minted", "p1", `{"kind":"proposal","id":"p1","files":["src/net.go"]}`})
	find := func(tx *state.Tx, q search.Query) (found []string, _ error) {
		page, err := state.Search(tx, "", q)
		for _, hit := range page.Hits {
			found = append(found, hit.Kind+" "+hit.ID+" from "+hit.From)
		}
		return found, err
	}
	st.Equal(t, st.Read(codex, find, search.Query{Limit: 10}).OK(), []string{"review r1 from bob", "proposal p1 from codex"})
	st.Equal(t, st.Read(codex, find, search.Query{File: "src", Limit: 10}).OK(), []string{"proposal p1 from codex"})
}

func TestJoiningLeavingAndMovingAreLogged(t *testing.T) {
	j := st.New(t, activity.Events())
	st.Equal(t, st.Write(j.Person(), activity.Join, "https://hub.example").Emitted, []string{"hub.joined"})
	st.Equal(t, st.Write(j.Person(), activity.Join, "").Emitted, []string{"hub.left"})
	st.Equal(t, st.Write(j.Person(), activity.Migrate, chain.Head{Seq: 7, Hash: "abc"}).Emitted, []string{"migration.completed"})
	st.Equal(t, j.Events()[0].Body.Title, "https://hub.example")
	st.Equal(t, string(j.Events()[2].Payload), `{"seq":7,"hash":"abc"}`)
}
