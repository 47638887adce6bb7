package formula

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// A Side gives the range of one variable. Lo and Hi are constant formulas.
type Side struct {
	Name   string
	Lo, Hi *Expr
}

// String returns the side as [ParseDomain] reads it.
func (s Side) String() string {
	if s.Name == "" {
		return fmt.Sprintf("%v:%v", s.Lo, s.Hi)
	}
	return fmt.Sprintf("%s=%v:%v", s.Name, s.Lo, s.Hi)
}

// A Domain is a box as it is written, before its ends are rounded by
// [Domain.Box]. It is immutable. The zero value has no sides.
type Domain struct {
	sides []Side
	ends  [][2]interval.Interval // for each side, enclosures of Lo and Hi
	// complete says that the sides are all that there are, so that a lone one does not stand for many.
	complete bool
}

// NewDomain returns the domain with the given sides, in the order of the
// inputs. Either all of them have names or none has. A side may have no width.
func NewDomain(sides ...Side) (Domain, error) {
	if len(sides) == 0 {
		return Domain{}, errors.New("formula: the domain has no sides; write one such as x=0:1")
	}
	d := Domain{sides: slices.Clone(sides)}
	names := d.Names()
	hidesE := slices.Contains(names, OpE.String()) // looked up once, as an image has many sides
	for _, side := range sides {
		if ends := []*Expr{side.Lo, side.Hi}; hidesE && !slices.Contains(ends, nil) && !slices.Equal(Bind(names, ends), ends) {
			return Domain{}, fmt.Errorf("formula: e is an input, so %q has no constant ends; write exp(1) for the constant", abbreviate(side.String()))
		}
		if (side.Name != "") != d.Named() {
			return Domain{}, errors.New("formula: only some sides of the domain have names; name all of them or none")
		}
		ends, err := side.enclose()
		if err != nil {
			return Domain{}, err
		}
		d.ends = append(d.ends, ends)
	}
	if _, err := indexVariables(names); err != nil {
		return Domain{}, err
	}
	return d, nil
}

// enclose returns enclosures of the two ends.
func (s Side) enclose() (ends [2]interval.Interval, err error) {
	for i, end := range []*Expr{s.Lo, s.Hi} {
		if end == nil {
			return ends, fmt.Errorf("formula: side %q of the domain lacks an end; give both", abbreviate(s.Name))
		}
		if ends[i], err = Constant(end); err != nil {
			return ends, err
		}
	}
	if ends[0].Lo > ends[1].Hi || s.Lo.rat != nil && s.Hi.rat != nil && s.Lo.rat.Cmp(s.Hi.rat) > 0 {
		return ends, fmt.Errorf("formula: the box is empty at %q; put the lower end first", abbreviate(s.String()))
	}
	return ends, nil
}

// ParseDomain reads sides separated by commas, such as "x=-pi:pi,y=0:1" or,
// without names, "-1:1,0:2".
func ParseDomain(text string) (Domain, error) {
	p, err := newParser(text)
	if err != nil {
		return Domain{}, err
	}
	var sides []Side
	for more := true; more; more = p.accept(",") {
		side, err := p.side()
		if err != nil {
			return Domain{}, err
		}
		sides = append(sides, side)
	}
	if p.token.kind != tokenEnd {
		return Domain{}, p.badSide(`"," between sides`)
	}
	return NewDomain(sides...)
}

func (p *parser) side() (side Side, err error) {
	if p.token.kind == tokenName && scan(p.text, p.token.end()).text == "=" {
		side.Name = p.advance().text
		p.advance()
	}
	if p.token.kind == tokenEnd || p.token.text == "[" {
		return side, p.badSide("a range")
	}
	if side.Lo, err = p.expression(precSum); err != nil {
		return side, err
	}
	if !p.accept(":") {
		return side, p.badSide(`":" between the ends`)
	}
	side.Hi, err = p.expression(precSum)
	return side, err
}

func (p *parser) badSide(wanted string) error {
	if p.previous.kind == tokenNumber && p.token.kind == tokenName && p.previous.end() == p.token.offset {
		return p.unexpected(wanted) // as in 2pi
	}
	if p.scope != nil {
		return p.errorf(p.token, "expected %s; write an input as in input x = -pi:pi", wanted)
	}
	return p.errorf(p.token, "expected %s; write a domain as x=-pi:pi,y=0:1", wanted)
}

// Complete returns d as a list of all the inputs, such as a file gives. [Domain.For] never repeats its side.
func (d Domain) Complete() Domain {
	d.complete = true
	return d
}

// For returns d with a side for each of so many inputs. A lone side stands for all, unless it has a name or d is
// [Domain.Complete]. The error says what d gives instead, and the remedy.
func (d Domain) For(inputs int) (Domain, error) {
	switch {
	case d.Len() == inputs && inputs > 0:
		return d, nil
	case d.complete:
		return Domain{}, fmt.Errorf("the domain's file bounds %d: give the file that goes with it, or state the box yourself", d.Len())
	case d.Len() != 1 || d.Named():
		return Domain{}, fmt.Errorf("the domain gives %d: give one range for each, or one unnamed range for all", d.Len())
	}
	return NewDomain(slices.Repeat(d.sides, max(inputs, 0))...)
}

// Len returns the number of sides.
func (d Domain) Len() int { return len(d.sides) }

// Sides returns the sides as they were given.
func (d Domain) Sides() []Side { return slices.Clone(d.sides) }

// Named reports whether the sides were given names.
func (d Domain) Named() bool { return len(d.sides) > 0 && d.sides[0].Name != "" }

// Names returns the names of the sides in order, or [DefaultNames] if they
// have none.
func (d Domain) Names() []string {
	if !d.Named() {
		return DefaultNames(d.Len())
	}
	names := make([]string, d.Len())
	for i, side := range d.sides {
		names[i] = side.Name
	}
	return names
}

// DefaultNames returns the usual names of n inputs: x; x and y; or x1 to xn.
func DefaultNames(n int) []string {
	if n <= 2 {
		return []string{"x", "y"}[:n]
	}
	names := make([]string, n)
	for i := range names {
		names[i] = "x" + strconv.Itoa(i+1)
	}
	return names
}

// String returns the domain as [ParseDomain] reads it.
func (d Domain) String() string {
	sides := make([]string, d.Len())
	for i, side := range d.sides {
		sides[i] = side.String()
	}
	return strings.Join(sides, ",")
}
