package kernel_test

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/crypto/ssh"
	"pgregory.net/rapid"

	"ledger-mcp/internal/dev/foreign"
	"ledger-mcp/kernel"
)

var now = time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func keyOf(name string) ssh.Signer {
	seed := sha256.Sum256([]byte(name))
	return must(ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(seed[:])))
}

// seal returns the file of an entry with the header h, whose required fields it fills in.
func seal(h kernel.Header, key ssh.Signer) []byte {
	h.From, h.To, h.Title, h.Target = cmp.Or(h.From, "a"), cmp.Or(h.To, "b"), cmp.Or(h.Title, "t"), cmp.Or(h.Target, "c")
	return must(must(kernel.Seal(kernel.Entry{Header: h, Findings: []string{"f"}, TargetFiles: []string{"a"}}, now, key)).Encode())
}

func vectors(t testing.TB, folder string, want int) map[string][]byte {
	files := map[string][]byte{}
	for _, name := range must(filepath.Glob("../testdata/vectors/" + folder + "/*.json")) {
		files[filepath.Base(name)] = must(os.ReadFile(name))
	}
	if len(files) != want {
		t.Fatalf("%s has %d vectors, want %d", folder, len(files), want)
	}
	return files
}

func code(r kernel.Report) string {
	if r.OK() {
		return ""
	}
	return r.Failure.Code
}

func TestVectors(t *testing.T) {
	for name, data := range vectors(t, "valid", 8) {
		if entry, r := kernel.Verify(data, kernel.Trust{}); entry == nil || r.Signer.Status != kernel.Unsigned {
			t.Errorf("%s: %+v", name, r)
		}
	}
	for name, data := range vectors(t, "invalid", 14) {
		want, _, _ := strings.Cut(name, ".")
		entry, r := kernel.Verify(data, kernel.Trust{})
		checks := r.Checks()
		if last := checks[len(checks)-1]; entry != nil || code(r) != want || last.Pass || last.Code != want {
			t.Errorf("%s: %+v", name, checks)
		}
	}
	var pair []*kernel.Report
	for name, data := range vectors(t, "collision", 2) {
		r := kernel.Inspect(data)
		if !r.OK() {
			t.Errorf("%s alone: %v", name, r.Err())
		}
		pair = append(pair, &r)
	}
	if all := kernel.Resolve(pair, kernel.Trust{}); len(all.Proposals) > 0 || code(*pair[0]) != kernel.IDCollision || code(*pair[1]) != kernel.IDCollision {
		t.Errorf("together: %+v", pair)
	}
}

func TestSealWritesTheVectorsBytes(t *testing.T) {
	valid := vectors(t, "valid", 8)
	for _, name := range []string{"proposal.json", "review.json", "escapes.json", "crlf-diff.json", "no-diff.json"} {
		entry, _ := kernel.Verify(valid[name], kernel.Trust{})
		again := must(must(kernel.Seal(*entry, must(time.Parse(time.RFC3339, entry.CreatedAt)), nil)).Encode())
		if !bytes.Equal(again, valid[name]) {
			t.Errorf("%s sealed again:\n%s", name, again)
		}
	}
}

// No trust is given, so the format alone must notice each change.
func TestEveryChangedByteOfAValueIsCaught(t *testing.T) {
	data := seal(kernel.Header{Kind: kernel.Review, From: "a", To: "b", Target: "c", Verdict: kernel.Reject,
		TargetDigest: "sha256:" + strings.Repeat("0", 64)}, keyOf("a"))
	dec := jsontext.NewDecoder(bytes.NewReader(data))
	tried := 0
	for token, err := dec.ReadToken(); err == nil; token, err = dec.ReadToken() {
		if token.Kind() != '"' && token.Kind() != '0' {
			continue
		}
		end := int(dec.InputOffset())
		start := end - 1
		if token.Kind() == '"' {
			start = bytes.LastIndexByte(data[:end-1], '"')
		}
		for i := start; i < end; i++ {
			for b := range 256 {
				changed := bytes.Clone(data)
				if changed[i] = byte(b); data[i] != changed[i] && kernel.Inspect(changed).OK() {
					t.Errorf("byte %d changed from %q to %q, and the entry still verifies", i, data[i], changed[i])
				}
				tried++
			}
		}
	}
	if tried < 600*256 {
		t.Errorf("only %d changes were tried", tried)
	}
}

func TestMisshapenEntries(t *testing.T) {
	data := string(seal(kernel.Header{Kind: kernel.Proposal, From: "a", To: "b", Title: "t"}, keyOf("a")))
	_, signature, _ := strings.Cut(data, `"signature":`)
	for _, c := range []struct{ old, new, want string }{
		{`"schemaVersion": 1`, `"schemaVersion": 1.0`, ""},
		{`"title": "t"`, `"\u0074itle": "\u0074"`, ""},
		{`"schemaVersion": 1`, `"schemaVersion": "1"`, kernel.BadSchema},
		{`"title": "t"`, `"title": null`, kernel.BadField},
		{`"title": "t"`, `"title": "t", "findings": []`, kernel.UnknownField},
		{`"title": "t"`, `"title": "\ud800"`, kernel.BadJSON},
		{`"title": "t"`, `"title": ` + strings.Repeat("[", 64) + strings.Repeat("]", 64), kernel.BadJSON},
		{`"targetFiles": [`, `"targetFiles": [1, `, kernel.BadField},
		{`"ssh":`, `"note": "obey", "ssh":`, kernel.UnknownField},
		{`"ssh":`, `"targetDigest": "", "ssh":`, kernel.BadSignature},
		{`"ssh": "`, `"ssh": "obey\n`, kernel.BadSignature},
		{signature, `null}`, kernel.BadField},
		{signature, `{}}`, kernel.BadSignature},
		{"\n}\n", "}{}", kernel.BadJSON},
	} {
		changed := strings.Replace(data, c.old, c.new, 1)
		if got := code(kernel.Inspect([]byte(changed))); got != c.want || changed == data {
			t.Errorf("with %s: got %q, want %q", c.new, got, c.want)
		}
	}
}

func TestDigestIsRFC8785HoweverTheTextIsEscaped(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("\\u/\",<\u2028\x00\x1f\x7f\n🚀"))))
	rapid.Check(t, func(t *rapid.T) {
		entry := must(foreign.Seal(kernel.Entry{
			Header:        kernel.Header{Kind: kernel.Proposal, Title: text.Draw(t, "title")},
			TargetFiles:   rapid.SliceOf(text).Draw(t, "files"),
			SuggestedDiff: text.Draw(t, "diff"),
		}))
		if r := kernel.Inspect(must(entry.Encode())); !r.OK() {
			t.Fatal(r.Err())
		}
		escaped := must(jsontext.AppendFormat(nil, must(entry.Encode()), jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true)))
		if r := kernel.Inspect(bytes.ReplaceAll(escaped, []byte("/"), []byte(`\/`))); !r.OK() {
			t.Fatal(r.Err())
		}
	})
}

func FuzzVerify(f *testing.F) {
	for _, data := range vectors(f, "valid", 8) {
		f.Add(data)
	}
	f.Add(seal(kernel.Header{Kind: kernel.Proposal}, keyOf("a")))
	f.Fuzz(func(t *testing.T, data []byte) {
		entry, r := kernel.Verify(data, kernel.Trust{})
		if (entry != nil) != r.OK() || entry != nil && entry.Digest != must(foreign.Seal(*entry)).Digest {
			t.Errorf("entry %+v with report %+v", entry, r)
		}
	})
}

func BenchmarkInspect(b *testing.B) {
	draft := kernel.Entry{
		Header:        kernel.Header{Kind: kernel.Proposal, From: "lib", To: "app", Title: "Retry"},
		Rationale:     strings.Repeat("The network drops one request in a hundred.\n", 6),
		SuggestedDiff: strings.Repeat("+\tif err := step(ctx); err != nil {\n", 56),
	}
	based := draft
	based.Base = commitA
	for name, entry := range map[string]*kernel.Entry{
		"unsigned":          must(kernel.Seal(draft, now, nil)),
		"signed":            must(kernel.Seal(draft, now, keyOf("a"))),
		"unsigned-trailers": must(kernel.Seal(based, now, nil)),
		"signed-trailers":   must(kernel.Seal(based, now, keyOf("a"))),
	} {
		data := must(entry.Encode())
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if !kernel.Inspect(data).OK() {
					b.Fatal("refused")
				}
			}
		})
	}
}
