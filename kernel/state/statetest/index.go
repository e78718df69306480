package statetest

import (
	"maps"
	"slices"

	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
)

// docBits is the low part of a document's position, which tells apart those
// made from one event. The high part is that event's sequence number.
const docBits = 20

// document is an entry of the search index.
type document struct {
	scope state.Scope
	doc   search.Doc // only the fields that the real index keeps
	terms []string
	// hidden marks a replaced document, which stays until its event is erased.
	hidden bool
}

func (s *store) Index(scope state.Scope, doc search.Doc, terms []string) {
	s.remove(scope, doc.Kind, doc.ID, doc.Erasable)
	position := doc.Source << docBits
	for taken := range s.docs {
		if taken>>docBits == doc.Source {
			position = max(position, taken+1)
		}
	}
	kept := search.Doc{Kind: doc.Kind, ID: doc.ID, From: doc.From, At: doc.At, Title: doc.Title, Text: doc.Text}
	put(s, s.docs, position, document{scope: scope, doc: kept, terms: slices.Clone(terms)}, true)
}

func (s *store) Unindex(scope state.Scope, kind, id string) { s.remove(scope, kind, id, false) }

func (s *store) remove(scope state.Scope, kind, id string, erasable bool) {
	for position, d := range s.docs {
		if d.scope == scope && d.doc.Kind == kind && d.doc.ID == id && !d.hidden {
			d.hidden = true
			put(s, s.docs, position, d, erasable)
			return
		}
	}
}

func (s *store) Match(m search.Match) []search.Stored {
	var found []search.Stored
	for _, position := range slices.Backward(slices.Sorted(maps.Keys(s.docs))) {
		if d := s.docs[position]; position < m.Before && len(found) < m.Limit && s.err == nil && d.matches(m) {
			found = append(found, search.Stored{Doc: d.doc, Position: position})
		}
	}
	return found
}

func (d document) matches(m search.Match) bool {
	has := func(term string) bool { return slices.Contains(d.terms, term) }
	lacks := func(term string) bool { return !has(term) }
	return !d.hidden && !slices.ContainsFunc(m.All, lacks) && slices.ContainsFunc(m.Any, has) &&
		(len(m.NotAll) == 0 || slices.ContainsFunc(m.NotAll, lacks))
}
