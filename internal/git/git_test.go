package git_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
)

func newRepo(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(dir, "none"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	if _, err := git.Run(t.Context(), dir, "init", "-q"); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestAHooksEnvironmentIsIgnored(t *testing.T) {
	dir := newRepo(t)
	t.Setenv("GIT_DIR", filepath.Join(newRepo(t), ".git"))
	t.Setenv("GIT_INDEX_FILE", "elsewhere")
	if got, err := git.Line(t.Context(), dir, "rev-parse", "--git-path", "index"); got != ".git/index" || err != nil {
		t.Errorf("the index is %q, %v", got, err)
	}
}

func TestReadingLeavesTheIndexAlone(t *testing.T) {
	dir := newRepo(t)
	file, index := filepath.Join(dir, "f"), filepath.Join(dir, ".git", "index")
	err := os.WriteFile(file, []byte("a"), 0o600)
	_, added := git.Run(t.Context(), dir, "add", "f")
	before, read := os.ReadFile(index)
	if err := errors.Join(err, added, read, os.Chtimes(file, time.Unix(1e9, 0), time.Unix(1e9, 0))); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"status", "diff"} {
		_, err := git.Run(t.Context(), dir, command)
		if after, _ := os.ReadFile(index); err != nil || string(after) != string(before) {
			t.Errorf("git %s rewrote the index, or failed: %v", command, err)
		}
	}
}

func TestAServerThatWantsAPasswordGetsNoPrompt(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	t.Setenv("no_proxy", "*")
	_, err := git.Run(t.Context(), newRepo(t), "ls-remote", strings.Replace(server.URL, "://", "://sesame@", 1))
	if !fault.Is(err, git.Failed) || git.ExitCode(err) != 128 || !strings.Contains(err.Error(), "prompts disabled") || strings.Contains(err.Error(), "sesame") {
		t.Errorf("got %v", err)
	}
}

func TestFailures(t *testing.T) {
	dir := newRepo(t)
	if _, err := (git.Command{Dir: dir, Limit: 3}).Run(t.Context(), "version"); !fault.Is(err, fault.TooLarge) {
		t.Errorf("past the limit: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := git.Run(ctx, dir, "version"); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := git.Run(t.Context(), dir, "version"); !fault.Is(err, git.Missing) {
		t.Errorf("without git: %v", err)
	}
}

func TestAFailureSaysNothingOfOurOwnSettings(t *testing.T) {
	_, err := git.Local(newRepo(t)).Run(t.Context(), "update-ref", "refs/heads/main", "nothing")
	if err == nil || !strings.Contains(err.Error(), "nothing") || strings.Contains(err.Error(), "fsync") {
		t.Errorf("got %v", err)
	}
}
