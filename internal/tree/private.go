package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
)

// PrivateFolder is the name of a home, and of the store of a project without git.
const PrivateFolder = ".ledger-mcp"

const ignoreFile, ignoreAll = ".gitignore", "*\n"

// HideFromGit makes git ignore all in the existing folder dir, should that ever
// lie in a work tree. It keeps a .gitignore that is there.
func HideFromGit(dir string) error {
	t, err := Open(dir)
	if err != nil {
		return err
	}
	defer t.Close()
	if err := t.Create(ignoreFile, []byte(ignoreAll), 0o600); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Save is [Tree.Replace] for an owner-only file in dir, which it makes owner-only if need be.
func Save(dir, name string, data []byte) error { return savePrivate(dir, name, data, (*Tree).Replace) }

// SaveNew is [Save] that keeps a file that exists, with an error that matches [fs.ErrExist].
func SaveNew(dir, name string, data []byte) error {
	return savePrivate(dir, name, data, (*Tree).Create)
}

func savePrivate(dir, name string, data []byte, write func(*Tree, string, []byte, fs.FileMode) error) error {
	t, err := Make(dir, 0o700)
	if err != nil {
		return err
	}
	defer t.Close()
	return write(t, name, data, 0o600)
}

// SaveJSON is [Save] for a value as one line of JSON.
func SaveJSON[T any](dir, name string, value T) error {
	data, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		return err
	}
	return Save(dir, name, append(data, '\n'))
}

// LoadJSON reads what [SaveJSON] wrote into value, and reports whether it exists.
// Unlike a Tree it follows links, since the folder is the person's own.
func LoadJSON[T any](dir, name string, value *T) (bool, error) {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err == nil {
		err = json.Unmarshal(data, value)
	}
	return err == nil, err
}
