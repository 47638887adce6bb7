package relu2onnx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/relu2onnx/relu2onnx/build/convert"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/base/output"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// ExportOptions say how to write a model in another form. Each is for some forms, and the others refuse it.
type ExportOptions struct {
	// Format is for ONNX.
	Format export.Format
	// Bounds adds the solver files of [Options.Bounds] to an ONNX or .nnet file.
	Bounds bool
	// Domain is for a form that describes the network on a box: it stands for a claim's box, or for a part of it.
	// It is written as on the command line.
	Domain string
	// Formulation is for .lp and .mps.
	Formulation FormulationOptions
}

// A form is a kind of file that relu2onnx writes but does not read.
type form struct {
	extension  string
	needsBox   bool
	formulates bool
	encode     func(*exporter, context.Context) ([]byte, error)
}

var forms = []form{
	{extension: ".safetensors", encode: (*exporter).safetensors},
	{extension: ".csv", needsBox: true, encode: (*exporter).breakpoints},
	{extension: ".lp", needsBox: true, formulates: true, encode: (*exporter).lp},
	{extension: ".mps", needsBox: true, formulates: true, encode: (*exporter).mps},
}

func formOf(path string) (form, bool) {
	for _, f := range forms {
		if strings.EqualFold(filepath.Ext(path), f.extension) {
			return f, true
		}
	}
	return form{}, false
}

// exporter holds a model that has just been checked. A form adds to its Report what differs in the new file.
type exporter struct {
	*Model
	options ExportOptions
	box     formula.Box // if the form needs one
}

// Export checks the model as [Build] does, and then writes its network in the form that the end of path names: .onnx,
// .nnet, .safetensors, .csv for the breakpoints of a network with one input, or .lp or .mps for a mixed-integer
// formulation. The claim and its certificate go along wherever the form has room. It writes as [Write] does, and
// never over a file that the model was loaded from.
func (m *Model) Export(ctx context.Context, path string, options ExportOptions) (*Report, error) {
	ctx = cmp.Or(ctx, context.Background())
	if err := m.checkExport(path); err != nil {
		return nil, err
	}
	report, err := m.export(ctx, path, options)
	if err == nil && m.Claim != nil && needsSource(m.Claim) {
		report.Notes = append(report.Notes, "the claim names a model or a table, and was not checked: verify the original against that")
	}
	return report, err
}

func (m *Model) export(ctx context.Context, path string, options ExportOptions) (*Report, error) {
	f, isForm := formOf(path)
	switch {
	case options.Domain != "" && !f.needsBox:
		return nil, fmt.Errorf("%q would hold the whole network, and its claim as it is: leave out the domain", path)
	case options.Formulation != FormulationOptions{} && !f.formulates:
		return nil, fmt.Errorf("%q would hold no formulation: end the name in .lp or .mps, or leave out the options of one", path)
	case !isForm:
		return Write(ctx, path, convert.Exact{Source: m}, Options{Format: options.Format, Bounds: options.Bounds})
	case options.Format != export.Format{} || options.Bounds:
		return nil, fmt.Errorf("a %s file has no operators, batch size or solver files: write ONNX, or leave those options out", f.extension)
	}
	return m.exportAs(ctx, path, f, options)
}

func (m *Model) checkExport(path string) error {
	switch {
	case m == nil || m.Network == nil && m.NotChain == nil:
		return errors.New("the model is missing: get one from Load or Build")
	case m.Network == nil:
		return fmt.Errorf("the model is no plain chain (%w): convert it first", m.NotChain)
	case m.Clip != nil && m.Claim == nil:
		return errors.New("the model clips its inputs: convert it first")
	}
	for _, name := range []string{path, path + export.BoundsSuffix, path + export.RangesSuffix} {
		if slices.ContainsFunc(m.Files, func(source string) bool { return isSameFile(name, source) }) {
			return fmt.Errorf("%q would replace the file that is being exported: choose another name", name)
		}
	}
	extensions := []string{".onnx", ".nnet"}
	for _, f := range forms {
		extensions = append(extensions, f.extension)
	}
	return cmp.Or(output.CheckWritable(path), output.CheckExtension(path, extensions...))
}

func isSameFile(a, b string) bool {
	one, err := os.Stat(a)
	other, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && os.SameFile(one, other)
}

func (m *Model) exportAs(ctx context.Context, path string, f form, options ExportOptions) (_ *Report, err error) {
	e := &exporter{options: options}
	if f.needsBox {
		if e.box, err = m.boxFor(options.Domain); err != nil {
			return nil, err
		}
	}
	if e.Model, err = Build(ctx, convert.Exact{Source: m}, Options{}); err != nil {
		return nil, err
	}
	data, err := f.encode(e, ctx)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	if err := output.Write(output.File{Path: path, Data: data}); err != nil {
		return nil, err
	}
	e.Report.Bytes = int64(len(data))
	return e.Report, nil
}

// boxFor returns the claim's box, or the domain if there is one. That may not leave the claim's box.
func (m *Model) boxFor(text string) (formula.Box, error) {
	switch {
	case text == "" && m.Claim == nil:
		return nil, ErrNoBox
	case text == "":
		return m.Claim.Box, nil
	}
	domain, err := formula.ParseDomain(text)
	if err != nil {
		return nil, err
	}
	box, err := domain.Box(nil, Float64.Bits())
	if err != nil {
		return nil, err
	}
	if len(box) == 1 && !domain.Named() {
		box = slices.Repeat(box, m.Network.Inputs())
	}
	names, _ := columnNames(m.Network, m.Claim)
	switch {
	case len(box) != len(names) || domain.Named() && !slices.Equal(domain.Names(), names):
		return nil, fmt.Errorf("the domain does not fit the network: give a range for each of %.200q, in that order", names)
	case m.Claim != nil && !m.Claim.Box.Encloses(box):
		return nil, fmt.Errorf("the domain leaves the claim's box, %v: give one inside it", m.Claim.Box)
	}
	return box, nil
}

func (e *exporter) note(format string, args ...any) {
	e.Report.Notes = append(e.Report.Notes, fmt.Sprintf(format, args...))
}

func (e *exporter) safetensors(context.Context) ([]byte, error) {
	if e.Network.Type() == Float64 {
		e.note("load it into a module of float64: load_state_dict rounds to the module's type, which voids any claim")
	}
	return export.Safetensors(e.Network, e.Claim)
}
