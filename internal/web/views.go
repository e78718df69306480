package web

import (
	"context"
	"net/http"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/tools/admin"
	"ledger-mcp/tools/team"
)

// addViews routes what the page reads, and what it does, to a verb each.
// A read is mux.Handle(prefix+"NAME", view(s, Verb.Run)), and a change is
// mux.Handle("POST /act/{project}/NAME", action(s, Verb.Run)).
func (s *Server) addViews(mux *http.ServeMux) {
	const prefix = "GET /view/{project}/"
	mux.Handle(prefix+"log", view(s, admin.BrowseLog.Run))
	mux.Handle(prefix+"team", view(s, team.Oversee.Run))
	mux.Handle("POST /act/{project}/tell", action(s, inPerson(team.Tell.Run)))
	mux.Handle("POST /act/{project}/manage-task", action(s, inPerson(team.ManageTask.Run)))
	mux.Handle("POST /act/{project}/free-lock", action(s, inPerson(team.FreeLock.Run)))
	s.addReview(mux)
	mux.Handle(prefix+"{name}", view(s, func(context.Context, *verb.Call, verb.None) (*verb.None, error) {
		return nil, fault.New(fault.NotFound, "the inbox has no such part").WithHint(reloadHint)
	}))
}
