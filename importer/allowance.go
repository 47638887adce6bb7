package importer

// spareElements is how many elements a file may call for beyond one for each of its bytes.
const spareElements = 1 << 24

// allowance counts down the tensor elements that a file may still call for.
// Without it a small file could demand any amount of memory, by declaring a vast
// shape or by using one matrix in many layers.
type allowance int64

func newAllowance(fileSize int) *allowance { return new(allowance(fileSize) + spareElements) }

// take reports whether a tensor with these positive dimensions fits, and deducts it.
func (a *allowance) take(dims ...int64) bool {
	size, ok := product(dims, int64(*a))
	*a -= allowance(size)
	return ok
}

// product multiplies dims if they are positive and the result is at most limit.
func product(dims []int64, limit int64) (size int64, ok bool) {
	size = 1
	for _, dim := range dims {
		if dim < 1 || dim > limit/size {
			return 0, false
		}
		size *= dim
	}
	return size, true
}
