// Package netlist reads a chain of layers as neurons that may read any earlier neuron. It dissolves
// the wires, which only carry a value or hold a part of a sum, into the rows that read them. That
// undoes the layout of build/internal/block, and the rewrite of build/reproducible.
//
// # Theorem
//
// If [New] accepts its lists, then for every input in the box:
//
//  1. In exact arithmetic, each neuron that is no wire has the same value in the netlist as in the network.
//  2. In every run that [network.Tally] admits, each such neuron has a value that Tally admits for its
//     row in the netlist, on the values that its sources have in that run.
//  3. If no row of the netlist overflows, then no neuron of the network does. That takes every row, even
//     one that no output needs, since a zero weight makes NaN of an infinity.
//
// # Proof
//
// Each wire is one of these:
//
//	copy      relu(1*v), for a hidden v
//	half      relu(x) or relu(-x), for an input x
//	product   relu(w*x), for an input x; it is |w| times a half, as rounding is symmetric
//	sum       positive weights on hidden neurons, and a bias that is not negative
//	clipped   any other relu(s)
//
// The relu of a copy or a sum does nothing, however its argument was rounded. A clipped wire may be
// read only as relu(1*relu(s) + b) with b <= 0. That is relu(s + b), rounded or not: the two agree
// where s >= 0, and are 0 elsewhere. A shift is a neuron that reads in that way one which is no wire,
// and takes it for one. So the inner relus can go, and a row becomes a tree of additions.
//
// Products and sums may be read only with weights 1 and -1. A path through the tree thus has at most one
// other weight, which multiplies a neuron or a half. So no weight of the netlist is rounded, and no error
// is scaled. The tree may hold one bias and reach each source once, so it is the netlist's row in some
// order and bracketing, with halves in place of inputs. There are three ways to be rid of those:
//
//   - w relu(x) - w relu(-x) is w x. In a run one product is that of w and x, and the other is exactly 0.
//   - A half that does nothing on the box is x or -x.
//   - A hidden relu(w relu(s) + b), with w > 0 and b <= 0, is relu(w s + b) as above.
//
// A copy, or the addition of 0, is exact unless it flushes a subnormal. A number can become 0 only once,
// and Tally allows for that in each source, product and partial sum.
//
// Lastly, some row reads each wire. So it holds a source, a product or a partial sum of a row of the
// netlist, or its negative, or 0, and overflows only if that row does.
package netlist
