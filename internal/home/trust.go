package home

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paste"
)

const signersName = "allowed_signers"

// Trust returns whom the person trusts now. It reads the files on every call,
// so that a running server sees a key withdrawn at once.
func (h Home) Trust() (kernel.Trust, error) {
	_, grants, err := h.readSigners()
	if err != nil {
		return kernel.Trust{}, err
	}
	return kernel.Trust{Grants: grants, Own: h.ownKeys()}, nil
}

func (h Home) readSigners() (text []byte, grants []kernel.Grant, err error) {
	file := h.SignersPath()
	if text, err = os.ReadFile(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	if text, err = paste.Text(text); err == nil {
		grants, err = kernel.ParseSigners(text, time.Now())
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", file, err)
	}
	return text, grants, nil
}

// Grant trusts a public key, as a .pub file has it, for names: OpenSSH
// patterns with commas between them. Granting it twice changes nothing.
func (h Home) Grant(names string, publicKey []byte) (kernel.Grant, error) {
	awkward := func(r rune) bool { return !unicode.IsGraphic(r) || unicode.IsSpace(r) || r == '"' || r == '#' }
	patterns := strings.Split(names, ",")
	if slices.Contains(patterns, "") || strings.ContainsFunc(names, awkward) {
		return kernel.Grant{}, fault.New(fault.InvalidArgument, "%q is not a name or pattern", names).
			WithHint("Give an author such as 'alice/*', with no space, quote or #; ? matches any one character.")
	}
	key, _, options, rest, err := ssh.ParseAuthorizedKey(publicKey)
	if err != nil || len(options) > 0 || len(bytes.TrimSpace(rest)) > 0 {
		return kernel.Grant{}, fault.New(BadKey, "the key is not one SSH public key").
			WithHint("Give the line that `ledger-mcp key` prints on the author's machine, or a .pub file.")
	}
	grant := kernel.Grant{Names: patterns, Key: ssh.FingerprintSHA256(key), Valid: true}
	return grant, h.editSigners(func(lines []string, grants []kernel.Grant) []string {
		for _, g := range grants {
			if g.Valid && g.Key == grant.Key && slices.Equal(g.Names, patterns) {
				return lines
			}
		}
		return append(lines, fmt.Sprintf("%s namespaces=%q %s", names, kernel.Namespace, ssh.MarshalAuthorizedKey(key)))
	})
}

// Revoke removes the lines whose names, or whose key's fingerprint, are exactly which.
func (h Home) Revoke(which string) (removed []kernel.Grant, err error) {
	err = h.editSigners(func(lines []string, grants []kernel.Grant) []string {
		for _, g := range grants {
			if g.Key == which || strings.Join(g.Names, ",") == which {
				lines[g.Line-1] = ""
				removed = append(removed, g)
			}
		}
		return lines
	})
	if err == nil && removed == nil {
		err = fault.New(fault.NotFound, "no key is listed for %q", which).
			WithHint("Give the names or the fingerprint as `ledger-mcp trust list` shows them.")
	}
	return removed, err
}

// editSigners rewrites the file, one editor at a time. Each line keeps its newline.
func (h Home) editSigners(edit func(lines []string, grants []kernel.Grant) []string) error {
	folder, err := tree.Make(h.Dir, 0o700)
	if err != nil {
		return err
	}
	defer folder.Close()
	lock, err := filelock.Acquire(context.Background(), filepath.Join(h.Dir, signersName+".lock"))
	if err != nil {
		return err
	}
	defer lock.Release()
	text, grants, err := h.readSigners()
	if err != nil {
		return err
	}
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	lines := edit(slices.Collect(strings.Lines(string(text))), grants)
	return folder.Replace(signersName, []byte(strings.Join(lines, "")), 0o600)
}

// SignersPath returns the file that lists the trusted keys.
func (h Home) SignersPath() string { return filepath.Join(h.Dir, signersName) }
