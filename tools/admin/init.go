package admin

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"ledger-mcp/internal/git"
	"ledger-mcp/internal/repopolicy"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/tree"
	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/workspace"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/policy"
)

const codePolicyExists = "policy-exists"

// Initialized is the result of [Init].
type Initialized struct {
	Files  []string `json:"files"`
	Target string   `json:"target"`
	Mirror string   `json:"mirror,omitzero"`
	// Check is the test command that was found, if any. The caller proves it.
	Check *policy.Check `json:"-"`
	// Grants says what the policy grants. Allowed is false in an agent's shell, where nobody can allow that.
	Grants  string `json:"grants"`
	Allowed bool   `json:"allowed"`
}

// Init writes a project's first policy to the work tree, and gives the person's allowance for it.
var Init = verb.ForPerson("init", initPolicy)

func initPolicy(ctx context.Context, c *verb.Call, _ verb.None) (*Initialized, error) {
	project, err := c.Project()
	if err != nil {
		return nil, err
	}
	if !project.Git {
		return nil, fault.New(workspace.NoProject, "a policy is read from commits, and %s is no git repository", project.Root).WithHint("Run `git init` first.")
	}
	files, err := tree.Open(project.Root)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	current, err := c.PeekTarget(ctx)
	if err != nil {
		return nil, err
	}
	if err := requireNoPolicy(files, current); err != nil {
		return nil, err
	}
	starter, err := draftStarter(ctx, c, project.Root, current.Commit)
	if err != nil {
		return nil, err
	}
	p := &repopolicy.Policy{Text: starter.Text(), Signers: starter.Signers()}
	if p.Policy, err = policy.Parse(p.Text, p.Signers, time.Now()); err != nil {
		return nil, err
	}
	terms, err := repopolicy.TermsOf(ctx, project.Root, &repopolicy.Target{Policy: p, Source: starter.Target})
	if err != nil {
		return nil, err
	}
	if err := files.Create(policy.SignersFile, p.Signers, 0o666); err != nil {
		return nil, err
	}
	if err := files.Create(policy.File, p.Text, 0o666); err != nil {
		return nil, errors.Join(err, files.Remove(policy.SignersFile))
	}
	done := &Initialized{
		Files: []string{policy.File, policy.SignersFile}, Target: starter.Target, Mirror: starter.Mirror,
		Check: starter.Check, Grants: terms.Describe(), Allowed: len(c.Config.Shells) == 0,
	}
	if !done.Allowed {
		return done, nil
	}
	// It grants nothing until the target has these very terms, which each use checks.
	allowance := session.AllowanceFor(terms)
	allowance.Signers, allowance.Mirror = nil, ""
	return done, c.Allow(ctx, allowance, gate.Terminal)
}

func requireNoPolicy(files *tree.Tree, current *session.Target) error {
	const hint = "Edit it by hand. To join it, have the line that `ledger-mcp key` prints added to " + policy.SignersFile + ", and run `ledger-mcp allow`."
	if current.Policy != nil {
		return fault.New(codePolicyExists, "%s has a policy already", current.Source).WithHint(hint)
	}
	for _, name := range []string{policy.File, policy.SignersFile} {
		if _, err := files.Lstat(name); err == nil {
			return fault.New(codePolicyExists, "%s exists already", name).WithHint(hint)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// draftStarter looks at the repository, whose HEAD is head, and at the person's key.
func draftStarter(ctx context.Context, c *verb.Call, root, head string) (s repopolicy.Starter, err error) {
	key, err := ShowKey.Run(ctx, c, verb.None{})
	if err != nil {
		return s, err
	}
	s.User, s.PublicKey = c.Origin(ctx).User, key.Key
	if s.Target, err = repopolicy.DefaultBranch(ctx, root); err != nil {
		return s, err
	}
	remotes, err := git.Line(ctx, root, "remote")
	if slices.Contains(strings.Fields(remotes), "origin") {
		s.Mirror = "origin"
	}
	if err == nil && head != "" {
		s.Check, err = repopolicy.FindCheck(ctx, root, head)
	}
	return s, err
}
