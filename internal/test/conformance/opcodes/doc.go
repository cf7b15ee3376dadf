// Package opcodes tests each instruction, on every back end, against a second
// statement of its meaning that shares no code with lift or softfloat.
//
// Arithmetic and memory instructions are stated as Go functions, and tried on
// edge values and random ones. The rest, and the mistakes that translators are
// known to make, are short programs in testdata with their answers. One test
// checks that no opcode is left out. All of it, with more modifiers, is run by:
//
//	go test ./internal/test/conformance/opcodes -sample 1 -variants 8 -seed 2
package opcodes
