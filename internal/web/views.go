package web

import (
	"context"
	"net/http"
	"slices"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/tools/admin"
	"ledger-mcp/tools/ledger/lists"
	"ledger-mcp/tools/ledger/proposals"
	"ledger-mcp/tools/ledger/reading"
	"ledger-mcp/tools/team"
)

// addViews routes each part of the page to its verb. The query's id names one item or page of it.
func (s *Server) addViews(mux *http.ServeMux) {
	const prefix = "GET /view/{project}/"
	mux.Handle(prefix+"log", view(s, admin.BrowseLog.Run))
	mux.Handle(prefix+"team", view(s, team.Oversee.Run))
	mux.Handle(prefix+"proposals", view(s, func(ctx context.Context, c *verb.Call, _ string) (*lists.Overview, error) {
		return lists.ShowOverview.Run(ctx, c, verb.None{})
	}))
	mux.Handle(prefix+"proposal", view(s, func(ctx context.Context, c *verb.Call, id string) (*reading.Shown, error) {
		return reading.Show.Run(ctx, c, reading.ShowArgs{EntrySource: proposals.EntrySource{ID: id}})
	}))
	mux.Handle(prefix+"{name}", view(s, func(context.Context, *verb.Call, string) (*verb.None, error) {
		return nil, fault.New(fault.NotFound, "the inbox has no such part").WithHint("Reload the page.")
	}))
}

// view makes a route of a verb, for the token's holder, in the project that the path names.
func view[R any](s *Server, run verb.Handler[string, R]) http.Handler {
	return replying(func(r *http.Request) (*R, error) {
		if !s.hasToken(r) {
			return nil, needToken("this route")
		}
		list := s.projects.all()
		i := slices.IndexFunc(list, func(p project) bool { return p.ID == r.PathValue("project") })
		if i < 0 {
			return nil, fault.New(fault.NotFound, "no project has that id").WithHint("/model lists the projects.")
		}
		return run(r.Context(), list[i].runner.PersonCall(), r.URL.Query().Get("id"))
	})
}
