package check

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"ledger-mcp/internal/sandbox"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/policy"
	"ledger-mcp/kernel/secret"
)

// The statuses of a check that are no exit status.
const (
	TimedOut = "timeout"
	// ChangedFiles is that of a check that exited with 0, but on another tree than it was given.
	ChangedFiles = "changed-files"
)

// An Outcome is how one check ended on one tree.
type Outcome struct {
	Name string `json:"name"`
	// Status is an exit status, [TimedOut] or [ChangedFiles]; that of the setup if InSetup.
	Status  string `json:"status"`
	InSetup bool   `json:"in_setup,omitzero"`
	// Output is the end of what a failed command wrote, with secrets masked.
	Output string `json:"output,omitzero"`
	// Changed names the tracked files that it changed or deleted.
	Changed  []string     `json:"changed,omitempty"`
	Seconds  float64      `json:"seconds"`
	Ended    time.Time    `json:"ended"`
	Sandbox  sandbox.Kind `json:"sandbox"`
	Proposal string       `json:"proposal"` // the digest of the one that it ran for
	// Reused is set for a pass from before the job was asked for.
	Reused bool `json:"-"`
}

// Passed reports whether the check passed.
func (o Outcome) Passed() bool { return o.Status == policy.Passed }

// RecordStatus spells the status for a check record.
func (o Outcome) RecordStatus() string {
	if o.InSetup {
		return "setup " + o.Status
	}
	return o.Status
}

// HasPassed reports whether c is known to pass on a tree, so that [Runner.Run] would not run it.
func (r Runner) HasPassed(tree string, c policy.Check) bool {
	o, known := r.Last(tree, c)
	return known && o.Passed()
}

// outcomeFile is one of 4,096, so the folder never grows past that. Forgetting an outcome only costs a run.
func (r Runner) outcomeFile(key string) string {
	return filepath.Join(r.Dir, "outcomes", key[len(key)-3:]+".json")
}

func outcomeKey(tree string, c policy.Check) string { return digest.Parts(tree, c.Name, c.Command()) }

type savedOutcome struct {
	Key     string  `json:"key"`
	Outcome Outcome `json:"outcome"`
}

// Last returns how c last ended on a tree. A damaged file is no outcome.
func (r Runner) Last(tree string, c policy.Check) (o Outcome, known bool) {
	var saved savedOutcome
	key := outcomeKey(tree, c)
	data, err := os.ReadFile(r.outcomeFile(key))
	known = err == nil && json.Unmarshal(data, &saved) == nil && saved.Key == key
	return saved.Outcome, known
}

// remember saves an outcome. It needs no sync, since the signed record is what lasts.
func (r Runner) remember(tree string, c policy.Check, o Outcome) error {
	key := outcomeKey(tree, c)
	data, err := json.Marshal(savedOutcome{key, o})
	if err != nil {
		return err
	}
	file := r.outcomeFile(key)
	if err := os.Mkdir(filepath.Dir(file), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.WriteFile(file, data, 0o600)
}

// maxOutput is how much of the end of a command's output is kept.
const maxOutput = 32 << 10

// A tail keeps the end of what is written to it.
type tail struct{ data []byte }

// margin is kept before the part that is shown, so that a secret that starts there is still seen whole.
const margin = 32 << 10

func (t *tail) Write(p []byte) (int, error) {
	const kept = maxOutput + margin
	t.data = append(t.data, p...)
	if len(t.data) > 2*kept {
		t.data = t.data[:copy(t.data, t.data[len(t.data)-kept:])]
	}
	return len(p), nil
}

// masked returns the end of the output, less what looks like a secret and the values of the named variables.
func (t *tail) masked(variables []string) string {
	const shortestSecret = 8 // "true" and "1" are left alone
	text := strings.ToValidUTF8(string(t.data), "\uFFFD")
	for _, name := range variables {
		if value := os.Getenv(name); len(value) >= shortestSecret {
			text = strings.ReplaceAll(text, value, "[$"+name+"]")
		}
	}
	return End(secret.Mask(text), maxOutput)
}

// End returns the last lines of text that fit in limit bytes, after a line that says so if there were more.
func End(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	text = text[len(text)-limit:]
	if _, rest, _ := strings.Cut(text, "\n"); len(rest) > limit/2 {
		text = rest
	}
	return "[start left out]\n" + strings.ToValidUTF8(text, "")
}
