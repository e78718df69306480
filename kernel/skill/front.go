package skill

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// frontMatter is what lies between the two lines of dashes that open a file.
//
// Much of it in the wild is not YAML, as in "description: Use when: ...", and
// the clients then read it line by line. They also differ on where it ends. So
// it is read both ways, and a field counts if either reading finds it.
type frontMatter struct {
	fields []field // those of the whole as YAML first
	broken error   // why the whole is not YAML, or nil
}

type field struct {
	key   string
	value yaml.Node
}

// is reports whether f has a key, in any of its spellings: allowed-tools, allowed_tools or allowedTools.
func (f field) is(key string) bool {
	return strings.EqualFold(strings.NewReplacer("-", "", "_", "").Replace(f.key), key)
}

// text returns the first value of a key, or "".
func (front frontMatter) text(key string) string { return textOf(front.value(key)) }

func (front frontMatter) value(key string) *yaml.Node {
	if i := slices.IndexFunc(front.fields, func(f field) bool { return f.key == key }); i >= 0 {
		return &front.fields[i].value
	}
	return new(yaml.Node)
}

// textOf returns a scalar, or the scalars of a list or a table with commas between them.
func textOf(node *yaml.Node) string {
	if node.Alias != nil {
		return "*" + node.Value // not followed, since it can lead back here
	}
	if node.Tag == "!!null" {
		return ""
	}
	var parts []string
	for _, child := range node.Content {
		parts = append(parts, textOf(child))
	}
	return node.Value + strings.Join(parts, ", ")
}

// NameOf returns the name in a Markdown file's front matter, or "" if it has none.
func NameOf(data []byte) string {
	front, _, _ := split(data)
	return front.text("name")
}

// split returns a file's front matter and the rest.
func split(data []byte) (front frontMatter, body string, err error) {
	text := strings.TrimPrefix(string(data), "\ufeff")
	start, end := 0, 0
	for line := range strings.Lines(text) {
		dashes := strings.TrimRight(line, " \t\r\n") == "---"
		switch {
		case end == 0 && !dashes:
			return front, "", errNoFrontMatter
		case end == 0:
			start = len(line)
		case dashes:
			front, err = parseFront(text[start:end])
			return front, text[end+len(line):], err
		}
		end += len(line)
	}
	return front, "", errNoFrontMatter
}

var errNoFrontMatter = errors.New("it has no front matter between two lines of ---")

func parseFront(text string) (front frontMatter, _ error) {
	var err error
	if front.fields, err = parseYAML("\n" + text); err != nil { // so that lines count as in the file
		front.broken = fmt.Errorf("its front matter is broken: %s", oneLine(strings.TrimPrefix(err.Error(), "yaml: "), 200))
	}
	for _, entry := range entriesOf(text) {
		fields, err := parseYAML(entry)
		if key, value, found := strings.Cut(entry, ":"); err != nil && found && IsName(strings.ToLower(strings.TrimRight(key, " \t"))) {
			fields = []field{{strings.TrimSpace(key), yaml.Node{Kind: yaml.ScalarNode, Value: strings.TrimSpace(value)}}}
		} else if err != nil && front.broken != nil {
			return front, front.broken
		}
		front.fields = append(front.fields, fields...)
	}
	return front, nil
}

func parseYAML(text string) (fields []field, err error) {
	var table map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(text), &table); err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		value := table[key]
		if value.Alias != nil {
			value = *value.Alias
		}
		fields = append(fields, field{key, value})
	}
	return fields, nil
}

// entriesOf cuts text before each line that starts in the first column, other than a list's item or a comment.
func entriesOf(text string) (entries []string) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	start, end := 0, 0
	for line := range strings.Lines(text) {
		if end > start && !strings.ContainsAny(line[:1], " \t\n-#") {
			entries, start = append(entries, text[start:end]), end
		}
		end += len(line)
	}
	return append(entries, text[start:])
}

// startsPrograms reports whether loading the item starts hooks or servers.
func (front frontMatter) startsPrograms() bool {
	return slices.ContainsFunc(front.fields, func(f field) bool { return f.is("hooks") || f.is("mcpServers") })
}

// grants returns, as "key: value", what lets the item act without the client's asking its person.
func (front frontMatter) grants() (all []string) {
	for _, f := range front.fields {
		value := strings.Join(strings.Fields(textOf(&f.value)), " ")
		widens := f.is("allowedTools") || f.is("permissionMode") && !slices.Contains([]string{"default", "plan", "dontAsk"}, value)
		if grant := f.key + ": " + value; widens && value != "" && !slices.Contains(all, grant) {
			all = append(all, grant)
		}
	}
	return all
}
