package claims

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"ledger-mcp/kernel/paths"
)

// A File is a new file, with all that it will hold.
type File struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// A place is a file or folder that one of a packet's artifacts needs.
type place struct {
	name     string
	isFile   bool
	artifact string
}

// stageArtifacts checks the packet's new files and adds them to the checkout, in memory.
func (p *planner) stageArtifacts() {
	places := map[string]place{} // by folded name
	items := p.packet.list("artifacts")
	for i := range items {
		f := p.faults.below(element("/artifacts", i))
		given, content := items[i].str("path"), items[i].str("content")
		if strings.ContainsRune(content, 0) {
			f.add("/content", BinaryContent, "the content holds a NUL; artifacts are text")
		}
		// Even a refused artifact is staged, so that a pin on it is not reported as a second fault.
		p.checkout.stage(path.Clean(given), []byte(content))
		p.created[path.Clean(given)] = true
		f = f.below("/path")
		name, ok := documentPath(given, f)
		switch {
		case !ok:
		case len(p.policy.ArtifactRoots) == 0:
			f.add("", OutsidePolicy, "this project lets packets create no files; its owner can list deferred.artifact_roots in %s", ConfigFile)
		case !p.policy.underRoot(name):
			f.add("", OutsidePolicy, "%.200q is not inside an artifact root: %.300s", name, strings.Join(p.policy.ArtifactRoots, ", "))
		case occupy(places, name, f) && p.isFree(name, f):
			p.plan.Artifacts = append(p.plan.Artifacts, File{name, content})
		}
	}
}

// prefixes returns the folders above name, from the top, and then name.
func prefixes(name string) []string {
	var all []string
	for i := range len(name) {
		if name[i] == '/' {
			all = append(all, name[:i])
		}
	}
	return append(all, name)
}

// occupy reserves name and the folders above it, and reports a fault if an earlier artifact conflicts.
func occupy(places map[string]place, name string, f faults) bool {
	for _, prefix := range prefixes(name) {
		key, isFile := paths.Fold(prefix), prefix == name
		switch other, taken := places[key]; {
		case !taken:
			places[key] = place{prefix, isFile, name}
			continue
		case other.name != prefix:
			f.add("", CaseCollision, "%.200q and %.200q differ only in letter case or accents' encoding", prefix, other.name)
		case other.isFile && isFile:
			f.add("", DuplicateArtifact, "the packet creates %.200q twice", name)
		case other.isFile || isFile:
			f.add("", NestedArtifact, "one of %.200q and %.200q would lie inside the other", name, other.artifact)
		default:
			continue
		}
		return false
	}
	return true
}

// isFree reports whether name can be created on every common file system.
func (p *planner) isFree(name string, f faults) bool {
	for _, prefix := range prefixes(name) {
		spelled, err := p.spelling(prefix)
		if err == nil && spelled == "" {
			return true
		}
		var info fs.FileInfo
		if err == nil {
			info, err = p.checkout.files.Lstat(spelled)
		}
		switch {
		case err != nil:
			fileFault(f, "", FileExists, prefix, err)
		case spelled != prefix:
			f.add("", CaseCollision, "%.200q differs from the existing %.200q only in letter case or accents' encoding", prefix, spelled)
		case info.Mode()&fs.ModeSymlink != 0:
			f.add("", Symlink, "%.200q is a symbolic link; use a real folder and a new name", prefix)
		case prefix == name:
			f.add("", FileExists, "%.200q exists, and a packet replaces no file; choose a new name", name)
		case !info.IsDir():
			f.add("", FileExists, "%.200q is a file, so nothing can be created inside it", prefix)
		default:
			continue
		}
		break
	}
	return false
}

// spelling returns the existing entry that is name in some letter case, or
// nothing. Each folder is listed once.
func (p *planner) spelling(name string) (string, error) {
	dir := path.Dir(name)
	listing, ok := p.listings[dir]
	if !ok {
		entries, err := p.checkout.files.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		listing = make(map[string][]string, len(entries))
		for _, entry := range entries {
			full := path.Join(dir, entry.Name())
			key := paths.Fold(full)
			listing[key] = append(listing[key], full)
		}
		p.listings[dir] = listing
	}
	var found string
	for _, found = range listing[paths.Fold(name)] {
		if found == name {
			break
		}
	}
	return found, nil
}
