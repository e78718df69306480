package journal

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
)

// Stale is the code of a projection that differs from a replay of the log.
const Stale = "projection-mismatch"

// Check verifies the chain, that it still holds each of the known heads, and
// that the projections equal a replay. It changes nothing and blocks no writer.
// A known head with no sequence number may be any event's.
func (j *Journal) Check(ctx context.Context, known ...chain.Head) (head chain.Head, err error) {
	scratch := newJournal(&scratch{}, nil, nil)
	scratch.reducers = j.reducers
	defer scratch.Close()
	err = j.transact(ctx, false, func(stored *txn) error {
		stored.loadHead()
		stored.checkFile()
		return scratch.transact(ctx, true, func(replayed *txn) (err error) {
			replayed.log = stored
			if head, err = replayed.replay(ctx, known); err != nil {
				return err
			}
			return compare(stored, replayed)
		})
	})
	return head, err
}

// Rebuild replaces the projections with a replay of the log, if that verifies.
func (j *Journal) Rebuild(ctx context.Context) (head chain.Head, err error) {
	err = j.transact(ctx, true, func(t *txn) (err error) {
		head, err = t.rebuild(ctx)
		return err
	})
	return head, err
}

func (t *txn) rebuild(ctx context.Context) (chain.Head, error) {
	t.change("DELETE FROM projections")
	for _, statement := range t.sql.clearDocs {
		t.change(statement)
	}
	return t.replay(ctx, nil)
}

func (t *txn) checkFile() {
	verdict := "ok"
	if t.sql.soundness != "" && t.row(t.sql.soundness, nil, &verdict) && verdict != "ok" {
		t.Fail(chain.Damage("the database file is damaged: %s", verdict))
	}
}

// replay verifies and applies every event of t.log.
func (t *txn) replay(ctx context.Context, known []chain.Head) (head chain.Head, err error) {
	t.replaying = true
	missing := map[string]int64{}
	for _, h := range known {
		missing[h.Hash] = h.Seq
	}
	var bodiless []int64
	for e := range state.Walk(t, state.Filter{Bodies: true}) {
		if head, err = chain.Verify(head, e); err != nil || ctx.Err() != nil {
			return head, errors.Join(err, ctx.Err())
		}
		delete(missing, e.Hash)
		if e.BodyDigest != "" && e.Body == nil {
			bodiless = append(bodiless, e.Seq)
		}
		t.Apply(state.Scope{Project: string(e.Project), Branch: string(e.Branch)}, e)
	}
	for _, seq := range bodiless {
		if !state.Erased(t, seq) {
			return head, chain.Damage("event %d was edited: its text is gone, and no event erased it", seq)
		}
	}
	for hash, seq := range missing {
		if seq > head.Seq {
			return head, chain.Damage("the tail was removed: the journal ends at event %d, but event %d was verified before", head.Seq, seq)
		}
		return head, chain.Damage("the journal was cut or rewritten: no event has the known head %s", hash)
	}
	t.flush()
	return head, nil
}

// compare names the first row in which the stored projections differ from the replayed ones.
func compare(stored, replayed *txn) error {
	for _, table := range []func(*txn) iter.Seq2[string, string]{(*txn).projectionRows, (*txn).docRows} {
		next, stop := iter.Pull2(table(replayed))
		defer stop()
		for name, value := range table(stored) {
			switch wantName, want, ok := next(); {
			case !ok || name < wantName:
				return mismatch(name, "is not in the log")
			case name > wantName:
				return mismatch(wantName, "is missing")
			case value != want:
				return mismatch(name, "was edited")
			}
		}
		if name, _, ok := next(); ok {
			return mismatch(name, "is missing")
		}
	}
	return nil
}

func mismatch(name, problem string) error {
	return fault.New(Stale, "the projection %q %s", name, problem).WithHint("The log itself verifies. Run `ledger-mcp rebuild`.")
}

func (t *txn) projectionRows() iter.Seq2[string, string] {
	return t.named(`SELECT project, branch, bucket, key, value FROM projections ORDER BY 1, 2, 3, 4`, func(rows *sql.Rows) (string, string, error) {
		var project, branch, bucket, key, value string
		err := rows.Scan(&project, &branch, &bucket, &key, &value)
		return project + " " + branch + " " + bucket + " " + key, value, err
	})
}

func (t *txn) docRows() iter.Seq2[string, string] {
	query := `SELECT id, project, branch, kind, ref, sender, occurred_at, title, text, ` + t.sql.termsText + ` FROM docs ORDER BY id`
	return t.named(query, func(rows *sql.Rows) (string, string, error) {
		var id int64
		var c [9]sql.RawBytes
		err := rows.Scan(&id, &c[0], &c[1], &c[2], &c[3], &c[4], &c[5], &c[6], &c[7], &c[8])
		return fmt.Sprintf("search entry %s.%07d", state.Order(id>>docBits), id&(1<<docBits-1)), fmt.Sprintf("%x", c), err
	})
}

// named yields each row of a query as a name and a value.
func (t *txn) named(query string, scan func(*sql.Rows) (name, value string, err error)) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		t.each(query, nil, func(rows *sql.Rows) error {
			name, value, err := scan(rows)
			if err == nil && !yield(name, value) {
				return rows.Close()
			}
			return err
		})
	}
}

// scratch is a private SQLite database that leaves no file behind.
type scratch struct {
	sqlite
}

func (*scratch) String() string                       { return "a temporary file" }
func (*scratch) lock(context.Context) (func(), error) { return func() {}, nil }
func (*scratch) announce(*txn)                        {}

func (s *scratch) database(ctx context.Context, _ bool) (db *sql.DB, err error) {
	if s.db, err = sql.Open("sqlite", "file:?_pragma=journal_mode(OFF)&_pragma=cache_size(-8000)"); err == nil {
		_, err = s.db.ExecContext(ctx, sqliteDialect().schema()+"DROP TRIGGER index_doc; DROP TRIGGER unindex_doc;")
	}
	return s.db, err
}

// Backup writes a consistent copy of a live journal to a new SQLite file.
func (j *Journal) Backup(ctx context.Context, file string) (chain.Head, error) {
	if _, err := os.Lstat(file); err == nil {
		return chain.Head{}, fault.New(fault.InvalidArgument, "%s exists", file).WithHint("Name a new file; a backup never overwrites.")
	}
	dir, err := os.MkdirTemp(filepath.Dir(file), ".backup-")
	if err != nil {
		return chain.Head{}, err
	}
	defer os.RemoveAll(dir)
	backup := Open(dir, nil)
	backup.reducers = j.reducers
	head, err := j.CopyTo(ctx, backup)
	if err := errors.Join(err, backup.Close()); err != nil {
		return head, err
	}
	if err := os.Rename(filepath.Join(dir, databaseFile), file); err != nil {
		return head, err
	}
	return head, tree.SyncFolder(filepath.Dir(file))
}

// CopyTo copies the whole journal, as of one moment, into an empty one on
// either engine. It verifies the chain and builds the projections on the way.
func (j *Journal) CopyTo(ctx context.Context, target *Journal) (head chain.Head, err error) {
	err = j.transact(ctx, false, func(from *txn) error {
		from.loadHead()
		return target.transact(ctx, true, func(to *txn) (err error) {
			if to.head.Seq > 0 {
				return fault.New(fault.InvalidArgument, "the journal at %s is not empty", target).WithHint("Copy into a new database.")
			}
			for e := range state.Walk(from, state.Filter{Bodies: true}) {
				to.insert(e)
			}
			from.each(`SELECT key, fingerprint, reply FROM replies`, nil, func(rows *sql.Rows) error {
				var key, fingerprint, reply string
				err := rows.Scan(&key, &fingerprint, &reply)
				to.change(`INSERT INTO replies VALUES ($1, $2, $3)`, key, fingerprint, reply)
				return err
			})
			head, err = to.rebuild(ctx)
			return errors.Join(err, from.err)
		})
	})
	return head, err
}
