package certificate

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

const testNeurons = 1000

// A filler sets every field that it finds by reflection, so one that the format leaves out fails the round trip.
type filler struct{ *rand.Rand }

func (f filler) float() float64 {
	x := math.Ldexp(f.NormFloat64(), f.IntN(240)-120)
	return []float64{x, float64(float32(x)), 0, 1, float64(f.IntN(2000)-1000) / 100, math.Copysign(0, -1),
		math.MaxFloat64, math.MaxFloat32, 5e-324, float64(float32(7.038531e-26)), float64(math.Float32frombits(0x15ae43fd))}[f.IntN(11)]
}

func (f filler) fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(f.IntN(2) == 0)
	case reflect.Int:
		v.SetInt(int64(f.IntN(1 + f.IntN(2)*(testNeurons-1))))
	case reflect.Uint8:
		v.SetUint(uint64(operations[f.IntN(len(operations))]))
	case reflect.Float64:
		v.SetFloat(f.float())
	case reflect.String:
		v.SetString([]string{"", "sin(t)", "0", "π\\\"\n😀,0]"}[f.IntN(4)])
	case reflect.Pointer:
		if f.IntN(3) > 0 {
			v.Set(reflect.New(v.Type().Elem()))
			f.fill(v.Elem())
		}
	case reflect.Slice:
		for range f.IntN(4) {
			item := reflect.New(v.Type().Elem()).Elem()
			f.fill(item)
			for range 1 + f.IntN(3) {
				v.Set(reflect.Append(v, item))
			}
		}
	case reflect.Struct:
		for i := range v.NumField() {
			f.fill(v.Field(i))
		}
		f.repair(v)
	default:
		panic("the test cannot fill a " + v.Type().String())
	}
}

func (f filler) set() (members []int) {
	for at := f.IntN(2 * testNeurons); at < testNeurons; at += 1 + f.IntN(300) {
		for end := min(at+1+f.IntN(2)*f.IntN(200), testNeurons); at < end; at++ {
			members = append(members, at)
		}
	}
	return members
}

// repair makes a random struct keep the rules of its type.
func (f filler) repair(v reflect.Value) {
	switch x := v.Addr().Interface().(type) {
	case *interval.Interval:
		x.Lo, x.Hi = min(x.Lo, x.Hi, math.Inf(f.IntN(2)-1)), max(x.Lo, x.Hi, math.Inf(f.IntN(2)-1))
	case *Certificate:
		x.Wires, x.Shifts = f.set(), f.set()
	case *Head:
		x.Route %= LogSumExp + 1
	case *Survey:
		x.Cuts = f.set()
	case *RowPart:
		x.Among = [][]int{f.set(), {}}[f.IntN(2)]
	case *Step:
		v.SetZero()
		kind := v.Field(f.IntN(v.NumField()))
		kind.Set(reflect.New(kind.Type().Elem()))
		f.fill(kind.Elem())
	case *Node:
		if x.Op == program.Sum {
			x.Args, x.Function, x.Values, x.Column, x.Domain = nil, "", nil, 0, nil
		} else {
			x.Bias, x.Terms, x.Products = Number{}, nil, nil
			x.Target, x.Shift, x.Distance = "", 0, 0
		}
	}
}

func randomCertificate(seed uint64) *Certificate {
	c := new(Certificate)
	filler{rand.New(rand.NewPCG(seed, 1))}.fill(reflect.ValueOf(c).Elem())
	return c
}

func roundTrip(t *testing.T, c *Certificate, neurons int) string {
	t.Helper()
	text := c.Encode()
	back, err := Decode(text, neurons)
	// The texts tell 0 from -0, which DeepEqual does not.
	if err != nil || !reflect.DeepEqual(back, c) || back.Encode() != text {
		t.Fatalf("%.2000s does not come back: %v", text, err)
	}
	if !json.Valid([]byte(text)) || strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c > '~' }) {
		t.Fatalf("%.2000s is no line of ASCII JSON", text)
	}
	return text
}

func TestEveryFieldComesBack(t *testing.T) {
	for seed := range uint64(300) {
		roundTrip(t, randomCertificate(seed), testNeurons)
	}
}

func reluStep(value, neuron int) Step {
	return Step{Block: &Block{Node: value, Args: []Form{{Row: &RowPart{Neuron: neuron, Scale: 1}}}, Value: Form{Terms: []Term{{neuron, 1}}}}}
}

// This is the example of docs/theory/certificate.md.
func TestTextIsFixed(t *testing.T) {
	c := &Certificate{
		Program: Program{Outputs: []int{3}, Nodes: []Node{
			{Op: program.Sum, Terms: []ExactTerm{{0, Number{Formula: "pi"}}, {1, Number{Float: 2}}}, Bias: Number{Float: 0.5}},
			{Op: program.Apply, Args: []int{2}, Function: "exp(t)", Range: &interval.Interval{Lo: 0, Hi: math.Inf(1)},
				Domain: &interval.Interval{Lo: 0.3103, Hi: 0.3128}},
		}},
		Wires: []int{4, 10, 11, 12, 13, 14},
		Steps: []Step{reluStep(2, 2), reluStep(4, 3), reluStep(6, 4), reluStep(8, 5), {Block: &Block{
			Node: 9, Args: []Form{{Terms: []Term{{5, float64(float32(0.1))}}, Bias: -3}},
			Value: Form{Row: &RowPart{Neuron: 20, Scale: 0.5, Among: []int{6, 7, 8, 9}}}, Error: 0.00025,
		}}},
	}
	const want = `{"version":1,"nodes":[[0,[0,["pi"],1,2],0.5],[1,[1],"exp(t)",[0,1e999],[3103,25,4]]],"outputs":[3],"wires":[4,[6,5]],` +
		`"steps":[[1,2,[[[2]]],[0,1]],[1,2,[[[1]]],[0,1]],1,1,[1,1,[[0,"0.1",-3]],[[15,0.5,[[-14,4]]]]]],"errors":[0,0,0,0,25e-5]}`
	if text := roundTrip(t, c, 21); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func TestAReluModelTakesUnder30BytesANeuron(t *testing.T) {
	const neurons = 300
	random := rand.New(rand.NewPCG(1, 2))
	c := &Certificate{Survey: &Survey{Gains: true, Work: 1 << 20}}
	for n := range neurons {
		step := reluStep(6+2*n, 5+n)
		switch random.IntN(30) {
		case 0:
			step.Block.Args[0].Row.Scale = 0.25
		case 1:
			step.Block.Value.Bias = float64(float32(random.NormFloat64()))
		case 2, 3, 4, 5, 6, 7, 8, 9:
			step.Block.Error = float64(1000+random.IntN(9000)) / 1e13
		}
		c.Steps = append(c.Steps, step)
		ends := interval.Interval{Lo: -float64(1000+random.IntN(9000)) / 100, Hi: float64(1000+random.IntN(9000)) / 100}
		c.Survey.Ranges = append(c.Survey.Ranges, ends, interval.Entire())
	}
	each := float64(len(roundTrip(t, c, neurons+10))) / neurons
	if t.Logf("%.1f bytes a neuron", each); each >= 30 {
		t.Fail()
	}
}

// Runs and references alone would make these texts too short for their bulk.
func TestRepetitiveCertificatesComeBack(t *testing.T) {
	all := make([]int, testNeurons)
	for i := range all {
		all[i] = i
	}
	roundTrip(t, &Certificate{
		Program: Program{Nodes: slices.Repeat([]Node{{Op: program.Apply, Function: strings.Repeat("t+", 500) + "t"}}, 300)},
		Steps:   slices.Repeat([]Step{{Total: &Total{Value: Form{Row: &RowPart{Neuron: testNeurons - 1, Among: all}}}}}, 2000),
		Tails:   make([]Block, 50_000),
	}, testNeurons)
}

func TestWhatHasNoTextIsRefused(t *testing.T) {
	for _, c := range []Certificate{
		{Steps: []Step{{}}},
		{Steps: []Step{{Lane: &Lane{}, Total: &Total{}}}},
		{Tails: []Block{{Error: math.NaN()}}},
		{Wires: []int{3, 2}},
		{Program: Program{Nodes: []Node{{Op: program.Input}}}},
	} {
		if _, err := Decode(c.Encode(), 10); err == nil {
			t.Errorf("%s is read", c.Encode())
		}
	}
}

func TestRefusals(t *testing.T) {
	for members, want := range map[string]string{
		`"colour":1`:                           `no key "colour"`,
		`"wires":0,"wires":0`:                  "twice",
		`"wires":[10]`:                         "from 0 to 9",
		`"wires":[1,0]`:                        "from 1 to 8",
		`"wires":[[2,9]]`:                      "from 1 to 8",
		`"wires":[1,]`:                         "follow the comma",
		`"wires":[01]`:                         "a number",
		`"outputs":[-1]`:                       "from 0 to",
		`"outputs":[1.5]`:                      "an integer",
		`"steps":[0]`:                          "from 0 to -1",
		`"steps":[[0,5],0]`:                    "from -5 to 4",
		`"steps":[[3]]`:                        "from 0 to 2",
		`"steps":[[0,1,0,0,0]]`:                "a ]",
		`"steps":[[2,0,[NaN]]]`:                "a number",
		`"steps":[[2,0,["NaN"]]]`:              "a number",
		`"steps":[[2,0,[1e999]]]`:              "finite",
		`"steps":[[2,0,["1e39"]]]`:             "beyond its type",
		`"steps":[[2,0,[[1,1,[-2]]]]]`:         "from -1 to 8",
		`"survey":[0,0,[[2,1]]]`:               "empty",
		`"survey":[0,0,[[1e999,1e999]]]`:       "empty",
		`"survey":[0,2000000000]`:              "to 1073741824",
		`"nodes":[[1,0,"\x"]]`:                 "no JSON",
		`"nodes":[[1,0,"\`:                     `a "`,
		`"nodes":[[1,0,0,[0.5,1,2]]]`:          "15 digits",
		`"nodes":[[1,0,0,[5,-1,2]]]`:           "empty",
		`"errors":[1]`:                         "more errors",
		`"wires":0}`:                           "should end",
		`"steps":` + strings.Repeat("[", 1000): "a number",
	} {
		if _, err := Decode(`{"version":1,`+members+"}", 10); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", members, err, want)
		}
	}
	_, err := Decode(`{"version":2,"colour":{}}`, 10)
	if newer, ok := errors.AsType[*newerError](err); !ok || newer.Version != 2 {
		t.Errorf("version 2 gives %v", err)
	}
	if _, err := Decode(" {\n\"version\" : 1 , \"wires\" : [ 1 , [ 1 , 2 ] ] } ", 10); err != nil {
		t.Errorf("spaces give %v", err)
	}
}

func TestShortTextsCannotExpandFar(t *testing.T) {
	for _, members := range []string{
		`"survey":[0,0,0,[[0,1000000000]]]`,
		`"steps":[[2,0,[[0,1,[[0,1000]]]]]` + strings.Repeat(",0", 10_000) + "]",
		`"tails":[[0,[[]` + strings.Repeat(",[]", 5000) + "],[]]" + strings.Repeat(",0", 5000) + "]",
		`"nodes":[[1,0,"` + strings.Repeat("t", 10_000) + `"]` + strings.Repeat(",0", 5000) + "]",
		`"nodes":[[` + strings.Repeat(" ", 10_000) + `]` + strings.Repeat(",0", 5000) + "]",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Decode(`{"version":1,`+members+"}", testNeurons)
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; !limits.IsTooLarge(err) || taken > 16<<20 {
			t.Errorf("%.40s takes %d bytes, and gives %v", members, taken, err)
		}
	}
}

// checkText requires that whatever is read is JSON, and means the same once it is written again.
func checkText(t *testing.T, text string) (read bool) {
	t.Helper()
	c, err := Decode(text, testNeurons)
	if err != nil {
		return false
	}
	again, err := Decode(c.Encode(), testNeurons)
	if !json.Valid([]byte(text)) || err != nil || again.Encode() != c.Encode() {
		t.Fatalf("%q is read, and then gives %v", text, err)
	}
	return true
}

func TestMutatedTexts(t *testing.T) {
	random, read := rand.New(rand.NewPCG(3, 4)), 0
	pieces := strings.Fields(`[ ] , " 0 1 -1 999 . e \ : } [] [0,1] 1e999 null`)
	for seed := range uint64(100) {
		text := randomCertificate(seed).Encode()
		for range 25 {
			at := random.IntN(len(text))
			if checkText(t, fmt.Sprint(text[:at], pieces[random.IntN(len(pieces))], text[min(at+random.IntN(3), len(text)):])) {
				read++
			}
		}
	}
	if read < 100 {
		t.Errorf("only %d mutants are read", read)
	}
}

func FuzzDecode(f *testing.F) {
	for seed := range uint64(40) {
		if text := randomCertificate(seed).Encode(); len(text) < 2000 {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) { checkText(t, text) })
}

func TestDecimalIntervalsComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	c := &Certificate{Survey: new(Survey)}
	for range 5000 {
		start, scale := float64(random.Int64N(1<<random.IntN(55))-500), math.Pow10(random.IntN(35))
		c.Survey.Ranges = append(c.Survey.Ranges, interval.Interval{Lo: start / scale, Hi: (start + float64(random.IntN(1000))) / scale})
	}
	roundTrip(t, c, 1)
}
