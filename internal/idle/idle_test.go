package idle

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

func TestSweepKeepsTheNewestOfAWeek(t *testing.T) {
	const day = 24 * time.Hour
	for keep, want := range map[int][]bool{1: {false, true, false}, 9: {true, true, false}} {
		folder := t.TempDir()
		mark := func(i int) Mark { return Mark(filepath.Join(folder, strconv.Itoa(i))) }
		for i, age := range []time.Duration{6 * day, day, 8 * day} {
			if err := errors.Join(mark(i).Set(""), os.Chtimes(string(mark(i)), time.Time{}, time.Now().Add(-age))); err != nil {
				t.Fatal(err)
			}
		}
		Sweep(folder, keep)
		for i := range want {
			if _, kept := mark(i).Get(); kept != want[i] {
				t.Errorf("keeping %d, mark %d is kept: %t", keep, i, kept)
			}
		}
	}
}
