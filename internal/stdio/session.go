package stdio

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// session is mcp-go's view of the client: who it is, and the way to ask it things.
type session struct {
	mu           sync.Mutex
	info         mcp.Implementation
	capabilities mcp.ClientCapabilities

	writing sync.Mutex
	out     io.Writer
	// notification holds the one that mcp-go sends by itself: its acknowledgement of subscriptions/listen.
	notification chan mcp.JSONRPCNotification

	initialized atomic.Bool
	lastRequest atomic.Int64
	asked       sync.Map // request id to chan message
}

var (
	_ server.SessionWithClientInfo  = (*session)(nil)
	_ server.SessionWithElicitation = (*session)(nil)
	_ server.SessionWithRoots       = (*session)(nil)
)

func newSession(out io.Writer) *session {
	return &session{out: out, notification: make(chan mcp.JSONRPCNotification, 1)}
}

func (*session) SessionID() string   { return "stdio" }
func (s *session) Initialize()       { s.initialized.Store(true) }
func (s *session) Initialized() bool { return s.initialized.Load() }

func (s *session) NotificationChannel() chan<- mcp.JSONRPCNotification { return s.notification }

// flushNotification writes what mcp-go sent while it handled a request, so that it precedes the response.
func (s *session) flushNotification() {
	select {
	case n := <-s.notification:
		s.reply(n)
	default:
	}
}

func (s *session) GetClientInfo() mcp.Implementation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.info
}

func (s *session) SetClientInfo(info mcp.Implementation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.info = info
}

func (s *session) GetClientCapabilities() mcp.ClientCapabilities {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.capabilities
}

func (s *session) SetClientCapabilities(capabilities mcp.ClientCapabilities) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.capabilities = capabilities
}

func (s *session) RequestElicitation(ctx context.Context, request mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	return ask[mcp.ElicitationResult](ctx, s, mcp.MethodElicitationCreate, request.Params)
}

// ListRoots takes a client that fails to list its roots for one that has none.
func (s *session) ListRoots(ctx context.Context, _ mcp.ListRootsRequest) (*mcp.ListRootsResult, error) {
	if roots, err := ask[mcp.ListRootsResult](ctx, s, mcp.MethodListRoots, struct{}{}); err == nil {
		return roots, nil
	}
	return &mcp.ListRootsResult{}, ctx.Err()
}

// ask sends the client a request, and withdraws it if ctx ends first.
func ask[R, P any](ctx context.Context, s *session, method mcp.MCPMethod, p P) (*R, error) {
	id := jsontext.Value(strconv.FormatInt(s.lastRequest.Add(1), 10))
	answered := make(chan message, 1)
	s.asked.Store(string(id), answered)
	defer s.asked.Delete(string(id))
	send(s, id, method, p)
	select {
	case <-ctx.Done():
		send(s, nil, mcp.MethodNotificationCancelled, cancellation{RequestID: id})
		return nil, ctx.Err()
	case m := <-answered:
		if m.Error != nil {
			return nil, fmt.Errorf("the client refused %s: %s", method, m.Error)
		}
		result := new(R)
		return result, jsonv1.Unmarshal(m.Result, result)
	}
}

func send[P any](s *session, id jsontext.Value, method mcp.MCPMethod, p P) {
	s.reply(struct {
		JSONRPC string         `json:"jsonrpc"`
		ID      jsontext.Value `json:"id,omitzero"`
		Method  mcp.MCPMethod  `json:"method"`
		Params  P              `json:"params"`
	}{mcp.JSONRPC_VERSION, id, method, p})
}

// deliver hands a response to the request that waits for it, if one does.
func (s *session) deliver(m message) {
	if answered, ok := s.asked.LoadAndDelete(string(m.ID)); ok {
		answered.(chan message) <- m
	}
}

// reply writes one line. A client that has stopped reading also closes our
// input, which is what ends the server.
func (s *session) reply(m mcp.JSONRPCMessage) {
	if m == nil {
		return
	}
	line, err := json.Marshal(m, jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false), jsontext.PreserveRawStrings(false))
	if err != nil {
		line, _ = jsonv1.Marshal(mcp.NewJSONRPCError(mcp.NewRequestId(nil), mcp.INTERNAL_ERROR, err.Error(), nil))
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	_, _ = s.out.Write(append(line, '\n'))
}
