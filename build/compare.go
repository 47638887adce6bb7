package build

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/block"
	"github.com/relu2onnx/relu2onnx/network"
)

// contest keeps the smallest network, and the most useful reason why there is none.
type contest struct {
	*compiler
	best block.Proved
	err  error
}

// smallest builds the plans that are worth comparing, and returns the smallest network
// within the limits.
func (c *compiler) smallest(limits Shape) (block.Proved, error) {
	all := contest{compiler: c}
	var seen []string
	exact := true
	for _, s := range strategies(limits) {
		p, err := c.lower(s)
		if err != nil {
			all.enter(block.Proved{}, err)
		} else if !slices.Contains(seen, p.choices) && !all.hopeless() {
			seen, exact = append(seen, p.choices), exact && p.isExact()
			all.enter(c.fit(p, limits))
		}
	}
	// One hidden layer competes too, where it has a chance and keeps an exact formula exact.
	if limits.Depth == 0 || limits.Depth > 2 {
		flat, err := c.lower(strategy{shallow: true})
		if err == nil && c.leastDepth(flat) <= 2 && (flat.isExact() || !exact) && all.mightLoseTo(flat) {
			if proved, err := c.fit(flat, Shape{2, limits.Width}); err == nil {
				all.enter(proved, nil)
			}
		}
	}
	if all.best.Network != nil {
		return all.best, nil
	}
	if isLimited(all.err) {
		return all.best, fmt.Errorf("a table would need too many knots to meet eps %g: raise eps or shrink the box", c.problem.Eps)
	}
	return all.best, all.err
}

func strategies(limits Shape) []strategy {
	shallow := strategy{shallow: true}
	if limits.Depth == 2 {
		return []strategy{shallow}
	}
	all := []strategy{{tableBias: 1}, {tableBias: 0.6}, {tableBias: 1.3}}
	if limits.Depth > 0 {
		all = append(all, shallow)
	}
	return all
}

func (c *contest) enter(proved block.Proved, err error) {
	if err == nil {
		if c.best.Network == nil || c.smaller(proved, c.best) {
			c.best = proved
		}
	} else if c.err == nil || bestBound(err) < bestBound(c.err) {
		c.err = err
	}
}

// bestBound returns the bound that an error says can be had.
func bestBound(err error) float64 {
	if unreachable, ok := errors.AsType[*block.UnreachableError](err); ok {
		return unreachable.Best
	}
	return math.Inf(1)
}

// hopeless reports that float32 has missed eps by so much that another plan is not worth
// the wait, since float64 is there to be had.
func (c *contest) hopeless() bool {
	best := bestBound(c.err)
	return c.best.Network == nil && c.problem.Type == network.Float32 && best > 8*c.problem.Eps && !math.IsInf(best, 0)
}

// mightLoseTo reports whether a plan of one hidden layer could be the smallest.
func (c *contest) mightLoseTo(flat *plan) bool {
	hinges, budget := 0.0, flat.budget(c.problem.Eps)
	for _, s := range flat.steps {
		if own := budget[s].own; own > 0 {
			hinges += s.price.hinges / math.Sqrt(own)
		}
	}
	if c.best.Network == nil {
		return hinges < 10_000 && !c.hopeless()
	}
	m := c.best.Network.Measures()
	if c.request.Minimize == Relus {
		return hinges < 1.5*float64(m.Relus+8)
	}
	return hingeCost*hinges < 1.5*float64(m.Nonzeros+8)
}

func (c *compiler) smaller(a, b block.Proved) bool {
	return slices.Compare(c.request.Minimize.of(a.Network), c.request.Minimize.of(b.Network)) < 0
}
