package proof

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// sum gathers a constant and one function of each node, on the spans of a cell.
type sum struct {
	runningError
	states  []state
	bias    float64
	parts   []part // by node id
	touched []int  // the parts in use
	work    int64
}

// part is curve*(z - mid)^2 + slope*(z - mid) + kinks, where mid is that of z's state.
type part struct {
	curve, slope float64
	kinks        []kink // in any order until they are settled
	used         bool
}

func (p *part) isZero() bool { return p.curve == 0 && p.slope == 0 && len(p.kinks) == 0 }

func (s *sum) reset(bias float64) {
	for _, id := range s.touched {
		s.parts[id] = part{kinks: s.parts[id].kinks[:0]}
	}
	s.touched, s.bias, s.loss = s.touched[:0], bias, 0
}

func (s *sum) part(id int) *part {
	p := &s.parts[id]
	if !p.used {
		p.used, s.touched = true, append(s.touched, id)
	}
	return p
}

// addEdge adds a multiple of an edge that is anchored at the middle of its source.
func (s *sum) addEdge(e edge, factor float64) {
	p, source := s.part(e.from), &s.states[e.from]
	if e.slope != 0 {
		p.slope = s.addProduct(p.slope, e.slope, factor, source.rad)
	}
	for _, k := range e.kinks {
		if factor != 1 {
			k.weight = s.mul(k.weight, factor, k.reach(source.span))
		}
		if last := len(p.kinks) - 1; last >= 0 && p.kinks[last].knot == k.knot && p.kinks[last].left == k.left {
			p.kinks[last].weight = s.add(p.kinks[last].weight, k.weight, k.reach(source.span))
		} else {
			p.kinks = append(p.kinks, k)
		}
	}
	s.work += 1 + int64(len(e.kinks))
}

// expand adds factor*(z - mid) in terms of the nodes that z reads.
func (s *sum) expand(z *state, factor float64) {
	if factor == 0 {
		return
	}
	s.bias = s.addRise(s.bias, factor, z.mid, z.form.bias)
	for _, e := range z.form.edges {
		s.addEdge(e, factor)
	}
}

// addPruned adds an edge with any anchor. Kinks that the source does not cross become part
// of the line, or vanish.
func (s *sum) addPruned(e edge) {
	z := &s.states[e.from]
	s.bias = s.addRise(s.bias, e.slope, e.anchor, z.mid)
	// Crossing a knot by a sliver counts as rounding: |relu(y) - 0| <= max(y, 0), and
	// likewise |relu(y) - y| <= max(-y, 0).
	sliver := z.sliver()
	first, end := 0, len(e.kinks)
	for i, k := range e.kinks {
		below := k.knot <= z.span.Lo+sliver
		switch {
		case below:
			first = i + 1
			s.charge(k.weight, max(interval.SubUp(k.knot, z.span.Lo), 0))
		case k.knot >= z.span.Hi-sliver:
			end = min(end, i)
			s.charge(k.weight, max(interval.SubUp(z.span.Hi, k.knot), 0))
		default:
			continue
		}
		if below != k.left {
			s.bias = s.addRise(s.bias, k.rising(), k.knot, z.mid)
			e.slope = s.add(e.slope, k.rising(), z.rad)
		}
	}
	s.work += 2 + int64(len(e.kinks))
	e.kinks = e.kinks[first:end]
	switch {
	case z.rad == 0:
	case z.monotone != nil:
		s.addThrough(e, z)
	default:
		s.addEdge(e, 1)
	}
}

// addThrough adds an edge from z as an edge from y, where z = f(y) and f is monotone.
//
// A knot k moves to a float k' near its preimage, which changes the relu by |f(k') - k| at
// most. From k' on, to the side where it is not zero, the relu then follows f or -f.
func (s *sum) addThrough(e edge, z *state) {
	s.expand(z, e.slope)
	f := z.form.edges[0]
	p, y, falling := s.part(f.from), &s.states[f.from], z.monotone[0].slope.Hi < 0
	for _, k := range e.kinks {
		level, at := offset(k.knot, z.form.bias), z.monotone[0]
		for _, next := range z.monotone[1:] {
			if (next.start.Lo < level.Lo) != falling {
				at = next
			}
		}
		moved := kink{left: k.left != falling}
		moved.knot = min(max(at.from+(level.Lo-at.start.Lo)/at.slope.Lo, at.from), at.to)
		s.charge(offset(moved.knot, at.from).Mul(at.slope).Add(at.start.Sub(level)).Mag(), math.Abs(k.weight))
		reach := moved.reach(y.span)
		s.charge(at.slope.Width(), interval.MulUp(math.Abs(k.weight), reach))
		moved.weight = s.mul(k.weight, at.slope.Mag(), reach)
		p.kinks = append(p.kinks, moved)
		for _, bend := range f.kinks {
			inside := y.span.Lo < bend.knot && bend.knot < y.span.Hi
			if inside && (bend.knot <= at.from) == moved.left {
				bend.left = moved.left
				bend.weight = s.mul(k.rising(), bend.weight, bend.reach(y.span))
				p.kinks = append(p.kinks, bend)
			}
		}
	}
	s.work += int64(len(e.kinks) * (3 + len(f.kinks)))
}

// settle sorts the kinks of a part, joins those of one knot and drops those that cancel.
func (s *sum) settle(id int) *part {
	p, z := &s.parts[id], &s.states[id]
	if len(p.kinks) == 0 || len(p.kinks) == 1 && p.kinks[0].weight != 0 {
		return p
	}
	slices.SortStableFunc(p.kinks, byKnot)
	s.work += int64(len(p.kinks))
	joined := p.kinks[:0]
	for _, k := range p.kinks {
		if len(joined) == 0 || joined[len(joined)-1].knot != k.knot {
			joined = append(joined, k)
			continue
		}
		last := &joined[len(joined)-1]
		last.weight = s.add(last.weight, k.weight, last.reach(z.span))
		if last.left != k.left { // relu(y) = relu(-y) + y
			s.bias = s.addRise(s.bias, k.rising(), k.knot, z.mid)
			p.slope = s.add(p.slope, k.rising(), z.rad)
		}
	}
	p.kinks = slices.DeleteFunc(joined, func(k kink) bool { return k.weight == 0 })
	return p
}

// settleAll settles every part, and returns how many are not zero.
func (s *sum) settleAll() (count int) {
	slices.Sort(s.touched)
	for _, id := range s.touched {
		if !s.settle(id).isZero() {
			count++
		}
	}
	return count
}

// node returns a copy of the sum, which must have no curves.
func (s *sum) node(id int) node {
	n, total := node{id: id, edges: make([]edge, 0, s.settleAll())}, 0
	for _, from := range s.touched {
		total += len(s.parts[from].kinks)
	}
	kinks := make([]kink, 0, total)
	for _, from := range s.touched {
		if p := &s.parts[from]; !p.isZero() {
			kinks = append(kinks, p.kinks...)
			n.edges = append(n.edges, edge{from, s.states[from].mid, p.slope, kinks[len(kinks)-len(p.kinks):]})
		}
	}
	n.bias = s.bias
	return n
}
