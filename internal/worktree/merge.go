package worktree

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/patch"
)

// markerSize is the length of conflict markers, too long to be a file's own lines.
const markerSize = 61

// noConversions are the attributes that keep a file's bytes as git stores them.
const noConversions = "-text !eol !crlf !filter !ident !working-tree-encoding"

// The message of a throwaway commit, and its author with the date.
const subject, nobody = "proposal", "ledger-mcp <> 0 +0000"

// snapshot describes a tree for a merge: a commit's, with some entries replaced.
type snapshot struct {
	commit string                 // "" to start from nothing
	stored map[string]storedFile  // files that git already has
	files  map[string]*patch.File // these win over stored; nil removes a file
}

// storedFile is a tree entry. With the mode absent it removes a file.
type storedFile struct {
	mode patch.Mode
	id   string
}

// merge has git cherry-pick the proposal onto ours, in the throwaway repository.
// It returns the patch from ours to the result, which is nil if the two are the
// same, or else the conflicts.
//
// If ours starts from no commit, the other two trees also hold only the files
// that the proposal names. The cost then does not grow with the repository, but
// git sees no renames.
//
// Only a real merge agrees with cherry-pick: "git merge-file" pairs lines by
// another algorithm, and "git merge-tree --write-tree" needs git 2.38.
func (r *repo) merge(ctx context.Context, v *versions, ours snapshot) (*patch.Patch, []Conflict, error) {
	base, theirs := snapshot{commit: v.commit}, snapshot{commit: "refs/heads/base", files: map[string]*patch.File{}}
	if ours.commit == "" {
		base = snapshot{files: v.base}
	}
	for _, c := range v.proposed {
		theirs.files[c.Name] = c.New
	}
	s, err := r.openScratch()
	if err != nil {
		return nil, nil, err
	}
	err = s.write(map[string]string{
		// This outranks the trees' own attributes, where merge=union would hide a conflict.
		"info/attributes":      "* !merge !diff " + noConversions + " conflict-marker-size=" + strconv.Itoa(markerSize) + "\n",
		"info/sparse-checkout": "!*\n", // The merge needs a work tree, but no files in it.
		"work/":                "",
	})
	if err != nil {
		return nil, nil, err
	}
	var stream bytes.Buffer
	base.write(&stream, "base")
	ours.write(&stream, "ours")
	theirs.write(&stream, "theirs")
	importer := s.git().WithConfig("core.compression=0", "fastimport.unpackLimit=0")
	importer.Stdin = &stream
	if _, err := importer.Run(ctx, "fast-import", "--quiet", "--force"); err != nil {
		return nil, nil, err
	}
	if _, err := s.merging().Run(ctx, "read-tree", "--reset", "-u", "ours"); err != nil {
		return nil, nil, err
	}
	pick := []string{"cherry-pick", "--no-commit", "--strategy=ort"}
	if r.keepOurs {
		pick = append(pick, "--strategy-option=ours")
	}
	_, failure := s.merging().Run(ctx, append(pick, "theirs")...)
	if failure != nil && git.ExitCode(failure) != 1 {
		return nil, nil, failure
	}
	// The strategy leaves its result in AUTO_MERGE, with markers if there are
	// conflicts. Those can make a renamed file much less like its source.
	renames := "-M"
	if failure != nil {
		renames = "-M10%"
	}
	diff, err := s.merging().Run(ctx, "diff-tree", "-r", "-p", "-U0", renames, "--binary", "--full-index", "ours", "AUTO_MERGE")
	if err != nil || len(diff) == 0 && failure == nil {
		return nil, nil, err
	}
	result, err := patch.Parse(string(diff))
	if err != nil || failure == nil {
		return result, nil, err
	}
	unmerged, err := s.merging().Records(ctx, "ls-files", "-z", "--unmerged")
	if err != nil {
		return nil, nil, err
	}
	return nil, conflictsOf(unmerged, result.ConflictLines(markerSize), v), nil
}

// merging runs git in s, with its empty work tree.
func (s *scratch) merging() git.Command {
	work := filepath.Join(s.dir, "work")
	cmd := s.git().WithEnv("GIT_WORK_TREE="+work, "GIT_INDEX_FILE="+filepath.Join(s.dir, "merge-index"))
	cmd.Dir, cmd.Limit = work, maxRead
	return cmd.WithConfig("core.sparseCheckout=true", "core.symlinks=false", "core.compression=0")
}

// write adds s to a stream for "git fast-import", as a commit on a branch.
func (s snapshot) write(stream *bytes.Buffer, branch string) {
	fmt.Fprintf(stream, "commit refs/heads/%s\ncommitter %s\ndata %d\n%s\n", branch, nobody, len(subject), subject)
	if s.commit != "" {
		fmt.Fprintf(stream, "from %s\n", s.commit)
	}
	// Removals go first: a folder may take a file's place, or a file a folder's.
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var additions bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(s.stored)) {
		f := s.stored[name]
		if _, replaced := s.files[name]; replaced {
			continue
		}
		if f.mode == absent {
			fmt.Fprintf(stream, "D \"%s\"\n", quote(name))
		} else {
			fmt.Fprintf(&additions, "M %o %s \"%s\"\n", f.mode, f.id, quote(name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		if f := s.files[name]; f == nil {
			fmt.Fprintf(stream, "D \"%s\"\n", quote(name))
		} else {
			fmt.Fprintf(&additions, "M %o inline \"%s\"\ndata %d\n%s\n", f.Mode, quote(name), len(f.Data), f.Data)
		}
	}
	stream.Write(additions.Bytes())
	stream.WriteString("\n")
}
