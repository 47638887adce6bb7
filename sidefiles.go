package relu2onnx

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/base/output"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// outdatedSideFiles returns the solver files that would describe another network once m is at
// path, apart from those that are written with it. Only what relu2onnx wrote may be removed,
// so any other such file is an error.
func (m *Model) outdatedSideFiles(path string, format export.Format, written []output.File) ([]string, error) {
	names := []string{path}
	if _, err := os.Readlink(path); err == nil {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			names = append(names, target)
		}
	}
	var outdated []string
	for _, name := range names {
		bounds, ranges := name+export.BoundsSuffix, name+export.RangesSuffix
		oldBox := export.BoxOfRanges(contentsOf(ranges))
		for _, side := range []string{bounds, ranges} {
			switch {
			case !remains(side, written):
			case side == ranges && oldBox != nil, side == bounds && areOurBounds(contentsOf(side), oldBox, path):
				outdated = append(outdated, side)
			case side == bounds && m.hasBounds(contentsOf(side), format):
			default:
				return nil, fmt.Errorf("%q would not describe the new network, and is not as relu2onnx wrote it: move it away, or choose another name", side)
			}
		}
	}
	return outdated, nil
}

// remains reports whether there is a file at path that none of those written replaces.
func remains(path string, written []output.File) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && !slices.ContainsFunc(written, func(file output.File) bool {
		other, err := os.Stat(file.Path)
		return err == nil && os.SameFile(info, other)
	})
}

// contentsOf returns nil for what cannot be read, which then counts as someone else's.
func contentsOf(path string) []byte {
	if !remains(path, nil) {
		return nil // opening a pipe could wait for ever
	}
	text, _ := os.ReadFile(path)
	return text
}

// areOurBounds reports whether text is byte for byte what goes with a box, or with the model at path.
func areOurBounds(text []byte, box formula.Box, path string) bool {
	goesWith := func(box formula.Box) bool {
		return box != nil && slices.ContainsFunc([]export.Format{{}, {BatchOfOne: true}}, func(format export.Format) bool {
			ours, err := format.Bounds(box)
			return err == nil && bytes.Equal(text, ours)
		})
	}
	if goesWith(box) {
		return true
	}
	old, err := Load(path)
	return err == nil && old.Claim != nil && goesWith(old.Claim.Box)
}

// hasBounds reports whether text states the model's box, however its JSON is laid out.
func (m *Model) hasBounds(text []byte, format export.Format) bool {
	if m.Claim == nil {
		return false
	}
	var stated, wanted []map[string]any
	ours, err := format.Bounds(m.Claim.Box)
	return err == nil && json.Unmarshal(text, &stated) == nil && json.Unmarshal(ours, &wanted) == nil && reflect.DeepEqual(stated, wanted)
}
