package relu2onnx

import (
	"go/build"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestWhatProvedReliesOn holds the table in docs/guarantees.md to the imports and to the source's size.
func TestWhatProvedReliesOn(t *testing.T) {
	dependencies := listDependencies(t)
	// with adds the entry points, and those of our packages that they import.
	with := func(known []string, entries ...string) []string {
		all := slices.Concat(known, entries)
		for _, entry := range entries {
			all = append(all, dependencies[entry]...)
		}
		all = slices.DeleteFunc(all, func(name string) bool { _, ours := dependencies[name]; return !ours })
		return slices.Compact(slices.Sorted(slices.Values(all)))
	}
	// Package verify gives the verdict. Its other imports serve the tests on samples, or read a source.
	every := with([]string{"verify"}, "verify/internal/checker", "verify/internal/meaning", "verify/proof", "internal/formats/chainfile")
	wants := map[string][]string{
		"Every claim, in all": every,
		"A model adds":        with(every, "importer"),
		"A program with calls adds, beside the readers": with(every, "internal/analysis/composite"),
		"A table adds": with(every, "internal/formats/gridfile"),
	}

	var shared []string
	for _, row := range reliedRows(t) {
		want, isScope := wants[row.part]
		listed := slices.Sorted(slices.Values(slices.Concat(shared, row.packages)))
		switch {
		case !isScope:
			shared = listed
		case !slices.Equal(listed, want):
			t.Errorf("%s: the page lists\n%v\nbut the proof imports\n%v", row.part, listed, want)
		case row.packages == nil:
			row.packages = shared
		}
		if lines := countLines(t, row.packages); math.Abs(row.lines-lines) > lines/10 {
			t.Errorf("%s: the page says %v lines, but there are %v", row.part, row.lines, lines)
		}
		delete(wants, row.part)
	}
	if len(wants) > 0 {
		t.Errorf("the page has no row for %q", slices.Sorted(maps.Keys(wants)))
	}
}

type reliedRow struct {
	part     string
	packages []string
	lines    float64
}

func reliedRows(t *testing.T) (rows []reliedRow) {
	page, err := os.ReadFile("docs/guarantees.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## What `proved` relies on")
	for _, cells := range regexp.MustCompile(`(?m)^\| (.+) \|(.*)\| ([0-9,]+) \|`).FindAllStringSubmatch(section, -1) {
		row := reliedRow{part: strings.Trim(cells[1], "*")}
		for _, name := range regexp.MustCompile("`(.+?)`").FindAllStringSubmatch(cells[2], -1) {
			row.packages = append(row.packages, name[1])
		}
		if row.lines, err = strconv.ParseFloat(strings.ReplaceAll(cells[3], ",", ""), 64); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	return rows
}

// countLines counts all those of the packages' Go files, without the tests, as built for Linux on amd64.
func countLines(t *testing.T, folders []string) (lines float64) {
	platform := build.Default
	platform.GOOS, platform.GOARCH = "linux", "amd64"
	for _, folder := range folders {
		p, err := platform.ImportDir(folder, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range p.GoFiles {
			source, err := os.ReadFile(filepath.Join(folder, name))
			if err != nil {
				t.Fatal(err)
			}
			lines += float64(strings.Count(string(source), "\n"))
		}
	}
	return lines
}
