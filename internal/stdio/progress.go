package stdio

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"
)

// progressInterval is well within any client's time-out.
const progressInterval = 5 * time.Second

type progress struct {
	Token   jsontext.Value `json:"progressToken"`
	Seconds int            `json:"progress"`
}

// reportProgress tells a client that gave a token in a call's params how long the call has run, so
// that it goes on waiting for a form, a sync or a check. Nothing is sent once stop has returned.
func (s *session) reportProgress(ctx context.Context, params jsontext.Value) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	started := time.Now()
	// Most calls end before this, and so cost no goroutine and no decoding.
	first := time.AfterFunc(progressInterval, func() {
		defer close(stopped)
		var request struct {
			Meta struct {
				Token jsontext.Value `json:"progressToken"`
			} `json:"_meta"`
		}
		_ = json.Unmarshal(params, &request, lenient())
		token := request.Meta.Token
		for ctx.Err() == nil && (token.Kind() == '"' || token.Kind() == '0') {
			send(s, nil, mcp.MethodNotificationProgress, progress{token, int(time.Since(started).Seconds())})
			select {
			case <-stopping:
				return
			case <-time.After(progressInterval):
			}
		}
	})
	return func() {
		if !first.Stop() {
			close(stopping)
			<-stopped
		}
	}
}
