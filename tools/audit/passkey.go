package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/repopolicy"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/policy"
)

// The verbs by which a page on localhost enrols a passkey and signs off with it. Nothing
// of a passkey is stored here: the policy lists its public key, and the browser finds the rest.
var (
	// ShowPasskeys says whether the person has a passkey that can sign off.
	ShowPasskeys = verb.ForPerson("passkeys", showPasskeys)
	// EnrolPasskey returns the line of allowed_signers for a new passkey.
	EnrolPasskey = verb.ForPerson("enrol passkey", enrolPasskey)
	// BeginSignoff returns what a passkey must sign to sign off the proposal with the given digest.
	BeginSignoff = verb.ForPerson("begin signoff", beginSignoff)
	// FinishSignoff checks the passkey's answer, and saves the signoff.
	FinishSignoff = verb.ForPerson("finish signoff", finishSignoff)
)

// Passkeys is where a person stands with the project's policy.
type Passkeys struct {
	HasPolicy bool   `json:"hasPolicy"`
	As        string `json:"as"`
	// Listed are the passkeys that may sign off under that name.
	Listed []kernel.Grant `json:"listed"`
	// Trial is the challenge with which a new passkey shows that it can sign.
	Trial []byte `json:"trial"`
}

// trial does not start as an SSH signature's data does, so no answer to it is a signature of anything.
const trial = "ledger-mcp: can this passkey sign?"

func showPasskeys(ctx context.Context, c *verb.Call, _ verb.None) (*Passkeys, error) {
	target, err := c.PeekTarget(ctx)
	if err != nil {
		return nil, err
	}
	shown := &Passkeys{HasPolicy: target.Policy != nil, As: usualName(ctx, c), Trial: []byte(trial)}
	if shown.HasPolicy {
		shown.Listed = passkeysFor(target.Policy, shown.As)
	}
	return shown, nil
}

func passkeysFor(p *repopolicy.Policy, name string) []kernel.Grant {
	return slices.DeleteFunc(slices.Clone(p.Trust.SignoffKeys), func(g kernel.Grant) bool {
		return !g.Valid || !kernel.IsPasskey(g.Public) || !kernel.MatchList(g.Names, name)
	})
}

// An Answer is a passkey's assertion, and the page for which it must have been made.
type Answer struct {
	Assertion kernel.Assertion `json:"assertion"`
	// Origin is the server's own. No request sets it: any page on localhost can ask the same passkey.
	Origin string `json:"-"`
}

// EnrolArgs are a new passkey, and its answer to [Passkeys.Trial].
type EnrolArgs struct {
	Answer
	PublicKey []byte `json:"publicKey"`
}

// Enrolled is a passkey that can sign. It counts once its line is in the policy.
type Enrolled struct {
	Line string `json:"line"`
	Key  string `json:"key"` // its fingerprint
}

// enrolPasskey tries the key first, since listing one that cannot sign would block every later change to the policy.
func enrolPasskey(ctx context.Context, c *verb.Call, args EnrolArgs) (*Enrolled, error) {
	key, err := kernel.ParsePasskey(args.PublicKey)
	if err == nil {
		_, err = args.Assertion.Verify([]byte(trial), args.Origin, key)
	}
	if err != nil {
		return nil, fault.New(NotSigned, "this passkey cannot sign off: %v", err).WithHint("Delete it, and enrol one on another device or in another browser.")
	}
	public := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
	line := fmt.Sprintf("%s/* namespaces=%q %s passkey of %s",
		kernel.PatternFor(c.Origin(ctx).User), kernel.SignoffNamespace, public, time.Now().Format(time.DateOnly))
	return &Enrolled{line, ssh.FingerprintSHA256(key)}, nil
}

// A Challenge is what a passkey signs, for a signoff that is dated At.
type Challenge struct {
	Challenge []byte    `json:"challenge"`
	At        time.Time `json:"at"`
}

func beginSignoff(ctx context.Context, c *verb.Call, digest string) (*Challenge, error) {
	_, s, err := prepareSignoff(ctx, c, digest, time.Now())
	if err != nil {
		return nil, err
	}
	challenge, err := s.Challenge()
	return verb.Succeeded(Challenge{challenge, s.At}, err)
}

// FinishArgs are a passkey's answer to a [Challenge].
type FinishArgs struct {
	Answer
	Digest string    `json:"digest"`
	At     time.Time `json:"at"`
}

func finishSignoff(ctx context.Context, c *verb.Call, args FinishArgs) (*SignedOff, error) {
	proposal, s, err := prepareSignoff(ctx, c, args.Digest, args.At)
	if err != nil {
		return nil, err
	}
	record, err := s.Seal(args.Assertion, args.Origin)
	if err != nil {
		return nil, fault.New(NotSigned, "the passkey's signature was refused: %v", err).
			WithHint("Try again, with a passkey that %s lists for you.", policy.SignersFile)
	}
	return saveSignoff(ctx, c, proposal, record)
}

// prepareSignoff takes the whole digest, so that what is signed is what the page has shown.
func prepareSignoff(ctx context.Context, c *verb.Call, digest string, at time.Time) (*kernel.Entry, *kernel.PasskeySignoff, error) {
	if !kernel.IsDigest(digest) {
		return nil, nil, fault.Invalid("Give the proposal's whole digest.", "%.80q is not a digest", digest)
	}
	p, proposal, _, err := underPolicy(ctx, c, "", kernel.IDOf(digest))
	if err != nil {
		return nil, nil, err
	}
	if proposal.Digest != digest {
		return nil, nil, fault.New(fault.NotFound, "no proposal has the digest %s", digest).WithHint("Reload the page.")
	}
	s := &kernel.PasskeySignoff{Proposal: digest, From: usualName(ctx, c), At: at}
	for _, grant := range passkeysFor(p, s.From) {
		s.Keys = append(s.Keys, grant.Public)
	}
	if s.Keys == nil {
		return nil, nil, fault.New(NoSignoffKey, "%s lists no passkey for %.80q", policy.SignersFile, s.From).WithHint("Enrol one, and commit its line.")
	}
	return proposal, s, nil
}
