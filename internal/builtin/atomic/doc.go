// Package atomic states what each read-modify-write atomic does to memory.
package atomic

//go:generate go run ../gen

var names = [...]string{"swap", "compareswap", "add", "sub", "min.s", "min.u", "max.s", "max.u", "and", "or", "xor",
	"reversesub", "clampedsub", "increment", "decrement", "maskor", "wrap", "fadd", "fmin", "fmax", "fcompareswap"}

func (op Op) String() string { return names[op] }
