package web

import (
	"crypto/subtle"
	"embed"
	"net/http"
	"path"
	"strconv"
	"strings"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
)

//go:embed page/*.html page/*.css page/*.js page/*.svg
var page embed.FS

// policy lets the page load its own files and nothing else, and turn no text into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.index)
	mux.HandleFunc("GET /page/{file}", func(w http.ResponseWriter, r *http.Request) { sendFile(w, http.StatusOK, r.PathValue("file")) })
	mux.Handle("GET /whoami", replying(s.whoami))
	mux.Handle("GET /model", s.forAnswerers(replying(s.model)))
	mux.Handle("GET /ask/{id}", s.forAnswerers(replying(s.ask)))
	mux.Handle("GET /events", s.forAnswerers(http.HandlerFunc(s.events)))
	mux.Handle("POST /answer", s.forAnswerers(replying(s.answer)))
	s.addViews(mux)
	s.addPasskeys(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		if err := s.admit(r); err != nil {
			refuse(w, err)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// admit refuses a request that another site made, or that no route could mean.
func (s *Server) admit(r *http.Request) error {
	if !s.isOurs(r.Host) {
		return fault.New(fault.Forbidden, "Host is not this server").WithHint("Use http://127.0.0.1:%d.", s.port)
	}
	for _, origin := range r.Header.Values("Origin") {
		if host, plain := strings.CutPrefix(origin, "http://"); !plain || !s.isOurs(host) {
			return fault.New(fault.Forbidden, "Origin is another site").WithHint("Use the inbox's own page, or send no Origin.")
		}
	}
	if r.Method != http.MethodGet && r.Method != http.MethodPost {
		return fault.New(BadMethod, "only GET and POST are served").WithHint("Send one of the two.")
	}
	if !wellFormed(r.URL.EscapedPath()) {
		return fault.New(fault.InvalidArgument, "the path is malformed").WithHint("Send a route such as /ask/ID, with no escapes or dot segments.")
	}
	return nil
}

func (s *Server) isOurs(host string) bool {
	name, port, given := strings.Cut(strings.ToLower(host), ":")
	if !given {
		port = "80"
	}
	return (name == "127.0.0.1" || name == "localhost") && port == strconv.Itoa(s.port)
}

// wellFormed reports whether a path is clean, and made of the characters of our routes and ids.
func wellFormed(escaped string) bool {
	const allowed = "/-._0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return path.IsAbs(escaped) && path.Clean(escaped) == escaped && strings.Trim(escaped, allowed) == ""
}

func offeredToken(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return r.URL.Query().Get("token")
}

func (s *Server) hasToken(r *http.Request) bool {
	return subtle.ConstantTimeCompare([]byte(offeredToken(r)), []byte(s.token)) == 1
}

func needToken(what string) error {
	return fault.New(TokenRequired, "%s needs the inbox's token", what).
		WithHint("Open the URL that `ledger-mcp ui` printed, or send its token as Authorization: Bearer.")
}

// forAnswerers admits the token's holder, and with open answers whoever offers no token.
func (s *Server) forAnswerers(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.hasToken(r) || s.config.OpenAnswers && offeredToken(r) == "" {
			next.ServeHTTP(w, r)
		} else {
			refuse(w, needToken("this route"))
		}
	})
}

// index sends the page, which holds no data, even with its refusal: on a reload
// the token is in the tab's storage, where only the page's script can find it.
func (s *Server) index(w http.ResponseWriter, r *http.Request) {
	status := http.StatusOK
	if !s.hasToken(r) {
		status = http.StatusUnauthorized
	}
	sendFile(w, status, "index.html")
}

func sendFile(w http.ResponseWriter, status int, name string) {
	content, err := page.ReadFile("page/" + name)
	if err != nil {
		refuse(w, fault.New(fault.NotFound, "the page has no such file").WithHint("Reload the page."))
		return
	}
	// Package mime would ask the Windows registry, which often has .js wrong.
	types := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	send(w, status, types[path.Ext(name)]+"; charset=utf-8", content)
}

// replying makes a route of a function whose result is sent as JSON.
func replying[R any](route func(*http.Request) (R, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		result, err := route(r)
		if err != nil {
			refuse(w, err)
			return
		}
		send(w, http.StatusOK, jsonType, verb.Marshal(result))
	})
}

func refuse(w http.ResponseWriter, err error) {
	refusal := fault.From(err)
	status, known := map[string]int{
		fault.InvalidArgument: http.StatusBadRequest,
		TokenRequired:         http.StatusUnauthorized,
		fault.Forbidden:       http.StatusForbidden,
		fault.NotFound:        http.StatusNotFound,
		BadMethod:             http.StatusMethodNotAllowed,
		gate.Decided:          http.StatusConflict,
		fault.TooLarge:        http.StatusRequestEntityTooLarge,
		BadContentType:        http.StatusUnsupportedMediaType,
	}[refusal.Code]
	if !known {
		status = http.StatusServiceUnavailable
	}
	send(w, status, jsonType, verb.Marshal(struct {
		OK bool `json:"ok"`
		*fault.Error
	}{false, refusal}))
}

const jsonType = "application/json"

func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // the caller has gone
}
