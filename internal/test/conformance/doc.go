// Package conformance has only fuzz targets, which run and translate any words.
// The tests below it check the meaning of machine code, each in its own way:
//
//	opcodes    each instruction against a second statement of its meaning
//	randomasm  random machine programs, on the CPU against Vulkan
//	randomc    C programs, compiled for the GPU against compiled for the host
//
// docs/instructions.md says how to run them for longer.
package conformance
