package skills

import (
	"context"
	"slices"
	"strings"

	"ledger-mcp/internal/skills"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/skill"
)

// The verbs by which a person manages skills.
var (
	// Index writes a catalogue from one commit of a repository.
	Index = withLibrary("skill index", index)
	// List lists the catalogues' items of the given type, or for "" all.
	List = withLibrary("skill list", list)
	// Install fetches skills, checks their hashes and gives them to the clients present.
	Install = withLibrary("skill install", install)
	// Remove removes what Install wrote.
	Remove = withLibrary("skill remove", remove)
	// Verify reports installed files that have changed.
	Verify = withLibrary("skill verify", verify)
)

func withLibrary[A, R any](name string, work func(context.Context, *verb.Call, skills.Library, A) (*R, error)) verb.PersonVerb[A, R] {
	return verb.ForPerson(name, func(ctx context.Context, c *verb.Call, args A) (*R, error) {
		library, err := openLibrary(c)
		if err != nil {
			return nil, err
		}
		return work(ctx, c, library, args)
	})
}

// IndexArgs say which commit to index, and what to call the catalogue.
type IndexArgs struct{ URL, Commit, Origin string }

// Indexed is the result of [Index].
type Indexed struct {
	Origin  string       `json:"origin"`
	Commit  string       `json:"pinned_commit"`
	Items   int          `json:"items"`
	Skipped []skill.Skip `json:"skipped"`
}

func index(ctx context.Context, _ *verb.Call, library skills.Library, args IndexArgs) (*Indexed, error) {
	catalogue, skipped, err := library.Index(ctx, args.URL, args.Commit, args.Origin)
	if err != nil && skipped == nil {
		return nil, err
	}
	result := &Indexed{Origin: args.Origin, Commit: args.Commit, Skipped: skipped}
	if err == nil {
		result.Origin, result.Commit, result.Items = catalogue.Origin, catalogue.Commit, len(catalogue.Items)
	}
	return result, err
}

// Listed is the result of [List].
type Listed struct {
	Items []skills.Listing `json:"items"`
}

func list(_ context.Context, _ *verb.Call, library skills.Library, only string) (*Listed, error) {
	typ := skill.Type(strings.TrimSuffix(only, "s"))
	if only != "" && typ != skill.Skill && typ != skill.Agent {
		return nil, fault.Invalid("Use skill or agent.", "--type %q is not a type", only)
	}
	items, err := library.List(func(items []skill.Item) []skill.Item {
		return slices.DeleteFunc(items, func(it skill.Item) bool { return typ != "" && it.Type != typ })
	})
	return verb.Succeeded(Listed{items}, err)
}

// InstallArgs name skills, and say whether they are the project's or the person's own.
type InstallArgs struct {
	Names           []string
	Project, DryRun bool
	// Confirm, if set, shows a person what an item grants itself and returns their answer.
	Confirm func(name string, grants []string) (bool, error)
}

// RemoveArgs name one skill, as [InstallArgs] did.
type RemoveArgs struct {
	Name    string
	Project bool
}

// Steps is the result of [Install] and [Remove].
type Steps struct {
	DryRun bool          `json:"dry_run,omitzero"`
	Copies []skills.Step `json:"copies"`
}

func install(ctx context.Context, c *verb.Call, library skills.Library, args InstallArgs) (*Steps, error) {
	scope, err := c.ClientScope(args.Project)
	if err != nil {
		return nil, err
	}
	copies, err := library.Install(ctx, args.Names, scope, args.DryRun, func(name string, grants []string) error {
		if args.Confirm == nil || len(c.Config.Shells) > 0 {
			return fault.New(gate.HumanRequired, "%s switches off a client's prompts with %q, which needs a person's yes", name, grants).
				WithHint("Nothing was installed. Run the command yourself in a terminal of your own, not in an agent's shell.")
		}
		yes, err := args.Confirm(name, grants)
		if err == nil && !yes {
			return fault.New(gate.HumanRequired, "you did not agree to what %s grants itself", name).WithHint("Nothing was installed.")
		}
		return err
	})
	return verb.Succeeded(Steps{args.DryRun, copies}, err)
}

func remove(ctx context.Context, c *verb.Call, library skills.Library, args RemoveArgs) (*Steps, error) {
	scope, err := c.ClientScope(args.Project)
	if err != nil {
		return nil, err
	}
	copies, err := library.Remove(ctx, args.Name, scope)
	return verb.Succeeded(Steps{Copies: copies}, err)
}

// Verified is the result of [Verify].
type Verified struct {
	Copies int            `json:"copies"`
	Faults []skills.Fault `json:"faults"`
}

func verify(_ context.Context, _ *verb.Call, library skills.Library, _ verb.None) (*Verified, error) {
	copies, faults, err := library.Verify()
	if err != nil {
		return nil, err
	}
	if faults != nil {
		err = fault.New(skills.Changed, "installed skills differ from their pins").
			WithHint("To restore one, delete its changed and added files and run `ledger-mcp skill install NAME`.")
	}
	return &Verified{copies, faults}, err
}
