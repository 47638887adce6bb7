package importer

import "github.com/relu2onnx/relu2onnx/internal/formats/chainfile"

type allowance = chainfile.Allowance

// What a file may call for, in bytes of memory.
const (
	perElement   = 24
	perWeight    = chainfile.PerWeight
	perTerm      = 28 // of a sparse layer, with what it takes to gather them
	perValue     = chainfile.PerValue
	perHeld      = 100 // for what a runtime holds of a constant
	perNode      = chainfile.PerNode
	perFormula   = 600
	perOperation = 100 // of a formula, once compiled
)
