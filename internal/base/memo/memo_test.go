package memo

import (
	"slices"
	"testing"
)

func TestOnlyOneContextSharesOneKey(t *testing.T) {
	calls := 0
	count := func() int { calls++; return calls }
	plain, shared := t.Context(), With(t.Context())
	got := []int{
		Once(plain, "a", count), Once(plain, "a", count),
		Once(shared, "a", count), Once(shared, "b", count), Once(shared, "a", count),
		Once(With(plain), "a", count), len(Once(shared, "a", func() string { return "" })),
	}
	if want := []int{1, 2, 3, 4, 3, 5, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
