package worktree

import (
	"context"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
)

// maxLinkTarget is the length of the longest path that a link can hold.
const maxLinkTarget = 4096

// A checkout knows where git would give a work tree's files another form than they have in a commit:
// CRLF endings, and plain files for links. It asks git only when a file could be one of those.
type checkout struct {
	readSettings func() (settings, error)
	index        func() (map[string]indexEntry, error)
	ask          func(stdin string, args ...string) ([]string, error) // returns git's records, empty ones too
	// The index lacks a link that has just landed, so these hold what a change says: the
	// links on either side of it, and the old name of each file whose mode it does not give.
	links   map[link]bool
	sources map[string]string
}

type link struct{ name, target string }

func newCheckout(ctx context.Context, root string) *checkout {
	c := &checkout{readSettings: settingsOf(ctx, root), links: map[link]bool{}, sources: map[string]string{}}
	c.ask = func(stdin string, args ...string) ([]string, error) {
		out, err := git.Local(root).WithInput(stdin).Run(ctx, args...)
		if fault.Is(err, git.Missing) || git.ExitCode(err) > 0 { // There is no repository.
			return nil, nil
		}
		return strings.Split(string(out), "\x00"), err
	}
	c.index = sync.OnceValues(func() (map[string]indexEntry, error) {
		entries, err := indexEntries(ctx, root, nil)
		if git.ExitCode(err) > 0 { // There is no repository.
			return nil, nil
		}
		return entries, err
	})
	return c
}

// settings has none where git refuses to work, since files can still be written there.
func (c *checkout) settings() (settings, error) {
	all, err := c.readSettings()
	if git.ExitCode(err) > 0 {
		return nil, nil
	}
	return all, err
}

// expectLinks notes the links that p has on either side.
func (c *checkout) expectLinks(p *patch.Patch) {
	for _, part := range p.Parts() {
		if part.NewMode == 0 {
			c.sources[part.NewName] = part.OldName
		}
		for _, h := range part.Hunks {
			if part.OldMode == patch.Link {
				c.links[link{part.OldName, h.Old}] = true
			}
			if part.NewMode == patch.Link {
				c.links[link{part.NewName, h.New}] = true
			}
		}
	}
}

// hasLinks reports whether links are checked out as links.
func (c *checkout) hasLinks() (bool, error) {
	settings, err := c.settings()
	return settings["core.symlinks"] != "false", err
}

// standsForLink reports whether a plain file is a link to git, which holds its target.
func (c *checkout) standsForLink(name, data string) (bool, error) {
	if data == "" || len(data) > maxLinkTarget || strings.ContainsAny(data, "\n\x00") {
		return false, nil
	}
	if hasLinks, err := c.hasLinks(); hasLinks || err != nil {
		return false, err
	}
	index, err := c.index()
	return index[name].mode == patch.Link || index[c.sources[name]].mode == patch.Link || c.links[link{name, data}], err
}

// wantCRLF returns the files among changes that git would check out with CRLF endings, of
// those that have no endings of their own to follow. Work reads the files as they are now.
func (c *checkout) wantCRLF(changes []patch.Change, work patch.Reader) (map[string]bool, error) {
	var names []string
	for _, change := range changes {
		if file := change.New; file != nil && file.Mode != patch.Link && (change.Old == nil || !strings.Contains(change.Old.Data, "\n")) &&
			strings.Contains(file.Data, "\n") && !strings.ContainsAny(file.Data, "\r\x00") {
			names = append(names, change.Name)
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	var settings settings
	var fields []string
	err := together(
		func() (err error) {
			settings, err = c.settings()
			return err
		},
		func() (err error) {
			fields, err = c.attributes(names, changes, work)
			return err
		},
	)
	crlf := map[string]bool{}
	for record := range slices.Chunk(fields, 6) { // name, "text", its value, name, "eol", its value
		if len(record) == 6 {
			crlf[record[0]] = checksOutCRLF(record[2], record[5], settings["core.autocrlf"], settings["core.eol"])
		}
	}
	return crlf, err
}

// checksOutCRLF is git's rule for a text file, given its attributes and the two settings.
func checksOutCRLF(text, eol, autoCRLF, coreEOL string) bool {
	switch {
	case text == "unset" || eol == "lf":
		return false
	case eol == "crlf" || autoCRLF == "true":
		return true
	case text == "unspecified" || autoCRLF == "input":
		return false
	}
	return coreEOL == "crlf" || coreEOL != "lf" && runtime.GOOS == "windows"
}

// attributes returns what "git check-attr" says of names' line endings, as it will once the changes are made.
func (c *checkout) attributes(names []string, changes []patch.Change, work patch.Reader) ([]string, error) {
	const rules = ".gitattributes"
	args := []string{"check-attr", "-z", "--stdin", "text", "eol"}
	files := map[string]string{}
	for _, change := range changes {
		if path.Base(change.Name) == rules {
			files[change.Name] = dataOf(change.New)
		}
	}
	if len(files) > 0 { // Git is shown a work tree of only the rules.
		for _, dir := range foldersAbove(changes) {
			name := path.Join(dir, rules)
			if _, changed := files[name]; changed {
				continue
			}
			if file, err := work(name); err != nil {
				return nil, err
			} else if file != nil {
				files[name] = file.Data
			}
		}
		scratch, err := os.MkdirTemp("", "ledger-mcp-diff-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(scratch)
		if err := writeFiles(scratch, files); err != nil {
			return nil, err
		}
		args = append([]string{"--work-tree=" + scratch}, args...)
	}
	return c.ask(strings.Join(names, "\x00"), args...)
}

func dataOf(file *patch.File) string {
	if file == nil {
		return ""
	}
	return file.Data
}
