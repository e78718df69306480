package history

import (
	"slices"
	"strconv"
	"strings"

	"ledger-mcp/kernel/audit"
	"ledger-mcp/kernel/patch"
)

// Commits returns the commits that rev-list gives for some revisions, parents first, with what each changes.
func (h *History) Commits(revisions ...string) ([]*audit.Commit, error) {
	// Without an encoding, git would convert the ids to the one that the user has set for logs.
	out, err := h.run(lines(revisions), "rev-list", "--topo-order", "--reverse", "--no-commit-header", "--format=%H %T %P", "--encoding=UTF-8", "--stdin")
	if err != nil {
		return nil, err
	}
	var ids []string
	var listed [][]string // each commit's tree and parents
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		ids, listed = append(ids, fields[0]), append(listed, fields[1:])
	}
	objects, err := h.objects("commit", ids)
	if err != nil {
		return nil, err
	}
	commits, byID, pairs := make([]*audit.Commit, len(ids)), make(map[string]*audit.Commit, len(ids)), make([]string, len(ids))
	for i, id := range ids {
		c := audit.NewCommit(id, listed[i][0], listed[i][1:], objects[i])
		commits[i], byID[id], pairs[i] = c, c, id
		if len(c.Parents) > 0 {
			pairs[i] += " " + c.Parents[0]
		}
	}
	return commits, h.eachChange(pairs, func(commit string, change audit.Change) {
		if c := byID[commit]; change.New.Mode == folder {
			c.Folders = append(c.Folders, change.New.Blob)
		} else if change.Old.Mode != folder {
			c.Changes = append(c.Changes, change)
		}
	})
}

// Changes implements [audit.Repo].
func (h *History) Changes(commit, parent string) (changes []audit.Change, err error) {
	err = h.eachChange([]string{commit + " " + parent}, func(_ string, change audit.Change) {
		if change.Old.Mode != folder && change.New.Mode != folder {
			changes = append(changes, change)
		}
	})
	return changes, err
}

// folder is the mode of a tree's entry for another tree.
const folder patch.Mode = 0o40000

// eachChange visits the files and folders that commits change. A commit is given by its id,
// and is compared with the one whose id follows that, or else with each of its parents.
func (h *History) eachChange(commits []string, visit func(commit string, change audit.Change)) error {
	if len(commits) == 0 {
		return nil
	}
	out, err := h.run(lines(commits), "diff-tree", "--stdin", "-r", "-t", "-z", "-m", "--root", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
	if err != nil {
		return err
	}
	// The fields are a commit's id, and then for each file ":MODE MODE ID ID STATUS" and its name.
	var commit string
	for fields := strings.Split(string(out), "\x00"); len(fields) > 1; fields = fields[1:] {
		record, isFile := strings.CutPrefix(fields[0], ":")
		if !isFile {
			commit = fields[0]
			continue
		}
		about := strings.Fields(record)
		fields = fields[1:]
		visit(commit, audit.Change{Name: fields[0], Old: version(about[0], about[2]), New: version(about[1], about[3])})
	}
	return nil
}

func version(octal, id string) audit.Version {
	mode, _ := strconv.ParseUint(octal, 8, 32) // git wrote it
	if mode == 0 {
		return audit.Version{}
	}
	return audit.Version{Mode: patch.Mode(mode), Blob: id}
}

// Blobs implements [audit.Repo].
func (h *History) Blobs(ids []string) ([][]byte, error) { return h.objects("blob", ids) }

// Trees implements [audit.Repo].
func (h *History) Trees(ids []string) ([][]byte, error) { return h.objects("tree", ids) }

// objects reads objects of one type, and fails if one is missing.
func (h *History) objects(kind string, ids []string) ([][]byte, error) {
	objects, err := h.git.Objects(h.ctx, kind, ids)
	if i := slices.IndexFunc(objects, func(object []byte) bool { return object == nil }); i >= 0 {
		return nil, errLacks("the " + kind + " " + ids[i])
	}
	return objects, h.blamePartial(err)
}

func lines(list []string) string { return strings.Join(list, "\n") + "\n" }
