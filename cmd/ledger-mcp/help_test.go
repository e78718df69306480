package main

import (
	"regexp"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestEveryFlagHasHelpThatNamesItsValue(t *testing.T) {
	t.Parallel()
	namesValue := regexp.MustCompile("`[A-Z]+`")
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if cmd.Short == "" && !cmd.Hidden {
			t.Errorf("%s has no help", cmd.CommandPath())
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			takesValue := flag.Value.Type() != "bool"
			if !flag.Hidden && (flag.Usage == "" || takesValue != namesValue.MatchString(flag.Usage)) {
				t.Errorf("%s --%s: the help %q must say what it does, and name any value in backquotes", cmd.CommandPath(), flag.Name, flag.Usage)
			}
		})
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(new(app).root(nil))
}
