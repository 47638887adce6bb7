package formula

// independentSums regroups the terms of e into as many sums as possible of
// which no two share a variable. They add up to e. A constant term stands alone.
func independentSums(e *Expr) []*Expr {
	terms := summands(e)

	// Variables that occur in one term are linked, and linked ones have one leader.
	link := make(map[string]string)
	leader := func(name string) string {
		for link[name] != "" {
			name = link[name]
		}
		return name
	}
	// Each sub-formula is linked once, and then one of its variables stands for it.
	first, done := make([]string, len(terms)), map[*Expr]string{}
	for i, term := range terms {
		first[i] = fold(term, done, allArgs, func(e *Expr, names []string) string {
			one := e.Name()
			for _, name := range names {
				if one == "" {
					one = name
				} else if a, b := leader(name), leader(one); name != "" && a != b {
					link[a] = b
				}
			}
			return one
		})
	}

	var sums []*Expr
	index := make(map[string]int)
	for i, term := range terms {
		name := leader(first[i])
		if j, ok := index[name]; ok && !term.constant {
			sums[j] = Apply(OpAdd, sums[j], term)
		} else {
			index[name] = len(sums)
			sums = append(sums, term)
		}
	}
	return sums
}

// summands returns terms that add up to e, from left to right. A shared sum is split only once.
func summands(e *Expr) []*Expr {
	type term struct {
		expr    *Expr
		negated bool
	}
	var terms []*Expr
	split := map[*Expr]bool{}
	for pending := []term{{expr: e}}; len(pending) > 0; {
		t := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		switch e := t.expr; {
		case !e.constant && (e.op == OpAdd || e.op == OpSub) && !split[e]:
			split[e] = true
			pending = append(pending, term{e.args[1], t.negated != (e.op == OpSub)}, term{e.args[0], t.negated})
		case t.negated:
			terms = append(terms, Apply(OpNeg, e))
		default:
			terms = append(terms, e)
		}
	}
	return terms
}
