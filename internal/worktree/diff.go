package worktree

import (
	"bytes"
	"context"
	"path"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gitobject"
	"ledger-mcp/kernel/paste"
	"ledger-mcp/kernel/patch"
)

// maxRead bounds the bytes of files that are read from git at once.
const maxRead = 4 * patch.MaxContent

// diff compares a commit, or nothing if base is "", with a commit or tree.
func (c *capture) diff(ctx context.Context, base, to string) (diff string, err error) {
	if base == "" {
		if base, err = c.scratch.inProject().Line(ctx, "mktree"); err != nil {
			return "", err
		}
	}
	scope := []string{base, to, "--"}
	if c.narrowed() {
		scope = slices.Concat(scope, c.Files, c.NewFiles)
	}
	if c.partial() { // Have it download the blobs, which the throwaway repository cannot.
		if _, err := c.scratch.inProject().Line(ctx, append([]string{"diff-tree", "-r", "--shortstat"}, scope...)...); err != nil {
			return "", err
		}
	}
	var sections []string
	err = together(
		func() error { return c.checkChanges(ctx, base, to) },
		func() (err error) {
			sections, err = c.sections(ctx, scope)
			return err
		},
	)
	if err != nil {
		return "", err
	}
	if diff = strings.Join(sections, ""); len(diff) > paste.MaxBytes {
		return "", diffTooLarge()
	}
	return diff, nil
}

func diffTooLarge() error {
	return fault.New(fault.TooLarge, "git_diff: the diff is larger than %d MiB", paste.MaxBytes>>20).WithHint("Narrow it with files, or split the change.")
}

func (c *capture) narrowed() bool { return len(c.Files) > 0 && !slices.Contains(c.Files, ".") }

// checkChanges vets the files that the diff holds, and notes those that it lacks.
func (c *capture) checkChanges(ctx context.Context, base, to string) error {
	fields, err := c.scratch.inProject().Records(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", base, to)
	if err != nil {
		return err
	}
	selected := map[string]bool{".": !c.narrowed()}
	for _, name := range slices.Concat(c.Files, c.NewFiles) {
		selected[name] = true
	}
	var kept, seen []string
	for _, change := range parseRaw(fields) {
		within := change.name
		for !selected[within] && within != "." {
			within = path.Dir(within)
		}
		seen = append(seen, change.name)
		switch {
		case change.oldMode == submodule || change.newMode == submodule:
			c.dropped = append(c.dropped, LeftOut{change.name, inSubmodule})
		case !selected[within]:
			c.dropped = append(c.dropped, LeftOut{change.name, notInFiles})
		default:
			kept = append(kept, change.name)
		}
	}
	if err := c.checkNames(seen); err != nil {
		return err
	}
	return c.checkConversions(ctx, kept)
}

// sections returns the diff of each file, made in the throwaway repository and
// ready to be sealed.
func (c *capture) sections(ctx context.Context, scope []string) ([]string, error) {
	cmd := c.scratch.git()
	cmd.Limit = paste.MaxBytes // past which no reader would take the entry
	// The histogram algorithm is the one that git merges with, and it keeps similar blocks apart.
	out, err := cmd.Run(ctx, append([]string{"diff-tree", "-r", "-p", "--histogram", "--binary", "--full-index", "-M", "--ignore-submodules=all"}, scope...)...)
	if fault.Is(err, fault.TooLarge) {
		return nil, diffTooLarge()
	} else if err != nil {
		return nil, err
	}
	var sections []string
	for rest := out; len(rest) > 0; {
		end := bytes.Index(rest, []byte("\ndiff --git ")) + 1
		if end == 0 {
			end = len(rest)
		}
		sections, rest = append(sections, string(rest[:end])), rest[end:]
	}
	if err := c.widen(ctx, sections); err != nil {
		return nil, err
	}
	return sections, c.encode(ctx, sections)
}

// widen gives each hunk the context that places it in a clone that lacks the base.
func (c *capture) widen(ctx context.Context, sections []string) error {
	var edits []int
	var ids []string
	for i, section := range sections {
		if _, oldID, newID := textHeader(section); oldID != "" && newID != "" {
			edits, ids = append(edits, i), append(ids, oldID)
		}
	}
	before, err := c.blobs(ctx, ids)
	if err != nil {
		return err
	}
	var widening errgroup.Group
	widening.SetLimit(runtime.GOMAXPROCS(0))
	for n, i := range edits {
		widening.Go(func() (err error) {
			sections[i], err = patch.Widen(sections[i], before[ids[n]])
			return err
		})
	}
	return widening.Wait()
}

// encode rewrites as binary patches the text diffs that JSON cannot carry.
func (c *capture) encode(ctx context.Context, sections []string) error {
	var unfit []int
	var ids []string
	for i, section := range sections {
		if !utf8.ValidString(section) || strings.Contains(section, "\x00") {
			_, oldID, newID := textHeader(section)
			unfit, ids = append(unfit, i), append(ids, oldID, newID)
		}
	}
	if unfit == nil {
		return nil
	}
	if _, err := c.readScratch(); err != nil { // It has the files that are not staged.
		return err
	}
	content, err := c.blobs(ctx, slices.DeleteFunc(ids, func(id string) bool { return id == "" }))
	if err != nil {
		return err
	}
	for _, i := range unfit {
		header, oldID, newID := textHeader(sections[i])
		sections[i] = header + "\n" + patch.Binary([]byte(content[oldID]), []byte(content[newID]))
	}
	return nil
}

// textHeader returns what comes before the "---" line of one file's diff, and
// its blob ids. An id is "" where there is no file, or the diff has no hunks.
func textHeader(section string) (header, oldID, newID string) {
	header, _, hasHunks := strings.Cut(section, "\n--- ")
	if !hasHunks {
		return header, "", ""
	}
	_, index, _ := strings.Cut(header, "\nindex ")
	ids, _, _ := strings.Cut(index, " ")
	oldID, newID, _ = strings.Cut(ids, "..")
	if strings.Trim(oldID, "0") == "" {
		oldID = ""
	}
	if strings.Trim(newID, "0") == "" {
		newID = ""
	}
	return header, oldID, newID
}

// blobs returns the content of each id.
func (r *repo) blobs(ctx context.Context, ids []string) (map[string]string, error) {
	blobs, err := r.reader.Read(ctx, maxRead, ids...)
	byID := make(map[string]string, len(ids))
	for i, blob := range blobs {
		if blob.Kind != gitobject.Blob {
			return nil, &git.LostError{File: git.File{Path: ids[i], Object: ids[i]}}
		}
		byID[ids[i]] = blob.Data
	}
	return byID, err
}
