package main

// A family has the equations of a 64 KiB block for elements of 1, 2, 4, 8 and
// 16 bytes. An equation lists the bits of an element's offset, from the lowest
// that tells elements apart. Each is the XOR of some bits of the element's
// column (x), row (y), slice (z) and sample (s). Smaller blocks use a prefix.
//
// The equations were found by probing AMD's addrlib, one coordinate bit at a time.
type family [5]string

var standard = family{
	"x0 x1 x2 x3 y0 y1 y2 y3 y4 x4 y5 x5 y6 x6 y7 x7",
	"x0 x1 x2 y0 y1 y2 x3 y3 x4 y4 x5 y5 x6 y6 x7",
	"x0 x1 y0 y1 y2 x2 y3 x3 y4 x4 y5 x5 y6 x6",
	"x0 y0 y1 x1 x2 y2 x3 y3 x4 y4 x5 y5 x6",
	"y0 y1 x0 x1 y2 x2 y3 x3 y4 x4 y5 x5",
}

var volumeStandard = family{
	"x0 x1 z0 y0 z1 y1 x2 z2 y2 x3 z3 y3 x4 z4 y4 x5",
	"x0 z0 y0 z1 y1 x1 z2 y2 x2 z3 y3 x3 z4 y4 x4",
	"x0 y0 z0 y1 x1 z1 y2 x2 z2 y3 x3 z3 y4 x4",
	"x0 z0 y0 x1 z1 y1 x2 z2 y2 x3 z3 y3 x4",
	"z0 y0 x0 z1 y1 x1 z2 y2 x2 z3 y3 x3",
}

// volumePipes is what the _X modes of a volume add to offset bits 8 to 11.
var volumePipes = family{
	"x6^z6 y5^z5 x5^y4 x4^z4",
	"x5^z6 y5^z5 x4^y4 x3^z4",
	"x5^z5 y5^z4 x4^y4 x3^z3",
	"x5^z5 y4^z4 x4^y3 x3^z3",
	"x4^z5 y4^z4 x3^y3 x2^z3",
}

// A configuration has the families that depend on the chip.
type configuration struct {
	display, volumeDisplay family
	depth, render          [4]family // for 1, 2, 4 and 8 samples
}

// Both configurations have 16 pipes. The second has RB+ and 16 packers.
var configurations = [2]configuration{
	{
		display: family{
			"x0 x1 x2 y1 y0 y2 x3 y3 y4 x4 y5 x5 y6 x6 y7 x7",
			"x0 x1 x2 y0 y1 y2 x3 y3 x4 y4 x5 y5 x6 y6 x7",
			"x0 x1 y0 y1 y2 x2 y3 x3 y4 x4 y5 x5 y6 x6",
			"x0 y0 x1 x2 y1 y2 x3 y3 x4 y4 x5 y5 x6",
			"x0 y0 x1 y1 y2 x2 y3 x3 y4 x4 y5 x5",
		},
		volumeDisplay: family{
			"x0 x1 z0 y0 y1 z1 x2 z2 x3^y3 x4^y4 x6^y2^y5 x5^y6 z3 y3 x4 z4",
			"x0 z0 y0 x1 z1 y1 z2 x3^y3 x4^y4 x6^y5^z3 x5^y2^y6 x2 z4 y3 x4",
			"x0 y0 x1 z0 y1 z1 x3^y3 x4^y4 x6^y5^z2 x5^y2^y6 x2 z3 y3 x4",
			"x0 y0 z0 x1 z1 x3^y3 x4^y4 x6^y5^z2 x5^y1^y6 x2 z3 y2 x3",
			"x0 z0 y0 z1 x3^y3 x1^x4^y4 x6^y5^z2 x5^y1^y6 x2 z3 y2 x3",
		},
		depth: [4]family{
			{
				"x0 y0 x1 y1 x2 y2 x3 y4 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y6 x6 y7 x7",
				"x0 y0 x1 y1 x2 y2 x3 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y4 x6 y6 x7",
				"x0 y0 x1 y1 x2 y2 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y3 x4 y6 x6",
				"x0 y0 x1 y1 x2 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y2 x3 y4 x6",
			},
			{
				"s0 x0 y0 x1 y1 x2 y2 x3 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y4 y6 x6 y7",
				"s0 x0 y0 x1 y1 x2 y2 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y3 x4 y6 x6",
				"s0 x0 y0 x1 y1 x2 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y3 x4 y6 y2^y7",
			},
			{
				"s0 s1 x0 y0 x1 y1 x2 y2 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y3 x4 y6 x6",
				"s0 s1 x0 y0 x1 y1 x2 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 x3 y4 x6 y2^y6",
				"s0 s1 x0 y0 x1 y1 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y3 x4 y2^y6 x2^y7",
			},
			{
				"s0 s1 s2 x0 y0 x1 y1 x2 x3^y3^z2 x4^y4^z1 x6^y5^z0 x5^y6^z3 y3 x4 y6 y2^y7",
				"s0 s1 s2 x0 y0 x1 y1 x3^y3^z2 x4^y4^z1 x6^y5^z0 x5^y6^z3 y3 x4 y2^y6 x2^y7",
				"s0 s1 s2 x0 y0 x1 x3^y3^z2 x4^y4^z1 x6^y5^z0 x5^y2^y6 x3 y4 x2^y6 y1^y7",
			},
		},
		render: [4]family{
			{
				"x0 x1 x2 y1 y0 y2 x3 y4 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y6 x6 y7 x7",
				"x0 x1 x2 y0 y1 y2 x3 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y4 x6 y6 x7",
				"x0 x1 y0 y1 y2 x2 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y3 x4 y6 x6",
				"x0 y0 x1 x2 y1 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y2 x3 y4 x6",
				"x0 y0 x1 y1 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y2 x2 y3 x4",
			},
			{
				"x0 x1 x2 y1 y0 y2 x3 y4 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y6 x6 y7 y8^s0",
				"x0 x1 x2 y0 y1 y2 x3 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y4 x6 y6 y7^s0",
				"x0 x1 y0 y1 y2 x2 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y3 x4 y6 y7^s0",
				"x0 y0 x1 x2 y1 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y2 x3 y4 y6^s0",
				"x0 y0 x1 y1 x3^y3^z2 x4^y4^z1 x6^y5^z0 x5^y6^s0 y2 x2 y3 x4",
			},
			{
				"x0 x1 x2 y1 y0 y2 x3 y4 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y6 x6 y7^s0 y8^s1",
				"x0 x1 x2 y0 y1 y2 x3 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y4 x6 y6^s0 y7^s1",
				"x0 x1 y0 y1 y2 x2 x3^y3^z3 x4^y4^z2 x6^y5^z1 x5^y6^z0 y3 x4 y6^s0 y7^s1",
				"x0 y0 x1 x2 y1 x3^y3^z2 x4^y4^z1 x6^y5^s1 x5^y6^z0 y2 x3 y4 y6^s0",
				"x0 y0 x1 y1 x3^y3^z1 x4^y4^z0 x6^y5^s1 x5^y6^s0 y2 x2 y3 x4",
			},
			{
				"x0 x1 x2 y1 y0 y2 x3 y4 x3^y3^z2 x4^y4^z1 x6^y5^z0 x5^y6^z3 y6 y7^s0 y8^s1 y9^s2",
				"x0 x1 x2 y0 y1 y2 x3 x3^y3^z2 x4^y4^z1 x6^y5^z0 x5^y6^z3 y4 y6^s0 y7^s1 y8^s2",
				"x0 x1 y0 y1 y2 x2 x3^y3^z2 x4^y4^z1 x6^y5^z0 x5^y6^s2 y3 x4 y6^s0 y7^s1",
				"x0 y0 x1 x2 y1 x3^y3^z1 x4^y4^z0 x6^y5^s2 x5^y6^s1 y2 x3 y4 y6^s0",
				"x0 y0 x1 y1 x3^y3^z1 x4^y4^z0 x6^y5^s2 x5^y6^s1 x2 y2 x3 y6^s0",
			},
		},
	},
	{
		display: family{
			"x0 x1 x2 y1 y0 y2 x3 y3 y4 x4 y5 x5 y6 x6 y7 x7",
			"x0 x1 x2 y0 y1 y2 x3 y3 x4 y4 x5 y5 x6 y6 x7",
			"x0 x1 y0 y1 x2 y2 y3 x3 y4 x4 y5 x5 y6 x6",
			"x0 y0 x1 x2 y1 y2 x3 y3 x4 y4 x5 y5 x6",
			"x0 y0 x1 y1 y2 x2 y3 x3 y4 x4 y5 x5",
		},
		volumeDisplay: family{
			"x0 x1 z0 y0 y1 z1 x2 z2 x8^y4^y8 x4^y4 x7^y2^y5 x5^y7 z3 x3 z4 x6^y3^y6",
			"x0 z0 y0 x1 z1 y1 z2 x8^y4^y8 x4^y4 x7^y2^y5 x5^y7^z3 x2 z4 x3 x6^y3^y6",
			"x0 y0 x1 z0 y1 z1 x8^y4^y8 x4^y4 x7^y2^y5 x5^y7^z2 x2 z3 x3 x6^y3^y6",
			"x0 y0 z0 x1 z1 x8^y4^y8^z3 x4^y4 x7^y1^y5 x5^y7^z2 x2 y3 x3 x6^y2^y6",
			"x0 z0 y0 z1 x8^y4^y8^z3 x4^y1^y4 x1^x7^y5 x5^y7^z2 x2 y3 x3 x6^y2^y6",
		},
		depth: [4]family{
			{
				"x0 y0 x1 y1 x2 y2 x3 y3 x8^y4^y8 x4^y4^z1 x7^y5^z0 x5^y7 x6 x7 x8^y7 x6^y6",
				"x0 y0 x1 y1 x2 y2 x3 x8^y4^y8 x4^y4^z1 x7^y5^z0 x5^y7 y3 x6 x7^y7 x6^y6",
				"x0 y0 x1 y1 x2 y2 x8^y4^y8 x4^y4^z1 x7^y5^z0 x5^y7 x3 y3 x6^y7 x6^y6",
				"x0 y0 x1 y1 x2 x8^y4^y8 x4^y4^z3 x7^y5^z2 x5^y7^z1 y2 x3 x7^y3 x6^y6^z0",
			},
			{
				"s0 x0 y0 x1 y1 x2 y2 x3 x8^y4^y8 x4^y4^z1 x7^y5^z0 x5^y7 y3 x6 x7^y7 x6^y6",
				"s0 x0 y0 x1 y1 x2 y2 x8^y4^y8 x4^y4^z1 x7^y5^z0 x5^y7 x3 y3 x6^y7 x6^y6",
				"s0 x0 y0 x1 y1 x2 x8^y4^y8 x4^y4^z1 x7^y5^z0 x5^y7 x3 y3 x6^y2^y7 x6^y6",
			},
			{
				"s0 s1 x0 y0 x1 y1 x2 y2 x8^y4^y8 x4^y4^z1 x7^y5^z0 x5^y7 x3 y3 x6^y7 x6^y6",
				"s0 s1 x0 y0 x1 y1 x2 x8^y4^y8 x4^y4^z1 x7^y5^z0 x5^y7 x3 y3 x7^y2^y6 x6^y6",
				"s0 s1 x0 y0 x1 y1 x8^y4^y8 x4^y4^z1 x7^y5^z0 x5^y7 x3 y3 x2^x6^y7 x6^y2^y6",
			},
			{
				"s0 s1 s2 x0 y0 x1 y1 x2 x8^y4^y8 x4^y4^z1 x7^y5^z0 x5^y7 x3 y3 x6^y2^y7 x6^y6",
				"s0 s1 s2 x0 y0 x1 y1 x8^y4^y8 x4^y4^z1 x7^y5^z0 x5^y7 x3 y3 x2^x6^y7 x6^y2^y6",
				"s0 s1 s2 x0 y0 x1 x8^y4^y8 x4^y4^z1 x7^y5^z0 x5^y2^y7 x3 y3 x6^y1^y7 x2^x6^y6",
			},
		},
		render: [4]family{
			{
				"x0 x1 x2 x3 y0 y1 y2 y3 x8^y4^y8 x4^y4^z3 x7^y5^z2 x5^y7^z1 x6 x7 x8^y7 x6^y6^z0",
				"x0 x1 x2 y0 y1 y2 x3 x8^y4^y8 x4^y4^z3 x7^y5^z2 x5^y7^z1 y3 x6 x7^y7 x6^y6^z0",
				"x0 x1 y0 y1 x2 y2 x8^y4^y8 x4^y4^z3 x7^y5^z2 x5^y7^z1 x3 y3 x6^y7 x6^y6^z0",
				"x0 y0 x1 x2 y1 x8^y4^y8 x4^y4^z3 x7^y5^z2 x5^y7^z1 y2 x3 x7^y3 x6^y6^z0",
				"x0 y0 x1 y1 x8^y4^y8 x4^y4^z2 x7^y5^z1 x5^y7^z0 x2 x3 x6^y3 x6^y2^y6",
			},
			{
				"x0 x1 x2 x3 y0 y1 y2 y3 x8^y4^y8 x4^y4^z3 x7^y5^z2 x5^y7^z1 x6 y7 x7^y8^s0 x6^y6^z0",
				"x0 x1 x2 y0 y1 y2 x3 x8^y4^y8 x4^y4^z3 x7^y5^z2 x5^y7^z1 y3 x6 x7^y7^s0 x6^y6^z0",
				"x0 x1 y0 y1 x2 y2 x8^y4^y8 x4^y4^z3 x7^y5^z2 x5^y7^z1 x3 y3 x6^y7^s0 x6^y6^z0",
				"x0 y0 x1 x2 y1 x8^y4^y8 x4^y4^z2 x7^y5^z1 x5^y7^z0 y2 x3 x6^y3 x6^y6^s0",
				"x0 y0 x1 y1 x8^y4^y8 x4^y4^z1 x7^y5^z0 x5^y7^s0 x2 x3 x6^y3 x6^y2^y6",
			},
			{
				"x0 x1 x2 x3 y0 y1 y2 y3 x8^y4^y8 x4^y4^z2 x7^y5^z1 x5^y7^z0 x6 x7^s0 x8^y7^s1 x6^y6^z3",
				"x0 x1 x2 y0 y1 y2 x3 x8^y4^y8 x4^y4^z2 x7^y5^z1 x5^y7^z0 y3 x7^s0 x8^y6^s1 x6^y6^z3",
				"x0 x1 y0 y1 x2 y2 x8^y4^y8 x4^y4^z2 x7^y5^z1 x5^y7^z0 x3 y3 x6^y7^s0 x6^y6^s1",
				"x0 y0 x1 x2 y1 x8^y4^y8 x4^y4^z1 x7^y5^s1 x5^y7^z0 y2 x3 x6^y3 x6^y6^s0",
				"x0 y0 x1 y1 x8^y4^y8 x4^y4^z0 x7^y5^s1 x5^y7^s0 x2 x3 x6^y3 x6^y2^y6",
			},
			{
				"x0 x1 x2 x3 y0 y1 y2 y3 x8^y4^y8 x4^y4^z1 x7^y5^z0 x5^y7^z3 x6^s0 y7^s1 x7^y8^s2 x6^y6^z2",
				"x0 x1 x2 y0 y1 y2 x3 x8^y4^y8 x4^y4^z1 x7^y5^z0 x5^y7^z2 y3 x6^s0 x7^y7^s1 x6^y6^s2",
				"x0 x1 y0 y1 x2 y2 x8^y4^y8 x4^y4^z1 x7^y5^z0 x5^y7^s2 x3 y3 x6^y7^s0 x6^y6^s1",
				"x0 y0 x1 x2 y1 x8^y4^y8 x4^y4^z0 x7^y5^s2 x5^y7^s1 y2 x3 x6^y3 x6^y6^s0",
				"x0 y0 x1 y1 x8^y4^y8 x4^y4^s2 x7^y5^s1 x5^y7^s0 x2 x3 x6^y3 x6^y2^y6",
			},
		},
	},
}
