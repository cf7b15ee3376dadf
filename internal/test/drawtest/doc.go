// Package drawtest tests draws from packets and assembly to pixels, on each back end.
package drawtest
