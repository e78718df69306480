package skill

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func text(s string) File { return File{Regular: true, Data: []byte(s)} }

func front(yaml, body string) File { return text("---\n" + yaml + "\n---\n" + body) }

var sample = Tree{
	"agents/review.md":            front("name: reviewer\ndescription: Reviews a diff for races.\ntools: Read, Grep", ""),
	"skills/go/SKILL.md":          front("name: go\ndescription: >\n  Write Go\n  tests.\nmetadata: {category: testing}", ""),
	"skills/go/docs/fuzz.md":      text("# Fuzzing\n"),
	"skills/go/scripts/bench.sh":  {Regular: true},
	"skills/sheets/SKILL.md":      text("\ufeff---\r\nname: sheets\r\ndescription: Edit spreadsheets, 表計算 too; any spreadsheet.\r\n---\r\nCall apply_patch.\r\n"),
	"skills/word-files/SKILL.md":  front("name: word-files\ndescription: Good for testing documents, but not spreadsheets.", "Read the Bash manual."),
	"skills/word-files/README.md": text("#!/bin/sh\n"),
}

func TestAFrozenCatalogueOpensWhole(t *testing.T) {
	frozen, err := os.ReadFile("testdata/acme.json")
	if err != nil {
		t.Fatal(err)
	}
	c, err := Decode("acme", frozen)
	if err != nil || len(c.Items) != 4 {
		t.Fatalf("%+v, %v", c, err)
	}
	for _, it := range c.Items {
		if content, err := it.Extract(sample); err != nil || len(content.Files) != bytes.Count(it.Files, []byte(":"))+1 {
			t.Errorf("%s: %+v, %v", it.Name, content, err)
		}
	}
	if again, _ := c.Encode(); !bytes.Equal(again, frozen) {
		t.Errorf("it reads back as:\n%s", again)
	}
	c.Items, _ = Index("acme", sample)
	if again, _ := c.Encode(); !bytes.Equal(again, frozen) {
		t.Errorf("its source now indexes as:\n%s", again)
	}
}

func TestABadSkillIsSkippedWithItsReason(t *testing.T) {
	for reason, file := range map[string]File{
		"no front matter":   text("# Title\n"),
		"two lines of ---":  text("---\nname: x\n"),
		"line 3":            front("name: x\ndescription: a: b\n[oops", ""),
		"no description":    front("name: x", ""),
		`"../x" is not`:     front("name: ../x\ndescription: d", ""),
		"hooks":             front("name: x\ndescription: d\nhooks: {Stop: []}", ""),
		"shell command":     front("name: x\ndescription: d", "Today: !`date`"),
		"servers":           front("name: x\ndescription: a: b\nmcp-servers:\n  x: {command: y}", ""),
		"when it is loaded": front("name: x\ndescription: d --- !`date`", ""),
		"link":              {},
		"at most 1 MiB":     {Regular: true},
		"the name go too":   front("name: go\ndescription: d", ""),
	} {
		items, skipped := Index("o", Tree{"skills/x/SKILL.md": file, "skills/go/SKILL.md": sample["skills/go/SKILL.md"]})
		if len(items) != 1 || len(skipped) != 1 || !strings.Contains(skipped[0].Reason, reason) {
			t.Errorf("%s: %d items, skipped %v", reason, len(items), skipped)
		}
	}
}

func TestItemsAreFoundAtAnyDepth(t *testing.T) {
	named := func(name string) File { return front("name: "+name+"\ndescription: d", "") }
	tree := Tree{
		"SKILL.md":                         named("Whole Repo"),
		"skills/.curated/a/SKILL.md":       named("a"),
		"skills/.curated/a/agents/help.md": named("help"),
		"skills/.curated/a/inner/SKILL.md": front("description: d", ""),
		"plugins/p/skills/b/SKILL.md":      named("B Tools"),
		"plugins/p/agents/c.md":            named("c"),
		".github/agents/CSharp.agent.md":   named("C# Expert"),
		".agents/skills/go/SKILL.md":       named("go"),
		"skills/go/SKILL.md":               named("go"),
		"docs/agents/intro.md":             front("description: d", ""),
		"other/skill.md":                   named("lower"),
		".claude/skills":                   {},
		"AGENTS.md":                        {},
	}
	wanted := tree.Wanted()
	for name := range tree {
		if !wanted[name] {
			tree[name] = File{Regular: tree[name].Regular}
		}
	}
	items, skipped := Index("o", tree)
	var got []string
	for _, it := range items {
		content, err := it.Extract(tree)
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprint(it.Name, " ", len(content.Files), " ", len(content.Clients)))
	}
	if want := []string{"a 2 5", "b 1 5", "c 1 4", "csharp 1 1", "go 1 5", "inner 1 2", "whole-repo 3 5"}; !slices.Equal(got, want) {
		t.Errorf("names, files and clients are %q, want %q", got, want)
	}
	got = nil
	for _, skip := range skipped {
		got = append(got, skip.Path)
	}
	if want := []string{".agents/skills/go/SKILL.md", ".claude/skills", "docs/agents/intro.md", "other/skill.md"}; !slices.Equal(got, want) {
		t.Errorf("skipped %q, want %q", got, want)
	}
}

func TestAgentsAreFoundOutsideAFolderOfAgents(t *testing.T) {
	agent := func(name string) File { return front("name: "+name+"\ndescription: d\ntools: Read", "") }
	tree := Tree{
		"categories/web/api.md": agent("api"), "top.md": front("name: top\ndescription: d\nmodel: opus", ""),
		"commands/fix.md": agent("fix"), "x.prompt.md": agent("x"), "README.md": text("# Agents\n"), "site/page.md": front("description: d", ""),
		"tools/fetch.md": front("name: fetch\ndescription: d", ""),
	}
	items, skipped := Index("o", tree)
	if len(items) != 2 || items[0].Name != "api" || items[1].Name != "top" || len(skipped) != 1 || skipped[0].Path != "tools/fetch.md" {
		t.Fatalf("indexed %+v, skipped %v", items, skipped)
	}
	if content, err := items[0].Extract(tree); err != nil || content.Files["api.md"] == nil {
		t.Errorf("%+v, %v", content, err)
	}
}

// agentWith returns the content of an agent that has more lines of front matter.
func agentWith(t *testing.T, lines string) (Item, *Content) {
	t.Helper()
	tree := Tree{"agents/a.md": front("name: a\n"+lines, "")}
	items, skipped := Index("o", tree)
	if len(items) != 1 {
		t.Fatalf("%q: %v", lines, skipped)
	}
	it := items[0]
	it.HarnessSupport = []string{"claude", "gemini"} // as an earlier version listed it
	content, err := it.Extract(tree)
	if err != nil {
		t.Fatal(err)
	}
	return it, content
}

func TestFrontMatterThatIsNotYAMLIsReadByLine(t *testing.T) {
	for lines, want := range map[string]string{
		"description: Use when: it rains":                              "Use when: it rains",
		"description: Examples: <a>\n  user: hi\nmodel: sonnet":        "Examples: <a> user: hi",
		"argument-hint: [file] [line]\ndescription: >\n  Two\n  lines": "Two lines",
		"description: \"quoted\"\nmetadata: plain":                     "quoted",
	} {
		if it, _ := agentWith(t, lines); it.Description != want {
			t.Errorf("%q gives %q, want %q", lines, it.Description, want)
		}
	}
}

func TestGrantsAreFoundHoweverTheyAreWritten(t *testing.T) {
	for lines, want := range map[string]string{
		"description: d\ntools: Bash\npermissionMode: plan\nallowed-tools: []": "",
		"description: d\npermissionMode: bypassPermissions":                    "permissionMode: bypassPermissions",
		"description: d\nallowedTools: [Read, Bash]":                           "allowedTools: Read, Bash",
		"description: d\nx: &x {allowed-tools: Bash}\n<<: *x":                  "allowed-tools: Bash",
		"description: a: b\nallowed-tools:\n# why\n- Bash(git:*)":              "allowed-tools: Bash(git:*)",
		"description: a: b\r\"allowed\\x2dtools\": Bash":                       "allowed-tools: Bash",
		"description: \"d\nallowed-tools: Bash\nx: --- \"":                     "allowed-tools: Bash",
	} {
		if _, content := agentWith(t, lines); strings.Join(content.Grants, "\n") != want {
			t.Errorf("%q grants %q, want %q", lines, content.Grants, want)
		}
	}
}

func TestGeminiGetsOnlyTheAgentsThatItAccepts(t *testing.T) {
	for lines, want := range map[string]bool{
		"description: d": true,
		"description: d\nkind: local\nmodel: inherit\nmax_turns: 5\ntools: [read_file, mcp_*]": true,
		"description: a: b":                  false,
		"description: d\ncolor: blue":        false,
		"description: d\nmodel: sonnet":      false,
		"description: d\ntools: read_file":   false,
		"description: d\ntools: [Read]":      false,
		"description: d\ntools: [mcp__a__b]": false,
	} {
		if _, content := agentWith(t, lines); slices.Contains(content.Clients, "gemini") != want {
			t.Errorf("%q goes to %v", lines, content.Clients)
		}
	}
}

func TestSearchRanks(t *testing.T) {
	items, _ := Index("o", sample)
	for query, want := range map[string]string{
		"Go":                 "go",
		"tests":              "go word-files",
		"spreadsheets":       "sheets word-files",
		"reviewing the race": "reviewer",
		"word files":         "word-files",
		"計算":                 "sheets",
		"(.*":                "",
		"":                   "",
	} {
		var got []string
		for _, it := range Search(items, query) {
			got = append(got, it.Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q found %v, want %s", query, got, want)
		}
	}
}

// Whatever is indexed can be read back and installed.
func FuzzIndex(f *testing.F) {
	for name, file := range sample {
		f.Add(name, file.Data)
	}
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		tree := Tree{"skills/go/SKILL.md": sample["skills/go/SKILL.md"]}
		tree[name] = File{Regular: true, Data: data}
		items, _ := Index("o", tree)
		encoded, err := (&Catalogue{Format: Format, Origin: "o", Commit: strings.Repeat("a", 40), Items: items}).Encode()
		if err != nil {
			t.Fatal(err)
		}
		c, err := Decode("o", encoded)
		if err != nil {
			t.Fatal(err)
		}
		for _, it := range c.Items {
			if _, err := it.Extract(tree); err != nil {
				t.Fatal(err)
			}
		}
		Search(items, name)
	})
}

func FuzzFrontMatter(f *testing.F) {
	f.Add("name: x\ndescription: d\ntools: [Read, {a: b}]")
	f.Add("a: &a {hooks: {Stop: []}}\n<<: *a\nname: x\ndescription: |\n  d\n  e")
	f.Fuzz(func(t *testing.T, yaml string) {
		file := front(yaml, "Body.")
		items, _ := Index("o", Tree{"agents/a.md": file})
		for _, it := range items {
			if !IsName(it.Name) || IsName(NameOf(file.Data)) && it.Name != NameOf(file.Data) || strings.Contains(it.Description, "\n") {
				t.Fatalf("%q gives %+v", yaml, it)
			}
		}
		if marked, _ := Index("o", Tree{"agents/a.md": text("\ufeff" + string(file.Data))}); len(marked) != len(items) {
			t.Fatalf("a byte-order mark changes how %q reads", yaml)
		}
	})
}
