package ledger

import (
	"slices"

	"ledger-mcp/internal/ledger/index"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/rounds"
)

// recentFiles is how many of the latest files a view looks at one by one. Writing
// over a file leaves its folder's stamp as it was, and looking at all would not be flat.
const recentFiles = 128

// A View is the inbox as its index has it. The index chooses and counts; every
// entry that a view returns was read and verified just now. It is for showing, and permits nothing.
type View struct {
	ledger Ledger
	db     *index.DB // nil if the inbox has no folder yet
	// damaged has the files that failed when this view read them, though the index took them for whole.
	damaged []index.Place
}

// View calls read with the up-to-date index. If that proves to be damaged, it calls
// read again with a new one. Read must not call other methods of l that use the index.
func (l Ledger) View(read func(*View) error) error { return l.view(recentFiles, read) }

// Peek is [Ledger.View] for a caller that runs at every turn. It does not look for files that were written over.
func (l Ledger) Peek(read func(*View) error) error { return l.view(0, read) }

func (l Ledger) view(recent int, read func(*View) error) error {
	now, err := l.survey()
	if err != nil {
		return err
	}
	if now.isEmpty() {
		return read(&View{ledger: l})
	}
	overwritten := func(db *index.DB) (places []index.Place) {
		for _, f := range slices.Concat(db.LatestFiles(recent), db.FailingFiles()) {
			if l.hasChanged(f) {
				places = append(places, f.Place)
			}
		}
		return places
	}
	if failure := l.withIndex(func(x *Index) error {
		v := &View{ledger: l, db: x.db}
		if err := l.read(x, now, overwritten, func() { err = read(v) }); err != nil || len(v.damaged) == 0 {
			return err
		}
		return l.read(x, now, func(*index.DB) []index.Place { return v.damaged }, func() {}) // so that the next view has them among its failures
	}); failure != nil {
		return failure
	}
	return err
}

// Groups returns the groups of all lists.
func (v *View) Groups() []Group {
	if v.db == nil {
		return nil
	}
	return v.db.Groups()
}

// Size returns the number of members of some groups.
func Size(groups []Group) (size int) {
	for _, g := range groups {
		size += g.Size
	}
	return size
}

// Oldest returns the ids of the first proposals of some groups, at most limit of them unless that is 0.
func (v *View) Oldest(groups []Group, limit int) []string {
	return v.ids(groups, index.Page{Limit: limit})
}

// Newest is [View.Oldest] from the other end. It starts after a proposal, unless that is nil.
func (v *View) Newest(groups []Group, after *rounds.Proposal, limit int) []string {
	page := index.Page{NewestFirst: true, Limit: limit}
	if after != nil {
		page.After = index.Member{ID: after.ID, CreatedAt: after.CreatedAt}
	}
	return v.ids(groups, page)
}

func (v *View) ids(groups []Group, page index.Page) (ids []string) {
	if len(groups) == 0 {
		return nil
	}
	for _, m := range v.db.Members(groups, page) {
		ids = append(ids, m.ID)
	}
	return ids
}

// Proposal returns the verified proposal with an id, linked to its revisions, and
// its row as a listing has it. The proposal is nil if there is none.
func (v *View) Proposal(id string) (*rounds.Proposal, Row) {
	g := newGathering(v)
	g.addRevisions(id)
	p := g.graph(v.ledger.Trust).Find(id)
	if p == nil {
		return nil, Row{}
	}
	var files []Row
	for _, row := range g.rows {
		if row.OK() && row.ID == id {
			files = append(files, *row)
		}
	}
	return p, collapse(files)[0]
}

// Change is [Ledger.Change] for the row of a verified proposal.
func (v *View) Change(proposal Row) (*Change, error) {
	return v.ledger.change(v, nil, proposal, v.ledger.changeID(proposal))
}

// Failures returns the files that failed to verify when they were last read, and still do.
func (v *View) Failures() []Row {
	if v.db == nil {
		return nil
	}
	files := v.db.FailingFiles()
	for _, id := range v.Oldest(v.List(collisions), 0) {
		files = append(files, slices.DeleteFunc(v.db.FilesAbout(id), func(f index.File) bool { return f.ID != id || f.Failing })...)
	}
	rows := v.read(files)
	kernel.Resolve(reportsOf(rows), v.ledger.Trust)
	return collapse(slices.DeleteFunc(rows, func(r Row) bool { return r.OK() }))
}

// Verified returns how many rows of a listing of the inbox's folders would verify.
func (v *View) Verified(dirs []string) int {
	if len(dirs) == 1 {
		return Size(v.List(entries)) + Size(v.List(copies))
	}
	return Size(v.List(entries))
}

// List returns the groups of one list.
func (v *View) List(name string) []Group {
	return slices.DeleteFunc(v.Groups(), func(g Group) bool { return g.List != name })
}

func (v *View) read(files []index.File) []Row {
	places := make([]index.Place, len(files))
	for i, f := range files {
		places[i] = f.Place
	}
	rows, _ := v.ledger.readPlaces(places)
	for _, row := range rows {
		if row.OK() {
			continue
		}
		if place := v.ledger.placeOf(row); slices.ContainsFunc(files, func(f index.File) bool { return f.Place == place && !f.Failing }) {
			v.damaged = append(v.damaged, place)
		}
	}
	return rows
}

func (v *View) about(id string) []Row {
	if v.db == nil {
		return nil
	}
	rows := v.read(v.db.FilesAbout(id))
	slices.SortStableFunc(rows, inListingOrder)
	return rows
}

func (v *View) withChange(changeID string) []string {
	if v.db == nil {
		return nil
	}
	return v.db.WithChange(changeID)
}
