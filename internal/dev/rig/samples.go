package rig

import (
	"fmt"
	"regexp"
	"testing"
)

// Retitle is a diff that applies to a project made by [New].
const Retitle = "--- a/README.md\n+++ b/README.md\n@@ -1 +1 @@\n-# project\n+# retitled\n"

// AddFile returns a diff that creates a file of one line.
func AddFile(name, line string) string {
	return "--- /dev/null\n+++ b/" + name + "\n@@ -0,0 +1 @@\n+" + line + "\n"
}

// ProposeTo proposes [Retitle], and returns the result.
func (s *Server) ProposeTo(to, title string) JSON {
	s.T.Helper()
	return s.Call("ledger_propose", Args{"to": to, "title": title, "rationale": "It reads better", "diff": Retitle}).OK()
}

// Ask leaves a question for the person, and returns its id.
func (s *Server) Ask(question string) string {
	s.T.Helper()
	return s.Call("ask", Args{"question": question, "wait": 0}).Want("ok", "true", "status", "pending").Get("id")
}

// Say sends a team message, and returns its id.
func (s *Server) Say(to, text string) string {
	s.T.Helper()
	return s.Call("message_send", Args{"to": to, "text": text}).OK().Get("id")
}

// NewWithClaims returns a project with an empty claims ledger, whose artifacts go in notes/.
func NewWithClaims(t testing.TB) *Project {
	t.Helper()
	p := New(t)
	p.Write("notes/index.md", "# Notes\n")
	p.Write("src/a.go", "package a\n")
	p.Run("claim", "init", "--artifact-root", "./notes/", "--index-file", "notes/index.md").Want(0)
	return p
}

// ClaimProposal returns the JSON that proposes a claim.
func ClaimProposal(id string) string {
	return `{"type":"claim","actor":"chat","payload":{"id":"` + id + `","statement":"Retries are bounded.","regime":"r","level":"l",
		"hypotheses":[],"dependencies":[],"numbers":[1.0,1e-7,12345678901234567890123]}}`
}

// EvidenceProposal returns the JSON that proposes a file as the proof of a claim.
func EvidenceProposal(id, path string) string {
	return `{"type":"evidence","actor":"chat","payload":{"claim":"` + id + `","kind":"proof","summary":"s","artifacts":[{"path":"` + path + `"}]}}`
}

// FirstPacket returns a claims packet that is valid in a project made by [NewWithClaims]. It creates notes/ID.md.
func FirstPacket(id, content string) string {
	return fmt.Sprintf(`{"format":"mathbox-deferred-v1","base":{"event_id":null,"event_sha256":null},
		"artifacts":[{"path":"notes/%s.md","content":%q}],
		"index_append":{"path":"notes/index.md","expected_tail":"# Notes\n","content":"- %[1]s\n"},
		"proposals":[%[3]s,%s]}`, id, content, ClaimProposal(id), EvidenceProposal(id, "src/a.go"))
}

// Example returns the first fenced block in a language on a page of the manual.
func Example(t testing.TB, page, language string) string {
	t.Helper()
	text := (&Project{T: t, Dir: Module()}).Read("docs/" + page)
	block := regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(text)
	if block == nil {
		t.Fatalf("docs/%s has no %s block", page, language)
	}
	return block[1]
}
