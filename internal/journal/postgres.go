package journal

import (
	"context"
	"database/sql"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
)

const (
	// takeTurn queues the writers of all processes. The number is "ledger" in ASCII.
	takeTurn = "SELECT pg_advisory_xact_lock(119182731994482)"
	channel  = "ledger_mcp"
)

// OpenPostgres returns a hub's journal in the database at a postgres:// URL,
// which several hub processes may share. It connects on first use.
func OpenPostgres(url string, types []state.Reducer) (*Journal, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || !strings.HasPrefix(url, "postgres") {
		// The driver's message can quote the URL, password and all.
		return nil, fault.New(fault.InvalidArgument, "the database is not a PostgreSQL URL").WithHint("Write it as postgres://USER@HOST/NAME.")
	}
	// A dead peer must not keep the turn, and a dead server must not keep us.
	config.ConnectTimeout = 3 * time.Second
	config.DialFunc = (&net.Dialer{KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: time.Second, Count: 3}}).DialContext
	// These are no start-up parameters, since a pooler refuses those that it does not know.
	settings := stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, "SET idle_in_transaction_session_timeout = '20s'; SET synchronous_commit = on")
		return err
	})
	e := &postgres{config: config, db: stdlib.OpenDB(*config, settings), feed: newFeed()}
	return newJournal(e, e.feed, types), nil
}

type postgres struct {
	beating
	config *pgx.ConnConfig
	db     *sql.DB
	feed   *feed

	mu            sync.Mutex
	migrated      bool
	stopListening context.CancelFunc // nil while no connection listens
}

var postgresDialect = sync.OnceValue(func() *dialect {
	return &dialect{
		schema: func() string {
			return schema("{id}", "BIGINT", "{key}", `TEXT COLLATE "C"`, "{bytes}", "BYTEA", "{terms}", "TEXT[]", "{clustered}", "") +
				"CREATE INDEX doc_terms ON docs USING gin (terms) WITH (gin_pending_list_limit = 128);" +
				fmt.Sprintf("CREATE TABLE journal_format AS SELECT %d AS version;", Format)
		},
		beginRead:  "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
		beginWrite: "BEGIN ISOLATION LEVEL READ COMMITTED; " + takeTurn,
		format:     "SELECT version FROM journal_format",
		terms:      "string_to_array($11, ' ')",
		termsText:  "array_to_string(terms, ' ')",
		match: func(m search.Match) (string, []any) {
			return `docs WHERE terms @> $1 AND terms && $2 AND NOT (cardinality($3::text[]) > 0 AND terms @> $3) AND id < $4 AND kind <> '' ORDER BY id DESC LIMIT $5`,
				// How rare the words are decides the best plan, so none is kept.
				[]any{pgx.QueryExecModeCacheDescribe, append([]string{}, m.All...), m.Any, append([]string{}, m.NotAll...), m.Before, m.Limit}
		},
		clearDocs: []string{"DELETE FROM docs"},
	}
})

func (p *postgres) String() string {
	return "postgres://" + net.JoinHostPort(p.config.Host, strconv.Itoa(int(p.config.Port))) + "/" + p.config.Database
}

func (*postgres) dialect() *dialect { return postgresDialect() }

func (p *postgres) database(ctx context.Context, _ bool) (*sql.DB, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.migrated {
		_, err := p.db.ExecContext(ctx, takeTurn+`; DO $$ BEGIN IF to_regclass('journal_format') IS NULL THEN `+p.dialect().schema()+` END IF; END $$`)
		if err != nil {
			return nil, err
		}
		p.migrated = true
	}
	return p.db, nil
}

// lock has nothing to do: the turn is taken as the transaction begins.
func (*postgres) lock(context.Context) (func(), error) { return func() {}, nil }

// announce sends what was written, which the server delivers only if the commit succeeds.
func (*postgres) announce(t *txn) {
	var payload []byte
	for topic := range t.written {
		payload = append(strconv.AppendUint(payload, uint64(topic), 36), ' ')
	}
	t.exec("SELECT pg_notify('"+channel+"', $1)", string(payload))
}

// committed cannot scrub: old row versions go with VACUUM, and the log with the server's own retention.
func (*postgres) committed(t *txn) error {
	if t.unscrubbed {
		t.exec("DELETE FROM unscrubbed")
	}
	return nil
}

func (p *postgres) listen(ctx context.Context, _ bool) (fresh bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopListening != nil {
		return false, nil
	}
	listener, err := pgx.ConnectConfig(ctx, p.config)
	if err != nil {
		return false, err
	}
	if _, err := listener.Exec(ctx, "LISTEN "+channel); err != nil {
		_ = listener.Close(ctx)
		return false, err
	}
	ctx, p.stopListening = context.WithCancel(context.WithoutCancel(ctx))
	go p.relay(ctx, listener)
	// Others may have read before this, and found the listener already there.
	p.feed.publishEverything()
	return true, nil
}

// relay wakes all waiters when its connection ends, and the first of them makes another.
func (p *postgres) relay(ctx context.Context, listener *pgx.Conn) {
	for {
		notification, err := listener.WaitForNotification(ctx)
		if err != nil {
			break
		}
		written := topics{}
		for word := range strings.FieldsSeq(notification.Payload) {
			topic, _ := strconv.ParseUint(word, 36, 32) // what cannot be read wakes everything
			written[uint32(topic)] = struct{}{}
		}
		p.feed.publish(written)
	}
	_ = listener.Close(ctx)
	p.mu.Lock()
	p.stopListening()
	p.stopListening = nil
	p.mu.Unlock()
	p.feed.publishEverything()
}

func (p *postgres) close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopListening != nil {
		p.stopListening()
	}
	return p.db.Close()
}
