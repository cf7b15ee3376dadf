//go:build linux

package main

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

//go:embed known.txt
var knownText string

var known = parseKnown(knownText)

// entry is a line of known.txt, which describes its columns.
type entry struct {
	where, verdict string
	name           *regexp.Regexp
}

type knownList []entry

// parseKnown panics at a mistake, since the text is part of the program.
func parseKnown(text string) (list knownList) {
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

func (l knownList) leavesOut(name string) bool {
	return slices.ContainsFunc(l, func(e entry) bool { return e.verdict == "unrun" && e.name.MatchString(name) })
}

func (l knownList) expects(gl, backend string, r result) bool {
	return slices.ContainsFunc(l, func(e entry) bool {
		return slices.Contains([]string{"all", gl, backend}, e.where) && e.verdict == string(r.verdict) && e.name.MatchString(r.name)
	})
}
