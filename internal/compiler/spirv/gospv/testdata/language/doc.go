// Package language uses each part of the portable subset, for the compiler's tests.
package language

//go:generate go run ../../../../../builtin/gen
