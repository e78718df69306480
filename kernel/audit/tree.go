package audit

import (
	"slices"
	"strings"

	"ledger-mcp/kernel/paths"
)

// findMalformed returns the commits of the range that bring a tree that git would not write.
// Their changes do not say what a checkout gets: a new folder, say, can stand beside a file of its name, and replace it.
func (a *auditor) findMalformed() (map[*Commit]bool, error) {
	const batchSize = 500 // Trees are small, and each batch costs a git process.
	malformed := map[*Commit]bool{}
	for batch := range slices.Chunk(a.Commits, batchSize) {
		var ids []string
		for _, c := range batch {
			ids = append(append(ids, c.Tree), c.Folders...)
		}
		trees, err := a.Repo.Trees(ids)
		if err != nil {
			return nil, err
		}
		for _, c := range batch {
			end := 1 + len(c.Folders)
			malformed[c], trees = !c.isWellFormed(trees[0], trees[1:end]), trees[end:]
		}
	}
	return malformed, nil
}

// isWellFormed checks the objects of c's tree and of its Folders, and the names that it changes.
func (c *Commit) isWellFormed(root []byte, folders [][]byte) bool {
	idBytes := len(c.ID) / 2
	isBadFolder := func(tree []byte) bool { return len(tree) == 0 || !listsEachOnce(string(tree), idBytes) }
	addsToGit := func(ch Change) bool { return !ch.deletes() && paths.InGit(ch.Name) }
	return listsEachOnce(string(root), idBytes) && !slices.ContainsFunc(folders, isBadFolder) && !slices.ContainsFunc(c.Changes, addsToGit) && !c.repeatsAFile()
}

// listsEachOnce reports whether a tree's object has plain names, each once and in git's order.
// An entry is a mode, a space, a name, a zero and an id. A folder sorts as if a slash followed its name.
func listsEachOnce(tree string, idBytes int) bool {
	var keys []string
	for tree != "" {
		entry, rest, _ := strings.Cut(tree, "\x00")
		mode, name, _ := strings.Cut(entry, " ")
		if len(rest) < idBytes || name == "" || name == "." || name == ".." || strings.Contains(name, "/") {
			return false
		}
		if mode = strings.TrimLeft(mode, "0"); len(mode) == len("40000") && mode[0] == '4' {
			if _, isFileToo := slices.BinarySearch(keys, name); isFileToo {
				return false
			}
			name += "/"
		}
		if len(keys) > 0 && name <= keys[len(keys)-1] {
			return false
		}
		keys, tree = append(keys, name), rest[idBytes:]
	}
	return true
}

// repeatsAFile reports whether c changes one name twice, as it can if its parent's tree is malformed.
func (c *Commit) repeatsAFile() bool {
	names := c.files()
	slices.Sort(names)
	return len(slices.Compact(names)) < len(c.Changes)
}
