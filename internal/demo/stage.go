// Package demo tells the product's story by living it. In a temporary folder,
// real server processes with homes of their own take a change to a commit in a real
// git repository. Each thing that the story claims is checked before it is told.
package demo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/git"
	"ledger-mcp/internal/probe"
	"ledger-mcp/kernel/fault"
)

// Failed is the code of a step that did not come out as the story says.
const Failed = "demo-failed"

// An Audience is told the story as it happens.
type Audience interface {
	// Chapter starts a part, and says what it is about.
	Chapter(title, about string)
	// Step tells who did what, and what came of it.
	Step(who, did, outcome string)
	// Quote shows text that someone was shown.
	Quote(text string)
}

// Run plays the story with servers started from program, and leaves nothing behind.
func Run(ctx context.Context, program string, audience Audience) (err error) {
	dir, err := os.MkdirTemp("", "ledger-mcp-demo-")
	if err != nil {
		return err
	}
	s := &stage{ctx: ctx, program: program, dir: dir, audience: audience}
	defer func() {
		for _, server := range s.servers {
			_ = server.Close()
		}
		err = errors.Join(cmp.Or(ctx.Err(), err), os.RemoveAll(dir))
	}()
	s.play()
	return s.err
}

// stage keeps the first error, after which nothing more is done or told.
type stage struct {
	ctx      context.Context
	program  string
	dir      string
	audience Audience
	servers  []*probe.Client
	err      error
}

func (s *stage) do(step func() error) {
	if s.err == nil {
		s.err = step()
	}
}

func (s *stage) chapter(title, about string) {
	if s.err == nil {
		s.audience.Chapter(title, about)
	}
}

func (s *stage) quote(text string) {
	if s.err == nil {
		s.audience.Quote(text)
	}
}

// tell tells a step if its outcome holds, and else ends the story.
func (s *stage) tell(who, did string, holds bool, format string, args ...any) {
	outcome := fmt.Sprintf(format, args...)
	if s.err == nil && !holds {
		s.err = failure("%s, %s: it is not so that: %s", who, did, outcome)
	} else if s.err == nil {
		s.audience.Step(who, did, outcome)
	}
}

func failure(format string, args ...any) error {
	return fault.New(Failed, format, args...).WithHint("This is a fault in ledger-mcp or in this machine's git. Please report it.")
}

// isolation overrides whatever would lead git or a server to the real person's settings.
func isolation(home string) []string {
	return []string{"HOME=" + home, "USERPROFILE=" + home, "XDG_CONFIG_HOME=" + home, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_GLOBAL=" + filepath.Join(home, ".gitconfig"), "GIT_CONFIG_COUNT=0", "GIT_TEMPLATE_DIR="}
}

// A person has a home, and a clone to work in.
type person struct {
	*stage
	name, home, clone string
}

func (s *stage) newPerson(name string) *person {
	home := filepath.Join(s.dir, name)
	p := &person{s, name, home, filepath.Join(home, "shop")}
	user := strings.ToLower(name)
	p.write("../.gitconfig", fmt.Sprintf("[user]\nname = %s\nemail = %s@example.com\n[init]\ndefaultBranch = main\n", name, user))
	s.do(func() error { return os.Mkdir(p.clone, 0o700) })
	return p
}

func (p *person) git(args ...string) {
	p.do(func() error {
		_, err := git.Command{Dir: p.clone, Env: isolation(p.home)}.Run(p.ctx, args...)
		return err
	})
}

func (p *person) write(name, content string) {
	path := filepath.Join(p.clone, name)
	p.do(func() error { return os.MkdirAll(filepath.Dir(path), 0o700) })
	p.do(func() error { return os.WriteFile(path, []byte(content), 0o600) })
}

func (p *person) holds(name, content string) bool {
	there, err := os.ReadFile(filepath.Join(p.clone, name))
	return err == nil && string(there) == content
}

func (p *person) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.ctx, p.program, args...)
	cmd.Dir, cmd.WaitDelay = p.clone, time.Second
	cmd.Env = append(slices.DeleteFunc(os.Environ(), clients.BelongsToCaller), isolation(p.home)...)
	return cmd
}

// run types a ledger-mcp command, and returns its output.
func (p *person) run(args ...string) (output string) {
	p.do(func() error {
		var stdout, stderr bytes.Buffer
		cmd := p.command(args...)
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		if err := cmd.Run(); err != nil {
			return failure("ledger-mcp %s: %v: %s", args[0], err, &stderr)
		}
		output = stdout.String()
		return nil
	})
	return output
}

// An agent is a client with a server of its own.
type agent struct {
	*person
	title  string
	server *probe.Client
	// answer is what the person puts in the next form. Without one they close it.
	answer map[string]string
	// shown is the last form's text.
	shown string
}

func (p *person) start(client, title string) *agent {
	a := &agent{person: p, title: p.name + "'s " + title}
	p.do(func() (err error) {
		if a.server, err = probe.Start(p.ctx, p.command("serve"), probe.Options{Name: client, Form: a.fill}); err == nil {
			p.servers = append(p.servers, a.server)
		}
		return err
	})
	return a
}

func (a *agent) fill(params jsontext.Value) jsontext.Value {
	var form struct {
		Message string `json:"message"`
	}
	answer := a.answer
	a.answer = nil
	if json.Unmarshal(params, &form) != nil || answer == nil {
		return jsontext.Value(`{"action": "cancel"}`)
	}
	a.shown = form.Message
	return probe.Encode(args{"action": "accept", "content": answer})
}

// args are a tool's arguments, as a model would write them.
type args map[string]any

// call runs a tool that must succeed.
func (a *agent) call(tool string, arguments args) result {
	r := a.try(tool, arguments)
	if a.err == nil && !r.OK {
		a.err = failure("%s, %s: %s", a.title, tool, r.raw)
	}
	return r
}

func (a *agent) try(tool string, arguments args) (r result) {
	a.do(func() error {
		reply, err := a.server.Call(a.ctx, tool, probe.Encode(arguments))
		if err != nil {
			return failure("%s, %s: %v", a.title, tool, err)
		}
		r.raw = string(reply.Structured)
		return json.Unmarshal(reply.Structured, &r)
	})
	return r
}
