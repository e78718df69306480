package worktree

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/paths"
)

// maxLinkHops ends a loop of links.
const maxLinkHops = 40

// addLinksAt is [guards.addLinks] and [guards.addHooks] for the links of a commit, which the work tree
// may lack. It reads the whole of the commit's tree only if it finds a guarded link.
func (g *guards) addLinksAt(ctx context.Context, r *repo, commit string, changes []patch.Change) error {
	var above, folders []string
	for _, dir := range foldersAbove(changes) {
		above = append(above, dir+"/")
	}
	listing := append([]string{commit}, pathspecs(above)...)
	if len(listing) == 1 { // There are too many folders to name.
		listing = []string{"-r", commit}
	}
	found, subfolders, err := r.listLinks(ctx, listing...)
	if err != nil {
		return err
	}
	for _, dir := range append(subfolders, foldersAbove(changes)...) {
		if mayHoldGuarded(dir) {
			folders = append(folders, dir)
		}
	}
	if g.hooks != "" {
		folders = append(folders, g.hooks)
	}
	if len(folders) > 0 {
		inside, _, err := r.listLinks(ctx, append([]string{"-r", commit}, pathspecs(folders)...)...)
		if err != nil {
			return err
		}
		maps.Copy(found, inside)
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

// listLinks runs ls-tree with args. It returns the blob of each link that is listed, and the folders.
func (r *repo) listLinks(ctx context.Context, args ...string) (links map[string]string, folders []string, err error) {
	listed, err := r.inScratch().List(ctx, args...)
	links = map[string]string{}
	for _, file := range listed {
		if patch.Mode(file.Mode) == patch.Link {
			links[file.Path] = file.Object
		} else if file.Folder {
			folders = append(folders, file.Path)
		}
	}
	return links, folders, err
}

// linkTargets returns what each link of a commit says, by its folded name.
func (r *repo) linkTargets(ctx context.Context, commit string) (map[string]string, error) {
	links, _, err := r.listLinks(ctx, "-r", commit)
	if err != nil {
		return nil, err
	}
	var names, ids []string
	for _, name := range slices.Sorted(maps.Keys(links)) {
		names, ids = append(names, name), append(ids, links[name])
	}
	blobs, err := r.inScratch().Blobs(ctx, ids)
	targets := map[string]string{}
	for i, blob := range blobs {
		if blob != nil { // A partial clone may lack it.
			targets[paths.Fold(names[i])] = string(blob)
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
