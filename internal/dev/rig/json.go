package rig

import (
	"bytes"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// JSON is a value to make assertions on. A path is like "hits.0.id".
type JSON struct {
	T   testing.TB
	Raw jsontext.Value
}

// At returns the value at a path; its Raw is nil if there is none. The empty path is the value itself.
func (j JSON) At(path string) JSON {
	if path == "" {
		return j
	}
	// Over a bytes.Buffer the decoder copies nothing.
	d := jsontext.NewDecoder(bytes.NewBuffer(j.Raw))
	for step := range strings.SplitSeq(path, ".") {
		if !descend(d, step) {
			return JSON{T: j.T}
		}
	}
	raw, _ := d.ReadValue() // nil if it is cut off
	return JSON{j.T, raw.Clone()}
}

// descend moves the decoder to a member or an element of the value that comes next.
func descend(d *jsontext.Decoder, step string) bool {
	open, err := d.ReadToken()
	if err != nil {
		return false
	}
	switch open.Kind() {
	case '{':
		for d.PeekKind() == '"' {
			if name, err := d.ReadToken(); err != nil || name.String() == step {
				return err == nil
			}
			if d.SkipValue() != nil {
				return false
			}
		}
	case '[':
		n, err := strconv.ParseUint(step, 10, 0)
		for ; err == nil && n > 0; n-- {
			err = d.SkipValue()
		}
		return err == nil && d.PeekKind() != ']'
	}
	return false
}

// Items returns an array's elements.
func (j JSON) Items() []JSON {
	var raw []jsontext.Value
	_ = json.Unmarshal(j.Raw, &raw) // what is no array has no elements
	items := make([]JSON, len(raw))
	for i := range raw {
		items[i] = JSON{j.T, raw[i]}
	}
	return items
}

// String returns a string's text, any other value's JSON, and "" for no value.
func (j JSON) String() string {
	if text, err := jsontext.AppendUnquote(nil, j.Raw); err == nil {
		return string(text)
	}
	compact := j.Raw.Clone()
	_ = compact.Compact()
	return string(compact)
}

// Get returns the value at a path, as [JSON.String] does.
func (j JSON) Get(path string) string { return j.At(path).String() }

// Want fails the test unless each path exists and has the value that follows it.
func (j JSON) Want(pathsAndValues ...string) JSON {
	j.T.Helper()
	for i := 0; i < len(pathsAndValues); i += 2 {
		path, want := pathsAndValues[i], pathsAndValues[i+1]
		switch got := j.At(path); {
		case got.Raw == nil && want == "":
			j.T.Fatalf("%s is missing (to check for that, use WantNo or WantLen) in:\n%s", path, j.Raw)
		case got.Raw == nil:
			j.T.Fatalf("%s is missing, want %q, in:\n%s", path, want, j.Raw)
		case got.String() != want:
			j.T.Fatalf("%s is %q, want %q, in:\n%s", path, got, want, j.Raw)
		}
	}
	return j
}

// WantNo fails the test unless each path is missing. So that a misspelled path
// cannot pass, all of it but the last name must lead to an object, and the last
// name must be in a `json` tag of the product.
func (j JSON) WantNo(paths ...string) JSON {
	j.T.Helper()
	known, err := memberNames()
	Must(j.T, err)
	for _, path := range paths {
		dot := strings.LastIndexByte(path, '.')
		parent, name := j.At(path[:max(dot, 0)]), path[dot+1:]
		switch {
		case !known[name]:
			j.T.Fatalf("no result of the product has a member named %q", name)
		case parent.Raw.Kind() != '{':
			j.T.Fatalf("no object could hold %s in:\n%s", path, j.Raw)
		case parent.At(name).Raw != nil:
			j.T.Fatalf("%s is %q, want none, in:\n%s", path, parent.At(name), j.Raw)
		}
	}
	return j
}

// WantLen fails the test unless the path leads to an array of n elements.
func (j JSON) WantLen(path string, n int) JSON {
	j.T.Helper()
	if list := j.At(path); list.Raw.Kind() != '[' || len(list.Items()) != n {
		j.T.Fatalf("%s is not an array of %d in:\n%s", path, n, j.Raw)
	}
	return j
}

// OK fails the test unless this is a result that succeeded.
func (j JSON) OK() JSON {
	j.T.Helper()
	return j.Want("ok", "true")
}

// Refused fails the test unless this is a refusal with the code, whose message holds each of the texts.
func (j JSON) Refused(code string, texts ...string) JSON {
	j.T.Helper()
	j.Want("ok", "false", "code", code)
	if j.Get("hint") == "" {
		j.T.Fatalf("no hint in:\n%s", j.Raw)
	}
	Contains(j.T, j.Get("message"), texts...)
	return j
}
