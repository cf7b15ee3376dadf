// Command prebuild compiles the shims into a folder, for a release to embed.
package main

import (
	"context"
	"log"
	"os"

	"github.com/wavelift/wavelift/internal/host/drm"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: prebuild FOLDER")
	}
	if err := drm.Compile(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
