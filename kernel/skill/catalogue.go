// Package skill holds the rules for pinned skills: what a catalogue takes from
// a repository, what it may name, and how a search ranks it.
//
// A catalogue describes one commit. Each item is a skill (a SKILL.md and the
// Markdown in its folder) or an agent (one Markdown file), with the SHA-256
// of every file. Nothing else can be named: no script, hook, rule or link.
package skill

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paths"
)

// Codes of this package's refusals.
const (
	// BadCatalogue means that a catalogue is malformed, or names a file that may not be installed.
	BadCatalogue = "bad-catalogue"
	// Mismatch means that the commit's files are not the ones that the catalogue pins.
	Mismatch = "hash-mismatch"
)

// Format is the version of the catalogue's layout.
const Format = 1

// A Type says whether an item is a skill or an agent.
type Type string

// The types.
const (
	Skill Type = "skill"
	Agent Type = "agent"
)

// A Catalogue lists what one commit of a repository offers.
type Catalogue struct {
	Format int    `json:"format"`
	Origin string `json:"origin"`
	URL    string `json:"url"`
	Commit string `json:"pinned_commit"`
	Items  []Item `json:"items"`
}

// An Item is a skill or an agent.
type Item struct {
	Name           string   `json:"name"`
	Type           Type     `json:"type"`
	Description    string   `json:"description"`
	Category       string   `json:"category"`
	Origin         string   `json:"origin"`
	Tier           string   `json:"tier"`
	RequiresAuth   bool     `json:"requires_auth"`
	SHA256         string   `json:"sha256"`
	UpstreamPath   string   `json:"upstream_path"`
	HarnessSupport []string `json:"harness_support"`
	// Files pins the other Markdown of a skill, by its path in the skill's folder.
	// It is a JSON object, which only an install needs to parse.
	Files jsontext.Value `json:"files,omitempty"`
	// Omitted counts the files in that folder that are never installed.
	Omitted int `json:"omitted,omitzero"`
}

// IsName reports whether s can name an item or an origin, and so a file on any system.
func IsName(s string) bool {
	return s != "" && len(s) <= 64 && s[0] != '-' && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}

// Slug makes a name of any text that has ASCII letters or digits.
func Slug(text string) string {
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !IsName(string(r)) }), "-")
	return slug[:min(len(slug), 64)]
}

// Encode returns the catalogue's file.
func (c *Catalogue) Encode() ([]byte, error) {
	data, err := json.Marshal(c, json.Deterministic(true), jsontext.WithIndent("\t"))
	return append(data, '\n'), err
}

// Decode reads the catalogue file of origin.
func Decode(origin string, data []byte) (*Catalogue, error) {
	var c Catalogue
	if err := json.Unmarshal(data, &c); err != nil {
		return nil, bad(origin, "is not valid: %v", err)
	}
	if c.Format != Format {
		return nil, bad(origin, "has format %d, and this version reads %d", c.Format, Format)
	}
	if c.Origin != origin || !kernel.IsCommit(c.Commit) {
		return nil, bad(origin, "does not name its origin and a full commit id")
	}
	for _, it := range c.Items {
		if typ := typeAt(it.UpstreamPath); !isSafe(it.UpstreamPath) || !IsName(it.Name) || it.Origin != origin || typ == "" || typ != it.Type {
			return nil, bad(origin, "has an item %q at %q, which no index would list", it.Name, it.UpstreamPath)
		}
	}
	return &c, nil
}

func bad(origin, format string, args ...any) error {
	return fault.New(BadCatalogue, "the catalogue %q "+format, append([]any{origin}, args...)...).
		WithHint("Write it again with `ledger-mcp skill index GIT_URL --origin %s`.", origin)
}

func isSafe(name string) bool { return utf8.ValidString(name) && paths.Check(name) == nil }

// isCompanion reports whether a file at name in a skill's folder may be installed with the skill.
func isCompanion(name string) bool {
	if !isSafe(name) || !strings.EqualFold(path.Ext(name), ".md") || paths.IsInstructionFile(name) {
		return false
	}
	parts := paths.Parts(name)
	return !slices.ContainsFunc(parts, func(part string) bool {
		return strings.HasPrefix(part, ".") || part == "scripts" || part == "hooks" || part == "rules"
	})
}

// Content is an item as its pinned files show it, whatever its catalogue says.
type Content struct {
	// Files are by their paths in a client's folder of skills or agents.
	Files map[string][]byte
	// Clients are those of its HarnessSupport that would load it.
	Clients []string
	// Grants are the lines of its front matter that switch off a client's prompts.
	Grants []string
}

// Extract returns the item's files from the tree of its commit, all of them or none.
func (it Item) Extract(tree Tree) (*Content, error) {
	var companions map[string]string
	if it.Files != nil && json.Unmarshal(it.Files, &companions) != nil {
		return nil, bad(it.Origin, "does not give one hash for each file of %s", it.Name)
	}
	pins := map[string]string{path.Base(it.UpstreamPath): it.SHA256}
	for name, hash := range companions {
		if it.Type != Skill || !isCompanion(name) {
			return nil, bad(it.Origin, "gives %s the file %q, which is not Markdown inside its folder", it.Name, name)
		}
		pins[name] = hash
	}
	files := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(pins)) {
		upstream := path.Join(path.Dir(it.UpstreamPath), name)
		file := tree[upstream]
		if !file.isText() || digest.Hex(file.Data) != pins[name] {
			return nil, fault.New(Mismatch, "%q is not the Markdown file that the catalogue %q pins for %s", upstream, it.Origin, it.Name).
				WithHint("Nothing was installed. Find out who changed the catalogue or the repository before you index it again.")
		}
		if it.Type == Agent {
			files[it.Name+".md"] = file.Data
		} else {
			files[it.Name+"/"+name] = file.Data
		}
	}
	// The pins may have been edited along with the names, so the rules apply again.
	again, front, err := describe(it.Origin, it.UpstreamPath, tree[it.UpstreamPath])
	if err != nil {
		return nil, bad(it.Origin, "lists %s, and no index would: %v", it.Name, err)
	}
	if again.Name != it.Name {
		return nil, bad(it.Origin, "lists %q as %s, and no index would", it.UpstreamPath, it.Name)
	}
	return &Content{files, it.acceptedBy(it.HarnessSupport, front), front.grants()}, nil
}
