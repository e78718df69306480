// Package gitobject names git's objects, and reads and edits its trees.
package gitobject

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"strconv"
	"strings"
)

// A Format is the hash by which a repository names its objects.
type Format string

// The formats, as git calls them.
const (
	SHA1   Format = "sha1"
	SHA256 Format = "sha256"
)

// Hash returns a new hash of the format.
func (f Format) Hash() hash.Hash {
	if f == SHA256 {
		return sha256.New()
	}
	return sha1.New()
}

// IsID reports whether id is a whole id in the format, and so nothing that git could read as a name or an option.
func (f Format) IsID(id string) bool {
	return len(id) == 2*f.Hash().Size() && strings.Trim(id, "0123456789abcdef") == ""
}

// A Kind is the type of an object.
type Kind string

// The kinds that hold files and history.
const (
	Blob   Kind = "blob"
	Tree   Kind = "tree"
	Commit Kind = "commit"
)

// An Object is a piece of a repository. The zero Object is one that is missing.
type Object struct {
	ID   string
	Kind Kind
	Data string
}

// New returns the object that holds data.
func (f Format) New(kind Kind, data string) Object {
	o, sum := Object{Kind: kind, Data: data}, f.Hash()
	_, _ = io.WriteString(sum, o.Header()) // A hash never fails.
	_ = o.WriteData(sum)
	o.ID = hex.EncodeToString(sum.Sum(nil))
	return o
}

// Header returns what git puts before the data, to hash an object or to store it in a file of its own.
func (o Object) Header() string { return string(o.Kind) + " " + strconv.Itoa(len(o.Data)) + "\x00" }

// WriteData writes the data in pieces, so that a large file is never copied whole.
func (o Object) WriteData(w io.Writer) error {
	_, err := io.Copy(w, io.LimitReader(strings.NewReader(o.Data), int64(len(o.Data))))
	return err
}

// TreeID returns the id of a commit's tree.
func (o Object) TreeID() string {
	id, _, _ := strings.Cut(strings.TrimPrefix(o.Data, "tree "), "\n")
	return id
}

// FirstParent returns the id of a commit's first parent, or "" if it has none.
func (o Object) FirstParent() string {
	_, rest, _ := strings.Cut(o.Data, "\n")
	line, _, _ := strings.Cut(rest, "\n")
	if id, isParent := strings.CutPrefix(line, "parent "); isParent {
		return id
	}
	return ""
}
