// Package rig runs the real program for tests: in a scratch home, on real git
// repositories, as commands, as MCP servers, and on a pseudo-terminal.
package rig

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Need returns the path of a program that a test needs. Without it the test is
// skipped, or in CI fails.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Lacking(t, program+" is not installed")
	}
	return path
}

// InCI reports whether the tests run in continuous integration, where none may be skipped for want of a program or of time.
func InCI() bool { return os.Getenv("CI") != "" }

// Rounds returns how often a race or a random run is repeated: a few times while developing, and in full in CI.
func Rounds(few, full int) int {
	if InCI() {
		return full
	}
	return few
}

// Long skips a slow test outside CI, which keeps the run that a developer waits for short.
func Long(t testing.TB) {
	t.Helper()
	if !InCI() {
		t.Skip("a long test: set CI=true to run it")
	}
}

// Lacking skips a test that this machine cannot run, or in CI fails it.
func Lacking(t testing.TB, reason string) {
	t.Helper()
	if InCI() {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Project is a person's home and a folder in which they work.
type Project struct {
	T    testing.TB
	Dir  string
	Home string   // the value of HOME
	Env  []string // added to each process's environment

	temp string // the value of TMPDIR, so that what the program leaves there goes with the test
}

// New returns a git repository with one commit, in a home of its own.
func New(t testing.TB) *Project {
	t.Helper()
	return (&Project{T: t, Home: tempDir(t), temp: tempDir(t)}).Sibling("project")
}

func tempDir(t testing.TB) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	return dir
}

// Sibling returns a new repository of the same person.
func (p *Project) Sibling(name string) *Project {
	p.T.Helper()
	other := p.In(filepath.Join(tempDir(p.T), name))
	other.Write("README.md", "# "+name+"\n")
	other.Git("init", "-q", "-b", "main")
	other.Write(".git/config", other.Read(".git/config")+"[user]\n\tname = Alice\n\temail = alice@example.com\n")
	other.Commit()
	return other
}

// In returns the same person at work in another folder.
func (p *Project) In(dir string) *Project {
	other := *p
	other.Dir = dir
	return &other
}

// Path returns the absolute path of a file of the project.
func (p *Project) Path(name string) string { return filepath.Join(p.Dir, filepath.FromSlash(name)) }

// Store returns the project's default store.
func (p *Project) Store() string { return p.Path(".git/ledger-mcp") }

// Write writes a file of the project.
func (p *Project) Write(name, content string) {
	p.T.Helper()
	Must(p.T, os.MkdirAll(filepath.Dir(p.Path(name)), 0o755))
	Must(p.T, os.WriteFile(p.Path(name), []byte(content), 0o644))
}

// Read returns a file of the project.
func (p *Project) Read(name string) string {
	p.T.Helper()
	content, err := os.ReadFile(p.Path(name))
	Must(p.T, err)
	return string(content)
}

// Git runs git in the project, and returns its trimmed output.
func (p *Project) Git(args ...string) string {
	p.T.Helper()
	out, err := p.Program("git", args...).CombinedOutput()
	if err != nil {
		p.T.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// Commit commits everything.
func (p *Project) Commit() {
	p.T.Helper()
	p.Git("add", "-A")
	p.Git("-c", "maintenance.auto=false", "commit", "-q", "--allow-empty", "-m", "work")
}

// Program prepares any program to run in the project, with only the scratch environment.
func (p *Project) Program(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = p.Dir
	cmd.Env = append([]string{
		"HOME=" + p.Home, "USERPROFILE=" + p.Home, "PATH=" + os.Getenv("PATH"), "TMPDIR=" + cmp.Or(p.temp, os.TempDir()),
		"GIT_CONFIG_NOSYSTEM=1", "NO_COLOR=1", "GORACE=atexit_sleep_ms=0 halt_on_error=1",
	}, p.Env...)
	if dir := coverageDir(); dir != "" {
		cmd.Env = append(cmd.Env, "GOCOVERDIR="+dir)
	}
	return cmd
}

// Command prepares ledger-mcp to run in the project.
func (p *Project) Command(args ...string) *exec.Cmd { return p.Program(Binary(p.T), args...) }

// Output is what a command left behind.
type Output struct {
	T              testing.TB
	Stdout, Stderr string
	Exit           int
}

// Run runs a command with no input.
func (p *Project) Run(args ...string) Output {
	p.T.Helper()
	return p.Pipe("", args...)
}

// Pipe runs a command with the given input.
func (p *Project) Pipe(input string, args ...string) Output {
	p.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd := p.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		p.T.Fatal(err)
	}
	return Output{p.T, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Want fails the test unless the command exited so, and printed each of the texts on either stream.
func (o Output) Want(exit int, texts ...string) Output {
	o.T.Helper()
	if o.Exit != exit {
		o.T.Fatalf("exit %d, want %d\nstdout: %s\nstderr: %s", o.Exit, exit, o.Stdout, o.Stderr)
	}
	Contains(o.T, o.Stdout+o.Stderr, texts...)
	return o
}

// JSON returns the standard output as JSON.
func (o Output) JSON() JSON { return JSON{o.T, []byte(o.Stdout)} }

// Must fails the test on any error.
func Must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// Value returns what a call gave, and panics on its error.
func Value[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Contains fails the test unless text holds each of the parts.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

// Absent fails the test if any file under dir holds text.
func Absent(t testing.TB, dir, text string) {
	t.Helper()
	Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(text)) {
			t.Errorf("%s holds %q", path, text)
		}
		return nil
	}))
}
