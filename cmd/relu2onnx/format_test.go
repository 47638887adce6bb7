package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify"
)

func TestRoundingIsDirected(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	values := []float64{1e-4, math.Nextafter(1e-4, 1), math.Nextafter(1e-4, 0), 9.991, 5e-324, 1e-320, 1e308}
	for range 10000 {
		values = append(values, math.Ldexp(1+random.Float64(), random.IntN(2000)-1000))
	}
	for _, x := range values {
		down, _ := strconv.ParseFloat(roundedDown(x), 64)
		up, _ := strconv.ParseFloat(roundedUp(x), 64)
		if !(0.98*x <= down && down <= x && x <= up && up <= 1.02*x) {
			t.Fatalf("%v is written as %s and %s", x, roundedDown(x), roundedUp(x))
		}
	}
}

func TestMostPiecesMultipliesOverHiddenLayers(t *testing.T) {
	for want, widths := range map[int64][]int{1: {1, 7}, 6: {1, 5, 2}, 3 * 4 * 5 * 3 * 2: {1, 2, 3, 4, 2, 1, 9}} {
		n := networktest.Random(t, network.Float64, func() float64 { return 1 }, widths...)
		if got := maxPieces(n); got.Int64() != want {
			t.Errorf("the widths %v allow %v pieces, want %d", widths, got, want)
		}
	}
}

func TestLargeCountRoundsUp(t *testing.T) {
	for count, want := range map[string]string{
		"4096": "4096", "1000000000000000": "1.00e+15", "1000000000000001": "1.01e+15", "9999999999999999": "1.00e+16",
	} {
		if n, _ := new(big.Int).SetString(count, 10); largeCount(n) != want {
			t.Errorf("%s is written as %s, want %s", count, largeCount(n), want)
		}
	}
}

func TestStatusIsTheFirstThatApplies(t *testing.T) {
	for _, failure := range []error{verify.ErrRuntime, relu2onnx.ErrSelfCheck} {
		a := &app{stderr: io.Discard}
		for i, step := range []struct {
			do   func()
			want status
		}{
			{func() { a.judge(verify.Tested, false) }, 0},
			{func() { a.judge(verify.Tested, true) }, 3},
			{func() { a.fail("", fmt.Errorf("wrapped: %w", failure)) }, 4},
			{func() { a.fail("", io.EOF) }, 2},
			{func() { a.judge(verify.Refuted, true) }, 1},
			{func() { a.fail("", io.EOF) }, 1},
		} {
			if step.do(); a.status != step.want {
				t.Errorf("step %d: the status is %d, want %d", i, a.status, step.want)
			}
		}
	}
}

func TestProgressAppearsAfterASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		drawn := func(work func(context.Context, *app)) string {
			var terminal bytes.Buffer
			ctx, m := startMeter(t.Context(), &terminal)
			work(ctx, &app{stdout: &terminal, stderr: &terminal, meter: m})
			m.stop()
			time.Sleep(time.Minute)
			return terminal.String()
		}
		if got := drawn(func(context.Context, *app) { time.Sleep(900 * time.Millisecond) }); got != "" {
			t.Errorf("quick work drew %q", got)
		}
		got := drawn(func(ctx context.Context, a *app) {
			time.Sleep(1250 * time.Millisecond)
			stage := progress.Start(ctx, "working", 4)
			stage.Add(1)
			time.Sleep(time.Second)
			a.print("report\n")
			stage.Add(3)
			time.Sleep(1250 * time.Millisecond)
		})
		if !regexp.MustCompile(`reading.*working  25%.* \rreport\n.*working.* \r$`).MatchString(got) {
			t.Errorf("slow work drew %q, want each stage, erased before the report and at the end", got)
		}
	})
}
