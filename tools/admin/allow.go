package admin

import (
	"context"
	"slices"

	"ledger-mcp/internal/home"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/policy"
)

// Allowances are some of what the person has allowed in the project.
type Allowances struct {
	Allowances home.Allowances `json:"allowances"`
}

// WantedAllowance is what a policy needs of the person.
type WantedAllowance struct {
	Allowance home.Allowance
	Given     bool
	// Changed is set if it was given as it stood earlier.
	Changed bool
}

// The verbs by which a person allows a policy to take effect.
var (
	// ShowAllowance returns the allowance that landing onto a branch needs; "" is the default branch.
	ShowAllowance = verb.ForPerson("allow", showAllowance)
	// LookUpAllowance says whether any other allowance has been given.
	LookUpAllowance = verb.ForPerson("allow", lookUpAllowance)
	// Allow gives the allowance that [ShowAllowance] returned and the person has read.
	Allow = verb.ForPerson("allow", func(ctx context.Context, c *verb.Call, shown home.Allowance) (*verb.None, error) {
		return verb.Succeeded(verb.None{}, c.Allow(ctx, shown, gate.Terminal))
	}).AtTerminal()
	// ListAllowances lists them all.
	ListAllowances = on("allow list", (*session.Session).Allowances, func(_ context.Context, all home.Allowances, _ verb.None) (Allowances, error) {
		return Allowances{all}, nil
	})
	// RevokeAllowances removes those with the given kind or subject, or for "" all, and returns them.
	RevokeAllowances = verb.ForPerson("allow revoke", revokeAllowances)
)

func showAllowance(ctx context.Context, c *verb.Call, onto string) (*WantedAllowance, error) {
	target, err := c.Target(ctx, onto)
	if err != nil {
		return nil, err
	}
	if target.Policy == nil {
		return nil, fault.New(fault.NotFound, "the target branch has no %s", policy.File).WithHint("Run `ledger-mcp init`, and commit what it writes.")
	}
	return lookUpAllowance(ctx, c, target.Allowance)
}

func lookUpAllowance(_ context.Context, c *verb.Call, wanted home.Allowance) (*WantedAllowance, error) {
	given, err := c.Allowances()
	return verb.Succeeded(WantedAllowance{wanted, given.Cover(wanted), given.Outdated(wanted)}, err)
}

func revokeAllowances(ctx context.Context, c *verb.Call, which string) (*Allowances, error) {
	var removed Allowances
	err := c.EditAllowances(ctx, func(all home.Allowances) home.Allowances {
		return slices.DeleteFunc(all, func(a home.Allowance) bool {
			named := which == "" || which == a.Kind || which == a.Subject
			if named {
				removed.Allowances = append(removed.Allowances, a)
			}
			return named
		})
	})
	if err != nil {
		return nil, err
	}
	if removed.Allowances == nil {
		return nil, fault.New(fault.NotFound, "there is no such allowance in this project").WithHint("`ledger-mcp allow list` shows them.")
	}
	return verb.Succeeded(removed, c.VoidApprovalsOf(ctx, removed.Allowances))
}
