package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
)

// hostile means something to a spreadsheet, to XML and to a terminal.
const hostile = "=1+1<script>&]]>\x1b[2J\a\u009b2J\u202e\uffff"

// editModel copies a model with some change.
func editModel(t *testing.T, from, to string, edit func(*onnxpb.Model)) {
	var model onnxpb.Model
	must.Succeed(t, proto.Unmarshal(readFile(t, from), &model))
	edit(&model)
	data, err := proto.Marshal(&model)
	must.Succeed(t, err)
	must.Succeed(t, os.WriteFile(to, data, 0o600))
}

// runPlainly requires a status, and output that cannot steer a terminal. It returns the standard output.
func runPlainly(t *testing.T, want status, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	got := run(t.Context(), args, &stdout, &stderr)
	text := stdout.String() + stderr.String()
	if got != want || !utf8.ValidString(text) || strings.ContainsFunc(text, func(c rune) bool { return c != '\n' && !unicode.IsGraphic(c) }) {
		t.Errorf("%q: want status %d and plain text, got %d and %q", args, want, got, text)
	}
	return stdout.String()
}

// checkXML requires a well-formed file in which the hostile text is text.
func checkXML(t *testing.T, path string) {
	t.Helper()
	data := readFile(t, path)
	if bytes.Contains(data, []byte("<script")) || !bytes.Contains(data, []byte("&lt;script")) {
		t.Errorf("%s does not have the markup as text", path)
	}
	for decoder := xml.NewDecoder(bytes.NewReader(data)); ; {
		if _, err := decoder.Token(); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
	}
}

func TestColumnNamesStayText(t *testing.T) {
	t.Chdir(t.TempDir())
	var table bytes.Buffer
	must.Succeed(t, csv.NewWriter(&table).WriteAll([][]string{{hostile, "@" + hostile}, {"0", "1"}, {"1", "3"}, {"2", "2"}}))
	must.Succeed(t, os.WriteFile("table.csv", table.Bytes(), 0o600))
	must.Succeed(t, os.WriteFile("x.csv", []byte("0\n1\n"), 0o600))
	must.Succeed(t, os.WriteFile("bad.csv", []byte("0\n"+hostile+"\xff\n"), 0o600))
	runPlainly(t, statusBadInput, "fit", "table.csv", "--values", "other", "-o", "fitted.onnx")
	runPlainly(t, statusOK, "fit", "table.csv", "--values", "@"+hostile, "-o", "fitted.onnx")

	// A claim from elsewhere may have names that fit would have cleaned.
	editModel(t, "fitted.onnx", "foreign.onnx", func(m *onnxpb.Model) {
		var c map[string]any
		must.Succeed(t, json.Unmarshal([]byte(m.MetadataProps[0].GetValue()), &c))
		c["variables"] = []string{hostile}
		text, err := json.Marshal(c)
		must.Succeed(t, err)
		m.MetadataProps[0].Value = new(string(text))
	})
	for _, file := range []string{"fitted.onnx", "foreign.onnx"} {
		runPlainly(t, statusOK, "inspect", file)
		runPlainly(t, statusOK, "verify", file, "--against", "table.csv")
		runPlainly(t, statusBadInput, "eval", file, "--in", "bad.csv")
		if got := runPlainly(t, statusOK, "eval", file, "--in", "x.csv"); strings.Trim(got, "0123456789.\n") != "y" {
			t.Errorf("the CSV holds more than its header and numbers: %q", got)
		}
		runPlainly(t, statusOK, "plot", file, "--against", "table.csv", "-o", "picture.svg")
		checkXML(t, "picture.svg")
	}
}

func TestNamesInModelsStayText(t *testing.T) {
	t.Chdir(t.TempDir())
	runPlainly(t, statusOK, "book", "square", "-o", "square.onnx")
	editModel(t, "square.onnx", "named.onnx", func(m *onnxpb.Model) {
		m.ProducerName, m.Graph.Node[1].Name, m.Graph.Node[1].OpType = new(hostile), new(hostile), new("Tanh")
	})
	runPlainly(t, statusOK, "inspect", "named.onnx")
	runPlainly(t, statusBadInput, "verify", "named.onnx")
	editModel(t, "named.onnx", "unknown.onnx", func(m *onnxpb.Model) { m.Graph.Node[1].OpType = new(hostile) })
	runPlainly(t, statusBadInput, "inspect", "unknown.onnx", "--json")
}

func TestFileNamesStayText(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows allows no such names")
	}
	t.Chdir(t.TempDir())
	runPlainly(t, statusOK, "book", "square", "-o", hostile)
	var line struct{ File string }
	if must.Succeed(t, json.Unmarshal([]byte(runPlainly(t, statusOK, "inspect", hostile, "--json")), &line)); line.File != hostile {
		t.Errorf("the file is %q", line.File)
	}

	runPlainly(t, statusOK, "suite", "write", "all")
	cases, err := filepath.Glob("all/test_*")
	must.Succeed(t, errors.Join(err, os.Mkdir("one", 0o700)))
	must.Succeed(t, os.Rename(cases[0], "one/test_"+hostile))
	runPlainly(t, statusOK, "suite", "run", "one", "--junit", "results.xml")
	checkXML(t, "results.xml")
}
