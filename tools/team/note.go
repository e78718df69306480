package team

import (
	"context"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/note"
)

var (
	writeNote = toolOp("note_write", verb.Creates(note.Write))
	readNotes = toolOp("note_read", verb.Reads(note.Read))
)

// Notes is the result of note_read.
type Notes struct {
	Notes []Note `json:"notes"`
	Next  string `json:"next_cursor,omitzero"`
}

// Note is a note as a result shows it.
type Note struct {
	note.Note
	Excerpt
}

func noteRead(ctx context.Context, c *verb.Call, args note.ReadArgs) (*Notes, error) {
	page, err := readNotes.Run(ctx, c, team.Command[note.ReadArgs]{Args: args})
	if err != nil {
		return nil, err
	}
	p := presenterFor(c)
	if args.One() && len(page.Items) == 1 {
		n, err := p.note(page.Items[0], args.Cursor)
		return verb.Succeeded(Notes{[]Note{n}, n.TextCursor}, err)
	}
	notes, next := presented(p, page, func(n note.Note) Note {
		shown, _ := p.note(n, "") // only a cursor can be refused
		return shown
	})
	return &Notes{notes, next}, nil
}

func (p presenter) note(n note.Note, cursor string) (shown Note, err error) {
	shown.Note = n
	shown.Name, shown.Text = p.quote(n.By, n.Name), ""
	shown.Text, shown.TextCursor, err = excerpt(p, n.By, n.Text, cursor, shown)
	return shown, err
}
