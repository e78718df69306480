package stdio

import (
	"bytes"
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// converse sends lines to a server whose one tool sleeps for as many seconds as its
// arguments say. It returns all that is written in the next minute of a fake clock.
func converse(t *testing.T, lines ...string) string {
	var out bytes.Buffer
	synctest.Test(t, func(t *testing.T) {
		srv := server.NewMCPServer("test", "1")
		srv.AddTool(mcp.NewTool("sleep"), func(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			var seconds uint8
			_ = json.Unmarshal(Arguments(ctx), &seconds)
			select {
			case <-time.After(time.Duration(seconds) * time.Second):
			case <-ctx.Done():
			}
			return &mcp.CallToolResult{}, nil
		})
		later, hangUp := io.Pipe()
		time.AfterFunc(time.Minute, func() { _ = hangUp.Close() })
		if err := Serve(t.Context(), srv, io.MultiReader(strings.NewReader(strings.Join(lines, "\n")+"\n"), later), &out); err != nil {
			t.Error(err)
		}
	})
	return strings.NewReplacer(`"jsonrpc":"2.0",`, "", `,"result":{"content":[]}`, "").Replace(strings.TrimSpace(out.String()))
}

func sleep(id, seconds, meta string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"method":"tools/call","params":{"name":"sleep","arguments":` + seconds + `,"_meta":{` + meta + `}}}`
}

const (
	cancelFirst = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
	ping        = `{"jsonrpc":"2.0","id":9,"method":"ping"}`
)

func TestProgressLastsAsLongAsTheCall(t *testing.T) {
	const report = `{"method":"notifications/progress","params":{"progressToken":0,"progress":`
	for want, lines := range map[string][]string{
		report + "5}}\n" + report + "10}}\n" + `{"id":1}`: {sleep("1", "12", `"progressToken":0`)},
		`{"id":1}`: {sleep("1", "4", `"progressToken":"a"`)},
		`{"id":2}`: {sleep("2", "12", "")},
		"":         {sleep("1", "12", `"progressToken":"a"`), cancelFirst},
	} {
		if got := converse(t, lines...); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", lines, got, want)
		}
	}
}

func TestABatchGetsOneArray(t *testing.T) {
	batch := func(messages ...string) string { return "[" + strings.Join(messages, ",") + "]" }
	const outOfRange = `{"id":null,"error":{"code":-32600,"message":"a batch must have 1 to 1024 messages"}}`
	for _, c := range []struct{ input, want string }{
		{batch(sleep("1", "40", ""), sleep("2", "30", ""), ping), `[{"id":9,"result":{}},{"id":2},{"id":1}]`},
		{batch(sleep("1", "1", "")) + "\n" + ping, `{"id":9,"result":{}}` + "\n" + `[{"id":1}]`},
		{batch(sleep("1", "9", ""), sleep("2", "1", "")) + "\n" + cancelFirst, `[{"id":2}]`},
		{batch(cancelFirst), ""},
		{batch("[]"), `[{"id":null,"error":{"code":-32600,"message":"not a JSON-RPC message"}}]`},
		{batch(), outOfRange},
		{batch(strings.Repeat("1,", maxCalls) + "1"), outOfRange},
		{"[" + ping, `{"id":null,"error":{"code":-32700,"message":"not JSON at byte 41: unexpected EOF"}}`},
	} {
		if got := converse(t, c.input); got != c.want {
			t.Errorf("%.200s:\ngot  %s\nwant %s", c.input, got, c.want)
		}
	}
}

// Whatever comes in, each line that goes out is JSON, and the server goes on.
func FuzzLines(f *testing.F) {
	f.Add("[" + sleep("1", "7", `"progressToken":1`) + ",1," + cancelFirst + "]")
	f.Fuzz(func(t *testing.T, input string) {
		out := converse(t, input, ping)
		for line := range strings.Lines(out) {
			if !jsontext.Value(line).IsValid(lenient()) {
				t.Errorf("wrote %q", line)
			}
		}
		if !strings.Contains(out, `{"id":9,"result":{}}`) {
			t.Errorf("no answer to a ping in %q", out)
		}
	})
}
