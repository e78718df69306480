package talk

import (
	"cmp"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

// A conversation's modes.
const (
	// Group, the default, allows every message.
	Group = "group"
	// Direct allows none to a channel.
	Direct = "direct"
	// Managed allows only those of the manager and of who has the floor.
	Managed = "managed"
)

// Codes of refusals that concern the mode.
const (
	OutOfTurn  = "out-of-turn"
	WrongMode  = "wrong-mode"
	NotManager = "not-manager"
)

// turn is who may speak on a branch.
type turn struct {
	Mode    string `json:"mode,omitzero"`
	Manager string `json:"manager,omitzero"`
	Floor   string `json:"floor,omitzero"`
	Phase   int64  `json:"phase,omitzero"` // the event that names it
}

var (
	turns        = state.Table[turn]{Name: "turn"}
	modeEvent    = turnEvent("conversation.mode_updated", func(t *turn, _ *chain.Event, p turn) { *t = p })
	managerEvent = turnEvent("conversation.manager_claimed", func(t *turn, e *chain.Event, _ turn) { *t = turn{Mode: Managed, Manager: e.Actor()} })
	floorEvent   = turnEvent("conversation.floor_yielded", func(t *turn, _ *chain.Event, p turn) { t.Floor = p.Floor })
	phaseEvent   = turnEvent("conversation.phase_updated", func(t *turn, e *chain.Event, _ turn) { t.Phase = e.Seq })
)

func turnEvent(name string, change func(*turn, *chain.Event, turn)) state.Type[turn] {
	return state.Type[turn]{Name: name, Reduce: func(v state.View, e *chain.Event, p turn) {
		t := readTurn(v)
		change(&t, e, p)
		turns.Put(v, turns.Name, t)
	}}
}

func readTurn(v state.View) turn {
	t, _ := turns.Get(v, turns.Name)
	t.Mode = cmp.Or(t.Mode, Group)
	return t
}

// checkSend refuses a message that the mode does not allow the actor to send.
func (t turn) checkSend(tx *state.Tx, to string) error {
	switch me := tx.Actor.Name(); {
	case team.IsPerson(me) || team.IsPerson(to): // no mode binds a person, or a reply to one
	case t.Mode == Direct && isChannel(to):
		return fault.New(WrongMode, "the conversation is in direct mode, so %s is closed", to).
			WithHint("Send to an agent, or set the mode to group with channel_set.")
	case t.Mode == Managed && me != t.Manager && me != t.Floor:
		return fault.New(OutOfTurn, "%s has the floor, and %s manages the conversation", cmp.Or(t.Floor, t.Manager), t.Manager).
			WithHint("Wait with message_inbox: a message tells you when you have the floor.")
	}
	return nil
}

// SetArgs are the arguments of channel_set.
type SetArgs struct {
	Join   string `json:"join,omitzero"`
	Leave  string `json:"leave,omitzero"`
	Mode   string `json:"mode,omitzero"`
	Floor  string `json:"floor,omitzero"`
	Phase  string `json:"phase,omitzero"`
	Branch string `json:"branch,omitzero"`
}

// Conversation is a branch's mode, floor and phase.
type Conversation struct {
	Branch  string `json:"branch"`
	Mode    string `json:"mode"`
	Manager string `json:"manager,omitzero"`
	Floor   string `json:"floor,omitzero"`
	Phase   string `json:"phase,omitzero"`
	// Joined are the actor's channels.
	Joined []string `json:"joined"`
}

// Describe returns a branch's conversation.
func Describe(tx *state.Tx, v state.View) Conversation {
	t := readTurn(v)
	phase, _ := team.Texts(v, t.Phase)
	joined, _ := state.Page(channels.List(v, tx.Actor.Name(), state.Range{}), shownChannels)
	return Conversation{Branch: v.Branch, Mode: t.Mode, Manager: t.Manager, Floor: cmp.Or(t.Floor, t.Manager), Phase: phase, Joined: names(joined)}
}

// Set joins and leaves channels, and changes the mode, the floor and the phase, in that order.
func Set(tx *state.Tx, c team.Command[SetArgs]) (Conversation, error) {
	v, err := team.Enter(tx, c.Args.Branch)
	if err != nil {
		return Conversation{}, err
	}
	for _, step := range []struct {
		value string
		apply func(*state.Tx, state.View, string) error
	}{{c.Args.Join, join}, {c.Args.Leave, leave}, {c.Args.Mode, setMode}, {c.Args.Floor, giveFloor}, {c.Args.Phase, setPhase}} {
		if step.value == "" {
			continue
		}
		if err := step.apply(tx, v, step.value); err != nil {
			return Conversation{}, err
		}
	}
	return Describe(tx, v), nil
}

// requireManager refuses an actor who does not manage the conversation.
func (t turn) requireManager(tx *state.Tx) error {
	switch {
	case t.Mode != Managed:
		return fault.New(WrongMode, "the conversation is in %s mode, which has no floor or phase", t.Mode).WithHint("Set mode to managed, which makes you the manager.")
	case t.Manager != tx.Actor.Name():
		return fault.New(NotManager, "%s manages the conversation", t.Manager).WithHint("Leave the mode, floor and phase to the manager.")
	}
	return nil
}

// setMode changes the mode. In managed mode only the manager may, or a hub's admin,
// since the manager may have left the team.
func setMode(tx *state.Tx, v state.View, mode string) error {
	t := readTurn(v)
	if t.Mode == Managed && !tx.Actor.Admin {
		if err := t.requireManager(tx); err != nil {
			return err
		}
	}
	switch {
	case mode == Managed && t.Manager != tx.Actor.Name():
		managerEvent.Emit(v, turn{Mode: Managed}, state.About{})
	case mode != t.Mode:
		modeEvent.Emit(v, turn{Mode: mode}, state.About{})
	}
	return nil
}

// giveFloor lets an agent speak. Only the manager may call it, or a speaker who hands the floor back.
func giveFloor(tx *state.Tx, v state.View, agent string) error {
	t := readTurn(v)
	agent, err := team.Resolve(tx, agent)
	if handsBack := t.Floor == tx.Actor.Name() && agent == t.Manager; !handsBack {
		err = cmp.Or(t.requireManager(tx), err)
	}
	if err == nil && agent != cmp.Or(t.Floor, t.Manager) {
		floorEvent.Emit(v, turn{Floor: agent}, state.About{})
		Notify(tx, v, agent, "floor", "You have the floor.")
	}
	return err
}

func setPhase(tx *state.Tx, v state.View, phase string) error {
	t := readTurn(v)
	err := cmp.Or(t.requireManager(tx), team.Required("phase", phase, team.MaxTitle))
	if old, _ := team.Texts(v, t.Phase); err == nil && old != phase {
		phaseEvent.Emit(v, turn{}, state.About{Title: phase})
	}
	return err
}
