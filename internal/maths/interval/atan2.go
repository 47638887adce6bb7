package interval

// Atan2 encloses the angle in (-π, π] of the points (x, y) other than the origin.
func Atan2(y, x Interval) Interval {
	quarter, whole := Pi().Scale(0.5), Symmetric(Pi().Hi)
	angle := whole
	// Each form is monotone in the quotient, whose range is exact but for rounding.
	switch {
	case x.Lo > 0:
		return Atan(y.Div(x))
	case x.Hi < 0 && y.Lo >= 0:
		angle = Pi().Add(Atan(y.Div(x)))
	case x.Hi < 0 && y.Hi < 0:
		angle = Atan(y.Div(x)).Sub(Pi())
	case y.Lo > 0:
		angle = quarter.Sub(Atan(x.Div(y)))
	case y.Hi < 0:
		angle = quarter.Add(Atan(x.Div(y))).Neg()
	}
	return angle.Meet(whole)
}

// Atan2 returns the series of the angle of the point (t, s). It has only a value if that point may
// touch the negative axis, where the angle jumps.
func (s Series) Atan2(t Series) Series {
	y, x := s.value(), t.value()
	var r Series
	// Off the cut, the angle differs from either of these by a constant.
	switch {
	case y.Contains(0) && x.Lo <= 0:
		r, _ = pair(s, t)
		r.seal(1)
	case x.Mig() > y.Mig():
		r = s.Div(t).Atan()
	default:
		r = t.Div(s).Atan().Neg()
	}
	return r.withValue(Atan2(y, x))
}
