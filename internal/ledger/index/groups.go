package index

import (
	"cmp"
	"slices"
)

// A Key names a group: the part of a list that has one sender, recipient and note.
// Readers choose groups, of which there are few, and so need not look at every member.
type Key struct{ List, From, To, Note string }

// A Group is a key and the number of its members.
type Group struct {
	Key
	Size int
	seq  int64
}

// A Member is an entry in a group. It may be there once for each Item.
type Member struct{ ID, Item, CreatedAt string }

// Groups returns all that have members.
func (db *DB) Groups() (all []Group) {
	var g Group
	db.each("SELECT seq, list, sender, recipient, note, size FROM groups", nil,
		[]any{&g.seq, &g.List, &g.From, &g.To, &g.Note, &g.Size}, func() { all = append(all, g) })
	return all
}

// Add puts members in a group.
func (db *DB) Add(key Key, members []Member) {
	var seq int64
	db.each("INSERT INTO groups VALUES (NULL, ?, ?, ?, ?, ?5) ON CONFLICT DO UPDATE SET size = size + ?5 RETURNING seq",
		[]any{key.List, key.From, key.To, key.Note, len(members)}, []any{&seq}, func() {})
	for _, m := range members {
		db.exec("INSERT INTO members VALUES (?, ?, ?, ?)", m.ID, seq, m.Item, m.CreatedAt)
	}
}

// Forget takes an entry out of every group, and forgets its change id.
func (db *DB) Forget(id string) {
	db.exec("DELETE FROM changes WHERE id = ?", id)
	for _, seq := range db.texts("DELETE FROM members WHERE id = ? RETURNING grp", id) {
		db.exec("UPDATE groups SET size = size - 1 WHERE seq = ?", seq)
		db.exec("DELETE FROM groups WHERE seq = ? AND size = 0", seq)
	}
}

// A Page asks for some members, in the order of their times and ids.
type Page struct {
	NewestFirst bool
	After       Member // start after this one, unless it is zero
	Limit       int    // 0 for all
}

// Members returns a page of the members of some groups, each entry once.
func (db *DB) Members(groups []Group, page Page) (all []Member) {
	query, order := "> (?2, ?3) ORDER BY created, id", 1
	if page.NewestFirst {
		query, order = "< (?2, ?3) ORDER BY created DESC, id DESC", -1
		if page.After == (Member{}) {
			page.After.CreatedAt = "\xff" // after all UTF-8
		}
	}
	var m Member
	for _, g := range groups {
		db.each("SELECT DISTINCT created, id FROM members WHERE grp = ?1 AND (created, id) "+query+" LIMIT ?4",
			[]any{g.seq, page.After.CreatedAt, page.After.ID, cmp.Or(page.Limit, -1)}, []any{&m.CreatedAt, &m.ID}, func() { all = append(all, m) })
	}
	slices.SortFunc(all, func(a, b Member) int {
		return order * cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	all = slices.Compact(all)
	return all[:min(len(all), cmp.Or(page.Limit, len(all)))]
}

// MarkRead notes that the review with an id has been read.
func (db *DB) MarkRead(id string) { db.exec("INSERT OR IGNORE INTO read VALUES (?)", id) }

// IsRead reports whether [DB.MarkRead] has been called for an id.
func (db *DB) IsRead(id string) bool { return db.texts("SELECT id FROM read WHERE id = ?", id) != nil }
