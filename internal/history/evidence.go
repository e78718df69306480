package history

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/mirror"
	"ledger-mcp/internal/repopolicy"
	"ledger-mcp/kernel/audit"
	"ledger-mcp/kernel/paste"
	"ledger-mcp/kernel/patch"
)

// EvidenceRefs returns the branches that hold evidence: the remote-tracking one of the policy's mirror, or every
// remote's if this clone has another name for it. The repository's own counts if it is bare, or has no other.
func (h *History) EvidenceRefs(remote string) ([]string, error) {
	const own = "refs/heads/" + repopolicy.EvidenceBranch
	refs, err := h.words("", "for-each-ref", "--format=%(refname)", own, "refs/remotes/*/"+repopolicy.EvidenceBranch)
	hasOwn := slices.Contains(refs, own)
	refs = slices.DeleteFunc(refs, func(ref string) bool { return strings.HasPrefix(ref, own) })
	if named := "refs/remotes/" + remote + "/" + repopolicy.EvidenceBranch; slices.Contains(refs, named) {
		refs = []string{named}
	}
	if hasOwn && (len(refs) == 0 || h.Bare() != "") {
		refs = append(refs, own)
	}
	return refs, err
}

// Published returns every entry and record that has ever been in the history of some refs.
func (h *History) Published(refs []string) ([]audit.File, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	commits, err := h.words(lines(refs), "rev-list", "--stdin")
	if err != nil {
		return nil, err
	}
	// Comparing the branch's large trees is slow, so each processor takes a stretch of it.
	const leastStretch = 100
	stretches := slices.Collect(slices.Chunk(commits, max(leastStretch, len(commits)/runtime.GOMAXPROCS(0)+1)))
	added := make([][]audit.File, len(stretches))
	var readers errgroup.Group
	for i, stretch := range stretches {
		readers.Go(func() (err error) {
			added[i], err = h.addedBy(stretch)
			return err
		})
	}
	err = readers.Wait()
	return slices.Concat(added...), err
}

// addedBy returns the entries and records that some commits add or change.
func (h *History) addedBy(commits []string) ([]audit.File, error) {
	var ids []string
	seen := map[string]bool{}
	err := h.eachChange(commits, func(_ string, change audit.Change) {
		file, dir := change.New, path.Dir(change.Name)
		isRegular := file.Mode == patch.Regular || file.Mode == patch.Executable
		if isRegular && (dir == "ledger" || dir == "records") && ledger.IsJSON(change.Name) && !seen[file.Blob] {
			ids, seen[file.Blob] = append(ids, file.Blob), true
		}
	})
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	if ids, err = h.notOversize(ids); err != nil {
		return nil, err
	}
	blobs, err := h.Blobs(ids)
	files := make([]audit.File, len(blobs))
	for i, blob := range blobs {
		files[i] = audit.File{Data: blob, Published: true}
	}
	return files, err
}

// notOversize leaves out the blobs that are too large to be an entry, so that none can exhaust every audit's memory.
func (h *History) notOversize(ids []string) ([]string, error) {
	sizes, err := h.words(lines(ids), "cat-file", "--batch-check=%(objectsize)", "--buffer")
	if err != nil {
		return nil, err
	}
	if len(sizes) != len(ids) {
		return nil, errLacks("some of the evidence")
	}
	var kept []string
	for i, id := range ids {
		if size, _ := strconv.Atoi(sizes[i]); size <= paste.MaxBytes {
			kept = append(kept, id)
		}
	}
	return kept, nil
}

// Stored returns the entries and records in a project's store, which need not exist, or none for "".
// Those that a sync has seen on the policy's mirror are published.
func Stored(store string) ([]audit.File, error) {
	if store == "" {
		return nil, nil
	}
	dirs, err := ledger.Ledger{Store: store}.Dirs()
	if err != nil {
		return nil, err
	}
	var files []audit.File
	for i, entries := range dirs {
		published := i > 0 && mirror.Remote{Name: filepath.Base(filepath.Dir(entries))}.OfPolicy()
		for _, dir := range []string{entries, ledger.RecordsBeside(entries)} {
			if files, err = appendFolder(files, dir, published); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

func appendFolder(files []audit.File, dir string, published bool) ([]audit.File, error) {
	listed, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return files, nil
	}
	for _, entry := range listed {
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() || info.Size() > paste.MaxBytes || !ledger.IsJSON(entry.Name()) {
			continue
		}
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err // it might be a rejection
		}
		files = append(files, audit.File{Data: data, Published: published})
	}
	return files, err
}
