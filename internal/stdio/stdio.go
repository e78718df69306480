// Package stdio carries an mcp-go server over standard input and output.
//
// It stands in for mcp-go's own stdio loop, which reads lines of any length,
// runs calls on a fixed pool that blocked calls can fill, and decodes a call's
// arguments many times over. Here a line has a limit, each tool call has its
// own goroutine, and arguments reach the handler as the bytes that were sent.
// It also takes batches, and reports progress on calls that take long.
// The protocol itself stays with mcp-go.
package stdio

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

const (
	// maxLine leaves room for the envelope around the largest input.
	maxLine = 65 << 20
	// maxCalls bounds the memory of calls in flight.
	maxCalls = 1024
	// grace is how long calls may run after the input ends, before they are cancelled.
	grace = 700 * time.Millisecond
	// exitWithin is how long after its client has gone a server waits for calls that
	// cannot stop at once, such as a landing that has begun to write.
	exitWithin = 1700 * time.Millisecond
)

// ErrOrphaned is the cause with which to end [Serve] when the client may have been
// gone for a second already, which leaves its calls less time.
var ErrOrphaned = errors.New("the client's process has ended")

// message is a JSON-RPC message of any kind.
type message struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id,omitzero"`
	Method  string         `json:"method,omitzero"`
	Params  *params        `json:"params,omitzero"`
	Result  jsontext.Value `json:"result,omitzero"`
	Error   jsontext.Value `json:"error,omitzero"`
}

type params struct {
	Arguments jsontext.Value `json:"arguments,omitzero"`
	Rest      jsontext.Value `json:",embed"`
}

type argumentsKey struct{}

// Arguments returns the exact arguments of the tool call that ctx belongs to.
func Arguments(ctx context.Context) jsontext.Value {
	arguments, _ := ctx.Value(argumentsKey{}).(jsontext.Value)
	return arguments
}

type connection struct {
	*session
	server *server.MCPServer
	in     *bufio.Reader
	ended  chan error

	// turn passes the reading to an idle goroutine, of which idle holds a place for each.
	turn, idle chan struct{}
	slots      chan struct{} // held by each call in flight
	inFlight   sync.Map      // request id to context.CancelFunc
}

// Serve answers messages from in on out, until in or ctx ends.
func Serve(ctx context.Context, srv *server.MCPServer, in io.Reader, out io.Writer) (err error) {
	c := &connection{
		session: newSession(out), server: srv, in: bufio.NewReaderSize(in, 64<<10), ended: make(chan error, 1),
		turn: make(chan struct{}), idle: make(chan struct{}, 2), slots: make(chan struct{}, maxCalls),
	}
	ctx, cancelCalls := context.WithCancel(srv.WithContext(ctx, c.session))
	go c.work(ctx)
	left := exitWithin
	select {
	case err = <-c.ended:
		c.drain(grace)
		left -= grace
	case <-ctx.Done():
		if errors.Is(context.Cause(ctx), ErrOrphaned) {
			left -= time.Second
		}
	}
	cancelCalls()
	c.drain(left)
	return err
}

// drain waits up to limit for the calls in flight.
func (c *connection) drain(limit time.Duration) {
	for deadline := time.Now().Add(limit); len(c.slots) > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

// work reads up to a tool call, leaves the reading to another goroutine, and
// runs the call itself. So no call waits for a thread to wake, and the few
// goroutines that take turns keep their grown stacks.
func (c *connection) work(ctx context.Context) {
	for {
		call, err := c.nextCall(ctx)
		if err != nil {
			if errors.Is(err, io.EOF) {
				err = nil
			}
			c.ended <- err
			return
		}
		select {
		case c.turn <- struct{}{}:
		default:
			go c.work(ctx)
		}
		call()
		select {
		case c.idle <- struct{}{}:
		default:
			return
		}
		select {
		case <-c.turn:
			<-c.idle
		case <-ctx.Done():
			return
		}
	}
}

// nextCall handles messages until one is a tool call, which it returns to be run.
func (c *connection) nextCall(ctx context.Context) (call func(), err error) {
	for call == nil && err == nil {
		var line []byte
		line, err = c.readLine()
		// After a last line with no end, the next read meets the error again.
		switch line = bytes.TrimSpace(line); {
		case len(line) == 0:
		case line[0] == '[':
			c.dispatchBatch(ctx, line)
			err = nil
		default:
			call, err = c.dispatch(ctx, line, c.reply), nil
		}
	}
	return call, err
}

// readLine refuses a line as soon as it is too long, and returns nothing of it.
func (c *connection) readLine() (line []byte, err error) {
	tooLong := false
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = c.in.ReadSlice('\n')
		if !tooLong && len(line)+len(part) > maxLine {
			c.reply(refusal(leadingID(line), mcp.INVALID_REQUEST, fmt.Sprintf("too-large: a message may have %d MiB", maxLine>>20)))
			line, tooLong = nil, true
		}
		if !tooLong {
			line = append(line, part...)
		}
	}
	return line, err
}

// lenient leaves duplicate keys and bad Unicode for the tool to refuse by name.
func lenient() json.Options {
	return json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// leadingID returns the id of a broken message, if it comes before the break.
func leadingID(line []byte) jsontext.Value {
	var m message
	_ = json.Unmarshal(line[:min(len(line), 4096)], &m, lenient())
	return m.ID
}

// A responder takes the response to one message, exactly once. That is nil if the message gets none.
type responder func(mcp.JSONRPCMessage)

// dispatch handles a message, unless it is a tool call, which it returns to be run.
func (c *connection) dispatch(ctx context.Context, text []byte, respond responder) (call func()) {
	var m message
	var response mcp.JSONRPCMessage
	switch err := json.Unmarshal(text, &m, lenient()); {
	case err != nil:
		response = unreadable(m.ID, err)
	case m.Method == "" && (m.Result != nil || m.Error != nil):
		c.deliver(m)
	case m.Method == string(mcp.MethodNotificationCancelled) && m.Params != nil:
		var p cancellation
		if json.Unmarshal(m.Params.Rest, &p) == nil {
			if cancel, ok := c.inFlight.Load(string(p.RequestID)); ok {
				cancel.(context.CancelFunc)()
			}
		}
	case m.Method == string(mcp.MethodToolsCall) && m.ID != nil && m.Params != nil:
		return c.admit(ctx, m, respond)
	default:
		response = c.server.HandleMessage(ctx, text)
		c.flushNotification()
	}
	respond(response)
	return nil
}

type cancellation struct {
	RequestID jsontext.Value `json:"requestId"`
}

// admit registers a call before the next line is read, so that a
// cancellation right behind it finds it.
func (c *connection) admit(parent context.Context, m message, respond responder) (call func()) {
	select {
	case c.slots <- struct{}{}:
	default:
		respond(refusal(m.ID, mcp.INTERNAL_ERROR, fmt.Sprintf("busy: %d calls are in flight", maxCalls)))
		return nil
	}
	ctx, cancel := context.WithCancel(context.WithValue(parent, argumentsKey{}, m.Params.Arguments))
	m.Params.Arguments = nil
	c.inFlight.Store(string(m.ID), cancel)
	return func() {
		defer func() { cancel(); <-c.slots }()
		envelope, _ := json.Marshal(m, lenient()) // it was decoded with the same options
		stop := c.reportProgress(ctx, m.Params.Rest)
		response := c.server.HandleMessage(ctx, envelope)
		stop()
		c.inFlight.Delete(string(m.ID))
		if ctx.Err() != nil && parent.Err() == nil {
			response = nil // The protocol wants none for a call that the client cancelled.
		}
		respond(response)
	}
}

// unreadable returns the response to a message that could not be decoded.
func unreadable(id jsontext.Value, err error) message {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return refusal(id, mcp.PARSE_ERROR, fmt.Sprintf("not JSON at byte %d: %v", syntax.ByteOffset, syntax.Err))
	}
	return refusal(id, mcp.INVALID_REQUEST, "not a JSON-RPC message")
}

func refusal(id jsontext.Value, code int, text string) message {
	if len(id) == 0 {
		id = jsontext.Value("null")
	}
	details, _ := json.Marshal(mcp.JSONRPCErrorDetails{Code: code, Message: text}, lenient())
	return message{JSONRPC: mcp.JSONRPC_VERSION, ID: id, Error: details}
}
