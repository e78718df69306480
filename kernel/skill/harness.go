package skill

import (
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// copilotEnding ends the name of an agent in GitHub Copilot's format, whose tools no other client knows.
const copilotEnding = ".agent.md"

// ownTools lists, for each client, the tools that no other client has by that name.
var ownTools = []struct{ client, tools string }{
	{"claude", "TodoWrite WebFetch NotebookEdit MultiEdit ExitPlanMode EnterPlanMode AskUserQuestion CLAUDE_PLUGIN_ROOT CLAUDE_SKILL_DIR"},
	{"codex", "apply_patch update_plan exec_command"},
	{"cursor", "run_terminal_cmd codebase_search"},
	{"vscode", "run_in_terminal replace_string_in_file"},
	{"gemini", "run_shell_command google_web_search read_many_files"},
}

// claudeWords are tools of Claude Code that are also plain words. They count in
// a list of tools, or before the word "tool".
const claudeWords = "Bash Read Write Edit Glob Grep Task WebSearch"

// harnesses returns the clients that an item should work in: those whose own
// tools it names, or all if it names none, as far as they accept its file.
func harnesses(it Item, front frontMatter, body string) []string {
	if strings.HasSuffix(it.UpstreamPath, copilotEnding) {
		return []string{"vscode"}
	}
	isBreak := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) }
	declared := strings.FieldsFunc(front.text("tools")+" "+front.text("allowed-tools"), isBreak)
	words := slices.Concat(declared, strings.FieldsFunc(body, isBreak))
	var named, all []string
	for _, own := range ownTools {
		all = append(all, own.client)
		tools, plain := strings.Fields(own.tools), strings.Fields(claudeWords)
		for i, word := range words {
			asTool := i < len(declared) || i+1 < len(words) && words[i+1] == "tool"
			if slices.Contains(tools, word) || own.client == "claude" && asTool && slices.Contains(plain, word) {
				named = append(named, own.client)
				break
			}
		}
	}
	if named == nil {
		named = all
	}
	return it.acceptedBy(named, front)
}

// acceptedBy returns those of the clients that would load the item's file.
func (it Item) acceptedBy(clients []string, front frontMatter) []string {
	return slices.DeleteFunc(slices.Clone(clients), func(client string) bool {
		switch {
		case it.Type == Skill:
			return front.text("name") == "" && client != "claude" && client != "codex"
		case client == "gemini":
			return !isGeminiAgent(front)
		}
		return client == "codex" // whose agents are TOML
	})
}

// geminiTools are the tools that Gemini CLI lets an agent list, beside those of servers.
const geminiTools = "* glob grep_search search_file_content list_directory read_file read_many_files write_file replace run_shell_command " +
	"google_web_search web_fetch write_todos get_internal_docs activate_skill ask_user enter_plan_mode exit_plan_mode read_mcp_resource list_mcp_resources"

// isGeminiAgent reports whether Gemini CLI takes an agent. It refuses, with an error
// at each start, any key or tool that it does not know; nor can it run another maker's model.
func isGeminiAgent(front frontMatter) bool {
	isForeign := func(tool *yaml.Node) bool {
		return !slices.Contains(strings.Fields(geminiTools), tool.Value) && !strings.HasPrefix(tool.Value, "mcp_") || strings.HasPrefix(tool.Value, "mcp__")
	}
	return front.broken == nil && IsName(front.text("name")) && !slices.ContainsFunc(front.fields, func(f field) bool {
		switch f.key {
		case "name", "description", "display_name", "temperature", "max_turns", "timeout_mins":
			return f.value.Kind != yaml.ScalarNode
		case "kind":
			return f.value.Value != "local"
		case "model":
			return !slices.Contains([]string{"inherit", "auto", "pro", "flash", "flash-lite"}, f.value.Value) && !strings.Contains(f.value.Value, "gemini")
		case "tools":
			return f.value.Kind != yaml.SequenceNode || slices.ContainsFunc(f.value.Content, isForeign)
		}
		return true
	})
}
