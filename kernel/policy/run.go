package policy

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/kernel"
)

// A Run is what a check record says: that a check ended so, on a tree.
type Run struct {
	Name    string
	Tree    string // git's id
	Command string // as [Check.Command] spells it
	Status  string // the exit status, or a word for a run that gave none
}

// Passed is the [Run.Status] of a check that passed.
const Passed = "0"

// Command spells what the check runs, for its records. A record of any other command does not count for it.
func (c Check) Command() string { return c.spell() }

// Shown is [Check.Command] for a person. It has a space between the words, at which the masking of a secret stops.
func (c Check) Shown() string { return c.spell(jsontext.SpaceAfterComma(true)) }

func (c Check) spell(options ...json.Options) string {
	list := func(words []string) string {
		text, _ := json.Marshal(words, options...) // TOML holds only UTF-8
		return string(text)
	}
	if len(c.Setup) == 0 {
		return list(c.Run)
	}
	return list(c.Setup) + " && " + list(c.Run)
}

// Draft returns the record of r for the proposal with the given digest.
func (r Run) Draft(proposal string) kernel.RecordDraft {
	details := map[string]string{"name": r.Name, "tree": r.Tree, "command": r.Command, "status": r.Status}
	return kernel.RecordDraft{Type: kernel.CheckRun, Proposal: proposal, Details: details}
}

// RunOf returns what a check record says.
func RunOf(record *kernel.Report) Run {
	details := record.Details.Map()
	return Run{details["name"], details["tree"], details["command"], details["status"]}
}

// A CheckResult is what a proposal's records show of one check.
type CheckResult struct {
	Name string
	// Record is nil if the check has not run. Otherwise it is a pass on the tree,
	// or else the last failure on it, or else the last pass on another tree.
	Record *kernel.Report
	Passed bool
	// OtherTree is set if Record is for another tree that had the proposal, as before a rebase.
	OtherTree bool
}

// Result weighs the trusted records of c, which are oldest first. Any pass on the tree counts, so a later one replaces a flaky failure.
func (c Check) Result(records []*kernel.Report, tree string) CheckResult {
	result, command := CheckResult{Name: c.Name}, c.Command()
	for _, record := range records {
		if record.Type != kernel.CheckRun || record.Signer.Status != kernel.Trusted {
			continue
		}
		switch run := RunOf(record); {
		case run.Name != c.Name || run.Command != command:
		case run.Tree == tree && run.Status == Passed:
			return CheckResult{Name: c.Name, Record: record, Passed: true}
		case run.Tree == tree:
			result = CheckResult{Name: c.Name, Record: record}
		case run.Status == Passed && (result.Record == nil || result.OtherTree):
			result = CheckResult{Name: c.Name, Record: record, Passed: true, OtherTree: true}
		}
	}
	return result
}
