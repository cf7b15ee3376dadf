package isa

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/test/testenv"
)

var (
	wave32     = Target{Chip: GFX1030}
	wave64     = Target{Chip: GFX1030, Wave64: true}
	allTargets = []Target{wave32, wave64, {Chip: GFX1013}, {Chip: GFX1013, Wave64: true}}
)

func forEachTarget(t *testing.T, test func(*testing.T, Target)) {
	for _, target := range allTargets {
		t.Run(target.Chip.String()+when(target.Wave64, "-wave64"), func(t *testing.T) {
			t.Parallel()
			test(t, target)
		})
	}
}

// fromWords turns dwords in hex into bytes.
func fromWords(t testing.TB, words string) (code []byte) {
	for word := range strings.FieldsSeq(words) {
		n, err := strconv.ParseUint(word, 16, 32)
		if err != nil {
			t.Fatal(err)
		}
		code = binary.LittleEndian.AppendUint32(code, uint32(n))
	}
	return code
}

func toWords(code []byte) string {
	var words []string
	for ; len(code) >= 4; code = code[4:] {
		words = append(words, fmt.Sprintf("%08x", binary.LittleEndian.Uint32(code)))
	}
	return strings.Join(words, " ")
}

func runLLVM(t testing.TB, tool string, target Target, input string, args ...string) (stdout, stderr string, err error) {
	args = append(args, "--mcpu="+target.Chip.String())
	if target.Wave64 {
		args = append(args, "--mattr=+wavefrontsize64")
	}
	var out, diagnostics bytes.Buffer
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, tool), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, &diagnostics
	err = cmd.Run()
	return out.String(), diagnostics.String(), err
}

const triple = "--triple=amdgcn-amd-amdhsa"

func llvmObject(t testing.TB, target Target, source string) (path string) {
	path = filepath.Join(t.TempDir(), "code.o")
	if _, stderr, err := runLLVM(t, "llvm-mc", target, source, triple, "--filetype=obj", "-o", path); err != nil {
		t.Fatalf("llvm-mc: %v\n%s", err, stderr)
	}
	return path
}

// llvmProgram returns the code that llvm-mc makes of source.
func llvmProgram(t testing.TB, target Target, source string) []byte {
	file, err := elf.Open(llvmObject(t, target, source))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	code, err := file.Section(".text").Data()
	if err != nil {
		t.Fatal(err)
	}
	return code
}

// listed is one instruction of llvm-objdump's output.
type listed struct {
	text    string
	code    []byte
	labeled bool // a symbol starts here
}

func llvmListing(t testing.TB, target Target, path string) (listing []listed) {
	out, stderr, err := runLLVM(t, "llvm-objdump", target, "", "--disassemble", "--disassemble-zeroes", path)
	if err != nil {
		t.Fatalf("llvm-objdump: %v\n%s", err, stderr)
	}
	labeled := false
	for line := range strings.Lines(out) {
		text, comment, found := strings.Cut(line, "// ")
		if found && line[0] == '\t' {
			_, words, _ := strings.Cut(comment, ": ")
			words = words[:strings.IndexAny(words, "<;\n")]
			listing = append(listing, listed{strings.TrimSpace(text), fromWords(t, words), labeled})
		}
		labeled = strings.HasSuffix(line, ">:\n")
	}
	return listing
}

// llvmDisassemble returns what llvm-objdump makes of the start of each piece of code.
func llvmDisassemble(t testing.TB, target Target, pieces [][]byte) (first []listed) {
	// Branches show the names of untyped symbols, so these are functions.
	var source strings.Builder
	for i, code := range pieces {
		fmt.Fprintf(&source, ".type f%d,@function\nf%[1]d: .long 0x%s\n", i, strings.ReplaceAll(toWords(code), " ", ",0x"))
	}
	for _, l := range llvmListing(t, target, llvmObject(t, target, source.String())) {
		if l.labeled {
			first = append(first, l)
		}
	}
	if len(first) != len(pieces) {
		t.Fatalf("llvm-objdump listed %d pieces of %d", len(first), len(pieces))
	}
	return first
}

// assembled is llvm-mc's code for one line, or else its complaint.
type assembled struct {
	code      []byte
	complaint string
}

var diagnostic = regexp.MustCompile(`(?m)^<stdin>:(\d+):\d+: (error|warning): (.*)`)

func llvmAssemble(t testing.TB, target Target, lines []string) []assembled {
	out, stderr, _ := runLLVM(t, "llvm-mc", target, strings.Join(lines, "\n")+"\n", triple, "--show-encoding")
	results, failed := make([]assembled, len(lines)), make([]bool, len(lines))
	for _, match := range diagnostic.FindAllStringSubmatch(stderr, -1) {
		line, _ := strconv.Atoi(match[1])
		results[line-1].complaint = match[3]
		failed[line-1] = failed[line-1] || match[2] == "error"
	}
	for i := range lines {
		if failed[i] {
			continue
		}
		_, rest, found := strings.Cut(out, "encoding: [")
		if !found {
			t.Fatalf("llvm-mc gave nothing for %q", lines[i])
		}
		var list string
		list, out, _ = strings.Cut(rest, "]")
		for item := range strings.SplitSeq(list, ",") {
			b, _ := strconv.ParseUint(item, 0, 8)
			results[i].code = append(results[i].code, byte(b))
		}
	}
	return results
}
