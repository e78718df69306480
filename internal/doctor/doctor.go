// Package doctor examines a set-up, and says how to fix each fault in it.
//
// It only looks: it creates no key, store or clone, and calls no tool. It does
// contact the project's mirrors and hub, and starts the server of each client's
// config. A project's config is other people's work, so it is started only if
// it is what `ledger-mcp install --project` writes.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/home"
	"ledger-mcp/internal/mirror"
	"ledger-mcp/internal/workspace"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/secret"
)

// Status is how a check came out.
type Status string

// The outcomes. Only [Fail] makes a report unhealthy.
const (
	Pass Status = "ok"
	Warn Status = "warn"
	Fail Status = "fail"
)

// Unhealthy is the code of a report with a check that failed.
const Unhealthy = "unhealthy"

// ReachFlag is the hidden option of the command that sets [Setup.Reach].
const ReachFlag = "reach"

// A Check is one finding. Unless it passed, it has a fix.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitzero"`
}

// Report is all the findings, in a fixed order.
type Report struct {
	Version string  `json:"version"`
	Checks  []Check `json:"checks"`
}

// Setup is what is examined.
type Setup struct {
	Version string
	Home    home.Home
	// Project is nil if there is none, and NoProject then says why.
	Project   *workspace.Project
	NoProject error
	// RootGiven makes a missing project a failure.
	RootGiven bool
	// Reach leaves only the checks that depend on the environment: of the key, the mirrors and the hub.
	Reach bool
	// Chain verifies the project's journal, and returns the number of its events.
	Chain func(context.Context) (int64, error)
	// Policy returns the project's target, with its policy if it has one.
	Policy func(context.Context) (Target, error)
	// Allowances returns what the person has allowed in the project.
	Allowances func() (home.Allowances, error)
	// Label returns the author's label on the entries that an agent signs here.
	Label func(ctx context.Context, agent string) string
	// Repo returns the repository as a sync would use it.
	Repo func(context.Context) mirror.Repo
	// Hub asks the project's hub who we are. It returns "" if none was joined.
	Hub func(context.Context) (string, error)
}

type part = func(context.Context) []Check

func (s Setup) parts() []part {
	switch {
	case s.Reach && s.Project == nil:
		return []part{s.keys}
	case s.Reach:
		return []part{s.keys, s.mirrors, s.hub}
	case s.Project == nil:
		return []part{s.project, s.git, s.keys, s.clients}
	}
	return []part{s.project, s.git, s.keys, s.store, s.landing, s.chain, s.policy, s.entries, s.mirrors, s.hub, s.reviewers, s.clients}
}

// withoutRepeats leaves out what fails for a client if it fails here too, since the client is then not the cause.
func withoutRepeats(checks []Check) []Check {
	return slices.DeleteFunc(slices.Clone(checks), func(check Check) bool {
		_, name, _ := strings.Cut(check.Name, asClient)
		return slices.ContainsFunc(checks, func(own Check) bool { return own.Name == name && own.Status == Fail })
	})
}

// Examine runs every check. The error is an [Unhealthy] refusal if any failed.
func (s Setup) Examine(ctx context.Context) (*Report, error) {
	report := &Report{s.Version, withoutRepeats(together(s.parts(), func(examine part) []Check { return examine(ctx) }))}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	failed := 0
	for _, check := range report.Checks {
		if check.Status == Fail {
			failed++
		}
	}
	if failed > 0 {
		return report, fault.New(Unhealthy, "%d of %d checks failed", failed, len(report.Checks)).WithHint("Apply each fix, and run `ledger-mcp doctor` again.")
	}
	return report, nil
}

// together examines all items at once, so that peers that do not answer cost one wait.
func together[T any](items []T, examine func(T) []Check) []Check {
	found := make([][]Check, len(items))
	var group sync.WaitGroup
	for i, item := range items {
		group.Go(func() { found[i] = examine(item) })
	}
	group.Wait()
	return slices.Concat(found...)
}

// finding keeps to one line and masks secrets, since reports get pasted into bug trackers.
func finding(name string, status Status, fix, format string, args ...any) []Check {
	detail := strings.Join(strings.FieldsFunc(secret.Mask(fmt.Sprintf(format, args...)), func(r rune) bool { return r == '\n' }), " ")
	return []Check{{name, status, detail, fix}}
}

func passed(name, format string, args ...any) []Check {
	return finding(name, Pass, "", format, args...)
}

// refused reports an error, whose hint is the fix if it has one.
func refused(name string, status Status, err error, otherwise string) []Check {
	refusal := clients.NameSandbox(fault.From(err))
	if refusal.Code == fault.IO || refusal.Hint == "" {
		refusal.Hint = otherwise
	}
	return finding(name, status, refusal.Hint, "%s", refusal.Message)
}
