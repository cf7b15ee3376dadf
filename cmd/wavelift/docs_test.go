package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/test/testenv"
)

var consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")

// TestDebuggingPageIsTrue runs the page's commands. In their output there, three
// dots stand for the rest of a line.
func TestDebuggingPageIsTrue(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "debugging.md"))
	if err != nil {
		t.Fatal(err)
	}
	commands := 0
	for _, block := range consoleBlock.FindAllStringSubmatch(string(page), -1) {
		for _, session := range strings.Split(block[1], "$ wavelift ")[1:] {
			line, want, _ := strings.Cut(session, "\n")
			cmd := exec.CommandContext(t.Context(), "wavelift", strings.Fields(strings.ReplaceAll(line, "'", ""))...)
			cmd.Dir = testenv.Root(t)
			got, _ := cmd.CombinedOutput() // most of them fail, and say so
			pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(want)), `\.\.\.`, ".*")
			commands++
			if !regexp.MustCompile(`\A` + pattern + `\s*\z`).MatchString(filepath.ToSlash(string(got))) {
				t.Errorf("wavelift %s prints\n%s\nand the page has\n%s", line, got, want)
			}
		}
	}
	if commands < 6 {
		t.Errorf("the page has only %d commands", commands)
	}
}
