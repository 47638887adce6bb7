package gridfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/formats/sheet"
)

// asKeywords spells the options of the readers as a program does.
var asKeywords = strings.NewReplacer("Header=none", `header="none"`, "Header", "header", "Skip", "skip",
	"Comments=skip", `comments="skip"`, "Comments=read", `comments="read"`, "Layout=matrix", `layout="matrix"`, "Layout=long", `layout="long"`,
	"Fill", `fill="extend"`, "Inputs", "inputs=", "Values", "values=")

// LoadNamed is [Load] with the options that a program gives by keyword. Its errors spell them so.
func LoadNamed(ctx context.Context, path string, keywords map[string]string) (*grid.Lookup, error) {
	o, err := optionsOf(keywords)
	if err != nil {
		return nil, err
	}
	lookup, err := Load(ctx, path, o, grid.Interpolation(keywords["interpolation"]))
	if option, ok := errors.AsType[*sheet.OptionError](err); ok {
		return nil, errors.New(strings.Replace(err.Error(), option.Error(), option.Spell(asKeywords), 1))
	}
	if errors.Is(err, sheet.ErrAmbiguous) {
		return nil, fmt.Errorf(`%w: give decimal="point" or decimal="comma"`, err)
	}
	return lookup, err
}

func optionsOf(keywords map[string]string) (o Options, err error) {
	o = Options{Values: columnsOf(keywords["values"]), Inputs: columnsOf(keywords["inputs"]), Layout: Layout(keywords["layout"]), Fill: Fill(keywords["fill"])}
	o.Frame.Comments = keywords["comments"]
	o.Frame.Header, err = optional(keywords, "header", sheet.ParseHeader, err)
	o.Frame.Skip, err = optional(keywords, "skip", sheet.ParseSkip, err)
	o.Decimal, err = optional(keywords, "decimal", sheet.ParseDecimal, err)
	return o, err
}

// optional reads a keyword if it is given, and keeps an earlier error.
func optional[T int | sheet.Decimal](keywords map[string]string, name string, parse func(string) (T, error), earlier error) (value T, err error) {
	if text, given := keywords[name]; given {
		if value, err = parse(text); err != nil {
			err = fmt.Errorf("%s=%s: %w", name, strconv.Quote(text), err)
		}
	}
	return value, cmp.Or(earlier, err)
}

func columnsOf(list string) (columns []string) {
	if list == "" {
		return nil
	}
	for column := range strings.SplitSeq(list, ",") {
		columns = append(columns, strings.TrimSpace(column))
	}
	return columns
}
