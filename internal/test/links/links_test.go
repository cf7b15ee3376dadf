// Package links tests that the documents lead somewhere.
package links

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/test/testenv"
)

var (
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	sourcePath  = regexp.MustCompile("`((?:internal|cmd|isa|pm4|examples|scripts|\\.ci)/[\\w./-]+)`")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func hasAnchor(page []byte, anchor string) bool {
	for _, match := range heading.FindAllSubmatch(page, -1) {
		title := punctuation.ReplaceAllString(strings.ToLower(string(match[1])), "")
		if strings.ReplaceAll(title, " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestLinksAndPathsExist(t *testing.T) {
	root := os.DirFS(testenv.Root(t))
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/guides/*.md"} {
		names, _ := fs.Glob(root, pattern)
		if len(names) == 0 {
			t.Errorf("no page is like %s", pattern)
		}
		for _, name := range names {
			page, err := fs.ReadFile(root, name)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range link.FindAllStringSubmatch(string(page), -1) {
				target := name
				if match[1] != "" {
					target = path.Join(path.Dir(name), match[1])
				}
				text, _ := fs.ReadFile(root, target)
				if _, err := fs.Stat(root, target); err != nil || match[2] != "" && !hasAnchor(text, match[2]) {
					t.Errorf("%s: the link %s leads nowhere", name, match[0][1:])
				}
			}
			for _, match := range sourcePath.FindAllStringSubmatch(string(page), -1) {
				if _, err := fs.Stat(root, path.Clean(match[1])); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}
		}
	}
}
