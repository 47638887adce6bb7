package interval

var (
	one = exact(1)
	two = exact(2)

	ln2           = constant(0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56)
	log2E         = constant(0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56)
	log10E        = constant(0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57)
	sqrtHalf      = constant(0x1.6a09e667f3bcdp-1, -0x1.bdd3413b26456p-55)
	twoOverSqrtPi = constant(0x1.20dd750429b6dp+0, 0x1.1ae3a914fed80p-56)
	pi            = constant(0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53)
	halfPi        = pi.ldexp(-1)

	// halfPiTail is π/2 - halfPi.hi.
	halfPiTail = constant(0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110)
)

// twoOverPiHex is the integer part of 2^twoOverPiBits * 2/π.
const (
	twoOverPiBits = 1216
	twoOverPiHex  = "a2f9836e4e441529fc2757d1f534ddc0db6295993c439041fe5163abdebbc561b7246e3a424d" +
		"d2e006492eea09d1921cfe1deb1cb129a73ee88235f52ebb4484e99c7026b45f7e413991d639" +
		"835339f49c845f8bbdf9283b1ff897ffde05980fef2f118b5a0a6d1f6d367ecf27cb09b74f46" +
		"3f669e5fea2d7527bac7ebe5f17b3d0739f78a5292ea6bfb5fb11f8d5d0856033046fc7b6bab"
)
