package reproducible

import (
	"cmp"
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/network"
)

// maxNonzeros is about where the file of a rewritten network passes what ONNX allows.
const maxNonzeros = 1 << 22

// Empirical constants of the choice among layouts.
const (
	entriesPerNonzero = 256 // so many stored zeros are worth one nonzero to avoid

	// Each window to try is this fraction of the one before. One nearer 1 takes longer.
	windowNumerator, windowDenominator = 2, 3
)

// shapeError is a [*spec.LimitError] that knows the least depth and the least width of the layouts
// that were tried.
type shapeError struct {
	*spec.LimitError
	least spec.Shape
}

func (e *shapeError) Unwrap() error { return e.LimitError }

// Rewrite returns a reproducible network for which every claim about n holds too. Of
// several layouts it takes the one with the fewest nonzeros, unless its file would be
// mostly zeros. If none is within the limits, the error is a [*spec.LimitError]. Weights
// need no limit: each is a weight of the original, 1 or -1.
func Rewrite(ctx context.Context, n *network.Network, within spec.Shape) (*network.Network, error) {
	n, _, err := rewrite(cmp.Or(ctx, context.Background()), n, nil, within)
	return n, err
}

// rewrite also carries hints across, unless they are nil. The two networks then have the same netlist,
// but for its numbering and for neurons that no output needs.
func rewrite(ctx context.Context, n *network.Network, hints *certificate.Certificate, within spec.Shape) (*network.Network, *certificate.Certificate, error) {
	if err := n.Validate(); err != nil {
		return nil, nil, err
	}
	m := n.Measures()
	if n.Reproducible() && within.Allows(m.Depth, m.Width) {
		return n, hints, nil
	}
	if m.Nonzeros > maxNonzeros {
		return nil, nil, &limits.TooLargeError{What: "nonzero weights before it is made reproducible", Limit: maxNonzeros}
	}
	var best struct {
		*schedule // nil until a layout fits
		window    int
		cost      int64
	}
	least := spec.Shape{Depth: math.MaxInt, Width: math.MaxInt}
	for _, eager := range []bool{true, false} {
		g, err := lower(ctx, n, eager, keptBy(hints))
		if err != nil {
			return nil, nil, err
		}
		s := newSchedule(g)
		for window := len(s.order) + 1; window > 0 && ctx.Err() == nil; window = window * windowNumerator / windowDenominator {
			s.place(window)
			least = spec.Shape{Depth: min(least.Depth, s.depth), Width: min(least.Width, s.width)}
			if within.Allows(s.depth, s.width) && (best.schedule == nil || s.cost() < best.cost) {
				best.schedule, best.window, best.cost = s, window, s.cost()
			}
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case best.schedule == nil:
		return nil, nil, &shapeError{&spec.LimitError{Asked: within}, least}
	}
	best.place(best.window)
	if err := (limits.Size{Layers: best.depth, Entries: best.entries}).Check(n.Type(), math.MaxInt); err != nil {
		return nil, nil, err
	}
	layers, computed := best.layers()
	rewritten, err := network.New(n.Type(), layers...)
	return rewritten, best.carry(hints, n, computed), err
}

func (s size) cost() int64 { return s.nonzeros + s.entries/entriesPerNonzero }
