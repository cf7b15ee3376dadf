// Package examples holds the example jobs and programs, so that the command can
// write them out where there is no clone.
package examples

import "embed"

// Files has a folder for each example.
//
//go:embed */*
var Files embed.FS
