package stdio

import (
	"bytes"
	"context"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"
)

// dispatchBatch handles an array of messages, which protocol 2025-03-26 allows. Its
// calls run side by side, and the last to end writes all the responses as one array.
func (c *connection) dispatchBatch(ctx context.Context, line []byte) {
	if err := json.Unmarshal(line, new(jsontext.Value), lenient()); err != nil {
		c.reply(unreadable(nil, err))
		return
	}
	messages := elements(line, maxCalls+1)
	if len(messages) == 0 || len(messages) > maxCalls {
		c.reply(refusal(nil, mcp.INVALID_REQUEST, fmt.Sprintf("a batch must have 1 to %d messages", maxCalls)))
		return
	}
	var mu sync.Mutex
	var responses []mcp.JSONRPCMessage
	left := len(messages)
	collect := func(response mcp.JSONRPCMessage) {
		mu.Lock()
		defer mu.Unlock()
		if response != nil {
			responses = append(responses, response)
		}
		left--
		if left == 0 && responses != nil {
			c.reply(responses)
		}
	}
	for _, text := range messages {
		if call := c.dispatch(ctx, text, collect); call != nil {
			go call()
		}
	}
}

// elements returns the first values of a valid array, up to limit.
func elements(array []byte, limit int) (values []jsontext.Value) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(array), lenient())
	_, _ = dec.ReadToken()
	for len(values) < limit {
		value, err := dec.ReadValue()
		if err != nil {
			break
		}
		values = append(values, value.Clone())
	}
	return values
}
