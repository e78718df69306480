package web

import (
	"context"
	"io"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
)

// maxAction is the most bytes in the body of an action.
const maxAction = 1 << 20

// view makes a route under GET /view/{project}/ of a verb that only reads.
// Its arguments are the JSON in the query's args, as readView in api.js sends them.
func view[A, R any](s *Server, run verb.Handler[A, R]) http.Handler {
	return replying(func(r *http.Request) (*R, error) {
		c, err := s.personCall(r)
		if err != nil {
			return nil, err
		}
		var args A
		if given := r.URL.Query().Get("args"); given != "" {
			if args, err = decode[A]([]byte(given), reloadHint); err != nil {
				return nil, err
			}
		}
		return run(r.Context(), c, args)
	})
}

// action makes a route under POST /act/{project}/ of a verb that changes something.
// Its arguments are the body, as act in api.js sends it. Closing the tab does not cut the verb short.
func action[A, R any](s *Server, run verb.Handler[A, R]) http.Handler {
	return replying(func(r *http.Request) (*R, error) {
		c, err := s.personCall(r)
		if err != nil {
			return nil, err
		}
		args, err := readBody[A](r, maxAction, reloadHint)
		if err != nil {
			return nil, err
		}
		return run(context.WithoutCancel(r.Context()), c, args)
	})
}

const reloadHint = "Reload the page."

// personCall returns a call by the token's holder, in the project that the path names.
func (s *Server) personCall(r *http.Request) (*verb.Call, error) {
	if !s.hasToken(r) {
		return nil, needToken("this route")
	}
	list := s.projects.all()
	i := slices.IndexFunc(list, func(p project) bool { return p.ID == r.PathValue("project") })
	if i < 0 {
		return nil, fault.New(fault.NotFound, "this inbox has no project with that id").WithHint("Choose a project, or start the inbox with --all.")
	}
	return list[i].runner.PersonCall(), nil
}

// readBody decodes a JSON body of at most limit bytes. The hint says what to send instead of a malformed one.
func readBody[A any](r *http.Request, limit int, hint string) (args A, err error) {
	if !slices.Equal(r.Header.Values("Content-Type"), []string{jsonType}) {
		return args, fault.New(BadContentType, "Content-Type must be exactly %s", jsonType).WithHint("Send it with no charset.")
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, int64(limit)+1))
	if err != nil {
		return args, fault.Invalid(hint, "the body was cut short: %v", err)
	}
	if len(body) > limit {
		return args, fault.New(fault.TooLarge, "the request is over %d bytes", limit).WithHint("Shorten the note or the text.")
	}
	return decode[A](body, hint)
}

func decode[A any](data []byte, hint string) (args A, err error) {
	if err := json.Unmarshal(data, &args, json.RejectUnknownMembers(true)); err != nil {
		return args, fault.Invalid(hint, "the request is malformed: %v", err)
	}
	return args, nil
}
