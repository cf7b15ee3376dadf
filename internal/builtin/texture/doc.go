// Package texture is the texture unit: descriptors, formats, tiling, filtering
// and ray intersection, all straight from guest bytes.
//
// Its portable files run natively on the CPU and are compiled to SPIR-V for a
// device. An image instruction takes three stages:
//
//  1. [ShapeOf] picks from the descriptor what decides the code: format, type,
//     tiling. A translation is specialised on the [Shape] and the [Sampler],
//     and [Check] names what cannot be carried out.
//  2. [LayoutOf] works out addresses and sizes, once for each descriptor. They
//     stay data, so that an image can move or grow without a new translation.
//  3. [Load], [Store], [Sample] and their like do the work of one lane.
//
// With descriptors that a program chooses as it runs, all three stages run in
// the module. docs/images.md states the rules.
package texture

//go:generate go run ./gen
//go:generate go run ../gen
