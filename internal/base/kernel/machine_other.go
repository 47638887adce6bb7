//go:build !amd64 || purego

package kernel

func assembled[T Float]() []machine[T] { return nil }

func (*Curve) mapVectors(_, _ []float64, _, _ Line) (done int, finite bool) { return 0, true }
