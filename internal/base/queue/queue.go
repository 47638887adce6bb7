// Package queue is the priority queue behind every worst-first branch and bound.
package queue

// Queue yields its items in the order of a function. Equal pushes give equal pops on every machine.
type Queue[T any] struct {
	heap   []T // no item comes before its parent, at (i-1)/2
	before func(a, b T) bool
}

// New returns an empty queue in which a comes out before b if before(a, b).
func New[T any](before func(a, b T) bool) *Queue[T] { return &Queue[T]{before: before} }

// Len returns the number of items.
func (q *Queue[T]) Len() int { return len(q.heap) }

// First returns the item that Pop would. The queue must not be empty.
func (q *Queue[T]) First() T { return q.heap[0] }

// Push adds an item.
func (q *Queue[T]) Push(item T) {
	i := len(q.heap)
	for q.heap = append(q.heap, item); i > 0 && q.before(item, q.heap[(i-1)/2]); i = (i - 1) / 2 {
		q.heap[i] = q.heap[(i-1)/2]
	}
	q.heap[i] = item
}

// Pop removes the first item. The queue must not be empty.
func (q *Queue[T]) Pop() T {
	heap, last, i := q.heap, len(q.heap)-1, 0
	first := heap[0]
	for child := 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && q.before(heap[child+1], heap[child]) {
			child++
		}
		if !q.before(heap[child], heap[last]) {
			break
		}
		heap[i] = heap[child]
	}
	heap[i] = heap[last]
	clear(heap[last:])
	q.heap = heap[:last]
	return first
}
