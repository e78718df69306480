// Package mirror exchanges a project's entries with git repositories.
//
// A mirror holds entries as ledger/<id>.json on its default branch, and records as
// records/<id>.json. Each has a folder in the store, mirrors/NAME:
//
//	url        where it is
//	git/       a bare clone; nothing is ever checked out
//	ledger/    our copy of each file, which package ledger reads
//	seen.json  which of the mirror's blobs those copies came from
//	records/, seen-records.json  the same for records
//
// The mirror that a policy names is a branch of one of the project's own remotes.
// Its folder is mirrors/@REMOTE, and has no url.
//
// Sending adds files in one commit on top of the mirror's latest, so there is
// nothing to merge and nothing to force. Receiving only ever adds whole
// entries to our copies: a mirror cannot take back a rejection that we saw.
package mirror

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/secret"
)

const urlName = "url"

// A Remote is a mirror's name and address.
type Remote struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

// Remotes returns the project's mirrors, sorted by name.
func Remotes(l ledger.Ledger) ([]Remote, error) {
	dirs, err := l.Dirs()
	if err != nil {
		return nil, err
	}
	remotes := []Remote{}
	for _, dir := range dirs[1:] {
		dir = filepath.Dir(dir)
		url, err := os.ReadFile(filepath.Join(dir, urlName))
		if err == nil {
			remotes = append(remotes, Remote{Name: filepath.Base(dir), URL: strings.TrimSpace(string(url))})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return remotes, nil
}

// Add names a mirror without contacting it. A local path is made absolute.
func Add(l ledger.Ledger, name, url string) (Remote, error) {
	if err := checkName(name); err != nil {
		return Remote{}, err
	}
	url, err := cleanURL(url)
	if err != nil {
		return Remote{}, err
	}
	folder, err := tree.Make(filepath.Join(l.Mirrors(), name), 0o700)
	if err != nil {
		return Remote{}, err
	}
	defer folder.Close()
	if err = folder.Create(urlName, []byte(url+"\n"), 0o600); errors.Is(err, fs.ErrExist) {
		if there, _ := folder.Read(urlName, int64(len(url)+1)); string(there) != url+"\n" {
			return Remote{}, fault.New(fault.InvalidArgument, "the mirror %s already has another address", name).
				WithHint("Choose another name, or run `ledger-mcp remote remove %s` first.", name)
		}
		err = nil
	}
	return Remote{Name: name, URL: url}, err
}

func checkName(name string) error {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	if name == "" || len(name) > 64 || strings.Trim(name, letters) != "" || name != strings.Trim(name, ".-") {
		return fault.New(fault.InvalidArgument, "%.70q cannot name a mirror", name).
			WithHint("Use up to 64 letters, digits, dots, dashes and underscores, as in `ledger-mcp remote add team URL`.")
	}
	return nil
}

func cleanURL(url string) (string, error) {
	if url == "" || url[0] == '-' || strings.ContainsFunc(url, unicode.IsControl) {
		return "", fault.New(fault.InvalidArgument, "the mirror's address is not a URL or a path").WithHint("Give what `git clone` takes.")
	}
	if secret.Scan(secret.Field{Name: "url", Text: url}) != nil {
		return "", fault.New(fault.InvalidArgument, "the mirror's address holds a password or token").
			WithHint("Leave it out, and let a git credential helper or an SSH key supply it.")
	}
	// As in git, a colon before the first slash means a URL or host:path.
	if first, _, _ := strings.Cut(url, "/"); strings.Contains(first, ":") && filepath.VolumeName(url) == "" {
		return url, nil
	}
	return filepath.Abs(url)
}

// Remove forgets a mirror. Our copies of its entries stop counting, and move
// to the folder returned, if there were any, with its records beside it.
func Remove(ctx context.Context, l ledger.Ledger, name string) (kept string, err error) {
	dir, err := folderOf(l, name)
	if err != nil {
		return "", err
	}
	lock, err := takeTurn(ctx, l, name)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	// With the lists of what was seen gone, a removal that stops halfway is repaired by the next sync.
	if err := errors.Join(os.RemoveAll(filepath.Join(dir, entriesSeen)), os.RemoveAll(filepath.Join(dir, recordsSeen))); err != nil {
		return "", err
	}
	records := ledger.RecordsBeside(l.MirrorDir(name))
	if _, err := os.Stat(l.MirrorDir(name)); err == nil {
		if kept, err = l.SetAside(l.MirrorDir(name)); err != nil {
			return "", err
		}
		if err := os.Rename(records, ledger.RecordsBeside(kept)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return kept, os.RemoveAll(dir)
}

// folderOf returns the folder of an existing mirror.
func folderOf(l ledger.Ledger, name string) (string, error) {
	if err := checkName(strings.TrimPrefix(name, policyPrefix)); err != nil {
		return "", err
	}
	dir := filepath.Join(l.Mirrors(), name)
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return "", fault.New(fault.NotFound, "no mirror is named %s", name).WithHint("`ledger-mcp remote list` shows the names.")
	}
	return dir, nil
}

// takeTurn waits until no other process is working on the mirror's folder.
func takeTurn(ctx context.Context, l ledger.Ledger, name string) (*filelock.Lock, error) {
	return filelock.Acquire(ctx, filepath.Join(l.Mirrors(), "."+name+".lock"))
}

// Reach asks a mirror for its branches, as a sync would, and changes nothing.
func Reach(ctx context.Context, l ledger.Ledger, repo Repo, remote Remote) error {
	c, err := cloneOf(ctx, l, repo, remote)
	if err == nil {
		_, err = c.ask(ctx)
	}
	return err
}
