// Package probe is a small MCP client that drives a server process, in either
// protocol era. The demo, the doctor, the benchmark and the tests use it.
// It speaks the wire format directly, so it shares no code with the server.
package probe

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Protocol versions, one from each era.
const (
	Modern = "2026-07-28"
	Legacy = "2025-11-25"
)

// Options describe the client that is played.
type Options struct {
	Name     string
	Protocol string // Modern if empty
	// Form answers a form (its params) with an elicitation result. Without it the client has no forms.
	Form func(params jsontext.Value) jsontext.Value
	// Root is the file URL that the client offers as its root, if any.
	Root string
	// Meta is added to the _meta of each request, in the modern protocol.
	Meta Object
}

// Client is a connection to one server process. It is safe for concurrent use.
type Client struct {
	// Greeting is the server's answer to initialize or server/discover.
	Greeting jsontext.Value

	options Options
	cmd     *exec.Cmd
	writing sync.Mutex
	in      io.WriteCloser
	lastID  atomic.Int64
	pending sync.Map // request id to chan message
	ended   chan struct{}
}

type message struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id,omitzero"`
	Method  string         `json:"method,omitzero"`
	Params  jsontext.Value `json:"params,omitzero"`
	Result  jsontext.Value `json:"result,omitzero"`
	Error   jsontext.Value `json:"error,omitzero"`
}

// Object is a JSON object whose members are already encoded.
type Object map[string]jsontext.Value

// Encode returns value as JSON, faults such as duplicate keys included. It
// panics on a value that has no JSON form.
func Encode[T any](value T) jsontext.Value {
	out, err := json.Marshal(value, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
	if err != nil {
		panic(err)
	}
	return out
}

// Start runs cmd and shakes hands with it.
func Start(ctx context.Context, cmd *exec.Cmd, options Options) (*Client, error) {
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	if options.Protocol == "" {
		options.Protocol = Modern
	}
	c := &Client{options: options, cmd: cmd, in: in, ended: make(chan struct{})}
	go c.read(bufio.NewReaderSize(out, 64<<10))
	if options.Protocol == Modern {
		c.Greeting, err = c.Request(ctx, "server/discover", Object{})
	} else if c.Greeting, err = c.Request(ctx, "initialize", c.identity("")); err == nil {
		err = c.write(message{Method: "notifications/initialized"})
	}
	if err != nil {
		c.Kill()
		return nil, err
	}
	return c, nil
}

// identity describes the client, for initialize or (with a prefix) for _meta.
func (c *Client) identity(prefix string) Object {
	capabilities, key := Object{}, "capabilities"
	if c.options.Form != nil {
		capabilities["elicitation"] = jsontext.Value("{}")
	}
	if c.options.Root != "" {
		capabilities["roots"] = jsontext.Value("{}")
	}
	if prefix != "" {
		key = "clientCapabilities"
	}
	return Object{
		prefix + "protocolVersion": Encode(c.options.Protocol),
		prefix + "clientInfo":      Encode(map[string]string{"name": c.options.Name, "version": "1"}),
		prefix + key:               Encode(capabilities),
	}
}

// Request sends one request and returns its result. If ctx ends first, the request is cancelled.
func (c *Client) Request(ctx context.Context, method string, params Object) (jsontext.Value, error) {
	if params == nil {
		params = Object{}
	}
	if c.options.Protocol == Modern {
		meta := c.identity("io.modelcontextprotocol/")
		maps.Copy(meta, c.options.Meta)
		params["_meta"] = Encode(meta)
	}
	id := jsontext.Value(strconv.FormatInt(c.lastID.Add(1), 10))
	answered := make(chan message, 1)
	c.pending.Store(string(id), answered)
	defer c.pending.Delete(string(id))
	if err := c.write(message{ID: id, Method: method, Params: Encode(params)}); err != nil {
		return nil, err
	}
	select {
	case m := <-answered:
		if m.Error != nil {
			return nil, fmt.Errorf("%s failed: %s", method, m.Error)
		}
		return m.Result, nil
	case <-c.ended:
		return nil, errors.New("the server ended without answering " + method)
	case <-ctx.Done():
		return nil, errors.Join(ctx.Err(), c.write(message{Method: "notifications/cancelled", Params: Encode(Object{"requestId": id})}))
	}
}

// Result is what a tool returned.
type Result struct {
	Structured jsontext.Value `json:"structuredContent"`
	IsError    bool           `json:"isError"`
	Content    []struct {
		Text string `json:"text"`
	} `json:"content"`
}

// Call runs a tool, answering whatever the server asks on the way.
func (c *Client) Call(ctx context.Context, tool string, arguments jsontext.Value) (*Result, error) {
	params := Object{"name": Encode(tool), "arguments": arguments}
	for {
		raw, err := c.Request(ctx, "tools/call", params)
		if err != nil {
			return nil, err
		}
		var reply struct {
			Result
			InputRequests map[string]message `json:"inputRequests"`
			RequestState  string             `json:"requestState"`
		}
		if err := json.Unmarshal(raw, &reply); err != nil || len(reply.InputRequests) == 0 {
			return &reply.Result, err
		}
		responses := Object{}
		for id, request := range reply.InputRequests {
			responses[id] = c.answer(request)
		}
		params["inputResponses"], params["requestState"] = Encode(responses), Encode(reply.RequestState)
	}
}

func (c *Client) answer(request message) jsontext.Value {
	switch {
	case request.Method == "elicitation/create" && c.options.Form != nil:
		return c.options.Form(request.Params)
	case request.Method == "roots/list":
		return Encode(map[string][]map[string]string{"roots": {{"uri": c.options.Root}}})
	}
	return jsontext.Value("{}")
}

func (c *Client) read(out *bufio.Reader) {
	defer close(c.ended)
	for {
		line, err := out.ReadBytes('\n')
		var m message
		if err != nil || json.Unmarshal(line, &m) != nil {
			return
		}
		if m.Method != "" && m.ID != nil {
			go func() { _ = c.write(message{ID: m.ID, Result: c.answer(m)}) }()
		} else if answered, ok := c.pending.LoadAndDelete(string(m.ID)); ok {
			answered.(chan message) <- m
		}
	}
}

func (c *Client) write(m message) error {
	m.JSONRPC = "2.0"
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := c.in.Write(append(Encode(m), '\n'))
	return err
}

// PID returns the server's process id.
func (c *Client) PID() int { return c.cmd.Process.Pid }

// Close ends the server's input and waits for it to exit.
func (c *Client) Close() error { return errors.Join(c.in.Close(), c.cmd.Wait()) }

// Kill stops the server at once, as a crash would.
func (c *Client) Kill() {
	_ = c.cmd.Process.Kill()
	_ = c.cmd.Wait()
}
