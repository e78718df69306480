package branch

import (
	"context"
	"slices"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/internal/repopolicy"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/secret"
)

// The keys of a landed commit's trailers.
const (
	proposalKey = "Ledger-Proposal"
	reviewerKey = "Reviewed-by"
)

// Message returns the message of a proposal's commit. The title and the rationale
// are the author's, so a line of theirs that could pass for one of our trailers is quoted.
func Message(title, rationale, digest string, reviewers []string) string {
	paragraphs := []string{quoteLine(frame.Line(strings.Join(strings.Fields(title), " ")))}
	var body []string
	for line := range strings.Lines(rationale) {
		body = append(body, quoteLine(frame.Visible(strings.TrimRight(line, "\r\n"))))
	}
	if text := strings.Trim(strings.Join(body, "\n"), "\n"); strings.TrimSpace(text) != "" {
		paragraphs = append(paragraphs, text)
	}
	trailers := []string{proposalKey + ": " + digest}
	for _, reviewer := range reviewers {
		if line := reviewerKey + ": " + frame.Line(reviewer); !slices.Contains(trailers, line) {
			trailers = append(trailers, line)
		}
	}
	// A commit is made to be pushed, and cannot be edited afterwards.
	return secret.Mask(strings.Join(paragraphs, "\n\n")) + "\n\n" + strings.Join(trailers, "\n") + "\n"
}

// quoteLine puts "> " before a line that starts with one of our keys, or at which git would stop looking for trailers.
func quoteLine(line string) string {
	key, _, hasValue := strings.Cut(line, ":")
	key = strings.TrimSpace(key)
	forged := hasValue && (strings.EqualFold(key, proposalKey) || strings.EqualFold(key, reviewerKey))
	divider := line == "---" || strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "---\t") || strings.Contains(line, "- >8 -")
	if forged || divider {
		return "> " + line
	}
	return line
}

func subjectOf(message string) string {
	subject, _, _ := strings.Cut(message, "\n")
	return frame.Clip(subject, 200)
}

// trailer returns the option of "git rev-list" that finds the commits whose trailer has a value, which is a basic regular expression.
func trailer(value string) string {
	return "--grep=^[[:space:]]*" + proposalKey + ": " + value + "[[:space:]]*$"
}

// FindByContent returns a commit in tip's history that made p's change and names no proposal, or "".
func FindByContent(ctx context.Context, trees *worktree.Trees, tip string, p *patch.Patch) (string, error) {
	return trees.MadeIn(ctx, tip, p, "--basic-regexp", "--invert-grep", trailer(".*"))
}

// Find returns the last commit in tip's history whose trailer names a proposal, or "". None can
// be as old as the proposal's base, so the search ends there if that is given and at hand.
func Find(ctx context.Context, dir, tip, base, digest string) (string, error) {
	if tip == "" || tip == base {
		return "", nil
	}
	return find(ctx, dir, base, digest, tip)
}

// FindOnAny is [Find] in every branch, local or remote.
func FindOnAny(ctx context.Context, dir, base, digest string) (string, error) {
	return find(ctx, dir, base, digest, "--branches", "--exclude=*/"+repopolicy.EvidenceBranch, "--remotes")
}

func find(ctx context.Context, dir, base, digest string, tips ...string) (string, error) {
	args := append([]string{"rev-list", "--max-count=1", "--ignore-missing", "--basic-regexp", trailer(digest)}, tips...)
	if base != "" {
		args = append(args, "^"+base)
	}
	return git.Local(dir).WithEnv("GIT_NO_REPLACE_OBJECTS=1").Line(ctx, append(args, "--")...)
}
