package team

import (
	"slices"

	"ledger-mcp/kernel/state"
)

// gitBranches holds the git branch that each agent last reported.
var gitBranches = state.Table[string]{Name: "git-branches"}

// ReportGitBranch records the git branch of the actor's work tree, which is empty
// if it is on none. Like [MarkOnline], it shows the actor as online.
func ReportGitBranch(tx *state.Tx, branch string) (struct{}, error) {
	if err := Optional("git branch", branch, MaxTitle); err != nil {
		return struct{}{}, err
	}
	name := tx.Actor.Name()
	if known, _ := gitBranches.Get(tx.Project(), name); known != branch {
		live, _ := otherSessions(tx, name)
		presenceChanged.Emit(tx.Project(), presence{Name: name, Sessions: append(live, tx.Attend()), GitBranch: &branch}, state.About{})
	}
	return struct{}{}, nil
}

// Worker is an agent with the git branch on which it last worked.
type Worker struct {
	Agent
	GitBranch string `json:"git_branch,omitzero"`
}

// Workers returns up to [MaxLimit] agents: those that are online, then those that have gone.
func Workers(tx *state.Tx) []Worker {
	var online, gone []Worker
	for _, a := range Agents(tx, tx.Project(), Paging{Limit: MaxLimit}).Items {
		branch, _ := gitBranches.Get(tx.Project(), a.Name)
		if a.Online {
			online = append(online, Worker{a, branch})
		} else {
			gone = append(gone, Worker{a, branch})
		}
	}
	return slices.Concat(online, gone)
}
