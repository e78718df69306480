package clients

import (
	"bytes"
	"slices"

	"ledger-mcp/kernel/wake"
)

// Codex keeps a thread and its servers running for a minute after its window has
// quit, and tells neither a hook nor a server. A wake would then run it with nobody
// watching. This setting ends that minute. Its comment marks the line as ours.
const (
	unloadKey  = "thread_unload_delay_secs"
	unloadLine = unloadKey + " = 0 # so that ledger-mcp never wakes a thread whose window has quit"
)

// InstallSetting plans to add the setting that the client needs for a server to wake it safely.
// It returns nil if there is nothing to change, as when the person has chosen a value.
func (c Client) InstallSetting(scope Scope, server Entry) (*Edit, error) {
	return c.editSetting(scope, wake.Mode(server.option("wake")) != wake.Off)
}

// UninstallSetting plans to take that setting out, or returns nil if install wrote none.
func (c Client) UninstallSetting(scope Scope) (*Edit, error) { return c.editSetting(scope, false) }

func (c Client) editSetting(scope Scope, wanted bool) (*Edit, error) {
	if c.Name != "codex" {
		return nil, nil
	}
	edit, err := c.plan(scope)
	if err != nil {
		return nil, err
	}
	text := edit.config.text
	line, set := []byte(unloadLine+edit.config.eol()), statementsOf(text, unloadKey)
	switch {
	case wanted && set == nil:
		top := 0
		if bytes.HasPrefix(text, []byte("#:schema")) { // editors read this only in the first line
			top = bytes.IndexByte(text, '\n') + 1
		}
		edit.Action, edit.text = Added, slices.Concat(text[:top], line, text[top:])
		edit.Notes = []string{unloadLine}
	case !wanted && set != nil && bytes.HasPrefix(text[set[0].start:], line):
		edit.Action, edit.text = Removed, slices.Concat(text[:set[0].start], text[set[0].start+len(line):])
	default:
		return nil, nil
	}
	return edit.checked(nil)
}
