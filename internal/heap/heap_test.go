package heap

import "testing"

func TestOnlyMemoryWithPointersLetsTheHeapGrow(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		live, withPointers uint64
		want               int
	}{
		{0, 0, 200},
		{4 * mib, 1 * mib, 200},
		{400 * mib, 400 * mib, 200},
		{400 * mib, 100 * mib, 50},
		{240 * mib, 2 * mib, 10},
		{4000 * mib, 2 * mib, 5},
	} {
		if got := growthPercent(c.live, c.withPointers); got != c.want {
			t.Errorf("with %d MiB live and %d MiB of pointers: %d%%, want %d%%", c.live/mib, c.withPointers/mib, got, c.want)
		}
	}
}
