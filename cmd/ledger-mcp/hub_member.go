package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/member"
	"ledger-mcp/tools/admin"
)

func (a *app) hubInviteCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "invite NAME", Short: "Print a link with which one person can join", Args: cobra.ExactArgs(1)}
	var invitation member.Invitation
	cmd.Flags().BoolVar(&invitation.Admin, "admin", false, "make them an admin")
	cmd.Flags().BoolVar(&invitation.Again, "again", false, "reuse a revoked name, with all that it sent and was sent")
	lasts := cmd.Flags().Duration("expires", member.InviteLasts, "the `TIME` for which the link works")
	return personCommand(a, cmd, admin.Invite,
		func(_ context.Context, words []string) (member.Invitation, error) {
			invitation.Name, invitation.Millis = words[0], lasts.Milliseconds()
			return invitation, nil
		},
		func(p *printer, in *admin.Invited) {
			p.line(dim, "Send this to %s alone. It works once: in their project they run `ledger-mcp hub join LINK --install`.", in.Name)
			if strings.HasPrefix(in.Link, "https://127.") {
				p.line(yellow, "Only this machine can reach that address. For others, start the hub with --listen :3737.")
			}
			p.line(plain, "%s", in.Link)
		})
}

func (a *app) hubJoinCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "join [LINK] [--install [CLIENT]...]", Short: "Join this project to a hub; a member's further projects need no link"}
	install := cmd.Flags().Bool("install", false, "also run install, for the clients named or else those present")
	return personCommand(a, cmd, admin.JoinHub,
		func(_ context.Context, words []string) (args admin.JoinArgs, err error) {
			if *install {
				args.Install = new(admin.SetupArgs)
				args.Install.Flags, err = serverFlags(cmd, false)
			}
			for i, word := range words {
				switch {
				case *install && slices.Contains(clients.Names(), word):
					args.Install.Clients = append(args.Install.Clients, word)
				case i == 0:
					args.Link = word
				default:
					return args, fault.Invalid("After the link, --install takes any of "+strings.Join(clients.Names(), ", ")+".", "%.20q is not expected here", word)
				}
			}
			return args, err
		},
		func(p *printer, joined *admin.Joined) {
			printHub(p, &joined.HubBrief)
			p.line(plain, "This project's handoffs, messages and tasks now go through it, in the project %s.", joined.Project)
			if joined.Installed != nil {
				printEdits(p, joined.Installed)
			}
		})
}

func (a *app) hubLeaveCommand() *cobra.Command {
	return personCommand(a, &cobra.Command{Use: "leave", Short: "Return this project to its own journal", Args: cobra.NoArgs},
		admin.LeaveHub, noArgs,
		func(p *printer, _ *verb.None) {
			p.line(plain, "This project works locally again. You are still a member: `ledger-mcp hub join` returns.")
		})
}

func (a *app) hubMembersCommand() *cobra.Command {
	return personCommand(a, &cobra.Command{Use: "members", Short: "List the hub's members", Args: cobra.NoArgs},
		admin.ListMembers, noArgs,
		func(p *printer, l *admin.Members) {
			for _, m := range l.Members {
				printMember(p, &m)
			}
		})
}

func printMember(p *printer, m *member.Member) {
	p.write(bold, "%-16s", m.Name)
	p.write(plain, " %-8s", m.Status)
	p.write(dim, " %s", relative(m.Since))
	if m.Admin {
		p.write(cyan, "  admin")
	}
	if m.Expiry != "" {
		p.write(dim, "  link ends %s", relative(m.Expiry))
	}
	p.line(plain, "")
}

func (a *app) hubRevokeCommand() *cobra.Command {
	return personCommand(a, &cobra.Command{Use: "revoke NAME", Short: "End a membership at once, or withdraw an invite", Args: cobra.ExactArgs(1)},
		admin.Revoke, firstWord, printMember)
}

func (a *app) hubRotateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "rotate [token|key]", Short: "Replace your token, or your token and key, and void your unused approvals",
		ValidArgs: []string{"token", "key"}, Args: cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
	}
	return personCommand(a, cmd,
		admin.Rotate, func(_ context.Context, words []string) (admin.RotateArgs, error) {
			return admin.RotateArgs{NewKey: slices.Contains(words, "key")}, nil
		},
		func(p *printer, _ *verb.None) { p.line(plain, "Rotated. The old one no longer works.") })
}

func (a *app) hubAliasCommand() *cobra.Command {
	printAlias := func(p *printer, alias *member.Alias) { p.line(plain, "%s -> %s", alias.Clone, alias.Project) }
	return parent("alias", "Map clones with other names or remotes to one project",
		personCommand(a, &cobra.Command{Use: "set CLONE PROJECT", Short: "Put the clones named CLONE into PROJECT, which may be another clone's name", Args: cobra.ExactArgs(2)},
			admin.SetAlias, func(_ context.Context, words []string) (member.Alias, error) {
				return member.Alias{Clone: words[0], Project: words[1]}, nil
			}, printAlias),
		personCommand(a, &cobra.Command{Use: "list", Short: "List the aliases", Args: cobra.NoArgs},
			admin.ListAliases, noArgs,
			func(p *printer, l *admin.Aliases) {
				for _, alias := range l.Aliases {
					printAlias(p, &alias)
				}
			}))
}

func (a *app) hubSetCommand() *cobra.Command {
	return personCommand(a, &cobra.Command{Use: "set " + member.AdminBodyAccess + " on|off", Short: "Let admins read every body in the log, or stop them", Args: cobra.ExactArgs(2)},
		admin.SetHubSetting, func(_ context.Context, words []string) (member.Setting, error) {
			if words[1] != "on" && words[1] != "off" {
				return member.Setting{}, fault.Invalid("Write on or off.", "%q is not a setting's value", words[1])
			}
			return member.Setting{Name: words[0], On: words[1] == "on"}, nil
		},
		func(p *printer, s *member.Setting) { p.line(plain, "%s: %t", s.Name, s.On) })
}
