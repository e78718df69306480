package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// systemFolders hold programs, libraries and settings. /run, /tmp and the
// rest of /var are left out, since that is where sockets are.
var systemFolders = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/snap", "/nix/store", "/gnu/store",
	"/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot", "/Library", "/Applications",
	"/private/var/db/timezone", "/private/var/db/dyld", "/private/var/select",
}

// systemSecrets are in systemFolders, and root could read them.
var systemSecrets = []string{"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private", "/Library/Keychains"}

// userSecrets are in the user's home. They stay hidden even if the PATH leads into them.
var userSecrets = []string{".ssh", ".gnupg", ".aws", ".claude", ".claude.json", ".codex", ".cursor", ".gemini", ".ledger-mcp"}

// managerFolders are where version managers keep toolchains in the user's home.
// None is a folder in which its tool keeps a login, as ~/.cargo is.
var managerFolders = []string{
	".rustup", ".pyenv", ".rbenv", ".nodenv", ".goenv", ".nvm", ".volta", ".asdf", ".tool-versions", ".sdkman/candidates", ".local/lib",
	".local/share/mise", ".local/share/uv/python", ".local/share/uv/tools", ".local/share/pipx/venvs", ".local/pipx/venvs",
}

// host is what a job may read of this machine. Its paths are absolute and have no links.
type host struct {
	home     string            // the user's; hidden, but for the toolchains in it
	hidden   []string          // wholly
	readable []string          // none is inside another, unless the user's home is between them
	path     []string          // the folders of the PATH that a job gets
	managers map[string]string // the managerFolders that exist, and where
}

// surveyHost finds the system and the toolchains that the PATH and the environment lead to.
func surveyHost(hide []string) host {
	home, _ := os.UserHomeDir()
	h := host{home: resolve(home), managers: map[string]string{}}
	hide = slices.Concat(hide, systemSecrets, []string{os.Getenv("SSH_AUTH_SOCK"), os.Getenv("CLAUDE_CONFIG_DIR"), os.Getenv("CODEX_HOME")})
	for _, name := range userSecrets {
		hide = append(hide, filepath.Join(h.home, name))
	}
	for _, path := range hide {
		if path = resolve(path); path != "" {
			h.hidden = append(h.hidden, path)
		}
	}
	for _, dir := range systemFolders {
		h.allow(resolve(dir))
	}
	h.allow(resolve("/etc/resolv.conf")) // often a link into /run
	for _, name := range managerFolders {
		if dir := resolve(filepath.Join(h.home, name)); h.allow(dir) {
			h.managers[filepath.FromSlash(name)] = dir
		}
	}
	for _, name := range pathVariables {
		h.allow(resolve(os.Getenv(name)))
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		h.allowPrograms(resolve(dir))
	}
	return h
}

// allow makes path readable, and reports whether it now is. It refuses what is
// hidden, and a folder so broad that it holds the user's home or temporary files.
func (h *host) allow(path string) bool {
	switch {
	case path == "", withinAny(path, h.hidden):
		return false
	case h.canRead(path):
		return true
	case !slices.Contains(systemFolders, path) && (within(h.home, path) || within(resolve(os.TempDir()), path)):
		return false
	}
	h.readable = slices.DeleteFunc(h.readable, func(other string) bool { return h.covers(path, other) })
	h.readable = append(h.readable, path)
	return true
}

func (h *host) canRead(path string) bool {
	return slices.ContainsFunc(h.readable, func(dir string) bool { return h.covers(dir, path) })
}

// covers reports whether reading dir lets a job read path. A system folder does not give away a home that lies in it.
func (h *host) covers(dir, path string) bool {
	return within(path, dir) && (!within(path, h.home) || within(dir, h.home))
}

// allowPrograms puts dir on the job's PATH, along with what its programs need.
func (h *host) allowPrograms(dir string) {
	known := h.canRead(dir)
	if slices.Contains(h.path, dir) || !h.allow(dir) {
		return
	}
	h.path = append(h.path, dir)
	if known {
		return
	}
	h.allow(h.installation(dir))
	entries, _ := os.ReadDir(dir) // A folder that we cannot list has no programs for us.
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			continue
		}
		target := resolve(filepath.Join(dir, entry.Name()))
		if info, err := os.Stat(target); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && h.allow(target) {
			h.allow(h.installation(filepath.Dir(target)))
		}
	}
}

// installation returns the folder above a bin folder if that is an installed
// toolchain, with libraries beside its programs, and otherwise "". A tool's
// settings (~/.docker) or a repository that has a bin folder is not one.
func (h *host) installation(bin string) string {
	prefix := filepath.Dir(bin)
	has := func(name string) bool { return resolve(filepath.Join(prefix, name)) != "" }
	if filepath.Base(bin) != "bin" || prefix == filepath.Join(h.home, ".local") || has(".git") || !has("lib") && !has("libexec") {
		return ""
	}
	return prefix
}

// lookPath finds a program on the job's PATH, or if its name has a folder, from work.
func (h *host) lookPath(name, work string) (string, error) {
	if filepath.IsAbs(name) {
		return exec.LookPath(name)
	}
	dirs := h.path
	if filepath.Base(name) != name {
		dirs = []string{work}
	}
	for _, dir := range dirs {
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return program, nil
		}
	}
	return "", fmt.Errorf("%s: no such program in the checkout or on the PATH", name)
}

// resolve returns path without links, or "" if it is relative or does not exist.
func resolve(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}

// within reports whether path is dir or lies in it.
func within(path, dir string) bool {
	const separator = string(filepath.Separator)
	return dir != "" && (path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, separator)+separator))
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(path, dir) })
}

// access is what a job may do with a path and all below it.
type access int

const (
	read access = iota
	hide
)

type rule struct {
	path   string
	access access
}

// rules returns what is readable, and what must be hidden again inside that.
// A rule comes after those for the folders above it, and overrides them.
func (h *host) rules() []rule {
	var rules []rule
	for _, path := range h.readable {
		rules = append(rules, rule{path, read})
	}
	if withinAny(h.home, h.readable) {
		rules = append(rules, rule{h.home, hide})
	}
	for _, path := range h.hidden {
		if h.canRead(path) && !withinAny(filepath.Dir(path), h.hidden) {
			rules = append(rules, rule{path, hide})
		}
	}
	slices.SortStableFunc(rules, func(a, b rule) int { return strings.Compare(a.path, b.path) })
	return slices.Compact(rules)
}
