package worktree

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/paths"
)

// maxLinkHops ends a loop of links.
const maxLinkHops = 40

// addLinksAt is [guards.addLinks] and [guards.addHooks] for the links of a commit, which the work tree
// may lack. It reads the whole of the commit's tree only if it finds a guarded link.
func (g *guards) addLinksAt(ctx context.Context, r *repo, commit string, changes []patch.Change) error {
	isAbove, leadsToHooks := git.Above(Plan{Changes: changes}.Names()), git.Above([]string{g.hooks})
	found, err := r.links(ctx, commit, func(dir string) bool { return isAbove(dir) || leadsToHooks(dir) || g.mayHoldLinks(dir) })
	if err != nil {
		return err
	}
	maps.DeleteFunc(found, func(name, _ string) bool { return g.throughLink(name) == "" })
	if len(found) == 0 {
		return nil
	}
	targets, err := r.linkTargets(ctx, commit)
	for _, name := range slices.Sorted(maps.Keys(found)) {
		for _, place := range follow(targets, name) {
			if folded := paths.Fold(place); g.what[folded] == "" {
				g.what[folded] = g.throughLink(name)
			}
		}
	}
	return err
}

// mayHoldLinks reports whether dir is or lies in a folder that may hold guarded files.
func (g *guards) mayHoldLinks(dir string) bool {
	return dir != "." && (dir == g.hooks || mayHoldGuarded(dir) || g.mayHoldLinks(path.Dir(dir)))
}

// links returns the blob of each link in the wanted folders of a commit.
func (r *repo) links(ctx context.Context, commit string, wanted func(dir string) bool) (map[string]string, error) {
	folders, err := r.reader.Folders(ctx, commit, wanted)
	links := map[string]string{}
	for dir, entries := range folders {
		for _, e := range entries {
			if e.Mode == patch.Link {
				links[path.Join(dir, e.Name)] = e.ID
			}
		}
	}
	return links, err
}

// linkTargets returns what each link of a commit says, by its folded name.
func (r *repo) linkTargets(ctx context.Context, commit string) (map[string]string, error) {
	links, err := r.links(ctx, commit, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	var names, ids []string
	for _, name := range slices.Sorted(maps.Keys(links)) {
		names, ids = append(names, name), append(ids, links[name])
	}
	blobs, err := r.reader.Read(ctx, maxRead, ids...)
	targets := map[string]string{}
	for i, blob := range blobs {
		if blob.ID != "" { // A partial clone may lack it.
			targets[paths.Fold(names[i])] = blob.Data
		}
	}
	return targets, err
}

// follow returns each link on the way from name, and the place where that ends.
func follow(targets map[string]string, name string) (places []string) {
	at, rest := ".", strings.Split(name, "/")
	for len(rest) > 0 && len(places) < maxLinkHops {
		at, rest = path.Join(at, rest[0]), rest[1:]
		target, isLink := targets[paths.Fold(at)]
		if !isLink {
			continue
		}
		places = append(places, at)
		if path.IsAbs(target) {
			return places
		}
		at, rest = path.Dir(at), append(strings.Split(target, "/"), rest...)
	}
	return append(places, at)
}
