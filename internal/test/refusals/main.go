// Command refusals writes docs/refusals.md, the list of all that wavelift refuses.
// It finds the refusals in the source, so the page cannot leave one out by neglect.
package main

//go:generate go run . ../../..

import (
	"log"
	"os"
	"path/filepath"
)

const pagePath = "docs/refusals.md"

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: refusals REPOSITORY")
	}
	page, err := generate(os.DirFS(os.Args[1]))
	if err == nil {
		err = os.WriteFile(filepath.Join(os.Args[1], pagePath), page, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
