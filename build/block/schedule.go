package block

import "math"

// Schedule runs blocks side by side up to a width, and one after another beyond it.
// It counts the blocks' own neurons, not the values carried past them, and affects
// no guarantee.
type Schedule struct {
	circuit *Circuit
	width   int
	used    []int // neurons, by level
}

// Schedule returns an empty schedule for layers of the given width.
func (c *Circuit) Schedule(width int) *Schedule { return &Schedule{circuit: c, width: width} }

// Place wires a block and delays it, as a whole, until each of its layers has room.
// A layer that is too wide even alone gets a level to itself. Calls must not nest.
func (s *Schedule) Place(wire func() Signal) Signal {
	c := s.circuit
	c.placing = true
	out := wire()
	added := c.waiting
	c.placing, c.waiting = false, added[:0]
	if c.err != nil {
		return out
	}
	var own []int
	start := math.MaxInt
	for _, n := range added {
		own, start = countAt(own, int(n.level)), min(start, int(n.level))
	}
	delay := 0
	for level := start; level < len(own) && level+delay < len(s.used); level++ {
		if used := s.used[level+delay]; own[level] > 0 && used > 0 && used+own[level] > s.width {
			delay, level = delay+1, start-1
		}
	}
	for _, n := range added {
		n.level += int32(delay)
		s.used = countAt(s.used, int(n.level))
		c.admit(n)
	}
	return out
}

// countAt adds one to counts[i], growing the slice as needed.
func countAt(counts []int, i int) []int {
	counts = append(counts, make([]int, max(0, i+1-len(counts)))...)
	counts[i]++
	return counts
}
