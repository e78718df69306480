package workspace

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"ledger-mcp/internal/tree"
)

// A home keeps a folder for each project, with its verified head and its hub. A
// path does not say whose that is: projects move, and others take their place.
// So a project carries a random token, and its folder in the home names the same.

// identity is what a project carries.
type identity struct {
	Token  string `json:"token"`
	Folder string `json:"folder"` // the name for the path at which it was first used
}

// ownFolder is the project's folder in a home where that of its path is taken.
// No path's folder has such a name, so a made-up token cannot lead to one.
func (id identity) ownFolder() string {
	if id.Token == "" {
		return ""
	}
	return "id-" + id.Token
}

// owner is what the home's folder says of its project.
type owner struct {
	Token string `json:"token"`
	File  string `json:"file"` // where the identity was last seen
}

const ownerFile = "owner.json"

// identityFile returns "" for a store that was chosen with --store, whose path
// is its identity. In a repository the file lies beside the store, so that a
// clone whose whole store was deleted is still known, and fails its check.
func (p *Project) identityFile() string {
	switch parent, name := filepath.Split(p.Store); {
	case name == tree.PrivateFolder:
		return filepath.Join(p.Store, "id")
	case name == gitStore && exists(filepath.Join(parent, "HEAD")):
		return p.Store + ".id"
	}
	return ""
}

func readIdentity(file string) (id identity) {
	found, _ := tree.LoadJSON(filepath.Dir(file), filepath.Base(file), &id)
	if !found || !isFolderName(id.Token) || !isFolderName(id.Folder) {
		return identity{}
	}
	return id
}

func isFolderName(name string) bool {
	return name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}

// standing is how a project stands in a home.
type standing struct {
	dir   string
	id    identity // zero if the project has none of its own
	owner owner    // of dir
	// copied is set if the project carries the identity of another that still exists.
	copied bool
}

func (p *Project) standingIn(home, file string) standing {
	folder := func(name string) (string, owner) {
		dir := filepath.Join(home, projectsDir, name)
		var o owner
		_, _ = tree.LoadJSON(dir, ownerFile, &o) // One that is damaged names nobody.
		return dir, o
	}
	s := standing{id: readIdentity(file)}
	if s.id.Token != "" {
		for _, name := range []string{s.id.Folder, s.id.ownFolder(), p.ID()} {
			s.dir, s.owner = folder(name)
			if s.owner.Token != s.id.Token {
				continue
			}
			if s.owner.File == file || readIdentity(s.owner.File).Token != s.id.Token || sameFile(s.owner.File, file) {
				return s
			}
			s = standing{copied: true}
			break
		}
	}
	// A folder with no owner is free, or is what an earlier version kept for this path.
	s.dir, s.owner = folder(p.ID())
	if s.owner.Token == "" && !p.clonedSince(s.dir) {
		return s
	}
	// A project with no token gets one before anything is written for it.
	s.dir, s.owner = folder(cmp.Or(s.id.ownFolder(), p.ID()+"-unclaimed"))
	return s
}

func sameFile(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}

// clonedSince reports whether the project's repository is younger than all that
// the home's folder dir holds, and so cannot be what that is about.
func (p *Project) clonedSince(dir string) bool {
	records, _ := os.ReadDir(dir)
	if len(records) == 0 || filepath.Base(p.Store) != gitStore {
		return false
	}
	var written time.Time
	for _, record := range records {
		if info, err := record.Info(); err == nil && info.ModTime().After(written) {
			written = info.ModTime()
		}
	}
	// These are made with a repository or its store, and seldom or never changed.
	for _, name := range []string{"description", "hooks", "info", "branches", "config", "HEAD", "refs/tags", "objects/info", gitStore + "/journal.lock"} {
		if info, err := os.Stat(filepath.Join(filepath.Dir(p.Store), name)); err == nil && !info.ModTime().After(written) {
			return false
		}
	}
	return true
}

// Dir returns the folder in which home keeps what it knows of the project. It
// follows the project when that moves; a copy, or a new clone at the same path,
// has another. It writes nothing, so use [Project.Claim] to write there.
func (p *Project) Dir(home string) string {
	if file := p.identityFile(); file != "" {
		return p.standingIn(home, file).dir
	}
	return filepath.Join(home, projectsDir, p.ID())
}

// Claim is [Project.Dir] that ties the folder to the project as it is now.
func (p *Project) Claim(home string) (string, error) {
	file := p.identityFile()
	if file == "" {
		return p.Dir(home), nil
	}
	s := p.standingIn(home, file)
	if s.id.Token == "" {
		if s.giveIdentity(file, p.ID()) != nil {
			return s.dir, nil //nolint:nilerr // A project that cannot be written is known by its path.
		}
		s = p.standingIn(home, file)
	}
	if want := (owner{s.id.Token, file}); s.owner != want {
		return s.dir, tree.SaveJSON(s.dir, ownerFile, want)
	}
	return s.dir, nil
}

// giveIdentity writes a new identity, unless another process has just done so.
func (s standing) giveIdentity(file, pathFolder string) error {
	data, err := json.Marshal(identity{strings.ToLower(rand.Text()), pathFolder})
	if err != nil {
		return err
	}
	dir, name := filepath.Split(file)
	err = tree.SaveNew(dir, name, data)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	if s.copied || readIdentity(file).Token == "" {
		return tree.Save(dir, name, data)
	}
	return nil
}
