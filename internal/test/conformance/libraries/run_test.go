package libraries

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/frontend/codeobject"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

// session launches the kernels of one library.
type session struct {
	*testing.T
	gpu     *wavelift.GPU
	objects [][]byte
}

func withLibrary(t *testing.T, library string, tests map[string]func(session)) {
	objects := objectsOf(t, library)
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		gpu, err := wavelift.Open(wavelift.Options{Backend: backend})
		if err != nil {
			testenv.Missing(t, err.Error())
		}
		defer gpu.Close()
		for name, test := range tests {
			t.Run(name, func(t *testing.T) { test(session{t, gpu, objects}) })
		}
	})
}

func (s session) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s session) put(values any) wavelift.Address {
	data, err := binary.Append(nil, binary.LittleEndian, values)
	s.must(err)
	at, err := s.gpu.MapAnywhere(data)
	s.must(err)
	return at
}

func (s session) launch(name string, groups, group uint32, arguments ...any) {
	_, data, err := codeobject.FindKernel(s.objects, name)
	s.must(err)
	object, err := s.gpu.Load(data)
	s.must(err)
	kernel, err := object.Kernel(name)
	s.must(err)
	s.must(s.gpu.Launch(s.Context(), kernel, wavelift.Grid{Size: [3]uint32{groups * group}, Group: [3]uint32{group}}, arguments...))
}

func expect[T uint32 | int32 | float32](s session, at wavelift.Address, want []T) {
	data, got := make([]byte, 4*len(want)), make([]T, len(want))
	s.must(s.gpu.Read(at, data))
	_, err := binary.Decode(data, binary.LittleEndian, got)
	s.must(err)
	for i := range want {
		if got[i] != want[i] {
			s.Fatalf("element %d is %v, want %v", i, got[i], want[i])
		}
	}
}

const (
	count          = 3001
	noDistribution = uint8(0)
	detail         = "_ZN12rocrand_host6detailL"
)

func TestRandomNumbers(t *testing.T) {
	withLibrary(t, rocRAND, map[string]func(session){"philox": testPhilox, "sobol": testSobol, "xorwow": testXorwow})
}

// philox is Salmon, Moraes, Dror and Shaw's Philox4x32-10.
func philox(c [4]uint32, key [2]uint32) [4]uint32 {
	for range 10 {
		high0, low0 := bits.Mul32(0xd2511f53, c[0])
		high1, low1 := bits.Mul32(0xcd9e8d57, c[2])
		c, key = [4]uint32{high1 ^ c[1] ^ key[0], low1, high0 ^ c[3] ^ key[1], low0}, [2]uint32{key[0] + 0x9e3779b9, key[1] + 0xbb67ae85}
	}
	return c
}

func testPhilox(s session) {
	key, out := [2]uint32{12345, 678}, s.put(make([]uint32, count))
	var want []uint32
	for i := uint32(0); len(want) < count; i++ {
		block := philox([4]uint32{i}, key)
		want = append(want, block[:]...)
	}
	engine := slices.Concat(make([]uint32, 4), want[:4], key[:], make([]uint32, 2))
	s.launch(detail+"15generate_kernelIj20uniform_distributionIjEEEvNS0_27philox4x32_10_device_engineEPT_mT0_", 2, 256, engine, out, uint64(count), noDistribution)
	expect(s, out, want[:count])
}

func testSobol(s session) {
	const skipped = 77
	directions, want := make([]uint32, 32), make([]uint32, count)
	for b := range directions {
		directions[b] = uint32(b+1) * 0x9e3779b9
		for i := range want {
			n := uint32(i + skipped)
			want[i] ^= directions[b] * ((n ^ n>>1) >> b & 1)
		}
	}
	out := s.put(make([]uint32, count))
	s.launch(detail+"15generate_kernelILj1Ej26sobol_uniform_distributionIjEEEvPT0_mPKjjT1_", 4, 64, out, uint64(count), s.put(directions), uint32(skipped), noDistribution)
	expect(s, out, want)
}

// xorshift is the linear part of Marsaglia's xorwow.
type xorshift [5]uint32

func (x xorshift) next() xorshift {
	t := x[0] ^ x[0]>>2
	return xorshift{x[1], x[2], x[3], x[4], x[4] ^ x[4]<<4 ^ t ^ t<<1}
}

func (x xorshift) times(matrix *[160]xorshift) (y xorshift) {
	for b, row := range matrix {
		for i := range y {
			y[i] ^= row[i] * (x[b/32] >> (b % 32) & 1)
		}
	}
	return y
}

// testXorwow has each work-item start 2^67 steps after the one before.
func testXorwow(s session) {
	const engines, seed = 64, 42
	var jump [160]xorshift
	for b := range jump {
		jump[b][b/32] = 1 << (b % 32)
		jump[b] = jump[b].next()
	}
	for range 67 {
		half := jump
		for b := range jump {
			jump[b] = half[b].times(&half)
		}
	}
	t0, t1 := uint32(seed^0x2c7f967f), uint32(0xa03697cb)
	t0, t1 = t0*1228688033, t1*2073658381
	start, want := xorshift{123456789 + t0, 362436069 ^ t0, 521288629 + t1, 88675123 ^ t1, 5783321 + t0}, make([]uint32, count)
	for engine := range engines {
		x, d := start, 6615241+t0+t1
		for i := engine; i < count; i += engines {
			x, d = x.next(), d+362437
			want[i] = x[4] + d
		}
		start = start.times(&jump)
	}
	states, out := s.put(make([]byte, 64*engines)), s.put(make([]uint32, count))
	s.launch(detail+"19init_engines_kernelEPN14rocrand_device13xorwow_engineEjyy", 1, engines, states, uint32(0), uint64(seed), uint64(0))
	s.launch(detail+"15generate_kernelIj20uniform_distributionIjEEEvPN14rocrand_device13xorwow_engineEjPT_mT0_", 1, engines, states, uint32(0), out, uint64(count), noDistribution)
	expect(s, out, want)
}

// TestSparseMatrices uses small whole numbers, whose sums are exact in any order.
func TestSparseMatrices(t *testing.T) {
	const size, fromZero = int32(300), int32(0)
	random := rand.New(rand.NewPCG(1, 2))
	starts, x := []int32{0}, make([]float32, size)
	var rows, columns []int32
	var values []float32
	for row := range size {
		x[row] = float32(random.IntN(19) - 9)
		for _, column := range random.Perm(int(size))[:random.IntN(70)] {
			rows, columns, values = append(rows, row), append(columns, int32(column)), append(values, float32(random.IntN(19)-9))
		}
		starts = append(starts, int32(len(values)))
	}
	product := func(name string) func(session) {
		return func(s session) {
			want, y := make([]float32, size), s.put(x)
			for i := range want {
				want[i] = 3 * x[i]
			}
			for i, v := range values {
				want[rows[i]] += 2 * v * x[columns[i]]
			}
			s.launch(name, 2, 512, false, size, float32(2), s.put(starts), s.put(columns), s.put(values), s.put(x), float32(3), y, fromZero)
			expect(s, y, want)
		}
	}
	const productTail = "EiiffEvbT2_T4_PKT1_PKS0_PKT3_S9_S1_PS7_21rocsparse_index_base_"
	withLibrary(t, rocSPARSE, map[string]func(session){
		"product by 8 lanes":  product("_ZL21csrmvn_general_kernelILj512ELj8" + productTail),
		"product by 32 lanes": product("_ZL21csrmvn_general_kernelILj512ELj32" + productTail),
		"row indices": func(s session) {
			out := s.put(make([]int32, len(rows)))
			s.launch("_ZL14csr2coo_kernelILj512ELj16EiiEvT2_PKT1_PS0_21rocsparse_index_base_", uint32(size)*16/512+1, 512, size, s.put(starts), out, fromZero)
			expect(s, out, rows)
		},
		"dot product": func(s session) {
			var want float32
			for i, v := range values {
				want += v * x[columns[i]]
			}
			out := s.put(make([]float32, 256))
			s.launch("_ZL17doti_kernel_part1ILj256EifEvT0_PKT1_PKS0_S3_PS1_21rocsparse_index_base_", 1, 256, int32(len(values)), s.put(values), s.put(columns), s.put(x), out, fromZero)
			expect(s, out, []float32{want})
		},
	})
}
