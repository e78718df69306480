package claims

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"testing"
	"testing/fstest"
	"time"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
)

// Python wrote every field of these vectors but the input: canonical with
// json.dumps(v, sort_keys=True, ensure_ascii=False, separators=(",", ":")),
// sha256 with hashlib, and file with json.dumps(v, indent=2, ensure_ascii=False).
func TestWritesJSONAsPythonDoes(t *testing.T) {
	data, err := os.ReadFile("testdata/python.json")
	if err != nil {
		t.Fatal(err)
	}
	var vectors []struct{ Name, JSON, Canonical, SHA256, File string }
	if err := json.Unmarshal(data, &vectors, json.MatchCaseInsensitiveNames(true)); err != nil || len(vectors) == 0 {
		t.Fatalf("%d vectors, %v", len(vectors), err)
	}
	for _, want := range vectors {
		t.Run(want.Name, func(t *testing.T) {
			v, err := parseInput([]byte(want.JSON))
			if err != nil {
				t.Fatal(err)
			}
			if got := appendCanonical(nil, &v); string(got) != want.Canonical || digest.Hex(got) != want.SHA256 {
				t.Errorf("canonical form:\n got %s\nwant %s", got, want.Canonical)
			}
			if got := fileBytes(&v); string(got) != want.File {
				t.Errorf("file:\n got %s\nwant %s", got, want.File)
			}
		})
	}
}

type memory struct{ fstest.MapFS }

func (m memory) Read(name string, _ int64) ([]byte, error) { return m.ReadFile(name) }

func (m memory) Digest(name string) (string, error) {
	data, err := m.ReadFile(name)
	return digest.Hex(data), err
}

// project checks no shapes, so the rules meet every kind of malformed payload.
func project() Project {
	return Project{
		Policy: Policy{ArtifactRoots: []string{"proofs"}, IndexFiles: []string{"index.md"}},
		Files:  memory{fstest.MapFS{"index.md": {Data: []byte("- one\n")}}},
		Shapes: func(string, []byte) []Fault { return nil },
	}
}

const sample = `{"format":"mathbox-deferred-v1","base":{"event_id":null,"event_sha256":null},
"artifacts":[{"path":"proofs/a.md","content":"A\n"}],
"index_append":{"path":"index.md","expected_tail":"- one\n","content":"- two\n"},
"proposals":[
{"type":"claim","actor":"a","payload":{"id":"A","statement":"é","regime":"r","level":"l","hypotheses":[],"dependencies":[],"x":1.5}},
{"type":"evidence","actor":"a","alias":"p","payload":{"claim":"A","kind":"proof","summary":"s","artifacts":[{"path":"proofs/a.md"}]}},
{"type":"retract","actor":"a","payload":{"target":{"$event":"p"},"reason":"r"}}]}`

func replay(files ...[]byte) error {
	ledger := New()
	var decoder Decoder
	for i, data := range files {
		e, err := decoder.Decode(i+1, data)
		if err == nil {
			err = ledger.Append(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func eventFiles(plan *Plan) [][]byte {
	var files [][]byte
	for _, e := range plan.Events {
		files = append(files, []byte(e.File.Content))
	}
	return files
}

func TestEveryChangedByteOfAnEventShows(t *testing.T) {
	plan, err := New().Plan([]byte(sample), project(), time.Unix(0, 0))
	if err != nil {
		t.Fatal(err)
	}
	files := eventFiles(plan)
	if err := replay(files...); err != nil {
		t.Fatal(err)
	}
	for n, data := range files {
		for i := range data {
			data[i] ^= 1
			if err := replay(files...); !fault.Is(err, Damaged) {
				t.Errorf("event %d with byte %d changed: %v", n+1, i, err)
			}
			data[i] ^= 1
		}
	}
}

func TestResealedEventsMustStillKeepTheRules(t *testing.T) {
	plan, err := New().Plan([]byte(sample), project(), time.Unix(0, 0))
	if err != nil {
		t.Fatal(err)
	}
	files, head := eventFiles(plan), Head{1, plan.Events[0].SHA256}
	for name, c := range map[string]struct {
		old, new string
		head     Head
	}{
		"snapshot": {`"A": 1`, `"A": 2`, head},
		"kind":     {`"proof"`, `"hunch"`, head},
		"claim":    {`"claim": "A"`, `"claim": "B"`, head},
		"type":     {`"evidence"`, `"note"`, head},
		"chain":    {``, ``, Head{1, digest.Hex("")}},
	} {
		doc, _ := parseInput(bytes.Replace(files[1], []byte(c.old), []byte(c.new), 1))
		if _, forged := seal(&doc, c.head, time.Unix(0, 0)); !fault.Is(replay(files[0], forged), Damaged) {
			t.Errorf("a wrong %s was accepted", name)
		}
	}
}

func TestTooManyValuesAreRefused(t *testing.T) {
	packet := append(append([]byte("["), bytes.Repeat([]byte("0,"), maxValues)...), "0]"...)
	if _, err := New().Plan(packet, project(), time.Time{}); !fault.Is(err, fault.TooLarge) {
		t.Fatal(err)
	}
}

// Whatever is accepted writes only where the policy allows, and its events hash and chain.
func FuzzPlan(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte(`{"proposals":[1,{"payload":{}},{"type":"review","payload":{"artifact":[]}}],"artifacts":[null],"index_append":{}}`))
	f.Fuzz(func(t *testing.T, packet []byte) {
		p := project()
		plan, err := New().Plan(packet, p, time.Unix(0, 0))
		if err != nil {
			return
		}
		for _, artifact := range plan.Artifacts {
			if !fs.ValidPath(artifact.Path) || !p.Policy.Opens(artifact.Path) || path.Dir(artifact.Path) == "." {
				t.Errorf("would write %q", artifact.Path)
			}
		}
		for _, e := range plan.Events {
			doc, err := parseInput([]byte(e.File.Content))
			doc.remove("sha256")
			if err == nil && digest.Hex(appendCanonical(nil, &doc)) != e.SHA256 {
				t.Errorf("the file does not have its hash:\n%s", e.File.Content)
			}
		}
	})
}

func FuzzDecode(f *testing.F) {
	plan, err := New().Plan([]byte(sample), project(), time.Unix(0, 0))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(eventFiles(plan)[0])
	f.Add([]byte(`[{"sha256":1e999},"\ud800"]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := replay(data); err != nil && !fault.Is(err, Damaged) {
			t.Error(err)
		}
	})
}
