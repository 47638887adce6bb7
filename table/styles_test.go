package table_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/formats/gridfile"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/table"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// randomMap returns rows of speed, load, fuel and heat. Some are left out or repeated, and some lack their fuel.
func randomMap(random *rand.Rand) (rows [][]string) {
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	step, isRagged := pick(random, 1, 100, 0.25), random.IntN(2) == 0
	for speed := range 2 + random.IntN(3) {
		for load := range 4 {
			fuel := number(float64(random.IntN(4000)) / pick(random, 1.0, 4, -4))
			if isRagged && load == 2 {
				fuel = pick(random, fuel, "NaN", "-")
			}
			row := []string{number(float64(speed+1) * step), number(float64(load) * 50), fuel, number(float64(random.IntN(900)))}
			for range pick(random, 1, 1, 2) {
				if !isRagged || load != 1 || random.IntN(2) == 0 {
					rows = append(rows, row)
				}
			}
		}
	}
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return rows
}

// inRandomStyle writes such rows as one of many programs would.
func inRandomStyle(random *rand.Rand, rows [][]string) string {
	var text strings.Builder
	order, format := random.Perm(4), pick(random, "%s", "%s", "%-9s", "%9s")
	separators := pick(random, []string{","}, []string{", "}, []string{";"}, []string{"\t"}, []string{" "}, []string{" | "}, []string{" ", "\t", "  ", " \t"})
	write := func(mark string, cells ...string) {
		text.WriteString(mark)
		for i, column := range order {
			if i > 0 {
				text.WriteString(pick(random, separators...))
			}
			fmt.Fprintf(&text, format, cells[column])
		}
		text.WriteString("\n")
	}
	text.WriteString(pick(random, "", titleBlock, "Bore,86\nStroke,92.5\n\n", "# fuel against speed and load\n", "The 5\" rig; run 2\n=======\n"))
	write(pick(random, "", "", "# ", "% ", "//"), "speed", "load", "Fuel", "heat")
	if random.IntN(2) == 0 {
		write("", "1/min", "Nm", "[kg/h]", "kW")
	}
	if random.IntN(3) == 0 {
		write("", "-----", "-----", "-----", "-----")
	}
	for _, row := range rows {
		write("", row...)
	}
	return text.String()
}

func TestStyleChangesNoTable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	options := table.GridOptions{Inputs: []string{"speed", "load"}, Values: []string{"fuel"}, Fill: gridfile.Extend}
	for range 100 {
		rows, plain := randomMap(random), "speed,load,fuel,heat\n"
		for _, row := range rows {
			plain += strings.Join(row, ",") + "\n"
		}
		want, err := gridfile.Read(t.Context(), strings.NewReader(plain), options)
		must.Succeed(t, err)
		text := inRandomStyle(random, rows)
		path := save(t, text)
		got, err := table.Load(t.Context(), path, options, table.Linear)
		if err != nil || got.Digest() != want.Digest() {
			t.Fatalf("%q: got %+v, %v", text, got, err)
		}
		if found, err := gridfile.Find(t.Context(), path, *got.Source(), got.Variables, nil); err != nil || found.Digest() != want.Digest() {
			t.Fatalf("%q: the claim's source leads to %+v, %v", text, found, err)
		}
	}
}
