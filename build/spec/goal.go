package spec

import (
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// Goal is what a builder approximates, before any type has rounded it.
type Goal struct {
	// Domain has one side for each input, as the user wrote it. It is empty if there is no box.
	Domain formula.Domain

	// The target is one formula for each output, or a model or a table. A Go function has neither.
	Formulas []*formula.Expr
	Original claim.Original
	// Script is the program that the formulas come from, if any. It gives an error its place.
	Script *formula.Script

	// Preferences are the builder's own. Those of a request come first.
	Preferences Preferences

	// Float32Inputs says that the target itself reads its inputs as float32, so that a
	// network of that type loses nothing by doing the same.
	Float32Inputs bool
}

// IsCopy reports whether the goal is to write a model in another form, with no box and no new bound.
func (g Goal) IsCopy() bool { return g.Original != nil && g.Domain.Len() == 0 }
