package interval

import "slices"

// This file works on lists of intervals, such as the sides of a box.

// Points returns the [Point] of each number.
func Points(x []float64) []Interval {
	points := make([]Interval, len(x))
	for i, v := range x {
		points[i] = Point(v)
	}
	return points
}

// Centre returns the box that holds just the middle of another.
func Centre(box []Interval) []Interval {
	centre := make([]Interval, len(box))
	for i, side := range box {
		centre[i] = Point(side.Mid())
	}
	return centre
}

// Halves returns two new boxes, cut from one by [Interval.Bisect] on an axis.
func Halves(box []Interval, axis int) (lo, hi []Interval) {
	lo, hi = slices.Clone(box), slices.Clone(box)
	lo[axis], hi[axis] = box[axis].Bisect()
	return lo, hi
}

// Hull returns the least interval that encloses them all. There must be one at least.
func Hull(all []Interval) Interval {
	hull := all[0]
	for _, a := range all[1:] {
		hull = hull.Hull(a)
	}
	return hull
}

// AllFinite reports whether every interval is finite.
func AllFinite(all []Interval) bool {
	return !slices.ContainsFunc(all, func(a Interval) bool { return !a.IsFinite() })
}

// IsBox reports whether every side is finite and has its ends in order. It is for sides that come from outside.
func IsBox(sides []Interval) bool {
	return !slices.ContainsFunc(sides, func(a Interval) bool { return !a.IsFinite() || a.Lo > a.Hi })
}
