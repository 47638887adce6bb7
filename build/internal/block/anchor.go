package block

import "github.com/relu2onnx/relu2onnx/internal/maths/interval"

// Drift returns the bounds of the package comment on how far rounding has moved the signal.
func (s Signal) Drift() (stored, run, between float64) {
	return s.drift.stored, s.drift.run, s.drift.between
}

// Anchor takes the stored and the run value for the signal's ideal values, so that it has no more
// drift. The caller must count that drift as error, as the signal no longer does.
//
// Drift passes through the Lipschitz constant of each later block, which may be several times that
// of the block's function, and so grows without limit through a nest of them. An error passes
// through the function's own slope. Each new ideal value is within its drift of the old one, so both
// lie in the reach, and they are further apart by at most the two drifts.
func (s Signal) Anchor() Signal {
	s.bounds = s.Reach()
	s.drift = drift{between: s.drift.rounding()}
	return s
}

// LimitBetween returns s with a tighter bound on the distance between its two ideal values, for
// which the caller vouches.
func (s Signal) LimitBetween(distance float64) Signal {
	s.drift.between = min(s.drift.between, distance)
	return s
}

// rounding bounds the distance from the stored value to the run value.
func (d drift) rounding() float64 { return interval.AddUp(interval.AddUp(d.run, d.stored), d.between) }
