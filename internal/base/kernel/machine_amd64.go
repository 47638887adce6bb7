//go:build !purego

package kernel

import (
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

func assembled[T Float]() []machine[T] {
	both, ok := any(&machines32).(*[2]machine[T])
	if !ok {
		both = any(&machines64).(*[2]machine[T])
	}
	avx512, avx2 := both[0], both[1]
	switch {
	case !hasAVX2:
		return nil
	case !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512DQ:
		return []machine[T]{avx2}
	}
	return []machine[T]{avx512, avx2}
}

// mapVectors does the work of [Curve.at] for the whole vectors at the start of x.
func (c *Curve) mapVectors(y, x []float64, inner, outer Line) (done int, finite bool) {
	const lanes = 4
	var cells [96]int32
	constants := curveConstants{inner, outer, 1 / CellWidth, -lastCell, lastCell, -CellWidth}
	for finite = true; hasAVX2 && len(x)-done >= lanes; {
		count := min((len(x)-done)/lanes*lanes, len(cells))
		finite = curveF64(y[done:][:count], x[done:][:count], cells[:], &c.cells[lastCell], &constants) && finite
		done += count
	}
	return done, finite
}

// The assembly relies on the order of these fields.
type curveConstants struct {
	inner, outer                         Line
	density, lowest, highest, minusWidth float64
}

var machines32 = [2]machine[float32]{
	{"AVX-512", routines[float32]{12 * 16, sparseAVX512x12F32, denseAVX512x12F32}, routines[float32]{16, sparseAVX512x1F32, denseAVX512x1F32}, unzipF32},
	{"AVX2", routines[float32]{12 * 8, sparseAVX2x12F32, denseAVX2x12F32}, routines[float32]{8, sparseAVX2x1F32, denseAVX2x1F32}, unzipF32},
}

var machines64 = [2]machine[float64]{
	{"AVX-512", routines[float64]{12 * 8, sparseAVX512x12F64, denseAVX512x12F64}, routines[float64]{8, sparseAVX512x1F64, denseAVX512x1F64}, unzipF64},
	{"AVX2", routines[float64]{12 * 4, sparseAVX2x12F64, denseAVX2x12F64}, routines[float64]{4, sparseAVX2x1F64, denseAVX2x1F64}, unzipF64},
}

// The names give the instruction set, the vectors in a slot and the type.

func sparseAVX2x12F32(code []instruction[float32], slots []float32) (nan bool)
func sparseAVX2x1F32(code []instruction[float32], slots []float32) (nan bool)
func sparseAVX512x12F32(code []instruction[float32], slots []float32) (nan bool)
func sparseAVX512x1F32(code []instruction[float32], slots []float32) (nan bool)
func denseAVX2x12F32(slots, weights, bias []float32, sources, targets []uint32, floor float32)
func denseAVX2x1F32(slots, weights, bias []float32, sources, targets []uint32, floor float32)
func denseAVX512x12F32(slots, weights, bias []float32, sources, targets []uint32, floor float32)
func denseAVX512x1F32(slots, weights, bias []float32, sources, targets []uint32, floor float32)
func unzipF32(even, odd, pairs []float32)

func sparseAVX2x12F64(code []instruction[float64], slots []float64) (nan bool)
func sparseAVX2x1F64(code []instruction[float64], slots []float64) (nan bool)
func sparseAVX512x12F64(code []instruction[float64], slots []float64) (nan bool)
func sparseAVX512x1F64(code []instruction[float64], slots []float64) (nan bool)
func denseAVX2x12F64(slots, weights, bias []float64, sources, targets []uint32, floor float64)
func denseAVX2x1F64(slots, weights, bias []float64, sources, targets []uint32, floor float64)
func denseAVX512x12F64(slots, weights, bias []float64, sources, targets []uint32, floor float64)
func denseAVX512x1F64(slots, weights, bias []float64, sources, targets []uint32, floor float64)
func unzipF64(even, odd, pairs []float64)

//go:noescape
func curveF64(y, x []float64, cells []int32, middle *atomic.Pointer[Polynomial], constants *curveConstants) (finite bool)
