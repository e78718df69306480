package clients

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"

	"ledger-mcp/kernel/digest"
)

// countUntrusted returns how many handlers of a hooks file Codex would skip. It keeps
// the person's consent to each in their own config, by its place and its digest.
func (c Client) countUntrusted(path string, handlers []handler) (untrusted int, _ error) {
	cfg, err := c.load(Scope{}, c.config)
	if err != nil {
		return 0, err
	}
	var settings struct {
		Hooks struct {
			State map[string]struct {
				Hash    string `toml:"trusted_hash"`
				Enabled *bool  `toml:"enabled"`
			} `toml:"state"`
		} `toml:"hooks"`
	}
	if err := toml.Unmarshal(cfg.text, &settings); err != nil {
		return 0, cfg.unreadable(err)
	}
	for _, h := range handlers {
		consent := settings.Hooks.State[fmt.Sprintf("%s:%s:%d:%d", path, snakeCase(h.event), h.groupIndex, h.index)]
		if consent.Hash != h.codexDigest() || consent.Enabled != nil && !*consent.Enabled {
			untrusted++
		}
	}
	return untrusted, nil
}

// codexDigest is of the handler as JSON with sorted keys and its defaults filled in.
func (h handler) codexDigest() string {
	type command struct {
		Async   bool   `json:"async"`
		Command string `json:"command"`
		Status  string `json:"statusMessage,omitzero"`
		Timeout int64  `json:"timeout"`
		Type    string `json:"type"`
	}
	encoded, _ := json.Marshal(struct {
		Event   string    `json:"event_name"`
		Hooks   []command `json:"hooks"`
		Matcher string    `json:"matcher,omitzero"`
	}{
		snakeCase(h.event),
		[]command{{false, h.command, literal(h.object, "statusMessage").String(), cmp.Or(literal(h.object, "timeout").Int(), 600), "command"}},
		h.matcher,
	}) // text that is not UTF-8 gives a digest that matches none
	return "sha256:" + digest.Hex(encoded)
}

func snakeCase(name string) string {
	var snake strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}
