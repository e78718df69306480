// Package detach starts programs away from our terminal.
package detach

import "os/exec"

// Command sets up a command from [exec.CommandContext] to run with no terminal,
// so that it cannot prompt there, and outlives the terminal's closing.
func Command(cmd *exec.Cmd) { detach(cmd) }
