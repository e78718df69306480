package verb

import (
	"testing"
	"time"
)

func TestParseDuration(t *testing.T) {
	const hour = time.Hour
	// Zero stands for a refusal.
	for text, want := range map[string]time.Duration{
		"90": 90 * time.Second, "1h30m": 90 * time.Minute, "7d": 168 * hour, "1.5d": 36 * hour, "12h1d": 36 * hour, "1d12h": 36 * hour,
		"366d": 366 * 24 * hour, "367d": 0, "-1d": 0, "d": 0, "1hd": 0, "1d1d": 0, "1days": 0, "1d5": 0, "99999999999d": 0,
	} {
		if got, err := ParseDuration("ttl", text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
}
