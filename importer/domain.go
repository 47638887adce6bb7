package importer

import (
	"errors"
	"fmt"

	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// ErrNoBox ends the error of a file that does not give one finite box.
var ErrNoBox = errors.New("state one box yourself")

// ErrProperty refuses a property where a model is wanted.
var ErrProperty = errors.New("the file is a VNN-LIB property and no model, and relu2onnx verifies claims, not properties: " +
	"give it to a network verifier, or take its box for a conversion")

// Region is the inputs that a file allows.
type Region struct {
	// Domain holds them all. It has a side for each input that the file declares, and they have no names.
	// It fits only a model with as many inputs.
	Domain formula.Domain
	// IsHull says that the file gives a union of boxes, so that Domain may hold more.
	IsHull bool
}

// LoadRegion reads the inputs' bounds from a VNN-LIB property, the header of a .nnet file, or OMLT's bounds file.
func LoadRegion(path string) (Region, error) {
	data, err := ReadFile(path)
	if err != nil {
		return Region{}, err
	}
	return decodeRegion(data)
}

// LoadDomain returns the domain of [LoadRegion].
func LoadDomain(path string) (formula.Domain, error) {
	region, err := LoadRegion(path)
	return region.Domain, err
}

// DecodeDomain is [LoadDomain] for the contents of a file.
func DecodeDomain(data []byte) (formula.Domain, error) {
	region, err := decodeRegion(data)
	return region.Domain, err
}

func decodeRegion(data []byte) (region Region, err error) {
	if err := catch(func() {
		var sides []formula.Side
		switch {
		case chainfile.IsNNet(data):
			sides = headerSides(data)
		case isOMLTBounds(data):
			sides = omltSides(data)
		default:
			sides, region.IsHull = propertySides(data)
		}
		region.Domain, err = formula.NewDomain(sides...)
		refuseIf(err)
		region.Domain = region.Domain.Complete()
	}); err != nil {
		return Region{}, fmt.Errorf("importer: %w", err)
	}
	return region, nil
}

func headerSides(data []byte) []formula.Side {
	box := chainfile.OpenNNet(data).Box
	if box == nil {
		refuse("the header has no minima and maxima: %w", ErrNoBox)
	}
	if len(box) > maxInputs {
		refuse("the header has over %d inputs", maxInputs)
	}
	sides := make([]formula.Side, len(box))
	for i, side := range box {
		if !side.IsFinite() {
			refuse("the header does not limit input %d: %w", i+1, ErrNoBox)
		}
		sides[i] = formula.Side{Lo: formula.Float(side.Lo), Hi: formula.Float(side.Hi)}
	}
	return sides
}
