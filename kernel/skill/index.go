package skill

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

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
	Data    []byte // nil unless it is regular, needed (see [Tree.Wanted]), and at most MaxFile bytes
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
	l := layoutOf(tree)
	skipped = l.skipped
	taken := map[string]string{}
	for _, name := range l.mains {
		it, _, err := describe(origin, name, tree[name])
		if err == nil && taken[it.Name] != "" {
			err = fmt.Errorf("%s has the name %s too", taken[it.Name], it.Name)
		}
		if err != nil {
			skipped = append(skipped, Skip{name, err.Error()})
			continue
		}
		taken[it.Name] = name
		it.addCompanions(tree, l.inFolder[name])
		items = append(items, it)
	}
	slices.SortFunc(items, func(a, b Item) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(skipped, func(a, b Skip) int { return cmp.Compare(a.Path, b.Path) })
	return items, skipped
}

func (it *Item) addCompanions(tree Tree, names []string) {
	pins := map[string]string{}
	folded := map[string]bool{} // two names that a file system takes for one cannot both be installed
	for _, inside := range names {
		name := path.Join(path.Dir(it.UpstreamPath), inside)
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

var errLink = errors.New("it is a link or a submodule")

// describe returns the item whose main file this is, without its companions.
func describe(origin, name string, file File) (Item, frontMatter, error) {
	switch {
	case !isSafe(name):
		return Item{}, frontMatter{}, errors.New("its path is not safe")
	case !file.Regular:
		return Item{}, frontMatter{}, errLink
	case !file.isText():
		return Item{}, frontMatter{}, fmt.Errorf("it is not Markdown in UTF-8 of at most %d MiB", MaxFile>>20)
	}
	front, body, err := split(file.Data)
	it := Item{
		Name: nameFor(origin, name, front.text("name")), Type: typeAt(name), Description: oneLine(front.text("description"), maxDescription),
		Origin: origin, Tier: "free", SHA256: digest.Hex(file.Data), UpstreamPath: name,
	}
	switch {
	case err != nil:
	case it.Description == "":
		err = cmp.Or(front.broken, errors.New("its front matter has no description"))
	case it.Type == Agent && front.text("name") == "" && !strings.HasSuffix(name, copilotEnding):
		err = errors.New("its front matter has no name")
	case isStray(name) && front.text("tools")+front.text("model") == "":
		err = errors.New("it lies in no folder named agents, and its front matter has no tools or model to show that it is one")
	case !IsName(it.Name):
		err = fmt.Errorf("its name %.70q is not 1 to 64 lower-case letters, digits, hyphens and underscores", it.Name)
	case front.startsPrograms():
		err = errors.New("its front matter starts hooks or servers")
	case runsCommands(string(file.Data)): // to Claude Code, the body begins at any ---
		err = errors.New("it runs a shell command when it is loaded")
	}
	if err != nil {
		return Item{}, front, err
	}
	var metadata struct{ Category string }
	_ = front.value("metadata").Decode(&metadata) // it may have any shape
	it.Category = oneLine(cmp.Or(front.text("category"), metadata.Category, "general"), 64)
	if it.HarnessSupport = harnesses(it, front, body); len(it.HarnessSupport) == 0 {
		return Item{}, front, errors.New("no client whose tools it names accepts its front matter")
	}
	return it, front, nil
}

// nameFor returns the name of the item at a path. One that declares none, or a
// title such as "PDF Tools", is named after its folder or file, as clients do.
func nameFor(origin, at, declared string) string {
	switch {
	case IsName(declared) || strings.Contains(declared, "../"): // a path is no title, and is refused
		return declared
	case at == skillFile:
		return cmp.Or(Slug(declared), origin)
	case typeAt(at) == Skill:
		return Slug(path.Base(path.Dir(at)))
	}
	return Slug(strings.TrimSuffix(strings.TrimSuffix(path.Base(at), copilotEnding), ".md"))
}

// runsCommands reports whether text has the marks at which Claude Code runs a
// command before the model reads anything: !`command`, or a fence opened by ```!.
func runsCommands(text string) bool {
	for word := range strings.FieldsSeq(text) {
		if strings.HasPrefix(word, "!`") || strings.Contains(word, "---!`") || strings.Contains(word, "```!") {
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
