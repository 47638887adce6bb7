// Package distil lets a model or a table of few inputs compete as a function. It fits surrogates to the
// source's values, has package surrogate prove their distance from it, and has them compiled.
//
// Compiled as it stands, a source pays for each of its neurons or factors, and its bound adds up their
// errors. A surrogate pays only for how the outputs bend, and its distance is proved as a whole. There are two:
//
//	mesh.go    for one or two inputs, a table with a linear rule and few products, whose factors share their knots
//	train.go   one hidden layer, which is grown and fitted to the largest error: see layer.go, batch.go, newton.go and grow.go
//
// Nothing here proves anything. All work is counted and no search reads a clock, so the result is the same
// on every machine.
package distil
