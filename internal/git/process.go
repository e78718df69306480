package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"time"

	"ledger-mcp/internal/capped"
	"ledger-mcp/internal/detach"
	"ledger-mcp/kernel/fault"
)

// A process is one run of git.
type process struct {
	cmd  *exec.Cmd
	stop context.CancelFunc
	// explain turns what cmd returned into this package's error.
	explain func(error) error
}

func (c Command) prepare(ctx context.Context, args []string) process {
	running, stop := context.WithCancel(ctx)
	options := []string{"-c", "diff.autoRefreshIndex=false"} // "git diff" ignores GIT_OPTIONAL_LOCKS.
	for _, setting := range c.Config {
		options = append(options, "-c", setting)
	}
	stderr := capped.Buffer{Limit: 1 << 20}
	cmd := exec.CommandContext(running, "git", append(options, args...)...)
	cmd.Dir, cmd.Stderr, cmd.Env = c.Dir, &stderr, append(environment(), c.Env...)
	cmd.WaitDelay = time.Second // An ssh master or credential cache may keep the pipes open.
	detach.Command(cmd)         // or ssh would prompt
	return process{cmd, stop, func(err error) error {
		exit, exited := errors.AsType[*exec.ExitError](err)
		switch {
		case err == nil, errors.Is(err, exec.ErrWaitDelay):
			return nil
		case ctx.Err() != nil:
			return fmt.Errorf("git %s: %w", subcommand(args), context.Cause(ctx))
		case errors.Is(err, exec.ErrNotFound):
			return fault.New(Missing, "the git program is not on the PATH").WithHint("Install git, or add its folder to this process's PATH.")
		case exited:
			return failure(args, exit, stderr.Data)
		}
		return fmt.Errorf("running git in %s: %w", c.Dir, err)
	}}
}

// A server is a run of git that answers requests until its input ends, as that does if this process dies.
type server struct {
	input  io.WriteCloser
	output *bufio.Reader
	// stop ends it at once. End closes its input, waits for it, and returns its failure.
	stop func()
	end  func() error
}

// serve starts git. No context ends it, so the caller must.
func (c Command) serve(args ...string) (*server, error) {
	p := c.prepare(context.Background(), args)
	input, inputErr := p.cmd.StdinPipe()
	output, outputErr := p.cmd.StdoutPipe()
	err := errors.Join(inputErr, outputErr)
	if err == nil {
		err = p.explain(p.cmd.Start())
	}
	if err != nil {
		p.stop()
		return nil, err
	}
	return &server{input, bufio.NewReader(output), p.stop, sync.OnceValue(func() error {
		defer p.stop()
		_ = input.Close() // It may be closed already.
		return p.explain(p.cmd.Wait())
	})}, nil
}
