//go:build unix

package adapter

import (
	"os/exec"
	"syscall"
)

// inOwnGroup prepares a command so that kill also ends its children: it may be a wrapper script.
func inOwnGroup(command *exec.Cmd) (kill func()) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return func() { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) } // all may have exited already
}
