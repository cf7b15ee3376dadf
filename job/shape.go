package job

import (
	"bytes"
	"fmt"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/wavelift/wavelift/internal/hostmem"
)

// No job comes near these. They are checked before decoding, whose time grows
// with the square of both.
const (
	maxNesting  = 16
	maxKeyNames = 256
)

// checkShape leaves syntax errors to the decoder, which words them better.
func checkShape(path string, text []byte) error {
	const bytesPerValue = 400 // in the decoder's tree and in ours
	size := bytesPerValue * uint64(bytes.Count(text, []byte(","))+bytes.Count(text, []byte("="))+bytes.Count(text, []byte("[")))
	if err := hostmem.Check(size, size); err != nil {
		return fmt.Errorf("%s: to read so many values, %w", path, err)
	}
	var parser unstable.Parser
	parser.Reset(text)
	names := map[string]bool{}
	var visit func(node *unstable.Node, depth int) error
	visit = func(node *unstable.Node, depth int) error {
		for children := node.Children(); children.Next(); {
			child := children.Node()
			if child.Kind == unstable.Key {
				depth, names[string(child.Data)] = depth+1, true
			}
			switch {
			case depth > maxNesting:
				return fmt.Errorf("%s: keys and lists are nested more than %d deep", path, maxNesting)
			case len(names) > maxKeyNames:
				return fmt.Errorf("%s: it has more than %d different keys, so it is no job file", path, maxKeyNames)
			}
			if err := visit(child, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	for parser.NextExpression() {
		if err := visit(parser.Expression(), 0); err != nil {
			return err
		}
	}
	return nil
}
