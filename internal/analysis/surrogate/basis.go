package surrogate

// MaxInputs limits a source's inputs.
const MaxInputs = 8

// maxOrder limits the degree of a polynomial.
const maxOrder = 8

// exponents are those of a monomial.
type exponents [MaxInputs]uint8

// basis lists the monomials up to some degree, by degree: first 1, and then each coordinate.
type basis struct {
	inputs, order int
	monomials     []exponents
	starts        []int // by degree: its first monomial. The last entry counts them all.

	lower    [MaxInputs][]int // by axis and monomial: that divided by the coordinate, if it has it
	products [][]int32        // by both monomials, as long as their product is in the basis
	isSquare []bool           // by monomial: its exponents are all even
}

func newBasis(inputs, order int) *basis {
	b := &basis{inputs: inputs, order: order, monomials: []exponents{{}}, starts: []int{0, 1}}
	index := map[exponents]int{{}: 0}
	for degree := 1; degree <= order; degree++ {
		for _, m := range b.monomials[b.starts[degree-1]:] {
			for a := range inputs {
				higher := m
				higher[a]++
				if _, known := index[higher]; !known {
					index[higher], b.monomials = len(b.monomials), append(b.monomials, higher)
				}
			}
		}
		b.starts = append(b.starts, len(b.monomials))
	}
	for _, m := range b.monomials {
		degree, isSquare := 0, true
		for a, e := range m[:inputs] {
			degree, isSquare = degree+int(e), isSquare && e%2 == 0
			lower := m
			lower[a]--
			b.lower[a] = append(b.lower[a], index[lower])
		}
		products := make([]int32, b.count(order-degree))
		for j := range products {
			product := b.monomials[j]
			for a, e := range m {
				product[a] += e
			}
			products[j] = int32(index[product])
		}
		b.products, b.isSquare = append(b.products, products), append(b.isSquare, isSquare)
	}
	return b
}

// count returns the number of monomials up to a degree, which may be -1.
func (b *basis) count(order int) int { return b.starts[order+1] }

// productWork counts the multiplications in a product of two polynomials.
func (b *basis) productWork() (work int) {
	for _, row := range b.products {
		work += len(row)
	}
	return work
}
