package policy

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/paths"
)

// Requirements are what a change to some files needs, beside the checks.
type Requirements struct {
	Approvals int
	// Reviewers has, for each rule that names any, the patterns of which one must approve.
	Reviewers [][]string
	Signoff   bool
	// Person is set if it changes the policy or the CI configuration, by which every other rule could be undone.
	Person bool
}

// Requires returns what a change to the given files needs: the most that any one of them does.
func (p *Policy) Requires(files []string) Requirements {
	var needs Requirements
	matched := make([]bool, len(p.Rules))
	for _, file := range files {
		approvals := -1
		for i, rule := range p.Rules {
			if !rule.matches(file) {
				continue
			}
			matched[i] = true
			if rule.Approvals != nil && (*rule.Approvals >= p.Approvals || rule.names(file)) {
				approvals = max(approvals, *rule.Approvals)
			}
		}
		if approvals < 0 || Governs(file) { // no rule frees the rules
			approvals = max(approvals, p.Approvals)
		}
		needs.Approvals, needs.Person = max(needs.Approvals, approvals), needs.Person || Governs(file)
	}
	for i, rule := range p.Rules {
		if matched[i] && len(rule.Reviewers) > 0 {
			needs.Reviewers = append(needs.Reviewers, rule.Reviewers)
		}
		needs.Signoff = needs.Signoff || matched[i] && rule.Signoff
	}
	needs.Signoff = needs.Signoff || needs.Person && len(p.Trust.SignoffKeys) > 0
	return needs
}

// Frees reports whether files can change with no proposal, as a bot changes its
// lock files. A policy that asks for checks alone frees nothing by that: it takes a rule.
func (p *Policy) Frees(files []string) bool {
	strict := *p
	if len(p.Checks) > 0 {
		strict.Approvals = max(p.Approvals, 1)
	}
	needs := strict.Requires(files)
	return needs.Approvals == 0 && len(needs.Reviewers) == 0 && !needs.Signoff && !needs.Person
}

// ExemptName returns the exempt signer who signs commits with the key of this fingerprint, or "".
func (p *Policy) ExemptName(key string) string {
	for _, grant := range p.commitKeys {
		if !grant.Valid || grant.Key != key {
			continue
		}
		for _, name := range slices.Concat(grant.Names, p.Exempt) { // either list may hold patterns
			if name != "" && name[0] != '!' && kernel.MatchList(grant.Names, name) && kernel.MatchList(p.Exempt, name) {
				return name
			}
		}
	}
	return ""
}

// matches ignores letter case, since some file systems do.
func (r Rule) matches(file string) bool {
	return slices.ContainsFunc(r.Paths, func(glob string) bool {
		glob, file := paths.Fold(cleanGlob(glob)), paths.Fold(file)
		return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob+"/**", file)
	})
}

// names is the strict [Rule.matches], for a rule that lowers what is needed. Letter case counts, and only
// a glob with no wildcard stands for a folder, or *.md would free any code in a folder named x.md.
func (r Rule) names(file string) bool {
	return slices.ContainsFunc(r.Paths, func(glob string) bool {
		glob = cleanGlob(glob)
		return doublestar.MatchUnvalidated(glob, file) || !strings.ContainsAny(glob, "*?") && doublestar.MatchUnvalidated(glob+"/**", file)
	})
}

// cleanGlob drops the slashes that people put around a path in other tools' files.
func cleanGlob(glob string) string { return strings.Trim(strings.TrimPrefix(glob, "./"), "/") }

// Governs reports whether a file belongs to the policy, or to the configuration of a CI system that would run the audit.
func Governs(file string) bool {
	parts := paths.Parts(file)
	if len(parts) == 0 {
		return false
	}
	switch parts[0] {
	case Dir, ".ci", ".circleci", ".buildkite", ".woodpecker", ".woodpecker.yml", ".woodpecker.yaml", ".gitlab-ci.yml", ".travis.yml",
		".drone.yml", ".cirrus.yml", "azure-pipelines.yml", "azure-pipelines.yaml", "bitbucket-pipelines.yml", "jenkinsfile":
		return true
	case ".github", ".gitea", ".forgejo", ".gitlab":
		// Alone, the name is a file or a link in the folder's place.
		return len(parts) == 1 || slices.Contains([]string{"workflows", "actions", "ci"}, parts[1])
	}
	return false
}
