package clients

import (
	"slices"
	"strings"
	"testing"
)

var (
	asJSON = jsonFormat{"mcpServers"}
	asTOML = tomlFormat{"mcp_servers"}
	fresh  = Entry{Name: Program, Command: `C:\my "bin"\ledger-mcp`, Args: []string{"serve"}, Forward: []string{"A"}}
)

// restorable configs come back byte for byte after an add and a remove.
var restorable = map[string]format{
	`{"mcpServers":{}}`:                                     asJSON,
	`{"mcpServers":{"a":{"url":"x"}},"n":1e400}`:            asJSON,
	"{\n\t\"mcpServers\": {\n\t\t\"a\": 1, // one\n\t},\n}": asJSON,
	"// top\n{\n    \"mcpServers\": {\n        \"a\": {} // last\n        /* \"b\": {} */\n    }\n} // end": asJSON,
	"{\r\n  \"mcpServers\": {\r\n    // none yet\r\n  }\r\n}\r\n":                                           asJSON,
	"": asTOML,
	"# mine\nmodel = 'x' # why\nn = nan\n\n[mcp_servers.a]\ncommand = 'a'\n":       asTOML,
	"note = '''\n[mcp_servers.ledger-mcp]\n'''\r\n[[hooks]]\r\nd = 2020-01-01\r\n": asTOML,
	"mcp_servers.a.command = 'a'\n":                                                asTOML,
}

func TestAddThenRemoveRestoresTheText(t *testing.T) {
	for text, f := range restorable {
		added, err := f.add([]byte(text), config{text: []byte(text)}.eol(), fresh, true)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if e, err := findOurs(f, added); err != nil || e == nil || e.Command != fresh.Command || !slices.Equal(e.Args, fresh.Args) {
			t.Fatalf("%q reads back as %v, %v", added, e, err)
		}
		if removed, err := f.remove(added, Program); err != nil || string(removed) != text {
			t.Errorf("%q became %q, then %q (%v)", text, added, removed, err)
		}
	}
}

func TestUpdateTouchesOnlyCommandAndArguments(t *testing.T) {
	for _, c := range []struct {
		f            format
		before, want string
	}{
		{asJSON, `{"mcpServers":{"ledger-mcp":{"command":/*c*/"old","args":["serve"/*a*/],"env":{"N":1}}}}`,
			`{"mcpServers":{"ledger-mcp":{"command":/*c*/"new","args":["serve", "-x"/*a*/],"env":{"N":1}}}}`},
		{asTOML, "[mcp_servers.\"ledger-mcp\"]\ncommand  =  'old' # c\nargs = [\n 'serve',\n]\n[mcp_servers.ledger-mcp.env]\ncommand = 'e'\n",
			"[mcp_servers.\"ledger-mcp\"]\ncommand  =  \"new\" # c\nargs = [\"serve\", \"-x\"]\n[mcp_servers.ledger-mcp.env]\ncommand = 'e'\n"},
		{asTOML, "[mcp_servers]\nledger-mcp = { command = 'old', enabled = true }\n",
			"[mcp_servers]\nledger-mcp = { command = \"new\", args = [\"serve\", \"-x\"], enabled = true }\n"},
		{asTOML, "mcp_servers.ledger-mcp.command = 'old' # c",
			"mcp_servers.ledger-mcp.command = \"new\" # c\nmcp_servers.ledger-mcp.args = [\"serve\", \"-x\"]"},
	} {
		old, err := findOurs(c.f, []byte(c.before))
		if err != nil {
			t.Fatal(err)
		}
		got, err := c.f.update([]byte(c.before), "\n", *old, Entry{Name: Program, Command: "new", Args: []string{"serve", "-x"}})
		if err != nil || string(got) != c.want {
			t.Errorf("got  %q, %v\nwant %q", got, err, c.want)
		}
	}
}

func TestForwardingKeepsThePersonsVariables(t *testing.T) {
	const head = "[mcp_servers.ledger-mcp]\ncommand = 'x'\n"
	for _, c := range []struct {
		f            format
		before, want string
	}{
		{asTOML, head, head + "args = [\"serve\"]\nenv_vars = [\"A\", \"B\"]\n"},
		{asTOML, head + "args = ['serve']\nenv_vars = [{name = 'B'}, 'MINE'] # c", head + "args = ['serve']\nenv_vars = [\"A\", {name = 'B'}, 'MINE'] # c"},
		{asTOML, head + "args = ['serve']\nenv_vars = []\nenv.A = 'a'", head + "args = ['serve']\nenv_vars = [\"B\", ]\nenv.A = 'a'"},
		{asJSON, `{"mcpServers":{"ledger-mcp":{"args":["serve"],"env":{"A":"${A}"}}}}`, `{"mcpServers":{"ledger-mcp":{"args":["serve"],"env":{"A":"${A}",` + "\n        " + `"B": "$B"}}}}`},
	} {
		old, err := findOurs(c.f, []byte(c.before))
		if err != nil {
			t.Fatal(err)
		}
		e := *old
		e.Args, e.Forward = []string{"serve"}, slices.Concat(e.Forward, Client{environment: environment{forward: []string{"A", "B"}}}.Unforwarded(e))
		if got, err := c.f.update([]byte(c.before), "\n", *old, e); err != nil || string(got) != c.want {
			t.Errorf("got  %q, %v\nwant %q", got, err, c.want)
		}
	}
}

func TestRemoveKeepsNeighboursAndTheirComments(t *testing.T) {
	for before, want := range map[string]string{
		"{\"mcpServers\": {\n  // servers\n  \"ledger-mcp\": {},\n  // mine\n  \"b\": {}\n}}":                      "{\"mcpServers\": {\n  // servers\n  // mine\n  \"b\": {}\n}}",
		"{\"mcpServers\": {\"a\": 1, // a\n\"ledger-mcp\": {}}}":                                                   "{\"mcpServers\": {\"a\": 1 // a\n}}",
		"a = 1\n\n[mcp_servers.ledger-mcp]\ncommand = 'x'\n\n# mine\n[b]\n\n[mcp_servers.ledger-mcp.env]\nK = 'v'": "a = 1\n\n# mine\n[b]\n",
		"[mcp_servers]\nledger-mcp = { command = 'x' }\nb = { command = 'y' }\n":                                   "[mcp_servers]\nb = { command = 'y' }\n",
	} {
		f := map[bool]format{true: asJSON, false: asTOML}[strings.HasPrefix(before, "{")]
		if got, err := f.remove([]byte(before), Program); err != nil || string(got) != want {
			t.Errorf("got  %q, %v\nwant %q", got, err, want)
		}
	}
}

func TestAnInlineTableOfServersIsNotBroken(t *testing.T) {
	if got, err := asTOML.add([]byte("mcp_servers = { a = { command = 'a' } }\n"), "\n", fresh, false); err == nil {
		t.Errorf("wrote %q", got)
	}
}

func TestGoRunBinariesAreTemporary(t *testing.T) {
	for path, want := range map[string]bool{
		"/tmp/go-build123/b001/exe/ledger-mcp":                    true,
		"/cache/9f/" + strings.Repeat("9f", 32) + "-d/ledger-mcp": true,
		"/home/me/go-builds/bin/ledger-mcp":                       false,
	} {
		if isTemporary(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

// Whatever a config holds, an edit that succeeds has its effect and keeps the other servers.
func FuzzEdit(f *testing.F) {
	for text := range restorable {
		f.Add(text)
	}
	f.Add(`{"mcpServers":{"ledger-mcp":{"command":"x","args":["a"]}}}`)
	f.Add("[mcp_servers]\nledger-mcp = { command = 'x' }")
	f.Add("// only a comment")
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []format{asJSON, asTOML} {
			before, _ := format.servers([]byte(text))
			old, err := findOurs(format, []byte(text))
			if err != nil {
				continue
			}
			want := fresh
			var edited []byte
			if old == nil {
				edited, err = format.add([]byte(text), "\n", want, true)
			} else {
				want.Name, want.Args, want.Forward = old.Name, append(slices.Clone(old.Args), "-x"), append(slices.Clone(old.Forward), "A")
				edited, err = format.update([]byte(text), "\n", *old, want)
			}
			if err != nil {
				continue
			}
			if got, err := findOurs(format, edited); err != nil || got == nil || got.Command != want.Command || !slices.Equal(got.Args, want.Args) {
				t.Fatalf("%q became %q, which reads as %v, %v", text, edited, got, err)
			}
			removed, err := format.remove(edited, want.Name)
			if err != nil {
				continue
			}
			delete(before, want.Name)
			if after, err := format.servers(removed); err != nil || len(after) != len(before) {
				t.Fatalf("%q became %q: %v", text, removed, err)
			}
		}
	})
}
