package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/relu2onnx/relu2onnx/table"
)

// addDecimal declares the flag that [parseDecimal] reads.
func addDecimal(cmd *cobra.Command) {
	addFlag(cmd, "decimal", "", "the decimal `MARK` in CSV, point or comma (default: found from the file)", table.Point.String(), table.Comma.String())
}

func parseDecimal(text string) (table.Decimal, error) {
	for _, mark := range []table.Decimal{table.Point, table.Comma} {
		if text == mark.String() || text == string(rune(mark)) {
			return mark, nil
		}
	}
	return 0, errors.New("use point or comma")
}

// adviseOnTable adds the flag that is the remedy, where there is one.
func adviseOnTable(err error) error {
	switch {
	case errors.Is(err, table.ErrOutside):
		return fmt.Errorf("%w: the bound does not hold there, so remove the row, or give --allow-outside", err)
	case errors.Is(err, table.ErrAmbiguous):
		return fmt.Errorf("%w: give --decimal point or --decimal comma", err)
	}
	return err
}
