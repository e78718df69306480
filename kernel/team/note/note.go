// Package note holds the rules for what a team writes down.
//
// A note has a kind and a name, and in a workspace an owner too. Each write
// adds a version and must say which one it replaces, so nobody overwrites what
// they have not seen. Old versions stay readable.
package note

import (
	"cmp"
	"strconv"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

// The kinds of note.
const (
	KB        = "kb"
	Decision  = "decision"
	Rule      = "rule"
	Workspace = "workspace"
)

// Stale is the code of a write over a version that the writer has not seen.
const Stale = "stale-version"

const idKind team.Kind = "note"

// version is one version of a note.
type version struct {
	ID       string `json:"id"`
	Kind     string `json:"kind"`
	Owner    string `json:"owner,omitzero"`
	Name     string `json:"name_digest"`
	Version  int    `json:"version"`
	Inactive bool   `json:"inactive,omitzero"`
}

type record struct {
	version
	Seq int64      `json:"seq"` // the event that holds the name and the text
	By  string     `json:"by"`  // who wrote those
	At  chain.Time `json:"at"`
}

const activeRules = "active"

var (
	notes = state.Table[record]{Name: "notes", Lists: func(r record) []state.Place {
		places := []state.Place{{List: r.Kind}}
		if r.Owner != "" {
			places = append(places, state.Place{List: Workspace + "/" + r.Owner})
		}
		if r.Kind == Rule && !r.Inactive {
			places = append(places, state.Place{List: activeRules})
		}
		return places
	}}
	// ids holds each note's id by the digest of its name, and superseded its older versions.
	ids        = state.Table[string]{Name: "note-ids"}
	superseded = state.Table[record]{Name: "note-versions"}

	kbEvent        = noteEvent("kb.written")
	decisionEvent  = noteEvent("decision.logged")
	workspaceEvent = noteEvent("workspace.written")
	ruleEvent      = noteEvent("rule.added")
	toggledEvent   = noteEvent("rule.toggled")
	removedEvent   = state.Type[version]{Name: "rule.removed", Reduce: func(v state.View, _ *chain.Event, p version) {
		notes.Delete(v, idKind.Key(p.ID))
		ids.Delete(v, p.Name)
		v.Unindex(p.Kind, p.ID)
	}}
)

// Events returns the event types that this package emits.
func Events() []state.Reducer {
	return []state.Reducer{kbEvent, decisionEvent, workspaceEvent, ruleEvent, toggledEvent, removedEvent}
}

func versionKey(id string, n int) string { return id + "/" + strconv.Itoa(n) }

func noteEvent(name string) state.Type[version] {
	return state.Type[version]{Name: name, Reduce: func(v state.View, e *chain.Event, p version) {
		r, found := notes.Get(v, idKind.Key(p.ID))
		if found {
			superseded.Put(v, versionKey(p.ID, r.Version), r)
		} else {
			ids.Put(v, p.Name, p.ID)
		}
		r.version, r.At = p, e.At
		if e.BodyDigest != "" { // turning a rule on or off keeps its text
			r.Seq, r.By = e.Seq, e.Actor()
		}
		notes.Put(v, idKind.Key(p.ID), r)
		if e.Body != nil {
			v.Index(search.Doc{Kind: p.Kind, ID: p.ID, From: e.Actor(), Source: e.Seq, At: e.At, Title: e.Body.Title, Text: e.Body.Text})
		}
	}}
}

// WriteArgs are the arguments of note_write.
type WriteArgs struct {
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Text    string `json:"text,omitzero"`
	Version int    `json:"version,omitzero"`
	Active  *bool  `json:"active,omitzero"`
	Remove  bool   `json:"remove,omitzero"`
	Branch  string `json:"branch,omitzero"`
}

// Written names the version that a write made.
type Written struct {
	ID      string `json:"id"`
	Version int    `json:"version"`
	Removed bool   `json:"removed,omitzero"`
}

// Write adds a note or a version of one, or removes a rule. A workspace note goes to the actor's own workspace.
func Write(tx *state.Tx, c team.Command[WriteArgs]) (Written, error) {
	args := c.Args
	v, err := team.Enter(tx, args.Branch)
	if err := cmp.Or(err, team.Required("name", args.Name, team.MaxTitle)); err != nil {
		return Written{}, err
	}
	if args.Active != nil && args.Kind != Rule {
		return Written{}, fault.Invalid("Leave it out.", "active: only a rule can be turned on and off")
	}
	if args.Remove && (args.Kind != Rule || args.Text != "" || args.Active != nil) {
		return Written{}, fault.Invalid("Give only kind, name and version with it.", "remove: only a rule can be removed, and it then takes no text or active")
	}
	p := version{ID: idKind.ID(team.NextSeq(tx)), Kind: args.Kind}
	if args.Kind == Workspace {
		p.Owner = tx.Actor.Name()
	}
	p.Name = digest.Parts(p.Kind, p.Owner, args.Name)
	if old, found := findByName(v, p.Name); found {
		p = old.version
	}
	if args.Remove && p.Version == 0 {
		return Written{}, team.NotFound(v, "rule", args.Name, "note_read with kind lists the rules.")
	}
	if args.Version != p.Version {
		return Written{}, staleVersion(p, args)
	}
	if args.Remove {
		removedEvent.Emit(v, p, state.About{Subject: p.ID})
		return Written{ID: p.ID, Version: p.Version, Removed: true}, nil
	}
	p.Version++
	if args.Active != nil {
		p.Inactive = !*args.Active
	}
	if args.Text == "" && args.Active != nil && p.Version > 1 {
		toggledEvent.Emit(v, p, state.About{Subject: p.ID})
		return Written{ID: p.ID, Version: p.Version}, nil
	}
	if err := team.Required("text", args.Text, team.MaxText); err != nil {
		return Written{}, err
	}
	event := map[string]state.Type[version]{KB: kbEvent, Decision: decisionEvent, Rule: ruleEvent, Workspace: workspaceEvent}[p.Kind]
	event.Emit(v, p, state.About{Subject: p.ID, Title: args.Name, Text: args.Text})
	return Written{ID: p.ID, Version: p.Version}, nil
}

func staleVersion(current version, args WriteArgs) error {
	if current.Version == 0 {
		return fault.New(Stale, "version: you have no %s note %q to replace", args.Kind, args.Name).WithHint("Leave version out to add it.")
	}
	return fault.New(Stale, "%s is at version %d, and you gave version %d", current.ID, current.Version, args.Version).
		WithHint("Read it with note_read, merge your change, and write with the version that you read.")
}

func findByName(v state.View, digest string) (record, bool) {
	id, _ := ids.Get(v, digest)
	return notes.Get(v, idKind.Key(id))
}
