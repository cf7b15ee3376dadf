package opcodes

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
)

// kind is a type as mnemonics spell it, such as "u24", "i16" or "f32".
type kind string

func (k kind) isFloat() bool { return k != "" && k[0] == 'f' }

func (k kind) width() int {
	n, _ := strconv.Atoi(string(k[min(1, len(k)):]))
	return n
}

func (k kind) ones() uint64 { return math.MaxUint64 >> (64 - k.width()) }
func (k kind) sign() uint64 { return 1 << (k.width() - 1) }

func (k kind) integer(bits uint64) int64 {
	if spare := 64 - k.width(); k[0] == 'i' {
		return int64(bits) << spare >> spare
	}
	return int64(bits & k.ones())
}

// saturate is for kinds of up to 32 bits.
func (k kind) saturate(n int64) int64 {
	if k[0] == 'i' {
		return min(max(n, -int64(k.sign())), int64(k.sign()-1))
	}
	return min(max(n, 0), int64(k.ones()))
}

func (k kind) fraction() int {
	switch k {
	case "f16":
		return 10
	case "f32":
		return 23
	}
	return 52
}

func (k kind) bias() int          { return 1<<(k.width()-k.fraction()-2) - 1 }
func (k kind) infinity() uint64   { return k.sign() - 1<<k.fraction() }
func (k kind) minNormal() float64 { return math.Ldexp(1, 1-k.bias()) }

func (k kind) isNaN(bits uint64) bool   { return bits&(k.sign()-1) > k.infinity() }
func (k kind) signals(bits uint64) bool { return k.isNaN(bits) && bits>>(k.fraction()-1)&1 == 0 }

func (k kind) float(bits uint64) float64 {
	field, fraction := int(bits&k.infinity()>>k.fraction()), bits&(1<<k.fraction()-1)
	x := math.Ldexp(float64(fraction|uint64(min(field, 1))<<k.fraction()), max(field, 1)-k.bias()-k.fraction())
	if k.isNaN(bits) {
		x = math.NaN()
	} else if bits&k.infinity() == k.infinity() {
		x = math.Inf(1)
	}
	return math.Copysign(x, -float64(bits&k.sign())+0.5)
}

// encode rounds x to a whole number of the kind's last places.
func (k kind) encode(x float64, round func(float64) float64) (bits uint64) {
	if math.Signbit(x) {
		bits, x = k.sign(), -x
	}
	_, exponent := math.Frexp(max(x, k.minNormal()))
	switch {
	case math.IsNaN(x):
		return k.ones()
	case math.IsInf(x, 0) || exponent > k.bias()+1:
		return bits | k.infinity()
	}
	return bits | (uint64(exponent+k.bias()-2)<<k.fraction() + uint64(round(math.Ldexp(x, k.fraction()+1-exponent))))
}

func (k kind) nearest(x float64) uint64 { return k.encode(x, math.RoundToEven) }

func (k kind) flushed(x float64) float64 {
	if math.Abs(x) < k.minNormal() {
		return math.Copysign(0, x)
	}
	return x
}

// exactSum adds products. An inexact result has its last bit set, so that it can
// be rounded again to fewer bits.
func exactSum(factors ...float64) float64 {
	rough := math.Copysign(0, -1)
	for i := 0; i < len(factors); i += 2 {
		rough += float64(factors[i] * factors[i+1])
	}
	if math.IsNaN(rough) || math.IsInf(rough, 0) {
		return rough
	}
	sum := big.NewFloat(math.Copysign(0, -1)).SetPrec(1000)
	for i := 0; i < len(factors); i += 2 {
		sum.Add(sum, big.NewFloat(factors[i]*factors[i+1]))
	}
	x, _ := sum.SetMode(big.ToZero).SetPrec(53).Float64()
	if sum.Acc() != big.Exact {
		return math.Float64frombits(math.Float64bits(x) | 1)
	}
	return x
}

const edgeCount = 22

// edge returns one of edgeCount values at which instructions go wrong.
func (k kind) edge(i int) uint64 {
	if !k.isFloat() {
		top := k.sign()
		return [edgeCount]uint64{0, 1, 2, 4, 15, 16, 31, 32, 33, 63, 64, 0x80, 0xff00, 0x8_001c, 0x20_0000, 0x0c0d_0b08, 0x8000_0000,
			top - 1, top, top + 1, k.ones() - 1, k.ones()}[i] & k.ones()
	}
	values := [edgeCount / 2]uint64{0, 1, 1<<k.fraction() - 1, 1 << k.fraction(), k.nearest(0.5), k.nearest(1), k.nearest(2.5),
		k.nearest(min(1<<31, k.float(k.infinity()-2))), k.infinity() - 1, k.infinity(), k.infinity() | 1<<(k.fraction()-1)}
	return values[i/2] | uint64(i%2)*k.sign()
}

func (k kind) random(random *rand.Rand) uint64 {
	switch n := random.IntN(4); {
	case n == 0:
		return k.edge(random.IntN(edgeCount))
	case n == 1:
		return random.Uint64() & k.ones()
	case k.isFloat():
		return k.nearest(math.Ldexp(random.NormFloat64(), random.IntN(12)-3))
	}
	return uint64(int64(random.Uint64())>>random.IntN(64)) & k.ones()
}
