package chainfile

import "fmt"

// What a file may call for, in bytes of memory.
const (
	spareBytes  = 320 << 20
	perFileByte = 6

	PerWeight = 8   // of a dense layer, each time it is used
	PerValue  = 48  // of a graph
	PerNode   = 400 // of a graph
)

// ErrTooMuch is the refusal of a file that has used up its [Allowance].
var ErrTooMuch = fmt.Errorf("the model expands to over %d MB more than %d times its size: cut it earlier, or export it with smaller shapes",
	spareBytes>>20, perFileByte)

// Allowance counts down the memory that a file may still call for. Without it a
// small file could demand any amount, and any time, by declaring a vast shape or
// by using one matrix in many layers.
type Allowance int64

// newAllowance returns that of a file of so many bytes.
func newAllowance(fileSize int) *Allowance {
	a := new(Allowance(spareBytes))
	a.Earn(int64(fileSize))
	return a
}

// Earn adds what so many bytes of a file allow.
func (a *Allowance) Earn(bytes int64) { *a += perFileByte * Allowance(bytes) }

// Expect refuses the file unless there is room for count items of the given size.
func (a *Allowance) Expect(count, size int) {
	if size > 0 && Allowance(count) > *a/Allowance(size) {
		RefuseIf(ErrTooMuch)
	}
}

// Take deducts count items of the given size, or refuses the file.
func (a *Allowance) Take(count, size int) {
	a.Expect(count, size)
	*a -= Allowance(count) * Allowance(size)
}
