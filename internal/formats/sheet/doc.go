// Package sheet reads CSV as people and spreadsheets save it: it finds the separator, the header
// and the decimal marks, and yields the numbers of chosen columns. What could mean two things is
// an error that names its row and column, and in an [OptionError] the options that settle it.
// docs/inputs.md has the rules that a user needs. These are the finer ones:
//
//   - With no names to find, the header is the first of the rows of words right above the numbers, or
//     the one that is underlined. Where spaces separate, the words above one stroke are one name.
//   - A first row 0,1,... is pandas' header if no cell below is written as a whole number.
//   - A row of units holds common ones, such as rpm or kg/m^3, or any in square brackets.
//   - Tabs and spaces may be mixed if all rows have equally many numbers. "600 ,100" is two whole
//     numbers, unless a header without commas is above it.
//   - Each column keeps one decimal mark. 1,234 does not show which, so the others in its column
//     decide, and then the other columns that are read. If none does, 1.234 has a decimal point where
//     commas or spaces separate, unless its column mixes the likes of 500 and 1.000.
//   - A row of bare separators may stand for missing values, as may an empty line in a file of one
//     column. At the end of a file, empty lines and two or more rows of separators are padding.
package sheet
