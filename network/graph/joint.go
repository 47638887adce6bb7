package graph

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Joint is a function of a group of values that is not affine.
type Joint uint8

// The joint functions. Each gives one value for a group, but for the last two, which give one for each of its values.
const (
	maximum Joint = iota + 1 // see choice.go
	minimum

	Product
	Length    // the Euclidean norm
	LogSumExp // log(sum exp(x_j))
	LogSoftmax
	Softmax // exp(x_i)/sum exp(x_j)
)

// joints holds for each its name, on which digests depend, and the operation of two values that it repeats.
var joints = [...]struct {
	name    string
	enclose func(a, b interval.Interval) interval.Interval
	series  func(a, b interval.Series) interval.Series
}{
	maximum:    {"max", interval.Interval.Max, interval.Series.Max},
	minimum:    {"min", interval.Interval.Min, interval.Series.Min},
	Product:    {"product", interval.Interval.Mul, interval.Series.Mul},
	Length:     {"length", interval.Hypot, interval.Series.Hypot},
	LogSumExp:  {"logsumexp", interval.LogAddExp, interval.Series.LogAddExp},
	LogSoftmax: {"logsoftmax", interval.LogAddExp, interval.Series.LogAddExp},
	Softmax:    {"softmax", interval.LogAddExp, interval.Series.LogAddExp},
}

func (j Joint) String() string {
	if j > Softmax {
		return ""
	}
	return joints[j].name
}

func (j Joint) normalises() bool { return j >= LogSoftmax }

// results returns how many values the function gives for a group.
func (j Joint) results(group int) int {
	if j.normalises() {
		return group
	}
	return 1
}

// groupOf returns what value i of a joint node reads.
func (n *node) groupOf(i int) []int { return n.reads[i/n.joint.results(n.group)*n.group:][:n.group] }

// liveGroups calls visit with the first result and the reads of each group that an output needs.
func (n *node) liveGroups(live []bool, visit func(first int, reads []int)) {
	results := n.joint.results(n.group)
	for i := 0; i < n.size(); i += results {
		if slices.Contains(live[n.first+i:][:results], true) {
			visit(n.first+i, n.groupOf(i))
		}
	}
}

// peak returns a number to take from each value of a group. No shift changes a softmax, and this one keeps
// the digits of its differences.
func peak(reads []int, value func(v int) interval.Interval) float64 {
	top := math.Inf(-1)
	for _, v := range reads {
		top = max(top, value(v).Lo)
	}
	if !interval.IsFinite(top) {
		return 0
	}
	return top
}

// enclose sets the results of a group.
func (j Joint) enclose(results, values []interval.Interval, reads []int) {
	at := func(v int) interval.Interval { return values[v] }
	if j.normalises() {
		top := peak(reads, at)
		at = func(v int) interval.Interval { return values[v].Shift(-top) }
	}
	total := at(reads[0])
	for _, v := range reads[1:] {
		total = joints[j].enclose(total, at(v))
	}
	results[0] = total
	for i := 0; j.normalises() && i < len(reads); i++ {
		if results[i] = at(reads[i]).Sub(total).Min(interval.Interval{}); j == Softmax {
			results[i] = interval.Exp(results[i])
		}
	}
}

// series is [Joint.enclose] for Taylor enclosures.
func (j Joint) series(results, values []interval.Series, reads []int) {
	at := func(v int) interval.Series { return values[v] }
	if j.normalises() {
		top := peak(reads, func(v int) interval.Interval { return values[v][0] })
		at = func(v int) interval.Series { return values[v].Shift(interval.Point(-top)) }
	}
	total := at(reads[0])
	for _, v := range reads[1:] {
		total = joints[j].series(total, at(v))
	}
	results[0] = total
	for i := 0; j.normalises() && i < len(reads); i++ {
		results[i] = at(reads[i]).Sub(total)
		if results[i][0] = results[i][0].Min(interval.Interval{}); j == Softmax {
			results[i] = results[i].Exp()
		}
	}
}
