package plot

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// zeroModel claims that the zero network is within bound of the target.
func zeroModel(t *testing.T, target string, bound float64, box ...interval.Interval) Model {
	t.Helper()
	n, err := network.New(network.Float64, network.NewLayer(len(box), network.Row{}))
	if err != nil {
		t.Fatal(err)
	}
	c := &claim.Claim{Variables: formula.DefaultNames(len(box)), Box: box, Target: []string{target}, Type: n.Type(), Eps: 1, Bound: bound}
	compiled, err := c.Compile()
	if err != nil {
		t.Fatal(err)
	}
	return Model{n, c, compiled}
}

func encode(t *testing.T, m Model, format Format) []byte {
	t.Helper()
	picture, err := m.Draw(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	data, err := picture.Encode(format)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// texts returns what an SVG file shows as text.
func texts(t *testing.T, svg []byte) string {
	t.Helper()
	var all strings.Builder
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return all.String()
		}
		if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok {
			all.Write(text)
		}
	}
}

func TestHeatMapPutsTheErrorWhereItIs(t *testing.T) {
	side := interval.Symmetric(1)
	picture, err := png.Decode(bytes.NewReader(encode(t, zeroModel(t, "(x-y)/2", 1, side, side), PNG)))
	if err != nil {
		t.Fatal(err)
	}
	// The network lies above the target at the top left, and below it at the bottom right.
	size := picture.Bounds().Size()
	if red, _, blue, _ := picture.At(size.X/5, size.Y/5).RGBA(); red <= blue {
		t.Error("the top left is not red")
	}
	if red, _, blue, _ := picture.At(size.X*2/3, size.Y*4/5).RGBA(); red >= blue {
		t.Error("the bottom right is not blue")
	}
}

func TestDegenerateModelsAreDrawn(t *testing.T) {
	for _, m := range []Model{
		zeroModel(t, "0", 0, interval.Symmetric(1)),
		zeroModel(t, "0", 0, interval.Symmetric(1), interval.Symmetric(1e-300)),
		zeroModel(t, "1e-300*x", 1e-300, interval.Interval{Lo: 1, Hi: math.Nextafter(1, 2)}),
		zeroModel(t, "x*y", 1, interval.Point(2), interval.Symmetric(1e200)),
	} {
		if text := texts(t, encode(t, m, SVG)); !strings.Contains(text, m.Claim.Target[0]) || strings.Contains(text, "NaN") {
			t.Errorf("the picture of %v says %q", m.Claim.Target, text)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	m := zeroModel(t, "x", 1, interval.Symmetric(1))
	m.Claim.Variables = []string{"</text><script>&"}
	if text := texts(t, encode(t, m, SVG)); !strings.Contains(text, m.Claim.Variables[0]) {
		t.Errorf("the picture says %q", text)
	}
}

func TestThreeInputsAreRefused(t *testing.T) {
	side := interval.Symmetric(1)
	if _, err := zeroModel(t, "x1", 1, side, side, side).Draw(t.Context()); err == nil || !strings.Contains(err.Error(), "3 inputs") {
		t.Errorf("got %v", err)
	}
}

func TestOutlineKeepsASpike(t *testing.T) {
	const spike = 12345
	for _, p := range outline(func(i int) plotter.XY { return plotter.XY{X: float64(i), Y: -math.Abs(float64(i - spike))} }) {
		if p.X == spike {
			return
		}
	}
	t.Error("the highest point was dropped")
}

func TestChartRefusesZero(t *testing.T) {
	if _, err := Charts(Chart{Curves: []Curve{{Name: "c", X: []float64{1, 2}, Y: []float64{1, 0}}}}); err == nil {
		t.Error("a zero was accepted on a logarithmic axis")
	}
}

func TestABandScalesTheErrors(t *testing.T) {
	for _, box := range [][]interval.Interval{{{Lo: 1, Hi: 2}}, {{Lo: 1, Hi: 2}, {Hi: 1}}} {
		m := zeroModel(t, "x", 2, box...)
		m.Claim.Tolerance = claim.Tolerance{Abs: []float64{3}, Rel: []float64{0.5}, Side: claim.Below}
		if got := m.miss(sample{target: []float64{2}, network: []float64{0}}, 0); got != -0.5 {
			t.Errorf("an error of -2 in a band of 4 is drawn at %v", got)
		}
		if shown := texts(t, encode(t, m, SVG)); !strings.Contains(shown, "band: 3 + 0.5*abs(target), never above") {
			t.Errorf("the band is not named in %q", shown)
		}
	}
}

func TestALongLineLooksTheSameInParts(t *testing.T) {
	const size, points = 200, 301
	var path vg.Path
	path.Move(vg.Point{Y: size / 2})
	for i := 1.0; i < points; i++ {
		path.Line(vg.Point{X: vg.Length(i * size / points), Y: vg.Length(size / 2 * (1 + 0.9*math.Sin(i*i/300)))})
	}
	whole, parts := vgimg.New(size, size), vgimg.New(size, size)
	whole.Stroke(path)
	raster{vgimg.PngCanvas{Canvas: parts}}.Stroke(path)
	bounds, dark := whole.Image().Bounds(), 0
	for i := range bounds.Dx() * bounds.Dy() {
		want, _, _, _ := whole.Image().At(i%bounds.Dx(), i/bounds.Dx()).RGBA()
		got, _, _, _ := parts.Image().At(i%bounds.Dx(), i/bounds.Dx()).RGBA()
		if math.Abs(float64(got)-float64(want)) > 0.4*0xffff { // shades at the edges add up differently
			t.Fatalf("pixel %d is %d, and %d in one stroke", i, got, want)
		}
		if want == 0 {
			dark++
		}
	}
	if dark < 1000 {
		t.Errorf("only %d pixels are dark", dark)
	}
}
