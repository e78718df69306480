package hub

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestPatienceReturnsAsASilenceAges(t *testing.T) {
	silence := Silence(filepath.Join(t.TempDir(), "silent"))
	silence.Begin()
	for age, want := range map[time.Duration]time.Duration{0: 0, 2 * time.Minute: Glance, 2 * time.Hour: FullPatience} {
		if err := os.Chtimes(string(silence), time.Time{}, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
		if got := silence.Patience(); got != want {
			t.Errorf("after %v the patience is %v, want %v", age, got, want)
		}
	}
	silence.Begin()
	silence.End()
	if got := silence.Patience(); got != FullPatience {
		t.Errorf("after an answer the patience is %v", got)
	}
}
