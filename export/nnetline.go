package export

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/relu2onnx/relu2onnx/internal/limits"
)

const (
	// longestLine includes the newline. The C++ reader of sisl/NNet takes lines with fgets
	// into 10,240 bytes, and misreads a longer one or crashes.
	longestLine   = 10239
	longestNumber = len("-1.7976931348623157e+308,")
)

// nnetText is a .nnet file in the making. It keeps its first error.
type nnetText struct {
	text []byte
	err  error
}

// comment wraps a long text. A line that ends in a backslash goes on after the "// " of the next.
func (t *nnetText) comment(text string) {
	const room = longestLine - len("// \\\n")
	for len(text) > room {
		cut := room
		for !utf8.RuneStart(text[cut]) {
			cut--
		}
		t.text, text = fmt.Appendf(t.text, "// %s\\\n", text[:cut]), text[cut:]
	}
	t.text = fmt.Appendf(t.text, "// %s\n", text)
}

func (t *nnetText) counts(counts ...int) {
	start := len(t.text)
	for _, count := range counts {
		t.text = fmt.Appendf(t.text, "%d,", count)
	}
	t.endLine(start, len(counts))
}

// numbers writes the digits of a float64 whatever the network's type, since that is what readers parse into.
func (t *nnetText) numbers(values ...float64) {
	start := len(t.text)
	for _, v := range values {
		t.text = append(strconv.AppendFloat(t.text, v, 'g', -1, 64), ',')
	}
	if len(t.text)-start >= longestLine {
		t.text = t.text[:start]
		for _, v := range values {
			t.text = append(append(t.text, shortest(v)...), ',')
		}
	}
	t.endLine(start, len(values))
}

func (t *nnetText) endLine(start, count int) {
	t.text = append(t.text, '\n')
	switch length := len(t.text) - start; {
	case t.err != nil:
	case length > longestLine:
		t.err = fmt.Errorf("export: a line of %d numbers would take %d bytes, and the C++ reader of .nnet files crashes beyond %d: "+
			"write ONNX, with a name that ends in .onnx", count, length, longestLine)
	case len(t.text) > limits.FileBytes:
		t.err = errLongText
	}
}

// shortest returns the fewest characters that give back v, as in .25 or 125e-9.
func shortest(v float64) string {
	plain := strconv.FormatFloat(v, 'f', -1, 64)
	if strings.HasPrefix(plain, "0.") || strings.HasPrefix(plain, "-0.") {
		plain = strings.Replace(plain, "0.", ".", 1)
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(v, 'e', -1, 64), "e")
	power, err := strconv.Atoi(exponent)
	if err != nil {
		return plain // an infinity
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	if scaled := whole + fraction + "e" + strconv.Itoa(power-len(fraction)); len(scaled) < len(plain) {
		return scaled
	}
	return plain
}
