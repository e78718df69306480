// Package paths holds the rules for names of files inside a project.
//
// A name is relative to the project's root and uses forward slashes. Names
// travel between machines, so a rule that protects something holds for every
// spelling that Linux, macOS or Windows would take for the same file.
package paths

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"ledger-mcp/kernel/fault"
)

// Unsafe is the code of a name that leaves the project, enters .git, or leads
// through a symbolic link.
const Unsafe = "unsafe-path"

// maxLen is PATH_MAX on Linux, the most that any supported system takes unaided.
const maxLen = 4096

// Clean returns name without "." parts, doubled slashes or a last slash, if
// the result passes [Check]. A ".." part is refused rather than resolved.
func Clean(name string) (string, error) {
	if name != "" && !slices.Contains(strings.Split(name, "/"), "..") {
		name = path.Clean(name)
	}
	if err := Check(name); err != nil {
		return "", err
	}
	return name, nil
}

// Check refuses a name that is not the one clean spelling of something inside
// the project and outside every .git.
func Check(name string) error {
	if why := problem(name); why != "" {
		return fault.New(Unsafe, "path %.200q %s", name, why).
			WithHint("Name a file inside the project, from its root and with forward slashes, such as src/main.go.")
	}
	return nil
}

// problem says what is wrong with name, or returns "" if nothing is.
func problem(name string) string {
	switch {
	case name == "":
		return "is empty"
	case len(name) > maxLen:
		return "is longer than 4096 bytes"
	case strings.ContainsRune(name, 0):
		return "holds a NUL byte"
	case isAbs(name):
		return "is absolute"
	case slices.Contains(strings.FieldsFunc(name, isSeparator), ".."):
		return `has a ".." part`
	case name == "." || path.Clean(name) != name:
		return "is not a clean path to a file"
	case InGit(name):
		return "is inside .git"
	}
	return ""
}

func isSeparator(r rune) bool { return r == '/' || r == '\\' }

func isAbs(name string) bool {
	return isSeparator(rune(name[0])) || len(name) > 2 && name[1] == ':' && isSeparator(rune(name[2]))
}

// Fold returns a key that is equal for names that differ only in letter case,
// Unicode normal form, or the invisible characters that HFS+ ignores.
func Fold(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r > 0x7f }) {
		return strings.ToLower(name)
	}
	name = strings.Map(func(r rune) rune {
		switch {
		case r >= 0x200c && r <= 0x200f, r >= 0x202a && r <= 0x202e, r >= 0x206a && r <= 0x206f, r == 0xfeff:
			return -1
		case r == 'ı': // Upper-cases to I, though Unicode folding leaves it alone.
			return 'i'
		}
		return r
	}, name)
	return norm.NFC.String(cases.Fold().String(norm.NFD.String(name)))
}

// Parts splits name as the most lenient file system would read it: folded, at
// either slash, and without the stream suffix and last dots and spaces that
// Windows drops. Compare these to protect a file by its name.
func Parts(name string) []string {
	var parts []string
	for part := range strings.FieldsFuncSeq(Fold(name), isSeparator) {
		part, _, _ = strings.Cut(part, ":")
		if part = strings.TrimRight(part, ". "); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// InGit reports whether any part of name is .git, in any spelling.
func InGit(name string) bool {
	return slices.ContainsFunc(Parts(name), func(part string) bool { return part == ".git" || part == "git~1" })
}

// GitRefuses reports whether "git fsck" fails a tree that has a file or a link of this name.
// It wants no folder called .gitmodules or .gitattributes, and no link called the first.
func GitRefuses(name string, isLink bool) bool {
	parts := Parts(name)
	for i, part := range parts {
		isFolder, isModules := i < len(parts)-1, part == ".gitmodules" || part == "gitmod~1"
		if isModules && isLink || isFolder && (isModules || part == ".gitattributes" || part == "gitatt~1") {
			return true
		}
	}
	return false
}

// IsInstructionFile reports whether agents read a file of this name as
// instructions, in whatever folder it lies.
func IsInstructionFile(name string) bool {
	parts := Parts(name)
	if len(parts) == 0 {
		return false
	}
	switch parts[len(parts)-1] {
	case "agents.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md", "skill.md":
		return true
	}
	return false
}
