package note

import (
	"cmp"
	"iter"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

// Note is one version of a note.
type Note struct {
	ID      string     `json:"id"`
	Kind    string     `json:"kind"`
	Name    string     `json:"name"`
	Owner   string     `json:"owner,omitzero"`
	Version int        `json:"version"`
	By      string     `json:"by"`
	At      chain.Time `json:"at"`
	Active  *bool      `json:"active,omitzero"` // for a rule
	Text    string     `json:"text"`
}

func (r record) describe(v state.View) Note {
	n := Note{ID: r.ID, Kind: r.Kind, Owner: r.Owner, Version: r.Version, By: r.By, At: r.At}
	n.Name, n.Text = team.Texts(v, r.Seq)
	if r.Kind == Rule {
		n.Active = new(!r.Inactive)
	}
	return n
}

// ReadArgs are the arguments of note_read.
type ReadArgs struct {
	ID      string `json:"id,omitzero"`
	Kind    string `json:"kind,omitzero"`
	Name    string `json:"name,omitzero"`
	Owner   string `json:"owner,omitzero"`
	Version int    `json:"version,omitzero"`
	Branch  string `json:"branch,omitzero"`
	team.Paging
}

// One reports whether the arguments name a single note. The cursor is then a position in its text.
func (args ReadArgs) One() bool { return args.ID != "" || args.Name != "" }

// Read returns one note, or a page of them by age.
func Read(tx *state.Tx, c team.Command[ReadArgs]) (page team.Page[Note], err error) {
	args := c.Args
	v, err := team.Open(tx, args.Branch)
	if err != nil {
		return page, err
	}
	if args.Owner != "" {
		args.Kind = cmp.Or(args.Kind, Workspace)
		if args.Kind != Workspace {
			return page, fault.Invalid("Leave it out.", "owner: only a workspace note has one")
		}
		if args.Owner, err = team.Resolve(tx, args.Owner); err != nil {
			return page, err
		}
	}
	if args.One() {
		r, err := args.find(tx, v)
		return team.Page[Note]{Items: []Note{r.describe(v)}}, err
	}
	from, err := args.From(false)
	source := notes.All(v, from)
	switch {
	case args.Version != 0:
		return page, fault.Invalid("Give id, or kind and name.", "version: no note is named")
	case args.Owner != "":
		source = team.List(notes, v, Workspace+"/"+args.Owner, from)
	case args.Kind != "":
		source = team.List(notes, v, args.Kind, from)
	}
	return collect(v, source, args.Limit), err
}

func (args ReadArgs) find(tx *state.Tx, v state.View) (record, error) {
	r, found := notes.Get(v, idKind.Key(args.ID))
	if args.ID == "" {
		if args.Kind == "" {
			return r, fault.Invalid("Give kind with name.", "kind: missing")
		}
		if args.Kind == Workspace {
			args.Owner = cmp.Or(args.Owner, tx.Actor.Name())
		}
		r, found = findByName(v, digest.Parts(args.Kind, args.Owner, args.Name))
	}
	name := cmp.Or(args.ID, args.Name)
	if found && args.Version != 0 && args.Version != r.Version {
		name = versionKey(r.ID, args.Version)
		r, found = superseded.Get(v, name)
	}
	if !found {
		return r, team.NotFound(v, "note", name, "note_read without id or name lists the notes.")
	}
	return r, nil
}

func collect(v state.View, source iter.Seq2[string, record], limit int) team.Page[Note] {
	return team.Collect(source, limit, func(r record) (Note, int, bool) {
		n := r.describe(v)
		return n, len(n.Text), true
	})
}

// All returns a page of a branch's notes, by age.
func All(_ *state.Tx, v state.View, p team.Paging) team.Page[Note] {
	return collect(v, notes.All(v, state.Range{After: p.Cursor}), p.Limit)
}

// Rules returns up to limit of the active rules, and how many there are.
func Rules(v state.View, limit int) (rules []Note, total int) {
	return collect(v, team.List(notes, v, activeRules, state.Range{}), limit).Items, notes.Count(v, activeRules)
}
