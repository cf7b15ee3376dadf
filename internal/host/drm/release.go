//go:build release && linux

package drm

import (
	"embed"
	"io/fs"
)

// scripts/release fills the folder for each target, and removes it afterwards.
//
//go:embed prebuilt/*.so
var releaseFiles embed.FS

func init() { prebuilt, _ = fs.Sub(releaseFiles, "prebuilt") }
