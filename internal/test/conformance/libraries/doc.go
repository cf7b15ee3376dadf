// Package libraries tests with the kernels of rocRAND and rocSPARSE, from
// Debian 12's packages librocrand1 and librocsparse0. Those take 1.3 GB, so the
// tests are skipped where they are not installed, in CI too.
//
//	go test ./internal/test/conformance/libraries -sample 1 -timeout 0
package libraries
