package chainfile

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// ByteOrderMark may open a text.
const ByteOrderMark = "\uFEFF"

// IsNNet looks for the comment or the count that opens a .nnet file. No ONNX exporter starts a file so.
var IsNNet = regexp.MustCompile(`^` + ByteOrderMark + `?\s*(//|\d+ *[,\r\n])`).Match

// NNet is a .nnet file.
type NNet struct {
	Box           formula.Box      // nil in the short dialect, which has no normalisation either
	Means, Ranges []float64        // for each input, and last for all outputs
	Network       *network.Network // the layers alone
	Room          Allowance        // what is left after reading

	rest        []byte
	size, line  int
	sizes       []int
	dtype       network.Type
	claim       *claim.Claim
	certificate string
}

// nextLine returns a line without its break, and whether it had one.
func (f *NNet) nextLine() (text string, whole bool) {
	end := bytes.IndexAny(f.rest, "\r\n")
	if whole = end >= 0; !whole {
		end = len(f.rest)
	}
	text = string(f.rest[:end])
	f.rest, f.line = bytes.TrimPrefix(bytes.TrimPrefix(f.rest[end:], []byte("\r")), []byte("\n")), f.line+1
	return text, whole
}

// nextText returns the next line that is neither empty nor a comment, or "" at the end.
func (f *NNet) nextText() string {
	for len(f.rest) > 0 {
		line, whole := f.nextLine()
		text := strings.TrimSpace(line)
		if comment, is := strings.CutPrefix(text, "//"); is {
			f.readComment(comment)
		} else if text = strings.TrimRight(text, ", \t"); text != "" {
			if !whole && !strings.ContainsAny(line[len(line)-1:], ", \t") {
				Refuse("line %d: the file ends inside a number, so it may be truncated: copy it again, or if it is whole, end it with a line break", f.line)
			}
			return text
		}
	}
	return ""
}

// unwrap adds to a comment the lines that continue it: one that ends in a backslash goes on after the "// " of the next.
func (f *NNet) unwrap(comment string) string {
	var whole strings.Builder
	for {
		part, goesOn := strings.CutSuffix(strings.TrimRight(comment, " \t"), `\`)
		whole.WriteString(part)
		if !goesOn || !bytes.HasPrefix(f.rest, []byte("// ")) {
			return whole.String()
		}
		f.rest = f.rest[len("// "):]
		comment, _ = f.nextLine()
	}
}

func (f *NNet) parse(text string) []float64 {
	var numbers []float64
	for field := range strings.SplitSeq(text, ",") {
		if len(numbers) > MaxWidth {
			Refuse("line %d: it has over %d numbers", f.line, MaxWidth)
		}
		x, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || math.IsNaN(x) {
			Refuse("line %d: %s is not a number: write numbers such as -1.5e-3, with commas between them", f.line, Quote(field))
		}
		numbers = append(numbers, x)
	}
	return numbers
}

func (f *NNet) readComment(comment string) {
	var err error
	key, value, _ := strings.Cut(comment, ":")
	switch key = strings.TrimSpace(key); {
	case key == claim.CertificateKey:
		f.certificate = strings.TrimSpace(f.unwrap(value))
	case key != claim.TypeKey && key != claim.MetadataKey:
	case f.sizes != nil:
		Refuse("line %d: %s belongs before the numbers", f.line, key)
	case key == claim.TypeKey:
		err = f.dtype.UnmarshalText([]byte(strings.TrimSpace(value[:min(len(value), 80)])))
	case f.claim != nil:
		Refuse("line %d: the file has a second claim", f.line)
	default:
		f.claim, err = claim.Parse([]byte(f.unwrap(value)))
	}
	if err != nil {
		Refuse("line %d: %w", f.line, err)
	}
}

// expect returns the next line, which must have one of the given counts of numbers.
func (f *NNet) expect(what string, counts ...int) []float64 {
	text := f.nextText()
	if text == "" {
		Refuse("the file ends where %s should be, so it is truncated: copy it again", what)
	}
	numbers := f.parse(text)
	if !slices.Contains(counts, len(numbers)) {
		Refuse("line %d: it has %d numbers, and %s should have %d", f.line, len(numbers), what, counts[0])
	}
	return numbers
}

func (f *NNet) count(x float64) int {
	if x < 1 || x > MaxWidth || x != math.Trunc(x) {
		Refuse("line %d: %v is no count from 1 to %d", f.line, x, MaxWidth)
	}
	return int(x)
}

func (f *NNet) readSizes() {
	counts := f.expect("the line of counts", 4, 1, 3)
	layers := f.count(counts[0])
	// Some writers add a size. Were it a layer after all, numbers would be left at the end.
	sizes := f.expect("the line of layer sizes", layers+1, layers+2)
	for _, size := range sizes[:layers+1] {
		f.sizes = append(f.sizes, f.count(size))
	}
	if len(counts) > 1 && (counts[1] != sizes[0] || counts[2] != sizes[layers]) {
		Refuse("line %d: the layers have %d inputs and %d outputs, but the line before says %v and %v", f.line, f.sizes[0], f.sizes[layers], counts[1], counts[2])
	}
}

// scaling returns a line of means or ranges with an entry for each input and one for the outputs. One that is
// left out is neutral.
func (f *NNet) scaling(what string, given []float64, neutral float64) []float64 {
	inputs := f.sizes[0]
	switch {
	case slices.ContainsFunc(given, func(x float64) bool { return math.IsInf(x, 0) }):
		Refuse("line %d: a mean or range is infinite, and must be finite", f.line)
	case len(given) < inputs && given[0] != neutral:
		Refuse("line %d: the header has a single %s, which may be for the inputs or the outputs too: give one for each of the %d inputs, and one for the outputs", f.line, what, inputs)
	case len(given) > inputs && slices.Min(given[inputs:]) != slices.Max(given[inputs:]):
		Refuse("line %d: the outputs differ in their %s, and readers of .nnet take one for all: move it into the last layer", f.line, what)
	}
	all := slices.Repeat([]float64{neutral}, inputs+1)
	copy(all, given)
	return all
}

// readNormalisation reads the minima, maxima, means and ranges.
func (f *NNet) readNormalisation() {
	inputs, outputs := f.sizes[0], f.sizes[len(f.sizes)-1]
	lows, highs := f.expect("the line of minima", inputs, 1, inputs+1), f.expect("the line of maxima", inputs, 1, inputs+1)
	means, ranges := f.expect("the line of means", inputs+1, 1, inputs, inputs+outputs), f.expect("the line of ranges", inputs+1, 1, inputs, inputs+outputs)
	// Zeros stand in for a header that is none, and a single 0 for one of its lines.
	if !slices.ContainsFunc(slices.Concat(lows, highs, means, ranges), func(x float64) bool { return x != 0 }) {
		return
	}
	none := []float64{0}
	if slices.Equal(lows, none) && slices.Equal(highs, none) && (inputs > 1 || len(means) == 1) {
		lows[0], highs[0] = math.Inf(-1), math.Inf(1)
	}
	if slices.Equal(means, none) && slices.Equal(ranges, none) {
		ranges[0] = 1
	}
	f.Room.Take(inputs, 4*PerWeight)
	f.Means, f.Ranges = f.scaling("mean", means, 0), f.scaling("range", ranges, 1)
	if slices.Contains(f.Ranges, 0) {
		Refuse("line %d: a range is 0, and inputs are divided by their ranges: write 1 for no scaling", f.line)
	}
	for i := range inputs {
		// A limit at the end of the type's range, or beyond, is no limit.
		side := interval.Interval{Lo: lows[min(i, len(lows)-1)], Hi: highs[min(i, len(highs)-1)]} // a single one is for all
		if side.Lo > side.Hi {
			Refuse("the minimum %v of input %d is above its maximum %v", side.Lo, i+1, side.Hi)
		}
		if side.Lo <= -f.dtype.Max() {
			side.Lo = math.Inf(-1)
		}
		if side.Hi >= f.dtype.Max() {
			side.Hi = math.Inf(1)
		}
		f.Box = append(f.Box, side)
	}
}

func (f *NNet) readLayers() *network.Network {
	var layers []network.Layer
	for k, outputs := range f.sizes[1:] {
		var weights, bias []float64
		row, entry := "a row of layer "+strconv.Itoa(k+1), "a bias of layer "+strconv.Itoa(k+1)
		for range outputs {
			weights = append(weights, f.expect(row, f.sizes[k])...)
		}
		for range outputs {
			bias = append(bias, f.expect(entry, 1)...)
		}
		layers = append(layers, network.Dense(f.sizes[k], weights, bias))
	}
	if f.nextText() != "" {
		Refuse("line %d: numbers follow the last layer: correct the layer sizes", f.line)
	}
	n, err := network.New(f.dtype, layers...)
	RefuseIf(err)
	return n
}

// OpenNNet reads a whole file. The header's lines may have several lengths, so only the count of those that
// follow shows that each was taken for what it is.
func OpenNNet(data []byte) *NNet {
	f := &NNet{rest: bytes.TrimPrefix(data, []byte(ByteOrderMark)), dtype: network.Float64, size: len(data), Room: *newAllowance(len(data))}
	f.readSizes()
	f.nextText() // the flag that no reader uses, where some writers put words
	f.readNormalisation()
	f.Room.Take(len(f.sizes), 2*PerNode)
	f.Network = f.readLayers()
	if f.claim != nil {
		RefuseIf(f.claim.Fits(f.Network))
		f.claim.Certificate = f.certificate
	}
	return f
}

// Clip returns the box to which the file clips its inputs, or nil if there is none.
func (f *NNet) Clip() formula.Box {
	if slices.ContainsFunc(f.Box, func(side interval.Interval) bool { return side != interval.Entire() }) {
		return f.Box
	}
	return nil
}

// Chain returns the file as a chain, or says why it is none.
func (f *NNet) Chain() (*Chain, error) {
	switch {
	case slices.ContainsFunc(f.Means, func(x float64) bool { return x != 0 }) || slices.ContainsFunc(f.Ranges, func(x float64) bool { return x != 1 }):
		return nil, errors.New("its header normalises the inputs or outputs")
	case f.Clip() != nil && (f.claim == nil || !f.Box.Encloses(f.claim.Box)):
		return nil, errors.New("its header clips the inputs")
	}
	return &Chain{Network: f.Network, Claim: f.claim, size: f.size, NNet: f}, nil
}
