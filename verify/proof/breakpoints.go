package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify/internal/walk"
)

// maxTableCells limits the breakpoints times the outputs.
const maxTableCells = 300_000

var errFewerPieces = errors.New("take a part of the box, or build with a larger eps")

// Table is a network with one input, as the points between which it is straight.
type Table struct {
	// Rows hold an input and then its outputs, each the float64 nearest to the exact value. The inputs rise strictly.
	Rows [][]float64
	// Error bounds the distance from the network to straight lines between the rows, in exact arithmetic.
	Error float64
}

// Breakpoints returns the ends of the maximal linear pieces of a network with one input, on a finite interval of some width.
func Breakpoints(ctx context.Context, n *network.Network, on interval.Interval) (Table, error) {
	ctx = cmp.Or(ctx, context.Background())
	if n.Inputs() != 1 || !on.IsFinite() || on.Lo >= on.Hi {
		return Table{}, fmt.Errorf("proof: breakpoints need one input and a finite interval of some width, not %d and %v", n.Inputs(), on)
	}
	// Counting is far quicker than listing, so a refusal comes soon.
	count, err := countPieces(ctx, n, on, 4*countingBudget)
	if most := maxTableCells / n.Outputs(); err == nil && (!count.Exact || count.Pieces >= most) {
		err = &limits.TooLargeError{What: "breakpoints", Limit: int64(min(count.Pieces, most)), Remedy: errFewerPieces}
	}
	if err != nil {
		return Table{}, err
	}
	stage := progress.Start(ctx, "listing breakpoints", count.Pieces+1)
	var corners []walk.Corner
	if !walk.New(n).Corners(ctx, on, math.MaxInt64, func(c walk.Corner) { corners = append(corners, c); stage.Add(1) }) {
		return Table{}, ctx.Err()
	}
	table := Table{Rows: roundedRows(corners)}
	for k := range n.Outputs() {
		table.Error = max(table.Error, table.distance(corners, k))
	}
	if !(table.Error <= math.MaxFloat64) {
		return Table{}, errors.New("proof: the network's values or slopes are beyond float64: take a part of the box")
	}
	return table, nil
}

// roundedRows keeps one of the corners that round to the same input: the first, but the last at the very end.
func roundedRows(corners []walk.Corner) (rows [][]float64) {
	nearest := func(exact *big.Rat) float64 { x, _ := exact.Float64(); return x }
	for i, c := range corners {
		row := []float64{nearest(c.X)}
		for _, y := range c.Y {
			row = append(row, nearest(y))
		}
		switch {
		case i == 0 || row[0] > rows[len(rows)-1][0]:
			rows = append(rows, row)
		case i == len(corners)-1:
			rows[len(rows)-1] = row
		}
	}
	return rows
}

// distance bounds how far the table's output k is from the network's. Their difference is straight between
// the corners and the rows, so it is largest at one of those. A corner's enclosure holds both it and its row.
func (t Table) distance(corners []walk.Corner, k int) (distance float64) {
	var knots, values []interval.Interval
	slopes := []interval.Interval{interval.FromRat(corners[0].Slopes[k])}
	for _, c := range corners {
		knots, values = append(knots, interval.FromRat(c.X)), append(values, interval.FromRat(c.Y[k]))
		slopes = append(slopes, interval.FromRat(c.Slopes[k]))
	}
	points := make([]polyline.Point, len(t.Rows))
	for i, row := range t.Rows {
		points[i] = polyline.Point{X: row[0], Y: row[1+k]}
	}
	exact, rounded := polyline.New(knots, values, slopes), polyline.Through(points)
	for _, c := range corners {
		x := interval.FromRat(c.X)
		distance = max(distance, rounded.Range(x).Sub(exact.Range(x)).Mag())
	}
	return distance
}
