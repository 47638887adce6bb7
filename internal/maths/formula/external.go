package formula

// An External is a function that a program takes from outside, as in
//
//	lift = table("polar.csv", values="CL")
type External struct {
	Kind    string            // "model" or "table"
	Path    string            // as it was typed
	Options map[string]string // the keyword arguments, without their quotes
}

// A Function maps formulas to formulas.
type Function interface {
	// Inputs returns the number of arguments.
	Inputs() int
	// Call returns one formula for each result, given one for each argument.
	Call(args []*Expr) ([]*Expr, error)
}

// A Resolver supplies a program's outside functions. It is called once for each, in the order of the
// text, and refuses options that it does not know.
type Resolver func(External) (Function, error)
