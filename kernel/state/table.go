package state

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
)

// Table is a projection: records of type T by id, in every scope. A record
// holds no free text, only the sequence number of the event that does.
type Table[T any] struct {
	Name string
	// Lists returns the lists that a record belongs in. The table keeps each
	// list ordered and counted, so that no read has to search. It may be nil.
	Lists func(record T) []Place
}

// Place is a record's position in a list.
type Place struct {
	List  string
	Order string // sorts as text; see [Order]
}

// Order returns text that sorts as n does.
func Order(n int64) string { return fmt.Sprintf("%012d", n) }

// Get returns the record with an id.
func (t Table[T]) Get(v View, id string) (record T, found bool) {
	return t.decode(v, id, v.store.Get(v.Scope, t.Name, id))
}

func (t Table[T]) decode(v View, id, value string) (record T, found bool) {
	if value == "" {
		return record, false
	}
	if err := json.Unmarshal([]byte(value), &record); err != nil {
		v.store.Fail(fault.New(chain.Broken, "the projection of %s %s is damaged: %v", t.Name, id, err).
			WithHint("Run `ledger-mcp rebuild`."))
		return record, false
	}
	return record, true
}

// Put stores a record. Like Update and Delete, it is for reducers only.
func (t Table[T]) Put(v View, id string, record T) {
	if t.Lists != nil {
		t.relist(v, id, t.Lists(record))
	}
	v.store.Set(v.Scope, t.Name, id, encode(v.store, record))
}

// Update changes the record with an id, if there is one.
func (t Table[T]) Update(v View, id string, change func(record *T)) {
	if record, found := t.Get(v, id); found {
		change(&record)
		t.Put(v, id, record)
	}
}

// Delete removes a record.
func (t Table[T]) Delete(v View, id string) {
	if t.Lists != nil {
		t.relist(v, id, nil)
	}
	v.store.Set(v.Scope, t.Name, id, "")
}

// relist moves a record from its current places in lists to the given ones.
func (t Table[T]) relist(v View, id string, places []Place) {
	var had []Place
	if old, found := t.Get(v, id); found {
		had = t.Lists(old)
	}
	for i, place := range had {
		if !slices.Contains(places, place) && !slices.Contains(had[:i], place) {
			t.setListEntry(v, place, id, "", -1)
		}
	}
	for i, place := range places {
		if !slices.Contains(had, place) && !slices.Contains(places[:i], place) {
			t.setListEntry(v, place, id, id, +1)
		}
	}
}

// setListEntry adds a list's entry, or with an empty value removes it, and adjusts the list's count.
func (t Table[T]) setListEntry(v View, place Place, id, value string, change int) {
	v.store.Set(v.Scope, t.Name+":"+place.List, place.Order+" "+id, value)
	size := ""
	if n := t.Count(v, place.List) + change; n > 0 {
		size = strconv.Itoa(n)
	}
	v.store.Set(v.Scope, t.Name+"#", place.List, size)
}

// Count returns the length of a list, at the cost of one lookup.
func (t Table[T]) Count(v View, list string) int {
	n, _ := strconv.Atoi(v.store.Get(v.Scope, t.Name+"#", list))
	return n
}

// List yields a list's records in order, each with the key that continues the
// list as [Range.After]. Keys begin with [Place.Order]. Records are read as
// they are needed, so stopping early is cheap, and emitting meanwhile is safe.
func (t Table[T]) List(v View, list string, r Range) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for row := range rows(v, t.Name+":"+list, r) {
			if record, found := t.Get(v, row.Value); found && !yield(row.Key, record) {
				return
			}
		}
	}
}

// Due yields, from a list that is ordered by a time, the records whose time has come,
// such as those that have expired without an event. It has a waiting caller look
// again at the next one's time. It is for rules, since a reducer has no clock.
func (t Table[T]) Due(v View, list string) iter.Seq[T] {
	return func(yield func(T) bool) {
		if t.Count(v, list) == 0 { // a lookup costs less than a scan
			return
		}
		for row := range rows(v, t.Name+":"+list, Range{}) {
			if at, _, _ := strings.Cut(row.Key, " "); chain.Time(at) > v.tx.Now {
				v.tx.Stale(chain.Time(at))
				return
			}
			if record, found := t.Get(v, row.Value); found && !yield(record) {
				return
			}
		}
	}
}

// All yields the table's records with their ids, in the order of the ids.
func (t Table[T]) All(v View, r Range) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for row := range rows(v, t.Name, r) {
			if record, found := t.decode(v, row.Key, row.Value); found && !yield(row.Key, record) {
				return
			}
		}
	}
}

// Page takes up to limit records, and if more follow returns the key to continue after.
func Page[T any](records iter.Seq2[string, T], limit int) (page []T, next string) {
	last := ""
	for key, record := range records {
		if len(page) == limit {
			return page, last
		}
		page, last = append(page, record), key
	}
	return page, ""
}

// First returns up to limit of the records.
func First[T any](records iter.Seq[T], limit int) (first []T) {
	for record := range records {
		if len(first) >= limit {
			break
		}
		first = append(first, record)
	}
	return first
}

// rows yields a bucket's rows, reading them in batches that grow, so that a short read stays cheap.
func rows(v View, bucket string, r Range) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for limit := 24; ; limit = min(4*limit, 1024) {
			batch := v.store.Scan(v.Scope, bucket, r, limit)
			for _, row := range batch {
				if !yield(row) {
					return
				}
				r.After = row.Key
			}
			if len(batch) < limit {
				return
			}
		}
	}
}
