package patch

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"io"
	"strconv"
	"strings"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gitobject"
)

// A line of a binary patch is a letter for its length and then base 85.
const (
	lengths  = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	digits85 = "0123456789" + lengths + "!#$%&()*+-;<=>?@^_`{|}~"
)

// block is one direction of a binary patch.
type block struct {
	name     string
	delta    bool // data is instructions against the other side, not content
	data     []byte
	from, to int // where its encoded lines lie in the diff
}

func (p *parser) binary(s *section) (err error) {
	if len(s.oldID) < 2*sha1.Size || len(s.newID) < 2*sha1.Size {
		return p.malformed("a binary patch needs an index line with both full blob ids")
	}
	p.advance()
	if s.forward, err = p.block(s.name()); err == nil && (p.has("literal ") || p.has("delta ")) {
		s.reverse, err = p.block(s.name())
	}
	return err
}

func (p *parser) block(name string) (*block, error) {
	top := p.cursor
	method, text, _ := strings.Cut(p.line(), " ")
	size, err := strconv.ParseUint(text, 10, 62)
	if err != nil || method != "literal" && method != "delta" {
		return nil, p.malformed(`binary data starts with "literal" or "delta" and a size`)
	}
	if size > uint64(MaxContent-p.decoded) {
		return nil, tooLarge()
	}
	p.decoded += int(size)
	p.advance()

	b := &block{name: name, delta: method == "delta", from: p.pos}
	var values [256]byte // one more than each digit's value
	for i := range len(digits85) {
		values[digits85[i]] = byte(i + 1)
	}
	var packed []byte
	for ; p.line() != ""; p.advance() {
		var ok bool
		if packed, ok = appendDecoded(packed, p.line(), &values); !ok {
			return nil, p.malformed("the binary data is damaged")
		}
	}
	b.to = p.pos
	if p.done() {
		p.edits = append(p.edits, edit{p.pos, p.pos, "\n"})
		p.notes = append(p.notes, "Added the empty line that ends a binary patch.")
	}
	p.advance()

	r, err := zlib.NewReader(bytes.NewReader(packed))
	if err == nil {
		b.data, err = io.ReadAll(io.LimitReader(r, int64(size)+1))
	}
	if err != nil || len(b.data) != int(size) {
		return nil, top.malformed("the binary data is damaged or cut off")
	}
	p.blocks = append(p.blocks, b)
	return b, nil
}

func tooLarge() error {
	return fault.New(fault.TooLarge, "the diff's binary data is larger than %d MiB once decoded", MaxContent>>20).
		WithHint("Leave the large files out, and pass them on through git.")
}

func appendDecoded(out []byte, line string, values *[256]byte) ([]byte, bool) {
	n := strings.IndexByte(lengths, line[0]) + 1
	if n == 0 || len(line) != 1+(n+3)/4*5 {
		return nil, false
	}
	end := len(out) + n
	for rest := line[1:]; rest != ""; rest = rest[5:] {
		var word uint64
		for i := range 5 {
			if values[rest[i]] == 0 {
				return nil, false
			}
			word = word*85 + uint64(values[rest[i]]-1)
		}
		out = binary.BigEndian.AppendUint32(out, uint32(word))
	}
	return out[:end], true
}

// Binary returns the body of a git binary patch from before to after: all
// that follows the index line.
func Binary(before, after []byte) string {
	out := []byte("GIT binary patch\n")
	for _, content := range [][]byte{after, before} {
		var packed bytes.Buffer
		w := zlib.NewWriter(&packed)
		_, _ = w.Write(content) // Writing to memory does not fail.
		_ = w.Close()
		out = fmt.Appendf(out, "literal %d\n", len(content))
		for packed.Len() > 0 {
			out = appendEncoded(out, packed.Next(len(lengths)))
		}
		out = append(out, '\n')
	}
	return string(out)
}

func appendEncoded(out, line []byte) []byte {
	out = append(out, lengths[len(line)-1])
	for i := 0; i < len(line); i += 4 {
		var padded [4]byte
		copy(padded[:], line[i:])
		word := binary.BigEndian.Uint32(padded[:])
		for unit := uint32(85 * 85 * 85 * 85); unit > 0; unit /= 85 {
			out = append(out, digits85[word/unit%85])
		}
	}
	return append(out, '\n')
}

// piece is a stretch of a delta's result: new bytes, or a range of the source.
type piece struct {
	insert       []byte
	offset, size uint64
}

// sizes returns the lengths of a delta's source and result, and its instructions.
func (b *block) sizes() (source, result uint64, rest []byte) {
	r := bytes.NewBuffer(b.data)
	source, _ = binary.ReadUvarint(r) // A damaged size matches no content.
	result, _ = binary.ReadUvarint(r)
	return source, result, r.Bytes()
}

// nextPiece reads one delta instruction.
func nextPiece(data []byte) (p piece, rest []byte, ok bool) {
	op, rest := data[0], data[1:]
	if op < 0x80 {
		if op == 0 || int(op) > len(rest) {
			return p, nil, false
		}
		return piece{insert: rest[:op]}, rest[op:], true
	}
	// Each low bit says that one byte follows: four of offset, three of size.
	var fields uint64
	for bit := range 7 {
		if op>>bit&1 == 0 {
			continue
		}
		if len(rest) == 0 {
			return p, nil, false
		}
		fields, rest = fields|uint64(rest[0])<<(8*bit), rest[1:]
	}
	p.offset, p.size = fields&0xffffffff, fields>>32
	if p.size == 0 {
		p.size = 0x10000
	}
	return p, rest, true
}

// apply returns what b makes of source, if that is at most limit bytes.
func (b *block) apply(source string, limit int) (string, bool) {
	if !b.delta {
		return string(b.data), true
	}
	sourceSize, size, rest := b.sizes()
	if sourceSize != uint64(len(source)) || size > uint64(limit) {
		return "", false
	}
	var out strings.Builder
	for len(rest) > 0 && uint64(out.Len()) <= size {
		p, more, ok := nextPiece(rest)
		if !ok || p.offset+p.size > sourceSize {
			return "", false
		}
		out.Write(p.insert)
		out.WriteString(source[p.offset : p.offset+p.size])
		rest = more
	}
	return out.String(), uint64(out.Len()) == size
}

// HasID reports whether id, of at least git's seven digits, names content in
// either of git's object formats.
func HasID(content, id string) bool {
	if len(id) < 7 {
		return false
	}
	if strings.HasPrefix(gitobject.SHA1.New(gitobject.Blob, content).ID, id) {
		return true
	}
	return len(id) != 2*sha1.Size && strings.HasPrefix(gitobject.SHA256.New(gitobject.Blob, content).ID, id)
}
