package verify

import (
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// gap is the largest distance between the outputs of two runs.
type gap struct {
	extreme
	between [2]string
}

func ownOutputs(probes []probe) outputs {
	own := outputs{name: "our own evaluator"}
	for _, p := range probes {
		own.y = append(own.y, p.y...)
	}
	return own
}

// measureGaps sets the distance of each of the report's runtimes from the others and from our
// own evaluator, and returns the largest.
func (r *Report) measureGaps(probes []probe, runtimes []outputs) gap {
	own := ownOutputs(probes)
	var widest gap
	for i, one := range runtimes {
		for _, other := range append([]outputs{own}, runtimes...) {
			for k, y := range one.y {
				if y == other.y[k] {
					continue
				}
				apart := math.Inf(1)
				if !math.IsNaN(other.y[k]) && !math.IsInf(other.y[k], 0) {
					apart = distance(y, interval.Point(other.y[k]))
				}
				r.Runtimes[i].Distance = max(r.Runtimes[i].Distance, apart)
				if apart > widest.value {
					widest = gap{extreme{apart, probes[k/len(probes[0].y)].x}, [2]string{one.name, other.name}}
				}
			}
		}
	}
	return widest
}

// disagreement says how a gap breaks the statement, or is empty if it does not.
func (r *Report) disagreement(g gap) string {
	switch {
	// Each run is within the rounding bound of the exact value, so two are within twice that.
	case r.RoundingBound != nil && g.value > interval.MulUp(2, *r.RoundingBound):
		return fmt.Sprintf("%s and %s differ by more than twice the rounding bound at %s", g.between[0], g.between[1], r.Describe(g.at))
	case g.value > 0 && r.Network.Reproducible():
		return fmt.Sprintf("the network is reproducible, but %s and %s differ at %s", g.between[0], g.between[1], r.Describe(g.at))
	}
	return ""
}
