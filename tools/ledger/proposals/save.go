package proposals

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/secret"
)

// SignAs returns the caller as the author of entries, with the person's key.
func SignAs(ctx context.Context, c *verb.Call) (kernel.Author, error) {
	keys, err := c.Keys()
	if err != nil {
		return kernel.Author{}, err
	}
	key, err := keys.Signer()
	return kernel.Author{From: AuthorLabel(ctx, c), Key: key, AllowSecrets: c.AllowSecrets(ctx, false)}, err
}

// SignerOf is what verifying finds of an entry that key signed, before trust is applied.
func SignerOf(key ssh.Signer) kernel.Signer {
	return kernel.Signer{Status: kernel.Unknown, Key: ssh.FingerprintSHA256(key.PublicKey())}
}

// SavedRoute returns what a sync will do with a saved entry, which may have been decided before, or by its proposal.
func SavedRoute(c *verb.Call, entry *kernel.Entry) ledger.Route {
	l, err := c.Ledger()
	if err != nil {
		return ledger.InDoubt
	}
	route, _ := l.Route(kernel.Report{Header: entry.Header}) // in doubt on any error
	return route
}

// NotSentYet is the note on an entry that the next sync will send.
const NotSentYet = "Not sent yet: ledger_sync (`ledger-mcp sync`) sends it."

// Save puts a verified entry in the project's ledger, and if it is new there records that.
func Save(ctx context.Context, c *verb.Call, entry *kernel.Entry, route ledger.Route, how string) (file string, added bool, err error) {
	l, err := c.Ledger()
	if err != nil {
		return "", false, err
	}
	var by *agent.Identity
	if how == activity.Minted {
		by = new(c.Identity())
	}
	if file, added, err = l.Save(entry, route, by); err != nil {
		return "", false, err
	}
	if by != nil {
		c.NoteUser(ctx, c.Agent)
	}
	if added {
		if err := c.Record(ctx, WorkOf(entry, how)); err != nil {
			return file, added, fmt.Errorf("%s is saved, but the journal could not record that: %w", entry.ID, err)
		}
		CloseLandQuestions(ctx, c, "")
	}
	return file, added, nil
}

// WorkOf describes an entry for the journal, which keeps none of its diff and no secret.
func WorkOf(e *kernel.Entry, how string) activity.Work {
	const mostFiles, mostText = 200, 64 << 10
	work := activity.Work{Type: how, Kind: e.Kind, ID: e.ID, Digest: e.Digest, Title: e.Title, Text: e.Prose()}
	switch e.Kind {
	case kernel.Review:
		work.Title, work.Text = string(e.Verdict)+" "+e.Target, strings.Join(e.Findings, "\n")
	case kernel.Record:
		details := e.Details.Map()
		work.Title, work.Text = string(e.Type)+" of "+cmp.Or(kernel.IDOf(details[kernel.DetailReview]), e.Target), details[kernel.DetailReason]
	}
	work.From = frame.Clip(frame.Line(secret.Mask(e.From)), verb.MaxLabel)
	work.Title, work.Text = frame.Clip(secret.Mask(work.Title), 5*verb.MaxLabel), frame.Clip(secret.Mask(work.Text), mostText)
	for _, file := range e.TargetFiles[:min(len(e.TargetFiles), mostFiles)] {
		work.Files = append(work.Files, frame.Clip(secret.Mask(file), 5*verb.MaxLabel))
	}
	return work
}
