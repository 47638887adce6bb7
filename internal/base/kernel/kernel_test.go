package kernel

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

// fused is a*b + c in exact arithmetic, rounded once. It shares no code with FMA32.
func fused[T Float](a, b, c T) T {
	rough := math.FMA(float64(a), float64(b), float64(c))
	if sizeOf[T]() == 8 || rough == 0 || rough-rough != 0 {
		return T(rough)
	}
	if below, above := T(math.Nextafter(rough, math.Inf(-1))), T(math.Nextafter(rough, math.Inf(1))); below == above {
		return T(rough)
	}
	exact := big.NewFloat(float64(a) * float64(b)).SetPrec(1000)
	single, _ := exact.Add(exact, big.NewFloat(float64(c))).Float32()
	return T(single)
}

// define is the package's definition, for one input.
func define[T Float](layers []Layer, x []T) []T {
	for k, l := range layers {
		y := make([]T, l.rows())
		for row := range y {
			y[row] = T(l.Bias[row])
			for i := l.Start[row]; i < l.Start[row+1]; i++ {
				y[row] = fused(T(l.Weights[i]), x[l.column(i)], y[row])
			}
			if y[row] == 0 || y[row] < 0 && k < len(layers)-1 {
				y[row] = 0
			}
		}
		x = y
	}
	return x
}

// bits takes every NaN of the definition to be the one that outputs must have.
func bits[T Float](v T, defined bool) uint64 {
	if defined && math.IsNaN(float64(v)) {
		return 0x7ff8 << 48
	}
	return math.Float64bits(float64(v))
}

type random[T Float] struct{ *rand.Rand }

func (r random[T]) pick(values ...float64) float64 { return float64(T(values[r.IntN(len(values))])) }

func (r random[T]) weight() float64 {
	return r.pick(1, 1, -1, 0.5, -2, r.NormFloat64(), r.NormFloat64())
}

// layer has about the given number of terms in a row.
func (r random[T]) layer(inputs, rows int, terms float64) Layer {
	l := Layer{Inputs: inputs, Start: []int{0}}
	for range rows {
		for column := range inputs {
			if r.Float64()*float64(inputs) < terms {
				l.Columns, l.Weights = append(l.Columns, int32(column)), append(l.Weights, r.weight())
			}
		}
		l.Start, l.Bias = append(l.Start, len(l.Columns)), append(l.Bias, r.pick(0, 0, r.NormFloat64()))
	}
	if len(l.Columns) == rows*inputs {
		l.Columns = nil
	}
	return l
}

// chain has the given widths, from input to output, with some layers dense and some not.
func (r random[T]) chain(widths ...int) (layers []Layer) {
	for k, rows := range widths[1:] {
		inputs := float64(widths[k])
		layers = append(layers, r.layer(widths[k], rows, r.pick(1, 2, 3, inputs/2, 0.9*inputs, inputs)))
	}
	return layers
}

// inputs are ordinary, but for the given share at the edges of the type.
func (r random[T]) inputs(count int, extreme float64) []T {
	least, largest := math.SmallestNonzeroFloat64, math.MaxFloat64
	if sizeOf[T]() == 4 {
		least, largest = math.SmallestNonzeroFloat32, math.MaxFloat32
	}
	x := make([]T, count)
	for i := range x {
		x[i] = T(r.NormFloat64())
		if r.Float64() < extreme {
			x[i] = T(r.pick(1, -1) * r.pick(0, least, 3*least, least*0x1p24, largest, largest/3, math.Inf(1), math.NaN()))
		}
	}
	return x
}

// check runs every machine on x, whole and cut to each of the given numbers of rows.
func check[T Float](t *testing.T, layers []Layer, x []T, cuts ...int) {
	t.Helper()
	p := Compile[T](layers)
	var want []T
	for row := range slices.Chunk(x, p.inputs) {
		want = append(want, define(layers, row)...)
	}
	for _, m := range machines[T]() {
		r := newRunner[T](p, m)
		for _, rows := range append(cuts, len(x)/p.inputs) {
			y := make([]T, rows*len(p.outputs))
			r.Run(y, x[:rows*p.inputs], 0)
			if rows == len(x)/p.inputs {
				y = append(y, byColumns(r, x)...)
			}
			for i, v := range y {
				if i %= len(want); bits(v, false) != bits(want[i], true) {
					t.Fatalf("%s, %d rows: output %d is %x (%#x), want %x", m.name, rows, i, v, bits(v, false), want[i])
				}
			}
		}
	}
}

// byColumns writes the outputs over the inputs.
func byColumns[T Float](r *Runner[T, T], x []T) []T {
	order := rand.New(rand.NewPCG(1, 1)).Perm(max(r.inputs, len(r.outputs)))
	inputs, outputs, rows := order[:r.inputs], order[:len(r.outputs)], len(x)/r.inputs
	c, y := new(Columns[T]), make([]T, rows*len(outputs))
	c.Resize(rows, len(order))
	c.Load(inputs, x)
	r.RunColumns(c, outputs, inputs)
	c.Store(y, outputs)
	return y
}

// cases returns a tenth of the usual number under -short.
func cases(usual int) int { return short.Unless(usual, usual/10) }

func bothTypes(t *testing.T, single func(*testing.T, random[float32]), double func(*testing.T, random[float64])) {
	t.Run("float32", func(t *testing.T) { single(t, random[float32]{rand.New(rand.NewPCG(1, 32))}) })
	t.Run("float64", func(t *testing.T) { double(t, random[float64]{rand.New(rand.NewPCG(1, 64))}) })
}

func TestMachinesFollowTheDefinition(t *testing.T) {
	for _, m := range machines[float32]() {
		t.Log("testing", m.name)
	}
	bothTypes(t, followTheDefinition, followTheDefinition)
}

func followTheDefinition[T Float](t *testing.T, r random[T]) {
	for range cases(250) {
		widths := make([]int, 2+r.IntN(6))
		for k := range widths {
			widths[k] = int(r.pick(1, 1, 2, 2, 3, 5, 8, 17, 30, 70))
		}
		check(t, r.chain(widths...), r.inputs(210*widths[0], r.pick(0, 0.002, 0.3)), 1, r.IntN(40))
	}
}

func TestEveryBatchSize(t *testing.T) { bothTypes(t, everyBatchSize, everyBatchSize) }

func everyBatchSize[T Float](t *testing.T, r random[T]) {
	const most = 430 // two of the largest tiles, and more than two of its vectors
	cuts := r.Perm(most)[:cases(most)]
	for inputs := 1; inputs <= 3; inputs++ {
		layers := []Layer{r.layer(inputs, 16, 2), r.layer(16, 9, 16), r.layer(9, inputs, 9)}
		check(t, layers, r.inputs(most*inputs, 0), cuts...)
	}
}

// These span several blocks, stretches and steps.
func TestLargeLayers(t *testing.T) { bothTypes(t, largeLayers, largeLayers) }

func largeLayers[T Float](t *testing.T, r random[T]) {
	for _, layers := range [][]Layer{
		{r.layer(200, 131, 190), r.layer(131, 10, 131)},
		{r.layer(1, 5000, 1), r.layer(5000, 7, 1000), r.layer(7, 1, 7)},
		{r.layer(5000, 2, 5000), r.layer(2, 2, 2)},
		{r.layer(2, 300, 2), r.layer(300, 100, 2), r.layer(100, 20, 3), r.layer(20, 2, 20)},
	} {
		check(t, layers, r.inputs(cases(200)*layers[0].Inputs, 0.0001), 1)
		for _, s := range Compile[T](layers).steps {
			if len(s.code) > 2*maxCode+2 {
				t.Errorf("a step has %d instructions", len(s.code))
			}
		}
	}
}

func TestZerosOfADenseLayerAreNoTerms(t *testing.T) {
	l := Layer{Inputs: 16, Start: []int{0}, Bias: make([]float64, 8)}
	for row := range 8 {
		for column := row % 2; column < 16; column++ {
			l.Columns, l.Weights = append(l.Columns, int32(column)), append(l.Weights, 1)
		}
		l.Start = append(l.Start, len(l.Columns))
	}
	if !l.isDense() {
		t.Fatal("the layer is not run as a dense one")
	}
	check(t, []Layer{l}, append([]float64{math.Inf(1)}, slices.Repeat([]float64{1}, 15)...))
}

func line(weight, bias float64) Layer {
	return Layer{Inputs: 1, Start: []int{0, 1}, Columns: []int32{0}, Weights: []float64{weight}, Bias: []float64{bias}}
}

func TestFloat32RoundsOnce(t *testing.T) {
	for _, c := range []float64{0x1p-60, -0x1p-60} {
		check(t, []Layer{line(1+0x1p-12, c)}, []float32{1 + 0x1p-12})
	}
	check(t, []Layer{line(0x1p-75, 0x1p-149)}, []float32{0x1p-75, -0x1p-75})
}

func TestCopiesAndWideLayersTakeFewSlots(t *testing.T) {
	copies := Compile[float32](append(slices.Repeat([]Layer{line(1, 0)}, 100), line(2, 0)))
	if copies.work != 3 || copies.slots != 1 {
		t.Errorf("a chain of copies takes %d instructions and %d slots, want 3 and 1", copies.work, copies.slots)
	}
	r := random[float32]{rand.New(rand.NewPCG(1, 1))}
	if table := Compile[float32]([]Layer{r.layer(1, 1000, 1), r.layer(1000, 3, 700)}); table.slots > stretch+4 {
		t.Errorf("a table takes %d slots", table.slots)
	}
}

func TestHugeWidthRunsOnNarrowSlots(t *testing.T) {
	const inputs = maxWideBytes/(portableLanes*8) + 1
	r := random[float64]{rand.New(rand.NewPCG(1, 1))}
	layers := []Layer{r.layer(inputs, 1, 50)}
	if m := NewRunner[float64](Compile[float64](layers)).machine; m.wide.lanes != m.narrow.lanes {
		t.Errorf("its slots have %d lanes", m.wide.lanes)
	}
	check(t, layers, r.inputs(max(cases(3), 1)*inputs, 0))
}

func TestConcurrentBatchesOnSeveralThreads(t *testing.T) {
	r := random[float32]{rand.New(rand.NewPCG(1, 1))}
	runner := NewRunner[float32](Compile[float32](r.chain(2, 30, 30, 3)))
	rows := 9*runner.share + 5
	x, want := r.inputs(2*rows, 0), make([]float32, 3*rows)
	runner.Run(want, x, 1)
	var callers sync.WaitGroup
	for threads := range 4 {
		callers.Go(func() {
			y := make([]float32, len(want))
			if runner.Run(y, x, threads); !slices.Equal(y, want) {
				t.Errorf("the outputs on %d threads differ", threads)
			}
		})
	}
	callers.Wait()
}

func BenchmarkDense(b *testing.B) {
	r := random[float32]{rand.New(rand.NewPCG(1, 1))}
	for _, width := range []int{50, 500, 5000} {
		layers := []Layer{r.layer(width, width, float64(width))}
		b.Run(fmt.Sprint("compile/", width), func(b *testing.B) {
			for b.Loop() {
				Compile[float32](layers)
			}
		})
		const rows = 192
		p, x, y := Compile[float32](layers), r.inputs(rows*width, 0), make([]float32, rows*width)
		for _, m := range machines[float32]() {
			b.Run(fmt.Sprint(m.name, "/", width), func(b *testing.B) {
				runner := newRunner[float32](p, m)
				for b.Loop() {
					runner.Run(y, x, 1)
				}
				b.ReportMetric(float64(b.N*rows)*float64(width*width)/float64(b.Elapsed().Nanoseconds()), "FMA/ns")
			})
		}
	}
}
