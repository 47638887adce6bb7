package build

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/analysis/composite"
	"github.com/relu2onnx/relu2onnx/internal/formats/gridfile"
)

// sources reads the models and tables that a program names.
type sources struct {
	*composite.Linker
	dir   string
	files []string

	// The last target is kept, with the ranges that it has found, for the next request.
	mutex  sync.Mutex
	inputs []string
	target *composite.Program
}

func newSources(dir string) *sources {
	s := &sources{dir: dir}
	s.Linker = composite.NewLinker(s.open)
	return s
}

func (s *sources) open(source claim.SourceFile) (claim.Original, error) {
	path := filepath.FromSlash(source.File)
	if !filepath.IsAbs(path) && s.dir != "." && s.dir != "" {
		path = s.dir + string(filepath.Separator) + path // cleaning it would take .. the wrong way after a link
	}
	if source.Kind == claim.Table {
		s.files = append(s.files, path)
		return gridfile.LoadNamed(context.Background(), path, source.Options)
	}
	model, err := importer.Load(path, importer.Options{Cut: source.Options["cut"]})
	if err != nil {
		return nil, err
	}
	s.files = append(s.files, model.Files...)
	return model.Graph, nil
}

// Files returns the paths that were read for the program's models and tables, for callers that must not
// overwrite them.
func (p *Program) Files() []string {
	if p == nil || p.sources == nil {
		return nil
	}
	return slices.Clone(p.sources.files)
}

// link returns the target of a program that has sources, and a domain.
func (p *Program) link() (_ *composite.Program, err error) {
	s, inputs := p.sources, p.Domain.Names()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.target == nil || !slices.Equal(s.inputs, inputs) {
		s.inputs = inputs
		if s.target, err = s.Link(inputs, p.script.Outputs); err != nil {
			s.target = nil
		}
	}
	return s.target, err
}
