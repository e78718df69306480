package history

import (
	"os"
	"path/filepath"
	"strings"

	"ledger-mcp/internal/git"
)

// IncludePush lets h read the objects of a push that a pre-receive hook has yet to accept. Git keeps those
// in a folder that only the hook's environment names, so a throwaway repository borrows them beside the others.
func (h *History) IncludePush() error {
	pushed := os.Getenv("GIT_QUARANTINE_PATH")
	if pushed == "" {
		return nil
	}
	facts, err := h.git.Line(h.ctx, "rev-parse", "--show-object-format", "--path-format=absolute", "--git-path", "objects")
	if err != nil {
		return err
	}
	format, accepted, _ := strings.Cut(facts, "\n")
	if h.borrower, err = os.MkdirTemp("", "ledger-mcp-push-"); err != nil {
		return err
	}
	if _, err := git.Run(h.ctx, h.borrower, "init", "--quiet", "--bare", "--template=", "--object-format="+format); err != nil {
		return err
	}
	objects := filepath.Join(h.borrower, "objects")
	h.git = h.git.WithEnv("GIT_OBJECT_DIRECTORY=" + objects)
	return os.WriteFile(filepath.Join(objects, "info", "alternates"), []byte(lines([]string{accepted, pushed})), 0o600)
}
