package importer

import (
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// An operator returns the first result of a node.
type operator func(c *call) *tensor

// operators holds those of the standard domain by name, and others as domain:name.
var operators = map[string]operator{
	"Relu":            activation("relu(x)"),
	"LeakyRelu":       activation("relu(x) - alpha*relu(-x)", setting{"alpha", 0.01}),
	"ThresholdedRelu": activation("x*(1-step(alpha-x))", setting{"alpha", 1}),
	"Elu":             activation("relu(x) + alpha*expm1(min(x,0))", setting{"alpha", 1}),
	"Celu":            activation("relu(x) + alpha*expm1(min(x,0)/alpha)", setting{"alpha", 1}),
	"Selu": activation("gamma*(relu(x) + alpha*expm1(min(x,0)))",
		setting{"alpha", 1.67326319217681884765625}, setting{"gamma", 1.05070102214813232421875}),
	"HardSigmoid": activation("min(relu(alpha*x+beta),1)", setting{"alpha", 0.2}, setting{"beta", 0.5}),
	"HardSwish":   activation("x*min(relu(x/6+1/2),1)"),
	"Swish":       activation("x*sigmoid(alpha*x)", setting{"alpha", 1}),
	"Mish":        activation("x*tanh(softplus(x))"),
	"Softplus":    activation("softplus(x)"),
	"Softsign":    activation("x/(1+abs(x))"),
	"Sigmoid":     activation("sigmoid(x)"),
	"Tanh":        activation("tanh(x)"),
	"Erf":         activation("erf(x)"),
	"Exp":         activation("exp(x)"),
	"Log":         activation("log(x)"),
	"Sqrt":        activation("sqrt(x)"),
	"Reciprocal":  reciprocal,
	"Sin":         activation("sin(x)"),
	"Cos":         activation("cos(x)"),
	"Tan":         activation("tan(x)"),
	"Asin":        activation("asin(x)"),
	"Acos":        activation("acos(x)"),
	"Atan":        activation("atan(x)"),
	"Sinh":        activation("sinh(x)"),
	"Cosh":        activation("cosh(x)"),
	"Asinh":       activation("asinh(x)"),
	"Acosh":       activation("acosh(x)"),
	"Atanh":       activation("atanh(x)"),
	"Abs":         activation("abs(x)"),
	"Neg":         activation("-x"),
	"Sign":        activation("step(x) - step(-x)"),
	"Not":         logical(activation("1-x")),
	"Gelu":        gelu,
	"PRelu":       prelu,
	"Clip":        clip,

	"Add": arithmeticOf(formula.OpAdd), "Sub": arithmeticOf(formula.OpSub),
	"Mul": arithmeticOf(formula.OpMul), "Div": arithmeticOf(formula.OpDiv), "Pow": power, "Mod": modulo,
	"Sum": variadic(formula.OpAdd), "Max": variadic(formula.OpMax), "Min": variadic(formula.OpMin), "Mean": mean,

	// Truth values are 0 and 1.
	"Greater": predicate("1-step(y-x)"), "GreaterOrEqual": predicate("step(x-y)"),
	"Less": predicate("1-step(x-y)"), "LessOrEqual": predicate("step(y-x)"),
	"And": logical(predicate("x*y")), "Or": logical(predicate("max(x,y)")), "Xor": logical(predicate("abs(x-y)")),
	"Equal": equal, "Where": where, "IsNaN": isNaN,

	"Gemm": gemm, "MatMul": matMul, "Conv": conv, "Einsum": einsum, "Attention": attention,
	"BatchNormalization": batchNormalization, "LayerNormalization": layerNormalization, "LpNormalization": lpNormalization,
	"InstanceNormalization": instanceNormalization, "GroupNormalization": groupNormalization, "RMSNormalization": rmsNormalization,
	"Softmax": softmax(graph.Softmax), "LogSoftmax": softmax(graph.LogSoftmax), "CumSum": cumSum,
	"AveragePool": averagePool, "MaxPool": maxPool,
	"GlobalAveragePool": globalPool(means), "GlobalMaxPool": globalPool(maxima),
	"ReduceSum": reduce(13, totals), "ReduceMean": reduce(18, means), "ReduceProd": reduce(18, products),
	"ReduceMax": reduce(18, maxima), "ReduceMin": reduce(18, minima),
	"ReduceL1": compound(totalMagnitudes), "ReduceL2": compound(lengths), "ReduceSumSquare": compound(totalSquares),
	"ReduceLogSum": compound(logTotals), "ReduceLogSumExp": compound(logSumExps),

	"ai.onnx.ml:Scaler": scaler, "ai.onnx.ml:Normalizer": normalizer, "ai.onnx.ml:ArrayFeatureExtractor": arrayFeatureExtractor,
	"ai.onnx.ml:LinearRegressor": linearRegressor, "ai.onnx.ml:LinearClassifier": linearClassifier, "ai.onnx.ml:ZipMap": zipMap,
	"ai.onnx.ml:Imputer": imputer,

	"Identity": identity, "Dropout": dropout, "Cast": cast, "CastLike": castLike,
	"Constant": constantOf, "ConstantOfShape": constantOfShape, "Shape": shapeOf, "Range": rangeOf,
	"Reshape": reshape, "Flatten": flatten, "Squeeze": squeeze, "Unsqueeze": unsqueeze,
	"Transpose": transpose, "Expand": expand, "Tile": tile,
	"Concat": concat, "Split": split, "Slice": slice, "Gather": gather, "Pad": pad, "Trilu": trilu,
	"GatherElements": gatherElements, "GatherND": gatherND, "ScatterElements": scatterElements, "ScatterND": scatterND,
}

// keepsShape lists operators, supported or not, whose result has the shape of their largest operand.
var keepsShape = []string{
	"Mul", "Div", "Pow", "Mod", "Where", "Cast", "Dropout", "Floor", "Ceil", "Round", "CumSum",
	"Softmax", "LogSoftmax", "Hardmax", "LRN", "BatchNormalization", "LayerNormalization", "RMSNormalization",
	"InstanceNormalization", "GroupNormalization", "LpNormalization", "MeanVarianceNormalization",
}
