package tools_test

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
	"ledger-mcp/schemas"
	"ledger-mcp/tools"
)

var rewrite = flag.Bool("rewrite", false, "rewrite the snapshot of tools/list and docs/tools.md, and fail")

// pinned compares a file of the module with what it should hold. A missing file is a difference too.
func pinned(t *testing.T, name, want string) {
	t.Helper()
	path := filepath.Join(rig.Module(), name)
	if got, _ := os.ReadFile(path); string(got) == want {
		return
	}
	if *rewrite {
		rig.Must(t, os.WriteFile(path, []byte(want), 0o644))
	}
	t.Errorf("%s was out of date; `go test ./tools -run Pinned -rewrite` rewrites it", name)
}

func listTools(t *testing.T, protocol string, flags ...string) rig.JSON {
	t.Helper()
	raw, err := rig.New(t).ServeWith(probe.Options{Protocol: protocol}, flags...).Request(t.Context(), "tools/list", nil)
	rig.Must(t, err)
	return rig.JSON{T: t, Raw: raw}
}

func TestToolListIsWithinBudget(t *testing.T) {
	rig.Eras(t, func(t *testing.T, protocol string) {
		usual, all := listTools(t, protocol), listTools(t, protocol, "--toolsets", "all")
		t.Logf("%d bytes by default, %d with all", len(usual.Raw), len(all.Raw))
		if n := len(all.At("tools").Items()); len(usual.Raw) > 18_000 || len(all.Raw) > 30_000 || len(usual.At("tools").Items()) > 40 || n != len(tools.All()) {
			t.Errorf("%d bytes by default; %d tools in %d bytes with all", len(usual.Raw), n, len(all.Raw))
		}
		listTools(t, protocol, "--toolsets", "ask").Want("tools.0.name", "answer", "tools.2.name", "message_inbox", "tools.3.name", "search", "tools.4.name", "status").WantLen("tools", 5)
	})
}

func TestSchemasArePlain(t *testing.T) {
	t.Parallel()
	snakeCase := regexp.MustCompile(`^[a-z]+(_[a-z]+)*$`)
	var check func(where string, shape *schemas.Shape)
	check = func(where string, shape *schemas.Shape) {
		if shape == nil || shape.Type == "" {
			t.Errorf("%s has no type", where)
			return
		}
		if shape.Type == "array" {
			check(where+"[]", shape.Items)
		}
		for name, property := range shape.Properties {
			if check(where+"."+name, property); !snakeCase.MatchString(name) {
				t.Errorf("%s.%s is not snake_case", where, name)
			}
		}
	}
	for _, tool := range listTools(t, probe.Modern, "--toolsets", "all").At("tools").Items() {
		tool.Want("inputSchema.type", "object", "inputSchema.additionalProperties", "false")
		if tool.At("outputSchema").Raw != nil { // the protocol's name, so not one that WantNo knows
			t.Errorf("%s has an output schema", tool.Get("name"))
		}
		if found := regexp.MustCompile(`"(\$ref|oneOf|anyOf|allOf)"`).FindString(tool.String()); found != "" {
			t.Errorf("%s uses %s", tool.Get("name"), found)
		}
		check(tool.Get("name"), schemas.Tool(tool.Get("name")).Shape())
	}
}

func TestPinnedToolList(t *testing.T) {
	t.Parallel()
	list := listTools(t, probe.Modern, "--toolsets", "all").At("tools").Raw
	rig.Must(t, list.Indent(jsontext.WithIndent("  ")))
	pinned(t, "testdata/tools.json", string(list)+"\n")
}

func TestPinnedReference(t *testing.T) {
	t.Parallel()
	listed := map[string]rig.JSON{}
	for _, tool := range listTools(t, probe.Modern, "--toolsets", "all").At("tools").Items() {
		listed[tool.Get("name")] = tool
	}
	var page strings.Builder
	page.WriteString("# Tool reference\n\n<!-- Generated from schemas/tools by `go test ./tools -run Pinned -rewrite`. -->\n\n" +
		"Each tool's row has its MCP annotations and the description that an agent sees. Its arguments follow, the required ones in bold.\n" +
		"[Flags, results and limits](interface.md) has what all tools share, such as `wait`, `key` and `cursor`. See also the [error codes](errors.md).\n")
	toolset := ""
	for _, tool := range tools.All() {
		if tool.Toolset != toolset {
			toolset = tool.Toolset
			fmt.Fprintf(&page, "\n## Toolset: %s\n\n| Tool | Arguments | Type | Meaning |\n|---|---|---|---|\n", toolset)
		}
		var traits []string
		for _, hint := range [][2]string{{"readOnly", "read-only"}, {"idempotent", "idempotent"}, {"destructive", "destructive"}, {"openWorld", "open-world"}} {
			if listed[tool.Name].Get("annotations."+hint[0]+"Hint") == "true" {
				traits = append(traits, "*"+hint[1]+"*")
			}
		}
		writeRow(&page, "**`"+tool.Name+"`**", "", strings.Join(traits, ", "), listed[tool.Name].Get("description"))
		writeArguments(&page, "", schemas.Tool(tool.Name).Shape())
	}
	pinned(t, "docs/tools.md", page.String())
}

func writeRow(page *strings.Builder, cells ...string) {
	for _, cell := range cells {
		fmt.Fprintf(page, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
	}
	page.WriteString("|\n")
}

// writeArguments writes the rows of an object's arguments, and then those of the objects inside it.
// Arguments with the same type and description share a row.
func writeArguments(page *strings.Builder, prefix string, shape *schemas.Shape) {
	type row struct{ kind, meaning string }
	var rows []row
	labels := map[row][]string{}
	for _, name := range shape.Names() {
		property, label := shape.Properties[name], "`"+prefix+name+"`"
		if slices.Contains(shape.Required, name) {
			label = "**" + label + "**"
		}
		r := row{typeName(property), property.Description}
		if labels[r] == nil {
			rows = append(rows, r)
		}
		labels[r] = append(labels[r], label)
	}
	for _, r := range rows {
		writeRow(page, "", strings.Join(labels[r], ", "), r.kind, r.meaning)
	}
	for _, name := range shape.Names() {
		property := shape.Properties[name]
		writeArguments(page, prefix+name+".", property)
		if property.Items != nil {
			writeArguments(page, prefix+name+"[].", property.Items)
		}
	}
}

func typeName(shape *schemas.Shape) string {
	switch {
	case shape.Enum != nil:
		return strings.NewReplacer(`","`, "`, `", `["`, "`", `"]`, "`").Replace(string(probe.Encode(shape.Enum)))
	case shape.Items != nil:
		return "list of " + shape.Items.Type
	}
	return shape.Type
}

// documentedCodes returns the codes in the first column of the manual's tables of codes.
func documentedCodes(t *testing.T) map[string]bool {
	found, docs := map[string]bool{}, os.DirFS(filepath.Join(rig.Module(), "docs"))
	tables, codes := regexp.MustCompile(`(?m)^\| Code \|.*\n(\|.*\n)+`), regexp.MustCompile("`([a-z0-9-]+)`")
	rig.Must(t, fs.WalkDir(docs, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".md" {
			return err
		}
		text, err := fs.ReadFile(docs, name)
		for row := range strings.Lines(strings.Join(tables.FindAllString(string(text), -1), "")) {
			for _, code := range codes.FindAllStringSubmatch(strings.Split(row, "|")[1], -1) {
				found[code[1]] = true
			}
		}
		return err
	}))
	return found
}

// TestEveryCodeIsDocumented follows the name in each call of fault.New to the constants of that name.
func TestEveryCodeIsDocumented(t *testing.T) {
	t.Parallel()
	constants, used := map[string][]string{}, map[string]bool{}
	rig.Must(t, filepath.WalkDir(rig.Module(), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		ast.Inspect(file, func(node ast.Node) bool {
			if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == 1 {
				if literal, ok := spec.Values[0].(*ast.BasicLit); ok {
					name := file.Name.Name + "." + spec.Names[0].Name
					value, _ := strconv.Unquote(literal.Value)
					constants[name] = append(constants[name], value)
				}
			}
			if call, ok := node.(*ast.CallExpr); ok && qualified(file, call.Fun) == "fault.New" {
				used[qualified(file, call.Args[0])] = true
			}
			return true
		})
		return err
	}))
	documented, checked := documentedCodes(t), 0
	for name := range used {
		for _, code := range constants[name] {
			if checked++; !documented[code] {
				t.Errorf("no page of the manual explains %s (%s)", code, name)
			}
		}
	}
	if checked < 40 {
		t.Fatalf("only %d codes were found", checked)
	}
}

func qualified(file *ast.File, name ast.Expr) string {
	if selector, ok := name.(*ast.SelectorExpr); ok {
		return fmt.Sprint(selector.X, ".", selector.Sel)
	}
	return fmt.Sprint(file.Name, ".", name)
}
