package packet_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func packetWith(payload rig.Args, artifacts ...rig.Args) rig.Args {
	maps.Copy(payload, rig.Args{"id": "A", "statement": "s", "regime": "r", "level": "l", "hypotheses": []string{}, "dependencies": []string{}})
	return rig.Args{"packet": rig.Args{
		"format": "mathbox-deferred-v1", "base": rig.Args{"event_id": nil, "event_sha256": nil}, "index_append": nil,
		"artifacts": append([]rig.Args{}, artifacts...), "proposals": []rig.Args{{"type": "claim", "actor": "chat", "payload": payload}},
	}}
}

func TestARefusalDoesNotRepeatASecretThatNamesItsField(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	s := p.Serve("cursor")
	token := "ghp_" + "Zq7Lm2Xc9Vb4Nk8Rt5" + "Wy3Hs6Jd1Fg0PaEuIo"
	if r := s.Call("packet_ingest", packetWith(rig.Args{token: 1})).Refused("secret-detected"); strings.Contains(r.String(), token) {
		t.Errorf("got %s", r)
	}
	rig.Absent(t, p.Store(), token)
}

func TestLongPathsAndLinesLeaveRoomForAPacketsResult(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	s := p.Serve("cursor")
	p.Write("notes/index.md", strings.Repeat("x", 30_000)+"\n")
	p.Run("claim", "init", "--artifact-root", "notes", "--index-file", "notes/index.md").Want(0)
	rig.Contains(t, s.Call("packet_base", nil).OK().Get("indexes.0.problem"), "read it in the file")
	var artifacts []rig.Args
	for i := range 8 {
		artifacts = append(artifacts, rig.Args{"path": fmt.Sprintf("notes/%s%d.md", strings.Repeat(strings.Repeat("d", 249)+"/", 12), i), "content": "x"})
	}
	args := packetWith(rig.Args{}, artifacts...)
	args["dry_run"] = true
	s.Call("packet_ingest", args).Want("ok", "true", "artifacts_omitted", "7")
}
