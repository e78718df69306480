package schemas

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Coerce undoes what clients do to arguments on the way, before validation:
// null for an optional argument means absent, JSON text is parsed where the
// schema wants an array, object, number or boolean, and a number becomes its
// text where the schema wants a string. Gemini CLI's own argument is dropped.
// Whatever else is wrong is left for [Schema.Validate] to name.
func (s *Schema) Coerce(args jsontext.Value) jsontext.Value {
	if args = bytes.TrimSpace(args); len(args) == 0 || string(args) == "null" {
		return jsontext.Value("{}")
	}
	if !args.IsValid() {
		return args
	}
	return s.Shape().coerce(args, geminiArgument)
}

// geminiArgument is added to every tool by Gemini CLI, which orders its calls by it and then passes it on.
const geminiArgument = "wait_for_previous"

// coerce takes and returns valid JSON. If that is an object, it loses the members named in drop.
func (shape *Shape) coerce(value jsontext.Value, drop ...string) jsontext.Value {
	if shape == nil || shape.Type == "" {
		return value
	}
	if shape.Type == "string" {
		if value.Kind() == '0' {
			return slices.Concat([]byte(`"`), value, []byte(`"`))
		}
		return value
	}
	if value.Kind() == '"' {
		text, _ := jsontext.AppendUnquote(nil, value)
		if inner := jsontext.Value(bytes.TrimSpace(text)); inner.IsValid() && inner.Kind() != '"' {
			value = inner
		}
	}
	switch kind := value.Kind(); {
	case kind == '0' && shape.Type == "integer":
		whole := value.Clone() // 5.0 and 5e0 are the integer 5
		if whole.Format(jsontext.CanonicalizeRawFloats(true)) == nil {
			return whole
		}
	case kind == '{' && (shape.Properties != nil || drop != nil):
		return shape.coerceObject(value, drop)
	case kind == '[' && shape.Items != nil:
		return shape.coerceArray(value)
	}
	return value
}

func (shape *Shape) coerceObject(object jsontext.Value, drop []string) jsontext.Value {
	out := []byte{'{'}
	dec := enter(object)
	for dec.PeekKind() == '"' {
		quoted, _ := dec.ReadValue()
		member := slices.Concat(quoted, []byte(":"))
		name, _ := jsontext.AppendUnquote(nil, quoted)
		value, _ := dec.ReadValue()
		property := shape.Properties[string(name)]
		absent := value.Kind() == 'n' && property != nil && !slices.Contains(shape.Required, string(name))
		if absent || slices.Contains(drop, string(name)) {
			continue
		}
		out = append(append(append(out, member...), property.coerce(value)...), ',')
	}
	return finish(out, '}')
}

func (shape *Shape) coerceArray(array jsontext.Value) jsontext.Value {
	out := []byte{'['}
	dec := enter(array)
	for {
		item, err := dec.ReadValue()
		if err != nil {
			return finish(out, ']')
		}
		out = append(append(out, shape.Items.coerce(item)...), ',')
	}
}

// enter returns a decoder placed inside a valid object or array.
func enter(value jsontext.Value) *jsontext.Decoder {
	dec := jsontext.NewDecoder(bytes.NewBuffer(value))
	_, _ = dec.ReadToken()
	return dec
}

// finish closes an object or array, each of whose parts ends in a comma.
func finish(open []byte, end byte) jsontext.Value {
	return append(bytes.TrimSuffix(open, []byte(",")), end)
}
