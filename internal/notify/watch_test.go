package notify_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func TestWatch(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	posted := make(chan string, 16)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posted <- r.Header.Get("X-Team") + " " + string(body)
	}))
	defer hook.Close()
	a := p.Agent("claude-code")
	a.Call("ask", rig.Args{"question": "Before\x1b[2J?", "context": rig.HandoffBody, "wait": 0}).OK()

	watcher := p.Terminal("watch", "--webhook-url", hook.URL, "--webhook-header", "X-Team: blue")
	shown := watcher.Expect(`New question from claude-code in project: Before\x1b[2J?`)
	rig.Contains(t, <-posted, "blue {", `"kind":"question"`, `"next":"ledger-mcp answer ask-`)
	id := a.Send(rig.Handoff("share", "codex", nil))
	shown += watcher.Expect("handoff_open with " + id)
	shown += watcher.Expect("ledger-mcp show " + a.Server.ProposeTo("codex", "A change").Get("id"))
	if strings.Contains(shown, rig.HandoffBody) || strings.Count(shown, "Before") != 1 {
		t.Fatalf("a body was shown, or a question twice:\n%s", shown)
	}
	for body := ""; !strings.Contains(body, "proposal"); {
		if body = <-posted; strings.Contains(body, rig.HandoffBody) {
			t.Fatal(body)
		}
	}

	once := p.In(p.Home).Run("watch", "--once", "--all", "--webhook-url", "http://"+rig.FreeAddress(t)+"/hidden-path").Want(0, id, "warning: the webhook failed")
	if strings.Count(once.Stdout, "\n") != 3 || strings.Contains(once.Stderr, "hidden-path") {
		t.Fatal(once)
	}
	p.Run("watch", "--webhook-url", "nowhere").Want(2)
}

func TestDesktopNoticesStayText(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("stands in for notify-send")
	}
	p := rig.New(t)
	p.Serve("codex").Ask("--help <b>$(id)</b>")
	p.Write("bin/notify-send", "#!/bin/sh\nprintf '%s|' \"$@\" > notified\n")
	rig.Must(t, os.Chmod(p.Path("bin/notify-send"), 0o755))
	p.Env = []string{"PATH=" + p.Path("bin")}
	p.Run("watch", "--once", "--desktop").Want(0)
	rig.Contains(t, p.Read("notified"), "--|New question from codex in project|--help &lt;b&gt;$(id)&lt;/b&gt;")
}
