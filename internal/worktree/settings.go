package worktree

import (
	"context"
	"strings"
	"sync"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
)

// settings has those of the user's git settings that bear on a landing, by name, all in lower case. Every spelling of a boolean is "true" or "false".
type settings map[string]string

const settingNames = `^(core\.(symlinks|autocrlf|eol|filemode|sharedrepository)|commit\.gpgsign|extensions\.compatobjectformat)$`

// settingsOf returns the way to the settings of the work tree at root, which asks git once.
func settingsOf(ctx context.Context, root string) func() (settings, error) {
	return sync.OnceValues(func() (settings, error) {
		records, err := git.Local(root).Records(ctx, "config", "-z", "--type=bool-or-str", "--get-regexp", settingNames)
		if fault.Is(err, git.Missing) || git.ExitCode(err) == 1 { // There is no git, or no such setting.
			return nil, nil
		}
		all := settings{}
		for _, record := range records {
			name, value, _ := strings.Cut(record, "\n")
			all[name] = strings.ToLower(value)
		}
		return all, err
	})
}

// isOn reports whether a setting is there, and is anything but false.
func (s settings) isOn(name string) bool { return s[name] != "" && s[name] != "false" }

func (s settings) signs() bool { return s.isOn("commit.gpgsign") }

// hashesTwice reports whether git keeps a second id for each object, for which it needs all that the object names.
func (s settings) hashesTwice() bool { return s.isOn("extensions.compatobjectformat") }
