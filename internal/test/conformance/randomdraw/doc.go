// Package randomdraw tests that draws with random registers leave the same
// pictures on the CPU back end and on Vulkan.
//
// A case is up to three draws. Runs of 40 seeds are a family, whose cases share
// targets, programs and pipelines, and differ in data and dynamic state. A case
// that differs is shrunk and printed. The test binary needs no files beside it:
//
//	go test ./internal/test/conformance/randomdraw -v -cases 100000 -seed 0
package randomdraw
