package main

import (
	"github.com/spf13/cobra"

	"ledger-mcp/internal/doctor"
	"ledger-mcp/tools/admin"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "doctor", Short: "Examine the set-up, and say how to fix each fault", Args: cobra.NoArgs}
	args := new(admin.DoctorArgs)
	// Only the doctor gives this, when it runs itself with a client's environment.
	cmd.Flags().BoolVar(&args.Reach, doctor.ReachFlag, false, "")
	cmd.Flags().Lookup(doctor.ReachFlag).Hidden = true
	return personCommand(a, cmd, admin.Doctor, fromFlags(args), printDoctor)
}

func printDoctor(p *printer, found *doctor.Report) {
	width := 0
	for _, check := range found.Checks {
		width = max(width, len(check.Name))
	}
	p.line(bold, "ledger-mcp %s", found.Version)
	for _, check := range found.Checks {
		p.write(map[doctor.Status]style{doctor.Pass: green, doctor.Warn: yellow, doctor.Fail: red}[check.Status], "%-6s", check.Status)
		p.line(plain, "%-*s  %s", width, check.Name, check.Detail)
		if check.Fix != "" {
			p.line(cyan, "%*s%s", width+8, "", check.Fix)
		}
	}
}
