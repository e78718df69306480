package reading

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/findings"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/secret"
	"ledger-mcp/tools/ledger/labels"
)

// CheckFindings refuses findings that start at a file or line which the proposal does not have, and names the right ones.
func CheckFindings(ctx context.Context, c *verb.Call, proposal *kernel.Entry, texts []string) error {
	const mostNamed = 3
	r := newReading(c, proposal)
	defer r.close()
	var wrong []string
	for i, text := range texts {
		if !findings.MayHavePlace(text) || len(r.files()) == 0 { // A diff without file headers gives no lines to check by.
			continue
		}
		why, err := r.whyMisplaced(ctx, text)
		if err != nil {
			return err
		} else if why != "" {
			wrong = append(wrong, fmt.Sprintf("findings[%d]: %s", i, why))
		}
	}
	if len(wrong) == 0 {
		return nil
	}
	return fault.Invalid(`Count lines in the file as proposed. To speak of any other place, start with a word: "See path:12: …".`,
		"%s", strings.Join(frame.First(wrong, mostNamed), "; "))
}

// whyMisplaced says what is wrong with the place at which a finding starts, or returns "".
func (r *reading) whyMisplaced(ctx context.Context, text string) (string, error) {
	if name, misplaced := findings.Misplaced(text, r.files()); misplaced {
		nearest := slices.Clone(r.files())
		findings.SortNearest(nearest, name)
		return fmt.Sprintf("the proposal has no file %.200q; its files are: %s", secret.Mask(name), r.listFiles(nearest)), nil
	}
	place, placed := findings.Parse(text, r.files())
	if !placed {
		return "", nil
	}
	file, err := r.fileAt(ctx, r.revision, place)
	if err != nil || file.Has(place) {
		return "", err
	}
	at, ranges := labels.Name(r.c, frame.Line(place.String())), frame.Summary(file.Ranges())
	switch part, _, _ := r.parts().Part(place.Path); {
	case part.NewName == "":
		return at + " is in a file that the proposal deletes", nil
	case len(file.Ranges()) == 0:
		return at + " is in a file that has no lines to show", nil
	case file.IsWhole():
		return fmt.Sprintf("%s is not in the proposed file, which has lines %s", at, ranges), nil
	}
	return fmt.Sprintf("%s is not among the lines that the diff shows, %s, and its base is not at hand", at, ranges), nil
}
