package verify_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify"
)

var mutants = flag.Int("mutants", 200, "how many to make of each certified file")

// mutantBudget is enough for the specimens' blocks, and gives up early on the ruins of one.
const mutantBudget = 2000

// mutant is a specimen that has been taken apart.
type mutant struct {
	specimen
	rng   *rand.Rand
	rows  [][]network.Row // by layer
	hints *certificate.Certificate
}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func (s specimen) hints() *certificate.Certificate {
	return must.Get(certificate.Decode(s.claim.Certificate, s.network.Inputs()+s.network.Measures().Relus+s.network.Outputs()))
}

// mutate applies some mutations. It reports false if no file could hold the result.
func (s specimen) mutate(rng *rand.Rand, names ...string) (specimen, bool) {
	m := mutant{specimen: s, rng: rng, hints: s.hints()}
	m.claim.Box, m.claim.Target = slices.Clone(s.claim.Box), slices.Clone(s.claim.Target)
	if survey := m.hints.Survey; survey != nil {
		survey.Work = min(survey.Work, 1<<19)
	}
	for _, l := range s.network.Layers() {
		rows := make([]network.Row, l.Outputs())
		for i := range rows {
			rows[i] = network.Row{Terms: slices.Clone(l.Row(i).Terms), Bias: l.Bias(i)}
		}
		m.rows = append(m.rows, rows)
	}
	for _, name := range names {
		mutations[name](&m)
	}
	var layers []network.Layer
	for k, rows := range m.rows {
		layers = append(layers, network.NewLayer(s.network.Layer(k).Inputs(), rows...))
	}
	n, err := network.New(s.claim.Type, layers...)
	m.network, m.claim.Certificate = n, m.hints.Encode()
	return m.specimen, err == nil && m.claim.Validate() == nil
}

// nudge moves a number by anything from its last digit to far more than its size.
func (m *mutant) nudge(x float64) float64 {
	size := math.Ldexp(pick(m.rng, -1.0, 1)*(1+m.rng.Float64()), -m.rng.IntN(pick(m.rng, 4, 12, 26)))
	if m.rng.IntN(6) == 0 {
		return pick(m.rng, 0, -x, 2*x, x/2, 1e4*x, 1e30, -1e-30, m.claim.Type.Tiny()/4, m.claim.Type.Max())
	}
	return x + size*cmp.Or(pick(m.rng, x, x, 1), 1)
}

func (m *mutant) nudgeStored(x *float64) { *x = m.claim.Type.Round(m.nudge(*x)) }

func (m *mutant) row() (layer, index int, row *network.Row) {
	layer = m.rng.IntN(len(m.rows))
	index = m.rng.IntN(len(m.rows[layer]))
	return layer, index, &m.rows[layer][index]
}

// block returns that of some step, or nil.
func (m *mutant) block() (b *certificate.Block) {
	for _, i := range m.rng.Perm(len(m.hints.Steps)) {
		b = cmp.Or(b, m.hints.Steps[i].Block)
	}
	return b
}

var mutations = map[string]func(*mutant){
	"weight": func(m *mutant) {
		if _, _, row := m.row(); len(row.Terms) > 0 {
			m.nudgeStored(&row.Terms[m.rng.IntN(len(row.Terms))].Weight)
		}
	},
	"zero": func(m *mutant) {
		layer, _, row := m.row()
		term := network.Term{Input: m.rng.IntN(m.network.Layer(layer).Inputs())}
		m.nudgeStored(&term.Weight)
		if i, found := slices.BinarySearchFunc(row.Terms, term, func(a, b network.Term) int { return a.Input - b.Input }); !found {
			row.Terms = slices.Insert(row.Terms, i, term)
		}
	},
	"bias": func(m *mutant) {
		_, _, row := m.row()
		m.nudgeStored(&row.Bias)
	},
	// A large offset that the readers take off again leaves one rounding to outweigh all others.
	"offset": func(m *mutant) {
		layer, index, row := m.row()
		offset := math.Ldexp(1, m.claim.Type.Precision()-4-m.rng.IntN(12))
		row.Bias = m.claim.Type.Round(row.Bias + offset)
		for _, readers := range m.rows[layer+1 : min(layer+2, len(m.rows))] {
			for i, reader := range readers {
				if k := slices.IndexFunc(reader.Terms, func(t network.Term) bool { return t.Input == index }); k >= 0 {
					readers[i].Bias = m.claim.Type.FMA(-offset, reader.Terms[k].Weight, reader.Bias)
				}
			}
		}
	},
	"box": func(m *mutant) {
		side := &m.claim.Box[m.rng.IntN(len(m.claim.Box))]
		if m.original == nil || m.written != nil { // a table has no values beyond its grid
			m.nudgeStored(pick(m.rng, &side.Lo, &side.Hi))
		}
	},
	"target": func(m *mutant) {
		for i, text := range m.claim.Target {
			m.claim.Target[i] = m.reword(text)
		}
	},
	// The program still equals the target, so only the weights can tell.
	"function": func(m *mutant) {
		swap := strings.NewReplacer(pick(m.rng, swaps...)...)
		for i, text := range m.claim.Target {
			m.claim.Target[i] = swap.Replace(text)
		}
		for i, n := range m.hints.Program.Nodes {
			m.hints.Program.Nodes[i].Function = swap.Replace(n.Function)
		}
	},
	"hint":  func(m *mutant) { m.alter(reflect.ValueOf(m.hints)) },
	"step":  func(m *mutant) { m.alter(reflect.ValueOf(&m.hints.Steps)) },
	"order": func(m *mutant) { m.rearrange(reflect.ValueOf(&m.hints.Steps).Elem()) },
	// Ranges that are taken on trust make errors look small, unless they are found out.
	"ranges": func(m *mutant) {
		if s := m.hints.Survey; s != nil && len(s.Ranges) > 0 {
			r := &s.Ranges[m.rng.IntN(len(s.Ranges))]
			if end, middle := pick(m.rng, &r.Lo, &r.Hi), r.Mid(); r.IsFinite() {
				*end = middle + m.rng.Float64()*(*end-middle)
			}
		}
	},
	"survey": func(m *mutant) {
		values := len(m.claim.Box) + len(m.hints.Program.Nodes)
		if m.hints.Survey == nil {
			m.hints.Survey = &certificate.Survey{Work: 1 << 18, Ranges: slices.Repeat([]interval.Interval{interval.Entire()}, values)}
		}
		s := m.hints.Survey
		s.Gains, s.Cuts = m.rng.IntN(4) > 0, pick(m.rng, nil, []int{m.rng.IntN(len(s.Ranges))})
	},
	"constant": func(m *mutant) {
		if b := m.block(); b != nil {
			*b = certificate.Block{Node: b.Node, Value: certificate.Form{Bias: m.nudge(0)}}
		}
	},
	"through": func(m *mutant) {
		if b := m.block(); b != nil {
			b.Through = []float64{m.nudge(0)}
		}
	},
	"foreign": func(m *mutant) {
		other := pick(m.rng, specimens()...).hints()
		if m.rng.IntN(2) == 0 {
			other.Program, other.Survey = m.hints.Program, m.hints.Survey
		}
		m.hints = other
	},
}

var (
	swaps  = [][]string{{"sin", "tanh", "exp", "cosh"}, {"tanh", "sin", "log", "sqrt", "cos", "sin"}, {"sqrt", "cbrt", "sigmoid", "tanh", "abs", "relu"}}
	number = regexp.MustCompile(`\d+(\.\d+)?`)
)

func (m *mutant) reword(text string) string {
	if at := number.FindAllStringIndex(text, -1); len(at) > 0 && m.rng.IntN(2) == 0 {
		ends := pick(m.rng, at...)
		return fmt.Sprintf("%s(%.9g)%s", text[:ends[0]], m.nudge(must.Get(strconv.ParseFloat(text[ends[0]:ends[1]], 64))), text[ends[1]:])
	}
	return pick(m.rng, strings.NewReplacer(pick(m.rng, swaps...)...).Replace(text), fmt.Sprintf("%s+(%.9g)", text, m.nudge(0)), "-("+text+")")
}

// parts lists all that can be changed in a value.
func parts(v reflect.Value) (all []reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			all = append(all, parts(v.Field(i))...)
		}
		return all
	case reflect.Pointer:
		if !v.IsNil() {
			return parts(v.Elem())
		}
		return nil
	case reflect.Slice:
		for i := range v.Len() {
			all = append(all, parts(v.Index(i))...)
		}
	default:
	}
	// Most zeros are fields that their step does not use.
	if v.IsZero() {
		return append(all, v)
	}
	return append(all, v, v, v, v)
}

// alter changes one number, index, word or list.
func (m *mutant) alter(whole reflect.Value) {
	switch v := pick(m.rng, parts(whole)...); v.Kind() {
	case reflect.Float64:
		v.SetFloat(m.nudge(v.Float()))
	case reflect.Int:
		v.SetInt(pick(m.rng, v.Int()+1, max(v.Int()-1, 0), m.rng.Int64N(2*max(v.Int(), 4)), 1<<19))
	case reflect.Uint8:
		v.SetUint(1 + m.rng.Uint64N(4))
	case reflect.Bool:
		v.SetBool(!v.Bool())
	case reflect.String:
		v.SetString(m.reword(v.String()))
	default:
		m.rearrange(v)
	}
}

// rearrange swaps, drops or repeats items of a list.
func (m *mutant) rearrange(list reflect.Value) {
	if list.Len() == 0 {
		return
	}
	i, j, empty := m.rng.IntN(list.Len()), m.rng.IntN(list.Len()), reflect.Zero(list.Type())
	if m.rng.IntN(2) == 0 {
		reflect.Swapper(list.Interface())(i, j)
		return
	}
	rest := pick(m.rng, i, min(i+2, list.Len()), list.Len())
	list.Set(reflect.AppendSlice(reflect.AppendSlice(empty, list.Slice(0, i+min(1, list.Len()-rest))), list.Slice(rest, list.Len())))
}

// recipe picks one or two mutations. Most change the network or the claim, without which wrong hints
// have nothing to hide.
func recipe(rng *rand.Rand) []string {
	truth := pick(rng, "weight", "weight", "weight", "zero", "zero", "bias", "bias", "offset", "offset", "box", "box", "target", "function")
	hint := pick(rng, "hint", "hint", "step", "step", "step", "step", "order", "order", "ranges", "ranges", "survey", "survey", "constant", "through", "foreign")
	return pick(rng, []string{truth}, []string{truth}, []string{hint}, []string{truth, hint})
}

// TestCheckerReturnsOnlyTrueBounds asks more than that no false claim is proved: whatever bounds the checker
// returns for a mutant must hold of that mutant.
func TestCheckerReturnsOnlyTrueBounds(t *testing.T) {
	for seed, s := range specimens() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			var accepted, refused, sharp int
			for trial := range short.Trials(*mutants) {
				rng := rand.New(rand.NewPCG(uint64(seed), uint64(trial)))
				names := recipe(rng)
				m, ok := s.mutate(rng, names...)
				if !ok {
					continue
				}
				func() {
					defer func() {
						if r := recover(); r != nil {
							t.Errorf("mutant %d %v: %v\n%s", trial, names, r, debug.Stack())
						}
					}()
					bounds, err := verify.CertifyWithin(t.Context(), m.network, &m.claim, m.original, mutantBudget)
					if err != nil {
						refused++
						return
					}
					accepted++
					seen := m.observe(rng)
					if !(seen.Approximation <= bounds.Approximation && seen.Rounding <= bounds.Rounding) {
						t.Errorf("mutant %d %v: the checker gives %+v, but the network errs by %+v", trial, names, bounds, seen)
					}
					if seen.Approximation > max(s.claim.Bound, bounds.Approximation/2) {
						sharp++
					}
				}()
			}
			t.Logf("%d accepted, %d refused, %d break the claim and reach half their bound", accepted, refused, sharp)
			if least := short.Trials(*mutants) / 40; accepted <= 4*least || refused < 2*least || sharp < least {
				t.Error("too few mutants of some outcome to show anything")
			}
		})
	}
}

func (s specimen) verify(t *testing.T, options verify.Options) (*verify.Report, error) {
	options.Original = s.original
	return verify.Bytes(t.Context(), must.Get(export.Marshal(s.network, &s.claim)), options)
}

func TestFalseClaimsOfMutantsAreNotProved(t *testing.T) {
	for seed, s := range specimens() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			if r := must.Get(s.verify(t, verify.Options{})); r.Verdict != verify.Proved || !r.ByCertificate {
				t.Fatalf("unchanged, it is %s: %s %s", r.Verdict, r.Reason, r.Uncertified)
			}
			rng := rand.New(rand.NewPCG(uint64(seed), 0))
			// The mildest of some violations is the likeliest to slip past the samples.
			mildest, least := s, math.Inf(1)
			for range short.Unless(40, 20) {
				if m, ok := s.mutate(rng, pick(rng, "weight", "zero", "bias")); ok {
					if miss := m.observe(rng).Approximation; s.claim.ApproximationBound < miss && miss < least {
						mildest, least = m, miss
					}
				}
			}
			if r := must.Get(mildest.verify(t, verify.Options{Budget: mutantBudget})); r.Verdict == verify.Proved {
				t.Errorf("it errs by %g, and %g is proved", least, s.claim.ApproximationBound)
			}
		})
	}
}

var token = regexp.MustCompile(`-?[\d.]+(e-?\d+)?|"[^"]*"|.`)

// TestDamagedTextGivesOnlyTrueBounds also reaches the shorthands of the format, which no encoder gets wrong.
func TestDamagedTextGivesOnlyTrueBounds(t *testing.T) {
	rng, accepted := rand.New(rand.NewPCG(3, 4)), 0
	trials := short.Trials(4 * *mutants)
	for trial := range trials {
		m, ok := pick(rng, specimens()...).mutate(rng, "weight")
		if !ok {
			continue
		}
		tokens := token.FindAllString(m.claim.Certificate, -1)
		i := rng.IntN(len(tokens))
		for rng.IntN(8) > 0 && !number.MatchString(tokens[i]) {
			i = rng.IntN(len(tokens))
		}
		tokens[i] = pick(rng, pick(rng, tokens...), "", "0", "1", "2", "-1", "7", "1e308", "5e-324", "1073741824", "null", "[]", tokens[i]+","+tokens[i])
		m.claim.Certificate = strings.Join(tokens, "")
		if bounds, err := verify.CertifyWithin(t.Context(), m.network, &m.claim, m.original, mutantBudget); err == nil {
			if seen := m.observe(rng); !(seen.Approximation <= bounds.Approximation && seen.Rounding <= bounds.Rounding) {
				t.Errorf("trial %d: the checker gives %+v, but the network errs by %+v", trial, bounds, seen)
			}
			accepted++
		}
	}
	if accepted < trials/20 || accepted > trials/2 {
		t.Errorf("%d of %d damaged texts were accepted", accepted, trials)
	}
}
