// Package skills keeps catalogues of pinned skills in the person's home, and
// installs their items into the folders of the clients that are present.
//
// Each copy that it installs has a receipt with the hash of every file. A file
// is replaced or removed only while it has a hash that we gave it, and a name
// that the person already uses is never taken.
package skills

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paste"
	"ledger-mcp/kernel/skill"
)

// Codes of this package's refusals, beside those of package skill.
const (
	// NoCatalogue means that nothing has been indexed yet.
	NoCatalogue = "no-catalogue"
	// Exists means that the person has a skill or agent of that name, which wins.
	Exists = "skill-exists"
	// Changed means that an installed file is no longer what we wrote.
	Changed = "skill-changed"
)

// A Library is the catalogues and receipts in one home, as seen from one project.
type Library struct {
	Home    string
	Project string // "" outside any project
}

func (l Library) dir() string        { return filepath.Join(l.Home, "skills") }
func (l Library) catalogues() string { return filepath.Join(l.dir(), "catalogues") }

// Index writes the catalogue of origin from one commit of a repository, by default its
// latest. It also returns what it skipped, even when that was everything.
func (l Library) Index(ctx context.Context, address, commit, origin string) (*skill.Catalogue, []skill.Skip, error) {
	address, err := remote(address)
	if err == nil && commit == "" {
		commit, err = headOf(ctx, address)
	}
	if err != nil {
		return nil, nil, err
	}
	commit, origin = strings.ToLower(commit), cmp.Or(origin, originOf(address))
	if !kernel.IsCommit(commit) {
		return nil, nil, fault.New(fault.InvalidArgument, "--commit %q is not a full commit id", commit).
			WithHint("A branch, tag or short id can come to mean something else. Leave it out to pin the latest commit.")
	}
	if !skill.IsName(origin) {
		return nil, nil, fault.New(fault.InvalidArgument, "--origin %q is not a name", origin).
			WithHint("Use 1 to 64 lower-case letters, digits, hyphens and underscores.")
	}
	files, err := fetch(ctx, address, commit)
	if err != nil {
		return nil, nil, err
	}
	items, skipped := skill.Index(origin, files)
	if len(items) == 0 {
		return nil, skipped, fault.New(fault.NotFound, "commit %s has no usable SKILL.md or agent", commit).
			WithHint("Check the repository and the commit. No catalogue was written.")
	}
	c := &skill.Catalogue{Format: skill.Format, Origin: origin, URL: address, Commit: commit, Items: items}
	data, err := c.Encode()
	if err != nil {
		return nil, nil, err
	}
	return c, skipped, tree.Save(l.catalogues(), origin+".json", data)
}

// load returns the text of a file in dir, or nil if there is none.
func load(dir, name string) ([]byte, error) {
	t, err := tree.Open(dir)
	var data []byte
	if err == nil {
		defer t.Close()
		data, err = t.Read(name, paste.MaxBytes)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// loadCatalogues returns every catalogue, by origin.
func (l Library) loadCatalogues() ([]*skill.Catalogue, error) {
	entries, err := os.ReadDir(l.catalogues())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []*skill.Catalogue
	for _, entry := range entries {
		origin, ok := strings.CutSuffix(entry.Name(), ".json")
		if !ok || !skill.IsName(origin) {
			continue
		}
		data, err := load(l.catalogues(), entry.Name())
		if err == nil {
			data, err = paste.Text(data)
		}
		if err != nil {
			return nil, err
		}
		c, err := skill.Decode(origin, data)
		if err != nil {
			return nil, err
		}
		all = append(all, c)
	}
	if all == nil {
		return nil, fault.New(NoCatalogue, "there is no skill catalogue in %s", l.Home).
			WithHint("A person makes one from any repository of skills, for example with `ledger-mcp skill index https://github.com/anthropics/skills`.")
	}
	return all, nil
}

// A Listing is an item, and whether it is there for the person or the project.
type Listing struct {
	skill.Item
	Installed bool `json:"installed"`
	// Ref names the item to Install: NAME, or ORIGIN/NAME if several origins have that name.
	Ref string `json:"ref"`
}

// List returns the items of every catalogue that choose returns, in its order.
func (l Library) List(choose func([]skill.Item) []skill.Item) ([]Listing, error) {
	catalogues, err := l.loadCatalogues()
	if err != nil {
		return nil, err
	}
	receipts, err := l.receipts()
	if err != nil {
		return nil, err
	}
	var items []skill.Item
	origins := map[string]int{}
	for _, c := range catalogues {
		items = append(items, c.Items...)
		for _, it := range c.Items {
			origins[it.Name]++
		}
	}
	items = choose(items)
	listings := make([]Listing, len(items))
	for i, it := range items {
		listings[i] = Listing{Item: it, Ref: it.Name, Installed: slices.ContainsFunc(receipts, func(r Receipt) bool {
			return r.Name == it.Name && r.Origin == it.Origin && l.sees(r) && r.present()
		})}
		if origins[it.Name] > 1 {
			listings[i].Ref = it.Origin + "/" + it.Name
		}
	}
	return listings, nil
}

// find returns the item that ref names, and its catalogue.
func find(catalogues []*skill.Catalogue, ref string) (item skill.Item, from *skill.Catalogue, err error) {
	for _, c := range catalogues {
		for _, it := range c.Items {
			if ref != it.Name && ref != c.Origin+"/"+it.Name {
				continue
			}
			if from != nil {
				return item, nil, fault.New(fault.InvalidArgument, "more than one catalogue has %s", ref).
					WithHint("Name %s/%s or %s/%[2]s.", from.Origin, it.Name, c.Origin)
			}
			item, from = it, c
		}
	}
	if from == nil {
		return item, nil, fault.New(fault.NotFound, "no catalogue has %q", ref).WithHint("Look for it with `ledger-mcp skill search`.")
	}
	return item, from, nil
}
