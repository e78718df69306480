package repopolicy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/paste"
	"ledger-mcp/kernel/policy"
	"ledger-mcp/kernel/secret"
)

// Terms are what a person allows of a policy: the parts that grant something.
// Its rules only restrict, so they need no allowance.
type Terms struct {
	*Target
	// MirrorURLs are where git fetches and pushes for the policy's mirror, with no
	// credentials. There are none if it names no remote of this clone.
	MirrorURLs []string
}

// TermsOf returns the terms of a target that has a policy.
func TermsOf(ctx context.Context, dir string, t *Target) (Terms, error) {
	granting := *t
	granting.Policy = cmp.Or(t.Within, t.Policy)
	urls, err := RemoteURLs(ctx, dir, t.Policy.Mirror)
	return Terms{&granting, urls}, err
}

// RemoteURLs returns the addresses of a remote, after insteadOf and with no credentials: first the one that it fetches from.
func RemoteURLs(ctx context.Context, dir, remote string) ([]string, error) {
	if remote == "" {
		return nil, nil
	}
	out, err := git.Run(ctx, dir, "remote", "-v")
	var urls []string
	for line := range strings.Lines(string(out)) {
		if rest, ours := strings.CutPrefix(line, remote+"\t"); ours && strings.Contains(rest, " (") {
			urls = append(urls, git.Redact(rest[:strings.LastIndex(rest, " (")]))
		}
	}
	return slices.Compact(urls), err
}

// SignerLines returns the lines of the policy's signers, less comments and blank ones.
func (p *Policy) SignerLines() []string {
	text, _ := paste.Text(p.Signers) // It has been parsed.
	var lines []string
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

// Digest changes with the signers, the checks and the mirror. For a policy that
// has diverged it changes with the rules too, since nothing shows that those were reviewed.
func (t Terms) Digest() string {
	p := t.Policy
	parts := []string{digest.Parts(p.SignerLines()...), p.Mirror, digest.Parts(t.MirrorURLs...)}
	for _, check := range p.Checks {
		parts = append(parts, digest.Parts(check.Name, check.Command(), digest.Parts(check.Env...), digest.Parts(check.Cache...), check.Timeout.String()))
	}
	if t.Diverged {
		parts = append(parts, string(p.Text))
	}
	return digest.Parts(parts...)
}

// Describe says what will run, who is trusted, and what is published where. The
// policy's own words are indented and on one line, so that they cannot pass for ours.
func (t Terms) Describe() string {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(frame.Line(fmt.Sprintf(format, args...)) + "\n") }
	p := t.Policy
	if p.Commit != "" {
		line("From %s in commit %.12s of %s.", policy.File, p.Commit, cmp.Or(t.Source, "HEAD"))
	}
	if len(p.Checks) == 0 {
		line("No command will run.")
	} else {
		line("These commands will run on this machine, on code that agents propose:")
	}
	for _, check := range p.Checks {
		line("  * %s: %s", check.Name, check.Shown())
		if len(check.Env) > 0 {
			line("      given your variables %s", strings.Join(check.Env, ", "))
		}
	}
	line("Keys that will be trusted in this project, unless you list another for the name: %d", len(p.Trust.Grants)+len(p.Trust.SignoffKeys))
	keys := func(grants []kernel.Grant, purpose string) {
		for _, grant := range grants {
			line("  * %s %s%s", grant.Key, purpose, strings.Join(grant.Names, ","))
		}
	}
	keys(p.Trust.Grants, "as ")
	keys(p.Trust.SignoffKeys, "to sign off as ")
	if len(t.MirrorURLs) == 0 {
		line("Nothing will be published.")
	} else {
		line("A sync will publish each committed change's proposal, reviews, records and earlier rejections,")
		line("and all entries addressed to other signers, to whoever can read the branch %s of:", EvidenceBranch)
	}
	for _, url := range t.MirrorURLs {
		line("  * %s (%s)", url, p.Mirror)
	}
	if t.Diverged {
		line("This is NOT the project's policy: the branch has changed it, or was cut before it changed.")
		line("A branch that is to be merged should be brought up to date instead. For landings on the branch, it reads:")
		for part := range strings.Lines(string(p.Text)) {
			line("    %s", strings.TrimRight(part, "\r\n"))
		}
	}
	masked := secret.Mask(text.String())
	if masked != text.String() {
		masked += "Some values look like secrets and are hidden here. Read them in " + policy.File + ".\n"
	}
	return masked
}
