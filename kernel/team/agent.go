package team

import (
	"cmp"
	"slices"
	"strings"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/roster"
	"ledger-mcp/kernel/state"
)

// NameTaken is the code of a name that another live process holds.
const NameTaken = "name-taken"

const maxProfile = 1000

// Agent is someone who works in the project.
type Agent struct {
	Name    string `json:"agent"`
	Branch  string `json:"branch"`
	Online  bool   `json:"online"`
	Profile string `json:"profile,omitzero"`
}

// presence lists the sessions that have used a name. Some may have ended.
type presence struct {
	Name     string   `json:"name"`
	Sessions []string `json:"sessions"`
	// GitBranch is set on an event that reports one.
	GitBranch *string `json:"git_branch,omitzero"`
}

type assignment struct {
	Branch string `json:"branch"`
}

// These are separate tables so that a waiting call, which reads only the current
// branch, is not woken when a presence or a profile changes.
var (
	presences       = state.Table[presence]{Name: "presences"}
	currentBranches = state.Table[string]{Name: "current-branches"}
	profiles        = state.Table[int64]{Name: "profiles"}

	presenceChanged = state.Type[presence]{Name: "agent.status_updated", Reduce: func(v state.View, _ *chain.Event, p presence) {
		presences.Put(v, p.Name, presence{Name: p.Name, Sessions: p.Sessions})
		if p.GitBranch != nil {
			gitBranches.Put(v, p.Name, *p.GitBranch)
		}
	}}
	branchAssigned = state.Type[assignment]{Name: "agent.branch_assigned", Reduce: func(v state.View, e *chain.Event, p assignment) {
		currentBranches.Put(v, e.Actor(), p.Branch)
	}}
	profileUpdated = state.Type[struct{}]{Name: "profile.updated", Reduce: func(v state.View, e *chain.Event, _ struct{}) {
		profiles.Put(v, e.Actor(), e.Seq)
	}}
)

// Resolve returns the full name of a known agent. On a hub, a name without a
// member is one of the actor's own member's agents.
func Resolve(tx *state.Tx, name string) (string, error) {
	name = strings.TrimPrefix(strings.TrimSpace(name), "@")
	if own := qualify(tx, name); roster.Listed(tx, own) || own == tx.Actor.Name() {
		return own, nil
	}
	return name, roster.Check(tx, name)
}

// qualify returns the full name of an agent of the actor's member: member/agent on a hub.
func qualify(tx *state.Tx, agent string) string {
	return state.Actor{Member: tx.Actor.Member, Agent: agent}.Name()
}

// otherSessions returns the live sessions other than the actor's that use a name, and
// whether the actor's session uses it too.
func otherSessions(tx *state.Tx, name string) (live []string, present bool) {
	p, _ := presences.Get(tx.Project(), name)
	present = slices.Contains(p.Sessions, tx.Actor.Session)
	return slices.DeleteFunc(p.Sessions, func(s string) bool { return s == tx.Actor.Session || !tx.Alive(s) }), present
}

// MarkOnline records that the actor's process uses its name, which shows it as online
// until the process ends.
func MarkOnline(tx *state.Tx) {
	if live, present := otherSessions(tx, tx.Actor.Name()); !present {
		presenceChanged.Emit(tx.Project(), presence{Name: tx.Actor.Name(), Sessions: append(live, tx.Attend())}, state.About{})
	}
}

// SetArgs are the arguments of agent_set.
type SetArgs struct {
	Name    string  `json:"name,omitzero"`
	Branch  string  `json:"branch,omitzero"`
	Profile *string `json:"profile,omitzero"`
}

// SetCommand is the command of [Set]. When Args has a name, the actor must already have that name.
type SetCommand struct {
	Args SetArgs `json:"args"`
	// Was is the name that the process gives up.
	Was string `json:"was,omitzero"`
}

// Set takes a name, switches branch and replaces the profile, each only if Args asks for it.
func Set(tx *state.Tx, c SetCommand) (Agent, error) {
	name, branch := tx.Actor.Name(), c.Args.Branch
	if c.Args.Name != "" {
		if live, _ := otherSessions(tx, name); len(live) > 0 {
			return Agent{}, fault.New(NameTaken, "another live process is named %s", name).
				WithHint("Choose another name. This one is free once that process ends.")
		}
		if was := qualify(tx, c.Was); was != name {
			if live, present := otherSessions(tx, was); present {
				presenceChanged.Emit(tx.Project(), presence{Name: was, Sessions: live}, state.About{})
			}
			// A name that has never chosen a branch keeps the one that the process was on.
			if _, chosen := currentBranches.Get(tx.Project(), name); !chosen {
				previous, _ := currentBranches.Get(tx.Project(), was)
				branch = cmp.Or(branch, previous)
			}
		}
		MarkOnline(tx)
	}
	if branch != "" {
		to, err := Open(tx, branch)
		if err != nil {
			return Agent{}, err
		}
		switchTo(tx, to)
	}
	if profile := c.Args.Profile; profile != nil && *profile != describe(tx, name).Profile {
		if err := Optional("profile", *profile, maxProfile); err != nil {
			return Agent{}, err
		}
		profileUpdated.Emit(tx.Project(), struct{}{}, state.About{Text: *profile})
	}
	return describe(tx, name), nil
}

func describe(tx *state.Tx, name string) Agent {
	v := tx.Project()
	seq, _ := profiles.Get(v, name)
	_, profile := Texts(v, seq)
	return Agent{Name: name, Branch: BranchOf(tx, name), Profile: profile, Online: IsOnline(tx, name)}
}

// IsOnline reports whether a server is running under a name.
func IsOnline(tx *state.Tx, name string) bool {
	p, _ := presences.Get(tx.Project(), name)
	return slices.ContainsFunc(p.Sessions, tx.Alive)
}

// Agents returns a page of those who have used the team's tools through a server, by name.
func Agents(tx *state.Tx, _ state.View, p Paging) Page[Agent] {
	return Collect(presences.All(tx.Project(), state.Range{After: p.Cursor}), p.Limit, func(p presence) (Agent, int, bool) {
		return describe(tx, p.Name), 0, true
	})
}

// BranchOf returns the named agent's current branch.
func BranchOf(tx *state.Tx, name string) string {
	branch, _ := currentBranches.Get(tx.Project(), name)
	return cmp.Or(branch, Main)
}
