package admin

import (
	"context"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/journal"
	"ledger-mcp/internal/progress"
	"ledger-mcp/internal/tree"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/chain"
)

// JournalArgs choose the project's journal, or that of a hub which this home runs.
type JournalArgs struct {
	Hub bool
	// Database is the hub's postgres:// URL, or empty for its SQLite file in the home.
	Database string
	// Recovered, if set, is told what was done about a landing that was cut short.
	Recovered func(string)
}

// CheckArgs are the arguments of [Check].
type CheckArgs struct {
	JournalArgs
	// Head takes the place of the remembered one, which is how a person accepts a restored backup.
	Head string
}

// BackupArgs are the arguments of [Backup].
type BackupArgs struct {
	JournalArgs
	File string
}

// Checked is the outcome of a check that passed.
type Checked struct {
	Events int64  `json:"events"`
	Head   string `json:"head"`
	// Complete is set if an earlier head was known, so that a cut tail would have shown.
	Complete bool `json:"completeness_checked"`
	// NotRemembered is set if a client's sandbox kept the new head from being saved.
	NotRemembered bool `json:"head_not_remembered,omitzero"`
}

// The verbs that work through a whole journal.
var (
	// Check verifies a journal against the head that the home remembers, and remembers the new one.
	Check = verb.ForPerson("check", func(ctx context.Context, c *verb.Call, args CheckArgs) (*Checked, error) {
		return withJournal(ctx, c, args.JournalArgs, func(j *journal.Journal, headDir string) (Checked, error) {
			head, last, err := checkSince(ctx, j, headDir, args.Head)
			checked := Checked{Events: head.Seq, Head: head.Hash, Complete: last.Hash != ""}
			if err == nil && head != last {
				err = rememberHead(c, args.Hub, headDir, head)
				if err != nil && verb.Refusal(err).Code == clients.Sandboxed {
					checked.NotRemembered, err = true, nil // The journal was verified, and any earlier head still guards it.
				}
			}
			return checked, err
		})
	})
	// Rebuild replaces a journal's projections with a replay.
	Rebuild = verb.ForPerson("rebuild", func(ctx context.Context, c *verb.Call, args JournalArgs) (*chain.Head, error) {
		return withJournal(ctx, c, args, func(j *journal.Journal, _ string) (chain.Head, error) {
			defer progress.Step(ctx, "Replaying the journal")()
			return j.Rebuild(ctx)
		})
	})
	// Backup copies a live journal to a new file.
	Backup = verb.ForPerson("backup", func(ctx context.Context, c *verb.Call, args BackupArgs) (*chain.Head, error) {
		return withJournal(ctx, c, args.JournalArgs, func(j *journal.Journal, _ string) (chain.Head, error) { return j.Backup(ctx, args.File) })
	})
)

// withJournal gives work the chosen journal, and the folder that remembers its verified head.
func withJournal[R any](ctx context.Context, c *verb.Call, args JournalArgs, work func(*journal.Journal, string) (R, error)) (*R, error) {
	if args.Hub {
		j, dir, err := openHubJournal(c, args.Database, false)
		if err != nil {
			return nil, err
		}
		defer j.Close()
		return verb.Succeeded(work(j, dir))
	}
	recovered, err := c.RecoverLanding(ctx)
	if err != nil {
		return nil, err
	}
	if recovered != "" && args.Recovered != nil {
		args.Recovered(recovered)
	}
	unrecorded := c.RecordLandings(ctx) // If the journal is at fault, work says how, or fixes it.
	j, dir, err := ownJournal(c)
	if err != nil {
		return nil, err
	}
	result, err := work(j, dir)
	if err == nil && unrecorded != nil {
		err = c.RecordLandings(ctx)
	}
	return verb.Succeeded(result, err)
}

const headFile = "head.json"

// rememberHead saves a verified head in dir. A project's folder is claimed first,
// so that the head stays that project's when it moves or a clone takes its place.
func rememberHead(c *verb.Call, ofHub bool, dir string, head chain.Head) (err error) {
	if !ofHub {
		if dir, err = c.ClaimFolder(); err != nil {
			return err
		}
	}
	return tree.SaveJSON(dir, headFile, head)
}

// ownJournal returns the project's journal, and the folder that remembers its verified head.
func ownJournal(c *verb.Call) (*journal.Journal, string, error) {
	project, err := c.Project()
	if err != nil {
		return nil, "", err
	}
	home, err := c.Home()
	if err != nil {
		return nil, "", err
	}
	j, err := c.Journal()
	return j, project.Dir(home), err
}

// countVerified verifies the project's journal as [Check] does, but remembers nothing. It returns the number of events.
func countVerified(ctx context.Context, c *verb.Call) (int64, error) {
	j, dir, err := ownJournal(c)
	if err != nil {
		return 0, err
	}
	head, _, err := checkSince(ctx, j, dir, "")
	return head.Seq, err
}

// checkSince verifies j, which must hold the given head or else the one remembered in dir. It returns the new head and that one.
func checkSince(ctx context.Context, j *journal.Journal, dir, given string) (head, last chain.Head, err error) {
	last.Hash = given
	if given == "" {
		if _, err := tree.LoadJSON(dir, headFile, &last); err != nil {
			return head, last, err
		}
	}
	var known []chain.Head
	if last.Hash != "" {
		known = append(known, last)
	}
	defer progress.Step(ctx, "Verifying the journal")()
	head, err = j.Check(ctx, known...)
	return head, last, err
}
