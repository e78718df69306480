package rig

import (
	"path/filepath"
	"strings"
)

// This file is a piece of half-finished work, for tests of handoffs.

const (
	workLibrary = "greet() { echo hello; }\n\n# Enough lines stay as they are\n# for git to know the file by them\n# under another name.\n\nleave() { echo bye; }\n"
	workLogo    = "\x89PNG\x00\x01\xff\xfe"
	// workTest passes only with all of the work, and with what [Project.MoveBase] commits.
	workTest = `. ./lib/greet.sh && test "$(greet) $(leave)" = "hello, world goodbye" && test "$(wc -c < logo.png)" -eq 8 && ! test -e greet.sh` + "\n"
)

// WorkTree adds a linked worktree on a new branch, and returns the same person at work in it.
func (p *Project) WorkTree(name string) *Project {
	p.T.Helper()
	dir := filepath.Join(filepath.Dir(p.Dir), name)
	p.Git("worktree", "add", "-q", "-b", name, dir)
	return p.In(dir)
}

// CommitBase commits the code that the work starts from.
func (p *Project) CommitBase() {
	p.Write("greet.sh", workLibrary)
	p.Commit()
}

// HalfFinish commits a rename, edits the renamed file, and adds a test and a binary file, which it names.
func (p *Project) HalfFinish() (newFiles []string) {
	p.Write("lib/greet.sh", workLibrary)
	p.Git("rm", "-q", "greet.sh")
	p.Commit()
	p.Write("lib/greet.sh", strings.Replace(workLibrary, "hello", "hello, world", 1))
	p.Write("test.sh", workTest)
	p.Write("logo.png", workLogo)
	return []string{"test.sh", "logo.png"}
}

// MoveBase commits another change to the file that the work renames.
func (p *Project) MoveBase() {
	p.Write("greet.sh", strings.Replace(workLibrary, "bye", "goodbye", 1))
	p.Commit()
}

// WantWork fails the test unless the work's own test passes, and none of it is committed or staged.
func (p *Project) WantWork() {
	p.T.Helper()
	if out, err := p.Program("sh", "test.sh").CombinedOutput(); err != nil || p.Read("logo.png") != workLogo {
		p.T.Fatalf("the work's test fails: %v\n%s", err, out)
	}
	if got, want := p.Git("status", "--porcelain"), "D greet.sh\n?? lib/\n?? logo.png\n?? test.sh"; got != want {
		p.T.Fatalf("git status is\n%s\nwant\n%s", got, want)
	}
}
