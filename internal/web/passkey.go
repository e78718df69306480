package web

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/tools/audit"
)

// addPasskeys routes enrolling a passkey and signing off with it.
func (s *Server) addPasskeys(mux *http.ServeMux) {
	// Browsers allow passkeys on localhost, and on no IP address. They leave the default port out of an origin.
	origin := strings.TrimSuffix("http://"+kernel.PasskeyHost+":"+strconv.Itoa(s.port), ":80")
	mux.Handle(reads+"passkeys", view(s, audit.ShowPasskeys.Run))
	mux.Handle(acts+"enrol-passkey", action(s, func(ctx context.Context, c *verb.Call, args audit.EnrolArgs) (*audit.Enrolled, error) {
		args.Origin = origin
		return audit.EnrolPasskey.Run(ctx, c, args)
	}))
	mux.Handle(acts+"begin-signoff", action(s, inPerson(audit.BeginSignoff.Run)))
	mux.Handle(acts+"finish-signoff", action(s, func(ctx context.Context, c *verb.Call, args audit.FinishArgs) (*audit.SignedOff, error) {
		args.Origin = origin
		return inPerson(audit.FinishSignoff.Run)(ctx, c, args)
	}))
}
