package clients

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tailscale/hujson"
)

// tomlFormat is TOML that has a table for each server under key.
//
// TOML spells one table in several ways. So each edit splices text, then reads
// the result back, and fails unless it means exactly what was wanted.
type tomlFormat struct{ key string }

type table = map[string]any

// decode returns the whole config, and its table of servers, which it adds if need be.
func (f tomlFormat) decode(text []byte) (config, servers table, err error) {
	config = table{}
	if err := toml.Unmarshal(text, &config); err != nil {
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := at.Position()
			err = fmt.Errorf("line %d, column %d: %w", line, column, err)
		}
		return nil, nil, err
	}
	if config[f.key] == nil {
		config[f.key] = table{}
	}
	servers, ok := config[f.key].(table)
	if !ok {
		return nil, nil, fmt.Errorf("%q is not a table", f.key)
	}
	return config, servers, nil
}

func (f tomlFormat) servers(text []byte) (map[string]server, error) {
	_, tables, err := f.decode(text)
	servers := map[string]server{}
	for name, value := range tables {
		var s server
		if _, ok := value.(table); !ok {
			s.err = errors.New("it is not a table")
		} else if encoded, err := toml.Marshal(value); err != nil {
			s.err = err
		} else {
			s.err = toml.Unmarshal(encoded, &s.Entry)
			for _, variable := range forwarded(value.(table)) {
				if long, ok := variable.(table); ok {
					variable = long["name"]
				}
				s.Forward = append(s.Forward, fmt.Sprint(variable))
			}
		}
		servers[name] = s
	}
	return servers, err
}

// forwarded returns an entry's env_vars, each of which is a name or a table with one.
func forwarded(entry table) []any {
	list, _ := entry["env_vars"].([]any)
	return list
}

// merge gives a decoded entry the command and arguments of e, and puts names at the start of its env_vars.
func merge(entry table, e Entry, names []string) table {
	entry["command"], entry["args"] = e.Command, e.Args
	for _, name := range slices.Backward(names) {
		entry["env_vars"] = append([]any{name}, forwarded(entry)...)
	}
	return entry
}

// verified returns after if it means what before does once change is made.
func (f tomlFormat) verified(before, after []byte, change func(servers table)) ([]byte, error) {
	want, servers, err := f.decode(before)
	if err != nil {
		return nil, err
	}
	change(servers)
	got, _, err := f.decode(after)
	if err != nil || canonical(got) != canonical(want) {
		return nil, fmt.Errorf("%s is written in a form that this edit would break, such as one inline table", f.key)
	}
	return after, nil
}

// canonical spells a decoded config one way, whatever the types of its lists.
func canonical(config table) string {
	text, err := toml.Marshal(config)
	return fmt.Sprint(string(text), err)
}

func (f tomlFormat) add(text []byte, eol string, e Entry, _ bool) ([]byte, error) {
	gap := ""
	if len(text) > 0 {
		gap = eol
		if !bytes.HasSuffix(text, []byte("\n")) {
			gap += eol
		}
	}
	lines := []string{"[" + f.key + "." + e.Name + "]", "command = " + tomlString(e.Command), "args = " + tomlStrings(e.Args)}
	if len(e.Forward) > 0 {
		lines = append(lines, "env_vars = "+tomlStrings(e.Forward))
	}
	after := slices.Concat(text, []byte(gap+strings.Join(lines, eol)+eol))
	return f.verified(text, after, func(servers table) { servers[e.Name] = merge(table{}, e, e.Forward) })
}

func (f tomlFormat) update(text []byte, eol string, old, e Entry) ([]byte, error) {
	statements := statementsOf(text, f.key, e.Name)
	edits := map[int]splice{}
	names := e.Forward[len(old.Forward):]
	lacks := func(field string) bool {
		return !slices.ContainsFunc(statements, func(s statement) bool { return s.field == field })
	}
	var added []string // statements that go after the command
	if lacks("args") {
		added = append(added, "args = "+tomlStrings(e.Args))
	}
	if lacks("env_vars") && len(names) > 0 {
		added = append(added, "env_vars = "+tomlStrings(names))
	}
	for _, s := range statements {
		switch {
		case s.field == "args" && !slices.Equal(old.Args, e.Args):
			edits[s.value] = splice{s.end, tomlStrings(e.Args)}
		case s.field == "env_vars" && len(names) > 0: // in place of its opening bracket
			edits[s.value] = splice{s.value + 1, strings.TrimSuffix(tomlStrings(names), "]") + ", "}
		case s.field == "command":
			if old.Command != e.Command {
				edits[s.value] = splice{s.end, tomlString(e.Command)}
			}
			at, separator := lineEnd(text, s.end), eol
			if s.inline {
				at, separator = s.end, ", "
			}
			for _, line := range added {
				edits[at] = splice{at, edits[at].with + separator + string(text[s.start:s.lastKey]) + line}
			}
		}
	}
	return f.verified(text, apply(text, edits), func(servers table) { merge(servers[e.Name].(table), e, names) })
}

func (f tomlFormat) remove(text []byte, name string) ([]byte, error) {
	edits := map[int]splice{}
	done := 0
	for _, s := range statementsOf(text, f.key, name) {
		if s.inline {
			continue
		}
		start := bytes.LastIndexByte(text[:s.start], '\n') + 1
		// The blank line that set a table off goes with it.
		if above := bytes.LastIndexByte(text[:max(start-1, 0)], '\n') + 1; s.header && above >= done && len(bytes.TrimSpace(text[above:start])) == 0 {
			start = above
		}
		done = len(text)
		if n := bytes.IndexByte(text[s.end:], '\n'); n >= 0 {
			done = s.end + n + 1
		}
		edits[start] = splice{done, ""}
	}
	return f.verified(text, apply(text, edits), func(servers table) { delete(servers, name) })
}

// A statement is a table header, or a key with its value, as offsets in the text.
type statement struct {
	field          string // the key right under the entry that it sets, if any
	start, lastKey int    // where the key, and its last part, begin
	value, end     int
	header, inline bool
}

// statementsOf returns, in order, the statements of valid TOML that lie under the key entry.
func statementsOf(text []byte, entry ...string) []statement {
	var found []statement
	var visit func(node *unstable.Node, path []string, inline bool) []string
	visit = func(node *unstable.Node, path []string, inline bool) []string {
		s := statement{start: -1, header: node.Kind != unstable.KeyValue, inline: inline}
		for keys := node.Key(); keys.Next(); {
			key := keys.Node()
			path = append(slices.Clip(path), string(key.Data))
			s.lastKey, s.end = int(key.Raw.Offset), int(key.Raw.Offset+key.Raw.Length)
			if s.start < 0 {
				s.start = s.lastKey
			}
		}
		if !s.header {
			s.value = len(text) - len(bytes.TrimLeft(text[s.end:], " \t="))
			s.end = int(node.Raw.Offset + node.Raw.Length)
			if len(path) == len(entry)+1 {
				s.field = path[len(entry)]
			}
		}
		if len(path) >= len(entry) && slices.Equal(path[:len(entry)], entry) {
			found = append(found, s)
		}
		if !s.header && node.Value().Kind == unstable.InlineTable {
			for members := node.Value().Children(); members.Next(); {
				visit(members.Node(), path, true)
			}
		}
		return path
	}
	var parser unstable.Parser
	var current []string
	for parser.Reset(text); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			visit(node, current, false)
		} else {
			current = visit(node, nil, false)
		}
	}
	return found
}

// A splice replaces text, from the offset that it is filed under up to end.
type splice struct {
	end  int
	with string
}

func apply(text []byte, edits map[int]splice) []byte {
	var out []byte
	done := 0
	for _, start := range slices.Sorted(maps.Keys(edits)) {
		out = append(append(out, text[done:start]...), edits[start].with...)
		done = edits[start].end
	}
	return append(out, text[done:]...)
}

// lineEnd returns the offset of the line end at or after i.
func lineEnd(text []byte, i int) int {
	if n := bytes.IndexAny(text[i:], "\r\n"); n >= 0 {
		return i + n
	}
	return len(text)
}

// tomlString quotes s. Every escape of JSON that this makes is TOML's too.
func tomlString(s string) string { return string(jsonString(s)) }

func tomlStrings(list []string) string { return hujson.Value{Value: jsonStrings(list)}.String() }
