package interval

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

// The digest pins every bit of many results. It proves that they do not depend on
// the machine when the test is repeated on another architecture, with GOAMD64=v3
// and with GODEBUG=cpu.fma=off.
func TestGoldenBits(t *testing.T) {
	const want = "088f9c929100620bc1e39eda0e24e49e6f8b74c5cd41ca03cc333cfcef247015"
	var text []byte
	record := func(results ...Interval) {
		for _, a := range results {
			text = fmt.Appendf(text, "%x %x\n", a.Lo, a.Hi)
		}
	}
	r := seeded()
	for range 3000 {
		a, b := span(anyFloat(r), anyFloat(r)), span(anyFloat(r), anyFloat(r))
		record(a.Add(b), a.Sub(b), a.Mul(b), a.Div(b), a.Sqr(), Interval{a.Mid(), a.Rad()})
		record(Hypot(a, b), Pow(a, b), PowInt(a, r.IntN(20)-8))
	}
	for _, e := range elementaries {
		for _, x := range e.arguments(1000) {
			record(e.over(Point(x)))
		}
		f := func(x Series) Series { return e.series(x.Sqr()).Sub(x) }
		record(f(Variable(Interval{0.5, 0.6}, 6))...)
		record(RangeOn(f, Interval{0.5, 0.6}, 4))
	}
	for _, c := range extentCases {
		result, err := Extent(t.Context(), c.e.series, c.x, ExtentOptions{Rel: 1e-3})
		if err != nil {
			t.Fatal(err)
		}
		record(result.Proved, Interval{result.Min.At, result.Max.At})
	}
	if got := fmt.Sprintf("%x", sha256.Sum256(text)); got != want {
		t.Errorf("digest = %s, want %s", got, want)
	}
}
