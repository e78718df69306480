package handoff

import (
	"slices"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
)

// index lets the recipient find a packet by its title, and by all of it once
// their person has accepted it. The sender finds it by all of it, unless the
// sender may be the recipient. A hub quotes none of the body in a hit, since a
// search is not signed.
func index(v state.View, r record) {
	const kind, titleOnly = "handoff", "#title"
	var p Packet
	if body := v.Body(r.Body); body == nil || json.Unmarshal([]byte(body.Text), &p) != nil {
		return
	}
	doc := search.Doc{Kind: kind, ID: r.ID, From: r.Sender, Title: p.Title, Source: r.Body, At: r.At, Readers: r.readers()}
	if r.accepted() {
		v.Unindex(kind, r.ID+titleOnly)
	} else {
		title := doc
		title.ID += titleOnly
		if r.senderMayReceive() {
			v.Index(title)
			return
		}
		title.Readers, doc.Readers = []string{r.addressee()}, []string{r.From}
		v.Index(title)
	}
	doc.Text, doc.Files = p.words()
	if r.OnHub {
		doc.Text, doc.Unquoted = "", doc.Text
	}
	v.Index(doc)
}

// words returns what search finds a packet by, and the files that it names.
func (c *Content) words() (text string, files []string) {
	texts := slices.Concat([]string{c.Summary, c.Question, c.Finding, c.Answer, c.Hypothesis}, c.NextSteps, c.Requested, c.Tried, c.Failures, c.Commands)
	for _, claim := range c.Claims {
		texts = append(texts, claim.Text)
	}
	files = slices.Clone(c.Files)
	for _, e := range c.Evidence {
		texts = append(texts, e.Label, e.Source, e.Excerpt)
		if span, pinned := e.Span(); pinned {
			files = append(files, span.Path)
		}
	}
	return joinGiven("\n", texts...), files
}
