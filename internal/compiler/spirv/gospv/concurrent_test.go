package gospv_test

import (
	"fmt"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
)

// Checking a body writes to its package, which the packages that import it read. Run this with -race.
func TestAPackageIsImportedWhileItsFunctionsAreLowered(t *testing.T) {
	const count = 20
	source := func(name, text string, imports ...*builtin.Source) *builtin.Source {
		return &builtin.Source{Path: name, Imports: imports, Files: fstest.MapFS{"p.go": {Data: []byte("//wavelift:portable\n\npackage " + name + "\n" + text)}}}
	}
	var text string
	for i := range count {
		text += fmt.Sprintf("func F%d(x uint32) uint32 { return x }\n", i)
	}
	base := source("base", text)
	var all sync.WaitGroup
	for i := range count {
		name := fmt.Sprint("F", i)
		for _, s := range []*builtin.Source{base, source("user", fmt.Sprintf("import \"base\"\nfunc %s(x uint32) uint32 { return base.F0(x) }", name), base)} {
			all.Go(func() {
				word := []builtin.Kind{builtin.Word}
				if err := gospv.Prepare(&builtin.Function{Package: s.Path, Name: name, Params: word, Results: word, Source: s}); err != nil {
					t.Error(err)
				}
			})
		}
	}
	all.Wait()
}
