package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// construction is one name under the book command.
type construction struct {
	use        string // the name, followed by FORMULA if it takes one
	short      string
	example    string // the arguments that follow the name
	parameters []parameter
	builder    func(f *flagReader, target *formula.Expr) relu2onnx.Builder
}

var (
	radius    = parameter{"radius", "1", "half the side `S` of the box"}
	frequency = parameter{"frequency", "1", "the angular frequency `A`"}
	phase     = parameter{"phase", "0", "the phase `B`"}
	oneRange  = parameter{"domain", "", "the input's `RANGE`, such as x=0:pi"}
)

var constructions = []construction{
	{
		"sawtooth", "The hat function applied s times, on [0,1] (Lemma 3.5)", "--folds 5",
		[]parameter{{"folds", "", "the number `s` of folds, which gives 2^s linear pieces"}},
		func(f *flagReader, _ *formula.Expr) relu2onnx.Builder {
			return book.Sawtooth{Folds: f.integer("folds")}
		},
	}, {
		"square", "x^2 on [0,1] (Proposition 3.1)", "--eps 1e-6", nil,
		func(*flagReader, *formula.Expr) relu2onnx.Builder { return book.Square{} },
	}, {
		"multiply", "x*y on [-S,S]^2 (Proposition 3.2)", "--radius 4 --eps 1e-6",
		[]parameter{radius},
		func(f *flagReader, _ *formula.Expr) relu2onnx.Builder {
			return book.Multiply{Radius: f.constant("radius")}
		},
	}, {
		"polynomial", "a0 + a1*x + a2*x^2 + ... on [-S,S] (Proposition 3.3)", "--coefficients 0,1,0,-1/6 --radius pi/2",
		[]parameter{{"coefficients", "", "the `LIST` a0,a1,..., lowest power first"}, radius},
		func(f *flagReader, _ *formula.Expr) relu2onnx.Builder {
			return book.Polynomial{Coefficients: f.constants("coefficients"), Radius: f.constant("radius")}
		},
	}, {
		"smooth " + formulaWord, "A very smooth function, by polynomials (Lemmas 3.7 and 3.10)", "'1/(3+x)' --domain x=-1:1",
		[]parameter{oneRange},
		func(f *flagReader, target *formula.Expr) relu2onnx.Builder {
			return book.Smooth{Target: target, Domain: f.domain()}
		},
	}, {
		"continuous " + formulaWord, "Any continuous function, by a broken line (Theorem 3.1)", "'sqrt(x)' --domain x=0:1",
		[]parameter{oneRange},
		func(f *flagReader, target *formula.Expr) relu2onnx.Builder {
			return book.Continuous{Target: target, Domain: f.domain()}
		},
	}, {
		"cosine", "cos(A*x - B) on [-S,S] (Theorem 3.2)", "--frequency 10 --eps 1e-6",
		[]parameter{frequency, phase, radius},
		func(f *flagReader, _ *formula.Expr) relu2onnx.Builder { return wave(f) },
	}, {
		"sine", "sin(A*x - B) on [-S,S] (Corollary 3.1)", "--radius pi --phase -pi/4",
		[]parameter{frequency, phase, radius},
		func(f *flagReader, _ *formula.Expr) relu2onnx.Builder { return book.Sine(wave(f)) },
	}, {
		"texture", "An oscillating texture cos(A*G(x))*H(x) on [-S,S]", "--frequency 100 --warp 'x^2/2' --envelope '1/(3+x)' --eps 1e-3",
		[]parameter{frequency, {"warp", "x", "the smooth formula `G`"}, {"envelope", "1", "the smooth formula `H`"}, radius},
		func(f *flagReader, _ *formula.Expr) relu2onnx.Builder {
			return book.Texture{
				Frequency: f.constant("frequency"), Warp: f.formula("warp"), Envelope: f.formula("envelope"), Radius: f.constant("radius"),
			}
		},
	}, {
		"weierstrass", "The sum of P^j*cos(A^j*pi*x) over j >= 0, on [-S,S]", "--p 1/3 --a 4 --eps 1e-2",
		[]parameter{{"p", "1/2", "the ratio `P` of amplitudes, between 0 and 1"}, {"a", "2", "the ratio `A` of frequencies"}, radius},
		func(f *flagReader, _ *formula.Expr) relu2onnx.Builder {
			return book.Weierstrass{P: f.constant("p"), A: f.constant("a"), Radius: f.constant("radius")}
		},
	}, {
		"product", "The product of D numbers in [0,1], exactly 0 where one of them is", "--factors 4 --eps 1e-6",
		[]parameter{{"factors", "", "the number `D` of inputs"}},
		func(f *flagReader, _ *formula.Expr) relu2onnx.Builder {
			return book.Product{Factors: f.integer("factors")}
		},
	}, {
		"bspline", "The cardinal B-spline on [-1,m+2]^d, exactly 0 outside its support", "--degree 3 --dims 2",
		[]parameter{{"degree", "", "the degree `m`, from 1 to 8"}, {"dims", "1", "the number `d` of inputs, from 1 to 4"}},
		func(f *flagReader, _ *formula.Expr) relu2onnx.Builder {
			return book.BSpline{Degree: f.integer("degree"), Dims: f.integer("dims")}
		},
	},
}

func wave(f *flagReader) book.Cosine {
	return book.Cosine{Frequency: f.constant("frequency"), Phase: f.constant("phase"), Radius: f.constant("radius")}
}

func (a *app) book() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "book NAME [parameters] -o FILE",
		Short: "Build a construction from the theory of ReLU approximation",
		Long: `Book builds a classical construction and proves its bound, rounding included.
Before the file appears, it is imported again and run in gorgonia against its
claim. The report sets the network's size beside the theorem's.

Numeric parameters are constant formulas, such as 1/3 or 2*pi.`,
		Example: `  relu2onnx book cosine --frequency 10 --eps 1e-6 -o cos.onnx
  relu2onnx book smooth -x^2/4 --domain x=-1:1 --dtype float64 -o bowl.onnx`,
		DisableFlagsInUseLine: true,
	}
	w := a.newWriter(cmd, "1e-4")
	for _, c := range constructions {
		cmd.AddCommand(c.command(w))
	}
	asGroup(cmd, "construction", func(cmd *cobra.Command) error {
		return fmt.Errorf("name a construction: %s", namesIn(cmd))
	})
	return cmd
}

func (c construction) command(w *writer) *cobra.Command {
	formulas := strings.Count(c.use, formulaWord)
	cmd := &cobra.Command{Use: c.use, Short: c.short, Args: wantArgs(formulas, formulas), ValidArgsFunction: cobra.NoFileCompletions}
	cmd.Example = fmt.Sprintf("  relu2onnx book %[1]s %[2]s -o %[1]s.onnx", cmd.Name(), c.example)
	addParameters(cmd, c.parameters)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := requireAll(cmd, c.parameters); err != nil {
			return err
		}
		var target *formula.Expr
		if formulas > 0 {
			if target, err = formulaArg(args[0]); err != nil {
				return err
			}
		}
		flags := &flagReader{flags: cmd.Flags()}
		return w.write(cmd.Context(), flags, c.builder(flags, target))
	}
	return cmd
}
