// Package randomasm tests that random machine programs leave the same memory on
// the CPU back end, which runs the IR as it was lifted, and on Vulkan.
//
// The programs come from grammar.txt. One that differs is shrunk and printed.
// The test binary needs no files beside it:
//
//	go test ./internal/test/conformance/randomasm -programs 5000 -seed 1
//	go test ./internal/test/conformance/randomasm -run Agree -program printed.s
package randomasm
