package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A unit is how a figure is printed, and which way is better.
type unit struct {
	name         string
	size         float64
	moreIsBetter bool
}

var (
	ms        = unit{name: "ms", size: float64(time.Millisecond)}
	mib       = unit{name: "MiB", size: 1 << 20}
	kb        = unit{name: "KB", size: 1000}
	ofACore   = unit{name: "% of a core", size: 0.01}
	perSecond = unit{name: "a second", size: 1, moreIsBetter: true}
)

// A goal is a ratio to the peer, a bound in the row's unit, both or neither.
type goal struct{ gain, bound float64 }

func better(times float64) goal { return goal{gain: times} }
func within(times float64) goal { return goal{gain: 1 / times} }
func bound(limit float64) goal  { return goal{bound: limit} }

// A score is what a row measured. Its peer is another program, a floor or
// ourselves on a smaller input, and has no name if it was not run.
type score struct {
	ours, theirs float64
	peer         string
}

// cells returns the columns from Ours on.
func (r score) cells(u unit, g goal) []string {
	gain := r.theirs / r.ours
	if u.moreIsBetter {
		gain = 1 / gain
	}
	var peer, ratio, verdict string
	if r.peer != "" {
		peer, ratio = r.peer+": "+u.format(r.theirs/u.size), formatGain(gain)
	}
	var goals []string
	met := r.peer == "" || gain >= g.gain
	if g.gain >= 1 {
		goals = append(goals, fmt.Sprintf("%gx better", g.gain))
	} else if g.gain > 0 {
		goals = append(goals, fmt.Sprintf("within %.3gx", 1/g.gain))
	}
	if g.bound != 0 && u.moreIsBetter {
		goals, met = append(goals, fmt.Sprintf("at least %g %s", g.bound, u.name)), met && r.ours/u.size >= g.bound
	} else if g.bound != 0 {
		goals, met = append(goals, fmt.Sprintf("at most %g %s", g.bound, u.name)), met && r.ours/u.size <= g.bound
	}
	switch {
	case !met:
		verdict = "**missed**"
	case g.gain != 0 && r.peer == "":
		verdict = "no peer"
	case g != goal{}:
		verdict = "met"
	}
	return []string{u.format(r.ours / u.size), peer, ratio, strings.Join(goals, ", "), verdict}
}

func (u unit) format(value float64) string {
	if value >= 100 {
		return count(int(math.Round(value))) + " " + u.name
	}
	return fmt.Sprintf("%.3g %s", value, u.name)
}

func formatGain(gain float64) string {
	if gain < 1 {
		return fmt.Sprintf("%.2fx worse", 1/gain)
	}
	return fmt.Sprintf("%.2fx better", gain)
}

// count writes n with commas.
func count(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}

// quantile returns the least sample that the fraction q of all do not exceed.
func quantile(samples []float64, q float64) float64 {
	return slices.Sorted(slices.Values(samples))[int(math.Ceil(q*float64(len(samples))))-1]
}
