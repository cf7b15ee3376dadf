package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/test/testenv"
)

var consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")

// followPage types a page's console commands into one shell, in a new folder with the examples,
// and compares what they print with the page. There, three dots stand for any part of a
// line, and a line of three dots for any lines.
func followPage(t *testing.T, name, prefix string) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), name))
	if err != nil {
		t.Fatal(err)
	}
	const separator = "\x1e"
	var script strings.Builder
	var commands, wants []string
	for _, block := range consoleBlock.FindAllStringSubmatch(string(page), -1) {
		for _, session := range strings.Split("\n"+block[1], "\n$ ")[1:] {
			command, want, _ := strings.Cut(session, "\n")
			commands, wants = append(commands, command), append(wants, want)
			// The next command may look at this one's status.
			fmt.Fprintf(&script, "%s%s\nstatus=$?; printf %q; (exit $status)\n", prefix, command, separator)
		}
	}
	shell := exec.CommandContext(t.Context(), testenv.Tool(t, "bash"), "-c", script.String())
	shell.Dir = withExamples(t)
	output, _ := shell.CombinedOutput() // Many of the commands fail, and say so.
	outputs := strings.Split(filepath.ToSlash(string(output)), separator)
	if len(commands) == 0 || len(outputs) != len(commands)+1 {
		t.Fatalf("the page has %d commands, and the shell printed:\n%s", len(commands), output)
	}
	for i, command := range commands {
		pattern := regexp.QuoteMeta(strings.TrimRight(wants[i], "\n") + "\n")
		pattern = regexp.MustCompile(`(?m)^(\\\.){3}\n`).ReplaceAllLiteralString(pattern, `(.*\n)*`)
		pattern = strings.ReplaceAll(pattern, `\.\.\.`, ".*")
		if !regexp.MustCompile(`\A` + pattern + `\z`).MatchString(strings.TrimRight(outputs[i], "\n") + "\n") {
			t.Errorf("%s prints\n%s\nand the page has\n%s", command, outputs[i], wants[i])
		}
	}
}

func TestDebuggingPageIsTrue(t *testing.T) { followPage(t, "docs/debugging.md", "") }
