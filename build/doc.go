// Package build compiles formulas to small ReLU networks with proved error bounds.
// [Formula] is the way in.
//
// The stages have a file each:
//
//	internal/algebra  normalises the formulas as a graph, and proves a range for each quantity
//	choose.go         picks a method for each function of one quantity, by estimate.go
//	lower.go          turns the graph into a plan, whose steps are blocks
//	budget.go         shares the tolerance among the steps
//	forecast.go       refuses a plan that would be too large, before it is wired
//	schedule.go       wires the steps on a circuit, with few values carried
//	tune.go           finds the tolerance at which the proved total just meets eps
//	limits.go         fits a plan to limits on the network's shape
//	compare.go        builds several plans, and keeps the smallest network
//	refuse.go         finds limits that would do, if none of them fits
//
// Only the graph's identities and ranges, and the lemmas in the steps' wire methods,
// bear on the truth of a bound. Everything else is heuristic and affects size alone:
// the claim is whatever package block derives for the circuit as it was wired.
package build
