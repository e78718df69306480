package hub

import (
	"os"
	"path/filepath"
	"time"
)

// silenceLasts is how long a hub counts as silent after it last timed out. A
// running server keeps asking, and so prolongs that or ends it within seconds.
const silenceLasts = time.Minute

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

// Holds reports whether the hub has timed out lately, and not answered since.
func (s Silence) Holds() bool {
	info, err := os.Stat(string(s))
	return err == nil && time.Since(info.ModTime()).Abs() < silenceLasts
}
