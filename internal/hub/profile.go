package hub

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"ledger-mcp/internal/tree"
	"ledger-mcp/internal/workspace"
	"ledger-mcp/kernel/member"
)

// Where a home keeps what concerns hubs. All of it is owner-only.
const (
	// DataDir holds the database and certificate of a hub that this home runs.
	DataDir = "hub"
	// OwnProfile is the name of the profile on that hub.
	OwnProfile  = "own"
	profilesDir = "hubs"
	profileFile = "profile.json"
	joinedFile  = "hub.json"
)

// Profile is a home's membership of one hub.
type Profile struct {
	Name string `json:"-"`
	Address
	Member string `json:"member"`
	Secrets
	// Next is saved before a join or a rotation is sent, so that a lost answer locks nobody out.
	Next *Secrets `json:"next,omitzero"`
}

// Secrets prove a membership.
type Secrets struct {
	Token string `json:"token"`
	// KeyDir, if set, names the folder in the profile's whose key replaced the home's.
	KeyDir string `json:"key_dir,omitzero"`
}

// ProfileName names the profile for a hub by what authenticates that hub.
func (a Address) ProfileName() string { return member.Hash(cmp.Or(a.Pin, a.URL))[:16] }

// Dir returns the profile's folder in home.
func (p *Profile) Dir(home string) string { return filepath.Join(home, profilesDir, p.Name) }

// Save writes the profile.
func (p *Profile) Save(home string) error { return tree.SaveJSON(p.Dir(home), profileFile, p) }

// LoadProfile returns the profile with a name, which has no token if there is none yet.
func LoadProfile(home, name string) (*Profile, error) {
	p := &Profile{Name: name}
	_, err := tree.LoadJSON(p.Dir(home), profileFile, p)
	return p, err
}

// Profiles returns the home's memberships.
func Profiles(home string) ([]*Profile, error) {
	entries, err := os.ReadDir(filepath.Join(home, profilesDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var profiles []*Profile
	for _, entry := range entries {
		p, err := LoadProfile(home, entry.Name())
		if err != nil {
			return nil, err
		}
		if p.Token != "" || p.Next != nil {
			profiles = append(profiles, p)
		}
	}
	return profiles, err
}

// Joined ties a project to a profile. It lies in the home, so no repository can join itself to a hub.
type Joined struct {
	Profile string       `json:"profile"`
	Clone   member.Clone `json:"clone"`
}

// LoadJoined returns what a project has joined, or nil.
func LoadJoined(home string, project *workspace.Project) (*Joined, error) {
	joined := new(Joined)
	if found, err := tree.LoadJSON(project.Dir(home), joinedFile, joined); !found {
		return nil, err
	}
	return joined, nil
}

// Save joins the project.
func (j Joined) Save(home string, project *workspace.Project) error {
	dir, err := project.Claim(home)
	if err != nil {
		return err
	}
	return tree.SaveJSON(dir, joinedFile, j)
}

// Leave undoes [Joined.Save].
func Leave(home string, project *workspace.Project) error {
	return os.Remove(filepath.Join(project.Dir(home), joinedFile))
}
