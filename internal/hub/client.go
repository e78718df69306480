package hub

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel/fault"
)

const (
	// patience is how long a hub may be silent, whether connecting or answering a ping.
	patience = 3 * time.Second
	// failFast is how long calls fail at once after one has timed out.
	failFast = 2 * time.Second
)

// ErrSilent is why a call fails that a hub left unanswered, or that was not sent because an earlier one was.
var ErrSilent = errors.New("it has just timed out")

// Address says where a hub is and how to know it.
type Address struct {
	URL string `json:"url"`
	// Pin is the fingerprint of the hub's key. Without one, its certificate must verify.
	Pin string `json:"pin,omitzero"`
}

// Client calls one hub. It is safe for concurrent use.
type Client struct {
	Address
	transport *http.Transport

	mu       sync.Mutex
	timedOut time.Time
}

// NewClient connects on first use. A silent hub or a cut link fails a call
// within seconds, even one that is waiting.
func NewClient(address Address) *Client {
	return &Client{Address: address, transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: patience}).DialContext,
		TLSClientConfig:     address.tlsConfig(),
		TLSHandshakeTimeout: patience,
		ForceAttemptHTTP2:   true,
		IdleConnTimeout:     time.Minute,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: patience, PingTimeout: patience},
	}}
}

// Close drops the connection.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Call runs an op. A refusal is returned as the error, with the rest of its reply.
// Redirects are not followed: the token goes to the hub's own address or nowhere.
func (c *Client) Call(ctx context.Context, token, op string, request Request) (Reply, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return Reply{}, err
	}
	if len(body) > maxRequest {
		return Reply{}, errTooLarge()
	}
	if c.TimedOut() {
		return Reply{}, c.Unreachable(ErrSilent)
	}
	limited, cancel := context.WithTimeout(ctx, workTimeout+patience+time.Duration(request.WaitMillis)*time.Millisecond)
	defer cancel()
	reply, err := c.post(limited, token, op, body)
	switch {
	case err == nil && reply.Refusal != nil:
		return reply, reply.Refusal
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		return reply, ctx.Err()
	case errors.Is(err, errWrongKey) || errors.As(err, new(*tls.CertificateVerificationError)):
		return reply, fault.New(WrongCertificate, "what answers at %s is not the hub: %v", c.URL, err).
			WithHint("Nothing was sent. If the hub's key really changed, ask its operator for the new address.")
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() || isLost(err) {
		c.mu.Lock()
		c.timedOut = time.Now()
		c.mu.Unlock()
	}
	return reply, c.Unreachable(err)
}

func (c *Client) post(ctx context.Context, token, op string, body []byte) (reply Reply, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+opsPath+url.PathEscape(op), bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	if err := json.UnmarshalRead(io.LimitReader(response.Body, maxReply), &reply); err != nil || reply.Result == nil && reply.Refusal == nil {
		return reply, fmt.Errorf("its answer (%s) was cut off, or is not a hub's", response.Status)
	}
	return reply, nil
}

// TimedOut reports whether a call has just timed out, so that others fail at once.
func (c *Client) TimedOut() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Since(c.timedOut) < failFast
}

// isLost reports whether a connection was given up because a ping went unanswered. net/http exports no such error.
func isLost(err error) bool { return strings.Contains(err.Error(), "http2: client connection lost") }

// Unreachable returns the refusal for a call that the hub did not answer.
func (c *Client) Unreachable(cause error) error {
	return fault.New(Unreachable, "the hub at %s did not answer: %v", c.URL, cause).
		WithHint("Local tools still work. Call again later; a write may have arrived, so repeat it with the same key.")
}
