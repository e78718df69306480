// Package heap lets the heap of a program that imports it grow a little further
// between collections. The libraries' own initialisation fills the default
// 4 MB, so without it every command would pay for a collection before it starts.
//
// It is a package of its own, with the fewest imports, so that it is
// initialised before those libraries.
package heap

import (
	"os"
	"runtime/debug"
)

// softLimit is where the collector works harder, so that the largest entry does not triple the heap.
const softLimit = 768 << 20

func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softLimit)
	}
}
