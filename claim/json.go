package claim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// MetadataKey is the key of the ONNX metadata entry, or .nnet comment, that holds the claim's JSON.
const MetadataKey = "relu2onnx.claim"

// CertificateKey is the key of the entry or comment that holds [Claim.Certificate].
const CertificateKey = "relu2onnx.certificate"

// TypeKey is the key of the .nnet comment that names the network's type, for which that format has no place.
const TypeKey = "relu2onnx.dtype"

// Version is the newest version of the JSON. Version 2 is version 1 with some optional keys, and is
// written only for a claim that needs one of them.
const Version = 2

// maxBytes limits the JSON, since decoding holds several copies of it. The longest target that
// a builder writes is a spline of 100,000 terms in three variables, at about 250 bytes a term.
const maxBytes = 32 << 20

var errTooLong = fmt.Errorf("claim: it is longer than %d MiB: simplify its target", maxBytes>>20)

// document is the JSON of a claim. The ends of the box are pointers because a
// null would otherwise be read as 0.
type document struct {
	Version            int             `json:"version"`
	Variables          []string        `json:"variables"`
	Box                [][]*float64    `json:"box"`
	Target             json.RawMessage `json:"target"`
	Type               network.Type    `json:"dtype"`
	Eps                float64         `json:"eps"`
	Bound              float64         `json:"bound"`
	ApproximationBound float64         `json:"approximation_bound"`
	RoundingBound      float64         `json:"rounding_bound"`
	Clamped            bool            `json:"clamped"`
	additions
}

// additions holds the optional keys of version 2. Each is left out if it is zero.
type additions struct {
	For       Purpose      `json:"for,omitzero"`
	Tolerance *Tolerance   `json:"tolerance,omitzero"`
	Program   string       `json:"program,omitzero"`
	Sources   []SourceFile `json:"sources,omitempty"`
}

var optionalKeys = []string{"for", "tolerance", "program", "sources"}

// version is 2 also for a target with definitions or a filled table, which version 1 lacks.
func (a additions) version(c *Claim) int {
	if reflect.ValueOf(a).IsZero() && !slices.ContainsFunc(c.Target, formula.IsScript) && (c.Source == nil || c.Source.Fill == "") {
		return 1
	}
	return 2
}

var keys = []string{
	"version", "variables", "box", "target", "dtype",
	"eps", "bound", "approximation_bound", "rounding_bound", "clamped",
}

// MarshalJSON returns a valid claim as one line of JSON, from which [Parse]
// recovers every number exactly.
func (c *Claim) MarshalJSON() ([]byte, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	box := make([][]*float64, len(c.Box))
	for i, side := range c.Box {
		box[i] = []*float64{&side.Lo, &side.Hi}
	}
	target, err := encode(c.Target)
	if c.Source != nil {
		target, err = encode(c.Source)
	}
	if err != nil {
		return nil, err
	}
	added := additions{For: c.For.Stated(), Program: c.Program, Sources: c.Sources}
	if !c.Tolerance.IsZero() {
		added.Tolerance = &c.Tolerance
	}
	data, err := encode(document{
		Version: added.version(c), additions: added, Variables: c.Variables, Box: box, Target: target, Type: c.Type,
		Eps: c.Eps, Bound: c.Bound, ApproximationBound: c.ApproximationBound, RoundingBound: c.RoundingBound,
		Clamped: c.Clamped,
	})
	if len(data) > maxBytes { // it could not be read back
		return nil, errTooLong
	}
	return data, err
}

func encode[T document | []string | *Source](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}

// Parse reads a claim from its JSON and validates it.
func Parse(data []byte) (*Claim, error) {
	if len(data) > maxBytes {
		return nil, errTooLong
	}
	if err := checkKeys(data); err != nil {
		return nil, err
	}
	var d document
	if err := json.Unmarshal(data, &d); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return nil, fmt.Errorf("claim: %q cannot hold a JSON %s", mismatch.Field, mismatch.Value)
		}
		return nil, fmt.Errorf("claim: %w", err)
	}
	c := &Claim{
		Variables: d.Variables, Program: d.Program, Sources: d.Sources, Type: d.Type, For: d.For.Stated(),
		Eps: d.Eps, Bound: d.Bound, ApproximationBound: d.ApproximationBound, RoundingBound: d.RoundingBound,
		Clamped: d.Clamped,
	}
	if d.Tolerance != nil {
		c.Tolerance = *d.Tolerance
	}
	if err := c.parseTarget(d.Target); err != nil {
		return nil, err
	}
	for i, ends := range d.Box {
		if len(ends) != 2 || slices.Contains(ends, nil) {
			return nil, fmt.Errorf("claim: range %d of the box must be two numbers, [lo, hi]", i+1)
		}
		c.Box = append(c.Box, interval.Interval{Lo: *ends[0], Hi: *ends[1]})
	}
	if err := c.Validate(); err != nil {
		return nil, err
	}
	return c, nil
}

// parseTarget reads a list of formulas or a source. An unknown option of a source
// might change what it means.
func (c *Claim) parseTarget(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if bytes.HasPrefix(data, []byte("{")) {
		if err := decoder.Decode(&c.Source); err != nil {
			return fmt.Errorf(`claim: the source in "target" is malformed: %w`, err)
		}
	} else if decoder.Decode(&c.Target) != nil {
		return errors.New(`claim: "target" must be a list of formulas, or an object that names a source`)
	}
	return nil
}

// checkKeys requires exactly the keys of this version: a missing bound is not 0,
// and an unknown key might limit what the claim promises.
func checkKeys(data []byte) error {
	var fields map[string]*json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return fmt.Errorf("claim: not a JSON object: %w", err)
	}
	var version int
	if raw := fields["version"]; raw == nil || json.Unmarshal(*raw, &version) != nil || version < 1 {
		return errors.New(`claim: "version" must be a positive integer`)
	}
	if version > Version {
		return fmt.Errorf("claim: version %d is newer than version %d, which this program reads: update relu2onnx", version, Version)
	}
	for _, key := range keys {
		if fields[key] == nil {
			return fmt.Errorf("claim: %q is missing", key)
		}
		delete(fields, key)
	}
	var optional []string
	if version > 1 {
		optional = optionalKeys
	}
	if key, found := unknownKey(fields, optional...); found {
		return fmt.Errorf("claim: version %d has no key %.80q", version, key)
	}
	var tolerance map[string]*json.RawMessage
	if raw := fields["tolerance"]; raw != nil && json.Unmarshal(*raw, &tolerance) == nil { // else decoding says why
		if key, found := unknownKey(tolerance, "abs", "rel", "side"); found {
			return fmt.Errorf("claim: a tolerance has no key %.80q", key)
		}
	}
	return nil
}

// unknownKey returns the first key of an object that is not among the known.
func unknownKey(object map[string]*json.RawMessage, known ...string) (key string, found bool) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if !slices.Contains(known, key) {
			return key, true
		}
	}
	return "", false
}
