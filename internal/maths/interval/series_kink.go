package interval

// flat reports whether s has a slope and every coefficient it has is zero. Then
// g vanishes on an interval, or is o(hᵐ) at a point, and so does |g|.
func (s Series) flat() bool {
	n := s.known()
	return n > 1 && s.zeros() == n
}

// lipschitz returns a series of the given length that has a value, a bound on
// its slopes, and nothing more.
func lipschitz(length int, value, slopes Interval) Series {
	r := Constant(value, length-1)
	if length > 1 {
		r[1] = slopes
	}
	return r.seal(2)
}

// slopes returns s[1], or Entire if s does not have it.
func (s Series) slopes() Interval {
	if s.known() < 2 {
		return Entire()
	}
	return s[1]
}

// Abs returns the series of |g|.
func (s Series) Abs() Series {
	switch {
	case s.value().Lo > 0 || s.flat():
		return s
	case s.value().Hi < 0:
		return s.Neg()
	}
	return lipschitz(len(s), s.value().Abs(), Symmetric(s.slopes().Mag()))
}

// Max returns the series of the greater of two functions.
func (s Series) Max(t Series) Series {
	n := min(len(s), len(t))
	s, t = s[:n], t[:n]
	// One function stays ahead just outside the interval only if neither jumps.
	slopes := s.slopes().Hull(t.slopes())
	if slopes.IsFinite() {
		switch {
		case s.value().Lo > t.value().Hi:
			return s
		case t.value().Lo > s.value().Hi:
			return t
		case s.value().IsPoint() && s.value() == t.value():
			if gap := s.Sub(t); gap.flat() {
				return t.Add(gap)
			}
		}
	}
	return lipschitz(n, s.value().Max(t.value()), slopes)
}

// Min returns the series of the lesser of two functions.
func (s Series) Min(t Series) Series { return s.Neg().Max(t.Neg()).Neg() }

// Relu returns the series of max(g, 0).
func (s Series) Relu() Series {
	if s.value().Lo > 0 {
		return s
	}
	return s.Max(make(Series, len(s)))
}

// Step returns the series of the function that is 0 where g < 0 and 1 elsewhere.
func (s Series) Step() Series {
	r := Constant(Step(s.value()), s.Order())
	if s.value().Contains(0) || s.known() < 2 {
		return r.seal(1)
	}
	return r
}

// Hypot returns the series of the root of the sum of two functions' squares.
func (s Series) Hypot(t Series) Series {
	r := s.Sqr().Add(t.Sqr()).Sqrt()
	r[0] = Hypot(s.value(), t.value())
	if len(r) > 1 {
		// By the triangle inequality, this holds at the origin too.
		r[1] = r[1].Meet(Symmetric(Hypot(s.slopes(), t.slopes()).Hi))
	}
	return r.seal(len(r))
}
