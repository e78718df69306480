package secret

import (
	"slices"
	"strings"
	"testing"
)

// chosen is a password as a person would make it up.
var chosen = "Winter" + random(seeded(1), digits, 4)

func TestAFilesNameDecides(t *testing.T) {
	for _, c := range []struct {
		line           string
		stops, ignores string // files
	}{
		{
			"password: " + chosen,
			"config.yml db.yml .env testdata/login.env src/com/example/app.yml docs/setup.md",
			"tests/a.yml web/__tests__/a.yml login_test.yml .env.example compose.sample.yml locales/x.yml pt-BR.yml app.py",
		},
		{`password = "` + chosen + `"`, "app.py ConnectionFactory.java", "test_app.py LoginTest.java app.spec.ts"},
		{`"password": "` + fake(12) + `"`, "tests/a.json .env.example i18n/no.json", ""},
		{`"password": "Sz` + random(seeded(2), lower, 10) + `"`, "app.json", "i18n/no.json de.json messages_pl.properties app.arb"},
		{`open("host=db password=` + strings.ToLower(chosen) + ` port=1")`, "app.go", "app_test.go"},
		{"// password: " + fake(12), "app.go app_test.go", ""},
		{"ghp_" + fake(36), "tests/a.py locales/de.json .env.example", ""},
		{"password " + chosen, ".netrc tests/_netrc", "notes.txt"},
		{"*:*:*:build:" + chosen, ".pgpass ci/pgpass.conf", "notes.txt"},
		{fake(32), "config/master.key secrets/db_password.txt .vault-token", "notes.txt password.go"},
	} {
		for file := range strings.FieldsSeq(c.stops + " " + c.ignores) {
			found := Scan(diffFields(t, "--- /dev/null\n+++ b/"+file+"\n@@ -0,0 +1 @@\n+"+c.line+"\n")...)
			if want := slices.Contains(strings.Fields(c.stops), file); (found != nil) != want {
				t.Errorf("%q in %s: found %v", c.line, file, found)
			}
		}
	}
}

func TestOnlyWhatACommitLacksIsUncommitted(t *testing.T) {
	key := func(mark, last string) string {
		return mark + strings.Join([]string{armour("BEGIN"), fake(64), last, armour("END")}, "\n"+mark)
	}
	for name, c := range map[string]struct {
		commit, added string
		want          int
	}{
		"the same line":            {"  password: " + chosen, "+password: " + chosen, 0},
		"a secret in another form": {"DB_PASSWORD=" + chosen, "+password: " + chosen, 0},
		"a word of the commit":     {"Welcome to " + chosen, "+password: " + chosen, 1},
		"a random value anywhere":  {"id " + fake(20), "+password: " + fake(20), 0},
		"one of two on a line":     {"id " + fake(20), "+API_KEY=" + fake(20) + " DB_PASSWORD=" + fake(21), 1},
		"a longer value":           {"password: " + fake(20), "+password: " + fake(20) + "x", 1},
		"a key":                    {key("", fake(63)), key("+", fake(63)), 0},
		"a key that differs":       {key("", fake(63)), key("+", fake(62)), 1},
	} {
		fields := []Field{{File: "a.yml", Diff: true, Text: "@@ -0,0 +1 @@\n" + c.added + "\n"}}
		got := Uncommitted(fields, Scan(fields...), func(sought []string) string {
			lacks := func(line string) bool { return !containsAny(line, sought...) }
			return strings.Join(slices.DeleteFunc(strings.Split(c.commit, "\n"), lacks), "\n")
		})
		if len(got) != c.want || Scan(fields...) == nil {
			t.Errorf("%s: %v of %v are left", name, got, Scan(fields...))
		}
	}
}
