package skill

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"

	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/paths"
)

// MaxFile is the size of the largest file that an item may have.
const MaxFile = 1 << 20

// maxDescription is where a description is cut, with an ellipsis.
const maxDescription = 1500

// A Tree is the files of a commit, by path.
type Tree map[string]File

// A File is one file of a commit.
type File struct {
	Regular bool   // not a link or a submodule
	Data    []byte // nil unless it is regular, [Wanted], and at most MaxFile bytes
}

// Wanted reports whether an item could include the file at name.
func Wanted(name string) bool {
	typ, folder := placeOf(name)
	return typ != "" || folder != "" && isCompanion(name[len(folder)+1:])
}

func (f File) isText() bool {
	return f.Regular && f.Data != nil && utf8.Valid(f.Data) && !bytes.HasPrefix(f.Data, []byte("#!"))
}

// A Skip says why a skill or agent is not in the catalogue.
type Skip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Index lists the items of tree, by name, and those that it had to leave out.
func Index(origin string, tree Tree) (items []Item, skipped []Skip) {
	var mains []string
	inFolder := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		if typ, folder := placeOf(name); typ != "" {
			mains = append(mains, name)
		} else if folder != "" {
			inFolder[folder] = append(inFolder[folder], name)
		} else if path.Dir(name) == "skills" && !tree[name].Regular {
			skipped = append(skipped, Skip{name, "it is a link or a submodule"})
		}
	}
	// Of a skill and an agent with one name, the skill stays.
	slices.SortStableFunc(mains, func(a, b string) int { return cmp.Compare(b[0], a[0]) })
	taken := map[string]string{}
	for _, name := range mains {
		it, err := describe(name, tree[name])
		if err == nil && taken[it.Name] != "" {
			err = fmt.Errorf("%s has the name %s too", taken[it.Name], it.Name)
		}
		if err != nil {
			skipped = append(skipped, Skip{name, err.Error()})
			continue
		}
		taken[it.Name], it.Origin = name, origin
		it.addCompanions(tree, inFolder[path.Dir(name)])
		items = append(items, it)
	}
	slices.SortFunc(items, func(a, b Item) int { return cmp.Compare(a.Name, b.Name) })
	return items, skipped
}

func (it *Item) addCompanions(tree Tree, names []string) {
	pins := map[string]string{}
	folded := map[string]bool{} // two names that a file system takes for one cannot both be installed
	for _, name := range names {
		inside := strings.TrimPrefix(name, path.Dir(it.UpstreamPath)+"/")
		if !isCompanion(inside) || !tree[name].isText() || folded[paths.Fold(inside)] {
			it.Omitted++
			continue
		}
		pins[inside], folded[paths.Fold(inside)] = digest.Hex(tree[name].Data), true
	}
	if len(pins) > 0 {
		it.Files, _ = json.Marshal(pins, json.Deterministic(true)) // a companion's name is UTF-8
	}
}

type frontMatter struct {
	Name, Description, Category string
	Metadata                    struct{ Category string }
	Tools                       yaml.Node
	AllowedTools                yaml.Node `yaml:"allowed-tools"`
	Hooks                       yaml.Node
	Servers                     yaml.Node `yaml:"mcpServers"`
	GeminiServers               yaml.Node `yaml:"mcp_servers"`
}

// describe returns the item whose main file this is, without its origin or companions.
func describe(name string, file File) (Item, error) {
	switch {
	case !isSafe(name):
		return Item{}, errors.New("its path is not safe")
	case !file.Regular:
		return Item{}, errors.New("it is a link or a submodule")
	case !file.isText():
		return Item{}, fmt.Errorf("it is not Markdown in UTF-8 of at most %d MiB", MaxFile>>20)
	}
	front, body, err := split(file.Data)
	switch {
	case err != nil:
		return Item{}, err
	case !IsName(front.Name):
		return Item{}, fmt.Errorf("its name %.70q is not 1 to 64 lower-case letters, digits, hyphens and underscores", front.Name)
	case strings.TrimSpace(front.Description) == "":
		return Item{}, errors.New("its front matter has no description")
	case !front.Hooks.IsZero() || !front.Servers.IsZero() || !front.GeminiServers.IsZero():
		return Item{}, errors.New("its front matter starts hooks or servers")
	case runsCommands(body):
		return Item{}, errors.New("it runs a shell command when it is loaded")
	}
	typ, _ := placeOf(name)
	return Item{
		Name: front.Name, Type: typ, Description: oneLine(front.Description, maxDescription),
		Category: oneLine(cmp.Or(front.Category, front.Metadata.Category, "general"), 64),
		Tier:     "free", SHA256: digest.Hex(file.Data), UpstreamPath: name,
		HarnessSupport: harnesses(typ, front, body),
	}, nil
}

// NameOf returns the name in a Markdown file's front matter, or "" if it has none.
func NameOf(data []byte) string {
	front, _, _ := split(data)
	return front.Name
}

// split parses the YAML between the two lines of dashes that open a file.
func split(data []byte) (front frontMatter, body string, err error) {
	text := strings.TrimPrefix(string(data), "\ufeff")
	end := 0
	for line := range strings.Lines(text) {
		dashes := strings.TrimRight(line, " \t\r\n") == "---"
		if end == 0 && !dashes {
			break
		}
		if end > 0 && dashes {
			if err := yaml.Unmarshal([]byte(text[:end]), &front); err != nil {
				return front, "", fmt.Errorf("its front matter is broken: %s", oneLine(strings.TrimPrefix(err.Error(), "yaml: "), 200))
			}
			return front, text[end+len(line):], nil
		}
		end += len(line)
	}
	return front, "", errors.New("it has no front matter between two lines of ---")
}

// runsCommands reports whether body has the marks at which Claude Code runs a
// command before the model reads anything: !`command`, or a fence opened by ```!.
func runsCommands(body string) bool {
	for word := range strings.FieldsSeq(body) {
		if strings.HasPrefix(word, "!`") || strings.HasPrefix(word, "```!") {
			return true
		}
	}
	return false
}

// oneLine returns s with its white space collapsed, cut with an ellipsis past limit bytes.
func oneLine(s string, limit int) string {
	s = strings.Join(strings.Fields(strings.ToValidUTF8(s, " ")), " ")
	if len(s) > limit {
		return strings.ToValidUTF8(s[:limit], "") + "…"
	}
	return s
}

// ownTools lists, for each client, the tools that no other client has by that name.
var ownTools = []struct{ client, tools string }{
	{"claude", "TodoWrite WebFetch NotebookEdit MultiEdit ExitPlanMode EnterPlanMode AskUserQuestion CLAUDE_PLUGIN_ROOT CLAUDE_SKILL_DIR"},
	{"codex", "apply_patch update_plan exec_command"},
	{"cursor", "run_terminal_cmd codebase_search"},
	{"vscode", "run_in_terminal replace_string_in_file"},
	{"gemini", "run_shell_command google_web_search read_many_files"},
}

// claudeWords are tools of Claude Code that are also plain words. They count in
// a list of tools, or before the word "tool".
const claudeWords = "Bash Read Write Edit Glob Grep Task WebSearch"

// harnesses returns the clients that an item should work in: those whose own
// tools it names, or all if it names none.
func harnesses(typ Type, front frontMatter, body string) []string {
	isBreak := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) }
	declared := strings.FieldsFunc(scalars(front.Tools)+" "+scalars(front.AllowedTools), isBreak)
	words := slices.Concat(declared, strings.FieldsFunc(body, isBreak))
	var named, all []string
	for _, own := range ownTools {
		if typ == Agent && own.client == "codex" { // its agents are TOML
			continue
		}
		all = append(all, own.client)
		tools, plain := strings.Fields(own.tools), strings.Fields(claudeWords)
		for i, word := range words {
			asTool := i < len(declared) || i+1 < len(words) && words[i+1] == "tool"
			if slices.Contains(tools, word) || own.client == "claude" && asTool && slices.Contains(plain, word) {
				named = append(named, own.client)
				break
			}
		}
	}
	if named == nil {
		return all
	}
	return named
}

// scalars returns the text of a YAML string, or of the strings in a list.
func scalars(node yaml.Node) string {
	values := []string{node.Value}
	for _, child := range node.Content {
		values = append(values, child.Value)
	}
	return strings.Join(values, " ")
}
