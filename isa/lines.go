package isa

// LineAt returns the line, from 1, that gives the byte at an offset of what Assemble
// makes of source. It is 0 if there is no such byte.
func (t Target) LineAt(source string, offset int) (line int) {
	_, err := t.assemble(source, func(statementLine, start, end int) {
		if start <= offset && offset < end {
			line = statementLine
		}
	})
	if err != nil {
		return 0
	}
	return line
}
