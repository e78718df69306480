package home

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
)

// The kinds of [Allowance].
const (
	// ProjectPolicy is for the project's policy. Its subject is the branch that has it, and a project has at most one.
	ProjectPolicy = "policy"
	// BranchPolicy is for a policy that its subject, a branch, has changed. It holds only for landings there.
	BranchPolicy = "branch-policy"
	// Reviewer lets agents start its subject, a client, as a headless reviewer.
	Reviewer = "reviewer"
)

const allowancesName = "allowances.json"

// An Allowance is a person's lasting consent to something in one project.
type Allowance struct {
	Kind    string `json:"kind"`
	Subject string `json:"subject"`
	// Digest is of what was allowed. The allowance covers nothing else.
	Digest  string    `json:"digest"`
	GivenAt time.Time `json:"givenAt"`
	// Shown is what the person read.
	Shown string `json:"shown"`

	// A [ProjectPolicy] also keeps what it grants, so that using that takes no git process.
	Signers    []string `json:"signers,omitempty"` // lines of allowed_signers
	Mirror     string   `json:"mirror,omitempty"`
	MirrorURLs []string `json:"mirrorUrls,omitempty"`
}

// Allowances are all that a person has given in one project.
type Allowances []Allowance

// ReadAllowances reads those in dir, a project's folder in the home.
func ReadAllowances(dir string) (Allowances, error) {
	var all Allowances
	if _, err := tree.LoadJSON(dir, allowancesName, &all); err != nil {
		return nil, fault.New(fault.IO, "%s: %v", filepath.Join(dir, allowancesName), err).WithHint("Delete that file, and run `ledger-mcp allow` again.")
	}
	return all, nil
}

// EditAllowances rewrites those in dir, one editor at a time.
func EditAllowances(ctx context.Context, dir string, edit func(Allowances) Allowances) error {
	folder, err := tree.Make(dir, 0o700)
	if err != nil {
		return err
	}
	defer folder.Close()
	lock, err := filelock.Acquire(ctx, filepath.Join(dir, allowancesName+".lock"))
	if err != nil {
		return err
	}
	defer lock.Release()
	all, err := ReadAllowances(dir)
	if err != nil {
		return err
	}
	return tree.SaveJSON(dir, allowancesName, edit(all))
}

// Policy returns the allowance of the project's policy, which is zero if there is none.
func (all Allowances) Policy() Allowance {
	if i := slices.IndexFunc(all, func(a Allowance) bool { return a.Kind == ProjectPolicy }); i >= 0 {
		return all[i]
	}
	return Allowance{}
}

// Cover reports whether wanted has been given.
func (all Allowances) Cover(wanted Allowance) bool {
	return slices.ContainsFunc(all, func(a Allowance) bool { return wanted.replaces(a) && a.Digest == wanted.Digest })
}

// Outdated reports whether wanted was given as it stood earlier, and has changed since.
func (all Allowances) Outdated(wanted Allowance) bool {
	return slices.ContainsFunc(all, wanted.replaces) && !all.Cover(wanted)
}

// With returns the allowances with given in place of an earlier one for the same thing.
func (all Allowances) With(given Allowance) Allowances {
	return append(slices.DeleteFunc(slices.Clone(all), given.replaces), given)
}

// AddSigners returns the home's trust with the allowance's signers added. The home's wins on a name.
func (a Allowance) AddSigners(trust kernel.Trust) (kernel.Trust, error) {
	file, now := []byte(strings.Join(a.Signers, "\n")), time.Now()
	grants, err := kernel.ParseSigners(file, now)
	if err != nil {
		return kernel.Trust{}, fmt.Errorf("%s: %w", allowancesName, err)
	}
	for _, grant := range grants {
		grant.Fallback = true
		trust.Grants = append(trust.Grants, grant)
	}
	signoffKeys, err := kernel.ParseSignoffKeys(file, now)
	trust.SignoffKeys = append(trust.SignoffKeys, signoffKeys...)
	return trust, err
}

func (a Allowance) replaces(earlier Allowance) bool {
	return a.Kind == earlier.Kind && (a.Subject == earlier.Subject || a.Kind == ProjectPolicy)
}
