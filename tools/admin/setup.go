package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/doctor"
	"ledger-mcp/internal/mirror"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
)

// SetupArgs choose the clients whose config is edited.
type SetupArgs struct {
	// Clients are named; with none, the verb picks the usual ones.
	Clients []string
	// Project chooses the project's config in place of the person's own.
	Project, DryRun bool
	// NoHooks leaves the hooks as they are.
	NoHooks bool
	// Flags are the server's options, for [Install].
	Flags []clients.Flag
}

// DoctorArgs choose the checks of [Doctor].
type DoctorArgs struct {
	// Reach is [doctor.Setup.Reach].
	Reach bool
}

// Edits is the result of [Install] and [Uninstall].
type Edits struct {
	DryRun  bool            `json:"dry_run,omitzero"`
	Clients []*clients.Edit `json:"clients"`
}

// The verbs that set up clients, and examine the set-up.
var (
	// Install adds this server and its hooks to the clients on this machine.
	Install = verb.ForPerson("install", install)
	// Uninstall takes them out of their configs.
	Uninstall = verb.ForPerson("uninstall", uninstall)
	// Doctor examines the set-up. Its report comes with a refusal if any check failed.
	Doctor = verb.ForPerson("doctor", examine)
)

func install(ctx context.Context, c *verb.Call, args SetupArgs) (*Edits, error) {
	for _, flag := range args.Flags {
		if flag.Name == "agent-approvals" || flag.Name == "trust-project" { // Each spares the server from asking a person.
			if err := c.RefuseAgentShell("install --" + flag.Name); err != nil {
				return nil, err
			}
		}
	}
	scope, err := c.ClientScope(args.Project)
	if err != nil {
		return nil, err
	}
	chosen, err := chooseClients(args.Clients, clients.Present(scope))
	if err != nil {
		return nil, err
	}
	command, err := clients.Command(scope)
	if err != nil {
		return nil, err
	}
	return editConfigs(ctx, chosen, args, planners{
		server:  func(c clients.Client) (*clients.Edit, error) { return c.Install(scope, command, args.Flags) },
		hooks:   func(c clients.Client, e clients.Entry) (*clients.Edit, error) { return c.InstallHooks(scope, e) },
		setting: func(c clients.Client, e clients.Entry) (*clients.Edit, error) { return c.InstallSetting(scope, e) },
	})
}

func uninstall(ctx context.Context, c *verb.Call, args SetupArgs) (*Edits, error) {
	scope, err := c.ClientScope(args.Project)
	if err != nil {
		return nil, err
	}
	chosen, err := chooseClients(args.Clients, clients.All())
	if err != nil {
		return nil, err
	}
	return editConfigs(ctx, chosen, args, planners{
		server:  func(c clients.Client) (*clients.Edit, error) { return c.Uninstall(scope) },
		hooks:   func(c clients.Client, _ clients.Entry) (*clients.Edit, error) { return c.UninstallHooks(scope) },
		setting: func(c clients.Client, _ clients.Entry) (*clients.Edit, error) { return c.UninstallSetting(scope) },
	})
}

// planners plan the edits for one client. The last two get our entry as the first leaves it.
type planners struct {
	server         func(clients.Client) (*clients.Edit, error)
	hooks, setting func(clients.Client, clients.Entry) (*clients.Edit, error)
}

// editConfigs plans and applies each client's edits in turn, since two may be of
// one file. One client's broken config does not keep the others from being set up.
func editConfigs(ctx context.Context, chosen []clients.Client, args SetupArgs, plan planners) (*Edits, error) {
	result := &Edits{DryRun: args.DryRun}
	var refusals []error
	apply := func(edit *clients.Edit, err error) *clients.Edit {
		if err == nil && edit != nil && !args.DryRun {
			err = edit.Apply(ctx)
		}
		if err != nil {
			refusals = append(refusals, err)
			return nil
		}
		return edit
	}
	for _, client := range chosen {
		edit := apply(plan.server(client))
		if edit == nil {
			continue
		}
		result.Clients = append(result.Clients, edit)
		if client.TakesHooks() && !args.NoHooks {
			edit.Hooks = apply(plan.hooks(client, edit.Entry()))
			edit.Setting = apply(plan.setting(client, edit.Entry()))
		}
	}
	return result, errors.Join(refusals...)
}

func chooseClients(names []string, usual []clients.Client) ([]clients.Client, error) {
	if len(names) == 0 && len(usual) == 0 {
		return nil, fault.New(clients.NoClient, "no client was found on this machine").
			WithHint("Name the one to set up: %s.", strings.Join(clients.Names(), ", "))
	} else if len(names) == 0 {
		return usual, nil
	}
	var chosen []clients.Client
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		c, err := clients.Named(name)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, c)
	}
	return chosen, nil
}

func examine(ctx context.Context, c *verb.Call, args DoctorArgs) (*doctor.Report, error) {
	keys, err := c.Keys()
	if err != nil {
		return nil, err
	}
	setup := doctor.Setup{
		Version: c.Config.Version, Home: keys, RootGiven: c.Config.Root != "", Reach: args.Reach, Allowances: c.Allowances,
		Chain: func(ctx context.Context) (int64, error) { return countVerified(ctx, c) },
		Policy: func(ctx context.Context) (doctor.Target, error) {
			t, err := c.PeekTarget(ctx)
			if err != nil {
				return doctor.Target{}, err
			}
			return doctor.Target{Target: t.Target, Allowed: t.Allowed, Changed: t.Changed}, nil
		},
		Label: func(ctx context.Context, agent string) string {
			return cmp.Or(c.Config.From, c.Origin(ctx).String()+"/"+agent)
		},
		Repo: func(ctx context.Context) mirror.Repo {
			t, _ := c.PeekTarget(ctx) // The check of the policy reports a failure.
			return c.Repo(t)
		},
		Hub: func(ctx context.Context) (string, error) {
			hub, _, err := ReadHub(ctx, c)
			if hub == nil {
				return "", err
			}
			return fmt.Sprintf("%s knows you as %s", hub.URL, hub.Member), err
		},
	}
	setup.Project, setup.NoProject = c.Project()
	return setup.Examine(ctx)
}
