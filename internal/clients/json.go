package clients

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

// jsonFormat is JSON, with or without comments, that lists servers under key.
type jsonFormat struct{ key string }

// A jsonDoc is a parsed config that remembers every byte.
type jsonDoc struct {
	root    hujson.Value
	top     *hujson.Object
	section *hujson.Object // under the format's key, or nil
}

func (f jsonFormat) parse(text []byte) (doc jsonDoc, err error) {
	// The parser wants a line end after a last comment; pack takes it off again.
	text = append(slices.Clone(text), '\n')
	if doc.root, err = hujson.Parse(text); err != nil {
		// A file that is empty, or all comments, is an empty object.
		blank, blankErr := hujson.Parse(append(text, "{}\n\n"...))
		if blankErr != nil || blank.StartOffset != len(text) {
			return doc, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
		}
		doc.root = blank
		if comments := text[:len(text)-1]; len(comments) == 0 || bytes.HasSuffix(comments, []byte("\n")) {
			doc.root.BeforeExtra = comments
		}
	}
	var ok bool
	if doc.top, ok = doc.root.Value.(*hujson.Object); !ok {
		return doc, errors.New("it is not a JSON object")
	}
	if servers := member(doc.top, f.key); servers != nil && servers.Value.Kind() != 'n' {
		if doc.section, ok = servers.Value.(*hujson.Object); !ok {
			return doc, fmt.Errorf("%q is not an object", f.key)
		}
	}
	return doc, nil
}

func (d jsonDoc) pack() []byte { return bytes.TrimSuffix(d.root.Pack(), []byte("\n")) }

func nameOf(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

// member returns the value of name in object. Of duplicates, clients read the last.
func member(object *hujson.Object, name string) *hujson.Value {
	for i, m := range slices.Backward(object.Members) {
		if nameOf(m) == name {
			return &object.Members[i].Value
		}
	}
	return nil
}

func (f jsonFormat) servers(text []byte) (map[string]server, error) {
	doc, err := f.parse(text)
	if err != nil || doc.section == nil {
		return nil, err
	}
	servers := map[string]server{}
	for _, m := range doc.section.Members {
		m.Value.Standardize()
		raw := jsontext.Value(m.Value.Pack())
		var s server
		s.err = json.Unmarshal(raw, &s.Entry, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true),
			json.WithUnmarshalers(json.UnmarshalFromFunc(scalarAsText)))
		if raw.Kind() != '{' {
			s.err = errors.New("it is not an object")
		}
		for _, name := range slices.Sorted(maps.Keys(s.Env)) {
			if value := s.Env[name]; value == "$"+name || value == "${"+name+"}" {
				s.Forward = append(s.Forward, name)
				delete(s.Env, name)
			}
		}
		servers[nameOf(m)] = s
	}
	return servers, nil
}

// scalarAsText reads a number or boolean as its text, as VS Code does in env.
func scalarAsText(dec *jsontext.Decoder, s *string) error {
	if kind := dec.PeekKind(); kind != '0' && kind != 't' && kind != 'f' {
		return errors.ErrUnsupported
	}
	value, err := dec.ReadValue()
	*s = string(value)
	return err
}

func (f jsonFormat) add(text []byte, eol string, e Entry, typed bool) ([]byte, error) {
	doc, err := f.parse(text)
	if err != nil {
		return nil, err
	}
	style := styleOf(doc.top, eol)
	if doc.section == nil {
		doc.section = &hujson.Object{}
		style.set(doc.top, 1, f.key, doc.section)
	}
	entry := &hujson.Object{}
	if typed {
		style.set(entry, 3, "type", hujson.String("stdio"))
	}
	style.set(entry, 3, "command", jsonString(e.Command))
	style.set(entry, 3, "args", jsonStrings(e.Args))
	style.forward(entry, e.Forward)
	style.set(doc.section, 2, e.Name, entry)
	return doc.pack(), nil
}

// forward sets each variable, in an entry's env, to the client's own.
func (s style) forward(entry *hujson.Object, names []string) {
	for _, name := range names {
		if env := member(entry, "env"); env == nil || env.Value.Kind() != '{' {
			s.set(entry, 3, "env", &hujson.Object{})
		}
		s.set(member(entry, "env").Value.(*hujson.Object), 4, name, jsonString("$"+name))
	}
}

func (f jsonFormat) update(text []byte, eol string, old, e Entry) ([]byte, error) {
	doc, err := f.parse(text)
	if err != nil {
		return nil, err
	}
	style, entry := styleOf(doc.top, eol), member(doc.section, e.Name).Value.(*hujson.Object)
	if old.Command != e.Command {
		style.set(entry, 3, "command", jsonString(e.Command))
	}
	style.forward(entry, e.Forward[len(old.Forward):])
	if len(old.Args) == 0 {
		style.set(entry, 3, "args", jsonStrings(e.Args))
		return doc.pack(), nil
	}
	// Arguments are only changed in place, or added or removed at the end, so comments among them stay.
	args := member(entry, "args").Value.(*hujson.Array)
	for i, arg := range e.Args {
		if i >= len(old.Args) {
			args.Elements = append(args.Elements, hujson.Value{BeforeExtra: hujson.Extra(" "), Value: jsonString(arg)})
		} else if arg != old.Args[i] {
			args.Elements[i].Value = jsonString(arg)
		}
	}
	for len(args.Elements) > len(e.Args) {
		removeElement(args, len(args.Elements)-1)
	}
	return doc.pack(), nil
}

func (f jsonFormat) remove(text []byte, name string) ([]byte, error) {
	doc, err := f.parse(text)
	if err != nil {
		return nil, err
	}
	for i, m := range slices.Backward(slices.Clone(doc.section.Members)) {
		if nameOf(m) == name {
			removeMember(doc.section, i)
		}
	}
	return doc.pack(), nil
}

// withoutEmptySection takes the format's key out, if it has neither servers nor comments.
func (f jsonFormat) withoutEmptySection(text []byte) ([]byte, error) {
	doc, err := f.parse(text)
	if err != nil {
		return nil, err
	}
	if len(doc.section.Members) == 0 && doc.section.AfterExtra == nil {
		doc.removeSection()
	}
	return doc.pack(), nil
}

func (d *jsonDoc) removeSection() {
	removeMember(d.top, slices.IndexFunc(d.top.Members, func(m hujson.ObjectMember) bool { return m.Value.Value == hujson.ValueTrimmed(d.section) }))
	d.section = nil
}

// removeMember leaves the comments before the member, and the habit of a last comma.
func removeMember(object *hujson.Object, i int) {
	gone := object.Members[i]
	object.Members = slices.Delete(object.Members, i, i+1)
	before := gone.Name.BeforeExtra
	if i < len(object.Members) {
		next := &object.Members[i].Name
		next.BeforeExtra = joinExtra(before, next.BeforeExtra)
		return
	}
	// A last member has a comma after it if its AfterExtra is not nil.
	if i > 0 {
		last := &object.Members[i-1].Value
		if gone.Value.AfterExtra == nil {
			before, last.AfterExtra = slices.Concat(last.AfterExtra, before), nil
		} else if last.AfterExtra == nil {
			last.AfterExtra = hujson.Extra{}
		}
	}
	object.AfterExtra = joinExtra(before, object.AfterExtra)
	if i == 0 && len(bytes.TrimSpace(object.AfterExtra)) == 0 {
		object.AfterExtra = nil
	}
}

// joinExtra puts the comments of before ahead of after, ending their line if after does not.
func joinExtra(before, after hujson.Extra) hujson.Extra {
	comments := bytes.TrimRight(before, " \t\r\n")
	if len(comments) > 0 && !bytes.HasPrefix(bytes.TrimLeft(after, " \t\r"), []byte("\n")) {
		comments = before
	}
	return slices.Concat(comments, after)
}

func jsonString(s string) hujson.Literal {
	quoted, _ := jsontext.AppendQuote(nil, s) // Install has refused invalid UTF-8
	return quoted
}

func jsonStrings(list []string) *hujson.Array {
	array := &hujson.Array{}
	for i, s := range list {
		array.Elements = append(array.Elements, hujson.Value{BeforeExtra: hujson.Extra(" ")[:min(i, 1)], Value: jsonString(s)})
	}
	return array
}

// A style is how a file lays out its lines.
type style struct{ eol, indent string }

func styleOf(top *hujson.Object, eol string) style {
	if len(top.Members) > 0 {
		before := top.Members[0].Name.BeforeExtra
		if i := bytes.LastIndexByte(before, '\n'); i >= 0 && len(bytes.TrimSpace(before[i:])) == 0 {
			return style{eol, string(before[i+1:])}
		}
	}
	return style{eol, "  "}
}

// set gives name a value in object, whose members lie at depth. A new member goes last.
func (s style) set(object *hujson.Object, depth int, name string, value hujson.ValueTrimmed) {
	if old := member(object, name); old != nil {
		old.Value = value
		return
	}
	line := func(depth int) hujson.Extra { return hujson.Extra(s.eol + strings.Repeat(s.indent, depth)) }
	m := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: joinExtra(object.AfterExtra, line(depth)), Value: jsonString(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	}
	if n := len(object.Members); n == 0 {
		object.AfterExtra = line(depth - 1)
	} else {
		object.AfterExtra = object.AfterExtra[len(bytes.TrimRight(object.AfterExtra, " \t\r\n")):]
		if object.Members[n-1].Value.AfterExtra != nil {
			m.Value.AfterExtra = hujson.Extra{} // keep the habit of a last comma
		}
	}
	object.Members = append(object.Members, m)
}
