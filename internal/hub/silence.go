package hub

import (
	"os"
	"path/filepath"
	"time"
)

// How long a call that local work can do without waits for a hub.
const (
	// FullPatience is enough to connect from another continent.
	FullPatience = time.Second
	// Glance is too short for a person to feel, and enough for a hub nearby.
	Glance = 100 * time.Millisecond
)

// Silence is a file whose time says when a hub last timed out. Through it all
// of a home's processes learn what one has waited to find. It is only a hint,
// so a home that cannot be written is no error.
type Silence string

// Silence returns the mark for the profile's hub.
func (p *Profile) Silence(home string) Silence { return Silence(filepath.Join(p.Dir(home), "silent")) }

// Begin records that the hub has just timed out.
func (s Silence) Begin() { _ = os.WriteFile(string(s), []byte{'\n'}, 0o600) }

// End records that the hub has answered.
func (s Silence) End() { _ = os.Remove(string(s)) }

// Patience returns how long to wait for the hub: not at all in the minute after
// it timed out, then a [Glance], and after an hour as if that had never happened.
// A running server keeps asking, and so renews the mark or ends it within seconds.
func (s Silence) Patience() time.Duration {
	info, err := os.Stat(string(s))
	if err != nil {
		return FullPatience
	}
	switch age := time.Since(info.ModTime()).Abs(); {
	case age < time.Minute:
		return 0
	case age < time.Hour:
		return Glance
	}
	return FullPatience
}
