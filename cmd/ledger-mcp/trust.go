package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"

	"ledger-mcp/tools/admin"
)

func (a *app) keyCommand() *cobra.Command {
	return personCommand(a, &cobra.Command{Use: "key", Short: "Print your public key, for others to trust", Args: cobra.NoArgs},
		admin.ShowKey, noArgs,
		func(p *printer, key *admin.PublicKey) { p.line(plain, "%s", key.Key) })
}

func (a *app) trustCommand() *cobra.Command {
	show := func(p *printer, g *admin.Signers) {
		for _, grant := range g.Signers {
			p.write(bold, "%s", strings.Join(grant.Names, ","))
			p.write(plain, "  %s  %s", grant.Key, grant.Comment)
			if !grant.Valid {
				p.write(yellow, "  not valid now")
			}
			p.line(plain, "")
		}
	}
	add := &cobra.Command{
		Use: "add NAMES [KEY|FILE]", Short: "Trust a public key for the authors that NAMES matches", Args: cobra.MinimumNArgs(1),
		Example: "  ledger-mcp trust add 'alice/*' \"ssh-ed25519 AAAA…\"\n  ledger-mcp trust add 'bob/*' bob.pub",
	}
	return parent("trust", "Say whose keys speak for which authors",
		personCommand(a, add, admin.AddTrust, func(ctx context.Context, words []string) (admin.TrustArgs, error) {
			key, err := a.publicKey(ctx, strings.Join(words[1:], " "))
			return admin.TrustArgs{Names: words[0], Key: key}, err
		}, show),
		personCommand(a, &cobra.Command{Use: "list", Short: "List the trusted keys", Args: cobra.NoArgs},
			admin.ListTrust, noArgs, show),
		personCommand(a, &cobra.Command{Use: "remove NAMES|FINGERPRINT", Short: "Stop trusting a name's keys, or one key", Args: cobra.ExactArgs(1)},
			admin.RemoveTrust, firstWord, show))
}

// publicKey returns the key that text is, or that is in the file it names, or on standard input.
func (a *app) publicKey(ctx context.Context, text string) ([]byte, error) {
	if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(text)); err == nil {
		return []byte(text), nil
	}
	if text == "" {
		text = "-"
	}
	return a.readInput(ctx, text)
}
