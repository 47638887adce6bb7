package kernel

import "math"

const portableLanes = 32

// portable returns the routines in Go, for slots of at most portableLanes values.
func portable[T Float](lanes int) routines[T] {
	return routines[T]{
		lanes: lanes,
		sparse: func(code []instruction[T], slots []T) bool {
			interpret(code, slots, lanes)
			return false // its NaNs are final
		},
		dense: func(slots, weights, bias []T, sources, targets []uint32, floor T) {
			multiply(&block[T]{sources, targets, weights, bias, floor}, slots, lanes)
		},
	}
}

func interpret[T Float](code []instruction[T], slots []T, lanes int) {
	var accumulator, hinge [portableLanes]T
	a := accumulator[:lanes]
	for _, in := range code {
		x := slots[int(in.slot)*lanes:][:len(a)]
		switch in.op {
		case opConstant:
			fill(a, in.bias)
		case opLoad:
			copy(a, x)
		case opShift, opReflect, opScale:
			// The product is exact or the bias is 0, so there is one rounding, fused or not.
			for i, v := range x {
				a[i] = in.bias + in.weight*v
			}
		case opAffine:
			fill(a, in.bias)
			addScaled(a, in.weight, x)
		case opFMA:
			addScaled(a, in.weight, x)
		case opAdd, opSubtract:
			for i, v := range x {
				a[i] += in.weight * v
			}
		case opHinge:
			for i, v := range x {
				hinge[i] = max(in.bias+v, 0)
			}
			addScaled(a, in.weight, hinge[:])
		case opLeftHinge:
			for i, v := range x {
				hinge[i] = max(in.bias-v, 0)
			}
			addScaled(a, in.weight, hinge[:])
		case opRelu:
			for i, v := range a {
				x[i] = max(v, 0)
			}
		case opStore:
			copy(x, a)
		case opOutput:
			for i, v := range a {
				x[i] = canonical(v)
			}
		}
	}
}

func multiply[T Float](b *block[T], slots []T, lanes int) {
	for row, target := range b.targets {
		sums, weights := slots[int(target)*lanes:][:lanes], b.row(row)
		if b.bias != nil {
			fill(sums, b.bias[row])
		}
		for j, source := range b.sources {
			if weight := weights[j*groupRows]; weight != 0 {
				addScaled(sums, weight, slots[int(source)*lanes:])
			}
		}
		for i, v := range sums {
			sums[i] = max(v, b.floor)
		}
	}
}

// addScaled adds weight*x to sums, with one rounding.
func addScaled[T Float](sums []T, weight T, x []T) {
	x = x[:len(sums)]
	if sizeOf[T]() == 4 {
		for i, sum := range sums {
			sums[i] = T(FMA32(float32(weight), float32(x[i]), float32(sum)))
		}
		return
	}
	for i, sum := range sums {
		sums[i] = T(math.FMA(float64(weight), float64(x[i]), float64(sum)))
	}
}

func canonical[T Float](v T) T {
	switch {
	case v == 0:
		return 0
	case math.IsNaN(float64(v)):
		return T(math.Float64frombits(0x7ff8 << 48))
	}
	return v
}

func fill[T Float](s []T, v T) {
	for i := range s {
		s[i] = v
	}
}
