package routine

import "math"

// Floor returns the greatest whole number that is not above x.
func Floor(x float32) float32 { return float32(math.Floor(float64(x))) }

// Folded reports whether the compiler for a device has made x a constant. It
// lets code take a short cut that would not be worth a test at run time.
func Folded(x uint32) bool { return false }
