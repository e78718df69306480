package claims_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ledger-mcp/kernel/claims"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/secret"
	st "ledger-mcp/kernel/state/statetest"
)

// packet returns one for an empty ledger. Each artifact holds its own path.
func packet(artifacts []string, index string, proposals ...string) string {
	var files []string
	for _, name := range artifacts {
		files = append(files, fmt.Sprintf(`{"path":%q,"content":%[1]q}`, name))
	}
	return fmt.Sprintf(`{"format":"mathbox-deferred-v1","base":{"event_id":null,"event_sha256":null},"artifacts":[%s],"index_append":%s,"proposals":[%s]}`,
		strings.Join(files, ","), index, strings.Join(proposals, ","))
}

func entry(path, tail, line string) string {
	return fmt.Sprintf(`{"path":%q,"expected_tail":%q,"content":%q}`, path, tail, line)
}

func TestWhereAPacketMayCreateFiles(t *testing.T) {
	for names, want := range map[string]string{
		"proofs/a.md ./proofs/new/b.TEX": "",
		"src/a.md":                       "packet-outside-policy /artifacts/0/path",
		"proofs/../a.md":                 "packet-escaping-path /artifacts/0/path",
		"proofs/.a.md":                   "packet-hidden-path /artifacts/0/path",
		`proofs/a\b.md`:                  "packet-unportable-path /artifacts/0/path",
		"proofs/Claude.md":               "packet-instruction-file /artifacts/0/path",
		"proofs/a.sh":                    "packet-bad-suffix /artifacts/0/path",
		"proofs/link/a.md":               "packet-symlink /artifacts/0/path",
		"proofs/old.md":                  "packet-file-exists /artifacts/0/path",
		"proofs/old.md/a.md":             "packet-file-exists /artifacts/0/path",
		"proofs/OLD.md":                  "packet-case-collision /artifacts/0/path",
		"proofs/a.md proofs/A.md":        "packet-case-collision /artifacts/1/path",
		"proofs/a.md proofs/a.md":        "packet-duplicate-artifact /artifacts/1/path",
		"proofs/a.md proofs/a.md/b.md":   "packet-nested-artifact /artifacts/1/path",
	} {
		if got := newProject(t).ingest(packet(strings.Fields(names), "null", claim("A"))); got != want {
			t.Errorf("%s: got %q, want %q", names, got, want)
		}
	}
}

func TestWhenALineMayBeAppendedToAnIndex(t *testing.T) {
	for index, want := range map[string]string{
		entry("a.txt", "", "- two\n"):                "packet-index-not-listed /index_append/path",
		entry("cut.md", "", "- two\n"):               "packet-bad-index /index_append/path",
		entry("index.md", "- zero\n", "- two\n"):     "packet-tail-changed /index_append/expected_tail",
		entry("index.md", "- one\n", "- two"):        "packet-bad-index-line /index_append/content",
		entry("index.md", "- one\n", "- two\n- 3\n"): "packet-bad-index-line /index_append/content",
	} {
		st.Equal(t, newProject(t).ingest(packet(nil, index, claim("A"))), want)
	}
	p := newProject(t).record(with(claim("A"), `"statement_artifact":{"path":"index.md"}`))
	st.Equal(t, p.ingest(packet(nil, entry("index.md", "- one\n", "- two\n"), claim("B"))), "packet-stale-base /base, packet-index-pinned /index_append/path")
}

func TestAPacketAppliesOnceAndOnlyOnItsBase(t *testing.T) {
	whole := packet([]string{"proofs/a.md"}, entry("index.md", "- one\n", "- two\n"), with(claim("A"), `"size":2.0`),
		proposal("evidence", `"claim":"A","kind":"proof","summary":"Read it.","artifacts":[{"path":"./proofs/a.md"},{"path":"a.txt"}]`))
	p := newProject(t)
	plan, err := p.ledger().Plan([]byte(whole), p.rules(), time.Time{})
	st.Equal(t, p.apply(plan, err), "")
	st.Equal(t, plan.Unverified, []string{"a.txt"})
	st.Equal(t, []string{plan.Events[1].File.Path, plan.Events[1].Subject(), plan.Events[1].Gist()}, []string{".mathbox/events/000002.json", "A", "Read it."})
	st.Equal(t, string(p.MapFS["index.md"].Data), "- one\r\n- two\r\n")

	_, err = p.ledger().Plan([]byte(whole), p.rules(), time.Time{})
	st.Equal(t, fault.From(err).Code+": "+err.Error(), "packet-already-applied: this packet is already applied, as E000001 to E000002")
	st.Equal(t, p.ingest(packet(nil, "null", claim("B"))), "packet-stale-base /base")
	st.Equal(t, newProject(t).ingest(strings.Replace(whole, `"event_id":null`, `"event_id":"E000001"`, 1)), "packet-stale-base /base")
}

func TestARefusalListsEveryFaultOnce(t *testing.T) {
	aliased := func(alias, proposal string) string { return fmt.Sprintf(`{"alias":%q,%s`, alias, proposal[1:]) }
	p := newProject(t)
	_, err := p.ledger().Plan([]byte(packet([]string{"src/a.md"}, "null",
		proposal("retract", `"target":{"$event":"a"}`), aliased("a", claim("A")), aliased("a", claim("B")))), p.rules(), time.Time{})
	st.Equal(t, p.apply(nil, err), "packet-duplicate-alias /proposals/2/alias, packet-forward-alias /proposals/0/payload/target, packet-outside-policy /artifacts/0/path")
	st.Equal(t, err.Error(), `/proposals/2/alias: proposal 1 already has the alias "a" (and 2 more)`)
}

func TestTheConfigurationSaysWherePacketsWrite(t *testing.T) {
	want := claims.Policy{ArtifactRoots: []string{"notes"}, IndexFiles: []string{"index.md"}}
	written, _ := want.Config()
	for _, config := range []string{string(written), `{"schema_version":1,"deferred":{"artifact_roots":["./notes/","notes"],"index_files":["index.md"]}}`} {
		got, err := claims.ParseConfig([]byte(config))
		st.Equal(t, err, nil)
		st.Equal(t, got, want)
	}
	for name, opens := range map[string]bool{"notes/a.md": true, "index.md": true, "notes2/a.md": false, "notes/a.sh": false, "./notes/a.md": false} {
		st.Equal(t, want.Opens(name), opens)
	}
	for _, config := range []string{
		`{`, `{"schema_version":2}`, `{"schema_version":1,"projection":{"semantics":"other"}}`,
		`{"schema_version":1,"deferred":{"roots":[]}}`, `{"schema_version":1,"deferred":{"artifact_roots":["../out"]}}`,
	} {
		if _, err := claims.ParseConfig([]byte(config)); !fault.Is(err, "claims-bad-config") {
			t.Errorf("%s: %v", config, err)
		}
	}
}

func TestTheScannerGetsEveryStringDecodedAndEveryKey(t *testing.T) {
	fields, err := claims.Texts([]byte(`{"list":["\u0041 b"],"pin":"word"}`))
	st.Equal(t, err, nil)
	st.Equal(t, fields, []secret.Field{
		{Name: "list (key)", Text: "list"}, {Name: "list/0", Text: "A b"}, {Name: "pin", Text: "word"}, {Name: "pin (key)", Text: `{"pin": "word"}`},
	})
}
