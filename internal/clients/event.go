package clients

import (
	"cmp"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/kernel/agent"
)

// This file reads what clients give a hook, and writes what they take from it.

// A Moment is when a client runs a hook.
type Moment int

// The moments.
const (
	// Other is any event that is not below, or none.
	Other Moment = iota
	// AtStart is also after a clear or a compaction.
	AtStart
	AtPrompt
	BeforeEdit
	AtStop
	AfterCompaction
	// AtLimit is a stop on a rate limit.
	AtLimit
	// Ignored is an event to which a hook must say nothing.
	Ignored
)

// An Event is what a client tells a hook, in its input and its environment.
type Event struct {
	// Client is the name of the client's agent in the main work tree.
	Client string
	Moment Moment
	Window string
	// Root is the folder in which the client started its server, or "" if it does not say.
	Root   string
	Prompt string
	// Conversation is the client's id for it, and Dir its working directory.
	Conversation, Dir string
	// Message is the agent's last, at a stop. Summary is that of a compaction.
	Message, Summary string
	// Files are about to be changed.
	Files []string
	// Installed is set if install wrote the hook.
	Installed bool

	// Process is Claude Code's own, or 0. MayWait is set if it runs a waiter in the background.
	Process int
	MayWait bool
	// CodexHome is Codex's CODEX_HOME.
	CodexHome string

	name string // the client's for the event
}

// rateLimit is Claude Code's name for the failure.
const rateLimit = "rate_limit"

// maxHookInput is far more than a model can put in one edit.
const maxHookInput = 64 << 20

type hookInput struct {
	Event        string `json:"hook_event_name"`
	Session      string `json:"session_id"`
	Conversation string `json:"conversation_id"`
	Cursor       string `json:"cursor_version"`
	Dir          string `json:"cwd"`
	Prompt       string `json:"prompt"`
	Status       string `json:"status"`
	Message      string `json:"last_assistant_message"`
	Summary      string `json:"compact_summary"`
	// Error is a string only when a turn has failed.
	Error jsontext.Value `json:"error"`
	Tool  string         `json:"tool_name"`
	// Arguments may have any shape, if the hook is set for other tools too.
	Arguments jsontext.Value `json:"tool_input"`
}

// ReadEvent reads the event for the named client's hook. It stops at the end of the
// first JSON value. Input that it does not understand, or none, is the moment [Other].
func ReadEvent(name string, input io.Reader, getenv func(string) string) Event {
	var in hookInput
	if json.UnmarshalDecode(jsontext.NewDecoder(io.LimitReader(input, maxHookInput), jsontext.AllowInvalidUTF8(true)), &in) != nil {
		in = hookInput{}
	}
	e := Event{Client: cmp.Or(name, agent.CLI), Prompt: in.Prompt, name: in.Event}
	id := cmp.Or(in.Conversation, in.Session)
	e.Conversation, e.Dir, e.Summary = id, in.Dir, in.Summary
	switch name {
	case "claude":
		// Its cwd follows it into a worktree, but its agent is named after the tree in which it started.
		e.Client, e.Root = ClaudeCode, getenv("CLAUDE_PROJECT_DIR")
		if pid, err := strconv.Atoi(getenv("CLAUDE_PID")); err == nil && pid > 0 {
			e.Process, id = pid, strconv.Itoa(pid)
		}
		// `claude -p` would wait for the waiter, and so may a version that does not say which it is.
		attended := getenv("CLAUDE_CODE_SESSION_ATTENDED")
		e.MayWait = attended == "1" || attended == "" && getenv("CLAUDECODE") == ""
	case "codex":
		e.CodexHome = getenv("CODEX_HOME")
	case "cursor":
		e.Root = getenv("CURSOR_PROJECT_DIR")
	case "gemini":
		e.Root = getenv("GEMINI_PROJECT_DIR")
	}
	e.Window = windowID(e.Client, id)
	if client, err := Named(name); err == nil {
		e.Moment = client.hooks.momentOf(in.Event)
	}
	switch {
	case in.Cursor != "" && name != "cursor": // Cursor runs Claude Code's hooks beside its own
		e.Moment, e.MayWait = Ignored, false
	case e.Moment == AtStop && in.Status != "" && in.Status != "completed": // the person stopped it, or it failed
		e.Moment = Ignored
	case e.Moment == AtStop:
		e.Message = in.Message
	case e.Moment == AtLimit && string(in.Error) != strconv.Quote(rateLimit):
		e.Moment = Ignored
	case e.Moment == BeforeEdit:
		e.Files = in.files()
	}
	return e
}

// files returns the paths that a tool is about to change.
func (in hookInput) files() (files []string) {
	var args struct {
		File     string `json:"file_path"`
		Path     string `json:"path"`
		Notebook string `json:"notebook_path"`
		Patch    string `json:"command"`
	}
	if json.Unmarshal(in.Arguments, &args, jsontext.AllowInvalidUTF8(true)) != nil {
		return nil
	}
	add := func(file string) {
		if file == "" {
			return
		}
		if !filepath.IsAbs(file) {
			file = filepath.Join(in.Dir, file)
		}
		files = append(files, file)
	}
	switch in.Tool {
	case "Edit", "MultiEdit", "Write", "NotebookEdit", "Delete", "write_file", "replace":
		add(cmp.Or(args.File, args.Path, args.Notebook))
	case "apply_patch":
		for line := range strings.Lines(args.Patch) {
			for _, header := range []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "} {
				if file, found := strings.CutPrefix(line, header); found {
					add(strings.TrimSpace(file))
				}
			}
		}
	}
	return files
}

// A Reply is a hook's answer to an event.
type Reply struct {
	// Text is for the model. Before an edit it refuses that, and at a stop it makes the agent go on.
	Text string
	// ForPerson is shown in the window, at a stop.
	ForPerson string
}

type hookOutput struct {
	Decision  string         `json:"decision,omitzero"`
	Reason    string         `json:"reason,omitzero"`
	ForPerson string         `json:"systemMessage,omitzero"`
	Specific  specificOutput `json:"hookSpecificOutput,omitzero"`
	// These are Cursor's.
	Context      string `json:"additional_context,omitzero"`
	Followup     string `json:"followup_message,omitzero"`
	Permission   string `json:"permission,omitzero"`
	UserMessage  string `json:"user_message,omitzero"`
	AgentMessage string `json:"agent_message,omitzero"`
}

type specificOutput struct {
	Event      string `json:"hookEventName"`
	Context    string `json:"additionalContext,omitzero"`
	Permission string `json:"permissionDecision,omitzero"`
	Reason     string `json:"permissionDecisionReason,omitzero"`
}

// Output returns what the hook prints for a reply, which is "" if it has nothing to say.
func (e Event) Output(r Reply) string {
	out := hookOutput{ForPerson: r.ForPerson}
	switch {
	case e.Client == "cursor":
		out = cursorOutput(e.Moment, r.Text)
	case r.Text == "":
	case e.Client == "gemini" && (e.Moment == BeforeEdit || e.Moment == AtStop):
		out.Decision, out.Reason = "deny", r.Text
	case e.Moment == BeforeEdit:
		out.Specific = specificOutput{Event: e.name, Permission: "deny", Reason: r.Text}
	case e.Moment == AtStop && e.Client == Codex: // Claude Code would show this as a problem
		out.Decision, out.Reason = "block", r.Text
	case e.Moment == AtStop || e.Moment == AtStart || e.Client == "gemini" && e.name != "":
		out.Specific = specificOutput{Event: e.name, Context: r.Text}
	default:
		return r.Text + "\n"
	}
	if out == (hookOutput{}) {
		return ""
	}
	encoded, _ := json.Marshal(out, jsontext.AllowInvalidUTF8(true)) // strings cannot fail
	return string(encoded) + "\n"
}

func cursorOutput(moment Moment, text string) hookOutput {
	switch {
	case text == "":
		return hookOutput{}
	case moment == BeforeEdit:
		return hookOutput{Permission: "deny", UserMessage: text, AgentMessage: text}
	case moment == AtStop:
		return hookOutput{Followup: text}
	}
	return hookOutput{Context: text}
}
