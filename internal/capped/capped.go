// Package capped collects a program's output up to a limit.
package capped

// Buffer keeps what is written to it until that would pass Limit. Writes never
// fail, so the program is not left blocked on a full pipe.
type Buffer struct {
	Limit int    // in bytes; 0 for none
	Full  func() // if set, is called on each write past the limit

	Data []byte
	Over bool
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.Over = b.Over || b.Limit > 0 && len(b.Data)+len(p) > b.Limit
	if !b.Over {
		b.Data = append(b.Data, p...)
	} else if b.Full != nil {
		b.Full()
	}
	return len(p), nil
}
