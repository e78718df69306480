package claims_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"ledger-mcp/kernel/claims"
	"ledger-mcp/kernel/digest"
)

// project is a checkout with a claims ledger, in memory.
type project struct {
	fstest.MapFS
	t *testing.T
}

func newProject(t *testing.T) project {
	p := project{fstest.MapFS{"proofs/link": {Mode: fs.ModeSymlink, Data: []byte("../src")}}, t}
	for name, text := range map[string]string{"index.md": "- one\r\n", "cut.md": "no newline", "proofs/old.md": "old", "a.txt": "a", "b.txt": "b"} {
		p.write(name, text)
	}
	return p
}

func (p project) write(name, text string) { p.MapFS[name] = &fstest.MapFile{Data: []byte(text)} }

func (p project) Read(name string, _ int64) ([]byte, error) { return p.ReadFile(name) }

func (p project) Digest(name string) (string, error) {
	data, err := p.ReadFile(name)
	return digest.Hex(data), err
}

// ledger replays the event files.
func (p project) ledger() *claims.Ledger {
	p.t.Helper()
	ledger := claims.New()
	for n := 1; ; n++ {
		file := p.MapFS[".mathbox/events/"+claims.EventFile(n)]
		if file == nil {
			return ledger
		}
		e, err := new(claims.Decoder).Decode(n, file.Data)
		if err == nil {
			err = ledger.Append(e)
		}
		if err != nil {
			p.t.Fatal(err)
		}
	}
}

// rules leaves shapes unchecked, since the schemas lie outside the kernel.
func (p project) rules() claims.Project {
	return claims.Project{
		Policy: claims.Policy{ArtifactRoots: []string{"proofs"}, IndexFiles: []string{"index.md", "cut.md"}},
		Files:  p, Shapes: func(string, []byte) []claims.Fault { return nil },
	}
}

// apply writes what a plan holds. After a refusal it returns the faults, as "code pointer, code pointer".
func (p project) apply(plan *claims.Plan, err error) string {
	p.t.Helper()
	if refusal, ok := errors.AsType[*claims.Refusal](err); ok {
		var faults []string
		for _, f := range refusal.Faults {
			faults = append(faults, f.Code+" "+f.Pointer)
		}
		return strings.Join(faults, ", ")
	}
	if err != nil {
		p.t.Fatal(err)
	}
	for _, file := range plan.Artifacts {
		p.write(file.Path, file.Content)
	}
	if plan.Index != nil {
		p.write(plan.Index.Path, string(p.MapFS[plan.Index.Path].Data)+plan.Index.Line)
	}
	for _, e := range plan.Events {
		p.write(e.File.Path, e.File.Content)
	}
	return ""
}

func (p project) ingest(packet string) string {
	p.t.Helper()
	return p.apply(p.ledger().Plan([]byte(packet), p.rules(), time.Time{}))
}

func (p project) try(proposals ...string) string {
	p.t.Helper()
	return p.apply(p.ledger().PlanBatch([]byte("["+strings.Join(proposals, ",")+"]"), p.rules(), time.Time{}))
}

func (p project) record(proposals ...string) project {
	p.t.Helper()
	if faults := p.try(proposals...); faults != "" {
		p.t.Fatalf("recording %s: %s", proposals, faults)
	}
	return p
}

// proposal returns one by the actor "author", whose payload has the given members.
func proposal(kind, format string, args ...any) string {
	return fmt.Sprintf(`{"type":%q,"actor":"author","payload":{%s}}`, kind, fmt.Sprintf(format, args...))
}

func claim(id string, dependencies ...string) string {
	list, _ := json.Marshal(append([]string{}, dependencies...))
	return proposal("claim", `"id":%q,"statement":"It holds.","reason":"new wording","dependencies":%s`, id, list)
}

func evidence(claim, kind string) string {
	return proposal("evidence", `"claim":%q,"kind":%q,"artifacts":[{"path":"a.txt"}]`, claim, kind)
}

func review(event int, outcome string) string {
	return proposal("review", `"evidence":"E%06d","outcome":%q,"artifact":{"path":"b.txt"}`, event, outcome)
}

func retract(event int) string { return proposal("retract", `"target":"E%06d"`, event) }

// with adds members to a proposal's payload.
func with(proposal, members string) string {
	return strings.TrimSuffix(proposal, "}}") + "," + members + "}}"
}
