package distil

import (
	"errors"
	"math"
	"math/rand/v2"

	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/build/internal/dense"
	"github.com/relu2onnx/relu2onnx/internal/analysis/surrogate"
	"github.com/relu2onnx/relu2onnx/network"
)

// These are empirical.
const (
	// maxTraining counts about multiplications, and so many take some seconds. With more directions
	// than maxDirections, it would end the training long before the fit.
	maxTraining, maxDirections = 5 << 30, 900

	// A stage takes so many steps, on so many samples for each direction. It looks for the largest error among
	// so many times those, and climbs from one in so many.
	stepsPerStage, minSamples, samplesEach, checked, climbed = 5, 512, 10, 4, 16

	// A layer grows under a loss of the 4th power, by up to a share of its size at a stage. Once it errs by no more
	// than so many times its aim, stages under the 8th power polish it.
	growing, polishing = 2, 3 // squarings
	maxGrowth          = 0.4
	nearlyThere        = 1.7

	// Rounding is left between these shares of a goal.
	minRounding, maxRounding = 1.0 / 64, 1.0 / 6

	minDamping = 1e-4
)

// aims has, by the number of coordinates, the share of its distance that a layer's samples may show.
// The rest keeps the proof's cells few. It is empirical.
var aims = [surrogate.MaxInputs + 1]float64{1: 0.97, 2: 0.95, 3: 0.92, 4: 0.86, 5: 0.8, 6: 0.75, 7: 0.7, 8: 0.7}

// finalRMS has about the largest root mean square error of a finished layer, in units of the goal: for one
// coordinate, two, and more. It is empirical.
var finalRMS = [...]float64{1: 0.36, 2: 0.36, 3: 0.27}

// trainer grows a layer, stage by stage, until it is proved near enough to its teacher. The stages do not
// depend on how far it is asked to go.
type trainer struct {
	*teacher
	rounds   bool // the layer is to leave room for rounding
	sequence sequence
	random   *rand.Rand

	layer     *layer
	batch     *batch
	residuals [][]float64 // of the layer on the batch
	hard      []sample    // where the latest layers erred most
	damping   float64

	growth, squarings, polished int // for the next stage

	work int64
	// The most that any stage foresaw: the hinges, with the training that was left priced in hinges too, and
	// the share of a goal that float32's rounding would take.
	cost, singleShare float64
	result            *candidate
}

func newTrainer(t *teacher, rounds bool) *trainer {
	r := &trainer{teacher: t, rounds: rounds, sequence: sequence{teacher: t}, random: rand.New(rand.NewPCG(1, 2)), layer: &layer{}, squarings: 1}
	for range t.goals {
		r.layer.affine = append(r.layer.affine, make(plane, 1+len(t.axes)))
	}
	return r
}

// within returns the finished layer, or nil if it is foreseen to cost more than so many hinges, or to round too
// much in a type.
func (r *trainer) within(most int, t network.Type) *candidate {
	const hopeless = 2 * maxRounding // empirical
	promises := func() bool { return r.cost <= float64(most) && (t != network.Float32 || r.singleShare <= hopeless) }
	for promises() && r.result == nil && r.err == nil && r.work <= maxTraining {
		r.stage()
	}
	if !promises() {
		return nil
	}
	return r.result
}

func (r *trainer) directionsEach() int { return len(r.axes) + len(r.goals) }

// stage grows the layer, fits it, and has it proved if its samples allow that.
func (r *trainer) stage() {
	size := len(r.layer.hinges) + r.growth
	count := minSamples + samplesEach*size*r.directionsEach()
	if r.batch = newBatch(append(r.sequence.first(count), r.hard...)); r.err != nil {
		return
	}
	r.residuals = r.batch.residuals(r.layer)
	if r.growth > 0 {
		r.grow(r.growth, r.loss(growing))
	}
	for range stepsPerStage {
		r.step(r.loss(r.squarings))
	}
	peaks := r.peaks(r.layer, append(r.sequence.first(checked*count), r.hard...), count/climbed, r.random)
	r.work += 2 * checked * int64(count) * int64(workPerAnswer+size*r.directionsEach())
	if r.squarings < polishing {
		r.hard = nil
	}
	for _, p := range peaks {
		r.hard = append(r.hard, p.sample)
	}
	share := r.share()
	excess := peaks[0].miss / (share * aims[len(r.axes)])
	if excess <= 1 && r.err == nil {
		r.prove(share)
	}
	if r.result == nil {
		r.plan(excess)
		r.foresee()
	}
}

// workPerAnswer is about that of asking a teacher. It is empirical.
const workPerAnswer = 400

// share returns that of each goal which the layer's distance may take. The rest is for rounding: in float32,
// unless that would cost much.
func (r *trainer) share() float64 {
	if single := r.singleRounding(); single <= maxRounding {
		return 1 - minRounding - single
	}
	return 1 - minRounding
}

// singleRounding estimates the share of a goal that the layer's rounding takes in float32.
func (r *trainer) singleRounding() float64 {
	const margin = 1.6 // for the hinges' arguments and the stored weights; empirical
	if !r.rounds {
		return 0
	}
	return float64(margin * network.Float32.Roundoff() * r.layer.rounding())
}

// prove ends the training, unless it learns of a point at which the layer is too far.
func (r *trainer) prove(share float64) {
	const workPerAttempt = maxTraining / 32 // empirical
	found, err := r.propose(r.layer.state(r.teacher, share), "a fitted layer of "+compile.CountOf(len(r.layer.hinges), "hinge"))
	if far, isFar := errors.AsType[*surrogate.FarError](err); isFar {
		r.hard, r.work = append(r.hard, r.sampleAt(r.pointOf(far.At))), r.work+workPerAttempt
		return
	}
	r.result, r.err = found, err
}

// plan chooses the next stage, for a layer that errs by so many times its aim.
func (r *trainer) plan(excess float64) {
	size, growth := float64(len(r.layer.hinges)), 0.0
	switch {
	case excess > nearlyThere && r.squarings < polishing:
		r.squarings, growth = growing, min(maxGrowth, math.Sqrt(excess/nearlyThere)-0.9)
	case r.polished < 2:
		r.squarings, r.polished = polishing, r.polished+1
	default:
		r.polished, growth = 1, min(maxGrowth, max(excess-1, 0.06)/3)
	}
	if r.growth = int(size * growth); growth != 0 {
		r.growth = max(r.growth, 1)
	}
}

// foresee notes what the end will be like, from the stage that is done and the one that is planned.
func (r *trainer) foresee() {
	// Fewer hinges say nothing yet of the end. Training a layer of the second size is as dear as its hinges.
	const fewHinges, dearHinges = 12, 1000 // empirical
	size := float64(len(r.layer.hinges))
	end := size + float64(r.growth)
	if size >= fewHinges {
		end = max(end, size*r.growthFor(r.rms()/finalRMS[min(len(r.axes), len(finalRMS)-1)]))
		r.singleShare = max(r.singleShare, r.singleRounding()*end/size)
	}
	r.cost = max(r.cost, end+(end-size)*(end+size)/dearHinges)
	if end > 2*size && end*float64(r.directionsEach()) > maxDirections {
		r.cost = math.Inf(1)
	}
}

// growthFor returns about how many times the hinges it takes to divide the error by a factor. The error falls
// with their number to the power -2 in one coordinate, -4/3 in two, and about -1 in more.
func (r *trainer) growthFor(factor float64) float64 {
	switch root := math.Sqrt(factor); len(r.axes) {
	case 1:
		return root
	case 2:
		return root * math.Sqrt(root)
	}
	return factor
}

// rms returns the root mean square error of the worst output.
func (r *trainer) rms() (most float64) {
	for _, column := range r.residuals {
		most = max(most, math.Sqrt(dense.Dot(column, column)/float64(len(column))))
	}
	return most
}

func (r *trainer) loss(squarings int) loss {
	f := loss{squarings, 0x1p-20}
	for _, column := range r.residuals {
		f.unit = max(f.unit, dense.Largest(column))
	}
	return f
}

// factor returns the Gauss-Newton equations for some directions, with the first columns factored and solved forward.
func (r *trainer) factor(planes []plane, directions []direction, columns int, f loss) (dense.Triangle, []float64) {
	m := r.batch.measure(planes, r.residuals, f)
	gram, pulls := m.system(directions, max(r.damping, minDamping))
	gram.Factor(columns)
	gram.Forward(pulls[:columns])
	n := int64(len(gram))
	r.work += m.work + n*n*(n/12+16) + r.evaluationWork()
	return gram, pulls
}

func (r *trainer) evaluationWork() int64 {
	return int64(len(r.batch.samples)) * int64(len(r.layer.hinges)+1) * int64(r.directionsEach()+1)
}

// step takes one of the Levenberg-Marquardt method. Newton's step for a high power falls far short, so it is
// doubled while that helps.
func (r *trainer) step(f loss) {
	const easing, stiffening, shortest = 3, 4, 1.0 / 8 // empirical
	start, directions := r.layer, r.layer.directions()
	gram, steps := r.factor(start.planes(), directions, len(directions), f)
	gram.Backward(steps)
	least := f.of(r.residuals)
	helps := func(length float64) bool {
		r.work += r.evaluationWork()
		moved := start.moved(directions, steps, length)
		residuals := r.batch.residuals(moved)
		after := f.of(residuals)
		if !(after < least) {
			return false
		}
		least, r.layer, r.residuals = after, moved, residuals
		return true
	}
	length := 1.0
	if helps(length) {
		for r.damping /= easing; 2*length < float64(int(1)<<f.squarings) && helps(2*length); {
			length *= 2
		}
		return
	}
	for length > shortest {
		if r.damping, length = min(stiffening*max(r.damping, minDamping), 1), length/2; helps(length) {
			return
		}
	}
}
