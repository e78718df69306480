package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/paths"
)

// This file refuses a capture that would not be the change that was meant.

// cleanNames returns the names that an argument gives, each in its one spelling.
// It refuses a name inside another repository: git would take a file there for a
// new file of this one, and landing would make a copy instead of the change.
func cleanNames(root, argument string, names []string) ([]string, error) {
	clean := make([]string, len(names))
	for i, name := range names {
		if name = filepath.ToSlash(name); name == "." || name == "./" {
			clean[i] = "."
			continue
		}
		name, err := paths.Clean(name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", argument, err)
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if _, err := os.Lstat(filepath.Join(root, dir, ".git")); err == nil {
				return nil, fault.Invalid("Propose it from that folder: run `ledger-mcp propose` there, or commit it and give git_diff a range.",
					"%s: %q is inside %q, which is a worktree or repository of its own", argument, name, dir)
			}
		}
		clean[i] = name
	}
	return clean, nil
}

// checkNames refuses a name that is neither changed nor there, since the file
// that was meant would be left out. It notes those that are only unchanged.
func (c *capture) checkNames(changed []string) error {
	covered := map[string]bool{".": true}
	for _, name := range changed {
		for ; !covered[name]; name = path.Dir(name) {
			covered[name] = true
		}
	}
	var unchanged []string
	for _, name := range slices.Concat(c.Files, c.NewFiles) {
		if covered[name] {
			continue
		}
		if _, err := os.Lstat(filepath.Join(c.root, name)); errors.Is(err, fs.ErrNotExist) {
			return fault.New(fault.NotFound, "files: there is no file or folder %q, and no change to one", name).
				WithHint("Name each from the project's root, with forward slashes and no wildcards.")
		}
		unchanged = append(unchanged, name)
	}
	if len(unchanged) > 0 {
		c.notes = append(c.notes, "Git sees no change in: "+frame.Summary(labels(unchanged))+".")
	}
	return nil
}

// checkConversions refuses files that git checks out in another form than it
// stores. The stored form would land as a pointer or as ciphertext, and the
// other may be what the filter is there to keep private.
func (c *capture) checkConversions(ctx context.Context, changed []string) error {
	out, err := c.scratch.inProject().WithInput(strings.Join(changed, "\x00")).Run(ctx, "check-attr", "-z", "--stdin", "filter", "working-tree-encoding")
	if err != nil {
		return err
	}
	var converted []string
	smudges := map[string]bool{}
	for record := range slices.Chunk(strings.Split(string(out), "\x00"), 3) {
		if len(record) < 3 || slices.Contains([]string{"unspecified", "unset", "set", "", "utf-8", "utf8"}, strings.ToLower(record[2])) {
			continue
		}
		name, attribute, value := record[0], record[1], record[2]
		if _, known := smudges[value]; !known && attribute == "filter" {
			if smudges[value], err = c.smudges(ctx, value); err != nil {
				return err
			}
		}
		if attribute != "filter" || smudges[value] {
			converted = append(converted, fmt.Sprintf("%s (%s=%s)", patch.Label(name), attribute, value))
		}
	}
	if len(converted) == 0 {
		return nil
	}
	return fault.New(patch.Unsupported, "git_diff: git stores these files in another form than it checks out, so they would land wrong: %s", frame.Summary(converted)).
		WithHint("Name only the other files in files, and pass these on by a commit.")
}

// smudges reports whether a filter changes files as they are checked out.
func (c *capture) smudges(ctx context.Context, filter string) (bool, error) {
	for _, key := range []string{"process", "smudge"} {
		command, err := c.scratch.inProject().Line(ctx, "config", "--get", "filter."+filter+"."+key)
		if err != nil && git.ExitCode(err) != 1 {
			return false, err
		}
		if command != "" && command != "cat" {
			return true, nil
		}
	}
	return false, nil
}
