package benchmark

import (
	"cmp"
	_ "embed"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/pytest"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
	"github.com/relu2onnx/relu2onnx/verify"
)

const (
	inputRows    = 1 << 16
	gorgoniaRows = 1 << 12
	// The runtimes take turns and each keeps its best time, so a busy spell favours neither.
	rounds = 3
)

// timing holds nanoseconds.
type timing struct {
	row   float64 // for each row of a batch
	call  float64 // for a call with one row
	batch int
}

func (t timing) best(u timing) timing {
	if u.row < t.row {
		t.row, t.batch = u.row, u.batch
	}
	t.call = min(t.call, u.call)
	return t
}

// race times both runtimes on the same inputs, after checking that their outputs agree.
func race(b *testing.B, m *importer.Model, threads int) (ours, theirs timing) {
	x, folder := inputs(m), b.TempDir()
	must.Succeed(b, os.WriteFile(filepath.Join(folder, "model.onnx"), must.Have(export.Marshal(m.Network, nil))(b), 0o600))
	must.Succeed(b, os.WriteFile(filepath.Join(folder, "x.bin"), must.Have(binary.Append(nil, binary.LittleEndian, x))(b), 0o600))
	ours, theirs = timeOurs(b, m, x, threads), timeOnnxruntime(b, folder, threads)
	compare(b, m, x, must.Have(os.ReadFile(filepath.Join(folder, "y.bin")))(b))
	for range rounds - 1 {
		ours, theirs = ours.best(timeOurs(b, m, x, threads)), theirs.best(timeOnnxruntime(b, folder, threads))
	}
	return ours, theirs
}

// inputs are uniform in the claim's box, or without one near 0.
func inputs(m *importer.Model) []float64 {
	rng, n := rand.New(rand.NewPCG(1, 2)), m.Network
	x := make([]float64, inputRows*n.Inputs())
	for i := range x {
		side := interval.Symmetric(0.5)
		if m.Claim != nil {
			side = m.Claim.Box[i%n.Inputs()]
		}
		x[i] = n.Type().Round(side.Lo + rng.Float64()*(side.Hi-side.Lo))
	}
	return x
}

func compare(b *testing.B, m *importer.Model, x []float64, encoded []byte) {
	ours := must.Have(m.Network.Evaluate(x))(b)
	theirs := make([]float64, len(ours))
	must.Have(binary.Decode(encoded, binary.LittleEndian, theirs))(b)
	for i, y := range ours {
		tolerance := 1e-3 * max(1, math.Abs(y))
		if m.Claim != nil {
			tolerance = 2 * m.Claim.RoundingBound
		}
		if !(math.Abs(y-theirs[i]) <= tolerance) {
			b.Fatalf("output %d is %v, but %v in onnxruntime", i, y, theirs[i])
		}
	}
}

// timeOurs runs the graph of a file that is no plain chain, as eval does.
func timeOurs(b *testing.B, m *importer.Model, x []float64, threads int) timing {
	d, k := m.Graph.Inputs(), m.Graph.Outputs()
	switch {
	case m.NotChain != nil && m.Graph.Network(m.Type) == nil:
		return timeEvaluator(b, graph.Evaluator{Graph: m.Graph, Threads: threads}.Evaluate, d, k, x)
	case m.Type == network.Float32:
		return timeEvaluator(b, must.Have(network.NewEvaluator[float32](m.Network, threads))(b).Evaluate, d, k, x)
	}
	return timeEvaluator(b, must.Have(network.NewEvaluator[float64](m.Network, threads))(b).Evaluate, d, k, x)
}

// timeEvaluator times a function of d inputs and k outputs.
func timeEvaluator[T network.Float](b *testing.B, evaluate func(y, x []T) error, d, k int, values []float64) timing {
	const largest, calls = 4 * inputRows, 256
	x, y := make([]T, largest*d), make([]T, largest*k)
	for i := range x {
		x[i] = T(values[i%len(values)])
	}
	call := fastest(func() {
		for i := range calls {
			must.Succeed(b, evaluate(y[i*k:][:k], x[i*d:][:d]))
		}
	}) / calls
	t := timing{row: call, call: call, batch: 1}
	for rows := 1 << 10; rows <= largest; rows *= 16 {
		row := fastest(func() { must.Succeed(b, evaluate(y[:rows*k], x[:rows*d])) }) / float64(rows)
		t = t.best(timing{row, call, rows})
	}
	return t
}

//go:embed onnxruntime_time.py
var script string

func timeOnnxruntime(b *testing.B, folder string, threads int) (t timing) {
	command := exec.CommandContext(b.Context(), pytest.Python(b), "-c", script, folder, fmt.Sprint(threads))
	command.Stderr = os.Stderr
	must.Have(fmt.Sscan(string(must.Have(command.Output())(b)), &t.row, &t.batch, &t.call))(b)
	t.row, t.call = t.row*1e9, t.call*1e9
	return t
}

// timeGorgonia returns the nanoseconds for a row, the building of its graphs included.
func timeGorgonia(b *testing.B, m *importer.Model) float64 {
	x := inputs(m)[:gorgoniaRows*m.Network.Inputs()]
	return fastest(func() { must.Have(verify.Gorgonia(b.Context(), m.Network, x))(b) }) / gorgoniaRows
}

// fastest returns the least nanoseconds that run took, over at least two runs.
func fastest(run func()) float64 {
	var best time.Duration
	for runs, first := 0, time.Now(); runs < 2 || time.Since(first) < 25*time.Millisecond; runs++ {
		start := time.Now()
		run()
		took := time.Since(start)
		best = min(cmp.Or(best, took), took)
	}
	return float64(best.Nanoseconds())
}
