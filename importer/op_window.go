package importer

import (
	"slices"
	"strings"

	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
)

// A window slides over the axes of a tensor that follow its batch and its channels.
type window struct {
	in, out, kernel                   shape
	strides, dilations, before, after []int
}

// window reads the attributes that convolution and pooling share.
func (c *call) window(x *tensor, kernel shape, dilated, roundUp bool) window {
	if len(x.shape) < 3 || len(kernel) != len(x.shape)-2 {
		refuseMisfit("a kernel of shape %v does not fit an input of shape %v", kernel, x.shape)
	}
	if x.shape[1:].BatchAxis() >= 0 {
		chainfile.RefuseMixing()
	}
	rank := len(kernel)
	list := func(name string, length, least int, known bool) []int {
		if !known || c.attributes[name] == nil {
			return slices.Repeat([]int{least}, length)
		}
		values := c.integers(name)
		if len(values) != length || slices.Min(values) < least || slices.Max(values) > chainfile.MaxWidth {
			refuse("%s must be %d numbers from %d to %d", name, length, least, chainfile.MaxWidth)
		}
		return values
	}
	pads := list("pads", 2*rank, 0, true)
	w := window{
		in: x.shape[2:], out: make(shape, rank), kernel: kernel,
		strides: list("strides", rank, 1, true), dilations: list("dilations", rank, 1, dilated), before: pads[:rank], after: pads[rank:],
	}
	padding := c.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
	if padding != "NOTSET" && (slices.Max(pads) > 0 || roundUp && padding == "VALID") {
		refuse("it has auto_pad together with pads or ceil_mode, on which runtimes differ: write out the pads alone")
	}
	if slices.Min(kernel) < 1 || kernel.Elements() < 1 {
		refuse("its kernel has the shape %v", []int(kernel))
	}
	for axis := range rank {
		if strings.HasPrefix(padding, "SAME") {
			w.padToSame(axis, padding == "SAME_LOWER", c.node.GetOpType() != "Conv")
		}
		w.fit(axis, roundUp)
	}
	return w
}

func (w *window) reach(axis int) int { return (w.kernel[axis]-1)*w.dilations[axis] + 1 }

// padToSame works out the padding along one axis that gives a place for each stride.
func (w *window) padToSame(axis int, lower, pools bool) {
	size, stride := w.in[axis], w.strides[axis]
	total := ((size+stride-1)/stride-1)*stride + w.reach(axis) - size
	// Long strides leave entries over. Some runtimes skip them at the end alone, and from this many others at the start too.
	disputed := 2
	if !pools {
		if disputed = 3; lower {
			disputed = 4
		}
	}
	if -total >= disputed {
		refuse("its strides make the SAME padding negative, on which runtimes differ: write out the pads in place of auto_pad")
	}
	if pools && w.reach(axis) > w.kernel[axis] {
		refuse("it has SAME padding together with dilations, on which runtimes differ: write out the pads in place of auto_pad")
	}
	if w.before[axis] = max(total/2, 0); lower {
		w.before[axis] = max(total-total/2, 0)
	}
	w.after[axis] = total - w.before[axis] // negative if entries are left over
}

// fit works out the number of places along one axis.
func (w *window) fit(axis int, roundUp bool) {
	size, stride, reach := w.in[axis], w.strides[axis], w.reach(axis)
	slack := w.before[axis] + size + w.after[axis] - reach
	if slack < 0 {
		refuse("a kernel of shape %v is larger than its padded input of shape %v", w.kernel, w.in)
	}
	w.out[axis] = slack/stride + 1
	// One more window may hang over the end, unless it would start in the padding.
	if roundUp && slack%stride > 0 && w.out[axis]*stride < w.before[axis]+size {
		w.out[axis]++
	}
}

// checkAverage refuses an average whose divisor depends on the runtime. Where padding counts, onnxruntime
// counts the whole kernel before opset 19. From then on it ends a window with the padding, but looks
// that up as if the pads were listed axis by axis.
func (w *window) checkAverage(opset int, countPadding bool) {
	pads := slices.Concat(w.before, w.after)
	for axis, size := range w.in {
		for position := range w.out[axis] {
			start := position*w.strides[axis] - w.before[axis]
			counted := func(pad int) int {
				if !countPadding {
					pad = min(pad, 0)
				}
				return min((size+pad-start+w.dilations[axis]-1)/w.dilations[axis], w.kernel[axis])
			}
			switch specified := counted(w.after[axis]); {
			case opset < 19 && countPadding && specified < w.kernel[axis]:
				refuse("it has count_include_pad and a window past the padding, on which runtimes differ before opset 19: export with a later opset")
			case opset >= 19 && specified != counted(pads[2*axis+1]):
				refuse("its pads are uneven, and runtimes differ on what it then divides by: pad with a Pad node, and leave out pads and auto_pad")
			}
		}
	}
}

// Where an entry of a kernel falls, if not on the input.
const onPadding, beyondPadding = -1, -2

// place returns the index in one channel of the input on which an entry of the kernel falls.
func (w *window) place(position, entry int) int {
	index, stride, padded := 0, 1, false
	for axis := len(w.in) - 1; axis >= 0; axis-- {
		at := position%w.out[axis]*w.strides[axis] + entry%w.kernel[axis]*w.dilations[axis] - w.before[axis]
		if at >= w.in[axis]+w.after[axis] {
			return beyondPadding
		}
		padded = padded || at < 0 || at >= w.in[axis]
		index, stride = index+at*stride, stride*w.in[axis]
		position, entry = position/w.out[axis], entry/w.kernel[axis]
	}
	if padded {
		return onPadding
	}
	return index
}

func conv(c *call) *tensor {
	x, weights, bias := c.real(0), c.real(1), c.optional(2)
	sameKind(x, weights, bias)
	if len(weights.shape) < 3 || weights.shape.BatchAxis() >= 0 {
		refuse("its weights cannot have the shape %v", weights.shape)
	}
	filters, depth, kernel := weights.shape[0], weights.shape[1], weights.shape[2:]
	w, groups := c.window(x, kernel, true, false), c.integer("group", 1)
	switch declared := c.integers("kernel_shape"); {
	case declared != nil && !slices.Equal(declared, kernel):
		refuse("kernel_shape differs from the shape of the weights, %v", weights.shape)
	case groups < 1 || filters%groups != 0 || depth*groups != x.shape[1]:
		refuseMisfit("weights of shape %v in %d groups do not fit an input of shape %v", weights.shape, groups, x.shape)
	case bias != nil && !slices.Equal(bias.shape, shape{filters}):
		refuse("its bias has the shape %v, and must have [%d]", bias.shape, filters)
	}
	s := slices.Concat(shape{x.shape[0], filters}, w.out)
	positions, plane, entries := w.out.Size(), w.in.Size(), kernel.Size()
	c.room.Take(s.Elements(), entries*max(depth, 1))
	places := make([]int, entries)
	return c.tensorOf(x.kind, s, c.sums(s.Size(), func(i int, term func(x, y element)) {
		image, filter := i/positions/filters, i/positions%filters
		firstChannel := image*x.shape[1] + filter/(filters/groups)*depth
		for entry := range places {
			places[entry] = w.place(i%positions, entry)
		}
		for channel := range depth {
			for entry, place := range places {
				if place >= 0 {
					term(weights.at((filter*depth+channel)*entries+entry), x.at((firstChannel+channel)*plane+place))
				}
			}
		}
		if bias != nil {
			term(number(1), bias.at(filter))
		}
	}))
}

// pool reduces each window. If countPadding is set, the padding takes part as zeros.
// The reduction will take at least perEntry of the allowance for each entry of a window but one.
func (c *call) pool(dilated, countPadding bool, reduce reduction, perEntry int) *tensor {
	x := c.real(0)
	w := c.window(x, c.integers("kernel_shape"), dilated, c.opset >= 10 && c.flag("ceil_mode", 0))
	if c.node.GetOpType() == "AveragePool" {
		w.checkAverage(c.opset, countPadding)
	}
	s := slices.Concat(x.shape[:2], w.out)
	positions, plane, entries := w.out.Size(), w.in.Size(), w.kernel.Size()
	c.room.Take(s.Elements(), (entries+1)*2*perElement)
	c.room.Expect(s.Size(), (entries-1)*perEntry) // before the groups take their memory
	groups, all := make([][]element, s.Size()), make([]element, s.Size()*entries)
	for i := range groups {
		groups[i] = all[i*entries:][:0:entries]
		for entry := range entries {
			if place := w.place(i%positions, entry); place >= 0 {
				groups[i] = append(groups[i], x.at(i/positions*plane+place))
			} else if place == onPadding && countPadding {
				groups[i] = append(groups[i], number(0))
			}
		}
	}
	return c.tensorOf(x.kind, s, reduce(c, groups))
}

func averagePool(c *call) *tensor {
	return c.pool(c.opset >= 19, c.opset >= 7 && c.flag("count_include_pad", 0), means, perTerm)
}

func maxPool(c *call) *tensor {
	if c.opset >= 8 {
		c.flag("storage_order", 0) // of the indices, which are refused
	}
	return c.pool(c.opset >= 10, false, maxima, 8*perValue)
}
