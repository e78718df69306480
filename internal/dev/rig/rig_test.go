package rig

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// recorder is a test that keeps its failure instead of reporting it.
type recorder struct {
	testing.TB
	failure string
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestAMisspelledPathFailsEveryCheck(t *testing.T) {
	const result = `{"ok":true,"title":"","hits":[{"id":"a","files":[]},{"id":"b"}],"hub":null}`
	for name, c := range map[string]struct {
		check   func(JSON)
		failure string
	}{
		"values":                 {func(j JSON) { j.Want("ok", "true", "title", "", "hits.1.id", "b", "hits.0.files", "[]") }, ""},
		"a wrong value":          {func(j JSON) { j.Want("hits.0.id", "b") }, `is "a"`},
		"a misspelled value":     {func(j JSON) { j.Want("titel", "") }, "is missing"},
		"past the end":           {func(j JSON) { j.Want("hits.2", "") }, "is missing"},
		"inside a string":        {func(j JSON) { j.Want("hits.0.id.files", "[]") }, "is missing"},
		"absences":               {func(j JSON) { j.WantNo("waiting", "hits.1.files") }, ""},
		"a misspelled absence":   {func(j JSON) { j.WantNo("wating") }, "no result of the product"},
		"a misspelled parent":    {func(j JSON) { j.WantNo("hist.0.title") }, "no object"},
		"empty is not absent":    {func(j JSON) { j.WantNo("title") }, "want none"},
		"null is not absent":     {func(j JSON) { j.WantNo("hub") }, "want none"},
		"absence from no output": {func(j JSON) { j.At("nothing").WantNo("waiting") }, "no object"},
		"lengths":                {func(j JSON) { j.WantLen("hits", 2).WantLen("hits.0.files", 0) }, ""},
		"a wrong length":         {func(j JSON) { j.WantLen("hits", 1) }, "not an array of 1"},
		"a misspelled list":      {func(j JSON) { j.WantLen("hist", 0) }, "not an array of 0"},
	} {
		r, done := &recorder{TB: t}, make(chan struct{})
		go func() {
			defer close(done)
			c.check(JSON{r, []byte(result)})
		}()
		<-done
		if (r.failure == "") != (c.failure == "") || !strings.Contains(r.failure, c.failure) {
			t.Errorf("%s: failed with %q, want %q", name, r.failure, c.failure)
		}
	}
}

// A file that sources left out could change without `go test` running the black-box tests again.
func TestSourcesAreAllThatTheProgramIsBuiltFrom(t *testing.T) {
	const format = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{println (print $.Dir "/" .)}}{{end}}{{range .EmbedFiles}}{{println (print $.Dir "/" .)}}{{end}}{{end}}`
	cmd := exec.Command("go", "list", "-deps", "-f", format, "./cmd/ledger-mcp")
	cmd.Dir = Module()
	listed, watched := string(Value(cmd.Output())), Value(sources())
	Contains(t, listed, "main.go")
	for line := range strings.Lines(listed) {
		if file := strings.TrimSpace(line); file != "" && !slices.Contains(watched, filepath.Clean(file)) {
			t.Errorf("sources leaves out %s", file)
		}
	}
}
