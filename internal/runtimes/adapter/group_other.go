//go:build !unix

package adapter

import "os/exec"

// inOwnGroup has no process groups to use here, so kill ends the command alone.
func inOwnGroup(command *exec.Cmd) (kill func()) {
	return func() { _ = command.Process.Kill() } // it may have exited already
}
