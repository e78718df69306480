// Package export writes a project's state as a folder of Markdown pages.
//
// The export is one-way: nothing reads it back. Each page begins with front
// matter that says so. What agents wrote stays text, in a code block or with its
// punctuation escaped, and no name becomes part of a path unescaped.
package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/frame"
)

// The values of source_scope.
const (
	branchLocal   = "branch_local"
	runtimeGlobal = "runtime_global"
)

// page is one file of the export.
type page struct {
	path  string
	front strings.Builder
	body  strings.Builder
}

// newPage starts a page. The branch is empty for one that concerns the whole project.
func newPage(path, kind, projection, branch, title string) *page {
	p := &page{path: path}
	p.front.WriteString("ltt_schema: markdown-workspace/v1\ndoc_kind: " + kind + "\nauthoritative: false\n")
	scope := branchLocal
	if branch == "" {
		scope = runtimeGlobal
	}
	p.text("branch", branch)
	p.front.WriteString("projection_of: " + projection + "\nsource_surface: journal\nsource_scope: " + scope + "\n")
	p.body.WriteString("\n# " + inline(title) + "\n")
	return p
}

// text adds a key to the front matter, which is null if value is empty. YAML reads a JSON string as JSON does.
func (p *page) text(key, value string) *page {
	quoted := []byte("null")
	if value != "" {
		quoted, _ = jsontext.AppendQuote(nil, frame.Line(value)) // Line leaves only UTF-8
	}
	fmt.Fprintf(&p.front, "%s: %s\n", key, quoted)
	return p
}

func (p *page) count(key string, n int) *page {
	fmt.Fprintf(&p.front, "%s: %d\n", key, n)
	return p
}

func (p *page) heading(title string) { p.body.WriteString("\n## " + inline(title) + "\n") }

func (p *page) paragraph(text string) { p.body.WriteString("\n" + inline(text) + "\n") }

// facts writes a list from labels and values, without the empty values.
func (p *page) facts(labelsAndValues ...string) {
	p.body.WriteByte('\n')
	for i := 0; i < len(labelsAndValues); i += 2 {
		if value := labelsAndValues[i+1]; value != "" {
			p.body.WriteString("- " + inline(labelsAndValues[i]) + ": " + inline(value) + "\n")
		}
	}
}

// link writes an item that leads to another page, which lies in this one's folder or below.
func (p *page) link(label string, to *page) {
	if !strings.HasSuffix(p.body.String(), ".md)\n") {
		p.body.WriteByte('\n')
	}
	folder := p.path[:strings.LastIndexByte(p.path, '/')+1]
	p.body.WriteString("- [" + inline(label) + "](" + strings.TrimPrefix(to.path, folder) + ")\n")
}

// block writes text in a fence that is longer than any run of backticks in it.
func (p *page) block(text string) {
	if text == "" {
		return
	}
	longest, run := 2, 0
	for _, b := range []byte(text) {
		run++
		if b != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	p.body.WriteString("\n" + fence + "text\n" + strings.TrimSuffix(unix(frame.Visible(text)), "\n") + "\n" + fence + "\n")
}

// inline returns text as it may stand inside a line, where none of it is markup.
func inline(text string) string {
	var out strings.Builder
	for _, r := range frame.Line(text) {
		if strings.ContainsRune("\\`*_[]<>&~|#$!", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// fileName returns a name as one part of a path. Distinct names give distinct
// parts on every file system, even one that ignores letter case.
func fileName(name string) string {
	var out strings.Builder
	for _, b := range []byte(name) {
		if b >= 'a' && b <= 'z' || b >= '0' && b <= '9' || b == '-' || b == '_' {
			out.WriteByte(b)
		} else {
			fmt.Fprintf(&out, "+%02x", b)
		}
	}
	const longest = 120
	switch part := out.String(); {
	case len(part) > longest:
		return part[:longest-40] + "+" + digest.Hex(name)[:32]
	case slices.Contains([]string{"con", "prn", "aux", "nul", "com", "lpt"}, strings.TrimRight(part, "0123456789")):
		return part + "+" // Windows keeps these for devices
	default:
		return part
	}
}
