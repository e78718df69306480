// Package audit has a person's verbs for what a policy proves: the audit of a
// history, one commit's story, and the signoff. MCP never lists them.
package audit

import (
	"cmp"
	"context"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"ledger-mcp/internal/history"
	"ledger-mcp/internal/progress"
	"ledger-mcp/internal/repopolicy"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/audit"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/policy"
)

// Codes of this package's refusals.
const (
	// DoesNotPass means that the audit ran, and that some commit does not pass.
	DoesNotPass = "audit-failed"
	// NoPolicy means that there is no policy to judge by.
	NoPolicy = "no-policy"
)

// Args say what to audit.
type Args struct {
	// Range is A..B: the commits in B's history that are not in A's. B is HEAD if it is left out.
	Range string
	// Evidence, if set, is the only ref from which evidence is read.
	Evidence string
}

// Audited is the result of an audit.
type Audited struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Evidence names the refs that were read.
	Evidence []string        `json:"evidence"`
	Commits  []audit.Finding `json:"commits"`
	// Failed and Unpublished count commits.
	Failed      int      `json:"failed"`
	Unpublished int      `json:"unpublished"`
	Notes       []string `json:"notes,omitempty"`
}

// Audit judges a range of commits by the policy of its start. It uses no home, key or allowance, and writes nothing.
var Audit = verb.ForPerson("audit", func(ctx context.Context, c *verb.Call, args Args) (*Audited, error) {
	from, to, isRange := strings.Cut(args.Range, "..")
	if !isRange || from == "" || strings.HasPrefix(to, ".") {
		return nil, fault.Invalid("Write it as A..B, such as origin/main..HEAD.", "%.80q is not a range of commits", args.Range)
	}
	r, err := run(ctx, c, from, cmp.Or(to, "HEAD"), args.Evidence)
	if err == nil && r.Failed > 0 {
		err = fault.New(DoesNotPass, "the audit fails %d of %d commits", r.Failed, len(r.Commits)).
			WithHint("Get each what it is missing. One that was made by hand needs a proposal (`--git-diff COMMIT^!`), its reviews, " +
				"and `ledger-mcp land ID --commit`, which runs its checks. A squash must keep all its trailers.")
	}
	return r, err
})

// Story audits one commit by its parent's policy, with any that it merges. It is no error if they fail.
var Story = verb.ForPerson("show", func(ctx context.Context, c *verb.Call, commit string) (*Audited, error) {
	return run(ctx, c, "", commit, "")
})

// NamesCommit reports whether a word stands for a commit. One that starts an entry's id does not.
func NamesCommit(ctx context.Context, c *verb.Call, word string) bool {
	if kernel.IsID(word) {
		return false
	}
	h, store, err := open(ctx, c)
	if err != nil {
		return false
	}
	if _, mayBeID := kernel.IDPrefix(word); mayBeID && store != "" {
		if _, _, err := c.Entry(word); !fault.Is(err, fault.NotFound) {
			return false
		}
	}
	_, err = h.Resolve(word)
	return err == nil
}

// open opens the repository in which the command runs. A bare one is no project,
// even if it lies in another's work tree, and so it has no store.
func open(ctx context.Context, c *verb.Call) (h *history.History, store string, err error) {
	bare := history.Open(ctx, cmp.Or(c.Dir, c.Config.Root)).Bare()
	project, err := c.Project()
	if err == nil {
		if h = history.Open(ctx, project.Root); bare == "" || h.Bare() == bare {
			return h, project.Store, nil
		}
	} else if bare == "" {
		return nil, "", err
	}
	return history.Open(ctx, bare), "", nil
}

// run audits from..to. An empty from is to's first parent.
func run(ctx context.Context, c *verb.Call, from, to, evidence string) (*Audited, error) {
	h, store, err := open(ctx, c)
	if err != nil {
		return nil, err
	}
	defer h.Close()
	if err := h.IncludePush(); err != nil {
		return nil, err
	}
	if err := h.RefuseShallow(); err != nil {
		return nil, err
	}
	if err := h.RefuseAmbiguous(from, to, evidence); err != nil {
		return nil, err
	}
	r := audit.Range{Repo: h, Now: time.Now()}
	if r.To, err = h.Resolve(to); err != nil {
		return nil, err
	}
	if r.From, err = h.Resolve(cmp.Or(from, r.To+"^")); from == "" && fault.Is(err, fault.NotFound) {
		return nil, errNoPolicy("before the first commit")
	} else if err != nil {
		return nil, err
	}
	start, err := h.PolicyAt(r.From)
	if err != nil {
		return nil, err
	}
	if start == nil {
		return nil, errNoPolicy("in " + cmp.Or(from, "the commit before it"))
	}
	r.Policy = audit.PolicyFiles{Policy: start.Text, Signers: start.Signers}

	result := &Audited{From: r.From, To: r.To}
	var reading errgroup.Group
	reading.Go(func() (err error) {
		r.Commits, err = h.Commits(r.To, "^"+r.From)
		return err
	})
	reading.Go(func() (err error) {
		r.Evidence, result.Evidence, err = readEvidence(h, store, start.Mirror, evidence)
		return err
	})
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	if len(r.Commits) == 0 && r.From != r.To {
		return nil, fault.Invalid("Write the older commit first, as in main..HEAD.", "%.80s..%.80s has no commits, since the first has all of the second", from, to)
	}
	defer progress.Step(ctx, "Auditing %d commits", len(r.Commits))()
	if result.Commits, err = audit.Run(r); err != nil {
		return nil, err
	}
	result.sumUp(h, start.Mirror)
	return result, nil
}

func errNoPolicy(where string) error {
	return fault.New(NoPolicy, "there is no %s %.80s", policy.File, where).
		WithHint("`ledger-mcp init` writes one. An audit starts at the commit that added it, or later.")
}

// readEvidence reads the ref that was named, or else the mirror's branch and the project's store.
func readEvidence(h *history.History, store, mirror, named string) (_ *audit.Evidence, refs []string, err error) {
	var stored []audit.File
	var tips []string
	if named != "" {
		refs, tips = []string{named}, []string{""}
		tips[0], err = h.Resolve(named)
	} else if stored, err = history.Stored(store); err == nil {
		refs, err = h.EvidenceRefs(mirror)
		tips = refs
	}
	if err != nil {
		return nil, nil, err
	}
	published, err := h.Published(tips)
	return audit.NewEvidence(append(published, stored...)), refs, err
}

func (r *Audited) sumUp(h *history.History, mirror string) {
	for _, f := range r.Commits {
		if f.Status == audit.Failed {
			r.Failed++
		}
		if f.Unpublished {
			r.Unpublished++
		}
	}
	if len(r.Evidence) == 0 && r.Failed > 0 {
		r.Notes = append(r.Notes, whyNoEvidence(h, mirror))
	}
	if r.Unpublished > 0 {
		r.Notes = append(r.Notes, "Some evidence is not published yet, so other clones lack it. `ledger-mcp sync` sends it to the policy's mirror. Land a change that you committed by hand first.")
	}
}

// whyNoEvidence says why the repository may lack the branch that holds the evidence.
func whyNoEvidence(h *history.History, mirror string) string {
	const branch = repopolicy.EvidenceBranch
	switch {
	case mirror == "":
		return `The policy names no mirror, so evidence stays in the clone that landed it. To publish it, commit mirror = "origin" and sync.`
	case h.Bare() != "":
		return "This repository has no branch " + branch + ". Run `ledger-mcp sync` before you push, which sends the evidence there."
	}
	return "Git has not fetched the branch " + branch + " here. If evidence is missing, try: git fetch origin " + branch + ":refs/remotes/origin/" + branch
}
