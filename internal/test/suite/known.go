//go:build linux

package suite

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// entry is a line of known.txt, which describes its columns.
type entry struct {
	where, verdict string
	name           *regexp.Regexp
}

// Known is the tests that do not pass.
type Known []entry

// ParseKnown panics at a mistake, since the text is part of the program.
func ParseKnown(text string) (list Known) {
	hasReason := false
	for line := range strings.Lines(text) {
		switch words := strings.Fields(line); {
		case len(words) == 0 || words[0] == "#":
			hasReason = len(words) != 0
		case len(words) < 3 || !hasReason:
			panic(fmt.Sprintf("known.txt: %q needs three columns, and a reason above it", line))
		default:
			pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.Join(words[2:], " ")), `\*`, ".*")
			list = append(list, entry{words[0], words[1], regexp.MustCompile("^" + pattern + "$")})
		}
	}
	return list
}

// LeavesOut reports whether a test is never run.
func (l Known) LeavesOut(name string) bool {
	return slices.ContainsFunc(l, func(e entry) bool { return e.verdict == "unrun" && e.name.MatchString(name) })
}

func (l Known) expects(where []string, r Result) bool {
	return slices.ContainsFunc(l, func(e entry) bool {
		return (e.where == "all" || slices.Contains(where, e.where)) && e.verdict == string(r.Verdict) && e.name.MatchString(r.Name)
	})
}
