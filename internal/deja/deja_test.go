package deja

import "testing"

func FuzzRead(f *testing.F) {
	for _, seed := range []string{`{"schema_version":2,"lines":["a"]}`, `{"schema_version":2,"lines":7}`, `{"schema_version":3}`, `[]`, `null`, ``, `{`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, output string) {
		for _, what := range []string{"wip", "blame", "last"} {
			if a := read("app", what, []byte(output)); a.Status != OK && (a.Text != "" || a.Reason == "") {
				t.Errorf("%s of %q: %+v", what, output, a)
			}
		}
	})
}

func TestOtherProjectsAreLeftOut(t *testing.T) {
	for _, c := range []struct{ what, output, want string }{
		{"last", `{"schema_version":2,"sessions":[{"project":"app-two"},{"project":"app"},{"project":"app/x"},{"project":"old/app"},{"project":"src/app"}]}`,
			`{"schema_version":2,"sessions":[{"project":"app"},{"project":"src/app"}]}`},
		{"blame", `[{"session":{"project":"my-app"},"title":"theirs"},{"session":{"project":"app"}}]`, `[{"session":{"project":"app"}}]`},
		{"wip", `{"schema_version":2,"hits":[{"session":{"project":"other"}}]}`, ""},
	} {
		if got := read("/src/app", c.what, []byte(c.output)).Text; got != c.want {
			t.Errorf("%s gave %s, want %s", c.what, got, c.want)
		}
	}
}
