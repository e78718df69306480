// Package sandbox runs a program that someone else wrote, with no shell, a
// minimal environment, and no process left when it ends or when we do.
//
// Under bubblewrap (Linux) or sandbox-exec (macOS) the program sees only the
// system, the installed toolchains and its own [Folders], and can write only the
// last. It keeps the network. Elsewhere it runs with all of the user's rights.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Kind names a way to confine a program.
type Kind string

// The kinds.
const (
	None       Kind = "none"
	Bubblewrap Kind = "bubblewrap"
	Seatbelt   Kind = "sandbox-exec"
)

// A Sandbox runs jobs. The zero Sandbox is not valid: use [Find].
type Sandbox struct {
	Kind Kind
	// Why says why the Kind is [None].
	Why     string
	program string
}

// Folders is a folder that holds all that a job may write, under an absolute path with no links.
type Folders string

// Work is where a job starts.
func (f Folders) Work() string { return filepath.Join(string(f), "work") }

// Cache is where tools are told to keep their downloads and build results.
func (f Folders) Cache() string { return filepath.Join(string(f), "cache") }

// Home is the job's HOME.
func (f Folders) Home() string { return filepath.Join(string(f), "home") }

// Temp is the job's TMPDIR, unless the sandbox has its own.
func (f Folders) Temp() string { return filepath.Join(string(f), "tmp") }

func (f Folders) all() []string { return []string{f.Work(), f.Cache(), f.Home(), f.Temp()} }

// A Job is one program to run.
type Job struct {
	Args    []string
	Folders Folders
	// Env names the variables to pass on, beside those that every job gets.
	Env []string
	// Hide lists files and folders that stay out of reach even inside a system
	// folder or a toolchain. No program on the PATH is taken from them.
	Hide   []string
	Output io.Writer // gets both standard output and standard error
}

// exitNotStarted is the status of a program that could not start, as a shell reports it.
const exitNotStarted = 127

// Run runs a job and returns its exit status. If ctx ends first, it kills every
// process of the job and returns the context's cause.
func (s Sandbox) Run(ctx context.Context, job Job) (int, error) {
	host := surveyHost(job.Hide)
	if err := job.Folders.prepare(host); err != nil {
		return 0, err
	}
	cmd, err := s.command(job, host)
	if err != nil {
		fmt.Fprintln(job.Output, err)
		return exitNotStarted, nil
	}
	// With a pipe of our own, the wait ends with the program, and not with the last child that holds its output.
	reader, writer, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(job.Output, reader)
	}()
	cmd.Stdout, cmd.Stderr = writer, writer
	err = s.supervise(ctx, cmd)
	_ = writer.Close()
	// With no sandbox, a process that left the group can hold the pipe for ever.
	giveUp := time.AfterFunc(2*time.Second, func() { _ = reader.Close() })
	<-copied
	giveUp.Stop()

	switch {
	case ctx.Err() != nil:
		return 0, context.Cause(ctx)
	case cmd.ProcessState != nil:
		return exitStatus(cmd.ProcessState), nil
	case errors.As(err, new(*os.PathError)) && s.Kind == None:
		fmt.Fprintln(job.Output, err)
		return exitNotStarted, nil
	}
	return 0, fmt.Errorf("starting %s: %w", cmd.Path, err)
}

// command returns the job as this sandbox runs it, or an error if there is no such program.
func (s Sandbox) command(job Job, h host) (*exec.Cmd, error) {
	program, err := h.lookPath(job.Args[0], job.Folders.Work())
	if err != nil {
		return nil, err
	}
	var cmd *exec.Cmd
	switch s.Kind {
	case Bubblewrap:
		cmd = exec.Command(s.program, bubblewrapArgs(job, h)...)
		cmd.Env = h.environment(mounted, "/tmp", job.Env)
		return cmd, nil
	case Seatbelt:
		cmd = exec.Command(s.program, seatbeltArgs(job, h)...)
	default:
		cmd = exec.Command(program, job.Args[1:]...)
	}
	cmd.Dir, cmd.Env = job.Folders.Work(), h.environment(job.Folders, job.Folders.Temp(), job.Env)
	return cmd, nil
}

// RunInGroup runs cmd until it ends or ctx does, and then kills all that it started.
func RunInGroup(ctx context.Context, cmd *exec.Cmd) error {
	kill, err := startGroup(cmd)
	if err != nil {
		return err
	}
	defer kill()
	defer context.AfterFunc(ctx, kill)()
	return cmd.Wait()
}

// prepare makes the folders, and links the user's version managers into the
// job's home, where they look for their toolchains.
func (f Folders) prepare(h host) error {
	for _, dir := range f.all() {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	home, err := os.OpenRoot(f.Home()) // An earlier job may have left links that lead out of it.
	if err != nil {
		return err
	}
	defer home.Close()
	for name, target := range h.managers {
		// The link may be there already, and Windows may refuse it: the tool then says what it lacks.
		_ = home.MkdirAll(filepath.Dir(name), 0o700)
		_ = home.Symlink(target, name)
	}
	return nil
}
