package journal

import (
	"database/sql"
	"fmt"
	"strings"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/state"
)

const envelope = `seq, event_id, stream, branch_id, type, occurred_at, schema_version, actor_agent, session_id,
	command_id, causation_id, correlation_id, member, project, readers, payload, body_digest, prev, hash`

// anyEvent is the topic that every append touches.
var anyEvent = cell{bucket: "events"}

func (t *txn) Append(e *chain.Event) {
	head, err := chain.Link(t.head, e)
	t.Fail(err)
	t.head = head
	t.written.add(anyEvent)
	t.insert(e)
}

func (t *txn) insert(e *chain.Event) {
	var salt sql.NullString
	var title, text []byte
	if b := e.Body; b != nil {
		salt, title, text = sql.NullString{String: b.Salt, Valid: true}, []byte(b.Title), []byte(b.Text)
	}
	t.change(`INSERT INTO events VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22)`,
		e.Seq, e.ID, e.Stream, string(e.Branch), e.Type, string(e.At), e.SchemaVersion, e.Agent, string(e.Session),
		string(e.Command), string(e.Causation), string(e.Correlation), string(e.Member), string(e.Project),
		strings.Join(e.Readers, " "), string(e.Payload), string(e.BodyDigest), string(e.Prev), e.Hash, salt, title, text)
}

func (t *txn) Head() chain.Head {
	t.read.add(anyEvent)
	if !t.write {
		t.row(`SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1`, nil, &t.head.Seq, &t.head.Hash)
	}
	return t.head
}

func (t *txn) Events(f state.Filter) []*chain.Event {
	t.read.add(anyEvent)
	columns := envelope + `, NULL, NULL, NULL`
	if f.Bodies {
		columns = envelope + `, salt, title, text`
	}
	clause, args := selecting(f)
	var events []*chain.Event
	t.log.each(`SELECT `+columns+` FROM events WHERE `+clause, args, func(rows *sql.Rows) error {
		e := new(chain.Event)
		var readers string
		var salt, title, text sql.NullString
		err := rows.Scan(&e.Seq, &e.ID, &e.Stream, (*string)(&e.Branch), &e.Type, (*string)(&e.At), &e.SchemaVersion, &e.Agent,
			(*string)(&e.Session), (*string)(&e.Command), (*string)(&e.Causation), (*string)(&e.Correlation), (*string)(&e.Member),
			(*string)(&e.Project), &readers, (*[]byte)(&e.Payload), (*string)(&e.BodyDigest), (*string)(&e.Prev), &e.Hash,
			&salt, &title, &text)
		e.Readers = strings.Fields(readers)
		if salt.Valid || title.Valid || text.Valid {
			e.Body = &chain.Body{Title: title.String, Text: text.String, Salt: salt.String}
		}
		events = append(events, e)
		return err
	})
	return events
}

// idColumns hold the envelope's own ids, by what those start with. Only a person looks
// one up, and seldom, so they have no index for every write to keep up.
var idColumns = map[string]string{"evt": "event_id", "cmd": "command_id", "ses": "session_id"}

// selecting returns the conditions, order and limit of a query for f.
func selecting(f state.Filter) (clause string, args []any) {
	conditions := []string{"TRUE"}
	where := func(given bool, condition string, value any) {
		if given {
			args = append(args, value)
			conditions = append(conditions, strings.ReplaceAll(condition, "?", fmt.Sprintf("$%d", len(args))))
		}
	}
	where(f.After != 0, `seq > ?`, f.After)
	where(f.Before != 0, `seq < ?`, f.Before)
	where(f.Since != "", `occurred_at >= ?`, string(f.Since))
	where(f.Type != "", `(type = ? OR substr(type, 1, length(?) + 1) = ? || '.')`, f.Type)
	where(f.Member != "" || f.Agent != "", `member = ?`, f.Member)
	where(f.Agent != "", `actor_agent = ?`, f.Agent)
	where(f.Project != "", `project = ?`, f.Project)
	// The second half of each lets the planner use a partial index.
	where(f.Branch != "", `branch_id = ? AND branch_id <> ''`, f.Branch)
	kind, _, _ := strings.Cut(f.Correlation, "-")
	if column := idColumns[kind]; column != "" {
		where(true, `? IN (correlation_id, `+column+`)`, f.Correlation)
	} else {
		where(f.Correlation != "", `correlation_id = ? AND correlation_id <> ''`, f.Correlation)
	}
	order := ` ORDER BY seq`
	if f.Newest {
		order += ` DESC`
	}
	args = append(args, f.Limit)
	return strings.Join(conditions, " AND ") + order + ` LIMIT ` + limitArgument(fmt.Sprintf("$%d", len(args))), args
}

func (t *txn) Body(seq int64, whole bool) *chain.Body {
	query := `SELECT title, NULL FROM events WHERE seq = $1 AND salt IS NOT NULL`
	if whole {
		query = `SELECT title, text FROM events WHERE seq = $1 AND salt IS NOT NULL`
	}
	var title, text sql.NullString
	if !t.log.row(query, []any{seq}, &title, &text) {
		return nil
	}
	return &chain.Body{Title: title.String, Text: text.String}
}

func (t *txn) Erase(seq int64) {
	t.change(`DELETE FROM docs WHERE id >= $1 AND id < $2`, seq<<docBits, (seq+1)<<docBits)
	if t.replaying || t.Body(seq, false) == nil {
		return
	}
	t.change(`UPDATE events SET salt = NULL, title = NULL, text = NULL WHERE seq = $1`, seq)
	t.change(`INSERT INTO unscrubbed VALUES ($1)`, seq)
	t.erased, t.unscrubbed = true, true
}
