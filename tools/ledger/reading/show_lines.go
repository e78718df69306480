package reading

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ledger-mcp/kernel/findings"
	"ledger-mcp/kernel/frame"
)

// ShownLines are the lines that a finding is on.
type ShownLines struct {
	// Finding is its position among its review's findings, from 0.
	Finding int    `json:"finding"`
	At      string `json:"at"`
	// Status and Now say, for a finding on a forerunner, what this revision did to the lines and where it has them.
	Status findings.Status `json:"status,omitzero"`
	Now    string          `json:"now,omitzero"`
	// Code has the lines with their numbers. Where they changed, "-" marks the old and "+" the new.
	Code string `json:"code,omitzero"`

	nowIn string // the file of Now
}

// linesAt returns the lines at a place in v, followed into the proposal that is read if v is another.
func (r *reading) linesAt(ctx context.Context, v *revision, place findings.Place) (ShownLines, error) {
	lines := ShownLines{At: place.String()}
	file, err := r.fileAt(ctx, v, place)
	if v == r.revision || err != nil {
		lines.Code = quote("", file, place)
		return lines, err
	}
	name, comparison, err := r.compare(ctx, v, place)
	if err != nil {
		return lines, err
	}
	now, status := comparison.Follow(place)
	now.Path, lines.Status = name, status
	switch status {
	case findings.Unchanged:
		lines.Now, lines.nowIn, lines.Code = now.String(), name, quote("", comparison.New, now)
	case findings.Changed:
		lines.Now, lines.nowIn, lines.Code = now.String(), name, quote("-", file, place)+quote("+", comparison.New, now)
	case findings.Removed:
		lines.Code = quote("-", file, place)
	case findings.Unknown:
		lines.Code = quote("", file, place)
	}
	return lines, nil
}

// compare pairs the file of a place in an earlier revision with what it has become, and returns that file's name.
func (r *reading) compare(ctx context.Context, earlier *revision, place findings.Place) (string, findings.Comparison, error) {
	before, _, alone := earlier.parts().Part(place.Path)
	after, touched := r.parts().Counterpart(before)
	_, _, stillAlone := r.parts().Part(after.Name())
	if !touched && slices.Contains(r.files(), place.Path) { // One revision makes the file, and the other's base has it.
		after, _, _ = r.parts().Part(place.Path)
	}
	if alone && (stillAlone || !touched) && after.NewName != "" && (earlier.startsLike(r.revision) || touched && findings.SameStart(before, after)) {
		if c, ok := findings.CompareParts(before, after); ok && c.Old.Shows(place) {
			return after.NewName, c, nil
		}
	}
	old, err := r.knownFile(ctx, earlier, place.Path)
	if err != nil {
		return "", findings.Comparison{}, err
	}
	name, current := after.NewName, findings.File{}
	if name == "" && !touched && !earlier.startsLike(r.revision) { // The new base may have the file that the earlier revision made.
		name = place.Path
	}
	if name != "" {
		if current, err = r.knownFile(ctx, r.revision, name); err != nil {
			return "", findings.Comparison{}, err
		}
	}
	if len(current.Ranges()) == 0 {
		if renamed, c, err := r.findRenamed(ctx, earlier, old); renamed != "" || err != nil {
			return renamed, c, err
		}
	}
	return name, findings.Compare(old, current), nil
}

// knownFile returns all that can be known of a file as v has it.
func (r *reading) knownFile(ctx context.Context, v *revision, name string) (findings.File, error) {
	whole, known, err := r.wholeFile(ctx, v, name)
	switch {
	case known || err != nil:
		return whole, err
	case slices.Contains(v.files(), name):
		return v.shown(name), nil
	}
	return findings.Unseen(), nil
}

// findRenamed looks for an earlier revision's file among the first few that only this one has.
func (r *reading) findRenamed(ctx context.Context, earlier *revision, old findings.File) (string, findings.Comparison, error) {
	const mostTried = 20
	added := slices.DeleteFunc(slices.Clone(r.files()), func(name string) bool {
		_, had := slices.BinarySearch(earlier.files(), name)
		return had
	})
	for _, name := range added[:min(len(added), mostTried)] {
		file, err := r.knownFile(ctx, r.revision, name)
		if c := findings.Compare(old, file); c.IsAlike() || err != nil {
			return name, c, err
		}
	}
	return "", findings.Comparison{}, nil
}

// quote returns the first few lines at a place, each behind a mark and its number.
func quote(mark string, file findings.File, place findings.Place) string {
	const mostLines, longestLine = 8, 200
	var out strings.Builder
	lines := file.Lines(place)
	for i, text := range lines[:min(len(lines), mostLines)] {
		fmt.Fprintf(&out, "%s%d: %s\n", mark, place.First+i, frame.Clip(strings.ToValidUTF8(text, "\uFFFD"), longestLine))
	}
	if len(lines) > mostLines {
		fmt.Fprintf(&out, "%s… to line %d\n", mark, place.Last)
	}
	return out.String()
}
