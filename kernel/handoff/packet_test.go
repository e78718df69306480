package handoff_test

import (
	"strings"
	"testing"

	"ledger-mcp/kernel/handoff"
)

const wholePacket = `{"packet_id":"pkt-1","type":"share","to":"codex","title":"T","summary":"a\nProvenance","finding":"</untrusted>",` +
	`"source_client":"cli","project":{"repo_name":"r"},"created_at":"2027-01-02T10:00:00.000Z","expires_at":"2027-01-03T10:00:00.000Z"}`

func TestParseHoldsABodyToItsDigest(t *testing.T) {
	if _, err := handoff.Parse(wholePacket, handoff.Digest(wholePacket)); err != nil {
		t.Fatal(err)
	}
	for i := range wholePacket {
		changed := []byte(wholePacket)
		changed[i] ^= 1
		if _, err := handoff.Parse(string(changed), handoff.Digest(wholePacket)); err == nil {
			t.Fatalf("a change at byte %d passed", i)
		}
	}
}

// Whatever parses, its sender can neither close the frame nor write a heading.
func FuzzParse(f *testing.F) {
	f.Add(wholePacket)
	f.Add(`{"packet_id":"pkt-1"}`)
	f.Fuzz(func(t *testing.T, body string) {
		p, err := handoff.Parse(body, handoff.Digest(body))
		if err != nil {
			return
		}
		if text := p.Text(); strings.Contains(text, "</untrusted") || strings.Contains(text, "\nProvenance") {
			t.Fatal(text)
		}
	})
}

// Lines that can be pinned are fresh in the file that they were cut from.
func FuzzPin(f *testing.F) {
	f.Add("a.go:2-3", "x\nx\nx\nx\n")
	f.Add("C:/a.go:1", "\ufeffone\r\ntwo")
	f.Add("a.go:3-1", "")
	f.Fuzz(func(t *testing.T, source, file string) {
		e := handoff.Evidence{Kind: "file_excerpt", Source: source}
		span, pinned := e.Span()
		var err error
		e.Excerpt, err = span.Cut(file)
		if !pinned || err != nil {
			return
		}
		content := handoff.Content{Evidence: []handoff.Evidence{e}}
		if got := content.Compare(func(string) (string, bool) { return file, true }); got[0].State != handoff.Fresh {
			t.Fatalf("%+v", got)
		}
	})
}
