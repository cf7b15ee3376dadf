//go:build linux

package suite

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Verdict is how a test came out: one of these, or the kind of a stop.
type Verdict string

const (
	Pass    Verdict = "pass"
	Skip    Verdict = "skip"
	Wrong   Verdict = "wrong"
	Crash   Verdict = "crash"
	Timeout Verdict = "timeout"
	Memory  Verdict = "memory"
)

// WentWrong reports whether v is neither Pass nor Skip.
func (v Verdict) WentWrong() bool { return v != Pass && v != Skip }

// Result is a line of a runner's output.
type Result struct {
	Name    string
	Verdict Verdict
	Detail  string
	Spent   time.Duration
}

// Excerpt makes a Result's Detail of some output.
func Excerpt(output string) string {
	said := strings.Join(strings.Fields(output), " ")
	return said[:min(len(said), 200)]
}

// KeepLog writes the output of a test that went wrong to a folder, unless that is "".
func (r Result) KeepLog(folder, output string) {
	if folder == "" || !r.Verdict.WentWrong() {
		return
	}
	name := url.PathEscape(r.Name)
	err := os.MkdirAll(folder, 0o777)
	if err == nil {
		err = os.WriteFile(filepath.Join(folder, name[:min(len(name), 255)]), []byte(output), 0o666)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

const knownPrefix = "known-"

// Tally prints results, and counts them.
type Tally struct {
	Known Known
	Where []string // what is tested, and the back end

	counts     map[string]int
	unexpected int
	spent      time.Duration
}

// Add prints a result.
func (t *Tally) Add(r Result) {
	verdict := string(r.Verdict)
	if r.Verdict.WentWrong() && t.Known.expects(t.Where, r) {
		verdict = knownPrefix + verdict
	} else if r.Verdict.WentWrong() {
		t.unexpected++
	}
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[verdict]++
	t.spent += r.Spent
	fmt.Printf("%s\t%.2f\t%s\t%s\n", verdict, r.Spent.Seconds(), r.Name, r.Detail)
}

// Close prints the totals, and fails if a test went wrong that is not known to.
func (t *Tally) Close() error {
	var totals []string
	for _, verdict := range slices.Sorted(maps.Keys(t.counts)) {
		totals = append(totals, fmt.Sprint(t.counts[verdict], " ", verdict))
	}
	fmt.Printf("# %s: %s; %.0f s of processor time\n", strings.Join(t.Where, " on "), strings.Join(totals, ", "), t.spent.Seconds())
	if t.unexpected > 0 {
		return fmt.Errorf("%d tests went wrong that known.txt does not list", t.unexpected)
	}
	return nil
}

// Finished returns the tests that went well, or as known, in a file of a Tally's output.
func Finished(file string) (map[string]bool, error) {
	output, err := os.ReadFile(file)
	finished := map[string]bool{}
	for line := range strings.Lines(string(output)) {
		if columns := strings.Split(line, "\t"); len(columns) > 2 {
			finished[columns[2]] = !Verdict(columns[0]).WentWrong() || strings.HasPrefix(line, knownPrefix)
		}
	}
	return finished, err
}
