package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// csvSource yields chosen columns of a sheet.
type csvSource[T Float] struct {
	sheet   *csvSheet
	header  record // without cells if the columns go by order
	columns []int  // in the file, for each that is wanted
	rows    []int  // in the file, for each of the last batch
}

func openCSV[T Float](file io.Reader, want Columns) (*csvSource[T], error) {
	lone := ""
	if len(want.Names) == 1 {
		lone = want.Names[0]
	}
	sheet, err := newSheet(file, want.Decimal, lone)
	if err != nil {
		return nil, err
	}
	if len(sheet.ahead) == 0 {
		if errors.Is(sheet.err, io.EOF) {
			return nil, errors.New("table: the file is empty: give one row for each input")
		}
		return nil, sheet.err
	}
	c := &csvSource[T]{sheet: sheet}
	err = c.match(want)
	sheet.numeric = c.columns
	return c, err
}

// match chooses the columns, and passes over what comes before the first row.
func (c *csvSource[T]) match(want Columns) error {
	for i, r := range c.sheet.ahead {
		if r.isNumbers() || want.Names == nil {
			break
		}
		if !slices.ContainsFunc(want.Names, func(name string) bool { return r.find(name) == nil }) {
			c.header, c.sheet.ahead = r, c.sheet.ahead[i+1:]
			return c.matchNames(want.Names)
		}
	}
	return c.matchOrder(want)
}

func (c *csvSource[T]) matchNames(names []string) error {
	for _, name := range names {
		found := c.header.find(name)
		if len(found) > 1 {
			return fmt.Errorf("table: row %d: columns %d and %d are both named %s: rename one", c.header.row, found[0]+1, found[1]+1, quote(name))
		}
		if slices.Contains(c.columns, found[0]) {
			return fmt.Errorf("table: %s: the name fits two inputs that differ in letter case: give each a column", place(int64(c.header.row), found[0]))
		}
		c.columns = append(c.columns, found[0])
	}
	return nil
}

// matchOrder takes the columns as they come. It passes over titles, and over a header if
// no names are wanted, but never over what may be a faulty row of numbers.
func (c *csvSource[T]) matchOrder(want Columns) error {
	all := c.sheet.ahead
	preamble := c.sheet.preamble()
	if faulty := slices.IndexFunc(preamble, func(r record) bool { return !r.isWords() && !r.isComment() }); faulty >= 0 {
		preamble, c.sheet.ahead = all[:faulty], all[faulty:]
	}
	// Above a single column, only an empty row tells a title from a header.
	if last := len(preamble) - 1; want.Count == 1 && last >= 0 && len(all) > len(preamble) && all[last+1].row > all[last].row+1 {
		preamble = nil
	}
	for _, r := range slices.Backward(preamble) {
		if err := refuseHeader(r, want); err != nil {
			return err
		}
	}
	first := 0
	if len(c.sheet.ahead) > 0 {
		// A table may start some columns in, but not because its first cell is missing.
		r := c.sheet.ahead[0]
		first = max(0, min(r.indent(), len(r.cells)-want.Count))
	} else if !errors.Is(c.sheet.err, io.EOF) || len(preamble) > 1 {
		return fmt.Errorf("table: rows 1 to %d hold no numbers: the table must start among them", all[len(all)-1].row)
	}
	for column := range want.Count {
		c.columns = append(c.columns, first+column)
	}
	return nil
}

// refuseHeader returns an error if a record could be a header, and lacks a wanted name.
func refuseHeader(r record, want Columns) error {
	var missing []string
	for _, name := range want.Names {
		if r.find(name) == nil {
			missing = append(missing, name)
		}
	}
	isTitle := len(missing) == len(want.Names) && (len(r.cells)-r.indent() < want.Count || r.isComment())
	if isTitle || want.Names == nil {
		return nil
	}
	return fmt.Errorf("table: row %d: the header has no column named %s: rename one, or remove the header to have the columns taken in order", r.row, quote(missing[0]))
}

func (c *csvSource[T]) read(values []T) (int, error) {
	c.rows = c.rows[:0]
	for len(values) > 0 {
		r, err := c.sheet.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return 0, err
		}
		if slices.Equal(r.cells, c.header.cells) { // where files were joined
			continue
		}
		if r.isTotal() {
			return 0, fmt.Errorf("table: %s: the row is labelled as a total: remove it, or change the label", place(int64(r.row), r.indent()))
		}
		if err := c.checkWidth(r); err != nil {
			return 0, err
		}
		for j, column := range c.columns {
			v, err := c.sheet.number(r, column)
			if err != nil {
				return 0, err
			}
			values[j] = T(v)
		}
		values, c.rows = values[len(c.columns):], append(c.rows, r.row)
	}
	return len(c.rows), nil
}

// checkWidth refuses cells that belong to no column, since the others may have shifted.
func (c *csvSource[T]) checkWidth(r record) error {
	const commas = "put numbers with a decimal comma in quotes"
	if c.header.cells == nil {
		stray := len(r.cells) - 1
		if first := r.indent(); first < c.columns[0] {
			stray = first
		} else if stray <= c.columns[len(c.columns)-1] {
			return nil
		}
		return fmt.Errorf("table: %s: there are more columns than the %d wanted: remove the others or name the wanted ones in a header, and %s",
			place(int64(r.row), stray), len(c.columns), commas)
	}
	for i := len(c.header.cells); i < len(r.cells); i++ {
		// A spreadsheet pads the header when there are notes beside the table.
		if i >= c.header.width && r.cells[i] != "" || isNumber(r.cells[i]) {
			return fmt.Errorf("table: %s: %s is under no name in the header: name the column, or %s", place(int64(r.row), i), quote(r.cells[i]), commas)
		}
	}
	return nil
}

func (c *csvSource[T]) place(row, column int) string {
	return place(int64(c.rows[row]), c.columns[column])
}

func (c *csvSource[T]) close() error { return nil }
