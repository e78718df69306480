package web_test

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

// inbox is a running ui command.
type inbox struct {
	t                *testing.T
	cmd              *exec.Cmd
	stderr           bytes.Buffer
	url, base, token string
	port             string
}

func startInbox(t *testing.T, p *rig.Project, flags ...string) *inbox {
	t.Helper()
	return startOnDefaultPort(t, p, append([]string{"--port", "0"}, flags...)...)
}

func startOnDefaultPort(t *testing.T, p *rig.Project, flags ...string) *inbox {
	t.Helper()
	in := &inbox{t: t, cmd: p.Command(append([]string{"ui"}, flags...)...)}
	in.cmd.Stderr = &in.stderr
	stdout, err := in.cmd.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, in.cmd.Start())
	t.Cleanup(func() { rig.Stop(t, in.cmd) })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		in.kill()
		t.Fatalf("ui printed no URL: %s", &in.stderr)
	}
	address, err := url.Parse(strings.TrimSpace(line))
	rig.Must(t, err)
	in.url, in.base, in.token, in.port = address.String(), "http://"+address.Host, address.Query().Get("token"), address.Port()
	if address.Hostname() != "127.0.0.1" || len(in.token) < 26 {
		t.Fatalf("ui printed %s", line)
	}
	return in
}

func (in *inbox) kill() {
	_ = in.cmd.Process.Kill()
	_ = in.cmd.Wait()
}

// headers amend a request that has the token and a JSON body. An empty value removes a header.
type headers map[string]string

var noToken = headers{"Authorization": ""}

func (in *inbox) open(method, path, body string, amend headers) *http.Response {
	in.t.Helper()
	request, err := http.NewRequestWithContext(in.t.Context(), method, in.base, strings.NewReader(body))
	rig.Must(in.t, err)
	request.URL.Opaque = path // sent as it is
	if strings.HasPrefix(path, "//") {
		request.URL.Opaque, request.URL.Path = "", path
	}
	request.Header.Set("Authorization", "Bearer "+in.token)
	request.Header.Set("Content-Type", "application/json")
	for name, value := range amend {
		if request.Header.Set(name, value); value == "" {
			request.Header.Del(name)
		}
	}
	request.Host = request.Header.Get("Host")
	response, err := (&http.Client{Timeout: rig.Patience}).Do(request)
	rig.Must(in.t, err)
	for name := range response.Header {
		if strings.HasPrefix(name, "Access-Control-") || name == "Set-Cookie" {
			in.t.Errorf("%s %s has the header %s", method, path, name)
		}
	}
	return response
}

func (in *inbox) call(status int, method, path, body string, amend headers) rig.JSON {
	in.t.Helper()
	response := in.open(method, path, body, amend)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	rig.Must(in.t, err)
	if response.StatusCode != status {
		in.t.Fatalf("%s %s %v: status %d, want %d: %s", method, path, amend, response.StatusCode, status, reply)
	}
	return rig.JSON{T: in.t, Raw: reply}
}

func (in *inbox) get(path string) rig.JSON {
	in.t.Helper()
	return in.call(200, "GET", path, "", nil)
}

// listen returns a function that reads events until one holds text.
func (in *inbox) listen(amend headers) func(text string) rig.JSON {
	response := in.open("GET", "/events", "", amend)
	in.t.Cleanup(func() { _ = response.Body.Close() })
	rig.Contains(in.t, response.Header.Get("Content-Type"), "text/event-stream")
	events := bufio.NewReader(response.Body)
	return func(text string) rig.JSON {
		in.t.Helper()
		for {
			line, err := events.ReadString('\n')
			rig.Must(in.t, err)
			if data, ok := strings.CutPrefix(line, "data: "); ok && strings.Contains(data, text) {
				return rig.JSON{T: in.t, Raw: []byte(data)}
			}
		}
	}
}

func answer(id, decision string) string { return `{"id":"` + id + `","decision":"` + decision + `"}` }

func ask(s *rig.Server, args rig.Args) string {
	s.T.Helper()
	args["wait"] = 0
	return s.Call("ask", args).OK().Get("id")
}

// askApproval has the agent send something that looks like a secret.
func askApproval(s *rig.Server) string {
	s.T.Helper()
	return s.Call("ask", rig.Args{"question": "Use it?", "context": "Marker: postgres://app:" + "h7Kq2mZx9vLp" + "@db.internal/app"}).
		Refused("secret-detected").Get("question")
}

func TestRoutesCarryAQuestionToItsAnswer(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	in, agent := startInbox(t, p), p.Serve("codex")
	in.call(200, "GET", "/whoami", "", noToken).Want("project", "project", "port", in.port, "repoPath", p.Dir)
	next := in.listen(nil)
	next("asks").Want("asks", "[]")

	first := ask(agent, rig.Args{"question": "Which?", "context": "All of it.", "options": []string{"a", "b"}})
	second := ask(agent, rig.Args{"question": "And then?"})
	next(second).Want("asks.0.id", first, "asks.1.id", second)
	in.get("/model").Want("asks.0.question", "Which?", "asks.0.askedBy", "codex", "asks.0.status", "pending", "asks.0.by", "null", "asks.0.expired", "false")

	waiting := agent.Go("ask", rig.Args{"id": first, "wait": 100})
	in.call(400, "POST", "/answer", answer(first, "go"), nil).Refused("invalid-argument", "choice")
	in.call(200, "POST", "/answer", `{"id":"`+first+`","decision":"go","choice":"b","note":"gently"}`, headers{"Origin": "http://localhost:" + in.port}).OK()
	waiting().Want("status", "go", "choice", "b", "note", "gently", "by", "you", "channel", "web")
	in.call(409, "POST", "/answer", answer(first, "deny"), nil).Refused("already-decided")
	next(`"status":"go"`).Want("asks.0.id", first, "asks.1.status", "pending")
	in.get("/ask/"+first).Want("status", "go", "context", "All of it.", "decisions.0.question", "Which?", "decisions.0.decision", "go", "decisions.0.by", "you")
}

func TestExpiryIsAnEvent(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	in := startInbox(t, p)
	next := in.listen(nil)
	id := ask(p.Serve("codex"), rig.Args{"question": "Soon?", "timeout": "1s"})
	next(`"expired":true`).Want("asks.0.status", "deny", "asks.0.by", "timeout")
	in.call(409, "POST", "/answer", answer(id, "go"), nil)
}

func TestRefusalsChangeNothing(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	in, id := startInbox(t, p), ask(p.Serve("codex"), rig.Args{"question": "Ship?"})
	before, valid := p.Run("log", "--json").Want(0).Stdout, answer(id, "go")
	for _, c := range []struct {
		status     int
		code, body string
		amend      headers
	}{
		{401, "token-required", valid, noToken},
		{401, "token-required", valid, headers{"Authorization": "Bearer " + in.token[1:]}},
		{403, "forbidden", valid, headers{"Origin": "http://example.test"}},
		{403, "forbidden", valid, headers{"Origin": "null"}},
		{403, "forbidden", valid, headers{"Origin": "http://127.0.0.1:1"}},
		{403, "forbidden", valid, headers{"Origin": "https://127.0.0.1:" + in.port}},
		{403, "forbidden", valid, headers{"Host": "example.test:" + in.port}},
		{403, "forbidden", valid, headers{"Host": "localhost"}},
		{415, "bad-content-type", valid, headers{"Content-Type": ""}},
		{415, "bad-content-type", valid, headers{"Content-Type": "text/plain"}},
		{415, "bad-content-type", valid, headers{"Content-Type": "application/json; charset=utf-8"}},
		{413, "too-large", valid + strings.Repeat(" ", 4097-len(valid)), nil},
		{400, "invalid-argument", valid[:len(valid)-1], nil},
		{400, "invalid-argument", `null`, nil},
		{400, "invalid-argument", answer(id, "yes"), nil},
		{400, "invalid-argument", `{"id":"` + id + `"}`, nil},
		{400, "invalid-argument", `{"decision":"deny",` + valid[1:], nil},
		{400, "invalid-argument", `{"channel":"form",` + valid[1:], nil},
		{404, "not-found", answer("ask-nosuch", "go"), nil},
	} {
		in.call(c.status, "POST", "/answer", c.body, c.amend).Refused(c.code)
	}
	project := in.get("/model").Get("projects.0.id")
	for _, path := range []string{"/", "/model", "/events", "/ask/" + id, "/view/" + project + "/log"} {
		if reply := in.call(401, "GET", path, "", noToken); strings.Contains(string(reply.Raw), "Ship?") {
			t.Errorf("%s shows the question without the token", path)
		}
		in.call(403, "GET", path, "", headers{"Host": "example.test:" + in.port})
		in.call(403, "GET", path, "", headers{"Origin": "http://example.test"})
	}
	for _, path := range []string{"/ask/%", "/ask/%E0%A4%A", "/ask/%ff", "/ask/a%2Fb", "/ask/", "//model", "/page/../model"} {
		in.call(400, "GET", path, "", nil)
	}
	in.call(405, "OPTIONS", "/answer", "", nil)
	in.call(405, "OPTIONS", "*", "", nil)
	in.call(405, "GET", "/answer", "", nil)
	if after := p.Run("log", "--json").Stdout; after != before {
		t.Fatalf("the log changed:\n%s", after)
	}
	in.call(200, "POST", "/answer", valid+strings.Repeat(" ", 4096-len(valid)), nil).Want("status", "go")
}

func TestOpenAnswersNeverReachApprovals(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	in, agent := startInbox(t, p, "--open-answers"), p.Serve("codex")
	approval := askApproval(agent)
	plain := ask(agent, rig.Args{"question": "Ship?"})
	hides := func(reply rig.JSON) rig.JSON {
		t.Helper()
		if text := string(reply.Raw); strings.Contains(text, approval) || strings.Contains(text, "secret") {
			t.Fatalf("the approval shows in %s", text)
		}
		return reply
	}
	next := in.listen(noToken)
	hides(next("asks")).Want("asks.0.id", plain)
	project := hides(in.call(200, "GET", "/model", "", noToken)).Get("projects.0.id")
	hides(in.call(401, "GET", "/ask/"+approval, "", noToken))
	hides(in.call(401, "GET", "/view/"+project+"/log", "", noToken))
	in.call(401, "POST", "/answer", answer(approval, "go"), noToken)
	in.call(401, "POST", "/answer", answer(approval, "deny"), noToken)
	in.call(401, "GET", "/model", "", headers{"Authorization": "Bearer wrong"})
	in.call(403, "POST", "/answer", answer(plain, "go"), headers{"Authorization": "", "Origin": "http://example.test"})

	rig.Contains(t, in.get("/ask/"+approval).Want("status", "pending").Get("context"), "Marker")
	in.call(200, "POST", "/answer", answer(approval, "deny"), nil)
	in.call(200, "POST", "/answer", answer(plain, "go"), noToken).Want("by", "you", "channel", "relayed")
	hides(next("asks")).Want("asks.0.status", "go") // the approval's decision made no event
	hides(in.call(200, "GET", "/ask/"+plain, "", noToken)).Want("decisions.0.id", plain)
}

func TestAllCoversProjectsOldAndNew(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	first := ask(p.Serve("codex"), rig.Args{"question": "Here?"})
	outside := p.In(p.Home)
	outside.Run("ui", "--port", "0").Want(1, "no-project")
	in := startInbox(t, outside, "--all")
	next := in.listen(nil)
	next(first)
	late := p.Sibling("late").Serve("codex")
	second := ask(late, rig.Args{"question": "There?"})
	model := next(second).Want("asks.0.id", first, "projects.1.name", "late")
	model.Want("asks.1.project", model.Get("projects.1.id"))
	in.call(200, "POST", "/answer", answer(second, "deny"), nil)
	late.Call("ask", rig.Args{"id": second}).Want("status", "deny")
}

func TestPortsAndStopping(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	first, second := startOnDefaultPort(t, p), startOnDefaultPort(t, p)
	for _, in := range []*inbox{first, second} {
		if port, _ := strconv.Atoi(in.port); port < 5330 || port > 5344 || first.port == second.port || first.token == second.token {
			t.Fatalf("the inboxes are %s and %s", first.url, second.url)
		}
	}
	taken, err := net.Listen("tcp4", "127.0.0.1:0")
	rig.Must(t, err)
	defer taken.Close()
	p.Run("ui", "--port", strconv.Itoa(taken.Addr().(*net.TCPAddr).Port)).Want(1, "port-in-use")
	p.Run("ui", "--port", "70000").Want(2)

	if runtime.GOOS != "windows" {
		first.listen(nil)("asks")
		first.call(200, "GET", "/?token="+first.token, "", noToken)
		rig.Must(t, first.cmd.Process.Signal(os.Interrupt))
		rig.Must(t, first.cmd.Wait())
		if strings.Contains(first.stderr.String(), first.token) {
			t.Errorf("the token is in the diagnostics: %s", &first.stderr)
		}
	}
}
