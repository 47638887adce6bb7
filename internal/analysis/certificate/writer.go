package certificate

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Encode returns one line of ASCII JSON, the same on every machine. [Decode] recovers each number exactly,
// with nil for an empty list other than Among, and without the fields that a node's operation does not have.
func (c *Certificate) Encode() string {
	w := &writer{text: fmt.Appendf(nil, `{"version":%d`, Version), bulk: int64(len(`"version"`) + 1)}
	if len(c.Wires) > 0 {
		w.neurons = c.Wires[len(c.Wires)-1] + 1
	}
	var errors []float64
	for _, b := range c.blocks() {
		errors = append(errors, b.Error)
	}
	for len(errors) > 0 && math.Float64bits(errors[len(errors)-1]) == 0 {
		errors = errors[:len(errors)-1]
	}
	for _, m := range c.members(&errors) {
		w.member(m)
	}
	return string(w.text) + "}"
}

// A writer appends JSON. For what has no text, such as NaN, it writes what [Decode] refuses.
type writer struct {
	text []byte
	cursor
	bulk    int64 // at least that of text
	neurons int   // the network has at least so many
}

func (w *writer) slack() int64 { return bulkFor(len(w.text), w.neurons) - w.bulk }

func (w *writer) token(text string, bulk int) {
	if last := w.text[len(w.text)-1]; last != '[' && last != ':' {
		w.text = append(w.text, ',')
	}
	w.text = append(w.text, text...)
	w.bulk += int64(bulk)
}

func (w *writer) whole(n int)              { w.token(strconv.Itoa(n), 1) }
func (w *writer) integer(n *int, _, _ int) { w.whole(*n) }
func (w *writer) more(is bool) bool        { return is }
func (w *writer) pair(is bool) bool        { return is }
func (w *writer) bracket(is bool) bool     { return is }
func (w *writer) open()                    { w.token("[", listBulk) }
func (w *writer) close()                   { w.text = append(w.text, ']') }

// closeTuple leaves out the zeros at the end.
func (w *writer) closeTuple() {
	for bytes.HasSuffix(w.text, []byte(",0")) {
		w.text, w.bulk = w.text[:len(w.text)-len(",0")], w.bulk-1
	}
	w.close()
}

func (w *writer) present(is bool) bool {
	if !is {
		w.whole(0)
	}
	return is
}

// member writes one, unless its value is 0.
func (w *writer) member(m member) {
	before, bulk := len(w.text), w.bulk
	w.restart()
	w.token(`"`+m.key+`":`, len(m.key)+2)
	if m.code(w); bytes.HasSuffix(w.text, []byte(":0")) {
		w.text, w.bulk = w.text[:before], bulk
	}
}

func (w *writer) string(text *string) {
	if !w.present(*text != "") {
		return
	}
	quoted := []byte{'"'}
	for _, unit := range utf16.Encode([]rune(*text)) {
		if unit < ' ' || unit > '~' || unit == '"' || unit == '\\' {
			quoted = fmt.Appendf(quoted, `\u%04x`, unit)
		} else {
			quoted = append(quoted, byte(unit))
		}
	}
	w.token(string(quoted)+`"`, len(quoted)+1)
}

func (w *writer) float(number *float64) {
	switch x := *number; {
	case math.IsNaN(x):
		w.token("null", 1)
	case math.IsInf(x, 1):
		w.token("1e999", 1)
	case math.IsInf(x, -1):
		w.token("-1e999", 1)
	default:
		text := digits(x, 64)
		if math.Abs(x) <= math.MaxFloat32 && float64(float32(x)) == x {
			short := digits(x, 32)
			// Rounding twice, as a reader does, misses a few float32 values.
			if y, err := strconv.ParseFloat(short, 64); err == nil && float64(float32(y)) == x && len(short)+2 < len(text) {
				text = `"` + short + `"`
			}
		}
		w.token(text, 1)
	}
}

// digits returns the shorter of two spellings, as in 0.25 or 125e-9, with the fewest digits that give back x.
func digits(x float64, bits int) string {
	plain := strconv.FormatFloat(x, 'f', -1, bits)
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'e', -1, bits), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	power, err := strconv.Atoi(exponent)
	if scaled := whole + fraction + "e" + strconv.Itoa(power-len(fraction)); err == nil && len(scaled) < len(plain) {
		return scaled
	}
	return plain
}

func (w *writer) interval(x *interval.Interval) { list(w, new(shortestEntries(*x)), coder.float) }

// shortestEntries returns the ends of x, or the parts of a decimal interval if that is the same and shorter.
func shortestEntries(x interval.Interval) []float64 {
	ends, places := []float64{x.Lo, x.Hi}, 0
	for _, end := range ends {
		_, fraction, _ := strings.Cut(strconv.FormatFloat(end, 'f', -1, 64), ".")
		places = max(places, len(fraction))
	}
	if places > maxPlaces || x.Lo == 0 || x.Hi == 0 { // a zero may have a sign
		return ends
	}
	start, end := math.Round(x.Lo*math.Pow10(places)), math.Round(x.Hi*math.Pow10(places))
	parts := []float64{start, end - start, float64(places)}
	length := func(numbers []float64) (bytes int) {
		for _, number := range numbers {
			bytes += len(digits(number, 64) + ",")
		}
		return bytes
	}
	if y, ok := (decimalInterval{start, end - start, places}).interval(); ok && y == x && length(parts) < length(ends) {
		return parts
	}
	return ends
}

func (w *writer) index(i *int, of kind) {
	w.whole(*i - w.cursor[of])
	if w.cursor[of] = *i; of == neurons {
		w.neurons = max(w.neurons, *i+1)
	}
}

// sharing writes a tuple whose text has occurred before as a reference, if its bulk allows.
func (w *writer) sharing() func(tuple func()) {
	places, spelled := map[string]int{}, 0
	return func(tuple func()) {
		before := len(w.text)
		tuple()
		text := strings.TrimPrefix(string(w.text[before:]), ",")
		place, known := places[text]
		if reference := strconv.Itoa(place); known && w.slack()-1 >= bulkFor(len(text)-len(reference), 0) {
			w.text = w.text[:before]
			w.token(reference, 1)
			return
		}
		if !known {
			places[text] = spelled
		}
		spelled++
	}
}

// set writes ascending indices, each as its difference from the one before, or the first from base.
func (w *writer) set(indices *[]int, base int, _ kind) {
	const paysForItself = 32 // the text of a run as long allows for its bulk
	w.open()
	for members := *indices; len(members) > 0; {
		count, most := 1, max(w.slack(), paysForItself)
		for count < len(members) && int64(count) < most && members[count] == members[0]+count {
			count++
		}
		if count < 4 {
			count = 1
			w.whole(members[0] - base)
		} else {
			w.token(fmt.Sprintf("[%d,%d]", members[0]-base, count), listBulk+2+count)
		}
		base, members = members[count-1], members[count:]
	}
	w.close()
}
