package verb

import (
	"strconv"
	"strings"

	"ledger-mcp/kernel/fault"
)

// A cursor holds one place for each list that a result pages through, with this between them.
const cursorSeparator = "+"

// Cursor joins places into a cursor.
func Cursor(places ...string) string { return strings.Join(places, cursorSeparator) }

// ReadCursor splits a cursor into its places. An empty cursor, which starts at the beginning, leaves them as they are.
func ReadCursor(cursor string, places ...*string) error {
	if cursor == "" {
		return nil
	}
	parts := strings.Split(cursor, cursorSeparator)
	if len(parts) != len(places) {
		return BadCursor()
	}
	for i, part := range parts {
		*places[i] = part
	}
	return nil
}

// Offset reads a place that is a position in something of the given length. The empty place is 0.
func Offset(place string, length int) (int, error) {
	if place == "" {
		return 0, nil
	}
	n, err := strconv.Atoi(place)
	if err != nil || n < 0 || n > length {
		return 0, BadCursor()
	}
	return n, nil
}

// NextOffset returns the cursor that goes on at position. It is empty at the end, where nothing follows.
func NextOffset(position, length int) string {
	if position >= length {
		return ""
	}
	return strconv.Itoa(position)
}

// Page shows the items from a cursor on, at most limit of them unless that is 0,
// as far as they fit b. It returns the cursor for the rest.
func Page[T, S any](b Budget, items []T, cursor string, limit int, show func(T) S) (page []S, next string, err error) {
	start, err := Offset(cursor, len(items))
	if err != nil {
		return nil, "", err
	}
	page = Present(b, First(items[start:], limit), show)
	return page, NextOffset(start+len(page), len(items)), nil
}

// TextPage is [Page] for a text, which it cuts as [Budget.Cut] does.
func TextPage(b Budget, text, cursor string) (page, next string, err error) {
	start, err := Offset(cursor, len(text))
	if err != nil {
		return "", "", err
	}
	page = b.Cut(text[start:])
	return page, NextOffset(start+len(page), len(text)), nil
}

// BadCursor returns the refusal for a cursor that no result gave.
func BadCursor() error {
	return fault.Invalid("Leave it out to start again.", "cursor is not a next_cursor that this call returned")
}
