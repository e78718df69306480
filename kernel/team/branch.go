package team

import (
	"cmp"
	"strings"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
)

// Main is the branch that every project has.
const Main = "main"

// Codes of refusals that concern a branch.
const (
	UnknownBranch = "unknown-branch"
	BranchExists  = "branch-exists"
)

// Branch is a branch of the conversation. It began as Parent was at event At.
type Branch struct {
	Name      string     `json:"name"`
	Parent    string     `json:"parent,omitzero"`
	At        int64      `json:"at,omitzero"`
	CreatedBy string     `json:"created_by,omitzero"`
	CreatedAt chain.Time `json:"created_at,omitzero"`
}

var (
	branches = state.Table[Branch]{Name: "branches"}
	forked   = state.Type[Branch]{Name: "branch.created", Reduce: func(v state.View, _ *chain.Event, b Branch) {
		branches.Put(v, b.Name, b)
		inherit(v.On(b.Name), b.Parent, b.At)
	}}
)

// inherit replays into v the events of a branch up to event at, starting with those
// that the branch inherited from its own parent.
func inherit(v state.View, name string, at int64) {
	if b, isFork := branches.Get(v.On(""), name); isFork {
		inherit(v, b.Parent, min(at, b.At))
	}
	v.Replay(name, at)
}

// HappenedOn reports, in a reducer, whether e happened on v's branch and is not being copied into a fork.
func HappenedOn(v state.View, e *chain.Event) bool { return string(e.Branch) == v.Branch }

// Current returns the actor's current branch.
func Current(tx *state.Tx) string { return BranchOf(tx, tx.Actor.Name()) }

// Open returns the named branch, or with no name the actor's current one.
func Open(tx *state.Tx, name string) (state.View, error) {
	if name == "" {
		return tx.Branch(Current(tx)), nil
	}
	if exists(tx, name) {
		return tx.Branch(name), nil
	}
	names := []string{Main}
	for _, b := range Forks(tx, tx.Project(), Paging{Limit: 30}).Items {
		names = append(names, b.Name)
	}
	return state.View{}, fault.New(UnknownBranch, "the conversation has no branch %.80q; it has %s", name, strings.Join(names, ", ")).
		WithHint("Leave branch out, or make it with branch_fork. It is not a git branch.")
}

func exists(tx *state.Tx, name string) bool {
	if name == Main {
		return true
	}
	_, found := branches.Get(tx.Project(), name)
	return found
}

// Forks returns a page of the branches other than [Main], by name.
func Forks(tx *state.Tx, _ state.View, p Paging) Page[Branch] {
	return Collect(branches.All(tx.Project(), state.Range{After: p.Cursor}), p.Limit, func(b Branch) (Branch, int, bool) { return b, 0, true })
}

// ForkArgs are the arguments of branch_fork.
type ForkArgs struct {
	Name   string `json:"name"`
	At     *int64 `json:"at,omitzero"`
	Branch string `json:"branch,omitzero"`
}

// Fork makes a branch that holds what another held at an event, by default the last.
func Fork(tx *state.Tx, c Command[ForkArgs]) (Branch, error) {
	parent, err := Open(tx, c.Args.Branch)
	if err := cmp.Or(err, CheckName("name", c.Args.Name)); err != nil {
		return Branch{}, err
	}
	if exists(tx, c.Args.Name) {
		return Branch{}, fault.New(BranchExists, "there is a branch named %s already", c.Args.Name).
			WithHint("Choose another name, or switch to it with agent_set.")
	}
	b := Branch{Name: c.Args.Name, Parent: parent.Branch, At: tx.Head().Seq, CreatedBy: tx.Actor.Name(), CreatedAt: tx.Now}
	if at := c.Args.At; at != nil {
		if *at < 0 || *at > b.At {
			return Branch{}, fault.Invalid("Give a message's seq, or one from `ledger-mcp log`.", "at: the last event is %d", b.At)
		}
		b.At = *at
	}
	forked.Emit(tx.Project(), b, state.About{Subject: b.Name})
	return b, nil
}
