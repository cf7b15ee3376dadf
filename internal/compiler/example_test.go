package compiler

import (
	"os"
	"regexp"
	"testing"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/ir/irtest"
	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/internal/compiler/opt"
	"github.com/wavelift/wavelift/internal/datafile"
)

func TestTheExampleOfTheIRsPage(t *testing.T) {
	page, err := os.ReadFile("../../docs/ir.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```(?:asm|ir)\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	g := newGuest(t, "")
	g.State.Group[0], g.State.UserSGPRs, g.State.Mode = 32, 4, 0xf0
	code, err := datafile.Assemble(blocks[0][1], g.State.GPU.Chip)
	if err != nil {
		t.Fatal(err)
	}
	copy(g.Find(codeAt).Bytes, code)

	lifted, err := lift.Lift(&g.Program, &g.State, g, lift.Pruned)
	if err != nil {
		t.Fatal(err)
	}
	irtest.Expect(t, ir.Simplify(lifted.Func), blocks[1][1])
	optimised, err := opt.Run(lifted.Func, opt.Options{Waves: 1})
	if err != nil {
		t.Fatal(err)
	}
	irtest.Expect(t, optimised.Func, blocks[2][1])
}
