// Package policy reads a repository's rules for landing, and judges a proposal
// by them. Landing and the audit both ask [Policy.Judge], so they count the same.
package policy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paste"
	"ledger-mcp/kernel/paths"
)

// The files of a policy, in the commit that is landed on.
const (
	Dir         = ".ledger"
	File        = Dir + "/policy.toml"
	SignersFile = Dir + "/allowed_signers"
)

// Invalid is the code of a policy that cannot be read.
const Invalid = "policy-invalid"

// MaxFile is the size in bytes of the largest policy or list of signers.
const MaxFile = 1 << 20

// DefaultTimeout is how long a check may take unless it says otherwise.
const DefaultTimeout = 10 * time.Minute

// A Policy is what a change needs before it lands. Every key but a check's name and run, and a rule's paths, is optional.
type Policy struct {
	// Target is the branch on which commits land.
	Target string `toml:"target"`
	// Mirror is the remote whose branch ledger-mcp holds the evidence.
	Mirror string `toml:"mirror"`
	// Approvals is how many a change needs where no rule says otherwise.
	Approvals int `toml:"approvals"`
	// Exempt has patterns of the signers whose git-signed commits pass unreviewed.
	Exempt []string `toml:"exempt"`
	Checks []Check  `toml:"check"`
	Rules  []Rule   `toml:"rule"`

	// Trust holds the keys of [SignersFile], and no others.
	Trust kernel.Trust `toml:"-"`
	// commitKeys are those of its keys that may sign git commits, if anyone is exempt.
	commitKeys []kernel.Grant
}

// A Check is a command that must pass on the tree that lands.
type Check struct {
	Name  string   `toml:"name"`
	Setup []string `toml:"setup"`
	Run   []string `toml:"run"`
	// Env names the variables that are passed on to it.
	Env []string `toml:"env"`
	// Cache names the folders of the checkout that are kept between runs.
	Cache   []string `toml:"cache"`
	Timeout Timeout  `toml:"timeout"`
}

// A Timeout is written as 90s or 10m.
type Timeout struct{ time.Duration }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *Timeout) UnmarshalText(text []byte) (err error) {
	if t.Duration, err = time.ParseDuration(string(text)); err != nil || t.Duration <= 0 {
		return errors.New(`timeout is not a time such as "90s" or "10m"`)
	}
	return nil
}

// A Rule changes what is needed for the files that it matches.
type Rule struct {
	// Paths are globs from the project's root, in which ** crosses folders. A folder stands for all that is in it.
	// A rule that lowers the approvals takes them more strictly: see [Rule.names].
	Paths []string `toml:"paths"`
	// Approvals, if set, takes the place of the policy's.
	Approvals *int `toml:"approvals"`
	// Reviewers has patterns of names, one of which must approve.
	Reviewers []string `toml:"reviewers"`
	Signoff   bool     `toml:"signoff"`
}

// Parse reads a policy and its signers, as they stand at now.
func Parse(file, signers []byte, now time.Time) (*Policy, error) {
	p := &Policy{Approvals: 1}
	text, err := paste.Text(file)
	if err == nil {
		err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(p)
	}
	if err == nil {
		err = p.validate()
	}
	if err != nil {
		return nil, fault.New(Invalid, "%s: %s", File, explain(err)).WithHint("Fix the file, and commit it.")
	}
	if signers, err = paste.Text(signers); err == nil {
		p.Trust.Grants, err = kernel.ParseSigners(signers, now)
	}
	if err == nil {
		p.Trust.SignoffKeys, err = kernel.ParseSignoffKeys(signers, now)
	}
	if err == nil && len(p.Exempt) > 0 {
		p.commitKeys, err = kernel.ParseCommitKeys(signers, now)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", SignersFile, err)
	}
	return p, nil
}

// explain words an error of the TOML decoder with its line.
func explain(err error) string {
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := strict.Errors[0].Position()
		return fmt.Sprintf("line %d: there is no key %q", line, strings.Join(strict.Errors[0].Key(), "."))
	}
	if decoding, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := decoding.Position()
		return fmt.Sprintf("line %d: %s", line, strings.TrimPrefix(decoding.Error(), "toml: "))
	}
	return err.Error()
}

// validate checks what TOML's types cannot, and fills in the checks' defaults.
func (p *Policy) validate() error {
	if p.Approvals < 0 {
		return errors.New("approvals is negative")
	}
	if strings.HasPrefix(p.Target, "-") || strings.HasPrefix(p.Mirror, "-") {
		return errors.New("target and mirror cannot start with a dash")
	}
	for i := range p.Checks {
		check := &p.Checks[i]
		check.Timeout.Duration = cmp.Or(check.Timeout.Duration, DefaultTimeout)
		if slices.ContainsFunc(p.Checks[:i], func(earlier Check) bool { return earlier.Name == check.Name }) {
			return fmt.Errorf("two checks are named %q", check.Name)
		}
		if err := check.validate(); err != nil {
			return fmt.Errorf("check %d: %w", i+1, err)
		}
	}
	for i, rule := range p.Rules {
		if err := rule.validate(); err != nil {
			return fmt.Errorf("rule %d: %w", i+1, err)
		}
	}
	return nil
}

func (c *Check) validate() (err error) {
	switch {
	case strings.TrimSpace(c.Name) == "":
		return errors.New("name is missing")
	case len(c.Run) == 0 || c.Run[0] == "":
		return errors.New(`run is missing; write a program and its arguments, as in ["npm", "test"]`)
	case slices.ContainsFunc(c.Env, func(name string) bool { return name == "" || strings.Contains(name, "=") }):
		return errors.New("env takes the names of variables, not their values")
	}
	for i, folder := range c.Cache {
		if c.Cache[i], err = paths.Clean(folder); err != nil {
			return fmt.Errorf("cache: %w", err)
		}
	}
	return nil
}

func (r Rule) validate() error {
	switch {
	case len(r.Paths) == 0:
		return errors.New("paths is missing")
	case r.Approvals != nil && *r.Approvals < 0:
		return errors.New("approvals is negative")
	}
	for _, glob := range r.Paths {
		if !doublestar.ValidatePattern(glob) || paths.Check(cleanGlob(glob)) != nil {
			return fmt.Errorf("%q is not a glob from the project's root", glob)
		}
	}
	return nil
}
