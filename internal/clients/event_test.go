package clients

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func noEnv(string) string { return "" }

// exchanges have, for an input, what the hook prints when it has the text "T".
var exchanges = []struct{ client, input, output string }{
	{"claude", ``, `T`},
	{"claude", `{"hook_event_name":`, `T`},
	{"claude", `{"hook_event_name":"UserPromptSubmit","prompt":"\ud800"}`, `T`},
	{"claude", `{"hook_event_name":"SessionStart"} and more`, `{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"T"}}`},
	{"claude", `{"hook_event_name":"Stop"}`, `{"hookSpecificOutput":{"hookEventName":"Stop","additionalContext":"T"}}`},
	{"codex", `{"hook_event_name":"Stop"}`, `{"decision":"block","reason":"T"}`},
	{"codex", `{"hook_event_name":"PreToolUse","tool_input":7}`, `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"T"}}`},
	{"cursor", ``, `{"additional_context":"T"}`},
	{"cursor", `{"hook_event_name":"stop","status":"completed"}`, `{"followup_message":"T"}`},
	{"cursor", `{"hook_event_name":"preToolUse"}`, `{"permission":"deny","user_message":"T","agent_message":"T"}`},
	{"gemini", `{"hook_event_name":"BeforeAgent"}`, `{"hookSpecificOutput":{"hookEventName":"BeforeAgent","additionalContext":"T"}}`},
	{"gemini", `{"hook_event_name":"BeforeTool"}`, `{"decision":"deny","reason":"T"}`},
	{"gemini", `{"hook_event_name":"AfterAgent"}`, `{"decision":"deny","reason":"T"}`},
}

func TestEachClientIsAnsweredInItsOwnForm(t *testing.T) {
	for _, x := range exchanges {
		if got := ReadEvent(x.client, strings.NewReader(x.input), noEnv).Output(Reply{Text: "T"}); got != x.output+"\n" {
			t.Errorf("%s %s: got %s", x.client, x.input, got)
		}
	}
}

func TestSomeEventsAreIgnored(t *testing.T) {
	for client, input := range map[string]string{
		"cursor": `{"hook_event_name":"stop","status":"aborted"}`,
		"claude": `{"hook_event_name":"stop","cursor_version":"3"}`,
	} {
		if e := ReadEvent(client, strings.NewReader(input), noEnv); e.Moment != Ignored || e.MayWait {
			t.Errorf("%s: %+v", input, e)
		}
	}
}

var edits = map[string][]string{
	`"Edit","tool_input":{"file_path":"a"}`:             {"a"},
	`"NotebookEdit","tool_input":{"notebook_path":"a"}`: {"a"},
	`"Read","tool_input":{"file_path":"a"}`:             nil,
	`"apply_patch","tool_input":{"command":"*** Begin Patch\n*** Add File: a b\r\n+*** Add File: no\n*** Update File: c\n*** Move to: d\n*** Delete File: e"}`: {"a b", "c", "d", "e"},
}

func editEvent(tool string) string {
	return `{"hook_event_name":"PreToolUse","cwd":"dir","tool_name":` + tool + `}`
}

func TestAnEditNamesItsFiles(t *testing.T) {
	for tool, names := range edits {
		got := ReadEvent("codex", strings.NewReader(editEvent(tool)), noEnv).Files
		if !slices.EqualFunc(got, names, func(file, name string) bool { return file == filepath.Join("dir", name) }) {
			t.Errorf("%s: got %q", tool, got)
		}
	}
}

// FuzzReadEvent holds that no input makes a hook speak unasked, or answer in a form that is neither its text nor JSON.
func FuzzReadEvent(f *testing.F) {
	for _, x := range exchanges {
		f.Add(x.input)
	}
	for tool := range edits {
		f.Add(editEvent(tool))
	}
	f.Fuzz(func(t *testing.T, input string) {
		for _, client := range WithHooks() {
			e := ReadEvent(client, strings.NewReader(input), noEnv)
			out := e.Output(Reply{Text: "T"})
			if e.Output(Reply{}) != "" || out != "T\n" && !jsontext.Value(out).IsValid() || e.Files != nil && e.Moment != BeforeEdit || slices.Contains(e.Files, "") {
				t.Fatalf("%s: %+v gives %q", client, e, out)
			}
		}
	})
}
