package ledger

import (
	"context"
	"crypto/ed25519"
	"errors"
	"io/fs"
	"os"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/tools/ledger/labels"
	"ledger-mcp/tools/ledger/proposals"
)

// Preview is what a dry run of ledger_propose would have sealed.
type Preview struct {
	To        string   `json:"to"`
	Title     string   `json:"title"`
	Base      string   `json:"base,omitzero"`
	Revises   string   `json:"revises,omitzero"`
	DependsOn []string `json:"depends_on,omitempty"`
	Files     []string `json:"files"`
	MoreFiles int      `json:"more_files,omitzero"`
	DiffBytes int      `json:"diff_bytes"`
}

// previewOf describes a sealed proposal. Its title may be an earlier author's words.
func previewOf(c *verb.Call, e *kernel.Entry) *Preview {
	p := &Preview{
		To: labels.Name(c, e.To), Title: labels.Name(c, e.Title), Base: e.Base, Revises: kernel.IDOf(e.Revises), DiffBytes: len(e.SuggestedDiff),
		Files: verb.Present(c.Budget.Share(2), e.TargetFiles, func(file string) string { return labels.Name(c, file) }),
	}
	p.MoreFiles = len(e.TargetFiles) - len(p.Files)
	for _, digest := range verb.First(e.DependsOn.List(), verb.ShortList) {
		p.DependsOn = append(p.DependsOn, kernel.IDOf(digest))
	}
	return p
}

// rehearseAs is [proposals.SignAs] for a dry run. It leaves an approval of a secret for the
// real call, and where the person has no key yet it signs with a throwaway one.
func rehearseAs(ctx context.Context, c *verb.Call) (kernel.Author, error) {
	signer := kernel.Author{From: proposals.AuthorLabel(ctx, c), AllowSecrets: c.AllowSecrets(ctx, true)}
	keys, err := c.Keys()
	if err != nil {
		return signer, err
	}
	if _, err := os.Stat(keys.KeyPath()); keys.KeyFile != "" || !errors.Is(err, fs.ErrNotExist) {
		signer.Key, err = keys.Signer()
		return signer, err
	}
	_, throwaway, err := ed25519.GenerateKey(nil)
	if err == nil {
		signer.Key, err = ssh.NewSignerFromKey(throwaway)
	}
	return signer, err
}
