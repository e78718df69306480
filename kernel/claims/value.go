package claims

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/kernel/fault"
)

const (
	maxDepth  = 128       // leaves room for any event made from a packet within the input limits
	maxValues = 1_000_000 // bounds the memory that a packet can take
)

// A value is parsed JSON that keeps its key order and the spelling of its
// numbers, so that payload keys which no rule knows are recorded as they came.
// A nil *value stands for an absent member, and reads as empty.
type value struct {
	kind  jsontext.Kind
	name  string  // the key, in a member of an object
	text  string  // a string's content, or the JSON text of another scalar
	items []value // an object's members or an array's elements
}

func newString(s string) value { return value{kind: '"', text: s} }
func newInt(n int) value       { return value{kind: '0', text: strconv.Itoa(n)} }

// newNullable is s, or null if s is empty.
func newNullable(s string) value {
	if s == "" {
		return value{kind: 'n', text: "null"}
	}
	return newString(s)
}

func (v *value) is(kind jsontext.Kind) bool { return v != nil && v.kind == kind }

func (v *value) get(name string) *value {
	if !v.is('{') {
		return nil
	}
	for i := range v.items {
		if v.items[i].name == name {
			return &v.items[i]
		}
	}
	return nil
}

func (v *value) has(name string) bool { return v.get(name) != nil }

// set replaces a member of an object, or adds it at the end.
func (v *value) set(name string, member value) {
	member.name = name
	if old := v.get(name); old != nil {
		*old = member
	} else {
		v.items = append(v.items, member)
	}
}

func (v *value) remove(name string) {
	v.items = slices.DeleteFunc(v.items, func(m value) bool { return m.name == name })
}

// asString is the content of a string, and empty for anything else.
func (v *value) asString() string {
	if !v.is('"') {
		return ""
	}
	return v.text
}

// asInt reads a number written with no fraction or exponent: to Python, 2.0 is no integer.
func (v *value) asInt() (int, bool) {
	if !v.is('0') {
		return 0, false
	}
	n, err := strconv.Atoi(v.text)
	return n, err == nil
}

func (v *value) str(name string) string { return v.get(name).asString() }

func (v *value) list(name string) []value {
	if m := v.get(name); m.is('[') {
		return m.items
	}
	return nil
}

func (v *value) strs(name string) []string {
	items := v.list(name)
	out := make([]string, len(items))
	for i := range items {
		out[i] = items[i].asString()
	}
	return out
}

func (v *value) clone() value {
	c := *v
	c.items = slices.Clone(v.items)
	for i := range c.items {
		c.items[i] = c.items[i].clone()
	}
	return c
}

// at returns the value that a JSON pointer names.
func (v *value) at(pointer string) *value {
	for token := range jsontext.Pointer(pointer).Tokens() {
		if i, err := strconv.Atoi(token); err == nil && v.is('[') && i < len(v.items) {
			v = &v.items[i]
		} else {
			v = v.get(token)
		}
	}
	return v
}

// walk visits v and then, unless visit replaced it, all that it holds.
func (v *value) walk(pointer string, visit func(pointer string, v *value)) {
	visit(pointer, v)
	for i := range v.items {
		if v.kind == '{' {
			v.items[i].walk(member(pointer, v.items[i].name), visit)
		} else {
			v.items[i].walk(element(pointer, i), visit)
		}
	}
}

func member(pointer, name string) string {
	return string(jsontext.Pointer(pointer).AppendToken(name))
}

func element(pointer string, i int) string { return pointer + "/" + strconv.Itoa(i) }

// A parser builds values. It keeps its buffers from one document to the next.
type parser struct {
	dec    jsontext.Decoder
	source string
	stack  []value
	count  int
	limit  int // of values in one document, or 0 for none
}

// parseInput parses a document that comes from outside the ledger.
func parseInput(data []byte) (value, error) { return (&parser{limit: maxValues}).parse(data) }

func (p *parser) parse(data []byte) (value, error) {
	p.dec.Reset(bytes.NewBuffer(data))
	p.source, p.stack, p.count = string(data), p.stack[:0], 0
	v, err := p.value()
	if err != nil {
		return value{}, err
	}
	if _, err := p.dec.ReadToken(); !errors.Is(err, io.EOF) {
		return value{}, errors.New("text follows the JSON value")
	}
	return v, nil
}

func (p *parser) value() (value, error) {
	p.count++
	if p.limit > 0 && p.count > p.limit {
		return value{}, fault.New(fault.TooLarge, "the JSON holds more than %d values", p.limit).WithHint("Split the work into smaller packets.")
	}
	kind := p.dec.PeekKind()
	if kind != '{' && kind != '[' {
		text, err := p.scalar()
		return value{kind: kind, text: text}, err
	}
	if _, err := p.dec.ReadToken(); err != nil {
		return value{}, err
	}
	if p.dec.StackDepth() > maxDepth {
		return value{}, errors.New("it is nested too deeply")
	}
	start := len(p.stack)
	for next := p.dec.PeekKind(); next != '}' && next != ']'; next = p.dec.PeekKind() {
		var name string
		var err error
		if kind == '{' {
			if name, err = p.scalar(); err != nil {
				return value{}, err
			}
		}
		item, err := p.value()
		if err != nil {
			return value{}, err
		}
		item.name = name
		p.stack = append(p.stack, item)
	}
	v := value{kind: kind, items: slices.Clone(p.stack[start:])}
	p.stack = p.stack[:start]
	_, err := p.dec.ReadToken()
	return v, err
}

// scalar returns the next scalar's text, as a slice of the source where it can.
func (p *parser) scalar() (string, error) {
	raw, err := p.dec.ReadValue()
	if err != nil {
		return "", err
	}
	end := int(p.dec.InputOffset())
	text := p.source[end-len(raw) : end]
	switch {
	case text[0] != '"':
		return text, nil
	case !strings.Contains(text, `\`):
		return text[1 : len(text)-1], nil
	}
	unquoted, err := jsontext.AppendUnquote(nil, raw)
	return string(unquoted), err
}
