package queue

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPopsTheLeastOfWhatIsLeft(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	q := New(func(a, b int) bool { return a < b })
	var held []int
	for range 2000 {
		if len(held) == 0 || random.IntN(5) < 3 {
			held = append(held, random.IntN(100))
			q.Push(held[len(held)-1])
			continue
		}
		slices.Sort(held)
		if got := q.Pop(); got != held[0] || q.Len() != len(held)-1 {
			t.Fatalf("popped %d and left %d, of %v", got, q.Len(), held)
		}
		held = held[1:]
	}
}
