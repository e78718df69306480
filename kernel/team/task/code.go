package task

import (
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

// Code says where a task's work is: in a proposal, in a commit, or both.
type Code struct {
	Proposal string `json:"proposal,omitzero"`
	Commit   string `json:"commit,omitzero"`
}

func checkCode(c Code) error {
	if c.Commit != "" && !kernel.IsCommit(c.Commit) {
		return fault.Invalid("Complete the task through ledger-mcp, which finds the commit.", "commit: %.80q is not a whole commit id", c.Commit)
	}
	if c.Proposal != "" {
		return team.CheckName("proposal", c.Proposal)
	}
	return nil
}

// Foundation is the code of a completed task on which another depends.
type Foundation struct {
	Task string `json:"task"`
	Code
}

// foundations returns the code of r's dependencies, as far as their completions named it.
func (r record) foundations(v state.View) (all []Foundation) {
	for _, id := range r.DependsOn {
		if d, _ := tasks.Get(v, kind.Key(id)); d.Code != (Code{}) {
			all = append(all, Foundation{id, d.Code})
		}
	}
	return all
}
