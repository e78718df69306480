package claims

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paste"
	"ledger-mcp/kernel/paths"
)

const semantics = "recorded-evidence-v1"

// maxPart is the longest name of one file or folder on common file systems.
const maxPart = 255

// A Policy says where packets may write. The zero Policy allows no file.
type Policy struct {
	ArtifactRoots []string `json:"artifact_roots"`
	IndexFiles    []string `json:"index_files"`
}

type config struct {
	SchemaVersion int            `json:"schema_version"`
	Projection    *projection    `json:"projection,omitzero"`
	Deferred      jsontext.Value `json:"deferred,omitzero"`
}

type projection struct {
	Semantics string `json:"semantics"`
}

// suffixes returns the endings of the files that a packet may write.
func suffixes() []string { return []string{".md", ".tex", ".txt", ".bib"} }

// ParseConfig checks a ledger's configuration and returns its policy.
func ParseConfig(data []byte) (Policy, error) {
	policy, err := parseConfig(data)
	if err != nil {
		return Policy{}, fault.New(BadConfig, "%s: %v", ConfigFile, err).
			WithHint("Fix the file by hand. Its deferred object may hold the lists artifact_roots and index_files.")
	}
	return policy, nil
}

func parseConfig(data []byte) (Policy, error) {
	var c config
	var policy Policy
	text, err := paste.JSON(data)
	if err == nil {
		err = json.Unmarshal(text, &c)
	}
	if err == nil && c.Deferred != nil {
		err = json.Unmarshal(c.Deferred, &policy, json.RejectUnknownMembers(true))
	}
	switch {
	case err != nil:
		return Policy{}, err
	case c.SchemaVersion != 1:
		return Policy{}, fmt.Errorf("schema_version is %d, and only 1 is known", c.SchemaVersion)
	case c.Projection != nil && c.Projection.Semantics != semantics:
		return Policy{}, fmt.Errorf("projection.semantics is %.80q, and only %s is known", c.Projection.Semantics, semantics)
	}
	return policy.Clean()
}

// Clean returns the policy with one spelling of each path. It refuses a path
// to which no packet could write.
func (p Policy) Clean() (Policy, error) {
	f := newFaults()
	cleanAll := func(names []string, check func(name string, f faults) (string, bool)) []string {
		var clean []string
		for _, name := range names {
			if name, ok := check(name, f); ok && !slices.Contains(clean, name) {
				clean = append(clean, name)
			}
		}
		return clean
	}
	clean := Policy{cleanAll(p.ArtifactRoots, writablePath), cleanAll(p.IndexFiles, documentPath)}
	if found := *f.list; len(found) > 0 {
		return Policy{}, fault.New(found[0].Code, "%s", found[0].Message).
			WithHint("Name a folder or document below the project's root, such as proofs or research/index.md.")
	}
	return clean, nil
}

// Config returns the configuration file of a new ledger with this policy.
func (p Policy) Config() ([]byte, error) {
	deferred, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(config{1, &projection{semantics}, deferred}, jsontext.WithIndent("  "))
	return append(data, '\n'), err
}

// Opens reports whether name is the clean path of a file that a packet may
// create, or of an index to which it may append.
func (p Policy) Opens(name string) bool {
	clean, ok := documentPath(name, newFaults())
	return ok && clean == name && (p.underRoot(name) || slices.Contains(p.IndexFiles, name))
}

func (p Policy) underRoot(name string) bool {
	return slices.ContainsFunc(p.ArtifactRoots, func(root string) bool { return strings.HasPrefix(name, root+"/") })
}

// writablePath cleans a name that a packet would write at or below.
func writablePath(name string, f faults) (string, bool) {
	clean, err := paths.Clean(name)
	parts := strings.Split(path.Clean(name), "/")
	hidden := func(part string) bool {
		return strings.HasPrefix(paths.Fold(part), ".") && part != "." && part != ".."
	}
	unportable := func(part string) bool {
		return len(part) > maxPart || strings.ContainsFunc(part, func(r rune) bool {
			return r == '\\' || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
		})
	}
	switch {
	case slices.ContainsFunc(parts, hidden):
		f.add("", HiddenPath, "path %.200q has a part that starts with a dot", name)
	case err != nil:
		f.add("", EscapingPath, "%v; give a path from the project's root that stays inside it", err)
	case slices.ContainsFunc(parts, unportable):
		f.add("", UnportablePath, "path %.200q has a backslash, a control character or a part over %d bytes", name, maxPart)
	case paths.IsInstructionFile(clean):
		f.add("", InstructionFile, "agents read a file named %.200q as instructions; choose another name", path.Base(clean))
	default:
		return clean, true
	}
	return "", false
}

// documentPath cleans the name of a file that a packet would write.
func documentPath(name string, f faults) (string, bool) {
	clean, ok := writablePath(name, f)
	if ok && !slices.Contains(suffixes(), strings.ToLower(path.Ext(clean))) {
		f.add("", BadSuffix, "path %.200q must end in one of %s", name, strings.Join(suffixes(), " "))
		return "", false
	}
	return clean, ok
}
