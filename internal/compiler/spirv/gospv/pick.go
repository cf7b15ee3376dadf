package gospv

import (
	"math/bits"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// treeLimit is how many constants are chosen among by selects, not from a table.
const treeLimit = 16

// pick returns the element at an index that is not known. An index out of
// range, where Go would panic, gives some harmless value.
func (b *builder) pick(index value, elements []value) value {
	r, constants := b.at(elements[0]).bitRange, true
	for _, v := range elements {
		r, constants = r.union(b.at(v).bitRange), constants && b.at(v).op == opConstant
	}
	k := b.kindOf(elements[0])
	if width := 1 << bits.Len(uint(bits.Len64(r.may|1)-1)); constants && len(elements) > 2 && width <= 16 && !k.isFloat() && !r.known() {
		return b.unpack(index, elements, width)
	}
	if !constants || len(elements) <= treeLimit || r.known() {
		return b.tree(index, elements)
	}
	if k == word {
		index = b.with(opUMin, index, uint64(len(elements)-1))
		return b.append(operation{opPick, k, [3]value{index}}, r, &detail{list: slices.Clone(elements)})
	}
	picked := b.constant(k.integer(), 0)
	for shift := uint64(0); shift < k.width(); shift += 32 {
		words := make([]value, len(elements))
		for i, v := range elements {
			words[i] = b.constant(word, b.at(v).must>>shift)
		}
		picked = b.binary(or, picked, b.with(shl, b.unary(spv.OpUConvert, k.integer(), b.pick(index, words)), shift))
	}
	return b.unary(spv.OpBitcast, k, picked)
}

// tree picks by one bit of the index at a time.
func (b *builder) tree(index value, elements []value) value {
	if len(elements) == 1 {
		return elements[0]
	}
	half := 1 << (bits.Len(uint(len(elements)-1)) - 1)
	low, high := b.tree(index, elements[:half]), b.tree(index, elements[half:])
	return b.choose(b.with(spv.OpINotEqual, b.with(and, index, uint64(half)), 0), high, low)
}

// unpack picks among small constants by packing them, width bits each, in words.
func (b *builder) unpack(index value, elements []value, width int) value {
	perWord := 32 / width
	var words []value
	for chunk := range slices.Chunk(elements, perWord) {
		var packed uint64
		for i, v := range chunk {
			packed |= b.at(v).must << (i * width)
		}
		words = append(words, b.constant(word, packed))
	}
	holder := words[0]
	if len(words) > 1 {
		holder = b.pick(b.with(spv.OpUDiv, index, uint64(perWord)), words)
	}
	position := b.with(spv.OpIMul, b.with(spv.OpUMod, index, uint64(perWord)), uint64(width))
	field := b.with(and, b.binary(shr, holder, position), 1<<width-1)
	if k := b.kindOf(elements[0]); k != boolean {
		return b.unary(spv.OpUConvert, k, field)
	}
	return b.with(spv.OpINotEqual, field, 0)
}
