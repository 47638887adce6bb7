package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/relu2onnx/relu2onnx/internal/formats/sheet"
	"github.com/relu2onnx/relu2onnx/table"
)

// addCSVFlags declares the flags that say how a CSV file is written, and returns their reader.
func addCSVFlags(cmd *cobra.Command) func(*flagReader) (table.Frame, sheet.Decimal) {
	addFlag(cmd, "header", "", "the `ROW` that names the columns, from 1, or none (default: found from the file)", "none")
	addFlag(cmd, "skip", "", "pass over the first `N` rows, apart from the one given to --header")
	comments := addChoice(cmd, "comments", "", "`WHAT` to do with a row that starts with \"# \" but could be data: skip or read",
		[]string{"skip", "read"}, sheet.SkipComments, sheet.ReadComments)
	addFlag(cmd, "decimal", "", "the decimal `MARK` in CSV, point or comma (default: found from the file)", sheet.Point.String(), sheet.Comma.String())
	return func(flags *flagReader) (table.Frame, sheet.Decimal) {
		frame := table.Frame{Header: read(flags, "header", sheet.ParseHeader), Skip: read(flags, "skip", sheet.ParseSkip), Comments: comments(flags)}
		return frame, read(flags, "decimal", sheet.ParseDecimal)
	}
}

// addColumns declares a flag that lists columns, and returns its reader.
func addColumns(cmd *cobra.Command, name, usage string) func() []string {
	columns := cmd.Flags().StringSlice(name, nil, usage)
	complete(cmd, name, cobra.NoFileCompletions)
	return func() (trimmed []string) {
		for _, column := range *columns {
			trimmed = append(trimmed, strings.TrimSpace(column))
		}
		return trimmed
	}
}

// asFlags spells the options of the table readers as they are typed.
var asFlags = strings.NewReplacer("Header=", "--header ", "Header", "--header", "SkipEmpty", "--skip-empty", "Skip=", "--skip ", "Skip", "--skip",
	"Comments=", "--comments ", "Layout=", "--layout ", "Fill", "--fill", "Inputs", "--inputs", "Values", "--values")

// adviseOnTable adds the flag that is the remedy, where there is one.
func adviseOnTable(err error) error {
	if option, ok := errors.AsType[*sheet.OptionError](err); ok {
		return errors.New(strings.Replace(err.Error(), option.Error(), option.Spell(asFlags), 1))
	}
	switch {
	case errors.Is(err, table.ErrOutside):
		return fmt.Errorf("%w: the bound does not hold there, so remove the row, or give --allow-outside", err)
	case errors.Is(err, sheet.ErrAmbiguous):
		return fmt.Errorf("%w: give --decimal point or --decimal comma", err)
	}
	return err
}
