package claims

import (
	"errors"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/paths"
)

// An Append is one line for the end of an index.
type Append struct {
	Path   string `json:"path"`
	Before string `json:"before"` // the SHA-256 of the index without the line
	Line   string `json:"line"`   // with the index's own terminator
}

// Tail returns the last line of an index, with its newline, or nothing if the
// index is empty. It fails for an index to which no line can be appended.
func Tail(index []byte) (string, error) {
	text := strings.TrimPrefix(string(index), "\ufeff")
	switch {
	case !utf8.ValidString(text):
		return "", errors.New("the index is not UTF-8; its owner must convert it")
	case text == "":
		return "", nil
	case !strings.HasSuffix(text, "\n"):
		return "", errors.New("the index does not end in a newline; its owner must add one")
	}
	return text[strings.LastIndexByte(text[:len(text)-1], '\n')+1:], nil
}

// indexLine returns an entry without its terminator, if it is one complete line.
func indexLine(content string) (string, bool) {
	line, complete := strings.CutSuffix(content, "\n")
	line = strings.TrimSuffix(line, "\r")
	return line, complete && !blank(line) && !strings.ContainsAny(line, "\r\n\x00")
}

// stageIndex checks the packet's index entry and adds it to the checkout, in memory.
func (p *planner) stageIndex() {
	request := p.packet.get("index_append")
	if !request.is('{') {
		return
	}
	f := p.faults.below("/index_append")
	line, ok := indexLine(request.str("content"))
	if !ok {
		f.add("/content", BadIndexLine, `the entry must be one line of text that ends in "\n"`)
	}
	name, ok := documentPath(request.str("path"), f.below("/path"))
	if !ok {
		return
	}
	if !slices.Contains(p.policy.IndexFiles, name) {
		f.add("/path", IndexNotListed, "%.200q is not among the project's index files [%.300s]; use one of them, or make index_append null",
			name, strings.Join(p.policy.IndexFiles, ", "))
		return
	}
	old, err := p.checkout.files.Read(name, MaxFileBytes-int64(len(line)+len("\r\n")))
	var tail string
	if err == nil {
		tail, err = Tail(old)
	}
	if err != nil {
		fileFault(f, "/path", BadIndex, name, err)
		return
	}
	expected := strings.TrimPrefix(request.str("expected_tail"), "\ufeff")
	if strings.ReplaceAll(expected, "\r\n", "\n") != strings.ReplaceAll(tail, "\r\n", "\n") {
		f.add("/expected_tail", TailChanged, "the last line of the index is %.500q", tail)
	}
	entry := &Append{Path: name, Before: digest.Hex(old), Line: line + "\n"}
	if strings.HasSuffix(tail, "\r\n") {
		entry.Line = line + "\r\n"
	}
	if holders := p.ledger.holdersOf(Pin{name, entry.Before}); len(holders) > 0 {
		f.add("/path", IndexPinned, "%.100s pins %.200q, and would go stale; make index_append null, and pin a file of the claim's own in future",
			strings.Join(holders, ", "), name)
	}
	p.checkout.stage(name, slices.Concat(old, []byte(entry.Line)))
	p.plan.Index = entry
}

// holdersOf returns the ids of the current events that hold this pin, sorted.
func (l *Ledger) holdersOf(want Pin) []string {
	var events []string
	for holder, pin := range l.currentPins() {
		if pin.SHA256 == want.SHA256 && paths.Fold(path.Clean(pin.Path)) == paths.Fold(want.Path) {
			events = append(events, holder.event)
		}
	}
	slices.Sort(events)
	return slices.Compact(events)
}
