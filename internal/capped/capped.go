// Package capped collects a program's output up to a limit.
package capped

import "bytes"

// Buffer keeps what is written to it until that would pass Limit. Writes never
// fail, so the program is not left blocked on a full pipe.
type Buffer struct {
	Limit int    // in bytes; 0 for none
	Full  func() // if set, is called on each write past the limit
	Over  bool

	// One growing slice would leave several times a large output behind as garbage.
	parts [][]byte
	size  int
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.Over = b.Over || b.Limit > 0 && b.size+len(p) > b.Limit
	if !b.Over {
		b.parts, b.size = append(b.parts, bytes.Clone(p)), b.size+len(p)
	} else if b.Full != nil {
		b.Full()
	}
	return len(p), nil
}

// Bytes returns all that was kept.
func (b *Buffer) Bytes() []byte { return bytes.Join(b.parts, nil) }
