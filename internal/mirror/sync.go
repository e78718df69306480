package mirror

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/progress"
	"ledger-mcp/internal/tree"
)

const (
	// maxRaces is how often a push may lose to another. Each loss is someone's win, so a crowd drains.
	maxRaces = 50
	// maxRefusals is how often it may fail while the mirror stands still, as when its branch is locked.
	maxRefusals = 3
	syncLimit   = 10 * time.Minute
)

// A Result says what one sync did with one mirror. Entries are named by id.
type Result struct {
	Name     string
	Sent     []string
	Received []string
	Unsent   []string // due to this mirror, and not there
	Invalid  []string // our copies of newly arrived files that are no whole entry

	// Records are only counted.
	RecordsSent, RecordsReceived int

	// Dropped and Altered are entries and records that the mirror once held. Our copies still
	// count. Only [Refill] sends them again: someone may have removed them for a reason.
	Dropped, Altered []string
	NewlyLost        bool // this sync was the first to see one of those

	Err error

	kept      []string
	arrived   []ledger.Row // our copies of Received
	untrusted []ledger.Row // newly arrived
}

// A Report says what a sync did with all mirrors. Entries are named by id.
type Report struct {
	Mirrors []Result
	// Unsent has the entries that are due and not sent: with no mirror, those that would go to one.
	Unsent []string
	// Kept has the entries that stay only because nobody knows that they may leave.
	Kept []string
	// Arrived has one copy of each entry that is new to the project and verifies.
	Arrived []ledger.Row
	// Untrusted has the whole entries of the inbox that fail by their signer.
	Untrusted []ledger.Row
}

// Sync exchanges entries with every mirror at once; one that fails stops no other.
func Sync(ctx context.Context, l ledger.Ledger, repo Repo) (*Report, error) {
	return syncAll(ctx, l, repo, "")
}

func syncAll(ctx context.Context, l ledger.Ledger, repo Repo, refill string) (*Report, error) {
	if err := repo.makeFolder(l); err != nil {
		return nil, err
	}
	remotes, err := repo.Remotes(l)
	if err != nil {
		return nil, err
	}
	inbox, err := l.Inbox()
	if err != nil {
		return nil, err
	}
	if len(remotes) > 0 {
		if err := l.BeginReadList(); err != nil {
			return nil, err
		}
	}
	plan, err := newPlan(l, inbox)
	if err == nil && repo.Mirror != "" {
		err = plan.findCommitted(ctx, repo)
	}
	if err != nil {
		return nil, err
	}
	report := &Report{Mirrors: make([]Result, len(remotes))}
	report.Untrusted = slices.DeleteFunc(inbox.Failures(), func(row ledger.Row) bool { return !row.Untrusted() })
	if len(remotes) == 0 {
		due, kept := plan.due(nil, nil)
		report.Unsent, report.Kept = ids(due), ids(kept)
	}
	var group sync.WaitGroup
	for i, remote := range remotes {
		s := &session{remote: remote, repo: repo, refill: remote.Name == refill, ledger: l, plan: plan}
		s.entries = part{folder: entriesFolder, seenName: entriesSeen, dir: l.MirrorDir(remote.Name)}
		s.records = part{folder: recordsFolder, seenName: recordsSeen, dir: ledger.RecordsBeside(s.entries.dir)}
		group.Go(func() { report.Mirrors[i] = s.sync(ctx) })
	}
	group.Wait()
	l.Refresh()
	for _, r := range report.Mirrors {
		report.Unsent, report.Kept = append(report.Unsent, r.Unsent...), append(report.Kept, r.kept...)
		report.Arrived, report.Untrusted = append(report.Arrived, r.arrived...), append(report.Untrusted, r.untrusted...)
	}
	report.Arrived = verifiedOnce(report.Arrived)
	report.Unsent, report.Kept = sorted(report.Unsent), sorted(report.Kept)
	return report, nil
}

// verifiedOnce returns one verified copy of each entry among rows, in the order of their ids.
func verifiedOnce(rows []ledger.Row) []ledger.Row {
	rows = slices.DeleteFunc(rows, func(row ledger.Row) bool { return !row.OK() })
	slices.SortFunc(rows, func(a, b ledger.Row) int { return strings.Compare(a.ID, b.ID) })
	return slices.CompactFunc(rows, func(a, b ledger.Row) bool { return a.ID == b.ID })
}

// A session is one sync with one mirror.
type session struct {
	remote           Remote
	repo             Repo
	refill           bool // send what the mirror has lost, too
	ledger           ledger.Ledger
	plan             plan
	clone            clone
	folder           *tree.Tree
	entries, records part
	result           Result
}

// parts returns records first, so that no reader takes a proposal for open while its record is on the way.
func (s *session) parts() []*part { return []*part{&s.records, &s.entries} }

func (s *session) sightings() []sighting {
	return slices.Concat(s.entries.seen.Files, s.records.seen.Files)
}

func (s *session) sync(ctx context.Context) Result {
	defer progress.Step(ctx, "Syncing with the mirror %s", s.remote.Name)()
	ctx, cancel := context.WithTimeoutCause(ctx, syncLimit, fmt.Errorf("not done in %v", syncLimit))
	defer cancel()
	err := s.run(ctx)
	r := s.result
	due, kept := s.due()
	r.Name, r.Err, r.Unsent, r.kept = s.remote.Name, err, ids(due), ids(kept)
	for _, f := range s.sightings() {
		switch f.Lost {
		case dropped:
			r.Dropped = append(r.Dropped, f.ID)
		case altered:
			r.Altered = append(r.Altered, f.ID)
		}
	}
	r.NewlyLost = r.NewlyLost && len(r.Dropped)+len(r.Altered) > 0 // a refill may have put them back
	r.Sent, r.Received, r.Dropped, r.Altered = sorted(r.Sent), sorted(r.Received), sorted(r.Dropped), sorted(r.Altered)
	return r
}

// run locks and opens the mirror's folder, and exchanges entries.
func (s *session) run(ctx context.Context) error {
	lock, err := takeTurn(ctx, s.ledger, s.remote.Name)
	if err != nil {
		return err
	}
	defer lock.Release()
	if s.clone, err = cloneOf(ctx, s.ledger, s.repo, s.remote); err != nil {
		return err
	}
	if s.folder, err = tree.Open(filepath.Dir(s.clone.dir)); err != nil {
		return err
	}
	defer s.folder.Close()
	for _, part := range s.parts() {
		if part.copies, err = tree.Make(part.dir, 0o700); err != nil {
			return err
		}
		defer part.copies.Close()
		if err := s.load(part); err != nil {
			return err
		}
	}
	return s.exchange(ctx)
}

// due returns what is to be sent to this mirror, and what is kept from it in doubt.
func (s *session) due() (due, kept []ledger.Row) {
	if s.remote.OfPolicy() {
		due, kept = s.plan.dueAsEvidence(s.sightings())
	} else {
		due, kept = s.plan.due(s.sightings(), nil)
	}
	return slices.Concat(due, s.refills(&s.entries), s.refills(&s.records)), kept
}

// exchange receives and sends until nothing is due.
func (s *session) exchange(ctx context.Context) error {
	var refused error // why the last push failed
	for races, refusals := 0, 0; ; {
		before := s.entries.seen.Commit
		latest, err := s.catchUp(ctx)
		if err != nil {
			return err
		}
		if refused != nil && latest.commit == before {
			refusals++
		}
		due, _ := s.due()
		if len(due) == 0 {
			return nil
		} else if races == maxRaces || refusals == maxRefusals {
			return refused
		}
		next, sent, err := s.prepare(ctx, latest, due)
		if err != nil {
			return err
		}
		if refused = s.clone.push(ctx, next); refused != nil {
			races++
			time.Sleep(rand.N(time.Duration(min(races, 10)) * 40 * time.Millisecond))
			continue
		}
		s.result.Sent = append(s.result.Sent, ids(sent)...)
		for _, row := range sent {
			if row.Record {
				s.result.RecordsSent++
			}
		}
		if err := s.receive(ctx, next.commit); err != nil || len(sent) == len(due) {
			return err
		}
	}
}

// catchUp receives the mirror's latest commit.
func (s *session) catchUp(ctx context.Context) (head, error) {
	latest, err := s.clone.ask(ctx)
	if err == nil {
		latest, err = s.clone.fetch(ctx, latest)
	}
	if err != nil {
		return head{}, err
	}
	return latest, s.receive(ctx, latest.commit)
}

// prepare commits a batch of the due entries, verified once more, under names that the mirror has free.
func (s *session) prepare(ctx context.Context, latest head, due []ledger.Row) (next head, batch []ledger.Row, err error) {
	taken := map[string]bool{}
	for _, part := range s.parts() {
		for _, f := range part.files {
			taken[part.folder+"/"+strings.ToLower(f.Path)] = true
		}
	}
	files := map[string][]byte{}
	for size := 0; len(files) < len(due) && size < batchBytes; {
		row := due[len(files)]
		entry, report := ledger.Ledger{}.Open(row) // a refill passes on whole entries, trusted or not
		if entry == nil {
			return head{}, nil, report.Err()
		}
		data, err := entry.Encode()
		if err != nil {
			return head{}, nil, err
		}
		stem, n := entriesFolder+"/"+row.ID, 1
		if row.Record {
			stem = recordsFolder + "/" + row.ID
		}
		for taken[ledger.FileName(stem, n)] {
			n++
		}
		name := ledger.FileName(stem, n)
		files[name], taken[name], size = data, true, size+len(data)
	}
	next, err = s.clone.commit(ctx, latest, files)
	return next, due[:len(files)], err
}

// ids returns those of the entries among rows.
func ids(rows []ledger.Row) []string {
	list := make([]string, 0, len(rows))
	for _, row := range rows {
		if !row.Record {
			list = append(list, row.ID)
		}
	}
	return sorted(list)
}

func sorted(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}
