// Package findings ties a review's findings to the lines of a proposal, follows
// those lines into a later revision, and works out what changed between two revisions.
//
// A finding on lines starts "path:12: " or "path:12-20: ", counted in the file as
// proposed. Any other finding is prose. A diff shows only some of a file's lines,
// so everything here works on a [File] that may have gaps.
package findings

import (
	"fmt"
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"ledger-mcp/kernel/paths"
)

// A Place is the lines of a file from First to Last, counted from 1.
type Place struct {
	Path        string
	First, Last int
}

// String returns p as a finding spells it.
func (p Place) String() string { return p.Path + ":" + lineRange(p.First, p.Last) }

func lineRange(first, last int) string {
	if first == last {
		return strconv.Itoa(first)
	}
	return fmt.Sprintf("%d-%d", first, last)
}

// Parse returns the place at which a finding starts, if that is in one of the
// files. Whether the file has such lines is for [File.Has] to say.
func Parse(finding string, files []string) (Place, bool) {
	for place := range readings(finding) {
		if slices.Contains(files, place.Path) {
			return place, true
		}
	}
	return Place{}, false
}

// MayHavePlace reports whether a finding has the shape of one on lines, which can be told without a diff.
func MayHavePlace(finding string) bool {
	for range readings(finding) {
		return true
	}
	return false
}

// Misplaced returns the path with which a finding starts, if that is meant as a
// file's but is none of the files. Prose may have the same shape, as
// "TODO:1: " and "12:30:45: " do, and is not misplaced.
func Misplaced(finding string, files []string) (string, bool) {
	if _, placed := Parse(finding, files); placed {
		return "", false
	}
	for place := range readings(finding) {
		if looksLikePath(place.Path) || slices.ContainsFunc(files, func(file string) bool { return misspells(place.Path, file) }) {
			return place.Path, true
		}
	}
	return "", false
}

// longestStart has room for the longest path and two numbers.
const longestStart = 4096 + 64

// readings yields each way to read the start of a finding as a place, shortest
// first. There can be several, since a path may hold colons, digits and spaces.
func readings(finding string) iter.Seq[Place] {
	return func(yield func(Place) bool) {
		start, _, _ := strings.Cut(finding[:min(len(finding), longestStart)], "\n")
		for end := range len(start) {
			if start[end] != ':' || end+1 < len(finding) && !strings.ContainsAny(finding[end+1:end+2], " \t\r\n") {
				continue
			}
			colon := strings.LastIndexByte(start[:end], ':')
			if colon <= 0 {
				continue
			}
			if first, last, ok := parseRange(start[colon+1 : end]); ok && !yield(Place{start[:colon], first, last}) {
				return
			}
		}
	}
}

func parseRange(text string) (first, last int, ok bool) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, firstOK := parseNumber(from)
	last, lastOK := parseNumber(to)
	return first, last, firstOK && lastOK
}

// parseNumber reads digits. Too many give a number past the end of any file.
func parseNumber(digits string) (int, bool) {
	n, _ := strconv.ParseUint(digits, 10, 31)
	return int(n), digits != "" && strings.Trim(digits, "0123456789") == ""
}

// hostEndings are those that make "name.ending:443" a host and its port.
var hostEndings = []string{"com", "org", "net", "io", "dev", "edu", "gov", "local", "localhost", "internal", "example", "test"}

// looksLikePath reports whether name is one word that has a folder or an extension, and is no address.
func looksLikePath(name string) bool {
	if strings.ContainsFunc(name, unicode.IsSpace) || strings.Contains(name, ":") || !strings.ContainsFunc(name, unicode.IsLetter) {
		return false
	}
	extension := strings.TrimPrefix(path.Ext(name), ".")
	return strings.ContainsAny(name, `/\`) ||
		extension != "" && unicode.IsLetter(rune(extension[0])) && !slices.Contains(hostEndings, extension)
}

// misspells reports whether name is file but for its letter case, its folders, or quotes around it.
func misspells(name, file string) bool {
	name = paths.Fold(strings.Trim(name, " `\"'"))
	folder, base := path.Split(name)
	isProse := strings.Contains(folder, "://") || strings.ContainsFunc(folder, unicode.IsSpace)
	return name == paths.Fold(file) || !isProse && base == path.Base(paths.Fold(file))
}

// SortNearest moves to the front the files of which name may be a misspelling.
func SortNearest(files []string, name string) {
	distance := func(file string) int {
		if misspells(name, file) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(files, func(a, b string) int { return distance(a) - distance(b) })
}
