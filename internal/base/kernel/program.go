package kernel

// Float is the set of types that the kernels compute in.
type Float interface{ float32 | float64 }

// Layer is an affine map. Row i has the bias Bias[i] and the terms from Start[i] up to
// Start[i+1], whose columns ascend. Weights are finite and not zero.
type Layer struct {
	Inputs  int
	Start   []int
	Columns []int32 // may be nil if every row has every input
	Weights []float64
	Bias    []float64
}

func (l *Layer) rows() int { return len(l.Bias) }

// column returns the input on which weight i acts.
func (l *Layer) column(i int) int {
	if l.Columns == nil {
		return i % l.Inputs
	}
	return int(l.Columns[i])
}

// Program is a compiled chain of layers. It is immutable.
type Program[T Float] struct {
	steps   []step[T]
	inputs  int      // they are in the first slots
	outputs []uint32 // their slots
	slots   int
	work    int // instructions and dense weights, as a measure of time
}

// A step is one call of a routine: either code or a block. Assembly cannot be
// preempted, so a step is kept to some tens of microseconds.
type step[T Float] struct {
	code  []instruction[T] // whole sums
	block *block[T]
}

// The assembly relies on the order of these fields.
type instruction[T Float] struct {
	op           opcode
	slot         uint32
	weight, bias T
}

// groupRows is the number of a block's rows that the assembly sums together.
const groupRows = 4

// A block adds a matrix times its sources to its targets, and raises them to floor.
type block[T Float] struct {
	sources, targets []uint32 // slots; the targets fill whole groups
	weights          []T      // by group, then source, then row in the group
	bias             []T      // where the sums start, or nil for the targets' contents
	floor            T        // 0 for relu, else -Inf
}
