package verify

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify/internal/walk"
)

// maxAxes limits the lines along axes, so that each line keeps a useful share of the work.
const maxAxes = 6

// breakpoints returns at most limit inputs at which a neuron switches, or one float away,
// in about the given number of steps of a [walk.Walker].
func (s space) breakpoints(ctx context.Context, n *network.Network, random *rand.Rand, limit int, steps int64) [][]float64 {
	lines := s.lines(random)
	finder := breakpointFinder{walk.New(n), n.Depth(), limit / 3 / len(lines), steps / int64(len(lines))}
	var points [][]float64
	for _, line := range lines {
		for _, x := range finder.along(ctx, line, random) {
			points = append(points, s.withNeighbours(x)...)
		}
	}
	return points
}

// lines returns the main diagonal, and in several dimensions also another diagonal and
// lines along the axes. Those pass through random points, as the middle is often special.
func (s space) lines(random *rand.Rand) []walk.Segment {
	diagonal := func(flipped int) walk.Segment {
		return walk.Segment{
			From: s.corner(func(i int) bool { return i == flipped }),
			To:   s.corner(func(i int) bool { return i != flipped }),
		}
	}
	lines := []walk.Segment{diagonal(-1)}
	if len(s.sides) == 1 {
		return lines
	}
	lines = append(lines, diagonal(0))
	for _, axis := range random.Perm(len(s.sides))[:min(len(s.sides), maxAxes)] {
		from := s.uniform(random)
		to := slices.Clone(from)
		from[axis], to[axis] = s.sides[axis].Lo, s.sides[axis].Hi
		lines = append(lines, walk.Segment{From: from, To: to})
	}
	return lines
}

// breakpointFinder holds the allowance for each line.
type breakpointFinder struct {
	walker *walk.Walker
	depth  int
	limit  int
	steps  int64
}

// along returns breakpoints on a line. A deep network has far too many to list, and the
// first of them all lie at one end. So it lists those of ever more layers for as long as
// they fit, and spends what is left on breakpoints of the whole network from random starts.
func (f breakpointFinder) along(ctx context.Context, line walk.Segment, random *rand.Rand) [][]float64 {
	end := f.walker.Steps() + f.steps
	var shallow [][]float64
	for depth := min(2, f.depth); ; depth = min(depth+(depth+1)/2, f.depth) {
		var found [][]float64
		complete := f.walker.Walk(ctx, line, depth, (end-f.walker.Steps())*3/4, func(p walk.Piece) bool {
			found = append(found, p.End())
			return len(found) <= 4*f.limit
		})
		if complete && (depth == f.depth || len(found) > f.limit) {
			kept := thin(shallow, f.limit/2)
			return append(kept, thin(found, f.limit-len(kept))...)
		}
		if !complete {
			shallow = append(shallow, thin(found, (f.limit-len(shallow))/2)...)
			break
		}
		shallow = found
	}
	for len(shallow) < f.limit && f.walker.Steps() < end && ctx.Err() == nil {
		t := random.Float64()
		rest := walk.Segment{From: make([]float64, len(line.From)), To: line.To}
		for i, from := range line.From {
			rest.From[i] = interval.Point(between(from, line.To[i], t)).Mid()
		}
		f.walker.Walk(ctx, rest, f.depth, end-f.walker.Steps(), func(p walk.Piece) bool {
			shallow = append(shallow, p.End())
			return false
		})
	}
	return shallow
}

// thin returns at most limit of the points, evenly spread through the list.
func thin(points [][]float64, limit int) [][]float64 {
	kept := make([][]float64, min(limit, len(points)))
	for i := range kept {
		kept[i] = points[i*len(points)/len(kept)]
	}
	return kept
}
