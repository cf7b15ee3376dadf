//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wavelift/wavelift/internal/test/suite"
)

// libraries draw their samples. Three of them have far too many cases to run, and offer only the small ones.
var libraries = map[string]func(*runner, context.Context) ([]program, error){
	"rocrand":   (*runner).rocRAND,
	"rocfft":    (*runner).rocFFT,
	"rocblas":   rocBLAS.draw,
	"rocsparse": rocSPARSE.draw,
}

func (r *runner) programPath(pkg, name string) string {
	return filepath.Join(r.root, "usr/libexec/rocm", pkg, name)
}

func (r *runner) rocRAND(ctx context.Context) ([]program, error) {
	pattern := r.programPath("librocrand1-tests", "test_*")
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		return nil, fmt.Errorf("there is no %s", pattern)
	}
	type owned struct {
		program *program
		name    string
	}
	var all []owned
	programs := make([]program, len(paths))
	for i, path := range paths {
		p := program{command: []string{path}, prefix: strings.TrimPrefix(filepath.Base(path), "test_") + "@"}
		if err := r.list(ctx, &p); err != nil {
			return nil, err
		}
		for _, name := range p.cases {
			all = append(all, owned{&programs[i], name})
		}
		programs[i] = program{command: p.command, prefix: p.prefix}
	}
	for _, c := range suite.Sample(all, r.seed, r.cases, func(c owned) (string, string) { return c.program.prefix + c.name, c.program.prefix }) {
		c.program.cases = append(c.program.cases, c.name)
	}
	return programs, nil
}

var (
	transform = regexp.MustCompile(`/accuracy_test\.vs_fftw/.*_len((?:_\d+)+)_.*_batch(_\d+)_`)
	batches   = regexp.MustCompile(`_batch_\d+`)
)

// isSmallTransform holds for a comparison with FFTW of at most 16,384 points, all batches together.
func isSmallTransform(name string) bool {
	sizes, points := transform.FindStringSubmatch(name), 1
	if sizes == nil {
		return false
	}
	for size := range strings.SplitSeq(sizes[1][1:]+sizes[2], "_") {
		n, _ := strconv.Atoi(size)
		points *= n
	}
	return points <= 1<<14
}

// rocFFT spends most of a case's time compiling its kernels, so each comes with the others that differ only in batches.
func (r *runner) rocFFT(ctx context.Context) ([]program, error) {
	p := program{command: []string{r.programPath("librocfft0-tests", "rocfft-test"), "--seed", fmt.Sprint(r.seed), "--skip_runtime_fails", "0"}}
	err := r.list(ctx, &p)
	alike := map[string][]string{}
	for _, name := range p.cases {
		if isSmallTransform(name) {
			stem := batches.ReplaceAllString(name, "")
			alike[stem] = append(alike[stem], name)
		}
	}
	p.cases = nil
	for _, stem := range suite.Sample(slices.Collect(maps.Keys(alike)), r.seed, -1, func(stem string) (string, string) { return stem, path.Dir(stem) }) {
		if r.cases < 0 || len(p.cases) < r.cases {
			p.cases = append(p.cases, alike[stem]...)
		}
	}
	return []program{p}, err
}

// table describes a file in which each record has the arguments of a case. A program takes
// gigabytes to make cases of them all, so it gets a file with a sample of the records.
type table struct {
	pkg, program, file string
	mark               string // The first record is a signature, between two of these in different cases.
	recordBytes        int
	function, category int // where a record has these strings
	bounds             []bound
}

// bound keeps some adjacent integers of a record small.
type bound struct {
	at, bytes, count int
	least, most      int32
}

var (
	rocBLAS = table{"librocblas4-tests", "rocblas-test", "rocblas_gtest.data", "rocBLAS\x00", 576, 0, 128, []bound{
		{288, 8, 6, 0, 1 << 17}, // strides
		{344, 8, 3, 1, 130},     // M, N, K
		{384, 8, 4, 0, 1024},    // leading dimensions
		{416, 8, 2, -16, 16},    // increments
		{432, 8, 1, 1, 5},       // batches
	}}
	rocSPARSE = table{"librocsparse1-tests", "rocsparse-test", "rocsparse_test.data", "rocSPARSE\x00", 768, 539, 667, []bound{
		{0, 4, 1, 1, 600},  // M
		{4, 4, 2, -1, 600}, // N, K; -1 where unused
		{16, 4, 5, 1, 16},  // blocks' dimensions
		{36, 4, 3, 1, 16},  // a Laplacian's
	}}
)

func text(record []byte, at int) string {
	s, _, _ := bytes.Cut(record[at:], []byte{0})
	return string(s)
}

// offers leaves out the cases of bad arguments and of empty matrices too, which run no kernel.
func (t *table) offers(record []byte) bool {
	for _, b := range t.bounds {
		for i := range b.count {
			field := record[b.at+i*b.bytes:]
			n := int64(int32(binary.LittleEndian.Uint32(field)))
			if b.bytes == 8 {
				n = int64(binary.LittleEndian.Uint64(field))
			}
			if n < int64(b.least) || n > int64(b.most) {
				return false
			}
		}
	}
	return text(record, t.category) == "quick" && !strings.Contains(text(record, t.function), "bad_arg")
}

func (t *table) read(path string) (header []byte, offered [][]byte, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	in := bufio.NewReaderSize(file, 1<<20)
	header = make([]byte, 2*len(t.mark)+t.recordBytes)
	if _, err := io.ReadFull(in, header); err != nil || !strings.EqualFold(string(header[len(t.mark)+t.recordBytes:]), t.mark) {
		return nil, nil, fmt.Errorf("%s does not have the records of ROCm 6.4", path)
	}
	for record := make([]byte, t.recordBytes); ; {
		if _, err := io.ReadFull(in, record); err == io.EOF {
			return header, offered, nil
		} else if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", path, err)
		} else if t.offers(record) {
			offered = append(offered, slices.Clone(record))
		}
	}
}

func (t *table) draw(r *runner, ctx context.Context) ([]program, error) {
	header, records, err := t.read(filepath.Join(r.root, "usr/share", t.pkg, "data", t.file))
	if err != nil {
		return nil, err
	}
	records = suite.Sample(records, r.seed, r.cases, func(record []byte) (string, string) { return "", text(record, t.function) })
	sample := filepath.Join(r.scratch, t.file)
	if err := os.WriteFile(sample, append(header, slices.Concat(records...)...), 0o600); err != nil {
		return nil, err
	}
	p := program{command: []string{r.programPath(t.pkg, t.program), "--data", sample}}
	err = r.list(ctx, &p)
	return []program{p}, err
}
