package handoff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
)

// The types of packet.
const (
	Ask           = "ask"
	Share         = "share"
	Reply         = "reply"
	Clarification = "clarification"
)

// Sensitive is the code of evidence whose sensitivity forbids sending it. It is the scanner's too.
const Sensitive = "secret-detected"

// Limits on a packet.
const (
	maxBytes    = 256 << 10
	maxTitle    = 200 // characters
	maxEvidence = 100
	maxName     = 255
	longExcerpt = 8 << 10
)

// Content is what an agent says in a packet.
type Content struct {
	Type       string     `json:"type"`
	To         string     `json:"to"`
	Parent     string     `json:"parent,omitzero"`
	Title      string     `json:"title"`
	Summary    string     `json:"summary"`
	Question   string     `json:"question,omitzero"`
	Finding    string     `json:"finding,omitzero"`
	Answer     string     `json:"answer,omitzero"`
	Claims     []Claim    `json:"claims,omitempty"`
	Evidence   []Evidence `json:"evidence,omitempty"`
	Files      []string   `json:"files_or_symbols,omitempty"`
	Commands   []string   `json:"commands_or_tests_run,omitempty"`
	Tried      []string   `json:"what_was_tried,omitempty"`
	Failures   []string   `json:"known_failures,omitempty"`
	Hypothesis string     `json:"current_hypothesis,omitzero"`
	Confidence string     `json:"confidence,omitzero"`
	NextSteps  []string   `json:"suggested_next_steps,omitempty"`
	// Requested is the evidence that a clarification asks for.
	Requested []string `json:"requested_evidence,omitempty"`
}

// Claim is something that the sender believes, kept apart from the evidence for it.
type Claim struct {
	ID           string   `json:"claim_id"`
	Text         string   `json:"text"`
	Confidence   string   `json:"confidence,omitzero"`
	Status       string   `json:"status,omitzero"`
	EvidenceIDs  []string `json:"evidence_ids,omitempty"`
	NeedsRecheck bool     `json:"needs_recheck,omitzero"`
}

// Evidence is something that the sender saw.
type Evidence struct {
	ID          string `json:"evidence_id"`
	Kind        string `json:"kind"`
	Label       string `json:"label,omitzero"`
	Source      string `json:"source,omitzero"`
	Excerpt     string `json:"excerpt,omitzero"`
	Sensitivity string `json:"sensitivity,omitzero"`
	// Hash is the SHA-256 of Excerpt.
	Hash       string     `json:"hash,omitzero"`
	CapturedAt chain.Time `json:"captured_at,omitzero"`
}

// Checkout says which code an agent was looking at.
type Checkout struct {
	Name   string `json:"repo_name"`
	Remote string `json:"git_remote_fingerprint,omitzero"`
	Branch string `json:"branch,omitzero"`
	Commit string `json:"commit_hash,omitzero"`
}

// Packet is all that is sent, and all that an approval covers.
type Packet struct {
	ID string `json:"packet_id"`
	Content
	// Supersedes is the packet that this one amends.
	Supersedes string     `json:"supersedes,omitzero"`
	Client     string     `json:"source_client"`
	Project    Checkout   `json:"project"`
	CreatedAt  chain.Time `json:"created_at"`
	ExpiresAt  chain.Time `json:"expires_at"`
	// RecheckBy is when its claims should no longer be taken as current.
	RecheckBy chain.Time `json:"recheck_by,omitzero"`
	// Allowed says where the secret scanner found what the sender's person let pass.
	Allowed []string `json:"allowed_secrets,omitempty"`
	Work    *Work    `json:"work,omitzero"`
}

// Digest returns the digest of a packet's body.
func Digest(body string) string { return digest.Parts("handoff", body) }

// Parse returns the packet in a body, if that is valid and has the digest.
func Parse(body, digest string) (*Packet, error) {
	if len(body) > maxBytes+MaxWork {
		return nil, checkSize(len(body))
	}
	if Digest(body) != digest {
		return nil, fault.New(gate.NotApproved, "the packet does not have the digest that was approved").WithHint("Have it sent again.")
	}
	p := new(Packet)
	if json.Unmarshal([]byte(body), p, json.RejectUnknownMembers(true)) != nil {
		return nil, invalid("the body is not a packet that this version can read")
	}
	work, err := p.Work.Check()
	return p, cmp.Or(err, checkSize(len(body)-work), p.Check(), p.checkEnvelope())
}

func checkSize(size int) error {
	if size > maxBytes {
		return fault.New(fault.TooLarge, "the packet has %d bytes, over the limit of %d KB", size, maxBytes>>10).
			WithHint("Nothing is trimmed for you: shorten the excerpts, or name the files in files_or_symbols.")
	}
	return nil
}

// Complete numbers the claims and evidence that have no id, and hashes the excerpts.
func (c *Content) Complete() {
	for i := range c.Claims {
		c.Claims[i].ID = cmp.Or(c.Claims[i].ID, fmt.Sprintf("clm_%d", i+1))
	}
	for i := range c.Evidence {
		e := &c.Evidence[i]
		e.ID, e.Hash = cmp.Or(e.ID, fmt.Sprintf("ev_%d", i+1)), digest.Of(e.Excerpt)
	}
}

// Check refuses completed content that may not be sent. The recipient is checked by [Route].
func (c *Content) Check() error {
	encoded, err := json.Marshal(c)
	if err != nil {
		return invalid("the packet is not valid UTF-8")
	}
	main := map[string][2]string{
		Ask: {"question", c.Question}, Clarification: {"question", c.Question}, Share: {"finding", c.Finding}, Reply: {"answer", c.Answer},
	}[c.Type]
	if main[0] == "" {
		return invalid("type: give ask, share, reply or clarification")
	}
	for _, field := range [][2]string{{"title", c.Title}, {"summary", c.Summary}, main} {
		if strings.TrimSpace(field[1]) == "" {
			return invalid("%s: missing, and a packet of type %s needs it", field[0], c.Type)
		}
	}
	switch answers := c.Type == Reply || c.Type == Clarification; {
	case utf8.RuneCountInString(c.Title) > maxTitle:
		return invalid("title: longer than %d characters", maxTitle)
	case answers && !isID(c.Parent, idPrefix):
		return invalid("parent: a %s needs the id of a packet that you received", c.Type)
	case !answers && c.Parent != "":
		return invalid("parent: only a reply or a clarification has one")
	case c.Type != Clarification && len(c.Requested) > 0:
		return invalid("requested_evidence: only a clarification has it")
	}
	return cmp.Or(checkSize(len(encoded)), checkRecipients(Address{To: c.To, Parent: c.Parent}), checkConfidence("confidence", c.Confidence), c.checkEvidence(), c.checkClaims())
}

func (c *Content) checkEvidence() error {
	if len(c.Evidence) > maxEvidence {
		return invalid("evidence: more than %d items", maxEvidence)
	}
	for i, e := range c.Evidence {
		at := fmt.Sprintf("evidence/%d/", i)
		switch {
		case !isToken(e.ID, 40):
			return invalid("%sevidence_id: not 1 to 40 letters, digits, '.', '_' or '-'", at)
		case slices.ContainsFunc(c.Evidence[:i], func(other Evidence) bool { return other.ID == e.ID }):
			return invalid("%sevidence_id: %s is taken by an earlier item", at, e.ID)
		case e.Sensitivity == "secret_detected" || e.Sensitivity == "restricted":
			return fault.New(Sensitive, "%ssensitivity: evidence that is %s cannot be sent", at, e.Sensitivity).
				WithHint("Leave it out, or describe it without its content.")
		case e.Kind == "" || e.Source+e.Excerpt+e.Label == "":
			return invalid("evidence/%d: needs a kind, and an excerpt, a source or a label", i)
		case e.Hash != digest.Of(e.Excerpt):
			return invalid("%shash: not that of the excerpt", at)
		}
		if err := cmp.Or(
			oneOf(at+"sensitivity", e.Sensitivity, "normal", "private"),
			oneOf(at+"kind", e.Kind, fileExcerpt, "command_output", "test_failure", "error_message", "log_excerpt",
				"diff_summary", "ticket_link", "pr_link", "human_note"),
		); err != nil {
			return err
		}
	}
	return nil
}

func (c *Content) checkClaims() error {
	for i, claim := range c.Claims {
		at := fmt.Sprintf("claims/%d/", i)
		if !isToken(claim.ID, 40) {
			return invalid("%sclaim_id: not 1 to 40 letters, digits, '.', '_' or '-'", at)
		}
		if strings.TrimSpace(claim.Text) == "" {
			return invalid("%stext: missing", at)
		}
		for n, id := range claim.EvidenceIDs {
			if !slices.ContainsFunc(c.Evidence, func(e Evidence) bool { return e.ID == id }) {
				return fault.Invalid("Evidence without an evidence_id is ev_1, ev_2 and so on, by its position.", "%sevidence_ids/%d: no evidence has that id", at, n)
			}
		}
		if err := cmp.Or(
			checkConfidence(at+"confidence", claim.Confidence),
			oneOf(at+"status", claim.Status, "observed", "inferred", "suspected", "disproven", "superseded"),
		); err != nil {
			return err
		}
	}
	return nil
}

// checkEnvelope validates the fields that the product fills in, since some are shown
// outside the untrusted frame.
func (p *Packet) checkEnvelope() error {
	isTime := func(t chain.Time) bool { return chain.At(t.Std()) == t }
	isNoName := func(name string) bool { return !isToken(name, 64) }
	switch project := p.Project; {
	case !isID(p.ID, idPrefix) || p.ID != originalID(p.ID) || p.Supersedes != "" && !isID(p.Supersedes, idPrefix):
		return invalid("packet_id: not a packet's id")
	case slices.ContainsFunc(strings.Split(p.To, ","), isNoName):
		return invalid("to: not the name of an agent or a member")
	case isNoName(p.Client):
		return invalid("source_client: not an agent's name")
	case !isTime(p.CreatedAt) || !isTime(p.ExpiresAt) || p.RecheckBy != "" && !isTime(p.RecheckBy) ||
		slices.ContainsFunc(p.Evidence, func(e Evidence) bool { return !isTime(e.CapturedAt) }):
		return invalid("the packet has a malformed time")
	case !isCommitID(project.Commit) || max(len(project.Name), len(project.Branch), len(project.Remote)) > maxName:
		return invalid("project: not a repository, a branch and a commit")
	}
	return nil
}

func checkConfidence(field, value string) error { return oneOf(field, value, "low", "medium", "high") }

// oneOf refuses a value that is given and not among those allowed.
func oneOf(field, value string, allowed ...string) error {
	if value != "" && !slices.Contains(allowed, value) {
		return invalid("%s: not one of %s", field, strings.Join(allowed, ", "))
	}
	return nil
}

const idPrefix = "pkt"

func isID(text, prefix string) bool { return strings.HasPrefix(text, prefix+"-") && isToken(text, 24) }

func isToken(text string, longest int) bool {
	return text != "" && len(text) <= longest && !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._-", r)
	})
}

// Warnings name what may be sent but deserves a second look.
func (c *Content) Warnings() []string {
	const most = 10
	var warnings []string
	for _, s := range c.sections() {
		if slices.ContainsFunc(s.texts, hasHomePath) {
			warnings = append(warnings, s.field+" holds an absolute path in a home folder")
		}
	}
	for _, e := range c.Evidence {
		if len(e.Excerpt) > longExcerpt {
			warnings = append(warnings, fmt.Sprintf("evidence %s is very long (%d KB)", e.ID, len(e.Excerpt)>>10))
		}
	}
	return frame.First(warnings, most)
}

func hasHomePath(text string) bool {
	words := strings.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`=:,([<", r) })
	for word := range words {
		word = strings.TrimPrefix(word, "//") // of a file: URL
		for _, prefix := range []string{"/home/", "/Users/", "/root/", `\Users\`} {
			if strings.HasPrefix(word, prefix) {
				return true
			}
		}
	}
	return false
}
