package graph

import (
	"math/big"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

// Pieces opens an exactLine to the tests.
type Pieces struct {
	Offset, Slope *big.Rat
	Hinges        []Hinge
	Line          polyline.Line
}

type Hinge struct{ Knot, Bend *big.Rat }

func PiecesOf(f *formula.Expr) *Pieces {
	exact := piecesOf(f)
	if exact == nil {
		return nil
	}
	p := &Pieces{Offset: exact[0].offset, Slope: exact[0].slope, Line: exact.enclosed()}
	for k, right := range exact[1:] {
		p.Hinges = append(p.Hinges, Hinge{right.from, sub(right.slope, exact[k].slope)})
	}
	return p
}
