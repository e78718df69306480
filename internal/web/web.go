// Package web serves the inbox: one page, and the routes that it and local
// orchestrators use. It holds no state of its own but a token.
//
// Every request must name this server in Host, and in Origin if it has one.
// All data but /whoami needs the token. The token is never put in a cookie,
// since a browser sends a host's cookies to each of its ports.
package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"strconv"
	"time"

	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/workspace"
	"ledger-mcp/kernel/fault"
)

// Codes of this package's refusals.
const (
	PortInUse      = "port-in-use"
	TokenRequired  = "token-required"
	BadContentType = "bad-content-type"
	BadMethod      = "bad-method"
)

// The ports on which orchestrators look for an inbox.
const (
	firstPort = 5330
	lastPort  = 5344
)

// Config says what an inbox shows, and to whom.
type Config struct {
	// All covers every project that the home has used, and those that it uses later.
	All bool
	// OpenAnswers lets a caller without the token read and answer plain questions.
	OpenAnswers bool
}

// Server is an inbox that has its port.
type Server struct {
	config    Config
	runner    *verb.Runner
	listeners []net.Listener
	port      int
	token     string
	projects  *projects
}

// Listen binds loopback on the first of ports that is free, or with none given
// on the first from 5330 to 5344. Port 0 is any free port.
func Listen(runner *verb.Runner, config Config, ports ...int) (*Server, error) {
	if len(ports) == 0 {
		for port := firstPort; port <= lastPort; port++ {
			ports = append(ports, port)
		}
	}
	s := &Server{config: config, runner: runner, token: rand.Text(), projects: &projects{changed: make(chan struct{})}}
	_, err := runner.Project()
	if err != nil && !config.All {
		return nil, err
	}
	s.projects.add([]*verb.Runner{runner}, nil)
	if config.All {
		known, err := runner.AllProjects()
		if err != nil {
			return nil, err
		}
		s.projects.add(known, nil)
	}
	for _, port := range ports {
		if s.listeners, err = listenLoopback(port); err == nil {
			s.port = portOf(s.listeners[0])
			return s, nil
		}
	}
	return nil, fault.New(PortInUse, "the inbox has no port: %v", err).WithHint("Stop another inbox, or give --port a free port (0 for any).")
}

// URL returns the page's address, with the token.
func (s *Server) URL() string {
	return "http://127.0.0.1:" + strconv.Itoa(s.port) + "/?token=" + s.token
}

// Serve answers requests until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	server := &http.Server{
		Handler:                      s.handler(),
		BaseContext:                  func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout:            10 * time.Second,
		IdleTimeout:                  time.Minute,
		MaxHeaderBytes:               64 << 10,
		DisableGeneralOptionsHandler: true,
	}
	if s.config.All {
		go s.projects.grow(ctx, s.runner)
	}
	failed := make(chan error, len(s.listeners))
	for _, listener := range s.listeners {
		go func() { failed <- server.Serve(listener) }()
	}
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	// An answer that is being stored gets its reply; a browser's spare connection is not waited for.
	grace, stop := context.WithTimeout(context.WithoutCancel(ctx), 500*time.Millisecond)
	defer stop()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

func (s *Server) whoami(*http.Request) (identity, error) {
	here, _ := s.runner.Project() // with --all there may be none
	here = cmp.Or(here, &workspace.Project{})
	return identity{here.Name, s.port, here.Root}, nil
}

type identity struct {
	Project  string `json:"project"`
	Port     int    `json:"port"`
	RepoPath string `json:"repoPath"`
}
