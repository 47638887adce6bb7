package certificate

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

var errRebuild = errors.New("build the network again, or a smaller one")

// Decode reads the certificate of a network with so many neurons, its inputs and outputs included. It takes
// time and memory linear in that and the text. The error may be a [*newerError] or a [*limits.TooLargeError].
//
// In the result each neuron is one of the network's, each value is from 0 to 2^30, sets ascend, intervals
// hold a real number, and every other float is finite. Whether it makes sense is for the checker to see.
func Decode(text string, count int) (*Certificate, error) {
	if len(text) > maxBytes {
		return nil, &limits.TooLargeError{What: "bytes of certificate", Limit: maxBytes, Remedy: errRebuild}
	}
	count = min(max(count, 0), maxInteger)
	r := &reader{text: text, last: cursor{values: maxInteger, neurons: count - 1}, limit: min(bulkFor(len(text), count), maxBulk)}
	if r.expect('{'); r.key() != "version" {
		r.fail(`the first key should be "version"`)
	}
	if version := r.whole(1, maxInteger); version > Version {
		return nil, &newerError{version}
	}
	var errors []float64 // of the blocks, which may come later
	c, seen := new(Certificate), map[string]bool{"version": true}
	for members := c.members(&errors); r.peek() != '}' && r.err == nil; {
		key := r.key()
		switch i := slices.IndexFunc(members, func(m member) bool { return m.key == key }); {
		case seen[key]:
			r.fail(fmt.Sprintf("the key %q occurs twice", key))
		case i < 0:
			r.fail(fmt.Sprintf("version %d has no key %.80q", Version, key))
		default:
			seen[key] = true
			r.restart()
			members[i].code(r)
		}
	}
	if r.expect('}'); r.peek() != 0 || r.at < len(text) {
		r.fail("it should end")
	}
	blocks := c.blocks()
	if len(errors) > len(blocks) {
		r.fail("there are more errors than blocks")
	}
	if r.err != nil {
		return nil, r.err
	}
	for i, e := range errors {
		blocks[i].Error = e
	}
	return c, nil
}

// A reader takes JSON apart. It keeps its first error, and then is at the end of every list.
// No part of the format contains itself, so it recurses no deeper than the format does.
type reader struct {
	text string
	at   int
	cursor
	last        cursor // the greatest index of each kind
	bulk, limit int64
	err         error
}

func (r *reader) fail(problem string) {
	if r.err == nil {
		r.err = fmt.Errorf("certificate: at byte %d, %s: it is damaged, so build the network again", r.at+1, problem)
	}
}

func (r *reader) charge(bulk int) {
	if r.bulk += int64(bulk); r.bulk > r.limit && r.err == nil {
		r.err = &limits.TooLargeError{What: "entries in its certificate", Limit: r.limit, Remedy: errRebuild}
	}
}

// peek returns the next byte that is no space, or 0. Spaces have bulk, since a reference passes them again.
func (r *reader) peek() byte {
	for ; r.err == nil && r.at < len(r.text); r.at++ {
		if c := r.text[r.at]; c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return c
		}
		r.charge(1)
	}
	return 0
}

func (r *reader) expect(c byte) {
	if r.peek() != c {
		r.fail("there should be a " + string(c))
		return
	}
	r.at++
}

func (r *reader) goesOn() bool      { return r.peek() != ']' && r.err == nil }
func (r *reader) more(bool) bool    { return r.goesOn() }
func (r *reader) bracket(bool) bool { return r.peek() == '[' }

func (r *reader) pair(bool) bool {
	if !r.goesOn() {
		return false
	}
	end := strings.IndexAny(r.text[r.at:], ",]")
	return end >= 0 && r.text[r.at+end] == ','
}

// endEntry passes the comma after an entry that is not the last.
func (r *reader) endEntry() {
	if c := r.peek(); c != ']' && c != '}' {
		if r.expect(','); r.peek() == ']' || r.peek() == '}' {
			r.fail("an entry should follow the comma")
		}
	}
}

func (r *reader) open() {
	r.charge(listBulk)
	r.expect('[')
}

func (r *reader) close() {
	r.expect(']')
	r.endEntry()
}

func (r *reader) closeTuple() { r.close() }

// present passes the 0 that stands for nothing. A tuple that has ended goes on with such zeros.
func (r *reader) present(bool) bool {
	if r.peek() == '0' {
		r.whole(0, 0)
		return false
	}
	return r.goesOn()
}

// literal returns the text of a JSON number.
func (r *reader) literal() string {
	r.peek()
	start := r.at
	for r.at < len(r.text) && strings.IndexByte("0123456789-.e+E", r.text[r.at]) >= 0 {
		r.at++
	}
	// The longest float64 takes 24 bytes, and a reference must not be dear to read again.
	text := r.text[start:r.at]
	if len(text) > 32 || !json.Valid([]byte(text)) {
		r.at = start
		r.fail("there should be a number")
	}
	r.charge(1)
	return text
}

func (r *reader) integer(n *int, least, most int) { *n = r.whole(least, most) }

func (r *reader) whole(least, most int) int {
	text := "0"
	if r.goesOn() {
		defer r.endEntry()
		text = r.literal()
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		r.fail(fmt.Sprintf("%.32s should be an integer from %d to %d", text, least, most))
		return least
	}
	return n
}

// extended returns a number that may be infinite.
func (r *reader) extended() float64 {
	if !r.goesOn() {
		return 0
	}
	defer r.endEntry()
	single := r.peek() == '"'
	if single {
		r.at++
		defer r.expect('"')
	}
	x, err := strconv.ParseFloat(r.literal(), 64)
	switch {
	case err != nil && !math.IsInf(x, 0) || single && math.Abs(x) >= 0x1.ffffffp127:
		r.fail("the number is beyond its type")
	case single:
		return float64(float32(x))
	}
	return x
}

func (r *reader) float(x *float64) {
	if *x = r.extended(); math.IsInf(*x, 0) {
		r.fail("the number should be finite")
	}
}

func (r *reader) interval(x *interval.Interval) {
	r.open()
	if x.Lo, x.Hi = r.extended(), r.extended(); r.goesOn() {
		var ok bool
		if *x, ok = (decimalInterval{x.Lo, x.Hi, r.whole(0, maxPlaces)}).interval(); !ok {
			r.fail("the start and length of the interval should be integers of at most 15 digits")
		}
	}
	if x.Lo > x.Hi || math.IsInf(x.Lo, 1) || math.IsInf(x.Hi, -1) {
		r.fail("the interval is empty")
	}
	r.close()
}

func (r *reader) quoted() (text string) {
	r.expect('"')
	start := r.at - 1
	for ; r.err == nil && r.at < len(r.text) && r.text[r.at] != '"'; r.at++ {
		if r.text[r.at] == '\\' {
			r.at++
		}
	}
	r.expect('"')
	if r.charge(r.at - start); r.err == nil && json.Unmarshal([]byte(r.text[start:r.at]), &text) != nil {
		r.fail("the string is no JSON")
	}
	return text
}

func (r *reader) key() string {
	defer r.expect(':')
	return r.quoted()
}

func (r *reader) string(text *string) {
	if r.present(true) {
		*text = r.quoted()
		r.endEntry()
	}
}

func (r *reader) index(i *int, of kind) {
	r.cursor[of] += r.whole(-r.cursor[of], r.last[of]-r.cursor[of])
	*i = r.cursor[of]
}

// sharing takes a number k for the text of the k-th tuple that is spelled out.
func (r *reader) sharing() func(tuple func()) {
	var starts []int
	return func(tuple func()) {
		if r.peek() == '[' {
			starts = append(starts, r.at)
		} else if k := r.whole(0, len(starts)-1); r.err == nil {
			defer func(next int) { r.at = next }(r.at)
			r.at = starts[k]
		}
		tuple()
	}
}

func (r *reader) set(members *[]int, base int, of kind) {
	*members = []int{}
	r.open()
	for least := 0; r.goesOn(); {
		isRun, count := r.peek() == '[', 1
		if isRun {
			r.open()
		}
		first := base + r.whole(least-base, r.last[of]-base)
		if isRun {
			count = r.whole(1, r.last[of]+1-first)
			r.charge(count)
			r.close()
		}
		for i := 0; i < count && r.err == nil; i++ {
			*members = append(*members, first+i)
		}
		base, least = first+count-1, first+count
	}
	r.close()
}
