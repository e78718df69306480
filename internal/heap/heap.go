// Package heap sets how far the heap of a program that imports it grows between collections.
//
// A collection costs in proportion to the memory that holds pointers, so that
// sets the allowance. A large diff is text, and does not triple the heap. A small
// heap may triple, since the libraries' own initialisation fills the default 4 MB,
// and every command would pay for a collection before it starts.
//
// It is a package of its own, with the fewest imports, so that it is
// initialised before those libraries.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// mostPercent and leastPercent bound the growth, as a share of the live heap.
	mostPercent, leastPercent = 200, 5
	// freeGrowth is allowed whatever the heap holds.
	freeGrowth = 24 << 20
	// softLimit is where the collector works harder in any case.
	softLimit = 768 << 20
)

func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(mostPercent)
		afterCollection(adjust)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softLimit)
	}
}

// afterCollection calls f once, when the next collection has ended.
func afterCollection(f func()) {
	runtime.AddCleanup(new(*int), func(f func()) { f() }, f)
}

func adjust() {
	sizes := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(sizes)
	debug.SetGCPercent(growthPercent(sizes[0].Value.Uint64(), sizes[1].Value.Uint64()))
	afterCollection(adjust)
}

func growthPercent(live, withPointers uint64) int {
	growth := max(freeGrowth, withPointers*mostPercent/100)
	return int(min(max(100*growth/max(live, 1), leastPercent), mostPercent))
}
