// Package paste turns a JSON file, as people save or paste it, into strict JSON.
//
// The input is UTF-8, or UTF-16 of either byte order behind a byte-order mark.
// If it holds Markdown code fences, as a chat reply does, the JSON is the last
// block tagged json; failing that, the last untagged block that opens an
// object. A fence counts only on a line of its own, and a JSON string cannot
// span lines, so fences inside strings survive.
//
// The JSON is one value with no duplicate key and no invalid Unicode, which
// passes [CheckLimits]. A refusal gives the line and column in the input.
package paste

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"

	"ledger-mcp/kernel/fault"
)

// Limits of one input. Past any, the refusal is [fault.TooLarge].
const (
	MaxBytes  = 64 << 20
	MaxDepth  = 64
	MaxValues = 1_000_000
	MaxPath   = 1024 // bytes in the keys from the root to one value
)

// BadJSON is the code for input that is not strict JSON.
const BadJSON = "bad-json"

// JSON returns the strict JSON value in data. It may share data's memory.
func JSON(data []byte) (jsontext.Value, error) {
	text, err := Text(data)
	if err != nil {
		return nil, err
	}
	start, end := block(text)
	if err := CheckLimits(text[start:end], MaxValues); err != nil {
		return nil, err
	}
	body := text[start:end]
	dec := jsontext.NewDecoder(bytes.NewBuffer(body))
	value, err := dec.ReadValue()
	if err != nil {
		return nil, explain(text[:end], start, err)
	}
	stop := int(dec.InputOffset())
	if rest := bytes.TrimLeft(body[stop:], " \t\r\n"); len(rest) > 0 {
		return nil, badAt(text[:end-len(rest)], "more text follows the JSON value").
			WithHint("Give one JSON value, alone or in a fenced json block.")
	}
	return body[stop-len(value) : stop], nil
}

// Locate returns the part of data that should be JSON, in UTF-8, without
// parsing it. It is for a caller that parses strictly itself, and calls [JSON]
// for the reason when that fails.
func Locate(data []byte) ([]byte, error) {
	text, err := Text(data)
	if err != nil {
		return nil, err
	}
	start, end := block(text)
	return text[start:end], nil
}

// Text returns data without its byte-order mark, converted from UTF-16 if the
// mark says so. Other data comes back as it is.
func Text(data []byte) ([]byte, error) {
	if len(data) > MaxBytes {
		return nil, fault.New(fault.TooLarge, "the input is over %d MiB", MaxBytes>>20).
			WithHint("Split the work into smaller parts.")
	}
	var order unicode.Endianness
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		order = unicode.LittleEndian
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		order = unicode.BigEndian
	default:
		return bytes.TrimPrefix(data, []byte("\ufeff")), nil
	}
	// The decoder replaces what it cannot read, so only a round trip shows damage.
	utf16 := unicode.UTF16(order, unicode.ExpectBOM)
	text, decodeErr := utf16.NewDecoder().Bytes(data)
	again, encodeErr := utf16.NewEncoder().Bytes(text)
	if decodeErr != nil || encodeErr != nil || len(text) > 0 && !bytes.Equal(again, data) {
		return nil, fault.New(BadJSON, "the input is damaged or cut-off UTF-16").WithHint("Copy it again from its source.")
	}
	return text, nil
}

// CheckLimits refuses JSON that would cost far more than its size to parse or
// to report on: past [MaxDepth] or [MaxPath], or with more than maxValues
// values. It allocates nothing and leaves every other fault to the parser.
func CheckLimits(json []byte, maxValues int) error {
	var path [MaxDepth + 1]int // at each level, the bytes of the keys down to it
	depth, values, lastString := 0, 1, 0
	for i := 0; i < len(json); i++ {
		switch json[i] {
		case '"':
			lastString = stringLength(json[i+1:])
			i += lastString + 1
		case '{', '[':
			depth++
			if depth > MaxDepth {
				return tooLarge("the JSON is nested more than %d levels deep", MaxDepth).WithHint("Send a flatter value.")
			}
			path[depth] = path[depth-1]
			if rest := bytes.TrimLeft(json[i+1:], " \t\r\n"); len(rest) > 0 && rest[0] != '}' && rest[0] != ']' {
				values++
			}
		case '}', ']':
			depth = max(depth-1, 0)
		case ',':
			values++
		case ':':
			if depth == 0 {
				continue
			}
			path[depth] = path[depth-1] + lastString
			if path[depth] > MaxPath {
				return tooLarge("the keys that lead to a JSON value have more than %d bytes", MaxPath).WithHint("Keep long text in values.")
			}
		}
		if values > maxValues {
			return tooLarge("the JSON holds more than %d values", maxValues).WithHint("Send less at a time; an entry or a packet can go as a file.")
		}
	}
	return nil
}

func tooLarge(format string, limit int) *fault.Error { return fault.New(fault.TooLarge, format, limit) }

// stringLength returns the offset of the quote that closes a string, or the length of text if none does.
func stringLength(text []byte) int {
	for end := 0; ; end++ {
		next := bytes.IndexByte(text[end:], '"')
		if next < 0 {
			return len(text)
		}
		end += next
		if escapes := end - len(bytes.TrimRight(text[:end], `\`)); escapes%2 == 0 {
			return end
		}
	}
}

// explain turns the error from parsing text[start:] into a refusal with a line and a column.
func explain(text []byte, start int, err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return fault.New(BadJSON, "the input is empty").WithHint("Give the JSON, alone or in a fenced json block.")
	}
	before := text[:min(start+int(syntax.ByteOffset), len(text))]
	const again = "Copy the whole JSON again, unchanged, alone or in a fenced json block."
	switch rest := bytes.TrimSpace(text[len(before):]); {
	case errors.Is(err, io.ErrUnexpectedEOF), len(rest) == 0:
		return badAt(bytes.TrimRight(text, "\r\n"), "the JSON is cut off").WithHint(again)
	case errors.Is(err, jsontext.ErrDuplicateName):
		return badAt(before, "a key appears twice").WithHint("Keep one of the two keys: readers disagree on which counts.")
	default:
		return badAt(before, "not JSON: "+syntax.Err.Error()).WithHint(again)
	}
}

// badAt returns a refusal that points just past the text before the fault.
func badAt(before []byte, what string) *fault.Error {
	line := bytes.Count(before, []byte("\n")) + 1
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return fault.New(BadJSON, "%s at line %d, column %d", what, line, column)
}
