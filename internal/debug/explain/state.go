package explain

import (
	"fmt"
	"strings"

	"github.com/wavelift/wavelift/internal/work"
)

// Comparison puts a test in words that fit between "x is" and "y".
func Comparison(c work.Compare) string {
	return [...]string{"nothing, whatever", "less than", "equal to", "at most", "greater than", "other than", "at least", "anything, whatever"}[c]
}

var factorNames = [...]string{
	"0", "source", "source alpha", "destination", "destination alpha", "constant", "constant alpha",
	"second source", "second source alpha", "saturated alpha",
}

func equation(b work.Blend) string {
	term := func(name string, f work.Factor) string {
		switch {
		case f == work.Zero:
			return "0"
		case f == work.One:
			return name
		case f&work.OneMinus != 0:
			return fmt.Sprintf("%s x (1 - %s)", name, factorNames[f/2])
		}
		return name + " x " + factorNames[f/2]
	}
	form := [...]string{work.Add: "%s + %s", work.Subtract: "%s - %s", work.Minimum: "min(%s, %s)", work.Maximum: "max(%s, %s)", work.ReverseSubtract: "%[2]s - %[1]s"}[b.Op]
	return fmt.Sprintf(form, term("source", b.Source), term("destination", b.Destination))
}

// Combination says how a colour gets into a target, or "" if it replaces what is there.
func Combination(t *work.ColorTarget) string {
	var parts []string
	if t.Blended {
		blend := "the blend is " + equation(t.Color)
		if t.Alpha != t.Color {
			blend += ", for alpha " + equation(t.Alpha)
		}
		parts = append(parts, blend)
		if strings.Contains(blend, "constant") {
			parts = append(parts, fmt.Sprintf("the constant is (%v, %v, %v, %v)", t.Constant[0], t.Constant[1], t.Constant[2], t.Constant[3]))
		}
	}
	if t.Logic != work.LogicCopy {
		parts = append(parts, fmt.Sprintf("the logic operation is %#x", t.Logic))
	}
	if t.Mask != 0b1111 {
		parts = append(parts, fmt.Sprintf("the write mask is %#x", t.Mask))
	}
	return strings.Join(parts, ", and ")
}

// Field picks one field's value out of a described descriptor.
func Field(described, name string) string {
	_, rest, _ := strings.Cut(" "+described, " "+name+"=")
	value, _, _ := strings.Cut(rest, " ")
	return value
}
