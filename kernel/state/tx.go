package state

import (
	"crypto/sha256"
	"encoding/base32"
	"strconv"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/search"
)

// Tx is one run of a rule. All that it emits is committed, or none.
type Tx struct {
	Actor Actor
	Now   chain.Time

	store     Store
	seed      string
	drawn     int    // how many values were derived from seed
	command   string // the id that this run's events share
	last      *chain.Event
	attended  bool
	unsettled bool
	recheck   chain.Time
	ended     map[string]chain.Time // what [Tx.Ended] has found
}

// Begin starts a run. Seed is fresh randomness, from which ids and salts come.
func Begin(store Store, actor Actor, now chain.Time, seed string) *Tx {
	return &Tx{Actor: actor, Now: now, store: store, seed: seed}
}

// NewID returns an id such as "ask-4fz7kq2mx9ab".
func (tx *Tx) NewID(prefix string) string { return prefix + "-" + tx.random()[:12] }

// random returns the next of the unpredictable strings that derive from the seed.
func (tx *Tx) random() string {
	tx.drawn++
	sum := sha256.Sum256([]byte(tx.seed + strconv.Itoa(tx.drawn)))
	return base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").EncodeToString(sum[:20])
}

// Unsettled marks the rule's result as not final, such as a question that is still
// pending. If the caller is waiting, the rule runs again when anything that it read
// changes, and also at recheck unless that is empty.
func (tx *Tx) Unsettled(recheck chain.Time) {
	tx.unsettled = true
	tx.Stale(recheck)
}

// Stale notes a time at which the rule's result changes without any event, such as an
// expiry. The earliest such time is kept.
func (tx *Tx) Stale(at chain.Time) {
	if at != "" && (tx.recheck == "" || at < tx.recheck) {
		tx.recheck = at
	}
}

// Outlook returns whether the rule called [Tx.Unsettled], and when to run it again.
func (tx *Tx) Outlook() (unsettled bool, recheck chain.Time) { return tx.unsettled, tx.recheck }

// Attend marks the actor's process as alive until it ends, and returns its
// session. Only a rule that writes may call it.
func (tx *Tx) Attend() string {
	tx.attended = true
	tx.store.Attend(tx.Actor.Session)
	return tx.Actor.Session
}

// Attended reports whether the rule called [Tx.Attend].
func (tx *Tx) Attended() bool { return tx.attended }

// Last returns the last event that this run emitted, or nil.
func (tx *Tx) Last() *chain.Event { return tx.last }

// Alive reports whether a session's process is still running. Another process's
// session counts only once it has called [Tx.Attend].
func (tx *Tx) Alive(session string) bool {
	return session == tx.Actor.Session || tx.store.Alive(session)
}

// Watch lets others learn from [Tx.Ended] when the actor's process ends. It follows [Tx.Attend].
func (tx *Tx) Watch() { tx.store.Watch(tx.Actor.Session) }

// Ended returns when a watched session's process ended, or "" if it is not known to have.
func (tx *Tx) Ended(session string) chain.Time {
	at, known := tx.ended[session]
	if known || session == tx.Actor.Session {
		return at
	}
	if tx.ended == nil {
		tx.ended = map[string]chain.Time{}
	}
	tx.ended[session] = tx.store.Ended(session)
	return tx.ended[session]
}

// Head returns the place of the journal's last event.
func (tx *Tx) Head() chain.Head { return tx.store.Head() }

// Global returns the tables that all projects of a hub share.
func (tx *Tx) Global() View { return View{store: tx.store, tx: tx} }

// Project returns the tables of the actor's project.
func (tx *Tx) Project() View { return tx.Branch("") }

// Branch returns the tables of one branch of the project's conversation.
func (tx *Tx) Branch(name string) View {
	return View{Scope: Scope{tx.Actor.Project, name}, store: tx.store, tx: tx}
}

// View is the tables of one scope. Its Erase, Index, Unindex and Replay are for reducers only.
type View struct {
	Scope
	store Store
	tx    *Tx // nil in a reducer, which may not emit
}

// On returns the view of another branch of the same project, or for "" the project's.
func (v View) On(branch string) View {
	v.Branch = branch
	return v
}

// Body returns the body of event seq, or nil if it was erased. The rule that
// calls it has decided that the actor may read it.
func (v View) Body(seq int64) *chain.Body { return v.store.Body(seq, true) }

// Title returns the title of event seq's body without reading its text.
func (v View) Title(seq int64) string {
	if body := v.store.Body(seq, false); body != nil {
		return body.Title
	}
	return ""
}

const erasedBucket = "erased"

// Erase destroys the body of event seq, on every branch.
func (v View) Erase(seq int64) {
	v.store.Set(Scope{}, erasedBucket, Order(seq), "1")
	v.store.Erase(seq)
}

// Erased reports whether an event has asked for the body of event seq to be erased.
func Erased(store Store, seq int64) bool { return store.Get(Scope{}, erasedBucket, Order(seq)) != "" }

// Index makes doc searchable in place of the one with its kind and id.
func (v View) Index(doc search.Doc) {
	v.store.Index(v.Scope, doc, doc.Terms(audience(v.Scope, doc.Readers)))
}

// Unindex removes a document from search. It may leave traces in the index, so a
// document that is erasable must go through [View.Erase] instead.
func (v View) Unindex(kind, id string) { v.store.Unindex(v.Scope, kind, id) }

// Replay applies to v the events of another branch up to and including seq.
func (v View) Replay(branch string, seq int64) {
	filter := Filter{Project: v.Project, Branch: branch, Before: seq + 1, Bodies: true}
	for e := range Walk(v.store, filter) {
		v.store.Apply(v.Scope, e)
	}
}
