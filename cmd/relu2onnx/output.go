package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

func (a *app) addOutput(cmd *cobra.Command, usage string) {
	cmd.PersistentFlags().StringVarP(&a.output, "output", "o", "", usage)
}

// spareSources refuses an -o that is one of the files that the command reads, under any name.
func (a *app) spareSources(paths ...string) error {
	output, err := os.Stat(a.output)
	if err != nil {
		return nil // there is nothing to replace
	}
	for _, path := range paths {
		if source, err := os.Stat(path); err == nil && os.SameFile(source, output) {
			return fmt.Errorf("-o %q would replace a file that is being read: choose another name", a.output)
		}
	}
	return nil
}
