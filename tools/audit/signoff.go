package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/repopolicy"
	"ledger-mcp/internal/sshagent"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/policy"
)

// Codes of a signoff's refusals.
const (
	// NoSignoffKey means that no key is both listed for signoffs and at hand.
	NoSignoffKey = "signoff-no-key"
	// NotSigned means that the key gave no signature that shows a person's presence.
	NotSigned = "signoff-not-signed"
)

// SignoffArgs name the proposal to sign off.
type SignoffArgs struct {
	ID string
	// Onto is the branch whose policy lists the key; by default, the project's.
	Onto string
	// Confirm shows the person what they are about to sign. An error leaves it unsigned.
	Confirm func(*Signing) error
}

// Signing is a signoff that is about to be made.
type Signing struct {
	Proposal *kernel.Entry
	Signer   kernel.Signer // of the proposal
	// As is the name under which it is signed, and Key the security key's fingerprint.
	As, Key string
}

// SignedOff is a signoff that was made.
type SignedOff struct {
	ID       string `json:"id"`
	Proposal string `json:"proposal"`
	From     string `json:"from"`
	Key      string `json:"key"`
	File     string `json:"file"`
}

// Signoff signs a proposal off with a security key in ssh-agent. It needs no
// allowance: the person's touch is the decision, and the policy only says which key to ask.
var Signoff = verb.ForPerson("signoff", signoff)

func signoff(ctx context.Context, c *verb.Call, args SignoffArgs) (*SignedOff, error) {
	p, proposal, signer, err := underPolicy(ctx, c, args.Onto, args.ID)
	if err != nil {
		return nil, err
	}
	listed := slices.DeleteFunc(slices.Clone(p.Trust.SignoffKeys), func(g kernel.Grant) bool { return !g.Valid })
	if len(listed) == 0 {
		return nil, fault.New(NoSignoffKey, "%s lists no security key for signoffs", policy.SignersFile).
			WithHint(`Enrol a passkey in "ledger-mcp ui", or make a key with "ssh-keygen -t ed25519-sk" and commit the line: NAME namespaces="%s" PUBLIC-KEY`, kernel.SignoffNamespace)
	}
	keys, hangUp, err := sshagent.Signers(ctx)
	if err != nil {
		return nil, fault.New(NoSignoffKey, "ssh-agent cannot be reached: %v", err).WithHint("Start it, and add your security key with ssh-add. " + passkeyHint)
	}
	defer hangUp()
	author, err := chooseKey(keys, listed, c.Config.From, usualName(ctx, c))
	if err != nil {
		return nil, err
	}
	key := ssh.FingerprintSHA256(author.Key.PublicKey())
	if err := args.Confirm(&Signing{proposal, signer, author.From, key}); err != nil {
		return nil, err
	}
	record, err := kernel.NewRecord(kernel.RecordDraft{Type: kernel.Signoff, Proposal: proposal.Digest}, author, time.Now())
	if err != nil {
		return nil, fault.New(NotSigned, "nothing was signed: %v", err).WithHint("Run it again, and touch the key. One made with no-touch-required cannot sign off.")
	}
	return saveSignoff(ctx, c, proposal, record)
}

// underPolicy returns the policy of a landing onto a branch, and a verified proposal with its signer.
func underPolicy(ctx context.Context, c *verb.Call, onto, id string) (*repopolicy.Policy, *kernel.Entry, kernel.Signer, error) {
	target, err := c.Target(ctx, onto)
	if err != nil {
		return nil, nil, kernel.Signer{}, err
	}
	if target.Policy == nil {
		return nil, nil, kernel.Signer{}, errNoPolicy("in this project's commits")
	}
	proposal, report, err := c.Proposal(id)
	return target.Policy, proposal, report.Signer, err
}

const passkeyHint = "A passkey signs in `ledger-mcp ui`."

// usualName is the label under which a person signs off, unless they choose another.
func usualName(ctx context.Context, c *verb.Call) string {
	return c.Origin(ctx).String() + "/" + agent.Human
}

// saveSignoff puts a signoff in the store, and in the log.
func saveSignoff(ctx context.Context, c *verb.Call, proposal, record *kernel.Entry) (*SignedOff, error) {
	l, err := c.Ledger()
	if err != nil {
		return nil, err
	}
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(record.PublicKey()))
	if err != nil {
		return nil, err
	}
	file, added, err := l.Save(record, ledger.Stays, new(c.Identity()))
	if err != nil {
		return nil, err
	}
	if added {
		err = c.Record(ctx, activity.Work{
			Type: activity.Minted, Kind: record.Kind, ID: record.ID, Digest: record.Digest,
			From: frame.Clip(frame.Line(record.From), verb.MaxLabel), Title: "signoff of " + proposal.ID,
		})
	}
	return &SignedOff{record.ID, proposal.ID, record.From, ssh.FingerprintSHA256(key), file}, err
}

// chooseKey returns the first key at hand that is listed, under a name that its
// line matches. That is chosen if it is not empty, or else usual, or else made from the line.
func chooseKey(keys []ssh.Signer, listed []kernel.Grant, chosen, usual string) (kernel.Author, error) {
	for _, key := range keys {
		for _, grant := range listed {
			if grant.Key != ssh.FingerprintSHA256(key.PublicKey()) {
				continue
			}
			names := []string{chosen}
			if chosen == "" {
				names = append([]string{usual}, grant.Names...)
			}
			for _, pattern := range names {
				name := strings.NewReplacer("*", agent.Human, "?", "x").Replace(pattern)
				if !strings.HasPrefix(name, "!") && kernel.MatchList(grant.Names, name) {
					return kernel.Author{From: name, Key: key}, nil
				}
			}
		}
	}
	whose := ""
	if chosen != "" {
		whose = fmt.Sprintf(" by %.80q", chosen)
	}
	return kernel.Author{}, fault.New(NoSignoffKey, "ssh-agent has no key that %s lists for signoffs%s", policy.SignersFile, whose).
		WithHint("Add yours with ssh-add; `ssh-add -l` shows what it has. " + passkeyHint)
}
