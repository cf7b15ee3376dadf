// Package drawfields tests that no field of a draw's registers is ignored by mistake.
//
// It changes each field in turn, in scenes that make it matter, on the CPU back
// end. The draw must then leave something else in memory or stop, or else
// inert.txt must say why the field cannot matter. With -stale, an entry of that
// table whose field does matter is an error too.
package drawfields
