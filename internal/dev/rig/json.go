package rig

import (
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

// At returns the value at a path; its Raw is nil if there is none.
func (j JSON) At(path string) JSON {
	for step := range strings.SplitSeq(path, ".") {
		var members map[string]jsontext.Value
		if n, err := strconv.Atoi(step); err == nil && n < len(j.Items()) {
			j = j.Items()[n]
		} else {
			_ = json.Unmarshal(j.Raw, &members) // what is no object has no members
			j.Raw = members[step]
		}
	}
	return j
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

// Want fails the test unless each path has the value that follows it.
func (j JSON) Want(pathsAndValues ...string) JSON {
	j.T.Helper()
	for i := 0; i < len(pathsAndValues); i += 2 {
		if path, want := pathsAndValues[i], pathsAndValues[i+1]; j.Get(path) != want {
			j.T.Fatalf("%s is %q, want %q, in:\n%s", path, j.Get(path), want, j.Raw)
		}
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
