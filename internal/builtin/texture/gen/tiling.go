package main

import (
	"bytes"
	"fmt"
	"log"
	"slices"
	"strings"
)

// An equation has, for each bit of an offset, the coordinate bits that make it.
type equation [16][]string

// A class is a swizzle mode as one kind of image uses it.
type class struct {
	mode, blockBits int
	thick           bool // a block spans several slices
	sampleBits      int
	family          family
	pipes           pipeMix
}

// pipeMix is what a mode XORs into the pipe bits, which are bits 8 to 11.
type pipeMix int

const (
	asListed    pipeMix = iota
	withinBlock         // the _T modes
	anywhere            // the _X modes
)

const firstPipeBit = 8

// classes lists the classes in the order of the table. The multisampled ones
// follow their mode's, so that a sample count can be added to an index.
func classes(c configuration) []class {
	var list []class
	for _, m := range []struct {
		mode, blockBits int
		pipes           pipeMix
	}{{1, 8, asListed}, {5, 12, asListed}, {9, 16, asListed}, {17, 16, withinBlock}, {21, 12, anywhere}, {25, 16, anywhere}} {
		list = append(list,
			class{mode: m.mode, blockBits: m.blockBits, family: standard, pipes: m.pipes},
			class{mode: m.mode + 1, blockBits: m.blockBits, family: c.display, pipes: m.pipes})
		if m.blockBits > 8 {
			list = append(list, class{mode: m.mode, blockBits: m.blockBits, thick: true, family: volumeStandard, pipes: m.pipes})
		}
	}
	list = append(list, class{mode: 26, blockBits: 16, thick: true, family: c.volumeDisplay})
	for samples, f := range c.depth {
		list = append(list, class{mode: 24, blockBits: 16, sampleBits: samples, family: f})
	}
	for samples, f := range c.render {
		list = append(list, class{mode: 27, blockBits: 16, sampleBits: samples, family: f})
	}
	return list
}

func parse(text string, firstBit int) (e equation) {
	for i, sum := range strings.Fields(text) {
		e[firstBit+i] = strings.Split(sum, "^")
	}
	return e
}

func (c class) equation(elementBits int) equation {
	e := parse(c.family[elementBits], elementBits)
	for i := 0; i < 4 && c.pipes != asListed; i++ {
		bit := firstPipeBit + i
		switch {
		case !c.thick:
			// The top four bits of a 64 KiB block fold back, and so do the slice's low four.
			e[bit] = append(e[bit], e[15-i]...)
			if c.pipes == anywhere {
				e[bit] = append(e[bit], "z"+string(rune('3'-i)))
			}
		case c.pipes == anywhere || i >= 2:
			e[bit] = append(e[bit], parse(volumePipes[elementBits], firstPipeBit)[bit]...)
		}
	}
	return e
}

// size is the binary logarithm of a block's width and height in elements.
func (c class) size(elementBits int) (width, height int) {
	n := c.blockBits - elementBits - c.sampleBits
	switch {
	case c.thick && c.blockBits == 12:
		return n / 3, (n + 2) / 3
	case c.thick:
		return (n + 2) / 3, (n + 1) / 3
	case c.sampleBits%2 == 0:
		return (n + 1) / 2, n / 2
	}
	return n / 2, (n + 1) / 2
}

// moves lists what one coordinate, "x", "y", "z" or "s", does to the offset.
func (e equation) moves(axis byte, blockBits int) (list []move) {
	for to, sum := range e[:blockBits] {
		for _, name := range sum {
			m := move{int(name[1] - '0'), to}
			if name[0] != axis {
				continue
			} else if m.to < m.from {
				log.Fatalf("%s moves down, to bit %d", name, to)
			}
			if i := slices.Index(list, m); i >= 0 {
				list = slices.Delete(list, i, i+1)
			} else {
				list = append(list, m)
			}
		}
	}
	return list
}

func writeTilingTables(out *bytes.Buffer) {
	var modes [32]uint32
	var blocks, rows, flat []uint32
	var distinct [4][][]move
	for _, config := range configurations {
		for i, c := range append([]class{{}}, classes(config)...) {
			if c.mode != 0 && c.sampleBits == 0 {
				modes[c.mode] |= c.modeEntry(uint32(i))
			}
			for elementBits, text := range c.family {
				var block, row int
				if text != "" {
					width, height := c.size(elementBits)
					block = width | height<<4
					for axis := range distinct {
						moves := c.equation(elementBits).moves("xyzs"[axis], c.blockBits)
						n := slices.IndexFunc(distinct[axis], func(other []move) bool { return slices.Equal(moves, other) })
						if n < 0 {
							n, distinct[axis] = len(distinct[axis]), append(distinct[axis], moves)
						}
						row |= n << (8 * axis)
					}
				}
				blocks, rows = append(blocks, uint32(block)), append(rows, uint32(row))
			}
		}
	}
	for axis, list := range distinct {
		if len(list) > 256 {
			log.Fatal("an index into swizzleSteps no longer fits a byte")
		}
		fmt.Fprintf(out, "\nconst first%cRow = %d // of swizzleSteps\n", "XYZS"[axis], len(flat)/(2*maxSteps))
		for _, moves := range list {
			for _, s := range cheapestSteps(moves) {
				flat = append(flat, s.in|s.out<<16, s.factor)
			}
		}
	}
	fmt.Fprintf(out, "\nconst stepsInRow = %d\n", maxSteps)
	writeTable(out, "swizzleModes", "has a byte each for a mode's class, its class in a volume, and\n"+
		"// the binary logarithm of its block's size. Class 0 has no tilings.", modes[:], 8)
	writeTable(out, "blockSizes", "is indexed by configuration, class and element size. It has a nibble\n"+
		"// each for the binary logarithms of a block's width and height, or 0 for no tiling.", blocks, 5)
	writeTable(out, "swizzleRows", "is indexed likewise. It has a byte each for the rows of swizzleSteps\n"+
		"// that x, y, z and the sample use.", rows, 5)
	writeTable(out, "swizzleSteps", "has two words for a step: the masks of the coordinate and of the\n"+
		"// product, 16 bits each, and the factor.", flat, 2*maxSteps)
}

func (c class) modeEntry(index uint32) uint32 {
	entry := uint32(c.blockBits) << 16
	if !c.thick {
		entry |= index
	}
	if c.thick || c.mode == 24 || c.mode == 27 {
		entry |= index << 8
	}
	return entry
}
