package milp

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// longestName leaves room, in the 255 bytes that readers allow, for what makes a name unique.
const longestName = 200

// A syntax says which names a format's readers would take for something else, in any case of letters.
type syntax struct {
	keywords, prefixes []string
}

// names returns the name of each column in a file. A name stays as it is wherever the format allows. Otherwise,
// signs and spaces become underscores, one goes before a name that would be misread, and one or a number after a
// name that is taken. Earlier columns have the first claim to a name, and so do those that need no change.
func (m *Model) names(s syntax) []string {
	names, taken := make([]string, len(m.Columns)), map[string]bool{}
	for i, c := range m.Columns[:m.Inputs+m.Outputs] {
		if s.legal(c.Name) == c.Name && !taken[c.Name] {
			names[i], taken[c.Name] = c.Name, true
		}
	}
	repeats := map[string]int{}
	for i, c := range m.Columns {
		if names[i] != "" {
			continue
		}
		stem := s.legal(c.Name)
		name := stem
		for taken[name] {
			if repeats[stem]++; repeats[stem] == 1 {
				name = stem + "_"
			} else {
				name = stem + "_" + strconv.Itoa(repeats[stem])
			}
		}
		names[i], taken[name] = name, true
	}
	return names
}

func (s syntax) legal(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
	name = strings.ToValidUTF8(name[:min(len(name), longestName)], "")
	lower := strings.ToLower(name)
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(lower, prefix) }
	if name == "" || name[0] <= '9' || slices.Contains(s.keywords, lower) || slices.ContainsFunc(s.prefixes, hasPrefix) {
		return "_" + name
	}
	return name
}
