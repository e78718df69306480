package handoff

import (
	"iter"
	"maps"
	"slices"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/state"
)

// Row is a packet without its body. Its title and reason are not yet framed.
type Row struct {
	ID        string     `json:"id"`
	Type      string     `json:"type"`
	Sender    string     `json:"sender"`
	To        string     `json:"to"`
	Title     string     `json:"title"`
	Size      int        `json:"size"`
	Status    Status     `json:"status"`
	Parent    string     `json:"parent,omitzero"`
	At        chain.Time `json:"at"`
	ExpiresAt chain.Time `json:"expires_at,omitzero"`
	Digest    string     `json:"digest,omitzero"`
	Recalled  bool       `json:"recalled,omitzero"`
	ClosedBy  string     `json:"closed_by,omitzero"`
	// Reason is why the packet was closed, or for a draft why its delivery was refused.
	Reason string `json:"reason,omitzero"`
	// DeclinedBy are the agents that have declined a packet for any agent, each for itself.
	DeclinedBy []string `json:"declined_by,omitempty"`
	// StillOffered is set on such a packet once one has, for as long as another may take it.
	StillOffered bool `json:"still_offered,omitzero"`
	// Copies is set if the row stands for a packet with several recipients, and is the first one's.
	Copies []Copy `json:"recipients,omitempty"`
}

func (r record) row(tx *state.Tx) Row {
	row := Row{
		ID: r.ID, Type: r.Type, Sender: r.Sender, To: r.To, Title: tx.Global().Title(r.Seq), Size: r.Size, Status: r.Status,
		Parent: r.Parent, At: r.At, ExpiresAt: r.Expiry, Digest: r.Digest, Recalled: r.Closing == actRecall, ClosedBy: r.Closer,
	}
	if r.DeclinedBy != nil {
		stored, _ := packets.Get(tx.Global(), r.ID) // r may be as one of those agents sees it
		row.DeclinedBy, row.StillOffered = r.DeclinedBy, stored.at(tx.Now).isOffer()
	}
	if r.Reason != 0 {
		row.Reason = tx.Global().Title(r.Reason)
	}
	return row
}

// Peek returns the row of a packet that the actor sent or was sent.
func Peek(tx *state.Tx, id string) (Row, error) {
	all, err := visibleAs(tx, id)
	if err != nil {
		return Row{}, err
	}
	row := all[0].row(tx)
	if len(all) > 1 {
		for _, r := range all {
			row.Copies = append(row.Copies, Copy{r.ID, r.To, r.Status})
		}
	}
	return row, nil
}

// Query asks for a page of one half's packets, newest first.
type Query struct {
	Filter string `json:"filter"`
	After  string `json:"after,omitzero"`
	Limit  int    `json:"limit"`
}

// The most rows on a page, and the most notices beside them.
const (
	MaxLimit   = 50
	MaxNotices = 5
)

// Listing is a page of one half's packets.
type Listing struct {
	Rows []Row `json:"rows"`
	// Keys continue the list after each row, and More says that it goes on past the last.
	Keys  []string `json:"keys"`
	More  bool     `json:"more,omitzero"`
	Total int      `json:"total"`
	// Notices are packets that the other side closed, or that expired, since the actor was last told.
	Notices []Row `json:"notices,omitempty"`
	// Stale means that some packets have expired without an event. Call [Sweep] or
	// [SweepDrafts], then ask again.
	Stale bool `json:"stale,omitzero"`
}

// ownLists returns the names under which a list holds the packets of the actor and of its client.
func ownLists(tx *state.Tx, list string) (names []string) {
	for _, party := range parties(tx) {
		names = append(names, list+"/"+party)
	}
	return names
}

// lists adds to [ownLists], outside a hub, the list of the packets for any agent.
func lists(tx *state.Tx, list string) []string {
	if tx.Actor.Member != "" {
		return ownLists(tx, list)
	}
	return append(ownLists(tx, list), list+"/"+agent.Any)
}

// Inbox lists the actor's delivered packets. With none unread and no notice, the result is unsettled.
func Inbox(tx *state.Tx, q Query) (Listing, error) {
	v, limit := tx.Global(), min(max(q.Limit, 1), MaxLimit)
	for range overdue(tx, "due") {
		return Listing{Stale: true}, nil
	}
	names := lists(tx, q.Filter)
	if q.Filter != FilterOpen {
		names = ownLists(tx, q.Filter)
	}
	if err := oneOf("filter", q.Filter, FilterOpen, FilterSent, FilterClosed, FilterAll); err != nil {
		return Listing{}, err
	}
	var listing Listing
	if len(parties(tx)) > 1 {
		listing.Total -= packets.Count(v, twice+q.Filter+"/"+party(tx))
	}
	if q.Filter == FilterAll && tx.Actor.Member == "" {
		// The actor's own packets for any agent are on its list already.
		names = append(names, FilterOpen+"/"+agent.Any)
		listing.Total -= packets.Count(v, "offered/"+party(tx))
	}
	if q.Filter == FilterOpen {
		listing.Total -= packets.Count(v, declinedOffers+"/"+tx.Actor.Name())
	}
	found := map[string]record{}
	for _, name := range names {
		listing.Total += packets.Count(v, name)
		taken := 0
		for key, r := range nonEmpty(v, name, state.Range{After: q.After, Reverse: true}) {
			if r.declinedBy(tx) {
				if q.Filter == FilterOpen {
					continue
				}
				r, _, _ = find(tx, r.ID)
			}
			found[key] = r
			taken++
			if taken > limit {
				break
			}
		}
	}
	keys := slices.Sorted(maps.Keys(found))
	slices.Reverse(keys)
	listing.Keys, listing.More = keys[:min(len(keys), limit)], len(keys) > limit
	for _, key := range listing.Keys {
		listing.Rows = append(listing.Rows, found[key].row(tx))
	}
	for _, name := range ownLists(tx, "tell") {
		notices, _ := state.Page(nonEmpty(v, name, state.Range{}), MaxNotices-len(listing.Notices))
		for _, r := range notices {
			listing.Notices = append(listing.Notices, r.row(tx))
		}
	}
	if Waiting(tx) == 0 {
		tx.Unsettled("")
	}
	return listing, nil
}

// nonEmpty is [state.Table.List], but checks the count first, which is cheaper than
// scanning an empty list.
func nonEmpty(v state.View, list string, r state.Range) iter.Seq2[string, record] {
	if packets.Count(v, list) == 0 {
		return func(func(string, record) bool) {}
	}
	return packets.List(v, list, r)
}

// overdue yields, from the actor's lists ordered by expiry, the packets that have
// expired without an event.
func overdue(tx *state.Tx, list string) iter.Seq[record] {
	return func(yield func(record) bool) {
		for _, name := range lists(tx, list) {
			for r := range packets.Due(tx.Global(), name) {
				if !yield(r) {
					return
				}
			}
		}
	}
}

// Waiting counts the actor's unread packets and notices.
func Waiting(tx *state.Tx) int {
	n := 0
	for _, name := range append(ownLists(tx, "tell"), lists(tx, "unread")...) {
		n += packets.Count(tx.Global(), name)
	}
	if n == 0 {
		return 0
	}
	for r := range overdue(tx, "unread") {
		if !r.declinedBy(tx) {
			n--
		}
	}
	return n - packets.Count(tx.Global(), declinedOffers+"/"+tx.Actor.Name())
}

// LatestUnread returns the ids of the actor's unread packets: from each of its inboxes, up to limit of the last to expire.
func LatestUnread(tx *state.Tx, limit int) (ids []string) {
	for _, name := range lists(tx, "unread") {
		latest, _ := state.Page(nonEmpty(tx.Global(), name, state.Range{Reverse: true}), limit)
		for _, r := range latest {
			if r.Expiry > tx.Now && r.From != tx.Actor.Name() && !r.declinedBy(tx) {
				ids = append(ids, r.ID)
			}
		}
	}
	return ids
}

// sweepBatch bounds the events of one sweep.
const sweepBatch = 500

// Sweep records a batch of the expiries of the actor's packets, and marks the notices
// of the packets in told as seen.
func Sweep(tx *state.Tx, told []string) (struct{}, error) {
	for _, id := range told[:min(len(told), sweepBatch)] {
		if r, _ := packets.Get(tx.Global(), id); slices.Contains(parties(tx), r.Notify) {
			toldEvent.Emit(tx.Global(), step{ID: id, Digest: r.Digest}, state.About{Subject: id, Readers: r.readers()})
		}
	}
	swept := 0
	for r := range overdue(tx, "due") { // one at a time, since a packet can be on two of the lists
		if _, err := r.advance(tx, expiredEvent, system, step{Action: actExpire}, ""); err != nil {
			return struct{}{}, err
		}
		swept++
		if swept == sweepBatch {
			break
		}
	}
	return struct{}{}, nil
}

// Arrivals lists, oldest first, the packets past a key that nobody has viewed:
// all of a local journal's, or on a hub the member's. With none, the result is unsettled.
func Arrivals(tx *state.Tx, after string) (Listing, error) {
	var listing Listing
	for key, r := range packets.List(tx.Global(), "arrived/"+tx.Actor.Member, state.Range{After: after}) {
		if len(listing.Rows) == MaxLimit {
			listing.More = true
			break
		}
		if r.Expiry > tx.Now {
			listing.Rows, listing.Keys = append(listing.Rows, r.row(tx)), append(listing.Keys, key)
		}
	}
	if listing.Rows == nil {
		tx.Unsettled("")
	}
	return listing, nil
}
