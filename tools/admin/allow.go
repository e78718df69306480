package admin

import (
	"cmp"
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
}

// The verbs by which a person allows a policy to take effect.
var (
	// ShowAllowance returns the allowance that landing onto a branch needs; "" is the default branch.
	ShowAllowance = verb.ForPerson("allow", showAllowance)
	// LookUpAllowance says whether any other allowance has been given.
	LookUpAllowance = on("allow", itself, func(_ context.Context, s *session.Session, wanted home.Allowance) (WantedAllowance, error) {
		given, err := s.Allowances()
		return WantedAllowance{wanted, given.Cover(wanted)}, cmp.Or(requirePerson(s.Config), err)
	})
	// Allow gives the allowance that [ShowAllowance] returned and the person has read.
	Allow = on("allow", itself, func(ctx context.Context, s *session.Session, shown home.Allowance) (verb.None, error) {
		if err := requirePerson(s.Config); err != nil {
			return verb.None{}, err
		}
		return verb.None{}, s.Allow(ctx, shown)
	})
	// ListAllowances lists them all.
	ListAllowances = on("allow list", (*session.Session).Allowances, func(_ context.Context, all home.Allowances, _ verb.None) (Allowances, error) {
		return Allowances{all}, nil
	})
	// RevokeAllowances removes those with the given kind or subject, or for "" all, and returns them.
	RevokeAllowances = on("allow revoke", itself, revokeAllowances)
)

func itself(s *session.Session) (*session.Session, error) { return s, nil }

func requirePerson(config session.Config) error {
	if !config.Terminal || len(config.Shells) > 0 {
		return fault.New(gate.HumanRequired, "allow needs a person at a terminal, not a pipe or an agent's shell").
			WithHint("Ask your person to run it in a terminal of their own.")
	}
	return nil
}

func showAllowance(ctx context.Context, c *verb.Call, onto string) (*WantedAllowance, error) {
	if err := requirePerson(c.Config); err != nil {
		return nil, err
	}
	target, err := c.Target(ctx, onto)
	if err != nil {
		return nil, err
	}
	if target.Policy == nil {
		return nil, fault.New(fault.NotFound, "the target branch has no %s", policy.File).WithHint("Run `ledger-mcp init`, and commit what it writes.")
	}
	given, err := c.Allowances()
	return verb.Succeeded(WantedAllowance{target.Allowance, given.Cover(target.Allowance)}, err)
}

func revokeAllowances(ctx context.Context, s *session.Session, which string) (removed Allowances, err error) {
	err = s.EditAllowances(ctx, func(all home.Allowances) home.Allowances {
		return slices.DeleteFunc(all, func(a home.Allowance) bool {
			named := which == "" || which == a.Kind || which == a.Subject
			if named {
				removed.Allowances = append(removed.Allowances, a)
			}
			return named
		})
	})
	if err == nil && removed.Allowances == nil {
		err = fault.New(fault.NotFound, "there is no such allowance in this project").WithHint("`ledger-mcp allow list` shows them.")
	}
	return removed, err
}
