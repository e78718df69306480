package worktree

import (
	"context"
	"strings"

	"ledger-mcp/internal/git"
)

// indexEntry is a name in the user's index.
type indexEntry struct {
	// storedFile is zero for a submodule. Of a file with an unresolved conflict it is the last version.
	storedFile
	skipped    bool   // git does not look at its file, which a sparse checkout lacks
	versions   string // the mode, object and stage of each
	checkedOut string // the date that the index has for the file in the work tree
}

// indexEntries returns the index's entries for at least the names, or all for none.
func indexEntries(ctx context.Context, root string, names []string) (map[string]indexEntry, error) {
	out, err := git.Local(root).Run(ctx, append([]string{"ls-files", "-z", "-t", "--stage", "--debug"}, pathspecs(names)...)...)
	entries := map[string]indexEntry{}
	// A record is "TAG MODE ID STAGE<tab>NAME<zero>". Indented lines follow it, the date first.
	for rest := string(out); rest != ""; {
		var record string
		record, rest, _ = strings.Cut(rest, "\x00")
		about, name, _ := strings.Cut(record, "\t")
		date, _, _ := strings.Cut(rest, "\n")
		for strings.HasPrefix(rest, " ") {
			_, rest, _ = strings.Cut(rest, "\n")
		}
		fields := strings.Fields(about)
		if len(fields) != 4 {
			continue
		}
		entry := entries[name]
		if mode := parseMode(fields[1]); mode != submodule {
			entry.storedFile, entry.skipped = storedFile{mode, fields[2]}, fields[0] == "S"
		}
		entry.checkedOut = date
		entry.versions += strings.Join(fields[1:], " ") + ";"
		entries[name] = entry
	}
	return entries, err
}

// refuseUnmerged refuses an index with conflicts, as git would.
func refuseUnmerged(ctx context.Context, root string) error {
	unmerged, err := git.Local(root).Records(ctx, "ls-files", "-z", "--unmerged")
	if len(unmerged) > 0 {
		return Busy(root, "conflicts are unresolved")
	}
	return err
}
