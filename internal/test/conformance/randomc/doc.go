// Package randomc tests that C programs give the same result when clang compiles
// them for the GPU as when it compiles them for the host.
//
// The programs are random ones, and the kernels in testdata. Each build becomes
// a job, which -save keeps, for a machine that has a GPU but no clang:
//
//	go test ./internal/test/conformance/randomc -run Random -programs 200 -seed 1 -vulkan .
//	go test ./internal/test/conformance/randomc -run Kernels -all -save /tmp/jobs
package randomc
